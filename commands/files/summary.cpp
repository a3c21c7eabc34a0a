#include "commands/files/summary.h"

#include "commands/crash/answer_output.h"
#include "commands/framework/command_table.h"
#include "commands/output/common.h"
#include "decoder/reports/report.h"
#include "runtime-model/analysis/classes/inventory.h"
#include "runtime-model/analysis/verify/clashes.h"
#include "runtime-model/process/sources/formats.h"

namespace objc_isa {
namespace {

constexpr size_t kImagesShown = 12;
constexpr size_t kLibrariesNamed = 4;

void writeCounts(JsonWriter& json, const ImageInventory& counts) {
  json.count("class_count", counts.classes);
  json.count("category_count", counts.categories);
}

void writeSummary(JsonWriter& json, const Process& process, const Inventory& inventory) {
  const SourceInfo& source = process.source().info();
  json.field("target", source.description);
  json.field("has_run", source.hasRun);
  json.field("arch", source.cpu ? std::optional(nameOf(*source.cpu)) : std::nullopt);
  writeCounts(json, inventory.total);
  json.objects("images", inventory.images, [&](const ImageInventory& each) {
    json.field("path", each.image->path());
    json.field("address", each.image->address());
    json.field("uuid", each.image->uuid() ? std::optional(each.image->uuid().text()) : std::nullopt);
    json.field("supplied", each.image->listed().isSupplied);
    writeCounts(json, each);
  });
  json.values("missing_libraries", source.missingLibraries);
}

void writeSummary(TextWriter& text, const Process& process, const Inventory& inventory) {
  const SourceInfo& source = process.source().info();
  text.line(Style::Strong, "{} and {} in {}", counted(inventory.total.classes, "class", "classes"),
            counted(inventory.total.categories, "category", "categories"), source.description);
  Table images;
  for (const ImageInventory& each :
       std::span(inventory.images).first(std::min(inventory.images.size(), kImagesShown))) {
    images.add({std::string(each.image->name()), each.image->address().text(),
                each.classes != 0 ? counted(each.classes, "class", "classes") : "",
                each.categories != 0 ? counted(each.categories, "category", "categories") : "",
                each.image->listed().isSupplied ? "supplied, and not counted" : ""});
  }
  if (inventory.images.size() > kImagesShown)
    images.add({fmt::format("and {} more, which --json lists", inventory.images.size() - kImagesShown)});
  images.writeSection(text, "Images");

  if (source.missingLibraries.empty()) return;
  // Those that a superclass is likely to be in come first.
  std::vector<std::string_view> missing(source.missingLibraries.size());
  std::ranges::transform(source.missingLibraries, missing.begin(), lastPart);
  std::ranges::sort(missing, {}, [](std::string_view name) {
    return std::pair(name != "Foundation" && name != "UIKit" && name != "AppKit" && !name.starts_with("libobjc"), name);
  });
  const size_t more = missing.size() - std::min(missing.size(), kLibrariesNamed);
  missing.resize(missing.size() - more);
  text.heading("Linked but not here; --images follows classes into them");
  text.line("  {}{}", joinNames(missing), more == 0 ? "" : fmt::format(" and {} more, which --json lists", more));
}

// Nothing unless the target is a crash report, or a process that crashed.
std::optional<OrError<crash::Answers>> examineIfCrash(const Invocation& call) {
  const TargetOptions& options = call.session.options();
  if (isReportFile(options.path)) return crash::Examiner(options, call.thread).file(options.path);
  if (!call.session.runtime() || !crash::hasCrashed(call.session)) return std::nullopt;
  return crash::examineTarget(call.session, call.thread);
}

OrError<Status> runSummary(const Invocation& call) {
  if (const auto answer = call.arguments["--or-crash"] ? examineIfCrash(call) : std::nullopt) {
    crash::writeAnswers(call.reply, TRY(*answer));
    return Status::Answered;
  }
  return summarizeTarget(call);
}

constexpr std::array kSummaryParameters{
    Parameter::flag("--or-crash", "Explain a crash report or a crashed core instead, as `objc-isa FILE` does")};

}  // namespace

OrError<Status> summarizeTarget(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const Process& process = runtime.process();
  const Inventory inventory = takeInventory(runtime);
  const auto& version = call.session.detection()->statedVersion;
  // A whole system has many, and no reader can act on them.
  const bool isSystem =
      process.inSharedCache(process.images().size() != 0 ? process.images().begin()->address() : Address());
  const std::vector<Problem> warnings = process.hasRun() || isSystem ? std::vector<Problem>() : findClashes(runtime);
  if (inventory.fault) call.reply.note("some images are not counted: " + process.explain(*inventory.fault));
  if (call.reply.isJson()) {
    writeSummary(call.reply.json(), process, inventory);
    call.reply.json().field("objc4", version ? std::optional(version->text()) : std::nullopt);
    if (!process.hasRun() && !isSystem) call.reply.json().count("warning_count", warnings.size());
    return Status::Answered;
  }
  TextWriter& text = call.reply.text();
  writeSummary(text, process, inventory);
  text.endLine();
  if (version) text.line("The runtime is objc4-{}.", version->text());
  if (!warnings.empty())
    text.line(Style::Caution, "`verify` has {} of methods or classes that are defined twice.",
              counted(warnings.size(), "warning"));
  text.line("Next: {}", process.hasRun() ? "info, classes, object ADDRESS, dispatch RECEIVER SELECTOR, verify"
                                         : "classes, class NAME, dispatch '-[Class selector]', dump, verify");
  return Status::Answered;
}

const Command kSummaryCommand{"summary", "Say what a target is and what it holds", "summary -t MyApp.app",
                              kSummaryParameters, runSummary};

}  // namespace objc_isa
