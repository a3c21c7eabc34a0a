#include <thread>

#include "commands/crash/answer_output.h"
#include "commands/crash/many.h"
#include "commands/framework/command_table.h"
#include "runtime-model/process/sources/formats.h"

namespace objc_isa {
namespace {

constexpr size_t kMaxJobs = 256;

OrError<size_t> jobCount(const Arguments& arguments) {
  const std::optional<std::string>& given = arguments["--jobs"];
  if (!given) return std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMaxJobs);
  const size_t jobs = arguments.number("--jobs");
  if (jobs == 0 || jobs > kMaxJobs) return Error::badInput("--jobs {}: give a number from 1 to {}", *given, kMaxJobs);
  return jobs;
}

OrError<crash::Answers> examineOne(const Invocation& call, const std::vector<std::string>& paths) {
  Host& host = call.session.host();
  if (paths.empty() && (call.session.hasTarget() || !host.isShell()))
    return crash::examineTarget(call.session, call.thread);
  if (call.isInBatch && (paths.empty() || paths.front() == "-"))
    return Error::badInput("in a batch, crash needs a file or a target");
  crash::Examiner examiner(call.session.options(), call.thread);
  return paths.empty() || paths.front() == "-" ? examiner.standardInput(host) : examiner.file(paths.front());
}

OrError<Status> runCrash(const Invocation& call) {
  std::vector<std::string> paths = call.arguments.repeated("REPORT");
  if (const std::string& process = call.session.options().path; paths.empty() && isReportFile(process))
    paths.push_back(process);
  const size_t jobs = TRY(jobCount(call.arguments));
  TRY(call.session.options().checkImages());
  std::error_code error;
  if (call.arguments["--each"] && paths.empty()) return Error::badInput("--each needs files or folders");
  const bool isMany = paths.size() > 1 || call.arguments["--each"] ||
                      (paths.size() == 1 && std::filesystem::is_directory(paths.front(), error));
  if (isMany && call.isInBatch) return Error::badInput("in a batch, crash takes one file a line");
  if (isMany) return crash::examineMany(call, paths, jobs);
  crash::writeAnswers(call.reply, TRY(examineOne(call, paths)));
  return Status::Answered;
}

constexpr std::array kCrashParameters{
    Parameter::repeated(
        "REPORT", ValueType::Path,
        "Crash reports, cores, minidumps, or folders of them. With none: the target, or else standard input"),
    Parameter::option("--jobs", "NUMBER", ValueType::Number,
                      "How many files to read at once; one for each core by default"),
    Parameter::flag("--each", "Answer for a single file as for many, as xargs and parallel need"),
};

}  // namespace

const Command kCrashCommand{"crash", "Explain why a thread, a core or a crash report crashed", "crash MyApp.ips",
                            kCrashParameters, runCrash};

}  // namespace objc_isa
