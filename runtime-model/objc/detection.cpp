#include "runtime-model/objc/detection.h"

#include <algorithm>

#include "decoder/objc/releases.h"

namespace objc_isa {
namespace {

// A libobjc built outside Apple's release process states 0, or a placeholder below any real tag.
constexpr Version kFirstRealVersion{200};

std::optional<Variant> statedVariant(const Libobjc& libobjc) {
  const macho::Header* header = libobjc.header();
  if (header == nullptr || !header->cpu || header->isUnknownArm64 || !header->platform) return std::nullopt;
  return Variant{*header->cpu, *header->platform};
}

std::optional<Version> statedVersion(const Libobjc& libobjc) {
  const Version version = Version::fromSourceVersion(libobjc.header() != nullptr ? libobjc.header()->sourceVersion : 0);
  return version >= kFirstRealVersion ? std::optional(version) : std::nullopt;
}

// Those that the process's CPU could be running, its own platform's first.
std::vector<Variant> likelyVariants(const Process& process) {
  const Variant stated{process.source().info().cpu.value_or(Cpu::Arm64)};
  std::optional<Platform> platform = process.dyld() ? process.dyld()->platform : process.source().info().platform;
  if (!platform && process.images().size() != 0 && process.images().begin()->header() != nullptr) {
    platform = process.images().begin()->header()->platform;
  }
  std::vector<Variant> variants;
  for (const NamedVariant& row : namedVariants()) {
    const bool mayBeSigned = stated.cpu == Cpu::Arm64 && row.variant.cpu == Cpu::Arm64e;
    if (row.variant.cpu != stated.cpu && !mayBeSigned) continue;
    variants.insert(row.variant.platform == platform ? variants.begin() : variants.end(), row.variant);
  }
  if (variants.empty()) variants.push_back({stated.cpu, platform.value_or(Platform::OtherDevice)});
  return variants;
}

// Newest first. Each export that libobjc has rules out the releases before it, and each that it lacks, those after.
std::vector<Version> versionsFittingExports(const Process& process, const Libobjc& libobjc) {
  const bool hasMessengerLibrary = process.images().named("libobjcMsgSend.dylib") != nullptr;
  const bool hasExports = libobjc.exported(releases().front().firstExport).has_value();
  std::vector<Version> versions;
  bool isRuledOut = false;
  for (const Release& release : releases()) {
    if (hasExports && !release.firstExport.empty()) {
      isRuledOut = !libobjc.exported(release.firstExport);
      if (!isRuledOut) versions.clear();
    }
    if (release.version > kLastPublished && !hasMessengerLibrary) break;
    if (!isRuledOut) versions.insert(versions.begin(), release.lastUpdate);
  }
  return versions;
}

// A number between two rows may already have the later one's changes.
std::vector<Version> versionsAround(Version stated) {
  std::vector<Version> versions{stated};
  const Release* next = &releaseOf(stated) + 1;
  if (!isPublished(stated) && stated < kLastPublished) versions.push_back(next->version);
  return versions;
}

// A variant from the user is taken as it stands, since libobjc's variables describe another.
std::vector<std::string_view> fitToTarget(const Process& process, const Overrides& overrides, Abi& abi) {
  auto settled = overrides.variant ? std::vector<std::string_view>() : applyDebugVariables(Libobjc(process), abi);
  const auto bits = process.source().info().addressableBits;
  if (abi.signsPointers && bits) abi.addressMask &= lowBits(*bits);
  return settled;
}

// The two things that have changed before with no symbol to say so.
void addUnannouncedChanges(std::vector<Abi>& candidates) {
  for (size_t index = 0, count = candidates.size(); index < count; ++index) {
    Abi rehashed = candidates[index];
    rehashed.cache.shiftXorHash = !rehashed.cache.shiftXorHash;
    candidates.push_back(rehashed);
  }
  for (size_t index = 0, count = candidates.size(); index < count; ++index) {
    Abi swapped = candidates[index];
    if (!swapped.cache.flagsOffset) continue;
    std::swap(swapped.cache.occupiedOffset, *swapped.cache.flagsOffset);
    candidates.push_back(swapped);
  }
}

// The first of the best. What the test cannot see, and the best disagree on, is left unsettled.
Abi bestOf(const Process& process, const std::vector<Abi>& candidates) {
  Abi best = candidates.front();
  std::optional<SelfTest> bestTest;
  // With no header, as in most minidumps, the test finds no class under any layout.
  const bool isBlind =
      std::ranges::none_of(process.images(), [](const Image& image) { return image.header() != nullptr; });
  for (const Abi& candidate : candidates) {
    const SelfTest test = isBlind && bestTest ? *bestTest : SelfTest::run(process, candidate);
    if (!bestTest || test.score() > bestTest->score()) {
      best = candidate;
      best.cache.refuted = test.refutesCaches();
      bestTest = test;
    } else if (test.score() == bestTest->score()) {
      if (candidate.isa.count != best.isa.count) best.isa.count = IsaLayout::Count::Unsettled;
      if (candidate.cache.impXorClass != best.cache.impXorClass) best.cache.refuted = true;
    }
  }
  return best;
}

std::optional<std::string> caveatFor(const Detection& detection) {
  if (detection.versionBasis != Detection::Basis::Tested && detection.variantBasis != Detection::Basis::Tested) {
    return std::nullopt;
  }
  const std::optional<Version>& stated = detection.statedVersion;
  if (stated && *stated > kLastPublished) {
    return fmt::format("objc4-{} is newer than {}, the newest with published source; `info` says what is assumed",
                       stated->text(), kLastPublished.text());
  }
  if (stated && !detection.abi.cache.refuted) return std::nullopt;
  return fmt::format("the runtime's layout is a guess ({}, objc4-{}); `info` says what it rests on",
                     nameOf(detection.abi.variant), detection.abi.version.text());
}

OrError<void> checkHasRuntime(const Process& process, const Libobjc& libobjc, const Overrides& overrides) {
  const SourceInfo& source = process.source().info();
  if (libobjc.image() != nullptr || overrides.variant) return {};
  if (process.images().size() == 0) {
    return Error::badInput("cannot find the loaded images{}; name the runtime with --variant to go on without them",
                           source.warnings.empty() ? "" : " (" + source.warnings.front() + ")");
  }
  if (source.coverage == Coverage::Fragments) return {};
  return Error::badInput("libobjc.A.dylib is not loaded: this process has no Objective-C runtime, or not yet");
}

// What compilers write has only ever been added to, so the newest runtime reads all of it.
Detection asCompiled(const Process& process, const Overrides& overrides) {
  const macho::Header* header = process.images().begin()->header();
  const Variant variant{process.source().info().cpu.value_or(Cpu::Arm64),
                        header != nullptr ? header->platform.value_or(Platform::MacOS) : Platform::MacOS};
  Detection detection;
  detection.abi = makeAbi(overrides.variant.value_or(variant), overrides.version.value_or(newestVersion()));
  return detection;
}

}  // namespace

OrError<Detection> detectRuntime(const Process& process, const Overrides& overrides) {
  using Basis = Detection::Basis;
  const Libobjc libobjc(process);
  if (!process.hasRun() && (process.sharedCache() == nullptr || libobjc.image() == nullptr))
    return asCompiled(process, overrides);
  TRY(checkHasRuntime(process, libobjc, overrides));

  Detection detection;
  detection.statedVersion = statedVersion(libobjc);
  const std::optional<Variant> variant = overrides.variant ? overrides.variant : statedVariant(libobjc);
  const std::optional<Version> version = overrides.version ? overrides.version : detection.statedVersion;
  if (version) TRY(refuseIfTooOld(*version));
  if (overrides.variant || !variant) detection.variantBasis = variant ? Basis::User : Basis::Tested;
  if (!version || !isPublished(*version)) detection.versionBasis = Basis::Tested;
  if (overrides.version) detection.versionBasis = Basis::User;

  std::vector<Abi> candidates;
  std::vector<Version> versions = version ? versionsAround(*version) : versionsFittingExports(process, libobjc);
  if (overrides.version) versions.resize(1);
  for (const Variant each : variant ? std::vector{*variant} : likelyVariants(process)) {
    for (const Version candidate : versions) candidates.push_back(makeAbi(each, candidate));
  }
  for (Abi& abi : candidates) detection.fromVariables = fitToTarget(process, overrides, abi);
  if (detection.versionBasis == Basis::Tested && versions.front() >= kLastPublished) addUnannouncedChanges(candidates);

  detection.abi = candidates.size() == 1 ? candidates.front() : bestOf(process, candidates);
  if (detection.versionBasis == Basis::Tested) detection.abi.isUntried = true;
  detection.caveat = caveatFor(detection);
  return detection;
}

}  // namespace objc_isa
