#include "runtime-model/analysis/heap/pools.h"

#include "commands/framework/command_table.h"
#include "commands/heap/heap_command.h"

namespace objc_isa {
namespace {

void writePoolsJson(JsonWriter& json, const Process& process, const Pools& pools) {
  constexpr std::array<std::string_view, 5> kVerdicts{"boundary", "live", "dead", "over-released", "unknown"};
  json.field("complete", pools.isComplete);
  writeDamage(json, "damaged_pages", process, pools.damagedPages);
  if (!pools.isComplete && pools.threads.empty()) return json.field("entries", std::nullopt);
  json.array("entries", [&] {
    for (const ThreadPools& thread : pools.threads) {
      for (const PoolEntry& entry : thread.entries) {
        json.object([&] {
          json.field("thread", thread.thread ? std::optional(static_cast<uint32_t>(*thread.thread + 1)) : std::nullopt);
          json.field("pthread", thread.pthread);
          json.field("slot", entry.slot.address);
          json.field("object", entry.slot.object);
          json.field("count", entry.slot.count);
          json.field("verdict", kVerdicts.at(static_cast<size_t>(entry.verdict)));
          if (entry.cls) nameField(json, "class", entry.cls->name);
          if (!entry.reason.empty()) json.field("reason", entry.reason);
        });
      }
    }
  });
}

void writeThreadPools(TextWriter& text, const ThreadPools& thread) {
  text.heading(thread.thread ? fmt::format("Thread {}", *thread.thread + 1)
                             : fmt::format("The thread whose pthread_t is {}", thread.pthread));
  if (thread.entries.empty()) text.line("  empty");
  for (const PoolEntry& entry : thread.entries) {
    if (entry.verdict == PoolEntry::Verdict::Boundary) {
      text.line(Style::Faint, "  pool {}", entry.slot.address);
      continue;
    }
    std::string line = entry.slot.object.text();
    if (entry.cls) line += "  " + entry.cls->label();
    if (entry.slot.count > 1) line += fmt::format("  {} times", entry.slot.count);
    if (!entry.reason.empty()) line += fmt::format("  {}{}", entry.isBad() ? "" : "unknown: ", entry.reason);
    text.line(entry.isBad() ? Style::Bad : Style::Plain, "  {} {}", entry.isBad() ? "✗" : " ", line);
  }
}

void writePoolsText(TextWriter& text, const Process& process, const Pools& pools, const Pools& listed) {
  uint64_t releases = 0;
  uint64_t bad = 0;
  for (const ThreadPools& thread : pools.threads) {
    for (const PoolEntry& entry : thread.entries) {
      releases += entry.slot.object ? entry.slot.count : 0;
      bad += entry.isBad() ? 1 : 0;
    }
  }
  if (bad != 0) text.line(Style::Bad, "Over-release: {} cannot be released safely", counted(bad, "entry", "entries"));
  for (const Fault& fault : pools.damagedPages) text.line(Style::Bad, "Corrupt pool: {}", process.explain(fault));
  if (pools.isComplete && pools.threads.empty()) {
    text.line(Style::Strong, "No page of an autorelease pool was found");
  } else if (!pools.isComplete && releases == 0) {
    text.line(Style::Strong, "The pending releases are unknown");
  } else {
    text.line(Style::Strong, "{}{} on {}", pools.isComplete ? "" : "At least ", counted(releases, "pending release"),
              counted(pools.threads.size(), "thread"));
  }
  for (const ThreadPools& thread : listed.threads) writeThreadPools(text, thread);
  if (bad != 0) text.line("Next: `refs` on a marked address shows who still points to it");
}

// A thread none of whose entries fit is left out, since it would look empty.
Pools firstEntries(Pools pools, uint64_t limit, Reply& reply) {
  uint64_t left = limit;
  for (auto thread = pools.threads.begin(); thread != pools.threads.end(); ++thread) {
    if (thread->entries.size() > left) {
      reply.noteLimit(limit, "entries");
      thread->entries.resize(left);
      pools.threads.erase(left == 0 ? thread : thread + 1, pools.threads.end());
      break;
    }
    left -= thread->entries.size();
  }
  return pools;
}

OrError<Status> runPools(const Invocation& call) {
  const Runtime& runtime = *TRY(runtimeWithHeap(call.session));
  const Pools pools = readPools(runtime);
  call.reply.noteAll(pools.notes);
  const Pools listed = firstEntries(pools, call.arguments.limit(), call.reply);
  call.reply.isJson() ? writePoolsJson(call.reply.json(), runtime.process(), listed)
                      : writePoolsText(call.reply.text(), runtime.process(), pools, listed);
  return Status::Answered;
}

constexpr std::array kPoolsParameters{Parameter::limit("0")};

}  // namespace

const Command kPoolsCommand{"pools", "Show the autorelease pools, and entries that will crash", "pools",
                            kPoolsParameters, runPools};

}  // namespace objc_isa
