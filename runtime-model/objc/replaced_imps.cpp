#include "runtime-model/objc/replaced_imps.h"

#include "runtime-model/objc/local_symbols.h"
#include "runtime-model/objc/tables/dense_map.h"
#include "runtime-model/target/symbols.h"

namespace objc_isa {

ReplacedImps::ReplacedImps(const Runtime& runtime) {
  const Target& target = runtime.target();
  if (!target.hasRun()) return;
  const Image* libobjc = runtime.libobjc().image();
  const auto map = libobjc != nullptr ? runtime.symbols().find(*libobjc, kSmallMethodImpMapSymbol) : std::nullopt;
  if (map) {
    if (const auto fault = read(runtime, *map)) unavailableBecause_ = target.explain(*fault);
    return;
  }
  const auto file = target.sharedCache() != nullptr ? target.sharedCache()->missingSymbolsFile() : std::nullopt;
  unavailableBecause_ = "libobjc's local symbols are missing";
  if (file) unavailableBecause_ += fmt::format(": supply {} with --images", *file);
}

std::optional<Fault> ReplacedImps::read(const Runtime& runtime, Address address) {
  const Abi& abi = runtime.abi();
  const DenseMap map =
      TRY(DenseMap::read(runtime, address, DenseMap::Keys::Plain, abi.wordSize, "the map of swizzled methods"));
  for (const DenseMap::Bucket& bucket : TRY(map.all())) {
    // A key is the method's address plus one, which marks it as small.
    const uint64_t key = bucket.key.value();
    if ((key & 3) == 1) imps_.emplace(abi.strip(key - 1), abi.strip(bucket.fields.wordAt(1)));
  }
  return std::nullopt;
}

}  // namespace objc_isa
