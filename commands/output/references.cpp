#include "commands/output/references.h"

#include "commands/output/common.h"
#include "runtime-model/analysis/dispatch/method_search.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {
namespace {

std::string_view linkKindName(HeapLink::Kind kind) {
  constexpr std::array<std::string_view, 8> kNames{"ivar", "collection", "block", "association",
                                                   "pool", "global",     "stack", "heap"};
  return kNames.at(static_cast<size_t>(kind));
}

}  // namespace

std::string describeCode(const Runtime& runtime, Address address) {
  const auto [image, symbol] = locateCode(runtime, address);
  return describeCode(address, image, symbol);
}

std::string describeCode(Address address, const Image* image, std::string_view symbol) {
  if (image == nullptr) return fmt::format("{} in no image", address);
  return fmt::format("{}{}{} in {}", address, symbol.empty() ? "" : " ", symbol, image->name());
}

std::string describeObject(const Runtime& runtime, uint64_t word) {
  return word == 0 ? "nil" : fmt::format("{:#x}  {}", word, summarize(runtime, word));
}

void writeLinks(JsonWriter& json, std::string_view key, std::span<const HeapLink> links) {
  json.objects(key, links, [&](const HeapLink& link) {
    json.field("kind", linkKindName(link.kind));
    json.field("slot", link.slot);
    if (link.holder) {
      json.field("holder", link.holder);
      nameField(json, "class", link.holderClass ? link.holderClass->name : "");
    }
    if (!link.name.empty()) json.field("name", link.name);
    json.field("ownership", nameOf(link.ownership));
    json.field("target", link.target);
  });
}

std::string holderName(const HeapLink& link) {
  if (link.holder) return link.holderClass ? link.holderClass->label() : "an unknown object";
  return std::string(link.kind == HeapLink::Kind::Pool ? "autorelease pool" : linkKindName(link.kind));
}

std::string ownershipName(const HeapLink& link) {
  return link.ownership == Ownership::Unknown ? "ownership unknown" : std::string(nameOf(link.ownership));
}

void addLinkRows(Table& table, std::span<const HeapLink> links) {
  for (const HeapLink& link : links) {
    const std::string name = link.kind == HeapLink::Kind::Heap ? "in no known object" : link.name;
    table.add({(link.holder ? link.holder : link.slot).text(), holderName(link), name, ownershipName(link)});
  }
}

}  // namespace objc_isa
