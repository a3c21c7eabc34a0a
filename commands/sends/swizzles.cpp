#include "runtime-model/analysis/heap/swizzles.h"

#include <set>

#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/framework/send_operands.h"
#include "commands/output/common.h"
#include "commands/output/symbols.h"

namespace objc_isa {
namespace {

struct SwizzleWords {
  std::string_view kind, heading, original;
};

SwizzleWords wordsFor(const Swizzle& swizzle) {
  switch (swizzle.kind) {
  case Swizzle::Kind::Replaced: return {"replaced", "Replaced", "was"};
  case Swizzle::Kind::Exchanged: return {"exchanged", "Exchanged", "was"};
  case Swizzle::Kind::Added: return {"added", "Added at run time", "hides"};
  case Swizzle::Kind::Shadowed: break;
  }
  return {"shadowed", "Shadowed by a category", "hides"};
}

void writeSwizzlesJson(JsonWriter& json, const Swizzles& swizzles, bool hasObjects) {
  json.field("complete", swizzles.isComplete);
  json.objects("methods", swizzles.methods, [&](const Swizzle& each) {
    const auto& [owner, depth, method, list] = each.method;
    const Symbol& now = each.code;
    json.field("kind", wordsFor(each).kind);
    json.field("method", each.name);
    nameField(json, "class", owner.name);
    json.field("meta", owner.isMeta);
    json.field("selector", method.selector);
    json.field("imp", method.imp);
    nameField(json, "symbol", now.offset() == 0 ? now.name : "");
    imageField(json, now.image);
    if (now.address != method.imp) json.field("block_code", now.address);
    if (each.original || each.kind != Swizzle::Kind::Added) json.field("original_imp", each.original);
    if (each.original) nameField(json, "original_symbol", each.originalCode.name);
    if (each.kind == Swizzle::Kind::Exchanged) json.field("exchanged_with", each.exchangedWith);
    json.field("basis", each.basis);
  });
  if (!hasObjects) return;
  json.objects("objects", swizzles.objects, [&](const SwappedObject& each) {
    json.field("address", each.address);
    nameField(json, "class", each.cls.name);
    nameField(json, "original_class", each.original.name);
    json.field("kvo", each.isKvo);
    json.field("disguised", each.isDisguised);
  });
}

void writeSwizzlesHeading(TextWriter& text, const Swizzles& swizzles, const std::optional<std::string>& pattern) {
  if (swizzles.classesChecked == 0 && pattern)
    return text.line(Style::Caution, "No class in use matches {}; for a selector, use --selector", *pattern);
  std::set<std::string_view> methods;  // One may be swizzled and shadow another too.
  for (const Swizzle& each : swizzles.methods) methods.insert(each.name);
  std::string heading = countFound(methods.size(), "changed method", swizzles.isComplete);
  if (swizzles.methods.empty())
    heading = swizzles.isComplete ? "No changed methods" : "No change in the methods that could be checked";
  if (!swizzles.objects.empty())
    heading +=
        ", and " + counted(swizzles.objects.size(), "object with a swapped class", "objects with swapped classes");
  text.line(Style::Strong, "{}", heading);
}

void writeSwizzlesText(TextWriter& text, const Swizzles& swizzles) {
  Table table;
  std::string_view heading;  // The methods come sorted by kind.
  for (const Swizzle& each : swizzles.methods) {
    if (const auto next = wordsFor(each).heading; next != heading)
      std::exchange(table, Table()).writeSection(text, std::exchange(heading, next));
    const Address imp = each.method.method.imp;
    table.add(
        {each.name, "runs",
         (each.code.address == imp ? "" : fmt::format("{}, a block at ", imp)) + describeCode(each.code, each.name)});
    if (!each.original && each.kind == Swizzle::Kind::Added) continue;
    table.add({"", wordsFor(each).original,
               each.original ? describeCode(each.originalCode) : "unknown: supply its binary with --images"},
              Style::Faint);
  }
  table.writeSection(text, heading);

  Table objects;
  for (const SwappedObject& each : swizzles.objects) {
    objects.add({each.address.text(), each.cls.label(),
                 fmt::format("{} {}{}", each.isDisguised ? "was" : "perhaps was", each.original.label(),
                             each.isKvo ? ", until key-value observing" : "")});
  }
  objects.writeSection(text, "Swapped classes");
}

OrError<Swizzles> swizzlesOfMethod(const Invocation& call, const Runtime& runtime, const MethodName& method) {
  std::set<std::string_view> lineage;  // The method may be inherited.
  for (const Class& cls : Lineage::of(TRY(readableClassOperand(call, method.cls))).classes)
    lineage.insert(cls.ref().name);
  Swizzles swizzles = findSwizzles(
      runtime, [&](std::string_view name) { return lineage.contains(name); },
      std::bind_front(std::equal_to(), method.selector));
  std::erase_if(swizzles.methods,
                [&](const Swizzle& each) { return each.method.owner.isMeta != method.isClassMethod; });
  return swizzles;
}

OrError<Status> runSwizzles(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const auto& selector = call.arguments["--selector"];
  const auto& pattern = call.arguments["PATTERN"];
  const auto method = pattern ? parseMethodName(*pattern) : std::nullopt;
  Swizzles swizzles = method
                          ? TRY(swizzlesOfMethod(call, runtime, *method))
                          : findSwizzles(runtime, classPattern(call), selector ? matcherFor(*selector) : NameFilter());
  call.reply.noteAll(swizzles.notes);
  if (!call.reply.isJson()) writeSwizzlesHeading(call.reply.text(), swizzles, pattern);
  call.reply.shorten(swizzles.methods, call.arguments.limit(), "methods");
  call.reply.shorten(swizzles.objects, call.arguments.limit(), "objects");
  call.reply.isJson() ? writeSwizzlesJson(call.reply.json(), swizzles, !selector && !method)
                      : writeSwizzlesText(call.reply.text(), swizzles);
  return Status::Answered;
}

constexpr std::array kSwizzlesParameters{
    Parameter::optional("PATTERN", ValueType::Text,
                        "Part of a class's name, a pattern with * and ?, or -[Class selector]"),
    Parameter::option("--selector", "PATTERN", ValueType::Text,
                      "Only the methods whose selector matches, and no objects"),
    Parameter::limit("0"),
};

}  // namespace

const Command kSwizzlesCommand{"swizzles", "List the methods that were replaced, added or shadowed", "swizzles 'UI*'",
                               kSwizzlesParameters, runSwizzles};

}  // namespace objc_isa
