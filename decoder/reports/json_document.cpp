#include "decoder/reports/json_document.h"

#include <rapidjson/reader.h>

#include <utility>

#include "decoder/support/number.h"

namespace objc_isa::crash {
namespace {

// MetricKit nests two levels for each of up to 512 frames.
constexpr size_t kDeepestJson = 1100;
constexpr size_t kMostJsonValues = size_t{1} << 21;
constexpr size_t kUsualJsonValues = size_t{1} << 14;

class NodeWriter : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, NodeWriter> {
public:
  explicit NodeWriter(std::vector<Json::Node>& nodes) : nodes_(nodes) {}

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's names.
  // A member that is null is left out.
  bool Null() {
    if (std::exchange(hasKey_, false)) nodes_.pop_back();
    return true;
  }
  bool Bool(bool flag) { return add(flag ? "true" : "false"); }
  bool String(const char* text, size_t size, bool /*copy*/) { return add({text, size}); }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    nodes_.emplace_back().key = {text, size};
    hasKey_ = true;
    return true;
  }
  bool StartObject() { return StartArray(); }
  bool StartArray() {
    const bool hasRoom = add({});
    open_.push_back(nodes_.size() - 1);
    return hasRoom && open_.size() <= kDeepestJson;
  }
  bool EndObject(size_t count) { return EndArray(count); }
  bool EndArray(size_t /*count*/) {
    nodes_[open_.back()].size = nodes_.size() - open_.back();
    open_.pop_back();
    return true;
  }
  // NOLINTEND(readability-identifier-naming)

  void closeAll() {
    Null();
    while (!open_.empty()) EndArray(0);
  }

private:
  bool add(std::string_view text) {
    (std::exchange(hasKey_, false) ? nodes_.back() : nodes_.emplace_back()).text = text;
    return nodes_.size() < kMostJsonValues;
  }

  std::vector<Json::Node>& nodes_;
  std::vector<size_t> open_;
  bool hasKey_ = false;  // The last node has its key, and awaits its value.
};

}  // namespace

Json Json::operator[](std::string_view key) const {
  for (size_t at = 1; node_ != nullptr && at < node_->size; at += node_[at].size) {
    if (node_[at].key == key) return Json(node_ + at);
  }
  return {};
}

Json Json::any(std::initializer_list<std::string_view> keys) const {
  Json found;
  for (const std::string_view key : keys) found = found ? found : (*this)[key];
  return found;
}

std::vector<Json> Json::items(size_t most) const {
  std::vector<Json> items;
  for (size_t at = 1; node_ != nullptr && at < node_->size && items.size() < most; at += node_[at].size)
    items.emplace_back(node_ + at);
  return items;
}

// A tool that has passed the report through doubles writes 16.0, and has rounded anything from 2^53 up.
std::optional<uint64_t> Json::number() const {
  if (!text().ends_with(".0")) return parseNumber(text());
  const auto number = parseDigits(text().substr(0, text().size() - 2));
  return number && (*number >> 53) == 0 ? number : std::nullopt;
}

JsonDocument::JsonDocument(char* text) {
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseTrailingCommasFlag |
                              rapidjson::kParseNanAndInfFlag;
  nodes.reserve(kUsualJsonValues);
  NodeWriter writer(nodes);
  rapidjson::InsituStringStream stream(text);
  isWhole = !rapidjson::Reader().Parse<kFlags>(stream, writer).IsError();
  size = stream.Tell();
  writer.closeAll();
}

}  // namespace objc_isa::crash
