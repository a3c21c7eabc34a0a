// What a word is, how often it is retained, and what it holds.
#include <gtest/gtest.h>

#include <bit>
#include <tuple>
#include <utility>

#include "fake_process.h"

namespace fake {
namespace {

constexpr Word kHasSidetableRc = Word{1} << 55;

TEST(Identity, TheFirstWordSaysWhyItIsNoObject) {
  const std::vector<std::pair<Word, std::string>> words{
      {0x5555555555555555, "kind=freed; reason~over freed memory"},
      {0xaaaaaaaaaaaaaaaa, "kind=invalid; reason~over new memory"},
      {0, "kind=invalid; reason~zero"},
      {0xdead0000, "kind=invalid; reason~leads to no class"},
  };
  for (const Cpu cpu : {Cpu::Arm64e, Cpu::Intel}) {
    for (const auto& [word, fields] : words) {
      Process process(cpu);
      process.expect("object " + hex(process.heap.add({word, word})), fields);
    }
  }
}

TEST(Identity, SomeWordsCannotBeAddresses) {
  Process process;
  const Word object = process.addObject("Son", {});
  const std::vector<std::pair<Word, std::string>> words{
      {0xff8, "kind=invalid; reason~small integer"},
      {0x1000, "kind=invalid; reason~nothing is mapped"},
      {0x6f57206f6c6c6548, "kind=invalid; reason~Hello Wo"},
      {object + 4, "kind=invalid; reason~not aligned"},
      {object | (Word{0x2b} << 48), "kind=invalid; reason~" + hex(object)},
      {object | (Word{0x0b} << 56), "kind=instance"},
      {process.root.meta.address, "kind=metaclass"},
  };
  for (const auto& [word, fields] : words) process.expect("object " + hex(word), fields);
}

TEST(Identity, AnIsaWithoutItsMagicIsInvalid) {
  Process process(Cpu::Intel);
  const Word object = process.addObject("Son", {});
  process.put(object, process.get(object) ^ (Word{1} << 47));
  process.expect("object " + hex(object), "kind=invalid; reason~leads to Son");
}

TEST(Identity, MemoryThatTheSourceLacksIsUnknown) {
  Process process;
  process.stack.isSaved = false;
  process.expect("object " + hex(process.stack.start), "kind=unknown");
  process.expect("object " + hex(process.heap.add({process.isa(process.stack.start)})), "kind=unknown");
}

// A side table's word: pinned | count | deallocating | weakly referenced
TEST(RetainCount, TheSideTableCompletesAPackedIsaOnlyIfItSaysSo) {
  Process process;
  const Word object = process.addObject("Son", {});
  const std::string command = "object " + hex(object);
  process.setSideCount(object, (300 << 2) | 3);
  process.expect(command, "retain_count=1; notes=[]");
  process.setBits(object, kHasSidetableRc);
  process.expect(command, "retain_count=301; deallocating=false; weakly_referenced=false");
  process.setSideCount(object, (Word{1} << 63) | (300 << 2));
  process.expect(command, "retain_count=null; retain_count_at_least=301");
  process.put<uint32_t>(process.setSideCount(object, 4) + 16, 3);
  process.expect(command, "retain_count=null; retain_count_at_least=1; notes~impossible counts");
}

TEST(RetainCount, ARawIsaKeepsEverythingInTheSideTable) {
  const std::vector<std::pair<Word, std::string>> entries{
      {0, "retain_count=1; weakly_referenced=false; deallocating=false"},
      {(5 << 2) | 1, "retain_count=6; weakly_referenced=true; deallocating=false"},
      {2, "weakly_referenced=false; deallocating=true"},
  };
  for (const auto& [entry, fields] : entries) {
    Process process;
    const Word object = process.heap.add({process.addClass("Son", &process.root).address, 0});
    process.setSideCount(object, entry);
    process.expect("object " + hex(object), fields);
  }
}

TEST(RetainCount, AClassThatKeepsItsOwnIsNotGivenTheRuntimes) {
  Process process;
  for (const char* name : {"__NSCFLocale", "OS_dispatch_queue"})
    process.expect("object " + hex(process.addObject(name, {})), "retain_count!~1; notes~its own retain count");
  for (const char* name : {"__NSThing", "MyBlock__", "NSOS_"})
    process.expect("object " + hex(process.addObject(name, {})), "retain_count=1; notes=[]");
  const Class custom = process.addClass("Custom", &process.root);
  process.put(custom.address + 32, process.get(custom.address + 32) ^ 4);
  process.expect("object " + hex(process.addObject(custom)), "retain_count=1; notes~its own retain or release");
}

TEST(RetainCount, OnlyASwiftClassUnderAnObjcRootHasTheRuntimes) {
  Process process;
  const Class swiftRoot = process.addClass("_TtCs12_SwiftObject", nullptr);
  for (const Class* root : {&swiftRoot, &std::as_const(process.root)}) {
    const Class cls = process.addClass("Model", root);
    process.setBits(cls.address + 32, 2);
    const Word object = process.heap.add({process.isa(cls.address, 77), 0});
    process.expect("object " + hex(object), root == &swiftRoot ? "retain_count!~77" : "retain_count=77");
  }
}

TEST(Census, ARawIsaCountsOnlyForAClassThatRequiresOne) {
  Process process;
  const Class cls = process.addClass("Son", &process.root);
  process.heap.add({cls.address, 0});
  process.addObject(cls);
  process.expect("instances Son", "count=1");
  process.put<uint16_t>(cls.address + 30, 1U << 13);
  process.expect("instances Son", "count=2");
}

// CFNumber's word of flags has the type in its low bits, and the value follows.
TEST(Foundation, ANumberOfEachType) {
  Process process;
  const Class number = process.addClass("__NSCFNumber", &process.root);
  const std::vector<std::tuple<Word, Word, std::string>> numbers{
      {0, 0x1fe, "(char) -2"},
      {1, 0x18000, "(short) -32768"},
      {2, 0x700000007, "(int) 7"},
      {3, 0x700000007, "(long) 30064771079"},
      {4, std::bit_cast<uint32_t>(1.5F), "(float) 1.5"},
      {5, std::bit_cast<Word>(-0.25), "(double) -0.25"},
      {6, 1, "absent"},
  };
  for (const auto& [type, bits, description] : numbers)
    process.expect("object " + hex(process.addObject(number, {0x1680 | type, bits})), "description=" + description);
}

// Block_private.h. A layout below 0x1000 is 0xXYZ: strong, __block and weak words.
Word addBlock(Process& process, Word flags, Word layout, const std::vector<Word>& captures) {
  const Word invoke = process.app.addFunction("invoke");
  const Word descriptor =
      process.app.data.add({0, 32 + (8 * captures.size()), invoke, invoke, process.app.text.addText("v8@?0"), layout});
  std::vector<Word> words{process.addClass("__NSMallocBlock__", &process.root).address, flags, invoke, descriptor};
  words.insert(words.end(), captures.begin(), captures.end());
  return process.heap.add(words);
}

constexpr Word kDescribedHeapBlock = (1U << 31) | (1U << 30) | (1U << 25) | (1U << 24) | (3 << 1);

TEST(Blocks, AByrefVariableHasItsOwnOwnership) {
  const std::vector<std::pair<Word, std::string>> layouts{{3, "strong"}, {4, "weak"}, {5, "unretained"}};
  for (const auto& [layout, ownership] : layouts) {
    for (const bool hasHelpers : {true, false}) {
      Process process;
      const Word held = process.addObject("Son", {});
      const Word flags = (layout << 28) | (1U << 24) | 2;
      const Word box =
          process.heap.add(hasHelpers ? std::vector<Word>{0, 0, flags | (1U << 25) | (48ULL << 32), 0, 0, held}
                                      : std::vector<Word>{0, 0, flags | (32ULL << 32), held});
      process.put(box + 8, box);
      process.expect("object " + hex(addBlock(process, kDescribedHeapBlock, 0x010, {box})),
                     "retain_count=3; contents/0/value=" + hex(held) + "; contents/0/ownership=" + ownership);
    }
  }
}

TEST(Blocks, ALayoutThatDoesNotFitIsNotRead) {
  const std::vector<std::pair<Word, std::string>> layouts{
      {0x101, "contents/0/ownership=strong; contents/1/ownership=weak; contents/2=absent"},
      {0x201, "notes~overrun its size"},
  };
  for (const auto& [layout, fields] : layouts) {
    Process process;
    const Word held = process.addObject("Son", {});
    process.expect("object " + hex(addBlock(process, kDescribedHeapBlock, layout, {held, held})), fields);
  }
}

// An extended layout is bytes of operator:4 | count - 1:4. 1 skips bytes and 2 words; 3 is strong, 5 weak, 6
// unretained.
TEST(Blocks, AnExtendedLayoutSkipsWhatIsNoObject) {
  // NOLINTBEGIN(modernize-raw-string-literal): these are opcodes, not text.
  const std::vector<std::pair<std::string, std::string>> layouts{
      {"\x17\x30\x20\x60", "contents/0/name~+40; contents/1/name~+56; contents/1/ownership=unretained"},
      {"\x21\x51", "contents/0/name~+48; contents/1/name~+56; contents/1/ownership=weak"},
      {"\x30\x70", "notes~unknown operator"},
  };
  // NOLINTEND(modernize-raw-string-literal)
  for (const auto& [layout, fields] : layouts) {
    Process process;
    const Word held = process.addObject("Son", {});
    const Word block =
        addBlock(process, kDescribedHeapBlock, process.app.text.addText(layout), {held, held, held, held});
    process.expect("object " + hex(block), fields);
  }
}

// CFString's flags: 0x60 clear for inline bytes, 0x10 for UTF-16, 4 for a length byte.
TEST(Foundation, AStringInEachForm) {
  Process process;
  const Class string = process.addClass("__NSCFString", &process.root);
  const Word wide = process.heap.add({0xde00d83d20ac00e9});
  const Word longText = process.heap.addText(std::string(1025, 'a'));
  const std::vector<std::pair<std::vector<Word>, std::string>> strings{
      {{0x78c, 0x696802}, "description=\"hi\""},
      {{0x788, 2, 0x6968}, "description=\"hi\""},
      {{0x7d0, wide, 4}, "description=\"é€😀\""},
      {{0x7c8, longText, 1024}, "description!~characters"},
      {{0x7c8, longText, 1025}, "description~(1025 characters)"},
      {{0x7c8, longText, Word{1} << 31}, "description=absent"},
  };
  for (const auto& [words, fields] : strings) process.expect("object " + hex(process.addObject(string, words)), fields);
}

TEST(Foundation, AHolderDescribesWhatItHolds) {
  Process process;
  const Word dying = process.heap.add({process.isa(process.addClass("Son", &process.root).address, 0), 0});
  const Word array = process.addObject("__NSSingleObjectArrayI", {dying});
  const Word number = process.addObject("__NSCFNumber", {0x1682, 7});
  const std::string command = "object " + hex(process.addObject("__NSArrayI", {3, array, number, dying}));
  process.expect(command,
                 "count=3; contents/0/description~of 1; contents/1/description~(int) 7; "
                 "contents/2/description~deallocating");
  process.expect(command + " --depth 1", "referenced/2/address=" + hex(dying) + "; referenced/3=absent");
}

TEST(Associations, EachPolicyIsNamed) {
  const std::vector<std::pair<Word, std::string>> policies{
      {0, "assign"}, {1, "retain, nonatomic"}, {3, "copy, nonatomic"}, {01401, "retain"}, {01403, "copy"}};
  for (const auto& [policy, name] : policies) {
    Process process;
    const Word object = process.addObject("Son", {});
    process.setBits(object, 2);
    const std::vector<Word> owners = process.denseMap(object, true, process.denseMap(0x1230, false, {policy, object}));
    const Word map = process.libobjc.symbols.at("__ZN4objc19AssociationsManager11_mapStorageE");
    for (size_t index = 0; index < owners.size(); ++index) process.put(map + (8 * index), owners[index]);
    process.expect("object " + hex(object), "associations/0/key=0x1230; associations/0/policy=" + name);
  }
}

// weak_table_t follows the count map: entries, their count, the mask, the longest displacement.
TEST(WeakReferrers, ATableWithImpossibleCountsIsNotRead) {
  for (const auto& [mask, displacement] : std::vector<std::pair<Word, Word>>{{6, 0}, {3, 4}}) {
    Process process;
    const Word object = process.addObject("Son", {});
    process.setBits(object, 4);
    const Word table = process.setSideCount(object, 0) + 24;
    process.put(table + 16, mask);
    process.put(table + 24, displacement);
    process.expect("object " + hex(object), "weak_referrers=null; notes~impossible counts");
  }
}

TEST(Kinds, WhatCannotBeReadIsUnknownUnlessItIsTheClassAskedAbout) {
  Process process;
  const Class father = process.addClass("Father", &process.root);
  const std::string object = "kind " + hex(process.addObject(process.addClass("Son", &father)));
  process.setMethods(process.root, "Root", {"class", "isKindOfClass:", "isMemberOfClass:"});
  process.expect("kind nil Son", "is_kind_of=false; is_member_of=false");
  process.setMethods(father, "Father", {"isMemberOfClass:"});
  process.expect(object + " Father", "is_kind_of=true; is_member_of=null");
  process.setMethods(father, "Father", {"isKindOfClass:"});
  process.expect(object + " Son", "is_kind_of=null; is_member_of=true; is_kind_of_by_isa=true");
  process.stack.isSaved = false;
  process.put(father.ro + 32, 0);
  process.put(father.address + 8, process.stack.start);
  process.expect(object + " Root", "is_kind_of=null");
  process.expect("kind " + hex(process.stack.start) + " Root", "is_kind_of=null");
}

TEST(Pools, AnEntryIsJudgedByItsObject) {
  Process process;
  const Word zombie = process.addObject("_NSZombie_Son", {});
  const Word foreign = process.addObject("__NSCFType", {});
  const Word plain = process.addObject("Son", {});
  const Word thrice = Word{1} << 49;
  const std::vector<Word> entries{
      0, zombie, foreign, foreign, process.root.address, plain | thrice, process.stack.start};
  // AutoreleasePoolPageData: the magic, next, thread, parent, child, depth and hiwat.
  process.heap.used = 0x8000;
  const Word page = process.heap.start + process.heap.used;
  std::vector<Word> words{
      0x4f545541a1a1a1a1, 0x21455341454c4552, page + 56 + (8 * entries.size()), 0x1f0000000, 0, 0, 0};
  words.insert(words.end(), entries.begin(), entries.end());
  process.heap.add(words);
  process.stack.isSaved = false;
  process.expect("pools",
                 "entries/0/verdict=boundary; entries/1/verdict=dead; entries/2/verdict=live; entries/4/verdict=live; "
                 "entries/5/verdict=over-released; entries/6/verdict=unknown");
}

TEST(Ivars, OwnershipComesFromTheLayoutsOfAnArcClass) {
  Process process;
  const Class cls = process.addClass("Son", &process.root, State::Initialized, 32);
  process.setIvars(cls, {{"a", "@", 8}, {"b", "@", 16}, {"c", "@", 24}});
  process.put(cls.ro + 16, process.app.text.addText("\x01"));
  process.put(cls.ro + 56, process.app.text.addText("\x11"));
  const std::string command = "object " + hex(process.addObject(cls));
  process.expect(command, "ivars/0/ownership=unknown; ivars/1/ownership=unknown");
  process.put<uint32_t>(cls.ro, 1U << 7);
  process.expect(command, "ivars/0/ownership=strong; ivars/1/ownership=weak; ivars/2/ownership=unretained");
  process.put<uint32_t>(cls.ro, 1U << 9);
  process.expect(command, "ivars/1/ownership=weak; ivars/2/ownership=unknown");
}

}  // namespace
}  // namespace fake
