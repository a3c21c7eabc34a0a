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
    size_t lastIvar = 0;
    unsigned count = 0;
  };
  struct LinkedIvar {
    std::string_view name;
    size_t previous = 0;  // In its class, or else the last of the superclass. 0 ends the chain.
  };

  std::unordered_map<std::string_view, Named> classes_;
  std::vector<LinkedIvar> ivars_{{}};
  Named* current_ = nullptr;
};

}  // namespace objc_isa
