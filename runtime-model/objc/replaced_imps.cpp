#include "runtime-model/objc/replaced_imps.h"

#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/local_symbols.h"

namespace objc_isa {
namespace {

constexpr const char* kImpMap = "the map of swizzled methods";

Result<DenseMap> readImpMap(const Runtime& runtime) {
  const Address address = TRY(findTable(runtime, kSmallMethodImpMapSymbol, kImpMap));
  return DenseMap::read(runtime, address, DenseMap::Form::Plain, runtime.abi().wordSize, kImpMap);
}

}  // namespace

Result<Tally> testReplacedImps(const Runtime& runtime) { return TRY(readImpMap(runtime)).test(); }

ReplacedImps::ReplacedImps(const Runtime& runtime) {
  if (!runtime.process().hasRun()) return;
  if (const auto map = read(runtime); !map) unavailableBecause_ = explainTableFault(runtime, map.failure());
}

Result<void> ReplacedImps::read(const Runtime& runtime) {
  const Abi& abi = runtime.abi();
  TRY(requireConsistent<testReplacedImps>(runtime, kImpMap));
  const DenseMap map = TRY(readImpMap(runtime));
  for (const DenseMap::Bucket& bucket : TRY(map.all())) {
    // A key is the method's address plus one, which marks it as small.
    const uint64_t key = bucket.key.value();
    if ((key & 3) == 1) imps_.emplace(abi.strip(key - 1), abi.strip(bucket.fields.wordAt(1)));
  }
  return {};
}

}  // namespace objc_isa
