#include <fmt/ranges.h>

#include "commands/framework/command_table.h"
#include "runtime-model/analysis/dispatch/thread_locks.h"

namespace objc_isa {
namespace {

uint32_t threadNumber(size_t thread) { return static_cast<uint32_t>(thread + 1); }

void writeLocksJson(JsonWriter& json, const Locks& locks) {
  json.objects("threads", locks.threads, [&](const ThreadLocks& each) {
    json.field("thread", threadNumber(each.thread));
    const bool isRead = each.unknownBecause.empty();
    if (!isRead) json.field("reason", each.unknownBecause);
    isRead ? json.values("holds_locks_on", each.holds, &Locked::address) : json.field("holds_locks_on", std::nullopt);
    json.field("waits_for_lock_on", each.waitsForLock ? std::optional(each.waitsForLock->address) : std::nullopt);
    isRead ? json.values("initializes", each.initializes, &Locked::label) : json.field("initializes", std::nullopt);
    json.field("waits_for_initialize_of",
               each.waitsForInitialize ? std::optional(each.waitsForInitialize->label) : std::nullopt);
    json.field("waits_for_thread",
               each.waitsForThread ? std::optional(threadNumber(*each.waitsForThread)) : std::nullopt);
  });
  json.objects("deadlocks", locks.deadlocks,
               [&](const std::vector<size_t>& ring) { json.values("threads", ring, threadNumber); });
}

void writeLocksVerdict(TextWriter& text, const Locks& locks) {
  for (const std::vector<size_t>& ring : locks.deadlocks) {
    std::vector<std::string> steps;
    steps.reserve(ring.size());
    for (const size_t thread : ring)
      steps.push_back(fmt::format("thread {}", threadNumber(*locks.threads[thread].waitsForThread)));
    text.line(Style::Bad, "Deadlock: thread {} waits for {}", threadNumber(ring.front()),
              fmt::join(steps, ", which waits for "));
  }
  if (!locks.deadlocks.empty()) return;
  const auto count = [&](auto test) { return static_cast<uint64_t>(std::ranges::count_if(locks.threads, test)); };
  const uint64_t read = count([](const ThreadLocks& each) { return each.unknownBecause.empty(); });
  const uint64_t waiting = count([](const ThreadLocks& each) { return each.waitsForLock || each.waitsForInitialize; });
  if (read == 0) return text.line(Style::Caution, "Unknown: no thread's locks could be read");
  text.line(Style::Strong, "Waiting for @synchronized or +initialize: {} of {}{}{}", waiting, counted(read, "thread"),
            read == locks.threads.size() ? "" : " that could be read",
            waiting == 0 ? "" : ", with no deadlock among these locks");
}

void writeLocksText(TextWriter& text, const Locks& locks) {
  writeLocksVerdict(text, locks);
  Table table;
  for (const ThreadLocks& each : locks.threads) {
    std::string name = fmt::format("thread {}", threadNumber(each.thread));
    const auto add = [&](std::string_view what, const std::string& detail, Style style = Style::Plain) {
      table.add({std::exchange(name, {}), what, detail}, style);
    };
    const auto onObject = [](const Locked& lock) {
      return fmt::format("@synchronized on {}, {}", lock.address, lock.label);
    };
    const auto onClass = [](const Locked& cls) { return fmt::format("+[{} initialize]", cls.label); };
    const std::string owner = each.waitsForThread ? fmt::format(", in thread {}", threadNumber(*each.waitsForThread))
                                                  : ", in an unknown thread";
    if (!each.unknownBecause.empty()) add("unknown", each.unknownBecause, Style::Caution);
    for (const Locked& lock : each.holds) add("holds", onObject(lock));
    for (const Locked& cls : each.initializes) add("runs", onClass(cls));
    if (each.waitsForLock) add("waits for", onObject(*each.waitsForLock) + owner);
    if (each.waitsForInitialize) add("waits for", onClass(*each.waitsForInitialize) + owner);
  }
  table.write(text);
}

OrError<Status> runThreads(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  if (runtime.process().threads().empty())
    return Error::badInput("this target has no threads; use a core or a process");
  const Locks locks = readLocks(runtime);
  call.reply.noteAll(locks.notes);
  call.reply.isJson() ? writeLocksJson(call.reply.json(), locks) : writeLocksText(call.reply.text(), locks);
  return Status::Answered;
}

}  // namespace

const Command kThreadsCommand{
    "threads", "Say who holds and who waits for @synchronized and +initialize", "threads", {}, runThreads};

}  // namespace objc_isa
