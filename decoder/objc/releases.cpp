#include "decoder/objc/releases.h"

#include <algorithm>
#include <array>

namespace objc_isa {
namespace {

constexpr uint64_t kMacClassMask = 0x00007ffffffffff8;
constexpr uint64_t kDeviceClassMask = 0x0000000ffffffff8;
constexpr uint64_t kDeviceDataMask = 0x0000007ffffffff8;
constexpr uint64_t kTopBit = uint64_t{1} << 63;

bool isArm64Family(const Abi& abi) { return abi.variant.isArm64() || abi.variant.cpu == Cpu::Arm64_32; }
bool hasLowTags(const Abi& abi) { return abi.variant == Variant{Cpu::X86_64, Platform::MacOS}; }

// extra_rc | has_sidetable_rc | deallocating | weakly_referenced | magic:6 | shiftcls | dtor | assoc | 1
IsaLayout packedIsa(uint64_t classMask, uint64_t magic) {
  const auto above = static_cast<unsigned>(std::bit_width(classMask));
  IsaLayout isa;
  isa.form = IsaLayout::Form::Packed;
  isa.classMask = classMask;
  isa.hasAssoc = {1, 1};
  isa.hasCxxDtor = {2, 1};
  isa.magic = {above, 6};
  isa.weaklyReferenced = {above + 6, 1};
  isa.deallocating = {above + 7, 1};
  isa.hasSidetableRc = {above + 8, 1};
  isa.extraRc = {above + 9, 55 - above};
  isa.magicMask = isa.magic.mask() | 1;
  isa.magicValue = (magic << above) | 1;
  return isa;
}

// extra_rc:8 | has_sidetable_rc | shiftcls_and_sig:52 | weakly_referenced | assoc | 1
IsaLayout signedIsa(Variant variant) {
  IsaLayout isa;
  isa.form = IsaLayout::Form::Packed;
  isa.classMask = variant.isDevice() ? kDeviceClassMask : kMacClassMask;
  isa.hasAssoc = {1, 1};
  isa.weaklyReferenced = {2, 1};
  const BitField aboveClass = BitField::ofMask(lowBits(55) & ~(isa.classMask | 7));
  (variant.cpu == Cpu::Arm64e ? isa.signature : isa.unused) = aboveClass;
  isa.hasSidetableRc = {55, 1};
  isa.extraRc = {56, 8};
  isa.magicMask = isa.magicValue = 1;
  return isa;
}

// extra_rc:7 | has_sidetable_rc | deallocating | weakly_referenced | dtor | magic:4 | indexcls:15 | assoc | 1
IsaLayout indexedIsa() {
  IsaLayout isa;
  isa.form = IsaLayout::Form::Indexed;
  isa.hasAssoc = {1, 1};
  isa.index = {2, 15};
  isa.magic = {17, 4};
  isa.hasCxxDtor = {21, 1};
  isa.weaklyReferenced = {22, 1};
  isa.deallocating = {23, 1};
  isa.hasSidetableRc = {24, 1};
  isa.extraRc = {25, 7};
  isa.magicMask = 0x001e0001;
  isa.magicValue = 0x001c0001;
  return isa;
}

void baseline(Abi& abi) {
  const bool is64Bit = abi.wordSize == 8;
  abi.signsPointers = abi.variant.cpu == Cpu::Arm64e;
  abi.ignoredPointerBits = abi.variant.isArm64() ? ~lowBits(56) : 0;
  abi.addressMask = ~abi.ignoredPointerBits & lowBits(abi.wordSize * 8);
  if (abi.signsPointers) abi.addressMask = lowBits(abi.variant.isDevice() ? 39 : 47);

  if (abi.variant.isArm64()) abi.isa = packedIsa(kDeviceClassMask, 0x1a);
  if (hasLowTags(abi)) {
    abi.isa = packedIsa(kMacClassMask, 0x3b);
    abi.tags.basic = {.mask = 1, .slot = {0, 4}, .payload = {4, 60}};
    abi.tags.basicTag = {1, 3};
  } else if (is64Bit) {
    abi.tags.basic = {.mask = kTopBit, .slot = {60, 4}, .payload = {0, 60}};
    abi.tags.basicTag = {60, 3};
  }

  abi.classes.dataMask = is64Bit ? kMacClassMask : 0xfffffffc;
  abi.classes.defaultRetainReleaseBit = 2;
  abi.cache.occupiedOffset = is64Bit ? 28 : 14;
  abi.cache.occupiedSize = is64Bit ? 4 : 2;
  abi.cache.probesDownward = isArm64Family(abi);
  if (!isArm64Family(abi)) abi.cache.endMarker = CacheLayout::EndMarker::ExtraBucket;

  if (abi.variant.isDevice()) abi.heap.sideTableCount = 8;
  abi.heap.sideTableStride = is64Bit ? 128 : 64;
  abi.heap.countMapOffset = 2 * abi.wordSize;
  abi.heap.weakOutOfLineMark = {0, 1};
  abi.heap.weakOutOfLineValue = 1;
  if (isArm64Family(abi)) abi.heap.poolPageSize = 16384;
  abi.heap.rawIsaBit = is64Bit ? 4 : 0;
}

void extendedTagsAndIndexedIsa(Abi& abi) {
  if (abi.variant.cpu == Cpu::Arm64_32 || abi.variant.cpu == Cpu::Armv7k) abi.isa = indexedIsa();
  abi.isa.markerName = "nonpointer";
  abi.heap.sideTableStride = 64;
  abi.heap.countMapOffset = abi.wordSize;
  abi.heap.disguisesWeakReferrers = true;
  abi.heap.weakOutOfLineMark = {0, 2};
  abi.heap.weakOutOfLineValue = 2;
  if (hasLowTags(abi)) {
    abi.tags.extended = {.mask = 0xf, .slot = {4, 8}, .payload = {12, 52}};
  } else if (abi.wordSize == 8) {
    abi.tags.extended = {.mask = 0xf000000000000000, .slot = {52, 8}, .payload = {0, 52}};
  }
}

void obfuscatedTags(Abi& abi) {
  abi.tags.obfuscated = true;
  abi.cache.impFirst = isArm64Family(abi);
  abi.classes.swiftBits = 3;
  abi.classes.defaultRetainReleaseBit = abi.wordSize == 8 ? 4 : 0;
  abi.dispatch.abortsOnUnknownClass = true;
  abi.dispatch.hasUnfairRuntimeLock = true;
  abi.heap.rawIsaBit = 0;
  abi.heap.knowsFoundation = abi.wordSize == 8;
  abi.locks.ownerOffset = 20;
}

void packedCacheMask(Abi& abi) {
  CacheLayout& cache = abi.cache;
  cache.impXorClass = !abi.signsPointers && abi.variant.cpu != Cpu::Armv7 && abi.variant.cpu != Cpu::Armv7k;
  cache.maxCapacity = 1 << 16;
  if (abi.wordSize == 8) {
    cache.flagsOffset = 28;
    cache.occupiedOffset = 30;
    cache.occupiedSize = 2;
  }
  if (abi.variant.isArm64()) {
    cache.storage = CacheLayout::Storage::High16;
    cache.bucketsMask = lowBits(44);
  } else if (abi.variant.cpu == Cpu::Arm64_32) {
    cache.storage = CacheLayout::Storage::Low4;
    cache.bucketsMask = ~lowBits(4);
  }
  abi.classes.hasStubClasses = true;
  abi.tags.shortDateExponent = true;
  abi.heap.associationsAreDenseMaps = true;
  abi.heap.poolPageSize = 4096;
}

void splitClassRw(Abi& abi) {
  abi.classes.hasRwExt = true;
  abi.classes.hasSmallMethods = abi.version >= Version{787, 1};
  if (!isArm64Family(abi)) abi.cache.endMarker = CacheLayout::EndMarker::LastBucket;
}

void useConstantCaches(Abi& abi, unsigned version) {
  abi.cache.constantVersion = version;
  abi.cache.constantEntriesMask = lowBits(abi.signsPointers ? 55 : 48) & ~uint64_t{1};
  abi.cache.shiftXorHash = true;
}

void appleSilicon(Abi& abi) {
  if (abi.signsPointers || abi.variant == Variant{Cpu::Arm64, Platform::Simulator}) {
    abi.isa = signedIsa(abi.variant);
    abi.isa.markerName = "nonpointer";
  }
  abi.classes.cachedSmallNames = SmallNames::SelfRelative;
  abi.isa.count = IsaLayout::Count::FromOne;
  if (abi.wordSize == 8) abi.heap.poolRepeats = {48, 16};
  if (abi.isa.deallocating.exists()) std::swap(abi.isa.unused, abi.isa.deallocating);
  if (!abi.variant.isArm64()) return;

  abi.tags.basic = {.mask = kTopBit, .slot = {0, 3}, .payload = {3, 60}};
  abi.tags.extended = {.mask = kTopBit | 7, .slot = {55, 8}, .payload = {3, 52}};
  abi.tags.basicTag = {0, 3};
  abi.tags.permuted = true;
  abi.tags.unobfuscatedMask = 0xc000000000000007;
  if (!abi.variant.isDevice()) abi.cache.bucketsMask = lowBits(48);
  abi.cache.initialCapacity = 2;
  abi.cache.fillEighths = 7;
  abi.cache.fillsCompletelyUpTo = 8;
  if (abi.variant.platform == Platform::IOS) useConstantCaches(abi, 1);
}

void selectorBase(Abi& abi) {
  abi.classes.cachedSmallNames = SmallNames::BaseRelative;
  if (abi.cache.constantVersion != 0) abi.cache.constantVersion = 2;
}

void rwPointerBit(Abi& abi) {
  if (abi.wordSize != 8) return;
  abi.classes.rwPointerBit = kTopBit;
  if (abi.variant.isDevice()) abi.classes.dataMask = kDeviceDataMask;
}

void occupiedBeforeFlags(Abi& abi) {
  if (abi.wordSize == 8 || abi.variant.cpu == Cpu::Arm64_32) {
    abi.cache.occupiedOffset = abi.wordSize == 8 ? 28 : 12;
    abi.cache.flagsOffset = abi.cache.occupiedOffset + 2;
  }
  abi.classes.hasBigSignedLists = abi.signsPointers;
  abi.heap.holdsBackNewestAutorelease = isArm64Family(abi);
  if (abi.cache.constantVersion != 0) abi.cache.constantVersion = 3;
}

void listsOfLists(Abi& abi) {
  abi.classes.hasListsOfLists = true;
  abi.locks = {.ownerOffset = 24, .hasKinds = true};
  if (abi.variant.isArm64() && abi.variant.isDevice()) useConstantCaches(abi, 3);
}

void disabledClassesAsNil(Abi& abi) {
  abi.dispatch.disabledClassActsAsNil = true;
  abi.heap.poolRepeatsAreSplit = abi.signsPointers;
}

void shiftXorHashOnMac(Abi& abi) {
  if (abi.variant.isArm64() && abi.variant.platform == Platform::MacOS) abi.cache.shiftXorHash = true;
  if (abi.signsPointers) abi.memoryTag = {56, 4};
}

// Inferred from the symbols and strings of shipped binaries.
void smallAssociationMaps(Abi& abi) {
  abi.heap.associationsAreSmallMaps = true;
  abi.classes.hasSubclassLinks = false;
  abi.dispatch.abortsOnUnknownClass = false;
}

constexpr std::array<Version, 9> kVersionsRun{
    {{680}, {750}, {779, 1}, {781}, {818, 2}, {866, 9}, {906, 2}, {940, 4}, {951, 1}}};

constexpr std::array kReleases{
    Release{{680}, {680}, "OS X 10.11, iOS 9", "_objc_debug_isa_class_mask", baseline},
    Release{{706}, {723}, "macOS 10.12-10.13, iOS 10-11", "_objc_indexed_classes", extendedTagsAndIndexedIsa},
    Release{{750}, {756, 2}, "macOS 10.14, iOS 12", "_objc_debug_taggedpointer_obfuscator", obfuscatedTags},
    Release{{779, 1}, {779, 1}, "macOS 10.15, iOS 13", "_objc_debug_realized_class_generation_count", packedCacheMask},
    Release{{781}, {787, 1}, "macOS 10.15, iOS 13", "_objc_class_abi_version", splitClassRw},
    Release{{818, 2}, {818, 2}, "macOS 11, iOS 14", "_objc_debug_constant_cfstring_tag_bits", appleSilicon},
    Release{{838}, {838, 1}, "macOS 12, iOS 15", "_objc_debug_side_tables_map", selectorBase},
    Release{{841, 13}, {841, 13}, "macOS 12.3, iOS 15.4", "", rwPointerBit},
    Release{{866, 9}, {876}, "macOS 13, iOS 16", "_objc_debug_future_named_class_map", occupiedBeforeFlags},
    Release{{906}, {912, 7}, "macOS 14, iOS 17", "_objc_debug_headerInfoRWs", listsOfLists},
    Release{{928, 2}, {940, 4}, "macOS 15, iOS 18", "", disabledClassesAsNil},
    Release{{950}, {951, 1}, "macOS 26, iOS 26", "", shiftXorHashOnMac},
    Release{{966}, {973, 2}, "macOS 27, iOS 27", "", smallAssociationMaps},
};

}  // namespace

std::span<const Release> releases() { return kReleases; }

const Release& releaseOf(Version version) {
  const Release* found = kReleases.data();
  for (const Release& release : kReleases) {
    if (release.version <= version) found = &release;
  }
  return *found;
}

bool isPublished(Version version) {
  const Release& release = releaseOf(version);
  return release.version <= version && version <= std::min(release.lastUpdate, kLastPublished);
}

Version newestVersion() { return kReleases.back().lastUpdate; }

OrError<void> refuseIfTooOld(Version version) {
  const Version oldest = kReleases.front().version;
  if (version >= oldest) return {};
  return Error::badInput("objc4-{} is older than {}, the oldest runtime that objc-isa reads", version.text(),
                         oldest.text());
}

Abi makeAbi(Variant variant, Version version) {
  Abi abi;
  abi.variant = variant;
  abi.version = version;
  abi.wordSize = variant.wordSize();
  abi.isUntried = std::ranges::find(kVersionsRun, version) == kVersionsRun.end();
  for (const Release& release : kReleases) {
    if (release.version <= releaseOf(version).version) release.apply(abi);
  }
  return abi;
}

}  // namespace objc_isa
