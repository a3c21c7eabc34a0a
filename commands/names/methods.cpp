#include "runtime-model/analysis/names/methods.h"

#include "commands/framework/command_table.h"
#include "commands/output/common.h"
#include "runtime-model/objc/method_names.h"

namespace objc_isa {
namespace {

OrError<Status> runMethods(const Invocation& call) {
  const MethodPattern pattern = TRY(MethodPattern::parse(call.arguments.required("PATTERN")));
  const Runtime& runtime = *TRY(call.session.runtime());
  const FoundMethods found = findMethods(runtime, pattern, call.arguments.limit());
  if (found.fault) call.reply.note("there may be more, since " + runtime.process().explain(*found.fault));
  if (found.count > found.methods.size()) call.reply.noteLimit(found.methods.size(), "methods");

  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    json.count("count", found.count);
    json.objects("methods", found.methods, [&](const ShownMethod& method) {
      nameField(json, "class", method.owner.name);
      json.field("meta", method.owner.isMeta);
      json.field("category", method.category.empty() ? std::nullopt : std::optional(method.category));
      json.field("selector", method.selector);
      json.field("imp", method.imp);
      imageField(json, method.image);
    });
  } else {
    call.reply.text().line(Style::Strong, "{} for {}", countFound(found.count, "method", !found.fault),
                           call.arguments.required("PATTERN"));
    Table table;
    for (const ShownMethod& method : found.methods) {
      const std::string_view image = method.image != nullptr ? method.image->name() : "in no image";
      table.add({method.imp.text(), methodLabel(method.owner, method.category, method.selector),
                 fmt::format("{}{}", method.swizzle.empty() ? image : method.swizzle,
                             method.isOverridden ? ", overridden" : "")},
                method.isOverridden ? Style::Faint : Style::Plain);
    }
    table.write(call.reply.text());
  }
  return found.count != 0 ? Status::Answered : Status::Negative;
}

constexpr std::array kMethodsParameters{
    Parameter::required("PATTERN", ValueType::Selector,
                        "Part of a selector, or -[Class selector] with * and ?; case is ignored"),
    Parameter::limit("200"),
};

}  // namespace

const Command kMethodsCommand{"methods", "List who implements a selector, categories included",
                              "methods '-[UI* layout*]'", kMethodsParameters, runMethods};

}  // namespace objc_isa
