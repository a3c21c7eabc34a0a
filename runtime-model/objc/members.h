// What a class has, as the runtime sees it or will once the class is realized.
#pragma once

#include "decoder/swift/node.h"
#include "runtime-model/objc/method_list.h"

namespace objc_isa {

// What could be read. One bad list does not cost the others.
template <class Row>
struct Rows {
  std::vector<Row> rows;
  std::optional<Fault> fault;
};

struct ListedMethod {
  Method method;
  ListRef list;
};

struct Property {
  std::string_view name;
  std::string_view attributes;
};

struct Ivar {
  std::string_view name;
  std::string_view type;
  uint32_t offset = 0;
  uint32_t size = 0;
  uint64_t alignment = 1;
  bool isPlaced = true;                              // Otherwise only running code can tell its offset.
  Result<const swift::Node*> swiftType = {nullptr};  // Null unless it is one of Swift's stored properties.
};

struct InstanceLayout {
  Rows<Ivar> ivars;
  uint64_t instanceSize = 0;  // As class_getInstanceSize gives it.
  uint64_t slide = 0;         // How far realizing the class will move its ivars; it is included above.
  // Why the slide cannot be told. The offsets are then the compiler's.
  std::optional<Fault> unsettled;
};

// In search order, overridden ones included.
Rows<ListedMethod> methodsOf(const Class& cls);
Rows<Property> propertiesOf(const Class& cls);
Rows<std::string_view> protocolsOf(const Class& cls);
InstanceLayout layoutOf(const Class& cls);

enum class UnplacedIvars : bool { LeftOut, Kept };
// With their offsets as they stand, before any slide that is still to come.
Result<void> addIvars(const Class& cls, std::vector<Ivar>& rows, UnplacedIvars unplaced = UnplacedIvars::LeftOut);
// Each adds the rows of one list.
Result<void> addMethods(const Runtime& runtime, const ListRef& list, std::vector<ListedMethod>& rows);
Result<void> addProperties(const Runtime& runtime, const ListRef& list, std::vector<Property>& rows);
Result<void> addProtocols(const Runtime& runtime, const ListRef& list, std::vector<std::string_view>& rows);

}  // namespace objc_isa
