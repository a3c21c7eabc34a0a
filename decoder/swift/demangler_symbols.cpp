// Functions, variables and what the compiler makes for them. Each is spelled as soon as it is read, in the words
// that Swift's own tools use, since people search for those.
#include <fmt/format.h>

#include <array>

#include "decoder/swift/demangler.h"

namespace objc_isa::swift {
namespace {

struct Phrase {
  std::string_view code;
  std::string_view words;
};

// clang-format off
constexpr auto kAccessors = std::to_array<Phrase>({
    {"g", ".getter"}, {"G", ".getter"}, {"s", ".setter"}, {"M", ".modify"}, {"r", ".read"}, {"w", ".willset"},
    {"W", ".didset"}, {"m", ".materializeForSet"}, {"i", ".init"}, {"x", ".modify2"}, {"y", ".read2"},
    {"au", ".unsafeMutableAddressor"}, {"lu", ".unsafeAddressor"}, {"p", ""},
});

constexpr auto kUntypedMembers = std::to_array<Phrase>({
    {"D", "__deallocating_deinit"}, {"Z", "__isolated_deallocating_deinit"}, {"d", "deinit"},
    {"E", "__ivar_destroyer"}, {"e", "__ivar_initializer"},
});

// Each has one type or entity for its operand.
constexpr auto kDerivations = std::to_array<Phrase>({
    {"N", "type metadata for "}, {"Ma", "type metadata accessor for "}, {"Mf", "full type metadata for "},
    {"Mn", "nominal type descriptor for "}, {"Mm", "metaclass for "}, {"MP", "generic type metadata pattern for "},
    {"ML", "lazy cache variable for type metadata for "}, {"MD", "demangling cache variable for type metadata for "},
    {"Md", "demangling cache variable for type metadata for "}, {"MR", "mangled name reference for "},
    {"Mr", "type metadata completion function for "}, {"Mi", "type metadata instantiation function for "},
    {"MI", "type metadata instantiation cache for "}, {"Ml", "type metadata singleton initialization cache for "},
    {"Mu", "method lookup function for "}, {"MU", "ObjC metadata update function for "},
    {"Ms", "ObjC resilient class stub for "}, {"Mt", "full ObjC resilient class stub for "},
    {"Mo", "class metadata base offset for "}, {"MF", "reflection metadata field descriptor "},
    {"MB", "reflection metadata builtin descriptor "}, {"MV", "property descriptor for "},
    {"MQ", "opaque type descriptor for "}, {"MK", "metadata instantiation cache for "},
    {"MXM", "module descriptor "}, {"MXE", "extension descriptor "}, {"MXX", "anonymous descriptor "},
    {"TA", "partial apply for "}, {"Ta", "partial apply for "}, {"To", "@objc "}, {"TO", "@nonobjc "},
    {"TD", "dynamic "}, {"Td", "super "}, {"Tj", "dispatch thunk of "}, {"Tq", "method descriptor for "},
    {"Tc", "curry thunk of "}, {"Tu", "async function pointer to "}, {"Tm", ""}, {"TE", "distributed thunk "},
    {"TI", "dynamically replaceable thunk for "}, {"TX", "dynamically replaceable variable for "},
    {"Tx", "dynamically replaceable key for "}, {"Twb", "back deployment thunk for "},
    {"TS", "protocol self-conformance witness for "}, {"TwB", "back deployment fallback for "}, {"WV", "value witness table for "}, {"Wvd", "direct field offset for "},
    {"Wvi", "indirect field offset for "}, {"WC", "enum case for "},
    {"wCP", "initializeBufferWithCopyOfBuffer for "}, {"wxx", "destroy for "}, {"wcp", "initializeWithCopy for "},
    {"wca", "assignWithCopy for "}, {"wtk", "initializeWithTake for "}, {"wta", "assignWithTake for "},
    {"wet", "getEnumTagSinglePayload for "}, {"wst", "storeEnumTagSinglePayload for "}, {"wug", "getEnumTag for "},
    {"wup", "destructiveProjectEnumData for "}, {"wui", "destructiveInjectEnumTag for "},
    {"WOy", "outlined copy of "}, {"WOe", "outlined consume of "}, {"WOr", "outlined retain of "},
    {"WOs", "outlined release of "}, {"WOb", "outlined init with take of "}, {"WOB", "outlined init with take of "},
    {"WOc", "outlined init with copy of "}, {"WOC", "outlined init with copy of "},
    {"WOd", "outlined assign with take of "}, {"WOD", "outlined assign with take of "},
    {"WOf", "outlined assign with copy of "}, {"WOF", "outlined assign with copy of "},
    {"WOh", "outlined destroy of "}, {"WOH", "outlined destroy of "}, {"WOg", "outlined enum get tag of "},
});

constexpr auto kConformanceDerivations = std::to_array<Phrase>({
    {"Mc", "protocol conformance descriptor for "}, {"MA", "reflection metadata associated type descriptor "},
    {"WP", "protocol witness table for "}, {"Wp", "protocol witness table pattern for "},
    {"WI", "instantiation function for generic protocol witness table for "},
});
// clang-format on

std::string shortly(const Node* node) { return node != nullptr ? spell(*node, Spelling::Source) : ""; }

}  // namespace

const Node* Demangler::entity(const Node* context, const std::string& name) {
  if (context == nullptr) return nullptr;
  if (context->kind == Kind::Module) return forest_.make(Kind::Entity, name, {context});
  if (context->kind != Kind::Entity) return forest_.make(Kind::Entity, shortly(context) + "." + name, {context});
  return forest_.make(Kind::Entity, name + " in " + context->text, context->children);
}

// Its child is the type or module that the subject is, or is in.
const Node* Demangler::derived(std::string_view prefix, const Node* subject) {
  if (subject == nullptr) return nullptr;
  return forest_.make(Kind::Entity, std::string(prefix) + shortly(subject),
                      subject->kind == Kind::Entity ? subject->children : Nodes{subject});
}

// "(_:with:)", or nothing for what is no function.
std::optional<std::string> Demangler::popLabels(const Node* type) {
  if (type == nullptr) return std::nullopt;
  const bool areAllBlank = pop(Kind::EmptyList) != nullptr;
  while (type->kind == Kind::Attributed) type = type->children[0];
  if (type->kind != Kind::Function || type->number != Node::Closure) return "";
  std::string labels;
  for (size_t left = type->children[0]->children.size(); left != 0; --left) {
    const bool isBlank = areAllBlank || pop(Kind::FirstElement) != nullptr;
    const Node* label = isBlank ? nullptr : pop(Kind::Identifier);
    if ((!isBlank && label == nullptr) || labels.size() > Forest::kMaxWeight) return std::nullopt;
    labels.insert(0, (isBlank ? "_" : label->text) + ":");
  }
  return "(" + labels + ")";
}

const Node* Demangler::plainFunction() {
  const Node* generics = pop(Kind::Signature);
  const auto labels = popLabels(function(Node::Closure));
  const Node* name = popName();
  if (!labels || name == nullptr) return nullptr;
  const std::string place = name->number != 0 ? fmt::format(" #{} ", name->number) : "";
  return entity(popContext(), name->text + place + shortly(generics) + *labels);
}

const Node* Demangler::storage(bool isSubscript) {
  pop(Kind::Discriminator);
  const auto labels = popLabels(popType());
  if (!labels) return nullptr;
  const Node* name = isSubscript ? forest_.make(Kind::Name, "subscript" + *labels) : popName();
  for (const auto& [code, words] : kAccessors) {
    if (name != nullptr && accept(code)) return entity(popContext(), name->text + std::string(words));
  }
  return nullptr;
}

const Node* Demangler::initializer(bool allocates) {
  pop(Kind::Discriminator);
  const auto labels = popLabels(popType());
  const Node* context = labels ? popContext() : nullptr;
  if (context == nullptr) return nullptr;
  return entity(context, (allocates && context->kind == Kind::Class ? "__allocating_init" : "init") + *labels);
}

const Node* Demangler::functionEntity() {
  for (const auto& [code, words] : kUntypedMembers) {
    if (!accept(code)) continue;
    const Node* context = popContext();
    return entity(context, std::string(context != nullptr && context->kind != Kind::Class ? "deinit" : words));
  }
  const char code = next();
  if (code == 'i') return derived("variable initialization expression of ", popContext());
  if (code == 'P') return derived("property wrapper backing initializer of ", popContext());
  if (code == 'W') return derived("property wrapper init from projected value of ", popContext());
  if (code == 'C' || code == 'c') return initializer(code == 'C');
  const auto place = index();
  if (place && code == 'A') return derived(fmt::format("default argument {} of ", *place), popContext());
  if (!place || (code != 'U' && code != 'u') || popType() == nullptr) return nullptr;
  const std::string name = fmt::format("{}closure #{}", code == 'u' ? "implicit " : "", *place + 1);
  const Node* context = popContext();
  return context != nullptr && context->kind == Kind::Module ? entity(context, name) : derived(name + " in ", context);
}

// Gives the type that conforms.
const Node* Demangler::popConformance() {
  pop(Kind::Signature);
  return popModule() != nullptr && popProtocol() != nullptr ? popType() : nullptr;
}

// What was put in for which argument is left out, so the function is all that stays on the stack.
const Node* Demangler::specialization() {
  while (accept("t")) natural();
  const bool listsArguments = accept("f");
  if (!listsArguments && !acceptOneOf("gGBsipP")) return nullptr;
  for (const char* letters : {"m", "q", "ar"}) acceptOneOf(letters);
  if (!acceptOneOf("0123456789") || stack_.empty()) return nullptr;
  if (listsArguments) {
    while (peek() != '\0' && next() != '_') continue;
    next();
  }
  stack_.resize(1);
  const Node* original = pop(Kind::Entity);
  return derived(original != nullptr && original->text.starts_with("specialized ") ? "" : "specialized ", original);
}

const Node* Demangler::compilerMade() {
  for (const auto& [code, words] : kDerivations) {
    if (!accept(code)) continue;
    pop(Kind::Signature);
    return derived(words, popContext());
  }
  for (const auto& [code, words] : kConformanceDerivations) {
    if (accept(code)) return derived(words, popConformance());
  }
  if (accept("Mp")) return derived("protocol descriptor for ", popProtocol());
  if (accept("T")) return thunk();
  return accept("W") ? witness() : nullptr;
}

const Node* Demangler::thunk() {
  const auto dropOperands = [&] {
    while (popType() != nullptr || pop(Kind::Signature) != nullptr) continue;
  };
  const auto firstOperand = [&] {
    const Node* first = stack_.empty() ? nullptr : stack_[0];
    stack_.clear();
    return first;
  };
  const char code = next();
  switch (code) {
  case 'Q':
  case 'Y': return index() ? pop(Kind::Entity) : nullptr;  // The part of an async function after an await.
  case 'R':
  case 'r':
  case 'y': return derived("thunk for ", firstOperand());
  case 'z':
  case 'Z': index(); return derived("@objc completion handler block implementation for ", firstOperand());
  case 'U': dropOperands(); return pop(Kind::Entity);
  case 'K':
  case 'k':
    accept("q");
    dropOperands();
    return derived(code == 'K' ? "key path getter for " : "key path setter for ", pop(Kind::Entity));
  case 'L': return derived("protocol requirements base descriptor for ", popProtocol());
  case 'l': return derived("associated type descriptor for ", popMemberName());
  case 'b': return popProtocol() != nullptr ? derived("base conformance descriptor for ", popType()) : nullptr;
  case 'n': return derived("associated conformance descriptor for ", firstOperand());
  case 'V': return pop(Kind::Entity) != nullptr ? derived("vtable thunk for ", pop(Kind::Entity)) : nullptr;
  case 'v': {
    const auto place = index();
    accept("r");
    return place ? derived(fmt::format("outlined variable #{} of ", *place), pop(Kind::Entity)) : nullptr;
  }
  case 'e':
    while (peek() != '\0' && next() != '_') continue;
    return derived("outlined bridged method of ", pop(Kind::Entity));
  case 'W': {
    const Node* requirement = pop(Kind::Entity);
    if (requirement == nullptr) return nullptr;
    return derived(fmt::format("protocol witness for {} in conformance ", requirement->text), popConformance());
  }
  case '\0': return nullptr;
  default: --at_; return specialization();
  }
}

const Node* Demangler::witness() {
  const char code = next();
  if (code == 'Z' || code == 'z') {
    std::string names;
    while (pop(Kind::FirstElement) != nullptr) names.insert(0, shortly(popName()) + (names.empty() ? "" : ", "));
    const char* what = code == 'Z' ? "function" : "token";
    return forest_.make(Kind::Entity, fmt::format("one-time initialization {} for {}", what, names), {popContext()});
  }
  if (code == 'l' || code == 'L') {
    const Node* conforming = popConformance();
    const char* what = code == 'l' ? "accessor" : "cache variable";
    const std::string type = shortly(popType());
    return derived(fmt::format("lazy protocol witness table {} for type {} and conformance ", what, type), conforming);
  }
  if ((code != 'b' && code != 'T') || stack_.empty()) return nullptr;
  stack_.resize(1);
  return derived(code == 'b' ? "base witness table accessor for " : "associated type witness table accessor for ",
                 popType());
}

}  // namespace objc_isa::swift
