#include "runtime-model/process/sources/live_source.h"

#include <algorithm>
#include <deque>

#include "decoder/arch/registers.h"
#include "decoder/support/bit_field.h"
#include "runtime-model/process/memory/progress.h"

namespace objc_isa {
namespace {

// This much costs the same round trip as eight bytes.
constexpr uint64_t kWindowSize = 16384;
// A walk that goes from one window into the next reads ahead, up to what fits one packet: a little under 64 KB.
constexpr uint64_t kLongestReadAhead = 61440;
// Past this many addresses, reading the images' own tables costs less than asking about each.
constexpr size_t kMostPlaces = 1024;
constexpr uint64_t kLargestRead = 1 << 20;
// A scan of a large heap keeps what it reads, and so does the debugger.
constexpr uint64_t kMostKept = uint64_t{4} << 30;

class LiveSource final : public Source {
public:
  LiveSource(Debugger& debugger, const DebuggerState& state, StopMemo& memo, Cpu cpu)
      : debugger_(debugger), memo_(memo), cpu_(cpu) {
    info_.description = state.isCore ? "a core, read through the debugger" : "a live process";
    info_.coverage = state.isCore ? Coverage::Fragments : Coverage::Everything;
    info_.cpu = cpu;
    info_.threadCount = state.threadCount;
    info_.selectedThread = state.selectedThread;
    info_.isRemote = true;
    // On another system the debugger's images are not Mach-O, and dyld's list is all there is.
    if (state.triple.find("-apple-") == std::string::npos) return;
    if (!memo.images) memo.images = debugger.images();
    for (const DebuggedImage& image : *memo.images)
      info_.images.push_back({image.path, image.uuid, image.address, {}, {}, image.localPath});
  }

  const SourceInfo& info() const override { return info_; }

  std::vector<Region> regions() const override {
    return memo_.regions ? *memo_.regions : memo_.regions.emplace(debugger_.regions());
  }

  std::optional<uint64_t> registerValue(size_t thread, std::string_view name) const override {
    return debugger_.registerValue(thread, canonicalRegister(cpu_, name));
  }

  const KnownPlace* placeOf(Address address) const override {
    auto known = places_.find(address);
    if (known == places_.end()) {
      if (info_.images.empty() || places_.size() == kMostPlaces) return nullptr;
      known = places_.emplace(address, debugger_.placeOf(address)).first;
    }
    const std::optional<KnownPlace>& place = known->second;
    return place ? &*place : nullptr;
  }

  bool copy(Address address, std::span<uint8_t> into) const override {
    return into.size() >= kWindowSize && read(address, into) == into.size();
  }

  Chunk chunkAt(Address address, uint64_t wanted) const override {
    const Address page = address.alignedDown(kSmallestPage);
    if (!pages_.contains(page)) {
      const Address window = address.alignedDown(kWindowSize);
      const Address end = window + alignUp((address - window) + std::min(wanted, kLargestRead), kWindowSize);
      const Address start = pages_.contains(window) ? page : window;
      if (!memo_.failedWindows.contains(start) && !fetch(start, std::max(end, readAheadFrom(window))))
        memo_.failedWindows.insert(start);
      // With small pages a window can have a hole in it, and some stubs then refuse all of it.
      if (!pages_.contains(page) && !memo_.failedPages.contains(page) && !fetch(page, page + kSmallestPage))
        memo_.failedPages.insert(page);
    }
    return pages_[page];
  }

private:
  Address readAheadFrom(Address window) const {
    const auto before = pages_.find(window - kSmallestPage);
    Address end =
        window + (before == pages_.end() ? 0 : std::min<uint64_t>(2 * before->second.bytes.size(), kLongestReadAhead));
    while (end > window && pages_.contains(end - kSmallestPage)) end = end - kSmallestPage;
    return end.alignedDown(kSmallestPage);
  }

  size_t read(Address address, std::span<uint8_t> into) const {
    if (debugger_.isInterrupted()) throw Interrupted();
    if (const auto known = memo_.shortReads.find(address); known != memo_.shortReads.end()) {
      into = into.first(std::min<uint64_t>(into.size(), known->second));
    }
    const size_t size = debugger_.read(address, into);
    if (size != 0 && size < into.size()) memo_.shortReads[address] = size;
    return size;
  }

  // False if nothing could be read.
  bool fetch(Address start, Address end) const {
    kept_ += end - start;
    if (kept_ > kMostKept)
      throw std::length_error("this needs more than 4 GiB of the process; save a core and ask that");
    std::vector<uint8_t>& bytes = buffers_.emplace_back(end - start);
    bytes.resize(read(start, bytes));
    bytes.shrink_to_fit();
    if (bytes.empty()) return false;
    // A short read also shows that the page after it is not there.
    const uint64_t known = std::min<uint64_t>(end - start, bytes.size() + 1);
    for (uint64_t offset = 0; offset < known; offset += kSmallestPage)
      pages_.try_emplace(start + offset, Chunk{start, bytes});
    return true;
  }

  Debugger& debugger_;
  StopMemo& memo_;
  Cpu cpu_;
  SourceInfo info_;
  mutable std::deque<std::vector<uint8_t>> buffers_;
  mutable std::unordered_map<Address, Chunk> pages_;
  mutable std::unordered_map<Address, std::optional<KnownPlace>> places_;
  mutable uint64_t kept_ = 0;
};

}  // namespace

OrError<std::unique_ptr<Source>> openLiveSource(Debugger& debugger, const DebuggerState& state, StopMemo& memo) {
  const auto cpu = cpuOfTriple(state.triple);
  if (!cpu) return Error::badInput("Apple's runtime does not run on {}", state.triple);
  if (memo.stop != state.stop) memo = {state.stop, {}, {}, {}, {}, {}};
  return std::unique_ptr<Source>(std::make_unique<LiveSource>(debugger, state, memo, *cpu));
}

}  // namespace objc_isa
