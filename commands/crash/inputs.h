// From a file, standard input or the open target to a diagnosis.
#pragma once

#include "commands/framework/session.h"
#include "runtime-model/analysis/crash/diagnosis.h"
#include "runtime-model/analysis/crash/report_binaries.h"
#include "runtime-model/process/sources/formats.h"

namespace objc_isa::crash {

struct Answer {
  Diagnosis diagnosis;
  std::optional<uint64_t> thread;
  std::optional<uint64_t> faultAddress;
  Annotations annotations;
  std::vector<std::string> notes;
};

// One for each report in a file, and at least one.
using Answers = std::vector<Answer>;

// `thread` counts from 1. Without it, the thread that crashed.
OrError<Answers> examineTarget(Session& session, std::optional<size_t> thread);

// Whether some thread of the session's target has faulted, trapped or aborted.
bool hasCrashed(Session& session);

// Each thread of ours has one, since neither a Process nor a FileFinder can be shared.
class Examiner {
public:
  Examiner(TargetOptions options, std::optional<size_t> thread);

  // A report or a core, told apart by content.
  OrError<Answers> file(const std::string& path);
  // To search a folder of minidumps for the images of each would take time by the square of their number.
  void expectMany() { sharedSearch_ = SearchPaths::of(options_.files().images); }
  OrError<Answers> standardInput(Host& host);

private:
  OrError<Answers> report(std::string_view name, std::string_view bytes);
  OrError<Answers> core(const std::string& path, FileContent content) const;

  TargetOptions options_;
  std::optional<size_t> thread_;
  std::optional<ReportBinaries> binaries_;
  std::string buffer_;
  std::optional<SearchPaths> sharedSearch_;
};

}  // namespace objc_isa::crash
