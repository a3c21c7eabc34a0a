#include "runtime-model/objc/method_names.h"

#include <algorithm>
#include <numeric>

#include "decoder/support/lazy_index.h"
#include "runtime-model/objc/categories.h"
#include "runtime-model/objc/opened_runtime.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

// The methods that were compiled into one image.
class ImageMethods {
public:
  ImageMethods(const Runtime& runtime, const Image& image)
      : runtime_(runtime), image_(image), classes_(runtime.pointersIn(image, "__objc_classlist", "").valueOr({})) {}

  std::string_view nameAt(Address imp) {
    const auto [entry, isNew] = names_.try_emplace(imp);
    if (!isNew) return entry->second;
    const Lists likely = listsNear(imp);
    if (const auto near = search(likely, [&](const Place& place) { return place.imp == imp; })) {
      entry->second = nameOf(likely, *near);
    } else if (const auto found = find(imp)) {
      entry->second = nameOf(allLists(), *found);
    }
    return entry->second;
  }

private:
  struct List {
    Address cls;
    bool isMeta = false;
    Address category;
    ListRef ref;
  };
  struct Place {
    Address imp;
    uint32_t list = 0, index = 0;

    auto operator<=>(const Place&) const = default;
  };

  // Damage can make every class share one long list.
  static constexpr uint64_t kMostMethods = uint64_t{1} << 24;

  using Lists = std::vector<List>;

  static void add(Lists& lists, const List& list) {
    if (list.ref.address) lists.push_back(list);
  }

  Lists listsOfClasses(size_t first, size_t end) const {
    Lists lists;
    for (size_t index = first; index < std::min(end, classes_.size()); ++index) {
      const auto cls = Class::read(runtime_, classes_[index]);
      if (!cls) continue;
      add(lists, {cls->address(), false, {}, baseListOf(*cls, &ListWords::methods)});
      if (const auto meta = Class::read(runtime_, cls->isa()))
        add(lists, {cls->address(), true, {}, baseListOf(*meta, &ListWords::methods)});
    }
    return lists;
  }

  // A linker keeps classes and their code in the same order, unless it is given another. So halving usually finds it.
  Lists listsNear(Address imp) const {
    constexpr size_t kFew = 4;
    size_t low = 0;
    for (size_t high = classes_.size(); high - low > 1;) {
      const size_t middle = std::midpoint(low, high);
      const auto first = search(listsOfClasses(middle, middle + kFew), [](const Place&) { return true; });
      (first && first->imp <= imp ? low : high) = middle;
    }
    return listsOfClasses(low, low + kFew + 1);
  }

  const Lists& allLists() {
    if (all_) return *all_;
    Lists& lists = all_.emplace(listsOfClasses(0, classes_.size()));
    for (const Category& category : runtime_.categories().inImage(image_).rows) {
      for (const bool isMeta : {false, true})
        add(lists, {category.cls, isMeta, category.name, category.list(runtime_.abi(), isMeta)});
    }
    return lists;
  }

  // Until `visit` returns true.
  template <class Visit>
  std::optional<Place> search(const Lists& lists, Visit visit) const {
    uint64_t methods = 0;
    for (uint32_t list = 0; list < lists.size() && methods < kMostMethods; ++list) {
      const auto read = MethodList::read(runtime_, lists[list].ref);
      for (uint32_t index = 0; read && index < read->size(); ++index, ++methods) {
        if (const Place place{read->compiledImpAt(index), list, index}; visit(place)) return place;
      }
    }
    return std::nullopt;
  }

  std::optional<Place> find(Address imp) {
    const auto* sorted = byImp_.get([&](std::vector<Place>& filled) {
      search(allLists(), [&](const Place& place) {
        filled.push_back(place);
        return false;
      });
      std::ranges::sort(filled);
    });
    if (sorted == nullptr) return search(allLists(), [&](const Place& place) { return place.imp == imp; });
    const auto found = std::ranges::lower_bound(*sorted, imp, {}, &Place::imp);
    return found != sorted->end() && found->imp == imp ? std::optional(*found) : std::nullopt;
  }

  std::string nameOf(const Lists& lists, const Place& place) const {
    const List& list = lists[place.list];
    const auto read = MethodList::read(runtime_, list.ref);
    const auto selector = read ? read->at(place.index).selector : std::nullopt;
    const ClassRef owner{list.cls, refTo(runtime_, list.cls).name, list.isMeta};
    const std::string_view category = list.category ? runtime_.process().string(list.category, "").valueOr("") : "";
    return selector && !owner.name.empty() ? methodLabel(owner, category, *selector) : "";
  }

  const Runtime& runtime_;
  const Image& image_;
  std::vector<Address> classes_;
  std::optional<Lists> all_;
  LazyIndex<std::vector<Place>, 8> byImp_;
  std::unordered_map<Address, std::string> names_;
};

class MethodNames final : public SymbolProvider {
public:
  explicit MethodNames(const Runtime& runtime) : SymbolProvider("method-list"), runtime_(runtime) {}

  std::string_view nameAt(const Image& image, Address start) const override {
    if (!isExecutable(image, start)) return {};
    const auto [entry, isNew] = images_.try_emplace(&image);
    Known& known = entry->second;
    if (isNew) open(image, known);
    const Address at = known.file ? known.file->firstImage().address() + (start - image.address()) : start;
    return known.methods ? known.methods->nameAt(at) : "";
  }

private:
  struct Known {
    std::unique_ptr<OpenedRuntime> file;
    std::optional<ImageMethods> methods;
  };

  // Swizzling overwrites the IMPs in a list of pointers, so the file is the better witness. On a device it is the only
  // one that we can afford.
  void open(const Image& image, Known& known) const {
    const Process& process = runtime_.process();
    if (process.hasRun() && !process.inSharedCache(image.address()) &&
        process.files().binary(image.uuid(), image.likelyFile(), FileFinder::Use::Memory))
      known.file = OpenedRuntime::ofBinary(process.files(), image.uuid(), image.likelyFile());
    if (known.file) {
      known.methods.emplace(known.file->runtime, known.file->firstImage());
    } else if (!process.source().info().isRemote) {
      known.methods.emplace(runtime_, image);
    }
  }

  const Runtime& runtime_;
  mutable std::unordered_map<const Image*, Known> images_;
};

}  // namespace

std::unique_ptr<SymbolProvider> methodNameProvider(const Runtime& runtime) {
  return std::make_unique<MethodNames>(runtime);
}

std::string methodLabel(const ClassRef& owner, std::string_view category, std::string_view selector) {
  std::string name = owner.isMeta ? "+[" : "-[";
  name += ClassRef{owner.address, owner.name}.label();
  if (!category.empty()) name.append("(").append(category).append(")");
  return name.append(" ").append(selector).append("]");
}

}  // namespace objc_isa
