#include "decoder/swift/node.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

namespace objc_isa::swift {

using Kind = Node::Kind;

bool Forest::Order::operator()(const Node& left, const Node& right) const {
  return std::tie(left.kind, left.number, left.children, left.text) <
         std::tie(right.kind, right.number, right.children, right.text);
}

const Node* Forest::make(Kind kind, std::string_view text, Nodes children, uint64_t number) {
  Node node{kind, number, std::string(text), std::move(children), 0, text.size() + 2};
  for (const Node* child : node.children) {
    if (child == nullptr) return nullptr;
    node.depth = std::max(node.depth, child->depth + 1);
    node.weight += child->weight;
  }
  if (node.depth > kMaxDepth || node.weight > kMaxWeight || bytes_ > kMaxBytes) return nullptr;
  const auto [kept, isNew] = nodes_.insert(std::move(node));
  if (isNew) bytes_ += sizeof(Node) + text.size() + (8 * kept->children.size());
  return &*kept;
}

const Node* Forest::nominal(Kind kind, std::string_view module, std::string_view name, const Nodes& arguments) {
  Nodes children = arguments;
  children.insert(children.begin(), make(Kind::Module, module));
  return make(kind, name, std::move(children));
}

// A, B and so on, then A1 and B1 in the next generic context. No mangling keeps the names from the source.
const Node* Forest::parameter(uint64_t depth, uint64_t index) {
  std::string name;
  for (uint64_t rest = index; name.empty() || rest != 0; rest /= 26) name += static_cast<char>('A' + (rest % 26));
  return make(Kind::Parameter, depth == 0 ? name : fmt::format("{}{}", name, depth), {}, (depth << 32) + index);
}

// NOLINTBEGIN(misc-no-recursion): bounded by Forest::kMaxDepth.
const Node* Forest::substitute(const Node* type, const Nodes& from, const Nodes& to) {
  if (type == nullptr || from.empty() || from.size() != to.size()) return type;
  if (++visited_ > kMaxVisited) return nullptr;
  if (type->kind == Kind::Parameter) {
    const auto found = std::ranges::find(from, type);
    return found == from.end() ? type : to[found - from.begin()];
  }
  Nodes children = type->children;
  for (const Node*& child : children) child = substitute(child, from, to);
  if (children == type->children) return type;
  const bool isStoredMetatype = type->kind == Kind::Metatype && type->children[0]->kind == Kind::Parameter;
  return make(type->kind, type->text, std::move(children), isStoredMetatype ? uint64_t{Node::Thick} : type->number);
}

Nodes argumentsOf(const Node& type) {
  if (!type.isNominal()) return {};
  Nodes arguments = argumentsOf(*type.children[0]);
  arguments.insert(arguments.end(), type.children.begin() + 1, type.children.end());
  return arguments;
}

namespace {

struct Speller {
  Spelling spelling;

  std::string list(std::span<const Node* const> nodes, std::string_view separator) const {
    std::string text;
    for (const Node* const& node : nodes) text.append(&node == nodes.data() ? "" : separator).append(of(*node));
    return text;
  }

  // Before a suffix.
  std::string tight(const Node& type) const {
    const bool isLoose = type.kind == Kind::Function || type.kind == Kind::Attributed ||
                         (type.kind == Kind::Existential && type.children.size() + type.number > 1);
    return isLoose ? "(" + of(type) + ")" : of(type);
  }

  // A local type is named as if it were its function's neighbour.
  std::string prefix(const Node& context) const {
    if (context.kind == Kind::Entity) return context.children.empty() ? "" : prefix(*context.children[0]);
    return context.kind == Kind::Module && spelling == Spelling::Source ? "" : of(context) + ".";
  }

  std::string nominal(const Node& type) const {
    const auto arguments = type.ownArguments();
    if (spelling == Spelling::Source && !arguments.empty()) {
      if (type.isStandard("Optional")) return tight(*arguments[0]) + "?";
      if (type.isStandard("Array") || type.isStandard("Dictionary")) return "[" + list(arguments, ": ") + "]";
    }
    const std::string name = prefix(*type.children[0]) + type.text;
    return arguments.empty() ? name : name + "<" + list(arguments, ", ") + ">";
  }

  std::string existential(const Node& type) const {
    const std::string parts = list(type.children, " & ");
    if (type.number == 0) return parts.empty() ? "Any" : parts;
    return parts + (parts.empty() ? "" : " & ") + (spelling == Spelling::Source ? "AnyObject" : "Swift.AnyObject");
  }

  std::string function(const Node& type) const {
    const char* convention = type.number == Node::Block ? "@convention(block) " : "@convention(c) ";
    return fmt::format("{}{}{} -> {}", type.number == Node::Closure ? "" : convention, of(*type.children[0]), type.text,
                       of(*type.children[1]));
  }

  std::string of(const Node& node) const {
    if (node.isNominal()) return nominal(node);
    switch (node.kind) {
    case Kind::Builtin: return "Builtin." + node.text;
    case Kind::Tuple: return "(" + list(node.children, ", ") + ")";
    case Kind::Labelled: return node.text + ": " + of(*node.children[0]);
    case Kind::Function: return function(node);
    case Kind::Existential: return existential(node);
    case Kind::Metatype:
    case Kind::ExistentialMetatype: return tight(*node.children[0]) + ".Type";
    case Kind::Weak:
    case Kind::Unowned:
    case Kind::Unmanaged:
    case Kind::Attributed: return node.text + " " + of(*node.children[0]);
    case Kind::Member: return tight(*node.children[0]) + "." + node.text;
    case Kind::Box: return "{ " + list(node.children, ", ") + " }";
    case Kind::Variadic: return of(*node.children[0]) + "...";
    default: return node.text;
    }
  }
};

}  // namespace
// NOLINTEND(misc-no-recursion)

std::string spell(const Node& node, Spelling spelling) { return Speller{spelling}.of(node); }

}  // namespace objc_isa::swift
