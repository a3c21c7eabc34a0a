// `object`: the verdict on a word whose class or block is in doubt, and what is shown of an instance.
#include <gtest/gtest.h>

#include <tuple>

#include "fake_heap.h"

namespace fake {
namespace {

void expectObject(Process& process, Word word, const std::string& fields) {
  process.expect("object " + hex(word), fields);
}

TEST(ObjectVerdicts, AClassNeedsAMetaclassOrAPlaceInAnIndex) {
  Process process;
  process.stack.isSaved = false;
  const Class stray = process.addClass("Stray", &process.root, State::Unregistered);
  const Word object = process.addObject(stray);
  expectObject(process, object, "kind=instance");
  const std::vector<std::pair<Word, std::string>> metaclasses{
      {process.root.address, "kind=invalid; reason~has no metaclass"},
      {0xdead0000, "kind=invalid; reason~has no metaclass"},
      {process.stack.start, "kind=unknown; reason~not in the target"},
  };
  for (const auto& [metaclass, fields] : metaclasses) {
    process.put(stray.address, metaclass);
    expectObject(process, object, fields);
  }
  const Class listed = process.addClass("Listed", &process.root);
  process.put(listed.address, process.stack.start);
  expectObject(process, process.addObject(listed), "kind=instance");
  expectObject(process, listed.address, "kind=class; reason~not in the target; allocation/state=not-heap");
  expectObject(process, process.root.address, "kind=class; reason=absent");
}

// A metaclass without a name has its class where the ivar layout would be.
TEST(ObjectVerdicts, AClassWithoutANameIsKnownByItsMetaclass) {
  Process process;
  const Class cls = process.addClass("Lazy", &process.root, State::Unregistered);
  const Word object = process.addObject(cls);
  for (const Word ro : {cls.ro, cls.meta.ro}) process.put(ro + 24, 0);
  process.put(cls.meta.ro + 16, process.root.address);
  expectObject(process, object, "kind=invalid");
  expectObject(process, cls.address, "kind=invalid");
  process.put(cls.meta.ro + 16, cls.address);
  expectObject(process, object, "kind=instance");
  expectObject(process, cls.address, "kind=class");
}

TEST(ObjectVerdicts, APointerToAMetaclassMustStartAClass) {
  Process process;
  process.stack.isSaved = false;
  const Class cls = process.addClass("Son", &process.root, State::Unregistered);
  process.put(cls.ro + 24, 0xdead0000);
  expectObject(process, cls.address, "kind=invalid; reason~its first word points to");
  process.put(cls.ro + 24, process.stack.start);
  expectObject(process, cls.address, "kind=unknown; reason~its first word points to");
}

// A stub's first word is 1.
TEST(ObjectVerdicts, OnlyAnImageHasStubsForSwiftClasses) {
  Process process;
  const std::vector<Word> stub{1, process.app.addFunction("initialize"), 0, 0, 0, 0};
  expectObject(process, process.app.data.add(stub), "kind=unknown; reason~stub");
  expectObject(process, process.heap.add(stub), "kind=invalid");
  expectObject(process, process.app.data.add({0, 0, 0, 0, 0, 0}), "kind=invalid; reason~zero");
}

TEST(ObjectVerdicts, AFirstWordThatIsNoIsaIsNotFollowed) {
  Process process(Cpu::Intel);
  process.saved = Saved::Fragments;
  expectObject(process, process.heap.add({0x123456781, 0}), "kind=invalid; reason~is no isa");
}

TEST(ObjectVerdicts, OnlyAPackedIsaCanLeadToAPageThatACoreOfModifiedPagesLacks) {
  Process process;
  process.saved = Saved::ModifiedPages;
  expectObject(process, process.heap.add({0x7000000000, 0}), "kind=invalid; reason~leads to no class");
  expectObject(process, process.heap.add({process.isa(0x7000000000), 0}), "kind=unknown");
}

TEST(ObjectVerdicts, ATagIsLookedUpInTheRuntimesTable) {
  Process process(Cpu::Intel);
  expectObject(process, 0x4207, "kind=tagged; reason~cannot be found");
  const Word table = process.libobjc.data.allocate(128);
  process.libobjc.exports["_objc_debug_taggedpointer_classes"] = table;
  process.libobjc.exports["_objc_debug_taggedpointer_obfuscator"] = process.libobjc.data.add({0});
  expectObject(process, 0x4207, "kind=invalid; reason~no class is registered");
  process.put(table + 56, process.root.address);
  expectObject(process, 0x4207, "kind=tagged; class=Root; reason=absent");
}

TEST(ObjectVerdicts, AnOddAddressOnIntelStillHasItsBlock) {
  HeapProcess process(Records::Malloc, Cpu::Intel);
  process.libobjc.exports["_objc_debug_taggedpointer_classes"] = process.libobjc.data.allocate(128);
  process.libobjc.exports["_objc_debug_taggedpointer_obfuscator"] = process.libobjc.data.add({0});
  expectObject(process, process.addNode() + 1, "kind=invalid; allocation/state=in-use");
}

TEST(ObjectVerdicts, AnIsaMustFitItsBlock) {
  HeapProcess process;
  const Word isa = process.isa(process.node.address);
  const std::vector<std::tuple<std::vector<Word>, Word, std::string>> blocks{
      {{isa, 0, 0, 0, 0, 0}, 0, "kind=instance"},
      {{isa, 0, 0, 0}, 0, "kind=invalid; reason~room for only 32 of that class's 48 bytes"},
      {{0, 0, isa, 0, 0, 0, 0, 0}, 16, "kind=unknown; reason~16 bytes into a block"},
      {{process.node.address, 0, 0, 0, 0, 0}, 0, "kind=unknown; reason~plain pointer to Node"},
      {{0, 0}, 0, "kind=invalid; reason=its first word is zero"},
      {{0xdead0000, 0}, 0, "kind=invalid; reason~leads to no class"},
      {{0x5555555555555555, 0}, 0, "kind=invalid"},
  };
  for (const auto& [words, offset, fields] : blocks) expectObject(process, process.addBuffer(words) + offset, fields);
  const Word freed = process.addObject(process.node);
  expectObject(process, freed, "kind=freed; former_class=Node");
  expectObject(process, freed + 4, "kind=invalid; reason~not aligned");
  expectObject(process, process.addClass("Disposed", &process.root, State::MadeAtRunTime).address, "kind=freed");
}

TEST(ObjectVerdicts, WithoutLibmallocsExportsABlockIsUnknown) {
  HeapProcess process;
  process.app.exports.erase("_malloc_zones");
  expectObject(process, process.addNode(), "kind=instance; allocation/reason~without libmalloc's exports");
}

// Swift's class metadata has its flags after libobjc's five words. A count word has the deinit's bit at 32.
TEST(ObjectVerdicts, SwiftsCountsSayWhetherAnInstanceIsAlive) {
  Process process;
  process.stack.isSaved = false;
  const Class cls = process.addClass("Model", &process.root);
  process.setBits(cls.address + 32, 2);
  process.put(cls.address + 40, 2);
  const std::vector<std::pair<Word, std::string>> counts{
      {3, "kind=instance"},
      {3 | (Word{1} << 32), "kind=freed; reason~its deinit has run"},
      {0, "kind=invalid; reason~are not valid"},
      {(Word{3} << 62) | (process.stack.start >> 3), "kind=instance"},
  };
  for (const auto& [word, fields] : counts) expectObject(process, process.heap.add({cls.address, word}), fields);
  expectObject(process, process.addObject(cls, {0}), "kind=instance");
}

TEST(FreeListCookies, ThreeBlocksOfAPageMustShareOne) {
  constexpr Word kRandom = 0x3b1d5eed12345670;
  constexpr Word kNano = 0x00001234abcd0000;
  constexpr Word kSmall = 0x00001234abcd0010;
  const auto expectRow = [](Segment Process::* home, Word cookie, Word count, Word skew, const std::string& kind) {
    Process process;
    Segment& segment = home != nullptr ? process.*home : process.app.data;
    const Word row = segment.allocate(64) + skew;
    for (Word at = row; at < row + (16 * count); at += 16) process.put(at, at ^ cookie);
    for (Word at = row + 8; skew != 0 && at < row + (16 * count); at += 16) process.put(at, at ^ cookie);
    expectObject(process, row, "kind=" + kind);
  };
  expectRow(&Process::heap, kRandom, 3, 0, "freed");
  expectRow(&Process::heap, kNano, 3, 0, "freed");
  expectRow(&Process::heap, kRandom, 2, 0, "invalid");
  expectRow(&Process::heap, kSmall, 3, 0, "invalid");
  expectRow(&Process::heap, kRandom, 3, 8, "invalid");
  expectRow(nullptr, kRandom, 3, 0, "invalid");
}

TEST(ObjectViews, EachKindOfPointerIsDescribed) {
  HeapProcess process;
  const Class cls = process.addClass("Holder", &process.root, State::Initialized, 40);
  process.setIvars(process.root, {{"isa", "#", 0}});
  process.setIvars(cls, {{"kind", "#", 8}, {"stray", "#", 16}, {"action", ":", 24}, {"none", "@", 32}});
  expectObject(process, process.addInstance(cls, {process.node.address, 0xdead0000, process.selector("run")}),
               "ivars/0/description=Holder; ivars/1/description=Node; ivars/2/description=absent;"
               "ivars/3/description=run; ivars/4/description=absent; contents=absent; observers=absent; notes=[]");
}

TEST(ObjectViews, AnObjectThatIsCutOffHasNoContentsToBeUnknown) {
  HeapProcess process(Records::None);
  const Word object = process.stack.start + process.stack.bytes.size() - 16;
  process.put(object, process.isa(process.node.address));
  expectObject(process, object, "ivars/0/value=0x0; ivars/1/value=null; notes~cannot be read; notes!~contents");
}

TEST(ObjectViews, APackedIsaGivesItsCountThoughItsClassIsUnknown) {
  Process process;
  process.stack.isSaved = false;
  expectObject(process, process.heap.add({process.isa(process.stack.start, 5), 0}), "kind=unknown; retain_count=5");
}

TEST(ObjectViews, AFreedObjectRefersToNothing) {
  HeapProcess process;
  process.expect("object --depth 1 " + hex(process.addObject(process.node, {process.addNode()})),
                 "kind=freed; referenced/0=absent");
}

TEST(ObjectViews, AZombieAndAnObservedObjectSayWhatTheyAre) {
  HeapProcess process;
  expectObject(process, process.addInstance(process.addClass("_NSZombie_Node", &process.root)),
               "notes~an instance of Node that was deallocated");
  expectObject(process, process.addInstance(process.addClass("NSKVONotifying_Root", &process.root)),
               "observers=null; notes~Foundation's local symbols");
}

TEST(ObjectViews, DepthShowsEachObjectOnceAndNoTaggedValue) {
  HeapProcess process;
  const Word held = process.addNode();
  const Word object = process.addNode({.next = held, .other = held, .unretained = 0x8000000000000123});
  process.expect("object --depth 2 " + hex(object), "referenced/1=absent; referenced/0/address=" + hex(held));
}

TEST(WeakVariables, EachIsNamedByWhatHoldsIt) {
  for (const Records records : {Records::Malloc, Records::None}) {
    HeapProcess process(records);
    const Word object = process.addNode();
    const Word holder = process.addNode({.weak = object});
    const Word buffer = process.addBuffer({object, 0});
    const Word hidden = process.addNode({.context = object});
    process.registerWeak(object, {process.addGlobal("observer", object), holder + 24, buffer, hidden + 40});
    expectObject(process, object,
                 "weak_variables/0/name~observer; weak_variables/2/name=null; weak_variables/3/name=null;"
                 "weak_variables/1/name=weak of the Node at " +
                     hex(holder));
  }
}

TEST(WeakVariables, AHolderIsSoughtOnlyInTheSameMemory) {
  HeapProcess process(Records::None);
  const Word object = process.addNode();
  process.registerWeak(object, {process.stack.add({object})});
  expectObject(process, object, "weak_variables/0/name=null");
}

TEST(WeakVariables, AHolderMayBeLargeIfMallocKnowsItsBlock) {
  HeapProcess process;
  const Class cls = process.addClass("Large", &process.root, State::Initialized, 4096);
  process.setIvars(cls, {{"delegate", "@", 4088}});
  const Word object = process.addNode();
  const Word holder = process.addInstance(cls);
  process.put(holder + 4088, object);
  process.registerWeak(object, {holder + 4088});
  expectObject(process, object, "weak_variables/0/name~delegate of the Large");
}

}  // namespace
}  // namespace fake
