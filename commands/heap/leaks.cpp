#include "runtime-model/analysis/heap/leaks.h"

#include <fmt/ranges.h>

#include "commands/framework/command_table.h"
#include "commands/heap/heap_command.h"
#include "commands/heap/link_output.h"

namespace objc_isa {
namespace {

void writeLeaksJson(JsonWriter& json, const Leaks& leaks) {
  json.count("objects", leaks.objects);
  json.count("count", leaks.count);
  json.count("bytes", leaks.bytes);
  json.field("certain", leaks.isCertain);
  json.objects("groups", leaks.groups, [&](const LeakGroup& group) {
    json.field("description", group.description);
    json.count("owners", group.owners);
    json.count("count", group.instances);
    json.count("bytes", group.bytes);
    json.field("example", group.example);
    json.object("cycle", group.cycle, [&](const RetainCycle& cycle) { writeCycle(json, cycle); });
  });
  json.objects("leaks", leaks.leaks, [&](const Leak& leak) {
    json.field("address", leak.address);
    nameField(json, "class", leak.cls.name);
    json.count("bytes", leak.size);
    json.field("owner", leak.owner);
  });
}

void writeLeakGroup(TextWriter& text, const LeakGroup& group, std::string_view heading) {
  constexpr size_t kMostClassesNamed = 5;
  Table table;
  if (group.cycle) table = cycleTable(*group.cycle);
  if (!group.cycle) {
    table.add({group.example.text(),
               group.isPointedTo ? "held only from what it holds, by words of unknown ownership" : "nothing holds it"});
  }
  table.writeSection(text, fmt::format("{} bytes: {} × {}", group.bytes, group.owners, heading));
  if (group.instances == group.owners * (group.cycle ? group.cycle->length : 1)) return;
  std::vector<std::string> classes;
  for (const auto& [name, count] : std::span(group.classes).first(std::min(group.classes.size(), kMostClassesNamed)))
    classes.push_back(fmt::format("{} {}", count, withSugar(name)));
  if (classes.size() < group.classes.size()) classes.emplace_back("…");
  text.line("  in all: {}", fmt::join(classes, ", "));
}

void writeLeaksText(TextWriter& text, const Heap& heap, const Leaks& leaks) {
  const std::string objects = counted(leaks.objects, "object");
  const std::string_view have = leaks.count == 1 ? "has" : "have";
  writeVerdict(text,
               leaks.count == 0 ? "No leak was found among " + objects
                                : fmt::format("{} of {} {} leaked, keeping {} bytes", leaks.count, objects,
                                              leaks.isCertain ? have : "may have", leaks.bytes),
               whyPartial(heap), "object", leaks.objects);
  const auto headings = distinctHeadings(leaks.groups, [](const LeakGroup& group) {
    return group.cycle ? stepsOf(*group.cycle) : "such as " + group.example.text();
  });
  std::vector<const RetainCycle*> cycles;
  for (size_t index = 0; const LeakGroup& group : leaks.groups) {
    writeLeakGroup(text, group, headings[index++]);
    if (group.cycle) cycles.push_back(&*group.cycle);
  }
  writeNextForCode(text, heap.runtime, cycles);
  if (std::ranges::any_of(leaks.groups, [](const LeakGroup& group) { return !group.cycle && !group.isPointedTo; })) {
    text.endLine();
    text.line("Next: where nothing holds an object, look for a retain that has no release");
  }
}

OrError<Status> runLeaks(const Invocation& call) {
  const uint64_t limit = call.arguments.limit();
  const Heap heap(*TRY(runtimeWithHeap(call.session)));
  const Leaks leaks = TRY(findLeaks(heap, limit));
  call.reply.noteAll(leaks.notes);
  if (call.reply.isJson()) {
    if (leaks.count > limit) call.reply.noteLimit(limit, "leaks");
    writeLeaksJson(call.reply.json(), leaks);
    call.reply.json().field("complete", !whyPartial(heap));
    return Status::Answered;
  }
  if (leaks.groupCount > limit) call.reply.noteLimit(limit, "groups");
  writeLeaksText(call.reply.text(), heap, leaks);
  return Status::Answered;
}

constexpr std::array kLeaksParameters{Parameter::limit("100")};

}  // namespace

const Command kLeaksCommand{"leaks", "List the objects that no root keeps alive, by what owns them", "leaks",
                            kLeaksParameters, runLeaks};

}  // namespace objc_isa
