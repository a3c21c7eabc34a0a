// `heap` and `instances`: which class pointers start an instance, and what the count rests on.
#include <gtest/gtest.h>

#include <tuple>

#include "fake_heap.h"

namespace fake {
namespace {

Class addRawIsaClass(Process& process, const std::string& name, const Class* superclass, uint32_t size = 16) {
  const Class cls = process.addClass(name, superclass, State::Initialized, size);
  process.put<uint16_t>(cls.address + 30, 1U << 13);
  return cls;
}

TEST(ScannedInstances, AClassPointerInsideAnInstanceIsAnIvarUnlessANumberBelongsThere) {
  const std::vector<std::tuple<std::string, uint32_t, std::string>> ivars{
      {"#", 16, "0"}, {"q", 16, "1"}, {"q", 24, "0"}, {"q", 32, "0"}};
  for (const auto& [type, offset, count] : ivars) {
    Process process;
    const Class outer = addRawIsaClass(process, "Outer", &process.root, 48);
    process.setIvars(outer, {{"field", type, offset}});
    process.heap.add({outer.address, 0, addRawIsaClass(process, "Inner", &process.root).address, 0, 0, 0});
    process.expect("instances Inner", "count=" + count);
  }
}

TEST(ScannedInstances, APackedIsaCountsEvenInsideAnInstance) {
  HeapProcess process(Records::None);
  process.addNode({.other = process.isa(process.node.address)});
  process.expect("instances Node", "count=2");
}

TEST(ScannedInstances, TheRuntimesOwnPointersToAClassAreNoInstances) {
  Process process;
  const Class cls = addRawIsaClass(process, "Raw", &process.root);
  // The first subclass of the root class and of its metaclass, and a bucket between two empty ones.
  process.put(process.root.meta.rw + 16, cls.address);
  process.heap.add({0, ~Word{0}, cls.address, ~Word{0}});
  process.expect("instances Raw", "count=0");
  process.heap.add({0, 0, cls.address, ~Word{0}});
  process.expect("instances Raw", "count=1");
}

TEST(ScannedInstances, OnlyAClassThatIsRealizedOrSwiftsCanHaveThem) {
  Process process;
  const Class cls = process.addClass("Unused", &process.root, State::Compiled);
  process.addObject(cls);
  process.expect("heap", "count=0");
  process.setBits(cls.address + 32, 2);
  process.expect("heap", "count=1");
}

TEST(ScannedInstances, AClassThatCannotBeReadKeepsItsInstances) {
  HeapProcess process(Records::None);
  const Class cls = process.addClass("Broken", &process.root);
  const Word object = process.addNode();
  process.addGlobal("shared", process.addObject(cls, {object}));
  process.put(cls.address + 32, 0xdead0000);
  process.expect("heap", "count=2");
  process.expect("leaks", "count=0; notes~unknown ownership or may be missed");
}

TEST(ScannedInstances, ARootClassNeedsNoMetaclassToHaveThem) {
  Process process;
  process.addObject(process.root);
  process.put(process.root.address, 0xdead0000);
  process.expect("heap", "count=1");
}

TEST(ScannedInstances, AListedAddressWithAStrayBitIsNoClass) {
  Process process;
  const Class cls = process.addClass("Son", &process.root);
  process.addObject(cls);
  process.namedClasses.insert(process.namedClasses.begin(), {process.app.text.addText("Stray"), cls.address | 4});
  process.namedClasses.emplace_back(process.app.text.addText("Astray"), 0x7000000004);
  process.heap.add({process.isa(0x7000000000), 0});
  process.expect("heap", "count=1; classes/0/name=Son");
}

TEST(ScannedInstances, SwiftsCountWordMustBeOneThatAnInstanceHas) {
  for (const Records records : {Records::Malloc, Records::None}) {
    HeapProcess process(records);
    process.stack.isSaved = false;
    const Class cls = process.addClass("Model", &process.root);
    process.setBits(cls.address + 32, 2);
    process.put(cls.address + 40, 2);
    const Word deinited = 3 | (Word{1} << 32);
    const Word lostSideTable = (Word{3} << 62) | (process.stack.start >> 3);
    for (const Word counts : {Word{3}, Word{0}, deinited, lostSideTable}) process.addBuffer({cls.address, counts});
    process.expect("heap", records == Records::Malloc ? "count=2; dead=1" : "count=1; dead=1");
  }
}

TEST(ScannedInstances, ARunOfTheSmallestIsCountedWhole) {
  Process process;
  const Class cls = process.addClass("Son", &process.root);
  for (int count = 0; count < 3000; ++count) process.addObject(cls);
  process.expect("heap", "count=3000; bytes=48000");
}

TEST(ScannedInstances, ReadOnlyMemoryIsNoHeap) {
  HeapProcess process(Records::None);
  process.stack.add({process.isa(process.node.address), 0, 0, 0, 0, 0});
  process.expect("heap", "count=1");
  process.stack.isWritable = false;
  process.expect("heap", "count=0");
}

TEST(ScannedInstances, AStackIsNoHeap) {
  HeapProcess process(Records::None);
  process.addThread({process.isa(process.node.address), 0, 0, 0, 0, 0});
  process.addNode();
  process.expect("instances Node", "count=1");
}

TEST(BasisOfACount, ItIsExactOnlyIfEveryRecordAddsUp) {
  HeapProcess process;
  process.addNode();
  process.expect("heap", "basis=allocator; count=1; scanned_bytes=0; notes=[]");
  process.expect("doctor", "evidence~1 of 1 chunks add up");
  process.saved = Saved::Fragments;
  process.expect("heap", "basis=allocator; notes=[]");
  process.saved = Saved::Everything;
  process.put(process.arena, 0x103);
  process.expect("heap", "basis=scan; count=1; scanned_bytes=65536; damage=[]; notes~locked; notes!~may lack");
  process.put(process.arena, 0);
  process.put(process.arena + 24, 7);
  process.expect("heap", "basis=scan; count=1; damage=[]; notes~not laid out as we know them");
}

TEST(BasisOfACount, AThreadInsideMallocMakesItAnEstimate) {
  HeapProcess process;
  process.addNode();
  process.addThread({0}, {{"pc", process.libobjc.text.start}});
  process.expect("heap", "basis=allocator");
  process.addThread({0}, {{"lr", process.app.addFunction("free")}});
  process.expect("heap", "basis=scan; count=1; notes~thread 2 is inside malloc; notes!~no heap was found");
}

TEST(BasisOfACount, TheFirstReasonForDoubtIsGiven) {
  HeapProcess process;
  process.saved = Saved::ModifiedPages;
  process.put(process.zone + 496, 2);
  process.put(process.zone + 504, 0x7000000000);
  process.stack.add({process.isa(process.node.address), 0, 0, 0, 0, 0});
  process.expect("heap", "basis=scan; count=1; notes~may lack some of malloc's records");
  process.put(process.arena, 0x103);
  process.expect("heap", "notes~locked; notes!~may lack some of malloc's records");
}

}  // namespace
}  // namespace fake
