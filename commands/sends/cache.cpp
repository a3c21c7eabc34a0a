#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/output/common.h"
#include "runtime-model/analysis/dispatch/cache_view.h"

namespace objc_isa {
namespace {

void writeJson(JsonWriter& json, const CacheView& view) {
  const Cache& cache = view.cache;
  classFields(json, view.cls);
  json.field("capacity", cache.capacity());
  json.field("occupied", cache.occupied());
  json.field("buckets", cache.buckets());
  json.field("constant", cache.kind() == Cache::Kind::Constant);
  json.field("disguised", cache.kind() == Cache::Kind::Disguised);
  if (view.fallback) classField(json, "fallback", view.fallback);
  json.objects("entries", view.entries, [&](const ViewedEntry& viewed) {
    json.field("slot", viewed.entry.slot);
    json.field("selector", viewed.selector);
    json.field("selector_address", viewed.entry.selector);
    json.field("imp", viewed.entry.imp);
    json.field("forward", viewed.forwards);
    json.field("method", viewed.listed && viewed.listed->method.imp == viewed.entry.imp
                             ? std::optional(viewed.listedName)
                             : std::nullopt);
    json.field("agrees_with_lists", viewed.agrees);
  });
}

std::string meaningOf(const ViewedEntry& viewed) {
  const std::string listed = viewed.listed ? viewed.listedName : "no method";
  if (viewed.agrees == false) return "disagrees with the lists, which have " + listed;
  if (viewed.forwards == true) return "forwards";
  if (viewed.agrees != true) return viewed.code;
  return viewed.swizzle.empty() ? listed : fmt::format("{}, {}", listed, viewed.swizzle);
}

void writeText(TextWriter& text, const Class& cls, const CacheView& view) {
  const Cache& cache = view.cache;
  text.write(view.cls.label(), Style::Strong);
  if (!cls.isRealized()) return text.line(" is not realized, so nothing is cached");
  if (cache.kind() == Cache::Kind::Disguised)
    return text.line(" has a constant cache, which answers nothing until +initialize has run");
  if (cache.capacity() == 0) return text.line(" has nothing cached");
  text.write(
      fmt::format(": {} of {} used, at {}", cache.occupied(), counted(cache.capacity(), "slot"), cache.buckets()));
  if (view.fallback) text.write("; constant, falling back on " + view.fallback->label());
  text.endLine();

  Table table;
  if (!view.entries.empty()) table.add({"slot", "hash", "selector", "IMP", ""}, Style::Faint);
  for (const ViewedEntry& viewed : view.entries) {
    const CacheEntry& entry = viewed.entry;
    table.add(
        {fmt::to_string(entry.slot), fmt::to_string(cache.homeSlot(entry.selector)),
         viewed.selector ? std::string(*viewed.selector) : entry.selector.text(), entry.imp.text(), meaningOf(viewed)},
        viewed.agrees == false ? Style::Bad : Style::Plain);
  }
  table.write(text);
}

OrError<Status> runCache(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const Class named = TRY(readableClassOperand(call, call.arguments.required("CLASS")));
  const auto cls = call.arguments["--meta"] && !named.isMeta() ? Class::read(runtime, named.isa()) : named;
  const auto view = cls ? viewCache(*cls) : cls.failure();
  if (!view) return Error::notFound("cannot read the cache: {}", runtime.process().explain(view.failure()));
  call.reply.noteAll(view->notes);
  call.reply.isJson() ? writeJson(call.reply.json(), *view) : writeText(call.reply.text(), *cls, *view);
  return Status::Answered;
}

constexpr std::array kCacheParameters{
    Parameter::required("CLASS", ValueType::Object, "A class, a metaclass or an instance"),
    Parameter::flag("--meta", "Show the metaclass's cache, which holds the class methods"),
};

}  // namespace

const Command kCacheCommand{"cache", "Show a class's method cache", "cache Son", kCacheParameters, runCache};

}  // namespace objc_isa
