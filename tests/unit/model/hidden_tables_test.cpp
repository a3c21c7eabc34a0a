// What libobjc keeps about objects, blocks and threads outside them, and what is said where that cannot be read.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

TEST(HiddenTables, AssociationsAreUnknownWhereTheyAreNotInADenseMap) {
  Process process(Cpu::Intel);
  process.libobjc.sourceVersion = 750;
  const Word object = process.addObject(process.root);
  process.setBits(object, 2);
  process.expect("object " + hex(object), "associations=null; notes~is not read before objc4-779.1");
}

TEST(HiddenTables, AnOwnersBrokenMapOfAssociationsIsNoted) {
  Process process;
  const Word owners = process.libobjc.symbols.at("__ZN4objc19AssociationsManager11_mapStorageE");
  // Five entries in four buckets.
  const std::vector<Word> map = process.denseMap(process.addObject(process.root), true, {process.heap.start, 5, 4});
  for (size_t index = 0; index < map.size(); ++index) process.put(owners + (8 * index), map[index]);
  process.expect("cycles", "notes~associations are unavailable; notes~has impossible counts");
}

TEST(HiddenTables, AnEmptyMapIsNoTestButAWrongCountFailsOne) {
  Process process;
  const std::string finding = "evidence~subject:side tables value: standing:";
  process.expect("doctor", finding + "assumed basis:it has nothing to test");
  const Word map = process.setSideCount(process.addObject(process.root), 4);
  process.expect("doctor", finding + "confirmed");
  process.put<uint32_t>(map + 8, 2);
  process.expect("doctor", finding + "contradicted");
}

// weak_table_t follows the count map: entries, count, mask, displacement. An entry is an object and four variables,
// each negated.
TEST(HiddenTables, AWeakTableThatCountsEntriesMustHaveThem) {
  Process process;
  const Word table = process.setSideCount(process.addObject(process.root), 4) + 24;
  const std::string finding = "evidence~subject:weak tables value: standing:assumed basis:";
  process.expect("doctor", finding + "it has nothing to test");
  process.put(table + 8, 1);
  process.expect("doctor", finding + "it cannot be found or read");
}

TEST(HiddenTables, OnlyAWeakEntryWithAnObjectMakesAVariableWeak) {
  Process process;
  const Word object = process.addObject("Son", {});
  const Word entry = process.heap.add({0 - object, 0 - process.app.data.add({object}), 0, 0, 0});
  const Word table = process.setSideCount(object, 4) + 24;
  process.put(table, entry);
  process.put(table + 8, 1);
  process.expect("refs " + hex(object), "references/0/ownership=weak");
  process.put(entry, 0);
  process.expect("refs " + hex(object), "references/0/ownership=unknown");
}

// FAST_REQUIRES_RAW_ISA, before objc4-750.
TEST(HiddenTables, AnOldClassesBitsSayWhetherItsInstancesHaveRawIsas) {
  Process process(Cpu::Intel);
  process.libobjc.sourceVersion = 706;
  const Class son = process.addClass("Son", &process.root);
  process.heap.add({son.address, 0});
  process.put(process.root.rw + 16, 0);
  process.namedClasses.pop_back();
  process.expect("heap", "classes~Son");
  process.put(son.address + 32, son.rw);
  process.expect("heap", "classes!~Son");
}

// imp_implementationWithBlock keeps the block two pages before its trampoline. A block is an isa, flags and its code.
TEST(BlockTrampolines, AnImpIsOneOnlyIfItIsAlignedAndABlockLiesBeforeIt) {
  const std::vector<std::tuple<std::string, Word, bool>> rows{
      {"__NSMallocBlock__", 0, true}, {"__NSMallocBlock__", 4, false}, {"Son", 0, false}};
  for (const auto& [className, misalignment, isTrampoline] : rows) {
    Process process;
    const Word code = process.app.addFunction("block_invoke");
    const Word slot = process.heap.allocate(16) + misalignment;
    process.put(slot, process.addObject(className, {0, code}));
    process.setMethods(process.root, "Root", {"work"});
    process.put(process.get(process.root.ro + 32) + 24, slot + 0x8000);
    process.expect("dispatch Root work", "block_code=" + (isTrampoline ? hex(code) : "absent"));
  }
}

// Key 0 of a pthread_t, 224 bytes in, points back to it.
TEST(ThreadKeys, OnlyTheMainThreadsAreInTheDataOfLibpthread) {
  for (const bool isWritable : {true, false}) {
    Process process;
    process.app.path = "/usr/lib/system/libsystem_pthread.dylib";
    process.threads.assign(2, {{"sp", process.stack.start}});
    Segment& segment = isWritable ? process.app.data : process.app.text;
    const Word pthread = segment.allocate(1024);
    process.put(pthread + 224, pthread);
    process.expect("threads", std::string("threads/1/reason~was not found; threads/0/holds_locks_on=") +
                                  (isWritable ? "[]" : "null"));
  }
}

TEST(ThreadKeys, AFrameThatReturnsNowhereEndsTheStack) {
  Process process;
  const Word work = process.app.addFunction("work");
  const Word frame = process.stack.add({0, work + 8});
  process.put(frame, process.stack.add({0, 0}));
  process.threads = {{{"pc", work + 4}, {"fp", frame}}};
  process.expect("bt", "frames/1/pc=" + hex(work + 8) + "; frames/2=absent");
}

}  // namespace
}  // namespace fake
