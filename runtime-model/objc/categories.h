// The images' categories. The runtime forgets a category once it is attached, so they are read
// from each image's own __objc_catlist.
#pragma once

#include <unordered_map>
#include <vector>

#include "runtime-model/objc/members.h"

namespace objc_isa {

struct Category {
  Address name;
  Address cls;
  const Image* image = nullptr;
  ListWords instanceLists;
  ListWords classLists;
};

class Categories {
public:
  explicit Categories(const Runtime& runtime) : runtime_(runtime) {}

  struct Pending {
    // Those that realizing the class will attach, the winner first. Pre-attached ones are in its lists already.
    std::span<const Category> categories;
    // Set if some image's categories could not be read, so that there may be more.
    std::optional<Fault> fault;
  };

  Pending pendingFor(const Class& cls) const;

  // In the image's own order. One that cannot be read costs no other.
  Rows<Category> inImage(const Image& image) const;

  // The name of the category that a method list came from, or empty.
  std::string_view nameOwning(Address methodList) const;

private:
  struct Index {
    std::unordered_map<Address, std::vector<Category>> byClass;
    std::optional<Fault> fault;
  };

  Result<void> add(const Image& image, std::string_view section, std::vector<Category>& categories) const;
  std::vector<const Image*> allImages() const;
  std::vector<const Image*> imagesOutsideCache() const;
  Result<std::vector<const Image*>> imagesNotPreattached() const;
  Index index(Result<std::vector<const Image*>> images) const;

  const Runtime& runtime_;
  // For classes outside the shared cache, which no image in it can extend; for cached ones; for patched ones.
  mutable std::array<std::optional<Index>, 3> indexes_;
  mutable std::unordered_map<const Image*, std::unordered_map<Address, Address>> namesByList_;
};

}  // namespace objc_isa
