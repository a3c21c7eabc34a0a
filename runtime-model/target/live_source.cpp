#include "runtime-model/target/live_source.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "decoder/support/bit_field.h"

namespace objc_isa {
namespace {

// Memory is mapped or not by the page, and 16 KB costs the same round trip as 8 bytes.
constexpr uint64_t kWindowSize = 16384;
constexpr uint64_t kLargestRead = 1 << 20;

class LiveSource final : public Source {
public:
  LiveSource(Debugger& debugger, DebuggedProcess process, Cpu cpu) : debugger_(debugger), process_(std::move(process)) {
    info_.description = process_.isCore ? "a core, read through the debugger" : "a live process";
    info_.coverage = process_.isCore ? Coverage::Fragments : Coverage::Everything;
    info_.cpu = cpu;
    for (const DebuggedImage& image : process_.images)
      info_.images.push_back({image.path, image.uuid, image.address, {}, {}, {}});
  }

  const SourceInfo& info() const override { return info_; }

  std::vector<Region> regions() const override { return {}; }

  Chunk chunkAt(Address address, uint64_t wanted) const override {
    const Address page = address.alignedDown(kSmallestPage);
    if (!pages_.contains(page)) {
      const Address window = address.alignedDown(kWindowSize);
      const uint64_t size = alignUp((address - window) + std::min(wanted, kLargestRead), kWindowSize);
      if (!pages_.contains(window)) fetch({window, size});
      // With small pages, a window can start in a hole and end in memory.
      if (!pages_.contains(page)) fetch({page, size - (page - window)});
    }
    return pages_[page];
  }

private:
  void fetch(Range range) const {
    std::vector<uint8_t>& bytes = buffers_.emplace_back(range.size);
    bytes.resize(debugger_.isInterrupted() ? 0 : debugger_.read(range.start, bytes));
    bytes.shrink_to_fit();
    // A short read also shows that the page after it is not there.
    const uint64_t known = std::min(range.size, bytes.size() + 1);
    for (uint64_t offset = 0; offset < known; offset += kSmallestPage)
      pages_.try_emplace(range.start + offset, Chunk{range.start, bytes});
  }

  Debugger& debugger_;
  DebuggedProcess process_;
  SourceInfo info_;
  mutable std::deque<std::vector<uint8_t>> buffers_;
  mutable std::unordered_map<Address, Chunk> pages_;
};

}  // namespace

OrError<std::unique_ptr<Source>> openLiveSource(Debugger& debugger, DebuggedProcess process) {
  const auto cpu = cpuOfTriple(debugger.triple());
  if (!cpu) return Error::badInput("Apple's runtime does not run on {}", debugger.triple());
  return std::unique_ptr<Source>(std::make_unique<LiveSource>(debugger, std::move(process), *cpu));
}

}  // namespace objc_isa
