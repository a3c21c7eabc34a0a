#include "commands/framework/command_table.h"
#include "commands/heap/heap_command.h"
#include "commands/heap/link_output.h"
#include "runtime-model/objc/lineage.h"

namespace objc_isa {
namespace {

// An object stands for itself, and a class for its instances and its subclasses'.
OrError<std::function<bool(const HeapBlock&)>> blockFilter(const Invocation& call, const Heap& heap) {
  using Filter = std::function<bool(const HeapBlock&)>;
  const auto& operand = call.arguments["CLASS|POINTER"];
  if (!operand) return Filter();
  const Identity object = identify(heap.runtime, TRY(wordOperand(call, *operand)));
  const Address address = heap.runtime.abi().strip(object.word);
  if (object.kind == ObjectKind::Instance)
    return Filter([address](const HeapBlock& block) { return block.address == address; });
  if (object.kind == ObjectKind::Unknown)
    return Error::notFound("whether {} is in a cycle is unknown: {}", *operand, object.reason);
  if (object.kind != ObjectKind::Class)
    return Error::notFound("{} is {}, so it can be in no cycle", *operand, describe(object));
  Descent descent(heap.runtime, address);
  std::vector<bool> isWanted;
  for (const HeapClass& cls : heap.classes()) isWanted.push_back(descent.includes(cls.ref.address));
  return Filter([isWanted](const HeapBlock& block) { return isWanted[block.cls]; });
}

void writeShapesText(TextWriter& text, const Heap& heap, const RetainCycles& found,
                     const std::optional<std::string>& through) {
  const std::string verdict =
      fmt::format("{}{}{} among {}", found.count == 0 ? "No retain cycle" : counted(found.count, "retain cycle"),
                  found.shapeCount == found.count ? "" : fmt::format(" of {}", counted(found.shapeCount, "shape")),
                  through ? " through " + *through : "", counted(found.objects, "object"));
  writeVerdict(text, verdict, whyPartial(heap), "object", found.objects);
  const auto headings = distinctHeadings(found.shapes, [](const CycleShape& shape) { return stepsOf(shape.example); });
  std::vector<const RetainCycle*> cycles;
  for (size_t index = 0; const CycleShape& shape : found.shapes) {
    cycleTable(shape.example).writeSection(text, fmt::format("{} × {}", shape.count, headings[index++]));
    cycles.push_back(&shape.example);
  }
  writeNextForCode(text, heap.runtime, cycles);
}

OrError<Status> runCycles(const Invocation& call) {
  const Heap heap(*TRY(runtimeWithHeap(call.session)));
  const bool isPicture = TRY(wantsPicture(call));
  const uint64_t limit = call.arguments.limit();
  const bool isFolded = isPicture || !call.reply.isJson();
  const RetainCycles found =
      findRetainCycles(heap, {followingOption(call), TRY(blockFilter(call, heap)), limit, isFolded});
  call.reply.noteAll(found.notes);
  if ((isFolded ? found.shapeCount : found.count) > limit) call.reply.noteLimit(limit, isFolded ? "shapes" : "cycles");
  std::vector<HeapLink> drawn;
  for (const CycleShape& shape : found.shapes) {
    if (shape.example.length > shape.example.edges.size()) call.reply.noteLimit(limit, "edges of a cycle");
    if (isPicture) drawn.insert(drawn.end(), shape.example.edges.begin(), shape.example.edges.end());
  }
  if (std::ranges::any_of(found.cycles, [&](const RetainCycle& cycle) { return cycle.length > limit; }))
    call.reply.noteLimit(limit, "edges of a cycle");

  if (isPicture) return deliverPicture(call, graphOfLinks(drawn, "…"), toColumnSvg);
  if (isFolded) {
    writeShapesText(call.reply.text(), heap, found, call.arguments["CLASS|POINTER"]);
    return Status::Answered;
  }
  JsonWriter& json = call.reply.json();
  json.count("objects", found.objects);
  json.count("count", found.count);
  json.field("complete", !whyPartial(heap));
  json.objects("cycles", found.cycles, [&](const RetainCycle& cycle) {
    json.field("description", describeCycle(cycle));
    writeCycle(json, cycle);
  });
  return Status::Answered;
}

constexpr std::array kCyclesParameters{
    Parameter::optional("CLASS|POINTER", ValueType::Object,
                        "Only the cycles through its instances, or through this object"),
    kUnmanagedParameter,
    Parameter::limit("100"),
    kSvgParameter,
    kDotParameter,
    kPictureFileParameter,
    kForceParameter,
};

}  // namespace

const Command kCyclesCommand{"cycles", "Find retain cycles", "cycles FeedController", kCyclesParameters, runCycles};

}  // namespace objc_isa
