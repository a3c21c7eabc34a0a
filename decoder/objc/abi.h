// Every mask, offset, hash and policy that depends on CPU, platform or objc4 version.
// No other code knows a layout by version or CPU. releases.cpp fills it in.
#pragma once

#include <optional>

#include "decoder/arch/variant.h"
#include "decoder/objc/version.h"
#include "decoder/support/address.h"
#include "decoder/support/bit_field.h"

namespace objc_isa {

struct IsaLayout {
  enum class Form : uint8_t { Raw, Packed, Indexed };
  // What extra_rc holds for a fresh object.
  enum class Count : uint8_t { FromZero, FromOne, Unsettled };

  Form form = Form::Raw;
  uint64_t classMask = UINT64_MAX;  // Leaves out the signature.
  uint64_t magicMask = 0;
  uint64_t magicValue = 0;
  const char* markerName = "indexed";  // Bit 0.
  Count count = Count::FromZero;
  BitField hasAssoc, hasCxxDtor, signature, index, magic;
  BitField weaklyReferenced, deallocating, unused, hasSidetableRc, extraRc;
};

// One of the two tables of tagged classes. The fields are libobjc's objc_debug_taggedpointer_*.
struct TagForm {
  uint64_t mask = 0;  // 0: this form does not exist.
  BitField slot;
  BitField payload;
};

struct TagLayout {
  TagForm basic;
  TagForm extended;
  BitField basicTag;
  bool obfuscated = false;
  bool permuted = false;           // The basic tag is shuffled, not XORed.
  uint64_t unobfuscatedMask = 0;   // A word with all of these bits is stored as it is.
  bool shortDateExponent = false;  // Foundation 1600 and later.
};

struct CacheLayout {
  enum class Storage : uint8_t { Outlined, High16, Low4 };
  enum class EndMarker : uint8_t { None, ExtraBucket, LastBucket };

  Storage storage = Storage::Outlined;
  uint64_t bucketsMask = UINT64_MAX;
  unsigned occupiedOffset = 0;  // From the class, as is flagsOffset.
  unsigned occupiedSize = 0;
  std::optional<unsigned> flagsOffset;
  bool impFirst = false;
  bool impXorClass = false;
  bool shiftXorHash = false;
  bool probesDownward = false;
  EndMarker endMarker = EndMarker::None;
  uint32_t initialCapacity = 4;
  uint32_t maxCapacity = 1U << 20;  // Old runtimes set no ceiling; no real cache comes near this one.
  unsigned fillEighths = 6;
  uint32_t fillsCompletelyUpTo = 0;
  // objc_opt_preopt_caches_version; 0 where constant caches are not used.
  unsigned constantVersion = 0;
  uint64_t constantEntriesMask = 0;
  // The target's memory contradicts every layout that we know.
  bool refuted = false;

  bool operator==(const CacheLayout&) const = default;
};

// What the name of a small method is an offset to, and from.
enum class SmallNames : uint8_t { References, SelfRelative, BaseRelative };

struct ClassLayout {
  uint64_t dataMask = 0;
  uint64_t swiftBits = 1;
  uint64_t defaultRetainReleaseBit = 0;  // In `bits`; 0 where it is elsewhere.
  uint64_t rwPointerBit = 0;
  bool hasRwExt = false;
  bool hasSubclassLinks = true;  // Otherwise only a metaclass has them, and they lead to classes.
  bool hasStubClasses = false;
  bool hasSmallMethods = false;
  bool hasBigSignedLists = false;
  bool hasListsOfLists = false;
  SmallNames cachedSmallNames = SmallNames::References;
};

struct DispatchPolicy {
  bool abortsOnUnknownClass = false;
  bool disabledClassActsAsNil = false;
  bool hasUnfairRuntimeLock = false;  // Before, it is a pthread_rwlock_t.
};

// The tables that hold what an isa has no room for, and what else a reader of the heap must know.
struct HeapLayout {
  unsigned sideTableCount = 64;
  unsigned sideTableStride = 64;
  unsigned countMapOffset = 0;  // The weak table follows the count map.
  bool disguisesWeakReferrers = false;
  BitField weakOutOfLineMark;
  uint64_t weakOutOfLineValue = 0;
  bool associationsAreDenseMaps = false;
  bool associationsAreSmallMaps = false;  // Each owner's.
  uint64_t poolPageSize = 4096;
  BitField poolRepeats;
  bool poolRepeatsAreSplit = false;  // Around a memory tag. libobjc's own mask outranks this.
  bool holdsBackNewestAutorelease = false;
  uint64_t rawIsaBit = 0;        // In `bits`; 0 where it is among the cache's flags or class_rw_t's.
  bool knowsFoundation = false;  // Strings, numbers and collections are laid out as in Foundation 1437 and later.
};

// SyncData, the lock behind @synchronized.
struct LockLayout {
  unsigned ownerOffset = 0;  // 0 where it is a pthread_mutex_t, which is not read.
  bool hasKinds = false;     // +initialize takes one too.
};

struct Abi {
  Variant variant;
  Version version;
  unsigned wordSize = 8;
  bool signsPointers = false;
  // The bits of a stored pointer that address memory: no signature and no top-byte tag.
  uint64_t addressMask = UINT64_MAX;
  // The bits that the CPU itself ignores in a data pointer.
  uint64_t ignoredPointerBits = 0;
  // Of those, the ones in which malloc may put a memory tag.
  BitField memoryTag;
  // No runtime of this version has been run against objc-isa, so each table is tested before it is trusted.
  bool isUntried = false;
  IsaLayout isa;
  TagLayout tags;
  CacheLayout cache;
  ClassLayout classes;
  DispatchPolicy dispatch;
  HeapLayout heap;
  LockLayout locks;

  Address strip(uint64_t word) const { return Address(word & addressMask); }
  uint64_t words(uint64_t count) const { return count * wordSize; }
};

}  // namespace objc_isa
