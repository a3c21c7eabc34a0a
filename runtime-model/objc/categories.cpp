#include "runtime-model/objc/categories.h"

#include <algorithm>

#include "runtime-model/objc/load_order.h"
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

std::vector<const Image*> Categories::allImages() const {
  std::vector<const Image*> images;
  for (const Image& image : runtime_.process().images()) images.push_back(&image);
  return images;
}

std::vector<const Image*> Categories::imagesOutsideCache() const {
  std::vector<const Image*> images = allImages();
  std::erase_if(images, [&](const Image* image) { return runtime_.process().inSharedCache(image->address()); });
  return images;
}

Result<std::vector<const Image*>> Categories::imagesNotPreattached() const {
  const Process& process = runtime_.process();
  if (!runtime_.abi().classes.hasListsOfLists || !runtime_.sharedTables().hasImages()) return allImages();
  std::vector<const Image*> images = imagesOutsideCache();
  for (const SharedTables::LoadedImage& loaded : TRY(runtime_.sharedTables().loadedImages())) {
    if ((TRY(imageInfoFlags(process, loaded.imageInfo)) & kCategoriesPreattached) == 0) images.push_back(loaded.image);
  }
  return images;
}

Categories::Index Categories::index(Result<std::vector<const Image*>> images) const {
  if (!images) return {{}, images.failure()};
  Index index;
  sortAsRuntimeLoads(runtime_.process(), *images);
  for (const Image* image : *images) {
    const Rows<Category> categories = inImage(*image);
    if (categories.fault) index.fault = categories.fault;
    for (const Category& category : categories.rows) {
      // A class that cannot be read is never asked about.
      const auto cls = ObjcClass::read(runtime_, category.cls);
      if (!cls) continue;
      index.byClass[cls->address].push_back(category);
      index.byClass[cls->isa].push_back(category);
    }
  }
  for (auto& [cls, categories] : index.byClass) std::ranges::reverse(categories);
  return index;
}

Categories::Pending Categories::pendingFor(const Class& cls) const {
  const Process& process = runtime_.process();
  const bool isCached = process.inSharedCache(cls.address());
  // A library that overrides the cache's copy gives its classes new class_ro_ts, with nothing pre-attached.
  const bool isPatched = isCached && !process.inSharedCache(cls.ro().address);
  std::optional<Index>& scope = indexes_.at(static_cast<size_t>(isCached) + static_cast<size_t>(isPatched));
  if (!scope && isPatched) scope = index(allImages());
  if (!scope) scope = index(isCached ? imagesNotPreattached() : imagesOutsideCache());
  const auto found = scope->byClass.find(cls.address());
  return {found == scope->byClass.end() ? std::span<const Category>() : found->second, scope->fault};
}

std::string_view Categories::nameOwning(Address methodList) const {
  const Image* image = runtime_.process().imageContaining(methodList);
  if (image == nullptr) return {};
  const auto [entry, isNew] = namesByList_.try_emplace(image);
  auto& names = entry->second;
  if (isNew) {
    for (const Category& category : inImage(*image).rows) {
      names.emplace(runtime_.abi().strip(category.instanceLists.methods), category.name);
      names.emplace(runtime_.abi().strip(category.classLists.methods), category.name);
    }
  }
  const auto name = names.find(methodList);
  return name == names.end() ? "" : runtime_.process().string(name->second, "").valueOr("");
}

}  // namespace objc_isa
