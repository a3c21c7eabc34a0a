// What a word is when it is not an object.
#pragma once

#include "runtime-model/objects/identity.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {

// Each field is set only where it applies.
struct WordMeaning {
  enum class What : uint8_t {
    Selector,
    Code,
    Isa,
    CString,
    Global,
    Stack,
    Interior,
    Buffer,
    Cache,
    Structure,
    PoolPage
  };

  What what = What::Global;
  std::string description;  // "the selector speak"
  Address address;          // Without a signature.
  std::string name;         // Of a selector, an ivar, a section or a structure's type; or a C string's text.
  std::optional<ClassRef> cls;
  std::optional<Symbol> symbol;  // Of code or a global, or of the function that owns a stack slot.
  Address start;                 // Of the thing that the word points into.
  std::optional<uint64_t> size;
  std::optional<size_t> thread;  // From 0.
};

std::string_view nameOf(WordMeaning::What what);

// Nothing for an object, and for a word that points to nothing known.
std::optional<WordMeaning> meaningOf(const Runtime& runtime, const Identity& identity);

}  // namespace objc_isa
