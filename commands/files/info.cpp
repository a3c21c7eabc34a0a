#include "commands/files/summary.h"
#include "commands/framework/command_table.h"
#include "commands/output/common.h"
#include "commands/output/findings.h"
#include "decoder/objc/releases.h"
#include "runtime-model/analysis/verify/layout_findings.h"

namespace objc_isa {
namespace {

constexpr size_t kMissingShown = 10;

void writeJson(JsonWriter& json, const Runtime& runtime, const Detection& detection, const Evidence& evidence) {
  const Process& process = runtime.process();
  const Abi& abi = runtime.abi();
  json.field("target", process.source().info().description);
  json.field("variant", nameOf(abi.variant));
  json.field("objc4", detection.statedVersion ? std::optional(detection.statedVersion->text()) : std::nullopt);
  json.field("layouts_of", abi.version.text());
  json.field("rosetta", process.dyld() ? std::optional(process.dyld()->translated) : std::nullopt);
  writeFindings(json, evidence.findings);
  json.key("shared_cache");
  if (const SharedCache* cache = process.sharedCache()) {
    json.object([&] {
      json.field("address", cache->base());
      json.field("uuid", cache->uuid().text());
    });
  } else {
    json.value(std::nullopt);
  }
  json.objects("images", process.images(), [&](const Image& image) {
    json.field("path", image.path());
    json.field("address", image.address());
    json.field("uuid", image.uuid() ? std::optional(image.uuid().text()) : std::nullopt);
  });
  json.values("missing_files", evidence.missingFiles);
  json.values("lacks", evidence.lacks);
}

void writeText(TextWriter& text, const Runtime& runtime, const Detection& detection, const Evidence& evidence) {
  const Process& process = runtime.process();
  const Abi& abi = runtime.abi();
  const Version version =
      detection.versionBasis == Detection::Basis::User ? abi.version : detection.statedVersion.value_or(abi.version);
  const std::string_view doubt =
      detection.statedVersion || detection.versionBasis == Detection::Basis::User ? "" : "Probably like ";
  const std::string systems = version > newestVersion() ? "" : fmt::format(" ({})", releaseOf(version).systems);
  text.line(Style::Strong, "{}objc4-{}{} on {}", doubt, version.text(), systems, nameOf(abi.variant));

  Table facts;
  const bool isTranslated = process.dyld() && process.dyld()->translated;
  facts.add({"target", fmt::format("{}, with {}{}", process.source().info().description,
                                   counted(process.images().size(), "image"), isTranslated ? ", under Rosetta" : "")});
  if (const Image* libobjc = runtime.libobjc().image())
    facts.add({"libobjc", fmt::format("{}  UUID {}", libobjc->address(), libobjc->uuid().text())});
  const SharedCache* cache = process.sharedCache();
  facts.add({"shared cache",
             cache != nullptr ? fmt::format("{}  UUID {}", cache->base(), cache->uuid().text()) : "none found"});
  facts.write(text);

  writeFindings(text, evidence.findings);

  Table lacks;
  for (const std::string& lack : evidence.lacks) lacks.add({lack});
  lacks.writeSection(text, "The target lacks");
  Table missing;
  for (const std::string& file :
       std::span(evidence.missingFiles).first(std::min(evidence.missingFiles.size(), kMissingShown)))
    missing.add({file});
  if (evidence.missingFiles.size() > kMissingShown)
    missing.add({fmt::format("and {} more, which --json lists", evidence.missingFiles.size() - kMissingShown)});
  missing.writeSection(text, "Supply with --images");
}

OrError<Status> runInfo(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  // With no runtime to identify, what is left to say is the summary.
  if (!runtime.process().hasRun() && runtime.process().sharedCache() == nullptr) return summarizeTarget(call);
  const Detection& detection = *call.session.detection();
  const Evidence evidence = gatherEvidence(runtime, detection);
  if (call.reply.isJson()) {
    writeJson(call.reply.json(), runtime, detection, evidence);
  } else {
    writeText(call.reply.text(), runtime, detection, evidence);
  }
  return Status::Answered;
}

}  // namespace

const Command kInfoCommand{"info", "Say which runtime this is, why, and what the target lacks", "info", {}, runInfo};

}  // namespace objc_isa
