#include "runtime-model/objc/self_test.h"

#include <algorithm>
#include <unordered_set>

#include "runtime-model/objc/cache.h"
#include "runtime-model/objc/name_table.h"

namespace objc_isa {
namespace {

constexpr size_t kClassesSampled = 512;
constexpr uint32_t kRealizedSampled = 48;

std::vector<Address> seeds(const Runtime& runtime) {
  std::vector<Address> found;
  for (const NameTableEntry& entry : readNameTable(runtime).valueOr({})) found.push_back(entry.value);
  for (const Image& image : runtime.process().images()) {
    if (found.size() >= kClassesSampled) break;
    const std::vector<Address> listed = runtime.pointersIn(image, "__objc_classlist", "").valueOr({});
    found.insert(found.end(), listed.begin(), listed.end());
  }
  found.resize(std::min(found.size(), kClassesSampled));
  return found;
}

void testCache(const Class& cls, SelfTest& test) {
  const Runtime& runtime = cls.runtime();
  const Process& process = runtime.process();
  const auto cache = Cache::read(cls);
  const auto entries = cache ? cache->entries() : cache.failure();
  if (!entries) {
    if (process.isDamage(entries.failure())) test.occupied.add(false);
    return;
  }
  if (cache->kind() != Cache::Kind::Dynamic || entries->empty()) return;

  test.occupied.add(entries->size() == cache->occupied());
  test.placed.add(cache->misplacedAmong(*entries, runtime.abi().cache) == nullptr);
  test.imps.add(std::ranges::all_of(*entries, [&](const CacheEntry& entry) {
    return process.inSharedCache(entry.imp) || process.absenceAt(entry.imp) == Absence::InImage;
  }));
  CacheLayout other = runtime.abi().cache;
  other.shiftXorHash = !other.shiftXorHash;
  if (cache->misplacedAmong(*entries, other) != nullptr) ++test.tellHashesApart;
}

bool isRealized(const Runtime& runtime, const ObjcClass& header) {
  const Address data = runtime.abi().strip(header.bits & runtime.abi().classes.dataMask);
  return (runtime.process().read<uint32_t>(data, "").valueOr(0) & kRwRealized) != 0;
}

void testClass(const Runtime& runtime, Address address, SelfTest& test) {
  const auto cls = Class::read(runtime, address);
  const auto name = cls ? cls->name() : cls.failure();
  if (name || runtime.process().isDamage(name.failure())) test.names.add(name && !name->empty());
  if (!cls) return;
  const auto sibling = ObjcClass::read(runtime, cls->rw().nextSiblingClass);
  if (sibling && sibling->superclass && sibling->superclass == cls->superclass()) ++test.siblings;
  testCache(*cls, test);
}

}  // namespace

SelfTest SelfTest::run(const Process& process, const Abi& abi) {
  Abi trusting = abi;
  trusting.cache.refuted = false;
  const Runtime runtime(process, trusting);
  SelfTest test;
  // Which classes are tried does not depend on the layouts in doubt, so a wrong Abi can only score less.
  std::vector<Address> pending = seeds(runtime);
  std::unordered_set<Address> seen;
  for (uint32_t realized = 0; !pending.empty() && realized < kRealizedSampled;) {
    const auto header = ObjcClass::read(runtime, pending.back());
    pending.pop_back();
    if (!header || !seen.insert(header->address).second || !isRealized(runtime, *header)) continue;
    ++realized;
    testClass(runtime, header->address, test);
    testClass(runtime, header->isa, test);
    pending.push_back(header->superclass);
  }
  return test;
}

}  // namespace objc_isa
