#include "decoder/swift/demangler.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "decoder/support/number.h"

namespace objc_isa::swift {
namespace {

constexpr size_t kMaxStack = 4096;
constexpr size_t kMaxWords = 26;

struct Abbreviation {
  std::string_view code;  // After the S.
  std::string_view name;
  Node::Kind kind = Node::Kind::Struct;
};

constexpr Node::Kind kProtocol = Node::Kind::Protocol;
// clang-format off
constexpr auto kAbbreviations = std::to_array<Abbreviation>({
    {"i", "Int"}, {"S", "String"}, {"b", "Bool"}, {"a", "Array"}, {"D", "Dictionary"}, {"d", "Double"}, {"f", "Float"},
    {"h", "Set"}, {"u", "UInt"}, {"q", "Optional", Node::Kind::Enum}, {"A", "AutoreleasingUnsafeMutablePointer"},
    {"I", "DefaultIndices"}, {"J", "Character"}, {"N", "ClosedRange"}, {"n", "Range"}, {"O", "ObjectIdentifier"},
    {"P", "UnsafePointer"}, {"p", "UnsafeMutablePointer"}, {"R", "UnsafeBufferPointer"},
    {"r", "UnsafeMutableBufferPointer"}, {"s", "Substring"}, {"V", "UnsafeRawPointer"},
    {"v", "UnsafeMutableRawPointer"}, {"W", "UnsafeRawBufferPointer"}, {"w", "UnsafeMutableRawBufferPointer"},
    {"B", "BinaryFloatingPoint", kProtocol}, {"E", "Encodable", kProtocol}, {"e", "Decodable", kProtocol},
    {"F", "FloatingPoint", kProtocol}, {"G", "RandomNumberGenerator", kProtocol}, {"H", "Hashable", kProtocol},
    {"j", "Numeric", kProtocol}, {"K", "BidirectionalCollection", kProtocol},
    {"k", "RandomAccessCollection", kProtocol}, {"L", "Comparable", kProtocol}, {"l", "Collection", kProtocol},
    {"M", "MutableCollection", kProtocol}, {"m", "RangeReplaceableCollection", kProtocol},
    {"Q", "Equatable", kProtocol}, {"T", "Sequence", kProtocol}, {"t", "IteratorProtocol", kProtocol},
    {"U", "UnsignedInteger", kProtocol}, {"X", "RangeExpression", kProtocol}, {"x", "Strideable", kProtocol},
    {"Y", "RawRepresentable", kProtocol}, {"y", "StringProtocol", kProtocol}, {"Z", "SignedInteger", kProtocol},
    {"z", "BinaryInteger", kProtocol}, {"cA", "Actor", kProtocol}, {"cC", "CheckedContinuation"},
    {"cc", "UnsafeContinuation"}, {"cE", "CancellationError"}, {"ce", "UnownedSerialExecutor"},
    {"cF", "Executor", kProtocol}, {"cf", "SerialExecutor", kProtocol}, {"cG", "TaskGroup"},
    {"cg", "ThrowingTaskGroup"}, {"ch", "TaskExecutor", kProtocol}, {"cI", "AsyncIteratorProtocol", kProtocol},
    {"ci", "AsyncSequence", kProtocol}, {"cJ", "UnownedJob"}, {"cM", "MainActor", Node::Kind::Class},
    {"cP", "TaskPriority"}, {"cS", "AsyncStream"}, {"cs", "AsyncThrowingStream"}, {"cT", "Task"},
    {"ct", "UnsafeCurrentTask"},
});
// clang-format on

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
bool isLower(char letter) { return letter >= 'a' && letter <= 'z'; }
bool isUpper(char letter) { return letter >= 'A' && letter <= 'Z'; }

// A word has two letters or more, and ends at an underscore or where a capital follows anything else.
void addWords(std::string_view text, std::vector<std::string_view>& words) {
  for (size_t start = 0; start < text.size() && words.size() < kMaxWords;) {
    size_t end = start + 1;
    if (text[start] != '_' && !isDigit(text[start])) {
      while (end < text.size() && text[end] != '_' && (!isUpper(text[end]) || isUpper(text[end - 1]))) ++end;
    }
    if (end - start >= 2) words.push_back(text.substr(start, end - start));
    start = end;
  }
}

const Node* parseSymbol(Forest& forest, std::string_view symbol) {
  if (symbol.starts_with('_')) symbol.remove_prefix(1);
  if (!symbol.starts_with("$s") && !symbol.starts_with("$S")) return nullptr;
  // LLVM adds such suffixes as ".resume.0" and ".cold.1".
  return Demangler(forest, symbol.substr(2, symbol.find('.') - 2), {}).run();
}

}  // namespace

std::optional<std::string> demangleSymbol(std::string_view symbol) {
  Forest forest;
  const Node* node = parseSymbol(forest, symbol);
  if (node == nullptr || (node->kind != Node::Kind::Entity && !node->isType())) return std::nullopt;
  return spell(*node, Spelling::Source);
}

const Node* subjectOfSymbol(Forest& forest, std::string_view symbol) {
  const Node* node = parseSymbol(forest, symbol);
  const bool hasSubject = node != nullptr && node->kind == Node::Kind::Entity && !node->children.empty();
  return hasSubject && node->children[0]->isNominal() ? node->children[0] : nullptr;
}

std::optional<size_t> manglingLength(Bytes bytes) {
  for (size_t at = 0; at < std::min(bytes.size(), kMaxManglingLength); ++at) {
    if (bytes[at] == 0) return at;
    if (bytes[at] < 0x20) at += bytes[at] < 0x18 ? 4 : 8;
  }
  return std::nullopt;
}

const Node* demangleType(Forest& forest, std::string_view mangling, const Resolver& resolver) {
  const Node* node = Demangler(forest, mangling, resolver).run();
  return node != nullptr && node->isType() ? node : nullptr;
}

std::string standardDescriptorSymbol(const Node& type) {
  const auto found = std::ranges::find(kAbbreviations, type.text, &Abbreviation::name);
  return found == kAbbreviations.end() || !type.isIn("Swift") ? "" : fmt::format("_$sS{}Mn", found->code);
}

const Node* Demangler::run() {
  if (text_.size() > kMaxManglingLength) return nullptr;
  while (at_ < text_.size()) {
    if (accept("\xff")) continue;  // Padding before a symbolic reference.
    const Node* node = step();
    if (node == nullptr || stack_.size() >= kMaxStack) return nullptr;
    stack_.push_back(node);
  }
  return stack_.size() == 1 ? stack_[0] : nullptr;
}

const Node* Demangler::step() {
  if (isDigit(peek())) return identifier();
  const char code = next();
  switch (code) {
  case 'A': return substitution();
  case 'B': return builtin();
  case 'C': return nominal(Kind::Class);
  case 'D': return popType();
  case 'E': pop(Kind::Signature); return popModule() != nullptr ? popType() : nullptr;  // An extension is its type.
  case 'F': return plainFunction();
  case 'G': return boundGeneric();
  case 'H': return conformancePath();
  case 'I': return loweredFunction();
  case 'K': return forest_.make(Kind::Effect, " throws");
  case 'L': return localName();
  case 'O': return nominal(Kind::Enum);
  case 'P': return nominal(Kind::Protocol);
  case 'Q': return archetype();
  case 'R': return requirement();
  case 'S': return standardType();
  case 'V': return nominal(Kind::Struct);
  case 'X': return specialType();
  case 'Y': return annotation();
  case 'Z': return derived("static ", pop(Kind::Entity));
  case '_': return forest_.make(Kind::FirstElement);
  case 'a': return nominal(Kind::Alias);
  case 'c': return function(Node::Closure);
  case 'd': return forest_.make(Kind::VariadicMark);
  case 'f': return functionEntity();
  case 'g': return index() ? pop(Kind::Conformance) : nullptr;
  case 'h': return wrap(Kind::Attributed, "__shared");
  case 'i': return storage(true);
  case 'l': return signature(false);
  case 'm': return wrap(Kind::Metatype);
  case 'n': return wrap(Kind::Attributed, "__owned");
  case 'o': return operatorName();
  case 'p': return existential(nullptr, false);
  case 'q': return parameter();
  case 'r': return signature(true);
  case 's': return forest_.make(Kind::Module, "Swift");
  case 't': return tuple();
  case 'u': return pop(Kind::Signature) != nullptr ? popType() : nullptr;
  case 'v': return storage(false);
  case 'x': return forest_.parameter(0, 0);
  case 'y': return forest_.make(Kind::EmptyList);
  case 'z': return wrap(Kind::Attributed, "inout");
  default: break;
  }
  if (static_cast<uint8_t>(code) < 0x18) return symbolicReference(static_cast<uint8_t>(code));
  --at_;
  return compilerMade();
}

bool Demangler::accept(std::string_view code) {
  const bool found = text_.substr(at_).starts_with(code);
  if (found) at_ += code.size();
  return found;
}

bool Demangler::acceptOneOf(std::string_view letters) {
  return letters.find(peek()) != std::string_view::npos && next() != '\0';
}

std::optional<uint64_t> Demangler::natural() {
  const size_t start = at_;
  while (isDigit(peek())) ++at_;
  return at_ - start < 10 ? parseDigits(text_.substr(start, at_ - start)) : std::nullopt;
}

std::optional<uint64_t> Demangler::index() {
  if (accept("_")) return 0;
  const auto number = natural();
  return number && accept("_") ? std::optional(*number + 1) : std::nullopt;
}

const Node* Demangler::pop(Kind kind) {
  if (stack_.empty() || stack_.back()->kind != kind) return nullptr;
  const Node* node = stack_.back();
  stack_.pop_back();
  return node;
}

const Node* Demangler::popType() {
  return !stack_.empty() && stack_.back()->isType() ? pop(stack_.back()->kind) : nullptr;
}

const Node* Demangler::popName() {
  const Node* name = pop(Kind::Name);
  return name != nullptr ? name : pop(Kind::Identifier);
}

const Node* Demangler::popModule() {
  const Node* name = pop(Kind::Identifier);
  return name != nullptr ? forest_.make(Kind::Module, name->text) : pop(Kind::Module);
}

const Node* Demangler::popContext() {
  if (const Node* module = popModule()) return module;
  const Node* outer = pop(Kind::Entity);
  return outer != nullptr ? outer : popType();
}

const Node* Demangler::popProtocol() {
  if (const Node* type = popType()) return type;
  const Node* name = popName();
  return name != nullptr ? forest_.make(Kind::Protocol, name->text, {popContext()}) : nullptr;
}

// list = y | item _ item...
std::optional<Nodes> Demangler::popList(const Node* (Demangler::*popItem)()) {
  Nodes items;
  for (bool isWhole = pop(Kind::EmptyList) != nullptr; !isWhole;) {
    isWhole = pop(Kind::FirstElement) != nullptr;
    items.push_back((this->*popItem)());
    if (items.back() == nullptr) return std::nullopt;
  }
  std::ranges::reverse(items);
  return items;
}

const Node* Demangler::remember(const Node* node) { return substitutions_.emplace_back(node); }

// The caller pushes the last one.
const Node* Demangler::repeat(const Node* node, uint64_t count) {
  if (node == nullptr || count == 0 || stack_.size() + count > kMaxStack) return nullptr;
  stack_.insert(stack_.end(), count - 1, node);
  return node;
}

const Node* Demangler::symbolicReference(uint8_t kind) {
  const auto distance = tryLoad<int32_t>(asBytes(text_), at_);
  if (!distance || !resolver_) return nullptr;
  at_ += 4;
  return remember(resolver_({kind, static_cast<int64_t>(at_ - 4) + *distance}));
}

const Node* Demangler::substitution() {
  const auto seen = [&](uint64_t place) { return place < substitutions_.size() ? substitutions_[place] : nullptr; };
  while (true) {
    const auto number = natural();
    const char letter = next();
    if (letter == '_') return seen(number ? *number + 27 : 26);
    if (isUpper(letter)) return repeat(seen(letter - 'A'), number.value_or(1));
    const Node* node = isLower(letter) ? repeat(seen(letter - 'a'), number.value_or(1)) : nullptr;
    if (node == nullptr) return nullptr;
    stack_.push_back(node);
  }
}

const Node* Demangler::standardType() {
  if (accept("o")) return forest_.make(Kind::Module, "__C");
  if (accept("C")) return forest_.make(Kind::Module, "__C_Synthesized");
  if (accept("g")) return remember(forest_.nominal(Kind::Enum, "Swift", "Optional", {popType()}));
  const uint64_t count = natural().value_or(1);
  for (const auto& [code, name, kind] : kAbbreviations) {
    if (accept(code)) return repeat(forest_.nominal(kind, "Swift", name), count);
  }
  return nullptr;
}

bool Demangler::appendLiteral(std::string& text) {
  const auto length = natural();
  if (!length || *length == 0 || *length > text_.size() - at_) return false;
  text += text_.substr(at_, *length);
  addWords(text_.substr(at_, *length), words_);
  at_ += *length;
  return true;
}

// After a 0, letters stand for the words of earlier identifiers, and a capital is the last of them.
const Node* Demangler::identifier() {
  if (accept("00")) return nullptr;  // Punycode.
  std::string text;
  bool hasWords = accept("0");
  do {
    while (hasWords && (isLower(peek()) || isUpper(peek()))) {
      hasWords = isLower(peek());
      const auto word = static_cast<size_t>(next() - (hasWords ? 'a' : 'A'));
      if (word >= words_.size() || text.size() > Forest::kMaxWeight) return nullptr;
      text += words_[word];
    }
    if (accept("0")) break;
    if (!appendLiteral(text)) return nullptr;
  } while (hasWords);
  return remember(forest_.make(Kind::Identifier, text));
}

const Node* Demangler::localName() {
  if (accept("l")) return pop(Kind::Identifier) != nullptr ? forest_.make(Kind::Discriminator) : nullptr;
  std::optional<uint64_t> place;
  if (accept("L")) {
    if (pop(Kind::Identifier) == nullptr) return nullptr;
  } else if (!acceptOneOf("abcdefghijABCDEFGHIJ")) {
    place = index();
    if (!place) return nullptr;
  }
  const Node* name = popName();
  return name != nullptr ? forest_.make(Kind::Name, name->text, {}, place ? *place + 1 : 0) : nullptr;
}

const Node* Demangler::operatorName() {
  constexpr std::string_view kOperators = "& @/= >    <*!|+?%-~   ^ .";  // For a to z.
  const Node* letters = pop(Kind::Identifier);
  const char fixity = next();
  if (letters == nullptr || !std::ranges::all_of(letters->text, isLower)) return nullptr;
  std::string text = letters->text;
  for (char& letter : text) letter = kOperators[letter - 'a'];
  if (fixity == 'i') return forest_.make(Kind::Name, text + " infix");
  return forest_.make(Kind::Name, text + (fixity == 'p' ? " prefix" : " postfix"));
}

}  // namespace objc_isa::swift
