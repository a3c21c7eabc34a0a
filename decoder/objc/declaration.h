// @encode strings as C declarations. Each function gives nothing for an encoding that does not
// parse; callers then show the encoding itself.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace objc_isa {

// ("^[4i]", "p") gives "int (*p)[4]". With no name, the type alone.
std::optional<std::string> declareVariable(std::string_view encoding, std::string_view name);

// ("setAge:", "v20@0:8i16") gives "(void)setAge:(int)arg1".
std::optional<std::string> declareMethod(std::string_view selector, std::string_view types);

enum class PropertyOwner : uint8_t { Instance, Class };

// ("age", "Ti,N,V_age") gives "@property (nonatomic) int age".
std::optional<std::string> declareProperty(std::string_view name, std::string_view attributes, PropertyOwner owner);

}  // namespace objc_isa
