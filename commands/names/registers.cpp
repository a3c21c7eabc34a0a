#include "decoder/arch/registers.h"

#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/output/common.h"
#include "commands/output/symbols.h"

namespace objc_isa {
namespace {

struct RegisterRow {
  std::string_view name;
  Identity identity;
  std::optional<WordMeaning> meaning;

  bool isObject() const { return !meaning && identity.kind != ObjectKind::Invalid && (identity.cls || identity.self); }
  // Empty for what is only a number, as far as we can tell.
  std::string description() const {
    if (meaning) return meaning->description;
    if (identity.kind == ObjectKind::Invalid && identity.isa) return "no object: " + identity.reason;
    if (!isObject() && identity.kind == ObjectKind::Unknown && identity.isa) return "unknown: " + identity.reason;
    if (!isObject() && identity.kind != ObjectKind::Freed) return "";
    return describe(identity) + (identity.value ? ": " + identity.value->description : "");
  }
  std::string_view className() const {
    if (meaning) return meaning->cls ? meaning->cls->name : "";
    return isObject() && identity.cls ? identity.cls->ref().name : "";
  }
};

OrError<Status> runRegisters(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const Thread& thread = *TRY(threadInQuestion(call));
  std::vector<RegisterRow> rows;
  for (const std::string_view name : generalRegisters(runtime.abi().variant.cpu)) {
    const auto word = thread.registerValue(name);
    if (!word) continue;
    RegisterRow& row = rows.emplace_back(RegisterRow{name, identify(runtime, *word), {}});
    row.meaning = meaningOf(runtime, row.identity);
    // Any small odd number would pass for a tagged pointer on an Intel Mac.
    if (row.identity.kind == ObjectKind::Tagged && (*word >> 32) == 0) {
      row.identity = {};
      row.identity.word = *word;
    }
  }
  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    json.count("thread", thread.index + 1);
    json.objects("registers", rows, [&](const RegisterRow& row) {
      json.field("register", row.name);
      json.field("value", Address(row.identity.word));
      json.field("kind", nameOf(row.identity.kind));
      nameField(json, "class", row.className());
      if (row.meaning) meaningFields(json, *row.meaning);
    });
    return Status::Answered;
  }
  call.reply.text().line(Style::Strong, "Thread {} of {}", thread.index + 1, runtime.process().threads().size());
  Table table;
  for (const RegisterRow& row : rows) table.add({row.name, Address(row.identity.word).text(), row.description()});
  table.write(call.reply.text());
  return Status::Answered;
}

}  // namespace

const Command kRegistersCommand{
    "registers", "Say what each of a thread's registers holds", "registers --thread 2", {}, runRegisters};

}  // namespace objc_isa
