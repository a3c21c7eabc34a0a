// `leaks` and `cycles`: which words keep an object alive, and how what is lost is grouped.
#include <gtest/gtest.h>

#include <functional>
#include <tuple>

#include "fake_heap.h"

namespace fake {
namespace {

struct Keeper {
  std::string how;
  bool keeps = false;
  std::function<void(HeapProcess&, Word)> hold;
};

void expectKeepers(Records records, const std::vector<Keeper>& keepers) {
  for (const auto& [how, keeps, hold] : keepers) {
    SCOPED_TRACE(how);
    HeapProcess process(records);
    const Word object = process.addNode();
    hold(process, object);
    process.expect("leaks", (keeps ? "leaks!~address:" : "leaks~address:") + hex(object));
  }
}

TEST(LostObjects, AnIvarKeepsItsObjectUnlessItIsKnownNotTo) {
  const auto rooted = [](Word NodeIvars::* ivar) {
    return [=](HeapProcess& process, Word object) {
      NodeIvars ivars;
      ivars.*ivar = object;
      process.addGlobal("shared", process.addNode(ivars));
    };
  };
  for (const Records records : {Records::Malloc, Records::None}) {
    expectKeepers(records, {{"strong", true, rooted(&NodeIvars::next)},
                            {"void *", true, rooted(&NodeIvars::context)},
                            {"weak", false, rooted(&NodeIvars::weak)},
                            {"unretained", false, rooted(&NodeIvars::unretained)}});
  }
}

TEST(LostObjects, EachKindOfRoot) {
  expectKeepers(
      Records::Malloc,
      {{"a global", true, [](auto& process, Word object) { process.addGlobal("shared", object); }},
       {"a weak global", false,
        [](auto& process, Word object) { process.registerWeak(object, {process.addGlobal("shared", object)}); }},
       {"a stack", true, [](auto& process, Word object) { process.addThread({object}); }},
       {"the red zone", true, [](auto& process, Word object) { process.put(process.addThread({0}) - 128, object); }},
       {"a frame that has returned", false,
        [](auto& process, Word object) { process.put(process.addThread({0}) - 136, object); }},
       {"a register", true, [](auto& process, Word object) { process.addThread({0}, {{"x20", object}}); }},
       {"a pool", true, [](auto& process, Word object) { process.addPoolPage({0, object}); }},
       {"a free block", false, [](auto& process, Word object) { process.heap.add({object}); }},
       {"memory that is not malloc's", true, [](auto& process, Word object) { process.stack.add({object}); }},
       {"the end of a longer block", true, [](auto& process, Word object) {
          process.addGlobal("shared", process.addInstance(process.node, {0, 0, 0, 0, 0, 0, object}));
        }}});
}

TEST(LostObjects, AnAssociationLastsAsLongAsItsOwner) {
  const auto by = [](Word policy, const std::function<Word(HeapProcess&)>& owner) {
    return [=](HeapProcess& process, Word object) { process.associate(owner(process), policy, object); };
  };
  const auto lost = [](HeapProcess& process) { return process.addNode(); };
  const auto live = [](HeapProcess& process) { return process.get(process.addGlobal("shared", process.addNode())); };
  const auto constant = [](HeapProcess& process) { return process.app.data.add({process.root.address}); };
  const auto madeClass = [](HeapProcess& process) {
    const Class cls = process.addClass("Made", &process.root, State::MadeAtRunTime);
    process.markInUse(cls.address, 48);
    process.namedClasses.pop_back();
    return cls.address;
  };
  expectKeepers(Records::Malloc, {{"a live owner", true, by(1, live)},
                                  {"a live owner that only assigns", false, by(0, live)},
                                  {"a lost owner", false, by(1, lost)},
                                  {"a constant", true, by(1, constant)},
                                  {"a constant that only assigns", false, by(0, constant)},
                                  {"a class on the heap", true, by(1, madeClass)}});
}

TEST(LostObjects, ACollectionKeepsOnlyItsElements) {
  const auto array = [](bool isRooted, Word count) {
    return [=](HeapProcess& process, Word object) {
      const Word made = process.addArray(process.addBuffer({process.addNode(), object}), count, 2);
      if (isRooted) process.addGlobal("shared", made);
    };
  };
  const auto inlineArray = [](HeapProcess& process, Word object) {
    process.addInstance(process.addClass("__NSArrayI", &process.root), {1, object});
  };
  const auto byStorage = [](HeapProcess& process, Word object) {
    const Word storage = process.addBuffer({object, 0});
    process.addArray(storage, 1, 2);
    process.addGlobal("storage", storage);
  };
  const auto byTail = [](HeapProcess& process, Word object) {
    const Class cls = process.addClass("__NSArrayM", &process.root, State::Initialized, 48);
    const Word made = process.addInstance(cls, {0, 0, Word{2} << 32, 0, 0, object, 0});
    process.put(made + 16, process.addBuffer({0, 0}));
    process.addGlobal("shared", made);
  };
  for (const Records records : {Records::Malloc, Records::None}) {
    expectKeepers(records, {{"an element", true, array(true, 2)},
                            {"a slot past the count", false, array(true, 1)},
                            {"an element of a lost array", false, array(false, 2)},
                            {"an inline element of a lost array", false, inlineArray},
                            {"an element whose storage is pointed to", true, byStorage},
                            {"a word past the array's ivars", true, byTail}});
  }
}

TEST(LostObjects, AnObjectAtTheStartOfARegionIsNoRoot) {
  HeapProcess process(Records::None);
  process.stack.add({process.isa(process.node.address), process.addNode(), 0, 0, 0, 0});
  process.expect("leaks", "count=2; groups/0/example=" + hex(process.stack.start));
}

TEST(LostObjects, OwnersOfOneShapeAreAGroupWhoseExampleKeepsMost) {
  HeapProcess process;
  process.addNode();
  const Word largest = process.addNode({.next = process.addNode(), .context = process.addBuffer({0, 0})});
  process.addNode({.next = process.addNode()});
  process.addBuffer({process.addNode(), 0});
  process.addBuffer(std::vector<Word>(100));
  process.expect("leaks",
                 "count=6; bytes=320; certain=true; notes=[]; groups/2=absent; leaks/5/class=Node; leaks/6=absent;"
                 "groups/0/description=Node; groups/0/owners=3; groups/0/count=5; groups/0/bytes=256;"
                 "groups/1/description=16-byte buffer; groups/1/count=1; groups/0/example=" +
                     hex(largest));
  process.expect("leaks --limit 1", "count=6; groups/0/count=5; groups/1=absent; leaks/0/class=Node; leaks/1=absent");
}

TEST(LostObjects, ACollectionsStorageCountsAmongItsBytes) {
  HeapProcess process;
  process.addArray(process.addBuffer({process.addNode(), 0}), 1, 2);
  process.expect("leaks", "count=2; bytes=112");
}

// A dispatch source points at +88 to a record, which has the source's address inverted.
TEST(LostObjects, ARecordThatAnObjectExplainsCountsAmongItsBytes) {
  HeapProcess process;
  const Word source =
      process.addInstance(process.addClass("OS_dispatch_source", &process.root, State::Initialized, 96));
  process.put(source + 88, process.addBuffer({0, ~source, 0, 0, 0, 0, 0, 0}));
  process.expect("leaks", "count=1; bytes=160");
}

TEST(LostObjects, ACycleThatIsMerelyHeldOwnsNothing) {
  HeapProcess process;
  const Word ring = process.addNode();
  process.put(ring + 8, ring);
  process.expect("leaks", "groups/0/description=Node → itself; groups/0/cycle/length=1");
  const Word holder = process.addNode({.next = ring});
  process.expect("leaks", "groups/0/cycle=null; groups/0/count=2; leaks/0/owner=" + hex(holder));
}

TEST(LostObjects, RingsAreOfOneShapeWhereverEachStarts) {
  HeapProcess process;
  // Each pair has one link by `next` and one by `other`, but for the last.
  for (const auto& [there, back] : std::vector<std::pair<Word, Word>>{{8, 16}, {16, 8}, {8, 8}}) {
    const Word first = process.addNode();
    const Word second = process.addNode();
    process.put(first + there, second);
    process.put(second + back, first);
  }
  process.addNode();
  process.expect("leaks",
                 "groups/0/owners=2; groups/0/cycle/edges/0/name=next; groups/0/cycle/edges/1/name=other;"
                 "groups/1/owners=1; groups/1/description=Node → Node; groups/2/description=Node");
}

TEST(LostObjects, ALongRingIsNamedByItsFirstFew) {
  HeapProcess process;
  const Word first = process.addNode();
  Word last = first;
  for (int count = 1; count < 8; ++count) last = process.addNode({.next = last});
  process.put(first + 8, last);
  process.expect("cycles", "cycles/0/description=Node → Node → Node → Node → Node → Node → 2 more");
}

TEST(LostObjects, EachReasonForDoubtIsGiven) {
  const std::string lost = "count=1; ";
  HeapProcess scanned(Records::None);
  scanned.addNode();
  scanned.expect("leaks", lost + "certain=true; notes~a stale word in free memory; notes!~compressed; notes!~be read");
  scanned.saved = Saved::Fragments;
  scanned.expect("leaks", lost + "certain=false; notes~may lack parts of the heap");

  HeapProcess process;
  const Word object = process.addNode();
  process.put(process.registerWeak(object, {}) + 16, 6);
  process.expect("leaks", lost + "certain=true; notes~weak variables cannot be told apart; notes!~associations");
  process.libobjc.symbols.erase("__ZN4objc19AssociationsManager11_mapStorageE");
  process.expect("leaks", lost + "certain=false; notes~associations are unavailable");
}

TEST(LostObjects, AlikeFaultsAreNotedOnceAndTheirObjectsKeepAnyWord) {
  HeapProcess process;
  const Word object = process.addNode();
  for (const char* name : {"First", "Second"}) {
    const Class cls = process.addClass(name, &process.root);
    process.put(cls.ro + 48, 0xdead0000);
    process.addGlobal(name, process.addInstance(cls, {object}));
  }
  process.expect("leaks", "count=0; notes/0~unknown ownership or may be missed; notes/1=absent");
}

TEST(LostObjects, InstancesFarLargerThanTheHeapSpendTheLimitOnSlots) {
  HeapProcess process(Records::None);
  const Class giant = process.addClass("Giant", &process.root, State::Initialized, 1U << 26);
  process.setIvars(giant, {{"bytes", "[67108856c]", 8, (1U << 26) - 8}});
  const Word array = process.addArray(process.addBuffer({0, 0}), 1, 2);
  process.put(process.get(array + 16), array);
  process.expect("cycles", "count=1; notes!~limit on slots");
  const Word object = process.addNode();
  process.addGlobal("shared", process.addNode({.context = object}));
  process.stack.add({process.isa(giant.address), 0});
  process.expect("cycles", "count=0; notes~limit on slots");
  process.expect("leaks", "certain=false; notes~limit on slots; leaks~address:" + hex(object));
}

TEST(RetainCycles, OnlyAStrongReferenceToAnObjectsStartClosesOne) {
  const std::vector<std::tuple<Word, Word, std::string>> links{
      {8, 0, "1"}, {8, 16, "0"}, {24, 0, "0"}, {32, 0, "0"}, {40, 0, "0"}};
  for (const auto& [ivar, offset, count] : links) {
    HeapProcess process;
    const Word object = process.addNode();
    process.put(object + ivar, object + offset);
    for (const char* command : {"cycles", "cycles --unmanaged"}) process.expect(command, "notes=[]; count=" + count);
  }
}

TEST(RetainCycles, ReferencesOfUnknownOwnershipAreCountedAndFollowedOnRequest) {
  HeapProcess process;
  const Class manual = process.addClass("Manual", &process.root, State::Initialized, 24);
  process.setIvars(manual, {{"peer", "@", 8}, {"constant", "@", 16}});
  const Word object = process.addInstance(manual, {0, process.root.address});
  process.put(object + 8, process.addNode({.next = object}));
  process.expect("cycles", "count=0; notes~not followed: 1 reference of");
  process.expect("cycles --unmanaged", "count=1; notes=[]");
}

TEST(RetainCycles, ACollectionsStorageIsNoObject) {
  HeapProcess process(Records::None);
  const Word storage = process.addBuffer({0, 0});
  process.put(storage, process.addArray(storage, 1, 2));
  process.expect("cycles", "objects=1; count=1; cycles/0/edges/0/name=[0]");
}

}  // namespace
}  // namespace fake
