// The one class reader. A Class is a small value: the four structures' fixed fields, with no list read.
#pragma once

#include <string>

#include "decoder/objc/cache_words.h"
#include "decoder/objc/class_records.h"
#include "runtime-model/objc/runtime.h"

namespace objc_isa {

// Enough of a class to name it in a report.
struct ClassRef {
  Address address;
  std::string_view name;  // The runtime's spelling, or for some generic classes Swift's. Empty if unknown.
  bool isMeta = false;

  // "Son", "main.Dog (meta)", or the address.
  std::string label() const;
};

// struct objc_class, which is all that objc_msgSend reads. It survives damage to `bits`.
struct ObjcClass {
  Address address;
  Address isa;
  Address superclass;
  CacheWords cache;
  uint64_t bits = 0;
  bool isUnbuilt = false;  // It stands for a class that Swift has yet to build.

  // A stub gives the class that it stands for.
  static Result<ObjcClass> read(const Runtime& runtime, Address address);
  static Result<ObjcClass> asStored(const Runtime& runtime, Address address);
};

// A list word still has its tag and flag bits.
struct ListWords {
  uint64_t methods = 0;
  uint64_t properties = 0;
  uint64_t protocols = 0;
};

struct ClassRo {
  Address address;
  uint32_t flags = 0;
  uint32_t instanceStart = 0;
  uint32_t instanceSize = 0;
  Address ivarLayout;
  Address weakIvarLayout;
  Address name;
  Address ivars;
  ListWords base;
};

struct ClassRw {
  Address address;
  Address ext;
  uint32_t flags = 0;
  Address firstSubclass;
  Address nextSiblingClass;
  // Where present, these replace the base lists and include them.
  std::optional<ListWords> lists;
};

class Class {
public:
  static Result<Class> read(const Runtime& runtime, Address address);
  static Result<Class> read(const Runtime& runtime, const ObjcClass& header);
  // Over a cable, a class of the shared cache as its file has it: unrealized, but good for a name at no trip's cost.
  static std::optional<Class> asCompiled(const Runtime& runtime, Address address);

  const Runtime& runtime() const { return *runtime_; }
  const ObjcClass& header() const { return header_; }
  const ClassRo& ro() const { return ro_; }
  // All zeros until the class is realized.
  const ClassRw& rw() const { return rw_; }

  Address address() const { return header_.address; }
  Address isa() const { return header_.isa; }
  Address superclass() const { return header_.superclass; }

  bool isMeta() const { return (ro_.flags & kRoMeta) != 0; }
  bool isRoot() const { return (ro_.flags & kRoRoot) != 0; }
  bool isRealized() const { return (rw_.flags & kRwRealized) != 0; }
  // Unrealized and in the shared cache, as most of a process's classes are.
  bool isIdle() const { return !isRealized() && runtime_->process().inSharedCache(address()); }
  // A name that was asked for before its image loaded.
  bool isFuture() const { return (rw_.flags & kRwFuture) != 0; }
  bool isSwift() const { return (header_.bits & runtime_->abi().classes.swiftBits) != 0; }
  // Swift code will fill in its layout when it is realized.
  bool awaitsSwift() const { return !isRealized() && (header_.isUnbuilt || (ro_.flags & kRoHasSwiftInitializer) != 0); }
  // Its weakly linked superclass is missing.
  bool isDisabled() const;
  // Whether +initialize has returned, which only the metaclass records.
  Result<bool> isInitialized() const;

  // A metaclass with no name to be found by points back at its class. Nil for any other.
  Address lazilyNamedClass() const { return isMeta() && !ro_.name ? ro_.ivarLayout : Address(); }

  // Empty for a class that makes its name on demand and has not been asked.
  Result<std::string_view> name() const;
  ClassRef ref() const;

private:
  Class(const Runtime& runtime, const ObjcClass& header) : runtime_(&runtime), header_(header) {}

  const Runtime* runtime_;
  ObjcClass header_;
  ClassRo ro_;
  ClassRw rw_;
};

// With a name if there is one to be had.
ClassRef refTo(const Runtime& runtime, Address address);

}  // namespace objc_isa
