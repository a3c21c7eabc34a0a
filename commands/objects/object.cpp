#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/framework/send_operands.h"
#include "commands/objects/object_parts.h"
#include "commands/output/common.h"
#include "commands/output/symbols.h"

namespace objc_isa {
namespace {

constexpr size_t kMostObjectsShown = 1000;

bool hasMeaningfulIsa(const Identity& object) {
  return object.kind == ObjectKind::Instance || object.kind == ObjectKind::Unknown ||
         object.kind == ObjectKind::Context;
}

bool isBadPointer(const Identity& object) {
  return object.kind == ObjectKind::Invalid || object.kind == ObjectKind::Freed;
}

void addNotes(Reply& reply, const ObjectView& view) {
  const Identity& object = view.identity;
  if (!object.reason.empty() && !isBadPointer(object) && (reply.isJson() || object.kind != ObjectKind::Unknown))
    reply.note(object.reason);
  if (object.kind == ObjectKind::Context) reply.noteAll(view.notes);
  if (object.kind != ObjectKind::Instance || !object.isa || !object.cls) return;
  if (reply.isJson() && view.count.isOverridden == true)
    reply.note("its class has its own retain or release; the count shown is the runtime's");
  reply.noteAll(view.notes);
  if (!object.cls->isRealized() && !object.cls->isSwift())
    reply.note("its class is not realized: this is a constant object, or just a pointer to the class");
}

std::string_view nameOfState(Allocation::State state) {
  switch (state) {
  case Allocation::State::InUse: return "in-use";
  case Allocation::State::Free: return "free";
  case Allocation::State::NotHeap: return "not-heap";
  case Allocation::State::Unknown: break;
  }
  return "unknown";
}

void writeAllocation(JsonWriter& json, const ObjectView& view) {
  const Identity& object = view.identity;
  if (object.kind == ObjectKind::Nil || object.kind == ObjectKind::Tagged) return;
  const Allocation& block = object.allocation;
  if (object.kind == ObjectKind::Freed) nameField(json, "former_class", object.cls ? object.cls->ref().name : "");
  json.key("allocation");
  json.object([&] {
    json.field("state", nameOfState(block.state));
    if (block.fault) json.field("reason", view.whyBlockIsUnknown);
    if (block.zone == nullptr) return;
    json.field("start", block.range.start);
    json.count("size", block.range.size);
    nameField(json, "zone", view.zone);
    json.field("allocator", block.zone->allocator());
  });
}

// Nothing where there are no records to ask.
void addAllocationRow(Table& table, const ObjectView& view) {
  const Identity& object = view.identity;
  const Allocation& block = object.allocation;
  if (block.zone != nullptr) {
    table.add(
        {"block", fmt::format("{}, {} at {}  {} ({})", block.state == Allocation::State::InUse ? "in use" : "free",
                              counted(block.range.size, "byte"), block.range.start,
                              view.zone.empty() ? "an unnamed zone" : view.zone, block.zone->allocator())});
  } else if (block.fault && block.fault->address) {
    table.add({"block", "unknown: " + view.whyBlockIsUnknown});
  } else if (block.state == Allocation::State::NotHeap && object.kind == ObjectKind::Instance) {
    table.add({"block", "none: it is not in malloc's memory"});
  }
}

void writeJson(JsonWriter& json, const ObjectView& view, const std::optional<WordMeaning>& meaning = {}) {
  const Identity& object = view.identity;
  json.field("kind", nameOf(object.kind));
  json.field("address", object.address);
  if (!object.reason.empty()) json.field("reason", object.reason);
  const bool hasClass = !isBadPointer(object) && object.classAddress;
  std::optional<ClassRef> cls = meaning ? meaning->cls : std::nullopt;
  if (hasClass && !cls) cls = object.cls ? object.cls->ref() : ClassRef{object.classAddress, ""};
  nameField(json, "class", cls ? cls->name : "");
  json.field("class_address", cls ? std::optional(cls->address) : std::nullopt);
  if (meaning) meaningFields(json, *meaning);
  writeAllocation(json, view);
  if (object.self) nameField(json, "name", object.self->ref().name);
  if (object.isa) json.field("isa", Address(object.isa->word));
  if (object.isa && hasMeaningfulIsa(object)) writeIsa(json, *object.isa, view.count);
  if (object.tagged) writeTagged(json, *object.tagged, object.value);
  writeObjectParts(json, view);
}

void addIsaRows(Table& table, const Isa& isa, const RetainCount& count) {
  if (count.count) {
    const std::string_view doubt =
        count.isOverridden == true ? " in the runtime; its class has its own retain or release" : "";
    table.add({"retain count", fmt::format("{}{}{}", count.isExact ? "" : "at least ", *count.count, doubt)});
  }
  if (count.unowned > 0U) table.add({"unowned count", fmt::to_string(*count.unowned)});
  if (count.weak > 0U) table.add({"weak count", fmt::to_string(*count.weak)});
  std::vector<std::string_view> flags;
  if (count.deallocating == true) flags.emplace_back("deallocating");
  if (count.weaklyReferenced == true) flags.emplace_back("is or was weakly referenced");
  if (isa.hasAssociated == true) flags.emplace_back("has or had associated objects");
  if (isa.hasCxxDtor == true) flags.emplace_back("has a C++ or ARC destructor");
  if (!flags.empty()) table.add({"flags", joinNames(flags)});
}

void writeVerdict(TextWriter& text, const ObjectView& view) {
  const Identity& object = view.identity;
  const bool isBad = isBadPointer(object);
  text.write(fmt::format("{} is {}", Address(object.word), withSugar(describe(object))),
             isBad ? Style::Bad : Style::Strong);
  if (isBad || object.kind == ObjectKind::Unknown) text.write(": " + object.reason);
  if (object.value) text.write(": " + object.value->description);
  if (view.summary.value) text.write(": " + view.summary.value->description);
  text.endLine();
}

void writeText(TextWriter& text, const ObjectView& view) {
  const Identity& object = view.identity;
  writeVerdict(text, view);
  Table table;
  addAllocationRow(table, view);
  if (isBadPointer(object) && !object.isDeinited) return table.write(text);

  if (object.cls) {
    table.add({object.self ? "isa" : "class", fmt::format("{}  {}  {}", withSugar(object.cls->ref().label()),
                                                          object.classAddress, imageName(view.image))});
  } else if (object.classAddress) {
    table.add({object.kind == ObjectKind::Context ? "metadata" : "class", fmt::format("{}", object.classAddress)});
  }
  if (view.standsFor) table.add({"stands for", view.standsFor->label() + ", under key-value observing"});
  if (view.summary.code) table.add({"code", describeCode(view.code)});
  if (object.isa && hasMeaningfulIsa(object)) {
    table.add({"isa word", fmt::format("{:#x}  {}", object.isa->word, object.isa->nonpointer ? "packed" : "raw")});
    addIsaRows(table, *object.isa, view.count);
  }
  if (const auto& tagged = object.tagged; tagged && tagged->tag && tagged->payload) {
    table.add({"tag", fmt::format("{}{}", *tagged->tag, tagged->extended == true ? " (extended)" : "")});
    table.add({"payload", fmt::format("{:#x} ({})", *tagged->payload, tagged->signedPayload.value_or(0))});
  }
  table.write(text);
  writeObjectParts(text, view);
}

OrError<Status> runObject(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const uint64_t depth = call.arguments.number("--depth");
  const std::string operand = TRY(objectOrDefault(call, call.arguments["POINTER"]));
  const uint64_t word = TRY(wordOperand(call, operand));
  const std::vector<ObjectView> views = viewObjects(runtime, word, depth, kMostObjectsShown);
  const std::optional<WordMeaning> meaning = meaningOf(runtime, views.front().identity);
  if (meaning && !call.reply.isJson()) {
    call.reply.text().line(Style::Strong, "{} is {}", Address(word), meaning->description);
    Table table;
    addAllocationRow(table, views.front());
    table.write(call.reply.text());
    // A selector or a stack slot is no object, whatever else is unknown of it.
    const bool mayBeObject = meaning->what == WordMeaning::What::Global ||
                             meaning->what == WordMeaning::What::Interior || meaning->what == WordMeaning::What::Buffer;
    if (const Identity& object = views.front().identity; mayBeObject && object.kind == ObjectKind::Unknown)
      call.reply.text().line(Style::Caution, "Whether it is an object is unknown: {}", object.reason);
    return Status::Answered;
  }
  if (!meaning && !runtime.process().hasRun() && views.front().identity.kind == ObjectKind::Invalid)
    call.reply.note("the target is a binary that has never run; an address from a process needs its core");
  for (const ObjectView& view : views) addNotes(call.reply, view);
  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    const auto write = [&](const ObjectView& view) { writeJson(json, view); };
    writeJson(json, views.front(), meaning);
    if (depth != 0) json.objects("referenced", std::span(views).subspan(1), write);
    return Status::Answered;
  }
  for (const ObjectView& view : views) {
    if (&view != views.data()) call.reply.text().endLine();
    writeText(call.reply.text(), view);
  }
  return Status::Answered;
}

constexpr std::array kObjectParameters{
    Parameter::optional("POINTER", ValueType::Object, "Any word. Left out: the receiver of the send at hand, or self"),
    Parameter::option("--depth", "NUMBER", ValueType::Number, "Also show the objects within this many references"),
};

}  // namespace

const Command kObjectCommand{"object", "Say what any word is, and what the object holds", "object 0x6000012058a0",
                             kObjectParameters, runObject};

}  // namespace objc_isa
