// @encode strings as C declarations. Each function gives nothing for an encoding that does not
// parse; callers then show the encoding itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decoder/objc/type_encoding.h"
#include "decoder/support/padded_text.h"

namespace objc_isa {

// ("^[4i]", "p") gives "int (*p)[4]". With no name, the type alone.
std::optional<std::string> declareVariable(std::string_view encoding, std::string_view name);

// ("setAge:", "v20@0:8i16") gives "(void)setAge:(int)arg1".
std::optional<std::string> declareMethod(std::string_view selector, std::string_view types);

// The types of a method, spelled once for all the methods that share them.
class Signature {
public:
  // The return type, self, _cmd and the arguments.
  explicit Signature(const std::vector<Type>& types);

  // False, with nothing appended, if the selector takes another number of arguments.
  bool declare(std::string_view selector, PaddedText& text) const;

private:
  std::string pieces_;  // "(void)" and "(int)arg1", end to end, and then a block of padding.
  std::vector<size_t> sizes_;
};

// "struct Point { double x; double y; }"
std::string defineRecord(const Type& record);
// The type in a property's attributes.
std::string_view propertyEncoding(std::string_view attributes);

struct Accessors {
  std::string getter, setter;
  bool isReadOnly = false;
};
Accessors accessorsOf(std::string_view name, std::string_view attributes);

enum class PropertyOwner : uint8_t { Instance, Class };

// ("age", "Ti,N,V_age") gives "@property (nonatomic) int age".
std::optional<std::string> declareProperty(std::string_view name, std::string_view attributes, PropertyOwner owner);

}  // namespace objc_isa
