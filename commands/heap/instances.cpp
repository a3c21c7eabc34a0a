#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/heap/heap_command.h"
#include "commands/output/common.h"
#include "runtime-model/objc/lineage.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {
namespace {

OrError<Status> runInstances(const Invocation& call) {
  const Runtime& runtime = *TRY(runtimeWithHeap(call.session));
  const ClassRef wanted = refTo(runtime, TRY(classOperand(call, call.arguments.required("CLASS"))));
  const uint64_t limit = call.arguments.limit();
  const bool isExact = call.arguments["--exact"].has_value();

  const Heap heap(runtime);
  Descent descent(runtime, wanted.address);
  const std::vector<Instance> instances = heap.instancesWhere([&](const HeapClass& cls) {
    if (cls.ref.address == wanted.address) return true;
    // To the program, an observed object is still of its own class.
    if (isExact) return cls.superclass == wanted.address && isKvoSubclass(cls.ref.name);
    return descent.includes(cls.superclass);
  });
  call.reply.noteAll(notesOnCount(heap));
  const bool isExactCount = !heap.survey() || heap.survey()->isExact;
  if (!isExactCount &&
      std::ranges::any_of(instances, [](const Instance& each) { return each.kind == HeapBlock::Kind::Raw; }))
    call.reply.note("some have a raw isa, which a stray class pointer or a freed object can imitate");
  const std::span<const Instance> shown = firstOf(instances, limit, call.reply, "instances");

  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    json.count("count", instances.size());
    json.field("basis", isExactCount ? "allocator" : "scan");
    json.objects("instances", shown, [&](const Instance& instance) {
      json.field("address", instance.address);
      nameField(json, "class", heap.classOf(instance).ref.name);
    });
    return Status::Answered;
  }
  TextWriter& text = call.reply.text();
  text.line(Style::Strong, "{} of {}{}", counted(instances.size(), "instance"), wanted.label(),
            isExact ? "" : " and its subclasses");
  for (const Instance& instance : shown) text.line("  {}", describeObject(runtime, instance.address.value()));
  return Status::Answered;
}

constexpr std::array kInstancesParameters{
    Parameter::required("CLASS", ValueType::Object, "A class, or one of its instances"),
    Parameter::flag("--exact", "Leave out instances of subclasses"),
    Parameter::limit("1000"),
};

}  // namespace

const Command kInstancesCommand{"instances", "List the instances of a class", "instances UIViewController",
                                kInstancesParameters, runInstances};

}  // namespace objc_isa
