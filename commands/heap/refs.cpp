#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/heap/heap_command.h"
#include "commands/output/common.h"
#include "commands/pictures/deliver.h"
#include "commands/pictures/heap_graph.h"
#include "runtime-model/analysis/heap/referrers.h"

namespace objc_isa {
namespace {

void noteRoot(Reply& reply, const std::vector<HeapLink>& path) {
  if (path.empty()) return;
  if (path.front().kind == HeapLink::Kind::Global)
    reply.note("a global's ownership is not recorded: one that is not weak is taken to be strong");
  if (path.front().kind == HeapLink::Kind::Stack)
    reply.note("a word on a stack may be left over from code that is done");
}

void writePathText(TextWriter& text, std::span<const HeapLink> path, const Identity& object, Unmanaged unmanaged) {
  if (path.empty()) {
    text.heading("No strong path from a root was found");
    text.line("  It may be leaked (try `cycles`), or held by {}.",
              unmanaged == Unmanaged::Ignored ? "code without ARC (try --unmanaged)" : "memory that is no object");
    return;
  }
  Table table;
  addLinkRows(table, path);
  if (path.back().target == object.address)
    table.add({object.address.text(), object.cls ? object.cls->ref().label() : ""});
  table.writeSection(text, "Shortest strong path from a root");
}

OrError<Status> runRefs(const Invocation& call) {
  const Runtime& runtime = *TRY(runtimeWithHeap(call.session));
  const Identity object = identify(runtime, TRY(wordOperand(call, call.arguments.required("POINTER"))));
  const bool isPicture = TRY(wantsPicture(call));
  const uint64_t limit = call.arguments.limit();
  if (object.kind == ObjectKind::Nil || object.tagged)
    return Error::badInput("{:#x} is {}, which has no address to point to", object.word, describe(object));
  const Unmanaged unmanaged = call.arguments["--unmanaged"] ? Unmanaged::Followed : Unmanaged::Ignored;
  const bool wantsPath = !call.arguments["--no-path"] && object.kind == ObjectKind::Instance;

  const Heap heap(runtime);
  Referrers referrers(heap, runtime.abi().strip(object.word));
  const std::vector<HeapLink> path = wantsPath ? referrers.pathFromRoot(unmanaged) : std::vector<HeapLink>();
  call.reply.noteAll(referrers.gaps());
  noteRoot(call.reply, path);
  const std::span<const HeapLink> links = firstOf(referrers.links(), limit, call.reply, "references");
  const std::span<const HeapLink> steps = firstOf(path, limit, call.reply, "steps");

  if (isPicture) {
    std::vector<HeapLink> drawn(steps.begin(), steps.end());
    drawn.insert(drawn.end(), links.begin(), links.end());
    return deliverDot(call, graphOfLinks(runtime, drawn));
  }
  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    json.field("address", object.address);
    json.field("kind", nameOf(object.kind));
    json.count("count", referrers.links().size());
    writeLinks(json, "references", links);
    if (wantsPath) json.count("path_length", path.size());
    if (wantsPath) writeLinks(json, "path", steps);
    return Status::Answered;
  }
  TextWriter& text = call.reply.text();
  text.line(Style::Strong, "{} to {}, which is {}", counted(referrers.links().size(), "reference"), object.address,
            describe(object));
  Table table;
  addLinkRows(table, links);
  table.write(text);
  if (wantsPath) writePathText(text, steps, object, unmanaged);
  return Status::Answered;
}

constexpr std::array kRefsParameters{
    Parameter::required("POINTER", ValueType::Object, "An object, live or freed"),
    kUnmanagedParameter,
    Parameter::flag("--no-path", "Do not look for a path from a root"),
    Parameter::limit("1000"),
    kDotParameter,
    kPictureFileParameter,
    kForceParameter,
};

}  // namespace

const Command kRefsCommand{"refs", "Say who points to an object, and what keeps it alive", "refs 0x6000012058a0",
                           kRefsParameters, runRefs};

}  // namespace objc_isa
