#include "runtime-model/swift/counts.h"

#include "decoder/objc/tagged.h"
#include "runtime-model/reflection/descriptor.h"

namespace objc_isa::swift {
namespace {

constexpr const char* kCounts = "the object's counts";
constexpr const char* kSideTable = "a Swift side table";

}  // namespace

// Before Swift's ABI was stable, libobjc used that bit of `bits` for something else.
bool hasCountWord(const Class& cls) {
  const Runtime& runtime = cls.runtime();
  return runtime.abi().wordSize == 8 && cls.isSwift() &&
         isCountedBySwift(runtime.process(), runtime.abi(), cls.address());
}

Result<Counts> countsOf(const Runtime& runtime, Address object) {
  return countsIn(runtime.process(), runtime.abi(), object, {TRY(runtime.word(object + 8, kCounts))});
}

Result<Counts> countsIn(const Memory& memory, const Abi& abi, Address object, CountWord bits) {
  Counts counts;
  if (const Address address = abi.strip(bits.sideTable().value())) {
    const Record table(TRY(memory.bytes(address, 28, kSideTable)), 8);
    if (abi.strip(table.word(0)) != object) return Fault::corrupt(address, kSideTable, "is another object's");
    bits.word = table.word(16);
    counts.weak = std::max(table.u32(24), 1U) - 1;
  }
  counts.isImmortal = bits.isImmortal();
  if (counts.isImmortal) return counts;
  counts.isUnknownToObjc = (bits.word & 1) != 0;
  counts.isDeinited = bits.isDeinited();
  if (counts.isDeinited ? bits.unowned() > CountWord::kMostUnowned : !bits.isOrdinary())
    return Fault::corrupt(object + 8, kCounts, "are not valid");
  // Once deinit has returned, the runtime gives up its own unowned reference.
  counts.strong = counts.isDeinited ? 0 : bits.strong();
  counts.unowned = bits.unowned() - (counts.isDeinited ? 0 : 1);
  return counts;
}

Address sideTableOf(const Runtime& runtime, Address object) {
  const Address table = runtime.abi().strip(CountWord{runtime.word(object + 8, "").valueOr(0)}.sideTable().value());
  return table && runtime.pointer(table, "").valueOr({}) == object ? table : Address();
}

// A variable that leads to an object that Swift does not count is, or leads to, one of libobjc's weak variables.
Result<Referent> referentOf(const Layouts& layouts, Layout::Form form, uint64_t word) {
  const Runtime& runtime = layouts.runtime();
  const bool isBoxedWeak = form == Layout::Form::Unowned && (word & 1) != 0;
  if (isBoxedWeak) {
    const uint64_t object = TRY(runtime.word(runtime.abi().strip(word - 1), "an unowned reference"));
    return Referent{object, object == 0};
  }
  if (word == 0 || isTagged(runtime.abi().tags, word)) return Referent{word};
  const Address address = runtime.abi().strip(word).alignedDown(8);
  if (form == Layout::Form::Weak && (word & layouts.weakMarker()) != 0) {
    const Record table = TRY(runtime.record(address, 24, kSideTable));
    return Referent{CountWord{table.word(16)}.isDeinited() ? 0 : table.word(0)};
  }
  if (form == Layout::Form::Unowned) return Referent{word, TRY(countsOf(runtime, address)).isDeinited};
  const bool hasFlags = form == Layout::Form::Bridge || form == Layout::Form::Collection;
  return Referent{hasFlags ? address.value() : word};
}

}  // namespace objc_isa::swift
