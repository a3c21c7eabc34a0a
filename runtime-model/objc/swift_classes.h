// What Objective-C's structures leave out about Swift's classes: the names and images of those made at run time,
// the classes that no list has, and the types of stored properties.
#pragma once

#include <array>
#include <unordered_map>

#include "runtime-model/objc/members.h"
#include "runtime-model/reflection/late_classes.h"

namespace objc_isa {

class SwiftClasses {
public:
  explicit SwiftClasses(const Runtime& runtime);

  swift::Types& types() const { return types_; }

  // Null for a class that Swift did not compile. In a binary, a generic class has its parameters for arguments.
  swift::Type typeOf(const Class& cls) const;
  // "App.Box<Swift.Int>", for a class or its metaclass. Empty if that cannot be told.
  std::string_view nameOf(const Class& cls) const;
  // The image that declares it, wherever its metadata lies.
  const Image* imageOf(const Class& cls) const;
  bool isBuiltLate(const Class& cls) const;
  // By name alone where Swift has yet to link the two.
  ClassRef superclassOf(const Class& cls) const;
  // Its own stored properties, each with its type, and unplaced if only running code can place it.
  Result<void> addIvars(const Class& cls, std::vector<Ivar>& rows) const;

  // By what named() does not know: a renamed class's Swift name, a generic one's name in either language, or a name
  // without its module, outer types or generic arguments. The nearest kind of match that finds any is taken.
  std::vector<Address> namedLoosely(std::string_view name) const;

  // The image's classes that Swift builds on first use. One that is not built yet stands at its stub, and in a
  // binary a generic one stands at its class_ro_t.
  const Rows<Address>& lateClassesOf(const Image& image) const;
  // What reads as the objc_class there, once lateClassesOf has listed it.
  const ObjcClass* standInAt(Address address) const {
    const auto found = standIns_.find(address);
    return found == standIns_.end() ? nullptr : &found->second;
  }
  // The class itself, if it has been built. Null if its image does not describe it.
  const ObjcClass* behindStub(Address stub) const;

private:
  using LooseNames = std::array<std::unordered_map<std::string, std::vector<Address>>, 2>;

  LooseNames indexLooseNames() const;
  Result<Address> descriptorOf(const Class& cls) const;
  void list(const swift::LateClass& late, std::vector<Address>& listed) const;
  std::string_view keep(const swift::Type& type) const;

  const Runtime& runtime_;
  mutable swift::Types types_;
  mutable std::unordered_map<const Image*, Rows<Address>> lateClasses_;
  mutable std::unordered_map<Address, ObjcClass> standIns_;
  mutable std::unordered_map<Address, Address> unbuiltDescriptors_;  // By the address of a class or a metaclass.
  mutable std::unordered_map<const swift::Node*, std::string> names_;
  mutable std::optional<LooseNames> looseNames_;
};

}  // namespace objc_isa
