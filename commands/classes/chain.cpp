#include "runtime-model/analysis/classes/chain.h"

#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/framework/send_operands.h"
#include "commands/output/chain_diagram.h"
#include "commands/output/common.h"
#include "commands/output/problems.h"
#include "commands/pictures/deliver.h"

namespace objc_isa {
namespace {

void writeJson(JsonWriter& json, const Process& process, const Identity& object, const Chain& chain) {
  const auto node = [&](const ChainNode& each, std::string_view kind) {
    json.object([&] {
      json.field("kind", kind);
      nameField(json, "name", each.cls.name);
      json.field("address", each.cls.address);
      json.field("isa", each.links ? knownAddress(process, each.links->isa) : std::nullopt);
      json.field("superclass", each.links ? knownAddress(process, each.links->superclass) : std::nullopt);
    });
  };
  json.array("nodes", [&] {
    if (isInstanceOf(object, chain)) {
      json.object([&] {
        json.field("kind", object.tagged ? "tagged" : "instance");
        json.field("address", object.address);
        json.field("isa", object.classAddress);
      });
    }
    for (const Chain::Row& row : chain.rows) {
      node(row.cls, "class");
      if (row.metaclass) node(*row.metaclass, "metaclass");
    }
  });
  if (chain.awaited) nameField(json, "awaits", chain.awaited->name);
  if (chain.external != nullptr) json.field("continues_in", chain.external->label());
}

void writeChainVerdict(TextWriter& text, const Chain& chain) {
  const Verification& verification = chain.verification;
  if (!verification.problems.empty())
    return text.line(Style::Bad, "✗ The chain has {}.", counted(verification.problems.size(), "problem"));
  if (verification.change) return text.line(Style::Caution, "The chain may be half changed.");
  if (chain.awaited) {
    return text.line(Style::Strong, "The chain stops short until Swift first uses the class, and links it to {}.",
                     chain.awaited->name.empty() ? "its superclass" : chain.awaited->label());
  }
  if (verification.incomplete != 0) return text.line(Style::Strong, "The part of the chain that can be read is whole.");
  if (chain.external == nullptr) return text.line(Style::Strong, "✓ The chain is whole.");
  if (!chain.rows.empty())
    return text.line(Style::Strong, "✓ The chain is whole as far as {}.", chain.external->label());
  text.line(Style::Caution, "Unknown: the chain starts in {}: supply that with --images",
            chain.external->libraryName());
}

OrError<Status> drawPicture(const Invocation& call, std::optional<Address> instance, const Chain& chain) {
  for (const Problem& problem : chain.verification.causesFirst())
    call.reply.note(fmt::format("{}: {}", problem.cls.label(), problem.message));
  call.reply.noteAll(chain.verification.unchecked);
  if (const auto& change = chain.verification.change) call.reply.note(*change + ", so the links are unsettled");
  return deliverPicture(call, chainGraph(instance, chain), toChainSvg);
}

OrError<Status> runChain(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const std::string operand = TRY(objectOrDefault(call, call.arguments["OBJECT"]));
  const Chain chain = buildChain(runtime, nonMetaClass(runtime, TRY(classOperand(call, operand))));
  const Identity object = identify(runtime, TRY(wordOperand(call, operand)));
  const Verification& verification = chain.verification;
  if (object.isa && !object.reason.empty() && object.cls && !object.cls->isMeta())
    call.reply.note("the object is suspect: " + object.reason);

  const auto instance = isInstanceOf(object, chain) ? std::optional(object.address) : std::nullopt;
  if (TRY(wantsPicture(call))) return drawPicture(call, instance, chain);

  if (call.reply.isJson()) {
    writeJson(call.reply.json(), runtime.process(), object, chain);
  } else {
    TextWriter& text = call.reply.text();
    writeChainVerdict(text, chain);
    if (!chain.rows.empty()) {
      text.endLine();
      drawChain(text, instance, chain);
    }
    if (!verification.problems.empty() || verification.change) text.endLine();
  }
  writeProblems(call.reply, runtime, verification);
  return Status::Answered;
}

constexpr std::array kChainParameters{
    Parameter::optional("OBJECT", ValueType::Object,
                        "An object, a class or a metaclass. Left out: the receiver at hand, or self"),
    kSvgParameter, kDotParameter, kPictureFileParameter, kForceParameter};

}  // namespace

const Command kChainCommand{"chain", "Draw and check the isa and superclass links up to the root", "chain Son",
                            kChainParameters, runChain};

}  // namespace objc_isa
