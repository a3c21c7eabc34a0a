#include "commands/crash/many.h"

#include <atomic>
#include <deque>
#include <future>
#include <tuple>

#include "commands/crash/answer_output.h"

namespace objc_isa::crash {
namespace {

namespace fs = std::filesystem;

constexpr size_t kRoundSize = 256;
constexpr size_t kFailuresShown = 10;

class Survey {
public:
  // The table's examples are shown without `common`.
  Survey(const Invocation& call, size_t jobs, std::string common) : call_(call), common_(std::move(common)) {
    for (size_t job = 0; job < jobs; ++job) examiners_.emplace_back(call.session.options(), call.thread).expectMany();
  }

  void add(std::string path) {
    round_.push_back(std::move(path));
    if (round_.size() == kRoundSize) runRound();
  }

  // Hidden files are passed over, as are pipes and devices, on which a read could wait for ever.
  void addFolder(const std::string& folder) {
    std::error_code error;
    fs::recursive_directory_iterator entry(folder, error);
    size_t sortedFrom = round_.size();
    for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
      std::error_code ignored;
      if (entry->path().filename().native().starts_with('.') || isUnlistable(*entry)) {
        entry.disable_recursion_pending();
      } else if (entry->is_regular_file(ignored)) {
        const auto start = round_.begin() + static_cast<ptrdiff_t>(sortedFrom);
        round_.insert(std::upper_bound(start, round_.end(), entry->path().native()), entry->path().native());
        if (round_.size() < kRoundSize) continue;
        runRound();
        sortedFrom = 0;
      }
    }
    if (error) cannotList(folder, error);
  }

  OrError<Status> finish() {
    runRound();
    if (answered_ + failed_ == 0) return Error::badInput("there are no files there");
    if (!call_.reply.isJson()) writeSummary(call_.reply.text());
    return answered_ != 0 ? Status::Answered : Status::BadInput;
  }

private:
  struct Group {
    size_t count = 0;
    std::string example;
  };

  void cannotList(const std::string& folder, std::error_code error) {
    record(folder, Error::badInput("cannot list {}: {}", folder, error.message()));
  }

  // Asked before going in, since a failure there would end the whole walk.
  bool isUnlistable(const fs::directory_entry& entry) {
    std::error_code error;
    if (!entry.is_directory(error)) return false;
    const fs::directory_iterator contents(entry.path(), error);
    if (error) cannotList(entry.path().string(), error);
    return static_cast<bool>(error);
  }

  void runRound() {
    std::vector<std::optional<OrError<Answers>>> results(round_.size());
    std::atomic<size_t> next = 0;
    const auto step = [&](Examiner& examiner) {
      const size_t index = next++;
      if (index < round_.size()) results[index] = examiner.file(round_[index]);
      return index < round_.size();
    };
    std::vector<std::future<void>> workers;
    for (size_t job = 1; job < std::min(examiners_.size(), round_.size()); ++job) {
      workers.push_back(std::async(std::launch::async, [&, job] {
        while (step(examiners_[job])) {
        }
      }));
    }
    // Only this thread may call the host.
    try {
      while (step(examiners_.front()))
        call_.session.host().progress("Reading crashes", std::min(next.load(), round_.size()), round_.size());
    } catch (...) {
      next = round_.size();
      throw;
    }
    for (std::future<void>& worker : workers) worker.get();
    for (size_t index = 0; index < round_.size(); ++index) record(round_[index], *results[index]);
    round_.clear();
  }

  void record(const std::string& path, const OrError<Answers>& result) {
    result ? answered_ += result->size() : ++failed_;
    Reply& reply = call_.reply;
    if (reply.isJson()) {
      reply.json().field("file", path);
      result ? writeAnswers(reply, *result) : reply.json().field("error", result.failure().message);
      reply.endJsonLine();
    } else if (result) {
      for (const Answer& answer : *result) {
        const Diagnosis& found = answer.diagnosis;
        calm_ += found.showsNoCrash ? 1 : 0;
        if (found.showsNoCrash) continue;
        Group& group = groups_[{found.cause, found.selector.value_or("-"), found.appFrame.value_or("-")}];
        if (group.count++ == 0 || path < group.example) group.example = path;
      }
    } else if (failed_ <= kFailuresShown) {
      reply.note(result.failure().message);
    }
  }

  void writeSummary(TextWriter& text) const {
    text.line(Style::Strong, "{} in {}{}{}", counted(answered_ - calm_, "crash", "crashes"),
              counted(groups_.size(), "group"),
              calm_ == 0 ? "" : fmt::format("; {} no sign of a crash", counted(calm_, "file shows", "files show")),
              failed_ == 0 ? "" : fmt::format("; {} could not be read", counted(failed_, "file")));
    std::multimap<size_t, decltype(groups_)::const_pointer, std::greater<>> byCount;
    for (const auto& entry : groups_) byCount.emplace(entry.second.count, &entry);
    Table table;
    if (!groups_.empty()) table.add({"count", "cause", "selector", "first frame in the app", "example"}, Style::Faint);
    for (const auto& [count, entry] : byCount) {
      const auto& [cause, selector, frame] = entry->first;
      const std::string_view example = entry->second.example;
      table.add({fmt::to_string(count), std::string(nameOf(cause)), selector, frame,
                 std::string(example.substr(example.starts_with(common_) ? common_.size() : 0))});
    }
    table.write(text);
    if (failed_ > kFailuresShown) call_.reply.note("--json lists every file that could not be read");
  }

  const Invocation& call_;
  std::string common_;
  std::deque<Examiner> examiners_;
  std::vector<std::string> round_;
  std::map<std::tuple<Cause, std::string, std::string>, Group> groups_;
  size_t answered_ = 0;
  size_t calm_ = 0;  // Of those.
  size_t failed_ = 0;
};

}  // namespace

OrError<Status> examineMany(const Invocation& call, const std::vector<std::string>& paths, size_t jobs) {
  std::error_code error;
  const bool isOneFolder = paths.size() == 1 && fs::is_directory(paths.front(), error);
  Survey survey(call, jobs, isOneFolder ? (fs::path(paths.front()) / "").native() : "");
  for (const std::string& path : paths) fs::is_directory(path, error) ? survey.addFolder(path) : survey.add(path);
  return survey.finish();
}

}  // namespace objc_isa::crash
