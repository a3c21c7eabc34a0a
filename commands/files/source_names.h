// Which of a target's names and types may stand in source. Any other could become code, so it stays in a comment.
#pragma once

#include <string>

#include "decoder/objc/type_encoding.h"

namespace objc_isa {

bool isIdentifierLetter(char letter);
// As C has them, and not its keywords, C++'s templates or Swift's dotted names.
bool isIdentifier(std::string_view name);
bool isSelectorName(std::string_view selector);
// For a class, a category or a protocol, which cannot be left out: the name itself, or else one like it.
std::string identifierFor(std::string_view name);

// Whether C can spell it, which rules out C++'s templates, unknown types, and whatever holds one.
bool isPlainC(const Type& type, bool isBehindPointer = false);

}  // namespace objc_isa
