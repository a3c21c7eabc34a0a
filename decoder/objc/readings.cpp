#include "decoder/objc/readings.h"

#include <algorithm>

#include "decoder/objc/releases.h"

namespace objc_isa {
namespace {

struct Era {
  Version version;
  std::string_view name;
};

// The isa and the tags of today, and of before Apple silicon.
constexpr Version kLastBeforeAppleSilicon{787, 1};

std::vector<Era> erasOf(Variant variant) {
  std::vector<Era> eras{{newestVersion(), "818.2 and later"}};
  const bool cameWithAppleSilicon = variant.isArm64() && !variant.isDevice();
  if (!cameWithAppleSilicon) eras.push_back({kLastBeforeAppleSilicon, "before 818.2"});
  return eras;
}

Reading startReading(const Abi& abi) {
  Reading reading;
  reading.variants = {nameOf(abi.variant)};
  reading.versions = abi.version.text();
  return reading;
}

// Nothing is mapped in the lowest 4 GiB of a 64-bit process, or in the lowest page of any.
bool isPlausible(const Abi& abi, const Isa& isa) {
  const uint64_t lowest = abi.wordSize == 8 ? uint64_t{1} << 32 : 4096;
  const bool fits = isa.word <= lowBits(abi.wordSize * 8) && isa.classAddress.isAligned(abi.wordSize);
  return isa.defect == nullptr && fits && (isa.classIndex || isa.classAddress.value() >= lowest);
}

bool saysTheSame(const Reading& one, const Reading& other) {
  const auto meanings = [](const Reading& reading) {
    std::vector<std::string> all;
    for (const WordField& field : reading.fields) {
      if (field.value != 0 || field.name == "extra_rc") all.push_back(field.meaning);
    }
    return all;
  };
  return meanings(one) == meanings(other);
}

void merge(std::vector<Reading>& readings, Reading reading, std::string_view era) {
  reading.versions = era;
  const auto same = std::ranges::find_if(readings, [&](const Reading& other) { return saysTheSame(reading, other); });
  if (same == readings.end()) return readings.push_back(std::move(reading));
  if (same->versions != era) same->versions = "of any version";
  if (std::ranges::find(same->variants, reading.variants.front()) == same->variants.end())
    same->variants.push_back(reading.variants.front());
}

std::vector<Reading> everyReading(uint64_t word, std::optional<Version> version, const TagSecrets& secrets) {
  std::vector<Reading> readings;
  const std::string stated = version ? version->text() : "";
  for (const NamedVariant& row : namedVariants()) {
    for (const Era& era : version ? std::vector{Era{*version, stated}} : erasOf(row.variant)) {
      const Abi abi = makeAbi(row.variant, era.version);
      const bool isIsa = !secrets.obfuscator && isPlausible(abi, decodeIsa(abi.isa, word));
      if (isIsa) merge(readings, readAsIsa(abi, word), era.name);
      // Six magic bits are better evidence than one tag bit.
      if (isTagged(abi.tags, word) && !(isIsa && abi.isa.magic.exists()))
        merge(readings, readAsTagged(abi, word, secrets), era.name);
    }
  }
  // Packed isas whose magic bits vouch for them come first, guesses last.
  const auto doubt = [](const Reading& reading) {
    const bool hasMagic = std::ranges::find(reading.fields, "magic", &WordField::name) != reading.fields.end();
    return reading.tagged ? 3 - static_cast<int>(reading.value.has_value()) : 1 - static_cast<int>(hasMagic);
  };
  std::vector<Reading> ordered;
  for (int level = 0; level <= 3; ++level) {
    std::ranges::copy_if(readings, std::back_inserter(ordered),
                         [&](const Reading& reading) { return doubt(reading) == level; });
  }
  return ordered;
}

void noteOtherReadings(const Abi& abi, Reading& reading, const Isa& isa, bool hasVersion) {
  if (isTagged(abi.tags, isa.word) && !abi.isa.magic.exists())
    reading.notes.emplace_back("it could also be a tagged pointer: pass --obfuscator to read it as one");
  const Isa onDevice = decodeIsa(makeAbi({Cpu::Arm64e, Platform::IOS}, abi.version).isa, isa.word);
  if (abi.variant == Variant{Cpu::Arm64e, Platform::MacOS} && onDevice.classAddress != isa.classAddress) {
    reading.notes.push_back(
        fmt::format("that is on a Mac; on a device (--variant arm64e-ios) the class is {}", onDevice.classAddress));
  }
  if (!hasVersion && isa.deallocating == true && erasOf(abi.variant).size() > 1) {
    reading.notes.emplace_back("before objc4-818.2 this is a live object with retain count 1: pass --objc4");
  }
}

}  // namespace

Reading readAsIsa(const Abi& abi, uint64_t word) {
  Reading reading = startReading(abi);
  reading.fields = explainIsa(abi.isa, reading.isa.emplace(decodeIsa(abi.isa, word)));
  return reading;
}

Reading readAsTagged(const Abi& abi, uint64_t word, TagSecrets secrets) {
  Reading reading = startReading(abi);
  if (!decodeTagged(abi.tags, secrets, word).payload) {
    secrets.obfuscator = 0;
    reading.assumesNoObfuscation = true;
    reading.notes.emplace_back(
        "since macOS 10.14 and iOS 12 tags are obfuscated unless that is switched off: pass --obfuscator");
  }
  const TaggedPointer& pointer = reading.tagged.emplace(decodeTagged(abi.tags, secrets, word));
  if (!pointer.tag) reading.notes.emplace_back("the process shuffled its tags: pass --permutation to name the class");
  reading.fields = explainTagged(abi.tags, pointer);
  reading.className = pointer.tag ? conventionalClass(*pointer.tag) : "";
  reading.value = decodePayload(abi, reading.className, pointer);
  return reading;
}

OrError<std::vector<Reading>> readWord(uint64_t word, std::optional<Variant> variant, std::optional<Version> version,
                                       const TagSecrets& secrets) {
  if (version) TRY(refuseIfTooOld(*version));
  if (!variant) return everyReading(word, version, secrets);
  const Abi abi = makeAbi(*variant, version.value_or(newestVersion()));
  if (word > lowBits(abi.wordSize * 8))
    return Error::badInput("{:#x} does not fit the 32 bits of {}", word, nameOf(*variant));
  const bool hasTagBit = isTagged(abi.tags, word);
  if (secrets.obfuscator && !hasTagBit)
    return Error::notFound("{:#x} is not a tagged pointer on {}", word, nameOf(*variant));
  const Isa isa = decodeIsa(abi.isa, word);
  if (secrets.obfuscator || (hasTagBit && !isPlausible(abi, isa))) return std::vector{readAsTagged(abi, word, secrets)};
  Reading reading = readAsIsa(abi, word);
  noteOtherReadings(abi, reading, isa, version.has_value());
  return std::vector{reading};
}

}  // namespace objc_isa
