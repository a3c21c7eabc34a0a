#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/output/common.h"
#include "commands/output/problems.h"
#include "runtime-model/analysis/classes/chain.h"
#include "runtime-model/analysis/verify/clashes.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/lineage.h"

namespace objc_isa {
namespace {

// By name, so that a superclass in a missing library counts too.
void keepThoseAbove(const Runtime& runtime, Address cls, std::vector<Problem>& warnings) {
  std::unordered_set<std::string_view> names{refTo(runtime, cls).name};
  for (const Class& each : Lineage::of(runtime, cls).classes) names.insert(refTo(runtime, each.superclass()).name);
  std::erase_if(warnings, [&](const Problem& warning) { return !names.contains(warning.cls.name); });
}

void writeHeadline(TextWriter& text, const Verification& result, bool hasRun, size_t warnings) {
  const std::string verdict = result.problems.empty() ? "No problems" : counted(result.problems.size(), "problem");
  const std::string incomplete =
      result.incomplete != 0 ? fmt::format("; {} could be checked only in part", result.incomplete) : "";
  text.line(result.problems.empty() ? Style::Strong : Style::Bad, "{} in {}, with metaclasses{}{}{}", verdict,
            counted(result.checked, "class", "classes"), hasRun ? " and caches" : "", incomplete,
            warnings == 0 ? "" : "; " + counted(warnings, "warning"));
}

OrError<Status> runVerify(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  Verifier verifier(runtime);
  const bool hasRun = runtime.process().hasRun();
  std::vector<Problem> warnings = hasRun ? std::vector<Problem>() : findClashes(runtime);
  if (const auto& operand = call.arguments["OBJECT"]) {
    const Address cls = nonMetaClass(runtime, TRY(classOperand(call, *operand)));
    verifier.checkLineage(cls);
    keepThoseAbove(runtime, cls, warnings);
  } else {
    const ClassListing& listing = runtime.classes().all();
    for (size_t index = 0; index < listing.classes.size(); ++index) {
      if (index % 256 == 0) runtime.process().progress("Verifying classes", index, listing.classes.size());
      verifier.checkPair(listing.classes[index].address);
    }
    for (const Fault& fault : listing.faults) verifier.checkTable(fault);
  }

  const Verification result = verifier.settledResult();
  const bool isBlind = hasRun && result.checked == 0 && result.problems.empty();
  if (call.reply.isJson()) {
    call.reply.json().count("checked", result.checked);
    call.reply.json().count("incomplete", result.incomplete);
  } else if (isBlind) {
    call.reply.text().line(Style::Bad, "Nothing was checked: no class can be read");
  } else if (!result.change) {
    writeHeadline(call.reply.text(), result, hasRun, warnings.size());
  }
  writeProblems(call.reply, runtime, result);
  if (!hasRun) writeWarnings(call.reply, runtime.process(), "warnings", warnings);
  return result.problems.empty() && !isBlind ? Status::Answered : Status::Negative;
}

constexpr std::array kVerifyParameters{
    Parameter::optional("OBJECT", ValueType::Object, "An object or a class, to check only its chain")};

}  // namespace

const Command kVerifyCommand{"verify", "Check every invariant of the class graph and the caches", "verify",
                             kVerifyParameters, runVerify};

}  // namespace objc_isa
