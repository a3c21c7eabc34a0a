#include "runtime-model/objc/replaced_imps.h"

#include "runtime-model/target/symbols.h"

namespace objc_isa {

ReplacedImps::ReplacedImps(const Runtime& runtime) {
  const Target& target = runtime.target();
  if (!target.hasRun()) return;
  const Image* libobjc = runtime.libobjc().image();
  const auto map =
      libobjc != nullptr ? runtime.symbols().find(*libobjc, "__ZN4objcL17smallMethodIMPMapE") : std::nullopt;
  if (map) {
    if (const auto fault = read(runtime, *map)) unavailableBecause_ = target.explain(*fault);
    return;
  }
  const auto file = target.sharedCache() != nullptr ? target.sharedCache()->missingSymbolsFile() : std::nullopt;
  unavailableBecause_ = "libobjc's local symbols are missing";
  if (file) unavailableBecause_ += fmt::format(": supply {} with --images", *file);
}

// A DenseMap (buckets, u32 entries, u32 tombstones, u32 bucket count) that is all zeros until first used.
std::optional<Fault> ReplacedImps::read(const Runtime& runtime, Address map) {
  constexpr const char* kMap = "the map of swizzled methods";
  const Abi& abi = runtime.abi();
  const Record head = TRY(runtime.record(map, abi.wordSize + 12, kMap));
  const uint64_t bucketCount = head.u32(abi.wordSize + 8);
  const Record buckets = TRY(runtime.record(abi.strip(head.word(0)), abi.words(2 * bucketCount), kMap));
  for (uint64_t index = 0; index < bucketCount; ++index) {
    // A live key is the method's address plus one, which marks it as small; the empty keys are negative.
    const uint64_t key = buckets.wordAt(2 * index);
    if ((key & 3) == 1) imps_.emplace(abi.strip(key - 1), abi.strip(buckets.wordAt((2 * index) + 1)));
  }
  return std::nullopt;
}

}  // namespace objc_isa
