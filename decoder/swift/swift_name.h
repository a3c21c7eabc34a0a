// The names that Swift gives its classes and protocols in the runtime: _TtC4main3Dog is main.Dog.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace objc_isa {

// Nested, private, local and generic types too, and the symbol by which a binary imports one. Any other name, or a
// form we do not know, comes back as it is.
std::string readableName(std::string_view name);

// For a person to read: generic arguments as source spells the standard library's types, so that
// App.Box<Swift.Array<Swift.Int>> is App.Box<[Int]>. `text` may say more than a name. From a quote on it is left alone.
std::string withSugar(std::string_view text);

// The runtime's spelling of Module.Class or Module.Outer.Inner, taking each part for a class.
std::optional<std::string> mangledClassName(std::string_view readable);

}  // namespace objc_isa
