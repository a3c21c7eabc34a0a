// What a compiler would refuse to see twice: a class's name, and an ivar's in a subclass.
// Names are known by their 64-bit hashes. A collision would only rename a class or comment out an ivar.
#pragma once

#include <string_view>
#include <vector>

#include "decoder/support/word_map.h"

namespace objc_isa {

class DeclaredClasses {
public:
  // How many have had this name, with this one.
  unsigned addClass(std::string_view name, std::string_view superclass);
  // To the last class. False if it or a superclass has one of this name.
  bool addIvar(std::string_view name);

private:
  struct Named {
    uint32_t lastIvar = 0;
    uint32_t ivarBits = 0;  // One for each ivar, its own or inherited, which spares most of them the walk.
  };
  struct LinkedIvar {
    size_t name = 0;
    uint32_t previous = 0;  // In its class, or else the last of the superclass. 0 ends the chain.
  };

  WordMap<Named> classes_;
  WordMap<unsigned> repeats_;
  std::vector<LinkedIvar> ivars_{{}};
  Named* current_ = nullptr;  // Null in a class whose name is taken.
};

}  // namespace objc_isa
