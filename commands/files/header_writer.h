// Interfaces as Objective-C that a compiler accepts. What cannot be declared is kept as a comment.
#pragma once

#include <memory>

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

  HeaderWriter(TextWriter& text, FileOf fileOf, Offsets offsets)
      : text_(text), fileOf_(std::move(fileOf)), offsets_(offsets), needs_(text) {}

  void startFile();
  void write(const Interface& interface);

private:
  template <class Spelling>
  struct Spelled {
    std::vector<Type> types;
    Spelling spelling;
    uint64_t neededIn = 0;  // The last file to which its needs were written.
  };
  // An image stores each encoding once, so its address stands for it. Attributes go by their hash.
  template <class Spelling>
  using Spellings = WordMap<std::unique_ptr<Spelled<Spelling>>>;

  // A declaration, parted where the name goes.
  using Halves = std::optional<std::pair<std::string, std::string>>;

  // What an interface has declared so far for its instances, or for the class.
  struct Side {
    explicit Side(PropertyOwner whose) : owner(whose) {}

    PropertyOwner owner;
    Spellings<Halves> properties;
    std::vector<std::string> accessors;  // Sorted.
    uint64_t accessorBits = 0;           // One for each of those, which rules most selectors out.
  };

  template <class Spelling, class Spell>
  const Spelling& spelled(Spellings<Spelling>& known, uint64_t key, Spell spell);
  void requireBase(const Interface& interface);
  void requireProtocols(const Interface& interface);
  void addHeading(const Interface& interface);
  void addEncodedIvar(const Ivar& ivar);
  void addIvars(const std::vector<Ivar>& ivars);
  void addProperty(const Property& property, Side& side);
  void addProperties(const std::vector<Property>& properties, Side& side,
                     const std::vector<ListedMethod>& optionalMethods, bool areOptional);
  void addMethods(const std::vector<ListedMethod>& methods, const Side& side);
  void addMembers(const Interface& interface);
  void endLine();
  void endCodeLine();

  TextWriter& text_;
  FileOf fileOf_;
  Offsets offsets_;
  HeaderNeeds needs_;
  DeclaredClasses classes_;
  uint64_t file_ = 1;
  std::string_view importedLibrary_;       // The last, which is most often the next too.
  Spellings<Signature> signatures_{2048};  // Sparse, since each collision is a mispredicted branch.
  Spellings<Halves> variables_;
  Side instanceSide_{PropertyOwner::Instance};
  Side classSide_{PropertyOwner::Class};
  // The interface waits here while its needs are written.
  PaddedText body_;
  std::vector<size_t> lineEnds_;
};

}  // namespace objc_isa
