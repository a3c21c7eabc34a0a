// Swift's types and declarations as trees. A Forest makes each distinct tree once, so equal trees are one pointer,
// and it refuses any that is too deep or too large to walk. Null stands for failure, and spreads to what is made of it.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace objc_isa::swift {

struct Node;
using Nodes = std::vector<const Node*>;

struct Node {
  enum class Kind : uint8_t {
    // Children: the context, then its own generic arguments. Number: its descriptor's address, if that is known.
    Class,
    Struct,
    Enum,
    Protocol,
    Alias,
    Builtin,              // Number: its width in bits, if it has one.
    Tuple,                // Children: the elements.
    Labelled,             // An element with a label.
    Function,             // Children: a tuple of parameters, and the result. Number: a Convention. Text: the effects.
    Existential,          // Children: protocols and any superclass. Number: 1 with AnyObject.
    Metatype,             // Number: a Thickness.
    ExistentialMetatype,  // Child: the existential.
    Weak,
    Unowned,
    Unmanaged,
    Parameter,   // Number: its depth times 2^32, plus its index.
    Member,      // An associated type of its child.
    Box,         // The heap cell of a captured variable.
    Attributed,  // Text: "inout", "@Sendable".
    Variadic,
    Opaque,  // A type of which only the text is known.

    Module,
    Entity,  // A function, a variable or something that the compiler made for one. Child: any context.
    // The rest are only ever on the demangler's stack.
    Identifier,
    Name,  // Number: its place among a function's local names, from 1.
    Effect,
    Attribute,
    Signature,
    Requirement,
    Conformance,
    Discriminator,
    EmptyList,
    FirstElement,
    VariadicMark,
  };
  enum Convention : uint8_t { Closure, Block, Pointer };
  enum Thickness : uint8_t { Unstated, Thick, Thin };  // A thin metatype takes no room.

  Kind kind = Kind::Opaque;
  uint64_t number = 0;
  std::string text;
  Nodes children;
  unsigned depth = 0;
  size_t weight = 0;  // About the length of its spelling.

  bool isType() const { return kind <= Kind::Opaque; }
  bool isNominal() const { return kind <= Kind::Alias; }
  // Declared at the top of that module.
  bool isIn(std::string_view module) const {
    return isNominal() && children[0]->kind == Kind::Module && children[0]->text == module;
  }
  bool isStandard(std::string_view name) const { return text == name && isIn("Swift"); }
  std::span<const Node* const> ownArguments() const { return std::span(children).subspan(1); }
};

class Forest {
public:
  static constexpr unsigned kMaxDepth = 96;
  static constexpr size_t kMaxWeight = size_t{1} << 15;
  static constexpr size_t kMaxBytes = size_t{1} << 27;
  static constexpr size_t kMaxVisited = size_t{1} << 27;

  const Node* make(Node::Kind kind, std::string_view text = {}, Nodes children = {}, uint64_t number = 0);
  const Node* nominal(Node::Kind kind, std::string_view module, std::string_view name, const Nodes& arguments = {});
  const Node* parameter(uint64_t depth, uint64_t index);
  // With each of `from` replaced by its counterpart in `to`.
  const Node* substitute(const Node* type, const Nodes& from, const Nodes& to);

private:
  struct Order {
    bool operator()(const Node& left, const Node& right) const;
  };

  std::set<Node, Order> nodes_;
  size_t bytes_ = 0;
  size_t visited_ = 0;  // By substitute.
};

// A nominal type's generic arguments, those of the outer types first.
Nodes argumentsOf(const Node& type);

// `User?` for `weak User?`.
inline const Node& withoutOwnership(const Node& type) {
  return type.kind >= Node::Kind::Weak && type.kind <= Node::Kind::Unmanaged ? *type.children[0] : type;
}

// A lazy property is stored in an Optional with a longer name.
inline std::string_view propertyName(std::string_view stored) {
  constexpr std::string_view kLazy = "$__lazy_storage_$_";
  return stored.substr(stored.starts_with(kLazy) ? kLazy.size() : 0);
}

enum class Spelling : uint8_t {
  Qualified,  // As the runtime has it: Swift.Array<Swift.Optional<App.User>>
  Source,     // As people write it: [User?]
};

std::string spell(const Node& node, Spelling spelling);

}  // namespace objc_isa::swift
