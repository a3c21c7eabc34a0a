// The machine behind demangle.h. A mangling is postfix: each operator pops its operands and pushes one node.
#pragma once

#include "decoder/swift/demangle.h"

namespace objc_isa::swift {

class Demangler {
public:
  Demangler(Forest& forest, std::string_view text, const Resolver& resolver)
      : forest_(forest), text_(text), resolver_(resolver) {}

  // The one node that the whole text leaves.
  const Node* run();

private:
  using Kind = Node::Kind;

  // demangler.cpp: the text, the stack and names.
  char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  char next() { return at_ < text_.size() ? text_[at_++] : '\0'; }
  bool accept(std::string_view code);
  bool acceptOneOf(std::string_view letters);
  std::optional<uint64_t> natural();
  std::optional<uint64_t> index();
  const Node* pop(Kind kind);
  const Node* popType();
  const Node* popName();
  const Node* popModule();
  const Node* popContext();
  const Node* popProtocol();
  std::optional<Nodes> popList(const Node* (Demangler::*popItem)());
  const Node* remember(const Node* node);
  const Node* repeat(const Node* node, uint64_t count);
  const Node* step();
  const Node* symbolicReference(uint8_t kind);
  const Node* substitution();
  const Node* standardType();
  const Node* identifier();
  bool appendLiteral(std::string& text);
  const Node* localName();
  const Node* operatorName();

  // demangler_types.cpp
  const Node* wrap(Kind kind, std::string_view text = {}, uint64_t number = 0);
  const Node* nominal(Kind kind);
  const Node* builtin();
  const Node* popElement();
  const Node* tuple();
  const Node* popTypeOrVoid();
  const Node* function(Node::Convention convention);
  const Node* loweredFunction();
  const Node* loweredSignature();
  const Node* annotation();
  const Node* existential(const Node* superclass, bool isAnyObject);
  const Node* specialType();
  std::optional<std::vector<Nodes>> popArguments();
  const Node* bind(const Node* type, std::span<const Nodes> levels);
  const Node* boundGeneric();
  const Node* parameter();
  const Node* popMemberName();
  const Node* member(const Node* base, bool isPath);
  const Node* archetype();
  const Node* requirement();
  const Node* signature(bool hasCounts);
  const Node* popPath() { return pop(Kind::Conformance); }
  const Node* conformancePath();

  // demangler_symbols.cpp
  const Node* entity(const Node* context, const std::string& name);
  const Node* derived(std::string_view prefix, const Node* subject);
  std::optional<std::string> popLabels(const Node* type);
  const Node* plainFunction();
  const Node* storage(bool isSubscript);
  const Node* functionEntity();
  const Node* initializer(bool allocates);
  const Node* popConformance();
  const Node* specialization();
  const Node* compilerMade();
  const Node* thunk();
  const Node* witness();

  Forest& forest_;
  std::string_view text_;
  const Resolver& resolver_;
  size_t at_ = 0;
  Nodes stack_;
  Nodes substitutions_;
  std::vector<std::string_view> words_;
};

}  // namespace objc_isa::swift
