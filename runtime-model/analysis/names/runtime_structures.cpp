#include "runtime-model/analysis/names/runtime_structures.h"

#include <algorithm>

#include "runtime-model/objc/cache.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/method_list.h"

namespace objc_isa {
namespace {

class StructureIndex {
public:
  explicit StructureIndex(const Runtime& runtime) : runtime_(runtime) {}

  // Null stands for the heap.
  const std::vector<RuntimeStructure>& in(const Image* image) {
    const auto [entry, isNew] = byImage_.try_emplace(image);
    std::vector<RuntimeStructure>& all = entry->second;
    if (!isNew) return all;
    const std::vector<Address> classes = classesFor(image);
    for (size_t index = 0; index < classes.size(); ++index) {
      if (index % 1024 == 0) runtime_.process().progress("Reading classes", index, classes.size());
      const auto cls = Class::read(runtime_, classes[index]);
      if (!cls || (image == nullptr && !cls->isRealized())) continue;
      add(*cls, all);
      if (const auto meta = Class::read(runtime_, cls->isa())) add(*meta, all);
    }
    std::ranges::sort(all, {}, [](const RuntimeStructure& each) { return each.range.start; });
    return all;
  }

private:
  std::vector<Address> classesFor(const Image* image) const {
    if (image != nullptr) return runtime_.pointersIn(*image, "__objc_classlist", "").valueOr({});
    std::vector<Address> classes;
    for (const ListedClass& listed : runtime_.classes().inUse().classes) classes.push_back(listed.address);
    return classes;
  }

  void add(const Class& cls, std::vector<RuntimeStructure>& all) const {
    const Abi& abi = runtime_.abi();
    const auto keep = [&, owner = cls.ref()](std::string_view type, Address start, uint64_t size) {
      if (start && size != 0) all.push_back({type, {start, size}, owner});
    };
    keep("objc_class", cls.address(), ObjcClassOffsets(abi).size);
    keep("class_ro_t", cls.ro().address, ClassRoOffsets(abi).size);
    keep("class_rw_t", cls.rw().address, ClassRwOffsets(abi).size);
    keep("class_rw_ext_t", cls.rw().ext, ClassListsOffsets(abi).size);
    if (const auto cache = Cache::read(cls); cache && cache->kind() == Cache::Kind::Dynamic && cache->occupied() != 0)
      keep(kMethodCache, cache->buckets(), abi.words(2) * cache->capacity());
    const auto keepList = [&](std::string_view type, Address start, uint32_t flagMask) {
      const auto list = EntryList::read(runtime_, start, flagMask, "");
      if (list) keep(type, start, list->addressOf(list->size()) - start);
    };
    if (cls.ro().ivars) keepList("ivar list", cls.ro().ivars, 0);
    for (const Result<ListRef>& ref : listsOf(cls, &ListWords::methods)) {
      if (ref) keepList("method list", ref->address, kMethodListFlagMask);
    }
  }

  const Runtime& runtime_;
  std::unordered_map<const Image*, std::vector<RuntimeStructure>> byImage_;
};

}  // namespace

std::optional<RuntimeStructure> structureContaining(const Runtime& runtime, Address address) {
  if (runtime.process().source().info().isRemote) return std::nullopt;
  const auto& all = runtime.memo<StructureIndex>().in(runtime.process().imageContaining(address));
  const auto after =
      std::ranges::upper_bound(all, address, {}, [](const RuntimeStructure& each) { return each.range.start; });
  return after != all.begin() && std::prev(after)->range.contains(address) ? std::optional(*std::prev(after))
                                                                           : std::nullopt;
}

}  // namespace objc_isa
