// What a compiler would refuse to see twice: a class's name, and an ivar's in a subclass.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

namespace objc_isa {

class DeclaredClasses {
public:
  // How many have had this name, with this one.
  unsigned addClass(std::string_view name, std::string_view superclass);
  // To the last class. False if it or a superclass has one of this name.
  bool addIvar(std::string_view name);

private:
  struct Named {
    size_t first = 0;
    unsigned count = 0;
  };

  // Classes are numbered from 1, and come after their superclasses.
  std::vector<size_t> superclasses_{0};
  std::unordered_map<std::string_view, Named> classes_;
  std::unordered_map<std::string_view, std::vector<size_t>> ivarOwners_;
};

}  // namespace objc_isa
