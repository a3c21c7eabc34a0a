#include "commands/files/header_folder.h"

#include "commands/files/source_names.h"
#include "decoder/swift/swift_name.h"

namespace objc_isa {
namespace {

// Two of these and a suffix fit the 255 bytes that file systems allow.
constexpr size_t kLongestStem = 120;

std::string safeStem(std::string_view name) {
  std::string stem = name.empty() ? "Unnamed" : readableName(name).substr(0, kLongestStem);
  for (char& letter : stem) {
    if (!isIdentifierLetter(letter) && (letter != '.' || &letter == stem.data())) letter = '_';
  }
  return stem;
}

}  // namespace

std::string HeaderFolder::nameFor(const Interface& interface) {
  std::string name = safeStem(interface.name);
  if (interface.kind == Interface::Kind::Category) name = safeStem(interface.base.name) + "+" + name;
  if (interface.kind == Interface::Kind::Protocol) name += "-Protocol";
  std::string folded = name;
  for (char& letter : folded) letter = static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter);
  if (const unsigned use = ++uses_[folded]; use > 1) name += fmt::format("~{}", use);
  name += ".h";
  files_.try_emplace({interface.kind, interface.name}, name);
  return name;
}

std::string HeaderFolder::fileOf(Interface::Kind kind, std::string_view name) const {
  const auto found = files_.find({kind, name});
  return found == files_.end() ? "" : found->second;
}

}  // namespace objc_isa
