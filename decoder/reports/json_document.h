// The one reader of JSON. A document that is cut short or damaged gives what came before the fault, and numbers stay
// text, so those above 2^53 lose nothing.
#pragma once

#include <cstdint>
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
  // This one, or else the other: for a member that has two spellings.
  Json operator|(Json other) const { return node_ != nullptr ? *this : other; }
  // Of an array or an object.
  std::vector<Json> items() const;

  std::string_view key() const { return node_ != nullptr ? node_->key : ""; }
  std::string_view text() const { return node_ != nullptr ? node_->text : ""; }
  bool isTrue() const { return text() == "true"; }
  // Decimal, or hexadecimal in a string.
  std::optional<uint64_t> number() const;

private:
  const Node* node_ = nullptr;
};

class JsonDocument {
public:
  // The document that starts `text`, which ends in a NUL. Its bytes are overwritten and lent.
  explicit JsonDocument(char* text);

  Json root() const { return Json(nodes_.empty() ? nullptr : nodes_.data()); }
  bool isWhole() const { return isWhole_; }
  // How much of the text was read.
  size_t size() const { return size_; }

private:
  std::vector<Json::Node> nodes_;
  size_t size_ = 0;
  bool isWhole_ = false;
};

}  // namespace objc_isa::crash
