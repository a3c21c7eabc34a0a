#include "commands/framework/command_table.h"
#include "commands/output/findings.h"
#include "runtime-model/analysis/verify/layout_findings.h"
#include "runtime-model/analysis/verify/sample_checks.h"

namespace objc_isa {
namespace {

// Apple's own files: they say which OS build this is, and nothing about the user.
std::vector<std::pair<std::string_view, std::string>> systemFacts(const Runtime& runtime, const Detection& detection) {
  const Process& process = runtime.process();
  const Image* libobjc = runtime.libobjc().image();
  return {{"objc_isa", kProductVersion},
          {"objc4", detection.statedVersion ? detection.statedVersion->text() : "not stated"},
          {"variant", std::string(nameOf(runtime.abi().variant))},
          {"target", process.source().info().description},
          {"libobjc_uuid", libobjc != nullptr ? libobjc->uuid().text() : "none"},
          {"shared_cache_uuid", process.sharedCache() != nullptr ? process.sharedCache()->uuid().text() : "none"}};
}

OrError<Status> runDoctor(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  std::vector<Finding> findings = checkUp(runtime, *call.session.detection());
  if (runtime.process().hasRun()) findings.push_back(checkMalloc(runtime));
  const auto contradicted =
      static_cast<size_t>(std::ranges::count(findings, Standing::Contradicted, &Finding::standing));
  const auto facts = systemFacts(runtime, *call.session.detection());
  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    for (const auto& [name, value] : facts) json.field(name, value);
    json.count("contradicted", contradicted);
    writeFindings(json, findings);
  } else {
    TextWriter& text = call.reply.text();
    if (contradicted == 0) text.line(Style::Strong, "Nothing in this target contradicts objc-isa's layouts.");
    if (contradicted != 0)
      text.line(Style::Bad, "This target contradicts {} of objc-isa's assumptions. Please report it.", contradicted);
    Table table;
    for (const auto& [name, value] : facts) table.add({std::string(name), value});
    table.write(text);
    writeFindings(text, findings);
    text.endLine();
    text.line(Style::Faint,
              "This holds no names, paths, addresses or data of yours, so it is safe to paste into a bug report.");
  }
  return contradicted == 0 ? Status::Answered : Status::Negative;
}

}  // namespace

const Command kDoctorCommand{
    "doctor", "Test objc-isa's assumptions against the target, for a bug report", "doctor", {}, runDoctor};

}  // namespace objc_isa
