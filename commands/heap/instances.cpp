#include <unordered_set>

#include "commands/framework/command_table.h"
#include "commands/heap/heap_command.h"
#include "runtime-model/objc/lineage.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {
namespace {

struct WantedClasses {
  std::unordered_set<Address> addresses;
  std::string label;
};

// A variable's path or a Swift class's name may look like a pattern, so it is one only if it is nothing else.
OrError<WantedClasses> wantedClasses(const Invocation& call, const Runtime& runtime) {
  const std::string_view operand = call.arguments.required("CLASS");
  const auto one = classOperand(call, operand);
  if (one) return WantedClasses{{*one}, refTo(runtime, *one).label()};
  if (!hasWildcard(operand)) return one.failure();
  const NameFilter matches = matcherFor(std::string(operand));
  WantedClasses wanted;
  for (const ListedClass& listed : runtime.classes().all().classes) {
    if (matches(listed.name)) wanted.addresses.insert(listed.address);
  }
  if (wanted.addresses.empty()) return Error::notFound("no class matches {}", operand);
  wanted.label = fmt::format("{} matching {}", counted(wanted.addresses.size(), "class", "classes"), operand);
  return wanted;
}

OrError<Status> runInstances(const Invocation& call) {
  const Runtime& runtime = *TRY(runtimeWithHeap(call.session));
  const WantedClasses wanted = TRY(wantedClasses(call, runtime));
  const bool isExact = call.arguments["--exact"].has_value();

  const Heap heap(runtime);
  Descent descent(runtime);
  for (const Address address : wanted.addresses) descent.addAncestor(address);
  std::vector<HeapBlock> instances = heap.instancesWhere([&](const HeapClass& cls) {
    if (wanted.addresses.contains(cls.ref.address)) return true;
    // To the program, an observed object is still of its own class.
    if (isExact) return wanted.addresses.contains(cls.superclass) && isKvoSubclass(cls.ref.name);
    return descent.includes(cls.superclass);
  });
  call.reply.noteAll(notesOnCount(heap));
  const bool isExactCount = !heap.survey() || heap.survey()->isExact;
  if (!isExactCount &&
      std::ranges::any_of(instances, [](const HeapBlock& each) { return each.kind == HeapBlock::Kind::Raw; }))
    call.reply.note("some have a raw isa, which a stray class pointer or a freed object can imitate");
  const size_t count = instances.size();
  call.reply.shorten(instances, call.arguments.limit(), "instances");

  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    json.count("count", count);
    json.field("complete", !whyPartial(heap));
    json.field("basis", isExactCount ? "allocator" : "scan");
    json.objects("instances", instances, [&](const HeapBlock& instance) {
      json.field("address", instance.address);
      nameField(json, "class", heap.classOf(instance).ref.name);
    });
    return Status::Answered;
  }
  TextWriter& text = call.reply.text();
  const std::string_view below = wanted.addresses.size() == 1 ? " and its subclasses" : " and their subclasses";
  writeVerdict(text,
               fmt::format("{} of {}{}{}", counted(count, "instance"), wanted.label, isExact ? "" : below,
                           isExactCount ? "" : " (an estimate)"),
               whyPartial(heap), "instance", count);
  for (const HeapBlock& each : instances)
    text.line("  {}  {}", each.address, withSugar(summarize(runtime, each.address.value())));
  return Status::Answered;
}

constexpr std::array kInstancesParameters{
    Parameter::required("CLASS", ValueType::Object, "A class, one of its instances, or a pattern with * and ?"),
    Parameter::flag("--exact", "Leave out instances of subclasses"),
    Parameter::limit("1000"),
};

}  // namespace

const Command kInstancesCommand{"instances", "List the instances of a class", "instances UIViewController",
                                kInstancesParameters, runInstances};

}  // namespace objc_isa
