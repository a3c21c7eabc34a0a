// Interfaces as Objective-C that a compiler accepts. What cannot be declared is kept as a comment.
#pragma once

#include <array>
#include <set>
#include <unordered_map>

#include "commands/files/declared_classes.h"
#include "commands/files/header_needs.h"
#include "decoder/objc/declaration.h"
#include "runtime-model/analysis/classes/interfaces.h"

namespace objc_isa {

class HeaderWriter {
public:
  // The file that declares a class or a protocol, or empty if there is none to import.
  using FileOf = std::function<std::string(Interface::Kind, std::string_view name)>;

  enum class Offsets : bool { Shown, Hidden };

  HeaderWriter(TextWriter& text, const Process& process, FileOf fileOf, Offsets offsets)
      : text_(text), process_(process), fileOf_(std::move(fileOf)), offsets_(offsets), needs_(text) {}

  void startFile();
  void write(const Interface& interface);

private:
  // An image stores each encoding once, so its address stands for it.
  template <class Spelling>
  struct Spelled {
    std::vector<Type> types;
    Spelling spelling;
    uint64_t neededIn = 0;  // The last file to which its needs were written.
  };
  template <class Spelling>
  using Spellings = std::unordered_map<const char*, Spelled<Spelling>>;

  // A declaration, parted where the name goes.
  using Halves = std::optional<std::pair<std::string, std::string>>;

  template <class Spelling, class Spell>
  const Spelling& spelled(Spellings<Spelling>& known, std::string_view encoding, Spell spell);
  void requireBase(const Interface& interface);
  void requireProtocols(const Interface& interface);
  void addHeading(const Interface& interface);
  void addEncodedIvar(const Ivar& ivar);
  void addIvars(const std::vector<Ivar>& ivars);
  void addProperties(const std::vector<const Property*>& properties, PropertyOwner owner);
  void addMethods(const std::vector<ListedMethod>& methods, PropertyOwner owner);
  void addMembers(const Interface& interface);
  void endLine();

  TextWriter& text_;
  const Process& process_;
  FileOf fileOf_;
  Offsets offsets_;
  HeaderNeeds needs_;
  DeclaredClasses classes_;
  // The selectors that the interface's properties have declared, for each PropertyOwner.
  std::array<std::set<std::string, std::less<>>, 2> accessors_;
  uint64_t file_ = 1;
  Spellings<Signature> signatures_;
  Spellings<Halves> variables_;
  Spellings<bool> properties_;
  // The interface waits here while its needs are written.
  std::string body_;
  std::vector<size_t> lineEnds_;
};

}  // namespace objc_isa
