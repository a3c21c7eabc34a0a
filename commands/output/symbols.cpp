#include "commands/output/symbols.h"

#include "commands/output/common.h"

namespace objc_isa {

std::string describeCode(const Symbol& code, std::string_view saidAlready) {
  if (code.image == nullptr) return fmt::format("{} in no image", code.address);
  const std::string label = code.label();
  return fmt::format("{}{} in {}", code.address, label.empty() || label == saidAlready ? "" : " " + label,
                     code.image->name());
}

void symbolFields(JsonWriter& json, const Symbol& symbol) {
  const bool isNamed = !symbol.name.empty();
  json.field("symbol", isNamed ? std::optional(symbol.name) : std::nullopt);
  symbol.start ? json.count("offset", symbol.offset()) : json.field("offset", std::nullopt);
  json.field("label", isNamed ? std::optional(symbol.label()) : std::nullopt);
  json.field("symbol_origin", isNamed ? std::optional(symbol.origin) : std::nullopt);
  imageField(json, symbol.image);
}

void meaningFields(JsonWriter& json, const WordMeaning& meaning) {
  json.field("what", nameOf(meaning.what));
  json.field("meaning", meaning.description);
  if (!meaning.name.empty()) json.field("name", meaning.name);
  if (meaning.start) json.field("start", meaning.start);
  if (meaning.symbol) {
    symbolFields(json, *meaning.symbol);
  } else if (meaning.start) {
    json.count("offset", meaning.address - meaning.start);
  }
  if (meaning.size) json.count("size", *meaning.size);
  if (meaning.thread) json.count("thread", *meaning.thread + 1);
}

}  // namespace objc_isa
