#include "commands/framework/command_table.h"
#include "commands/heap/heap_command.h"
#include "commands/heap/link_output.h"
#include "runtime-model/analysis/heap/referrers.h"

namespace objc_isa {
namespace {

void writePathText(TextWriter& text, const Referrers& found, Address object, bool isPartial) {
  if (found.path.empty() && isPartial) return text.heading("What keeps it alive is unknown");
  if (found.path.empty()) {
    text.heading("No root keeps it alive");
    text.line("  Nothing that was searched leads to it; `leaks` shows what owns it.");
    return;
  }
  Table table = linkTable(found.path);
  table.add({found.path.size() == found.pathLength ? object.text() : "…", withSugar(found.label)});
  table.writeSection(text, found.isPathStrong
                               ? "Shortest strong path from a root"
                               : "Shortest possible path from a root: not every step is known to be strong");
}

OrError<Status> runRefs(const Invocation& call) {
  const Runtime& runtime = *TRY(runtimeWithHeap(call.session));
  const Identity object = identify(runtime, TRY(wordOperand(call, call.arguments.required("POINTER"))));
  const bool isPicture = TRY(wantsPicture(call));
  if (object.kind == ObjectKind::Nil || object.tagged)
    return Error::badInput("{:#x} is {}, which has no address to point to", object.word, describe(object));
  const ReferrerQuery query{!call.arguments["--no-path"] && object.kind == ObjectKind::Instance, followingOption(call),
                            call.arguments.limit()};

  const Heap heap(runtime);
  Referrers found = findReferrers(heap, object, query);
  call.reply.noteAll(found.limits);
  call.reply.noteAll(found.notes);
  const size_t count = found.links.size();
  const std::optional<std::string> partial = whyPartial(heap);
  call.reply.shorten(found.links, query.limit, "references");
  if (found.path.size() < found.pathLength) call.reply.noteLimit(query.limit, "steps");

  if (isPicture) {
    std::vector<HeapLink> drawn = found.path;
    if (found.cycle) drawn.insert(drawn.end(), found.cycle->edges.begin(), found.cycle->edges.end());
    drawn.insert(drawn.end(), found.links.begin(), found.links.end());
    return deliverPicture(call, graphOfLinks(drawn, withSugar(found.label)), toColumnSvg);
  }
  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    json.field("address", object.address);
    json.field("kind", nameOf(object.kind));
    json.count("count", count);
    json.field("complete", !partial);
    writeLinks(json, "references", found.links);
    if (!query.wantsPath) return Status::Answered;
    json.count("path_length", found.pathLength);
    writeLinks(json, "path", found.path);
    json.field("path_is_strong", found.path.empty() ? std::nullopt : std::optional(found.isPathStrong));
    json.object("cycle", found.cycle, [&](const RetainCycle& cycle) { writeCycle(json, cycle); });
    return Status::Answered;
  }
  TextWriter& text = call.reply.text();
  writeVerdict(text,
               fmt::format("{} to {}, which is {}{}", counted(count, "reference"), object.address, describe(object),
                           object.reason.empty() ? "" : ": " + object.reason),
               partial, "reference", count);
  linkTable(found.links).write(text);
  if (query.wantsPath) writePathText(text, found, object.address, partial.has_value());
  if (found.cycle) {
    cycleTable(*found.cycle).writeSection(text, "It is in a retain cycle");
    writeNextForCode(text, runtime, std::array<const RetainCycle*, 1>{&*found.cycle});
  }
  return Status::Answered;
}

constexpr std::array kRefsParameters{
    Parameter::required("POINTER", ValueType::Object, "An object, live or freed"),
    kUnmanagedParameter,
    Parameter::flag("--no-path", "Do not look for a path from a root"),
    Parameter::limit("1000"),
    kSvgParameter,
    kDotParameter,
    kPictureFileParameter,
    kForceParameter,
};

}  // namespace

const Command kRefsCommand{"refs", "Say who points to an object, and what keeps it alive", "refs 0x6000012058a0",
                           kRefsParameters, runRefs};

}  // namespace objc_isa
