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

void writeMethod(JsonWriter& json, const NamedMethod& method) {
  json.field("method", method.name);
  json.field("imp", method.imp);
  imageField(json, method.code.image);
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

void writeAnswer(JsonWriter& json, const PredictionView& view) {
  const Prediction& prediction = view.prediction;
  json.field("outcome", nameOf(prediction.outcome));
  if (!prediction.reason.empty()) json.field("reason", prediction.reason);
  json.field("imp", prediction.outcome == Outcome::Unknown ? std::nullopt : prediction.imp);
  if (!view.winner) return;
  const auto& [name, imp, code, sentTo] = *view.winner;
  json.field("method", name.empty() ? std::nullopt : std::optional(name));
  json.field("symbol", code.name.empty() || code.offset() != 0 ? std::nullopt : std::optional(code.name));
  imageField(json, code.image);
  if (code.address != imp) json.field("block_code", code.address);
  if (prediction.winner) writeSwizzle(json, prediction.compiled);
  if (prediction.returnsClass) classField(json, "returns", prediction.returnsClass);
}

}  // namespace

void writeSwizzle(JsonWriter& json, const CompiledImp& compiled) {
  if (compiled.isChanged != false) json.field("swizzled", compiled.isChanged);
  if (compiled.original) json.field("original_imp", compiled.original);
}

void writePredictionJson(JsonWriter& json, const PredictionView& view) {
  const Send& send = view.send;
  const Prediction& prediction = view.prediction;
  writeAnswer(json, view);
  json.field("cache_hit", prediction.cacheHit);
  json.field("slot", prediction.slot);
  if (prediction.slotClass) json.field("slot_class", prediction.slotClass->address);
  if (prediction.newCapacity) json.field("new_capacity", prediction.newCapacity);
  json.field("receiver",
             send.isToAnyInstance() || send.isToExternalClass() ? std::nullopt : std::optional(send.receiver.address));
  json.field("receiver_kind", nameOf(send.receiver.kind));
  json.field("selector", send.selector);
  json.field("selector_address",
             prediction.selector.address ? std::optional(prediction.selector.address) : std::nullopt);

  json.objects("trace", prediction.trace,
               [&](const auto& step) { std::visit([&](const auto& each) { writeStep(json, each); }, step); });
  const auto write = [&](const NamedMethod& method) { writeMethod(json, method); };
  json.objects("shadows", view.shadowed, write);
  json.objects("runs_first", view.runsFirst, [&](const NamedMethod& method) {
    nameField(json, "class", method.sentTo.name);
    write(method);
  });
  if (view.forwarders) json.objects("forwarders", *view.forwarders, write);
  const std::optional<size_t> blocker = view.waitsFor ? view.waitsFor->thread : std::nullopt;
  json.field("waits_for_thread", blocker ? std::optional(static_cast<uint32_t>(*blocker + 1)) : std::nullopt);
  json.field("cache_disagrees", prediction.cacheDisagrees);
  if (view.overruled) json.object("lists_say", view.overruled, write);
}

}  // namespace objc_isa
