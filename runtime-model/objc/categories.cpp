#include "runtime-model/objc/categories.h"

#include <algorithm>

#include "runtime-model/objc/shared_tables.h"

namespace objc_isa {
namespace {

constexpr uint32_t kCategoriesPreattached = 0x1;
constexpr uint32_t kHasClassProperties = 0x40;

Result<uint32_t> imageInfoFlags(const Process& process, Address imageInfo) {
  return process.peek32(imageInfo + 4, "an image's __objc_imageinfo");
}

}  // namespace

// category_t: name, class, instance methods, class methods, protocols, properties[, class properties]
Result<void> Categories::add(const Image& image, std::string_view section, std::vector<Category>& categories) const {
  const Abi& abi = runtime_.abi();
  const std::vector<Address> addresses = TRY(runtime_.pointersIn(image, section, "an image's category list"));
  if (addresses.empty()) return {};
  const Range info = TRY(image.section("__objc_imageinfo"));
  const bool hasClassProperties =
      info.size != 0 && (TRY(imageInfoFlags(runtime_.process(), info.start)) & kHasClassProperties) != 0;
  Result<void> result;
  for (const Address address : addresses) {
    if (!address) continue;
    const auto read = runtime_.record(address, abi.words(hasClassProperties ? 7 : 6), "a category");
    if (!read) {
      result = read.failure();
      continue;
    }
    const Record& record = *read;
    categories.push_back(
        {.name = abi.strip(record.wordAt(0)),
         .cls = abi.strip(record.wordAt(1)),
         .image = &image,
         .instanceLists = {record.wordAt(2), record.wordAt(5), record.wordAt(4)},
         .classLists = {record.wordAt(3), hasClassProperties ? record.wordAt(6) : 0, record.wordAt(4)}});
  }
  return result;
}

Rows<Category> Categories::inImage(const Image& image) const {
  Rows<Category> categories;
  for (const std::string_view section : {"__objc_catlist", "__objc_catlist2"}) {
    if (const auto added = add(image, section, categories.rows); !added) categories.fault = added.failure();
  }
  return categories;
}

Result<Categories::Images> Categories::images(Scope scope) const {
  const Process& process = runtime_.process();
  if (scope == Scope::NotPreattached &&
      !(runtime_.abi().classes.hasListsOfLists && runtime_.sharedTables().hasImages()))
    scope = Scope::Everywhere;
  Images images;
  for (const Image& image : process.images()) {
    if (scope == Scope::Everywhere || !process.inSharedCache(image.address())) images.push_back(&image);
  }
  if (scope != Scope::NotPreattached) return images;
  for (const SharedTables::LoadedImage& loaded : TRY(runtime_.sharedTables().loadedImages())) {
    if ((TRY(imageInfoFlags(process, loaded.imageInfo)) & kCategoriesPreattached) == 0) images.push_back(loaded.image);
  }
  return images;
}

Rows<Category> Categories::winnersFirst(Result<Images> images) const {
  if (!images) return {{}, images.failure()};
  sortAsRuntimeLoads(runtime_.process(), *images);
  Rows<Category> all;
  for (uint64_t done = 0; const Image* image : *images) {
    runtime_.process().progress("Reading categories", done++, images->size());
    const Rows<Category> categories = inImage(*image);
    if (categories.fault) all.fault = categories.fault;
    all.rows.insert(all.rows.end(), categories.rows.begin(), categories.rows.end());
  }
  std::ranges::reverse(all.rows);
  return all;
}

Categories::Pending Categories::pendingFor(const Class& cls) const {
  const Process& process = runtime_.process();
  Scope scope = Scope::OutsideCache;
  if (process.inSharedCache(cls.address()))
    scope = process.inSharedCache(cls.ro().address) ? Scope::NotPreattached : Scope::Everywhere;
  std::optional<Index>& index = indexes_.at(static_cast<size_t>(scope));
  if (!index) {
    const Rows<Category> categories = winnersFirst(images(scope));
    index = Index{{}, categories.fault};
    for (const Category& category : categories.rows) {
      // A class that cannot be read is never asked about.
      const auto owner = ObjcClass::read(runtime_, category.cls);
      if (!owner) continue;
      for (const Address half : {owner->address, owner->isa}) index->byClass[half].push_back(category);
    }
  }
  const auto found = index->byClass.find(cls.address());
  return {found == index->byClass.end() ? std::span<const Category>() : found->second, index->fault};
}

std::string_view Categories::nameOwning(Address methodList) const {
  const Image* image = runtime_.process().imageContaining(methodList);
  if (image == nullptr) return {};
  const auto [entry, isNew] = namesByList_.try_emplace(image);
  auto& names = entry->second;
  if (isNew) {
    for (const Category& category : inImage(*image).rows) {
      for (const bool isMeta : {false, true})
        names.emplace(category.list(runtime_.abi(), isMeta).address, category.name);
    }
  }
  const auto name = names.find(methodList);
  return name == names.end() ? "" : runtime_.process().string(name->second, "").valueOr("");
}

}  // namespace objc_isa
