#include "commands/crash/inputs.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <iterator>

#include "decoder/reports/report.h"
#include "decoder/support/compression.h"
#include "runtime-model/analysis/crash/stopped_thread.h"

namespace objc_isa::crash {
namespace {

constexpr size_t kReadSize = size_t{1} << 17;

Answer answerFrom(const CrashRecord& record, const Runtime* runtime, Asker asker = Asker::Shell) {
  return {diagnose(record, runtime, asker), record.thread, record.faultAddress, record.annotations, {}};
}

// `selected` is the debugger's, and counts from 0.
OrError<Answers> examineThread(const Runtime& runtime, std::optional<size_t> thread, std::optional<size_t> selected) {
  const size_t threads = runtime.process().threads().size();
  if (threads == 0) return Error::badInput("the target has no threads, so it has no crash to explain");
  if (thread && (*thread == 0 || *thread > threads))
    return Error::badInput("the target has {}, counted from 1", counted(threads, "thread"));
  const std::optional<size_t> crashed = crashedThread(runtime);
  const size_t index = thread ? *thread - 1 : crashed.value_or(std::min(selected.value_or(0), threads - 1));
  Answers answers{answerFrom(recordOfThread(runtime, index), &runtime, selected ? Asker::Debugger : Asker::Shell)};
  Answer& answer = answers.front();
  nameCulprits(runtime, answer.diagnosis);
  if (selected && selected != index)
    answer.notes.push_back(fmt::format("this is thread {}, which crashed, and not the selected one", index + 1));
  if (crashed && crashed != index && answer.diagnosis.cause == Cause::Unknown) {
    answer.diagnosis.findNoCrash(
        fmt::format("thread {} shows no sign of a crash, but thread {} does", index + 1, *crashed + 1));
    answer.diagnosis.nextStep = "leave out --thread";
  }
  return answers;
}

}  // namespace

OrError<Answers> examineTarget(Session& session, std::optional<size_t> thread) {
  const Runtime& runtime = *TRY(session.runtime());
  return examineThread(runtime, thread, session.selectedThread());
}

bool hasCrashed(Session& session) {
  const auto runtime = session.runtime();
  return runtime && crashedThread(**runtime).has_value();
}

Examiner::Examiner(TargetOptions options, std::optional<size_t> thread)
    : options_(std::move(options)), thread_(thread) {
  if (!options_.images.empty()) binaries_.emplace(options_.images);
}

// Read as a stream, so that a pipe will do.
OrError<Answers> Examiner::file(const std::string& path) {
  const auto failure = [&] {
    return Error::badInput("cannot read {}: {}", path, std::generic_category().message(errno));
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!stream) return failure();
  size_t size = 0;
  while (std::feof(stream.get()) == 0 && size <= kLargestReport) {
    if (buffer_.size() < size + kReadSize) buffer_.resize(size + kReadSize);
    size += std::fread(&buffer_[size], 1, kReadSize, stream.get());
    if (std::ferror(stream.get()) != 0) return failure();
    if (const Bytes start = asBytes(buffer_).first(size); size <= kReadSize && isSavedProcess(start))
      return core(path, contentOf(start));
  }
  return report(path, std::string_view(buffer_).substr(0, size));
}

OrError<Answers> Examiner::standardInput(Host& host) {
  std::string bytes;
  for (std::string_view piece; bytes.size() <= kLargestReport && !(piece = host.readInput()).empty();) bytes += piece;
  if (bytes.empty())
    return Error::badInput("standard input is empty: give a report, a core or a folder, or add -t CORE");
  return report("standard input", bytes);
}

OrError<Answers> Examiner::report(std::string_view name, std::string_view bytes) {
  if (const Compression* format = compressionOf(bytes))
    return Error::badInput("{} is compressed with {}; unpack it first, with `{}`", name, format->name,
                           format->unpacker);
  if (isSavedProcess(asBytes(bytes)))
    return Error::badInput("{} is a core or a minidump, which must be given as a file", name);
  auto records = parseReports(bytes);
  if (!records) return Error::badInput("{} {}", name, records.failure().message);
  if (thread_)
    return Error::badInput("{} is a report, of which only the crashed thread is read; leave out --thread", name);
  Answers answers;
  for (CrashRecord& record : *records) {
    if (binaries_) binaries_->addNames(record);
    answers.push_back(answerFrom(record, nullptr));
    if (binaries_) std::ranges::move(binaries_->mismatches(record), std::back_inserter(answers.front().notes));
  }
  return answers;
}

OrError<Answers> Examiner::core(const std::string& path, FileContent content) const {
  FileOptions files = options_.files();
  if (sharedSearch_ && content == FileContent::Stacks) files.sharedSearch = &*sharedSearch_;
  auto process = TRY(Process::open(path, files));
  const auto opened = TRY(OpenedRuntime::in(std::move(process), options_.overrides));
  auto answers = examineThread(opened->runtime, thread_, std::nullopt);
  TRY(checkFilesUnchanged());
  if (answers) answers->front().notes = opened->caveats();
  return answers;
}

}  // namespace objc_isa::crash
