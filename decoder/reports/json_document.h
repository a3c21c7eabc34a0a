// The one reader of JSON. A document that is cut short or damaged gives what came before the fault, and numbers stay
// text, so those above 2^53 lose nothing.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

namespace objc_isa::crash {

// Any value, or none: a path through members that are absent leads to an empty one.
class Json {
public:
  // Each is followed by all that it holds.
  struct Node {
    std::string_view key, text;
    size_t size = 1;
  };

  Json() = default;
  explicit Json(const Node* node) : node_(node) {}

  explicit operator bool() const { return node_ != nullptr; }
  Json operator[](std::string_view key) const;
  // For a member that has several spellings.
  Json any(std::initializer_list<std::string_view> keys) const;
  // This one, or else the other.
  Json operator|(Json other) const { return node_ != nullptr ? *this : other; }
  // Of an array or an object.
  std::vector<Json> items(size_t most = SIZE_MAX) const;

  std::string_view key() const { return node_ != nullptr ? node_->key : ""; }
  std::string_view text() const { return node_ != nullptr ? node_->text : ""; }
  bool isTrue() const { return text() == "true"; }
  // Decimal, or hexadecimal in a string.
  std::optional<uint64_t> number() const;
  uint64_t orZero() const { return number().value_or(0); }

private:
  const Node* node_ = nullptr;
};

struct JsonDocument {
  // The document that starts `text`, which ends in a NUL. Its bytes are overwritten and lent.
  explicit JsonDocument(char* text);

  Json root() const { return Json(nodes.empty() ? nullptr : nodes.data()); }

  std::vector<Json::Node> nodes;
  size_t size = 0;  // How much of the text was read.
  bool isWhole = false;
};

}  // namespace objc_isa::crash
