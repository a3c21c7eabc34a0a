#include "commands/output/common.h"
#include "commands/output/prediction.h"

namespace objc_isa {
namespace {

std::string_view nameOf(Outcome outcome) {
  switch (outcome) {
  case Outcome::Method: return "method";
  case Outcome::Resolver: return "resolver";
  case Outcome::Forward: return "forward";
  case Outcome::Nil: return "nil";
  case Outcome::Crash: return "crash";
  case Outcome::Unknown: break;
  }
  return "unknown";
}

void writeImplementation(JsonWriter& json, const Runtime& runtime, const Implementation& implementation) {
  json.field("method", methodName(runtime, implementation));
  json.field("imp", implementation.method.imp);
  imageField(json, runtime.process().imageContaining(implementation.method.imp));
}

void writeStep(JsonWriter& json, const CacheStep& step) {
  json.field("step", "cache");
  classFields(json, step.cls);
  json.field("hit", step.fault ? std::nullopt : std::optional(step.probe.hit));
  if (!step.cache) return;
  json.field("capacity", step.cache->capacity());
  if (step.cache->kind() == Cache::Kind::Constant) json.field("constant", true);
  json.objects("probed", step.probe.visited, [&](const CacheEntry& entry) {
    json.field("slot", entry.slot);
    json.field("sel", entry.selector);
  });
}

void writeStep(JsonWriter& json, const ListStep& step) {
  json.field("step", "lists");
  classFields(json, step.cls);
  json.field("found", step.searched.fault ? std::nullopt : std::optional(step.found));
}

void writeAnswer(JsonWriter& json, const Runtime& runtime, const Prediction& prediction) {
  json.field("outcome", nameOf(prediction.outcome));
  if (!prediction.reason.empty()) json.field("reason", prediction.reason);
  json.field("imp", prediction.outcome == Outcome::Unknown ? std::nullopt : prediction.imp);
  if (prediction.outcome != Outcome::Method || !prediction.imp) return;
  const CodeLocation code = locateCode(runtime, *prediction.imp);
  const std::optional<Implementation>& winner = prediction.winner;
  json.field("method", winner ? std::optional(methodName(runtime, *winner)) : std::nullopt);
  json.field("symbol", code.symbol.empty() ? std::nullopt : std::optional(code.symbol));
  imageField(json, code.image);
  if (winner) writeSwizzle(json, prediction.compiled);
  if (prediction.returnsClass) classField(json, "returns", prediction.returnsClass);
}

}  // namespace

void writeSwizzle(JsonWriter& json, const CompiledImp& compiled) {
  if (compiled.isChanged != false) json.field("swizzled", compiled.isChanged);
  if (compiled.original) json.field("original_imp", compiled.original);
}

void writePredictionJson(JsonWriter& json, const Runtime& runtime, const Send& send, const Prediction& prediction) {
  writeAnswer(json, runtime, prediction);
  json.field("cache_hit", prediction.cacheHit);
  json.field("slot", prediction.slot);
  if (prediction.slotClass) json.field("slot_class", prediction.slotClass->address);
  if (prediction.newCapacity) json.field("new_capacity", prediction.newCapacity);
  json.field("receiver", send.isToAnyInstance() ? std::nullopt : std::optional(send.receiver.address));
  json.field("receiver_kind", nameOf(send.receiver.kind));
  json.field("selector", send.selector);
  json.field("selector_address",
             prediction.selector.address ? std::optional(prediction.selector.address) : std::nullopt);

  json.objects("trace", prediction.trace,
               [&](const auto& step) { std::visit([&](const auto& each) { writeStep(json, each); }, step); });
  json.objects("shadows", prediction.shadowed,
               [&](const Implementation& each) { writeImplementation(json, runtime, each); });
  std::vector<Prelude> preludes = prediction.initializers;
  preludes.insert(preludes.end(), prediction.resolvers.begin(), prediction.resolvers.end());
  json.objects("runs_first", preludes, [&](const Prelude& prelude) {
    nameField(json, "class", prelude.sentTo.name);
    writeImplementation(json, runtime, prelude.implementation);
  });
  json.field("cache_disagrees", prediction.cacheDisagrees);
  if (prediction.overruled) {
    json.key("lists_say");
    json.object([&] { writeImplementation(json, runtime, *prediction.overruled); });
  }
}

}  // namespace objc_isa
