#include "runtime-model/objc/tables/associations.h"

#include <algorithm>

#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/local_symbols.h"

namespace objc_isa {
namespace {

constexpr const char* kAssociations = "the table of associations";
constexpr size_t kMaxAssociations = 1 << 22;

Result<DenseMap> ownersMap(const Runtime& runtime) {
  if (!runtime.abi().heap.associationsAreDenseMaps)
    return Fault::unsupported(Address(), kAssociations, "is not read before objc4-779.1");
  const Address map = TRY(findTable(runtime, kAssociationsSymbol, kAssociations));
  return DenseMap::read(runtime, map, DenseMap::Keys::Disguised, DenseMap::sizeIn(runtime.abi()), kAssociations);
}

Result<std::vector<Association>> associationsIn(const Runtime& runtime, const DenseMap::Bucket& owner) {
  const Abi& abi = runtime.abi();
  const DenseMap map =
      TRY(DenseMap::read(runtime, owner.address + abi.wordSize, DenseMap::Keys::Plain, abi.words(2), kAssociations));
  std::vector<Association> found;
  for (const DenseMap::Bucket& each : TRY(map.all()))
    found.push_back({owner.key, each.key, each.fields.wordAt(1), each.fields.wordAt(2), each.address + abi.words(2)});
  std::ranges::sort(found, {}, &Association::key);
  return found;
}

}  // namespace

std::string Association::policyName() const {
  if (!isStrong()) return "assign";
  return fmt::format("{}{}", (policy & 0xff) == 3 ? "copy" : "retain", (policy & 0x300) == 0 ? ", nonatomic" : "");
}

Result<std::vector<Association>> associationsOf(const Runtime& runtime, Address owner) {
  const DenseMap map = TRY(ownersMap(runtime));
  const auto bucket = TRY(map.find(owner));
  return bucket ? associationsIn(runtime, *bucket) : std::vector<Association>();
}

Rows<Association> allAssociations(const Runtime& runtime) {
  const auto map = ownersMap(runtime);
  auto owners = map ? map->all() : map.failure();
  if (!owners) return {{}, owners.failure()};
  std::ranges::sort(*owners, {}, &DenseMap::Bucket::key);
  Rows<Association> all;
  uint64_t done = 0;
  for (const DenseMap::Bucket& owner : *owners) {
    runtime.process().progress("Reading associations", done++, owners->size());
    const auto found = associationsIn(runtime, owner);
    if (found) all.rows.insert(all.rows.end(), found->begin(), found->end());
    if (!found) all.fault = found.failure();
    if (all.rows.size() > kMaxAssociations) {
      all.fault = Fault::unsupported(owner.address, kAssociations, "has more entries than are read");
      break;
    }
  }
  return all;
}

}  // namespace objc_isa
