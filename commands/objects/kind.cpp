#include "runtime-model/analysis/classes/kind.h"

#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/output/common.h"

namespace objc_isa {
namespace {

std::string pathOf(const KindAnswer& answer) {
  std::string path;
  for (const ClassRef& cls : answer.compared) path += (path.empty() ? "" : " → ") + cls.label();
  return path;
}

std::string kindReason(const KindAnswer& answer, const ClassRef& asked) {
  if (answer.compared.empty()) return "";
  if (!answer.isaIsKindOf) return fmt::format("{} → ?", pathOf(answer));
  const std::string_view prefix = answer.isKindOf ? "" : "by the isa alone, ";
  return fmt::format("{}{} {} {}", prefix, pathOf(answer), *answer.isaIsKindOf ? "reaches" : "never reaches",
                     asked.label());
}

std::string memberReason(const KindAnswer& answer, const ClassRef& asked) {
  if (!answer.objectGetClass || !answer.objectGetClass->address) return "";
  const bool isSame = answer.objectGetClass->address == asked.address;
  return fmt::format("its isa is {}{}", answer.objectGetClass->label(), isSame ? "" : ", not " + asked.label());
}

std::string labelOf(const std::optional<ClassRef>& cls) {
  if (!cls) return "unknown";
  return cls->address ? cls->label() : "nil";
}

std::string_view classReason(const Identity& object, const KindAnswer& answer) {
  if (object.kind == ObjectKind::Nil) return "a message to nil returns zero";
  if (!answer.classMessage) return "";
  return object.self ? "+class returns self" : "-class returns the isa";
}

OrError<Status> runKind(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const Identity object = identify(runtime, TRY(wordOperand(call, call.arguments.required("OBJECT"))));
  if (!object.cls && (object.kind == ObjectKind::Invalid || object.kind == ObjectKind::Freed)) {
    return Error::notFound("{} is {}: {}", Address(object.word), describe(object), object.reason);
  }
  const ClassRef asked = refTo(runtime, TRY(classOperand(call, call.arguments.required("CLASS"))));
  const KindAnswer answer = checkKind(runtime, object, asked.address);
  call.reply.noteAll(answer.notes);

  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    json.field("is_kind_of", answer.isKindOf);
    json.field("is_member_of", answer.isMemberOf);
    json.field("is_kind_of_by_isa", answer.isaIsKindOf);
    classField(json, "asked", asked);
    classField(json, "class", answer.classMessage);
    classField(json, "object_get_class", answer.objectGetClass);
    json.objects("compared", answer.compared, [&](const ClassRef& cls) { classFields(json, cls); });
    json.field("reason", kindReason(answer, asked));
    return Status::Answered;
  }
  call.reply.text().line(Style::Strong, "{} is {}", Address(object.word), describe(object));
  Table table;
  table.add({"isKindOfClass:" + asked.label(), yesOrNo(answer.isKindOf), kindReason(answer, asked)});
  table.add({"isMemberOfClass:" + asked.label(), yesOrNo(answer.isMemberOf), memberReason(answer, asked)});
  table.add({"class", labelOf(answer.classMessage), std::string(classReason(object, answer))});
  table.add(
      {"object_getClass", labelOf(answer.objectGetClass), object.self ? "the isa of a class is a metaclass" : ""});
  table.write(call.reply.text());
  return Status::Answered;
}

constexpr std::array kKindParameters{
    Parameter::required("OBJECT", ValueType::Object, "The receiver; a class name means the class object"),
    Parameter::required("CLASS", ValueType::Object, "The class to ask about; a metaclass goes by its address"),
};

}  // namespace

const Command kKindCommand{"kind", "Answer isKindOfClass:, isMemberOfClass: and class, and say why",
                           "kind 0x6000012058a0 Father", kKindParameters, runKind};

}  // namespace objc_isa
