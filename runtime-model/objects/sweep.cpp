#include "runtime-model/objects/sweep.h"

#include <algorithm>
#include <atomic>
#include <future>

#include "decoder/objc/word_filters.h"
#include "decoder/support/bit_field.h"

namespace objc_isa {
namespace {

// Large enough that two workers seldom fault on the same page table.
constexpr uint64_t kPieceSize = uint64_t{4} << 20;
// A hole costs a round trip for each try, so the tries get further apart, up to this.
constexpr uint64_t kLongestSkip = uint64_t{1} << 20;

}  // namespace

Sweep::Sweep(const Process& process, std::span<const Range> ranges) : process_(process) {
  uint64_t total = 0;
  for (const Range range : ranges) total += range.size;
  for (const Range range : ranges) {
    uint64_t skip = kSmallestPage;
    for (uint64_t done = (0 - range.start.value()) % kMallocQuantum; done < range.size;) {
      process.progress("Reading memory", swept_.bytes + swept_.unreadable, total);
      const Address start = range.start + done;
      const uint64_t wanted = std::min(range.size - done, kPieceSize);
      const Chunk chunk = process.source().chunkAt(start, wanted);
      Bytes bytes = chunk.contains(start) ? clamp(chunk.bytes, start - chunk.start, wanted) : Bytes();
      bytes = bytes.first(bytes.size() - (bytes.size() % kMallocQuantum));
      if (bytes.empty()) {
        swept_.unreadable += std::min(skip, wanted);
        done += std::exchange(skip, std::min(2 * skip, kLongestSkip));
        continue;
      }
      const bool follows = !pieces_.empty() && pieces_.back().start + pieces_.back().bytes.size() == start;
      pieces_.push_back({start, bytes, follows ? pieces_.back().bytes : Bytes()});
      swept_.bytes += bytes.size();
      done += bytes.size();
      skip = kSmallestPage;
    }
  }
}

void Sweep::run(const std::function<void(size_t, size_t)>& work) const {
  // A scan may read a little more, and a debugger takes requests from one thread only.
  const size_t workers = process_.source().info().isRemote ? 1 : 1 + (swept_.bytes / kPieceSize);
  runTasks(process_, "Scanning memory", workers, pieces_.size(), [&](size_t worker, size_t index) {
    faultIn(pieces_[index].bytes);
    work(worker, index);
  });
}

void Sweep::mapDuring(const std::function<void()>& work) const {
  std::atomic<size_t> next = 0;
  [[maybe_unused]] const std::future<void> mapping = std::async([&] {
    for (size_t index = next++; index < pieces_.size(); index = next++) faultIn(pieces_[index].bytes);
  });
  // The future waits for its thread as it is destroyed, which is after this, even on an interruption.
  const std::shared_ptr<void> stop(nullptr, [&](void* /*none*/) { next = pieces_.size(); });
  work();
}

}  // namespace objc_isa
