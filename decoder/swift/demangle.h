// The mangling that Swift has used since its ABI became stable, for symbols and for types in reflection records.
// Time and memory are bounded whatever the input, and a form that is not known gives no answer.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "decoder/support/bytes.h"
#include "decoder/swift/node.h"

namespace objc_isa::swift {

constexpr size_t kMaxManglingLength = 8192;

// As Xcode's backtraces have it: "closure #1 in Feed.load(page:)". With or without Mach-O's underscore.
// Absent for what is not a Swift symbol, which costs a look at its first bytes.
std::optional<std::string> demangleSymbol(std::string_view symbol);

// The type or protocol that a symbol for a descriptor, metadata or a class stub is about.
const Node* subjectOfSymbol(Forest& forest, std::string_view symbol);

// Inside a type's mangling, a control byte and a 32-bit distance stand for a type that has a descriptor.
struct SymbolicReference {
  enum Kind : uint8_t { Direct = 1, Indirect = 2, ObjcProtocol = 12 };

  uint8_t kind = Direct;
  int64_t offset = 0;  // From the start of the mangling.
};

// Gives a generic type with its own parameters for arguments.
using Resolver = std::function<const Node*(SymbolicReference)>;

// Where the mangling at the start of `bytes` ends. A symbolic reference may hold zeros.
std::optional<size_t> manglingLength(Bytes bytes);
const Node* demangleType(Forest& forest, std::string_view mangling, const Resolver& resolver = {});

// The symbol of the descriptor of a type that manglings abbreviate, such as Range. Empty for any other.
std::string standardDescriptorSymbol(const Node& type);

}  // namespace objc_isa::swift
