#include "runtime-model/objc/tables/associations.h"

#include <algorithm>

#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/local_symbols.h"

namespace objc_isa {
namespace {

constexpr const char* kAssociations = "the table of associations";
constexpr size_t kMaxAssociations = 1 << 22;

Result<DenseMap> untestedOwners(const Runtime& runtime) {
  const Abi& abi = runtime.abi();
  if (!abi.heap.associationsAreDenseMaps)
    return Fault::unsupported(Address(), kAssociations, "is not read before objc4-779.1");
  const Address map = TRY(findTable(runtime, kAssociationsSymbol, kAssociations));
  const uint64_t valueSize = abi.heap.associationsAreSmallMaps ? 8 + abi.words(3) : DenseMap::sizeIn(abi);
  return DenseMap::read(runtime, map, DenseMap::Form::DisguisedKeys, valueSize, kAssociations);
}

Result<DenseMap> ownersMap(const Runtime& runtime) {
  TRY(requireConsistent<testAssociations>(runtime, kAssociations));
  return untestedOwners(runtime);
}

Result<DenseMap> mapOf(const Runtime& runtime, const DenseMap::Bucket& owner) {
  const Abi& abi = runtime.abi();
  const auto form = abi.heap.associationsAreSmallMaps ? DenseMap::Form::Small : DenseMap::Form::Plain;
  return DenseMap::read(runtime, owner.address + abi.wordSize, form, abi.words(2), kAssociations);
}

Result<std::vector<Association>> associationsIn(const Runtime& runtime, const DenseMap::Bucket& owner) {
  const Abi& abi = runtime.abi();
  const DenseMap map = TRY(mapOf(runtime, owner));
  std::vector<Association> found;
  for (const DenseMap::Bucket& each : TRY(map.all()))
    found.push_back({withMemoryTag(abi, owner.key, 0), each.key, each.fields.wordAt(1), each.fields.wordAt(2),
                     each.address + abi.words(2)});
  std::ranges::sort(found, {}, &Association::key);
  return found;
}

}  // namespace

Result<Tally> testAssociations(const Runtime& runtime) {
  constexpr size_t kOwnersTested = 4;
  const DenseMap owners = TRY(untestedOwners(runtime));
  Tally tally = TRY(owners.test());
  const auto sample = TRY(owners.all(DenseMap::kSampledBuckets));
  for (const DenseMap::Bucket& owner : std::span(sample).first(std::min(sample.size(), kOwnersTested))) {
    const DenseMap map = TRY(mapOf(runtime, owner));
    tally.add(TRY(map.test()));
    // A policy is the setter's two bits and the getter's two.
    for (const DenseMap::Bucket& each : TRY(map.all(DenseMap::kSampledBuckets)))
      tally.add((each.fields.wordAt(1) & ~uint64_t{0x303}) == 0);
  }
  return tally;
}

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
  std::ranges::sort(*owners, {}, [&](const auto& owner) { return withMemoryTag(runtime.abi(), owner.key, 0); });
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
