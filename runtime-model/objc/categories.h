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

  // Its address is nil if the category has none.
  ListRef list(const Abi& abi, bool isMeta, ListField field = &ListWords::methods) const {
    return singleList(abi, (isMeta ? classLists : instanceLists).*field, ListRef::Origin::Pending);
  }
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
  // Of every image.
  Rows<Category> winnersFirst() const { return winnersFirst(images(Scope::Everywhere)); }

  // The name of the category that a method list came from, or empty.
  std::string_view nameOwning(Address methodList) const;

private:
  // Where a class's categories can be: no image of the shared cache extends a class outside it, and a class inside has
  // most of them pre-attached, unless a library that overrides the cache's copy has given it a new class_ro_t.
  enum class Scope : uint8_t { OutsideCache, NotPreattached, Everywhere };
  using Images = std::vector<const Image*>;

  struct Index {
    std::unordered_map<Address, std::vector<Category>> byClass;
    std::optional<Fault> fault;
  };

  Result<void> add(const Image& image, std::string_view section, std::vector<Category>& categories) const;
  Result<Images> images(Scope scope) const;
  Rows<Category> winnersFirst(Result<Images> images) const;

  const Runtime& runtime_;
  mutable std::array<std::optional<Index>, 3> indexes_;  // By scope.
  mutable std::unordered_map<const Image*, std::unordered_map<Address, Address>> namesByList_;
};

// Puts some of the target's images in the order in which the runtime took their categories:
// the launch and then each dlopen, every one from its last image to its first, so the executable wins.
// This is inferred. The runtime's own list of images is not exported.
void sortAsRuntimeLoads(const Process& process, std::vector<const Image*>& images);

}  // namespace objc_isa
