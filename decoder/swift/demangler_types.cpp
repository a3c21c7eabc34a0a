#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "decoder/swift/demangler.h"

namespace objc_isa::swift {

const Node* Demangler::wrap(Kind kind, std::string_view text, uint64_t number) {
  return forest_.make(kind, text, {popType()}, number);
}

const Node* Demangler::nominal(Kind kind) {
  const Node* name = popName();
  return name != nullptr ? remember(forest_.make(kind, name->text, {popContext()})) : nullptr;
}

const Node* Demangler::builtin() {
  static constexpr auto kNames = std::to_array<std::pair<const char*, const char*>>({
      {"A", "ImplicitActor"},
      {"b", "BridgeObject"},
      {"B", "UnsafeValueBuffer"},
      {"c", "RawUnsafeContinuation"},
      {"D", "DefaultActorStorage"},
      {"d", "NonDefaultDistributedActorStorage"},
      {"e", "Executor"},
      {"I", "IntLiteral"},
      {"j", "Job"},
      {"O", "UnknownObject"},
      {"o", "NativeObject"},
      {"p", "RawPointer"},
      {"w", "Word"},
  });
  for (const auto& [code, name] : kNames) {
    if (accept(code)) return remember(forest_.make(Kind::Builtin, name));
  }
  const char code = next();
  const uint64_t count = index().value_or(0) - 1;
  if (count > 4096) return nullptr;
  if (code == 'i' || code == 'f')
    return remember(forest_.make(Kind::Builtin, fmt::format("{}{}", code == 'i' ? "Int" : "FPIEEE", count), {}, count));
  const Node* element = code == 'v' ? pop(Kind::Builtin) : nullptr;
  if (element == nullptr) return nullptr;
  return remember(
      forest_.make(Kind::Builtin, fmt::format("Vec{}x{}", count, element->text), {}, count * element->number));
}

const Node* Demangler::popElement() {
  const bool isVariadic = pop(Kind::VariadicMark) != nullptr;
  const Node* label = pop(Kind::Identifier);
  const Node* type = isVariadic ? wrap(Kind::Variadic) : popType();
  return label != nullptr ? forest_.make(Kind::Labelled, label->text, {type}) : type;
}

const Node* Demangler::tuple() {
  const auto elements = popList(&Demangler::popElement);
  return elements ? forest_.make(Kind::Tuple, {}, *elements) : nullptr;
}

const Node* Demangler::popTypeOrVoid() {
  return pop(Kind::EmptyList) != nullptr ? forest_.make(Kind::Tuple) : popType();
}

const Node* Demangler::function(Node::Convention convention) {
  std::string effects;
  Nodes attributes;
  while (!stack_.empty() && (stack_.back()->kind == Kind::Effect || stack_.back()->kind == Kind::Attribute)) {
    if (const Node* effect = pop(Kind::Effect)) {
      effects.insert(0, effect->text);
    } else {
      attributes.push_back(pop(Kind::Attribute));
    }
  }
  const Node* parameters = popTypeOrVoid();
  if (parameters != nullptr && parameters->kind != Kind::Tuple)
    parameters = forest_.make(Kind::Tuple, {}, {parameters});
  const Node* type = forest_.make(Kind::Function, effects, {parameters, popTypeOrVoid()}, convention);
  for (const Node* attribute : std::span(attributes)) type = forest_.make(Kind::Attributed, attribute->text, {type});
  return type;
}

// A function as the optimizer sees it: letters for how it and each value are passed. Only the types are kept.
const Node* Demangler::loweredFunction() {
  Nodes substituted;
  for (const char* code : {"s", "I"}) {
    if (!accept(code)) continue;
    const auto levels = popArguments();
    if (!levels || (*code == 's' && pop(Kind::Signature) == nullptr)) return nullptr;
    substituted = levels->front();
  }
  pop(Kind::Signature);
  Nodes pattern;
  while (pattern.size() < substituted.size()) pattern.push_back(forest_.parameter(0, pattern.size()));
  const Node* type = loweredSignature();
  return accept("_") ? forest_.substitute(type, pattern, substituted) : nullptr;
}

const Node* Demangler::loweredSignature() {
  for (const char* letters : {"P", "e", "AN", "O", "dlfr"}) acceptOneOf(letters);
  Node::Convention convention = peek() == 't' ? Node::Pointer : Node::Closure;
  if (!acceptOneOf("ygxt")) return nullptr;
  if (peek() == 'B' || peek() == 'C') convention = next() == 'B' ? Node::Block : Node::Pointer;
  for (const char* letters : {"MOJKW", "AIG", "h"}) acceptOneOf(letters);
  std::string effects = accept("H") ? " async" : "";
  accept("T");

  const auto count = [&](std::string_view conventions) {
    size_t found = 0;
    for (; acceptOneOf(conventions); ++found) {
      for (const char* letters : {"w", "T", "I", "L"}) acceptOneOf(letters);
    }
    return found;
  };
  Nodes parameters(count("iclbnXxygevpm"));
  Nodes results(count("roduak"));
  while (accept("Y") && next() != '\0') results.emplace_back();
  if (accept("z") && next() != '\0' && popType() != nullptr) effects += " throws";
  for (Nodes* types : {&results, &parameters}) {
    std::ranges::generate(*types, [&] { return popType(); });
    std::ranges::reverse(*types);
  }
  const Node* result = results.size() == 1 ? results[0] : forest_.make(Kind::Tuple, {}, results);
  return forest_.make(Kind::Function, effects, {forest_.make(Kind::Tuple, {}, parameters), result}, convention);
}

const Node* Demangler::annotation() {
  const auto around = [&](Kind kind, std::string_view before, std::string_view after) {
    const Node* type = popType();
    if (type == nullptr) return type;
    return forest_.make(kind, fmt::format("{}{}{}", before, spell(*type, Spelling::Source), after));
  };
  switch (next()) {
  case 'a': return forest_.make(Kind::Effect, " async");
  case 'A': return forest_.make(Kind::Attribute, "@isolated(any)");
  case 'b': return forest_.make(Kind::Attribute, "@Sendable");
  case 'c': return around(Kind::Attribute, "@", "");
  case 'C': return forest_.make(Kind::Attribute, "nonisolated(nonsending)");
  case 'i': return wrap(Kind::Attributed, "isolated");
  case 'K': return around(Kind::Effect, " throws(", ")");
  case 't': return wrap(Kind::Attributed, "_const");
  case 'T': return forest_.make(Kind::Effect);  // A sending result.
  case 'u': return wrap(Kind::Attributed, "sending");
  default: return nullptr;
  }
}

const Node* Demangler::existential(const Node* superclass, bool isAnyObject) {
  auto parts = popList(&Demangler::popProtocol);
  if (parts && superclass != nullptr) parts->insert(parts->begin(), superclass);
  return parts ? forest_.make(Kind::Existential, {}, *parts, isAnyObject ? 1 : 0) : nullptr;
}

const Node* Demangler::specialType() {
  const auto popRequirement = [&] { return pop(Kind::Requirement) != nullptr || pop(Kind::FirstElement) != nullptr; };
  const char code = next();
  switch (code) {
  case 'A':
  case 'E':
  case 'K':
  case 'U': return function(Node::Closure);
  case 'B':
  case 'L': return function(Node::Block);
  case 'C':
  case 'f': return function(Node::Pointer);
  case 'D': return popType();
  case 'M': return wrap(Kind::Metatype, {}, next() == 't' ? Node::Thin : Node::Thick);
  case 'm': next(); [[fallthrough]];
  case 'p': return wrap(Kind::ExistentialMetatype);
  case 'P':
    while (popRequirement()) continue;
    return popType();
  case 'c': return stack_.empty() || !stack_.back()->isType() ? nullptr : existential(popType(), false);
  case 'l': return existential(nullptr, true);
  case 'o': return wrap(Kind::Unowned, "unowned");
  case 'u': return wrap(Kind::Unmanaged, "unowned(unsafe)");
  case 'w': return wrap(Kind::Weak, "weak");
  case 'x':
  case 'X': break;
  default: return nullptr;
  }
  std::optional<Nodes> arguments;
  if (code == 'X' && pop(Kind::Signature) != nullptr) arguments = popList(&Demangler::popType);
  auto fields = popList(&Demangler::popType);
  if (!fields) return nullptr;
  for (const Node*& field : *fields) field = field->text == "inout" && !field->isNominal() ? field->children[0] : field;
  const Node* box = forest_.make(Kind::Box, {}, *fields);
  return arguments ? forest_.substitute(box, {forest_.parameter(0, 0)}, *arguments) : box;
}

// A list for each level of nesting, the outermost first.
std::optional<std::vector<Nodes>> Demangler::popArguments() {
  while (pop(Kind::Conformance) != nullptr) continue;
  std::vector<Nodes> levels;
  do {
    Nodes& types = levels.emplace_back();
    while (const Node* type = popType()) types.push_back(type);
    std::ranges::reverse(types);
  } while (pop(Kind::FirstElement) != nullptr);
  std::ranges::reverse(levels);
  return pop(Kind::EmptyList) != nullptr ? std::optional(levels) : std::nullopt;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by Forest::kMaxDepth.
const Node* Demangler::bind(const Node* type, std::span<const Nodes> levels) {
  if (type == nullptr || levels.empty() || !type->isNominal()) return type;
  if (type->number != 0) {
    Nodes all;
    for (const Nodes& level : levels) all.insert(all.end(), level.begin(), level.end());
    const Nodes parameters = argumentsOf(*type);
    return parameters.size() == all.size() ? forest_.substitute(type, parameters, all) : nullptr;
  }
  Nodes children = levels.back();
  children.insert(children.begin(), bind(type->children[0], levels.first(levels.size() - 1)));
  return forest_.make(type->kind, type->text, children);
}

const Node* Demangler::boundGeneric() {
  const auto levels = popArguments();
  return levels ? remember(bind(popType(), *levels)) : nullptr;
}

const Node* Demangler::parameter() {
  if (acceptOneOf("zs")) return forest_.parameter(0, 0);
  const bool isDeep = accept("d");
  const auto first = index();
  const auto second = isDeep ? index() : first;
  if (!first || !second) return nullptr;
  return isDeep ? forest_.parameter(*first + 1, *second) : forest_.parameter(0, *first + 1);
}

const Node* Demangler::popMemberName() {
  popType();  // The protocol that declares it.
  return pop(Kind::Identifier);
}

// With no base, that is on the stack below the names.
const Node* Demangler::member(const Node* base, bool isPath) {
  const auto names = isPath ? popList(&Demangler::popMemberName) : Nodes{popMemberName()};
  if (!names) return nullptr;
  const Node* type = base != nullptr ? base : popType();
  for (const Node* name : *names) type = name != nullptr ? forest_.make(Kind::Member, name->text, {type}) : nullptr;
  return remember(type);
}

const Node* Demangler::archetype() {
  const Node* some = forest_.make(Kind::Opaque, "some");
  const char code = next();
  switch (code) {
  case 'a':
  case 'x':
  case 'X': return member(nullptr, code == 'X');
  case 'y':
  case 'Y': return member(parameter(), code == 'Y');
  case 'z':
  case 'Z': return member(forest_.parameter(0, 0), code == 'Z');
  case 'O': return derived("opaque result type of ", popContext());
  case 'o': return index() && popArguments() && popContext() != nullptr ? remember(some) : nullptr;
  case 'r': return some;
  case 'R': return index() ? some : nullptr;
  case 'p': return popType() != nullptr ? wrap(Kind::Attributed, "repeat") : nullptr;
  case 'P': return tuple();
  default: return nullptr;
  }
}

// Requirements are never shown, but each takes its operands, and may add a substitution.
const Node* Demangler::requirement() {
  const char code = acceptOneOf("vcCbBtTsSmMlLpPQhiIjJ") ? text_[at_ - 1] : 'r';
  const auto isOneOf = [&](std::string_view codes) { return codes.find(code) != std::string_view::npos; };
  if (isOneOf("iIjJ") && !index()) return nullptr;
  const Node* subject = isOneOf("BSLQI") ? popType() : parameter();
  if (subject != nullptr && isOneOf("ctmpjCTMPJ")) subject = member(subject, isOneOf("CTMPJ"));
  if (isOneOf("rpPQ") && popProtocol() == nullptr) return nullptr;
  if (isOneOf("cCbBtTsSh") && popType() == nullptr) return nullptr;
  if (isOneOf("mMlL") && !acceptOneOf("UNRTCDBS")) {
    const bool hasAlignment = peek() == 'E' || peek() == 'M';
    if (!acceptOneOf("EeMm") || !index() || (hasAlignment && !index())) return nullptr;
  }
  return subject != nullptr ? forest_.make(Kind::Requirement) : nullptr;
}

const Node* Demangler::signature(bool hasCounts) {
  std::string text = hasCounts ? "" : "<A>";
  for (uint64_t depth = 0; hasCounts && !accept("l"); ++depth) {
    const uint64_t count = accept("z") ? 0 : index().value_or(kMaxManglingLength) + 1;
    if (count > 128 || text.size() > kMaxManglingLength) return nullptr;
    Nodes names;
    while (names.size() < count) names.push_back(forest_.parameter(depth, names.size()));
    const Node* list = forest_.make(Kind::Tuple, {}, names);
    if (list == nullptr) return nullptr;
    const std::string spelled = spell(*list, Spelling::Source);
    text += "<" + spelled.substr(1, spelled.size() - 2) + ">";
  }
  while (pop(Kind::Requirement) != nullptr) continue;
  return forest_.make(Kind::Signature, text.empty() ? "<>" : text);
}

// How a generic argument conforms, where another module says so. None of it is shown.
const Node* Demangler::conformancePath() {
  bool isSound = false;
  switch (next()) {
  case 'A': isSound = index() && popProtocol() != nullptr && popType() != nullptr && popPath() != nullptr; break;
  case 'C':
    isSound = popList(&Demangler::popPath) &&
              (popPath() != nullptr || (popModule() != nullptr && popProtocol() != nullptr)) && popType() != nullptr;
    break;
  case 'D': isSound = index() && popProtocol() != nullptr && popType() != nullptr; break;
  case 'I': isSound = index() && popProtocol() != nullptr && popPath() != nullptr; break;
  case 'O': isSound = popType() != nullptr && popPath() != nullptr; break;
  case 'P':
  case 'p': isSound = popProtocol() != nullptr; break;
  case 'X': isSound = popList(&Demangler::popPath).has_value(); break;
  case 'c': return derived("protocol conformance descriptor runtime record for ", popConformance());
  case 'n': return derived("nominal type descriptor runtime record for ", popType());
  case 'r': return derived("protocol descriptor runtime record for ", popProtocol());
  default: break;
  }
  return isSound ? forest_.make(Kind::Conformance) : nullptr;
}

}  // namespace objc_isa::swift
