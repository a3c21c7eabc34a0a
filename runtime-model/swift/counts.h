// The reference counts of an object that Swift counts, and what weak and unowned variables lead to.
//
//   object +8:   | 63 slow | 62..33 strong - 1 | 32 deinit begun | 31..1 unowned | 0 unknown to libobjc |
//                | 1 | 1 | the side table's address / 8 |
//   side table:  the object, a spare word, counts as above, u32 weak count
#pragma once

#include "runtime-model/objc/class.h"
#include "runtime-model/swift/layout.h"

namespace objc_isa::swift {

struct CountWord {
  static constexpr uint64_t kMostUnowned = uint64_t{1} << 20;

  uint64_t word = 0;

  bool isSlow() const { return (word >> 63) != 0; }
  bool isImmortal() const { return isSlow() && static_cast<uint32_t>(word) == UINT32_MAX; }
  Address sideTable() const {
    return (word >> 62) == 3 && !isImmortal() ? Address((word & lowBits(62)) << 3) : Address();
  }
  bool isDeinited() const { return !isSlow() && BitField{32, 1}.isSet(word); }
  uint64_t strong() const { return BitField{33, 30}.of(word) + 1; }
  uint64_t unowned() const { return BitField{1, 31}.of(word); }
  // That of a live object without a side table. No object has a million unowned references, as a pointer would say.
  bool isOrdinary() const { return !isSlow() && !isDeinited() && unowned() - 1 < kMostUnowned; }
};

// The references that the program holds, without the one of each weaker kind that the runtime adds.
struct Counts {
  uint64_t strong = 0, unowned = 0, weak = 0;
  bool isDeinited = false;  // Or deinit is running.
  bool isImmortal = false;
  bool isUnknownToObjc = false;  // It has never had an associated object, nor one of libobjc's weak references.
};

// Whether its instances have such a word. NSObject's descendants have none, and it is not read in a 32-bit process.
bool hasCountWord(const Class& cls);

// Corrupt where no object could have such counts.
Result<Counts> countsIn(const Memory& memory, const Abi& abi, Address object, CountWord bits);
Result<Counts> countsOf(const Runtime& runtime, Address object);

// Nil unless the object has one, which points back to it.
Address sideTableOf(const Runtime& runtime, Address object);

struct Referent {
  uint64_t word = 0;    // Zero for nil, and for an object of which no trace is left.
  bool isGone = false;  // Using an unowned reference would trap.
};

// What a variable of a form from Object to Collection leads to.
Result<Referent> referentOf(const Layouts& layouts, Layout::Form form, uint64_t word);

}  // namespace objc_isa::swift
