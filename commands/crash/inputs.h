// From a file, standard input or the open target to a diagnosis.
#pragma once

#include "commands/framework/session.h"
#include "runtime-model/analysis/crash/diagnosis.h"
#include "runtime-model/analysis/crash/report_binaries.h"

namespace objc_isa::crash {

struct Answer {
  Diagnosis diagnosis;
  std::optional<uint64_t> thread;
  std::optional<uint64_t> faultAddress;
  std::vector<std::string> notes;
};

// `thread` counts from 1. Without it, the thread that crashed.
OrError<Answer> examineTarget(Session& session, std::optional<size_t> thread);

// Whether some thread of the session's target has faulted, trapped or aborted.
bool hasCrashed(Session& session);

// Each thread of ours has one, since neither a Process nor a FileFinder can be shared.
class Examiner {
public:
  Examiner(TargetOptions options, std::optional<size_t> thread);

  // A report or a core, told apart by content.
  OrError<Answer> file(const std::string& path);
  OrError<Answer> standardInput(Host& host);

private:
  OrError<Answer> report(std::string_view name, std::string_view bytes);
  OrError<Answer> core(const std::string& path) const;

  TargetOptions options_;
  std::optional<size_t> thread_;
  std::optional<ReportBinaries> binaries_;
  std::string buffer_;
};

}  // namespace objc_isa::crash
