// The images' categories. The runtime forgets a category once it is attached, so they are read
// from each image's own __objc_catlist.
#pragma once

#include <unordered_map>
#include <vector>

#include "runtime-model/objc/class.h"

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

  // Those that realizing the class will attach, the winner first. Pre-attached ones are in its lists already.
  const std::vector<Category>& pendingFor(const Class& cls) const;
  // Set if some image's categories could not be read, so that any class may have more.
  const std::optional<Fault>& pendingFault() const;

  // The name of the category that a method list came from, or empty.
  std::string_view nameOwning(Address methodList) const;

private:
  Result<std::vector<Category>> read(const Image& image, std::string_view section) const;
  Result<std::vector<const Image*>> imagesWithPendingCategories() const;
  void indexPending() const;

  const Runtime& runtime_;
  mutable bool pendingIndexed_ = false;
  mutable std::unordered_map<Address, std::vector<Category>> pending_;
  mutable std::optional<Fault> pendingFault_;
  mutable std::unordered_map<const Image*, std::unordered_map<Address, Address>> namesByList_;
};

}  // namespace objc_isa
