#include "commands/output/references.h"

#include "commands/output/common.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {
namespace {

std::string_view linkKindName(HeapLink::Kind kind) {
  switch (kind) {
  case HeapLink::Kind::Ivar: return "ivar";
  case HeapLink::Kind::Collection: return "collection";
  case HeapLink::Kind::Block: return "block";
  case HeapLink::Kind::Association: return "association";
  case HeapLink::Kind::Buffer: return "buffer";
  case HeapLink::Kind::Pool: return "pool";
  case HeapLink::Kind::Global: return "global";
  case HeapLink::Kind::ThreadLocal: return "thread-local";
  case HeapLink::Kind::Imp: return "imp";
  case HeapLink::Kind::Kernel: return "kernel";
  case HeapLink::Kind::Stack: return "stack";
  case HeapLink::Kind::Register: return "register";
  case HeapLink::Kind::Heap: break;
  }
  return "heap";
}

}  // namespace

std::string describeCode(const Symbol& code) {
  if (code.image == nullptr) return fmt::format("{} in no image", code.address);
  return fmt::format("{}{}{} in {}", code.address, code.name.empty() ? "" : " ", code.label(), code.image->name());
}

std::string describeObject(const Runtime& runtime, uint64_t word) {
  return word == 0 ? "nil" : fmt::format("{:#x}  {}", word, summarize(runtime, word));
}

void writeLinks(JsonWriter& json, std::string_view key, std::span<const HeapLink> links) {
  json.objects(key, links, [&](const HeapLink& link) {
    json.field("kind", linkKindName(link.kind));
    json.field("slot", link.slot ? std::optional(link.slot) : std::nullopt);
    if (link.holder) {
      json.field("holder", link.holder);
      nameField(json, "class", link.holderClass ? link.holderClass->name : "");
      json.field("label", link.holderLabel);
    }
    if (!link.name.empty()) json.field("name", link.name);
    json.field("ownership", nameOf(link.ownership));
    json.field("target", link.target);
    if (link.offset != 0) json.count("offset", link.offset);
  });
}

std::string holderName(const HeapLink& link) {
  if (link.holder) return link.holderLabel;
  if (link.kind == HeapLink::Kind::Imp) return "the IMP of";
  return std::string(link.kind == HeapLink::Kind::Pool ? "autorelease pool" : linkKindName(link.kind));
}

std::string ownershipName(const HeapLink& link) {
  return link.ownership == Ownership::Unknown ? "ownership unknown" : std::string(nameOf(link.ownership));
}

void addLinkRows(Table& table, std::span<const HeapLink> links) {
  for (const HeapLink& link : links) {
    const std::string name = link.kind == HeapLink::Kind::Heap ? "in no known object" : link.name;
    const Address place = link.holder ? link.holder : link.slot;
    const std::string inside = link.offset == 0 ? "" : fmt::format(", points {} bytes in", link.offset);
    table.add({place ? place.text() : "", holderName(link), name, ownershipName(link) + inside});
  }
}

}  // namespace objc_isa
