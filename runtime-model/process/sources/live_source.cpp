#include "runtime-model/process/sources/live_source.h"

#include <algorithm>
#include <deque>
#include <set>

#include "decoder/arch/registers.h"
#include "decoder/support/bit_field.h"
#include "runtime-model/process/memory/source.h"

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

// No process has memory from here up, which the debugger does not know without asking.
constexpr Address kPastAllMemory(0x7ffffffff000);
constexpr const char* kLinkLost = "the debugger has lost its link to the process";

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
    if (memo_.regions) return *memo_.regions;
    std::vector<Region> regions = debugger_.regions();
    if (regions.empty()) checkLink();
    return regions.empty() ? regions : memo_.regions.emplace(std::move(regions));
  }

  std::optional<uint64_t> registerValue(size_t thread, std::string_view name) const override {
    const std::string_view canonical = canonicalRegister(cpu_, name);
    const auto value = debugger_.registerValue(thread, canonical);
    // Any other register may simply not be there.
    if (!value && (canonical == canonicalRegister(cpu_, "pc") || canonical == canonicalRegister(cpu_, "sp")))
      checkLink();
    return value;
  }

  bool isLost(Address address) const override { return lost_.contains(address.alignedDown(kSmallestPage)); }

  std::vector<std::string> caveats() const override {
    if (lost_.empty()) return {};
    return {fmt::format("the debugger could not read some memory that may be mapped, first at {}", *lost_.begin())};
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

  // The debugger also finds a category's method by its name without the category.
  std::optional<Address> findSymbol(Address image, std::string_view name) const override {
    const auto found = info_.images.empty() ? std::nullopt : debugger_.findSymbol(image, name);
    if (!found || !name.ends_with(']')) return found;
    return debugger_.placeOf(*found).value_or(KnownPlace{}).symbol == name ? found : std::nullopt;
  }

  bool copy(Address address, std::span<uint8_t> into) const override {
    return into.size() >= kWindowSize && read(address, into) == into.size();
  }

  Chunk chunkAt(Address address, uint64_t wanted) const override {
    const Address page = address.alignedDown(kSmallestPage);
    if (!pages_.contains(page) && !isLost(page) && !isKnownHole(address)) {
      const Address window = address.alignedDown(kWindowSize);
      const Address end = window + alignUp((address - window) + std::min(wanted, kLargestRead), kWindowSize);
      // A caller who asks for whole windows knows which it needs.
      const bool isExact = address == window && wanted != 0 && wanted % kWindowSize == 0;
      fetch(pages_.contains(window) ? page : window, isExact ? end : std::max(end, readAheadFrom(window)));
    }
    if (!has(address) && !isLost(page) && !isHole(address)) fetchAlone(address);
    return has(address) ? pages_.at(page) : Chunk{};
  }

  // A window with no neighbour is left until it is read, which it may never be.
  void prefetch(std::span<const Address> addresses) const override {
    Range run;
    const auto flush = [&] {
      if (run.size > kWindowSize) fetch(run.start, run.end());
    };
    for (const Address address : addresses) {
      const Address window = address.alignedDown(kWindowSize);
      if (has(address)) continue;
      if (run.size == 0 || (window + kWindowSize) - run.start > kLongestReadAhead) {
        flush();
        run.start = window;
      }
      run.size = (window + kWindowSize) - run.start;
    }
    flush();
  }

private:
  bool has(Address address) const {
    const auto found = pages_.find(address.alignedDown(kSmallestPage));
    return found != pages_.end() && found->second.contains(address);
  }

  const Extent* knownExtentAt(Address address) const {
    const auto found = memo_.extents.upper_bound(address);
    return found != memo_.extents.end() && found->second.range.contains(address) ? &found->second : nullptr;
  }

  bool isKnownHole(Address address) const {
    if (info_.coverage != Coverage::Everything) return false;
    if (const Extent* extent = knownExtentAt(address)) return !extent->isReadable;
    if (!memo_.regions) return false;
    const auto after =
        std::ranges::upper_bound(*memo_.regions, address, {}, [](const Region& each) { return each.range.start; });
    return after == memo_.regions->begin() || !(after - 1)->range.contains(address);
  }

  // A read can fail for other reasons, so only the region list can say that nothing is there.
  bool isHole(Address address) const {
    if (address.value() < kSmallestPage || address >= kPastAllMemory) return true;
    if (!memo_.regions && knownExtentAt(address) == nullptr) {
      auto extent = debugger_.extentAt(address);
      // The debugger drops the bits that lie above the address space.
      if (extent && !extent->range.contains(address))
        extent = Extent{{address.alignedDown(kSmallestPage), kSmallestPage}, false};
      // A hole is reported from the address that was asked about.
      if (extent) memo_.extents.insert_or_assign(extent->range.end(), *extent);
    }
    return isKnownHole(address);
  }

  // With small pages a window can have a hole in it, and some stubs then refuse all of it. Or the failure may pass.
  void fetchAlone(Address address) const {
    const Address page = address.alignedDown(kSmallestPage);
    for (int attempt = 0; attempt < 2 && !has(address); ++attempt) {
      pages_.erase(page);
      memo_.shortReads.erase(page);
      // A capture holds parts of pages.
      fetch(attempt != 0 && info_.coverage != Coverage::Everything ? address : page, page + kSmallestPage);
    }
    if (has(address) || info_.coverage != Coverage::Everything) return;
    lost_.insert(page);
    // A device's own memory may be mapped and unreadable, and so may an odd page. Several of the images' are not.
    if (!debugger_.placeOf(address)) return;
    if (lostInImage_ && *lostInImage_ != address.alignedDown(kWindowSize))
      throw SourceFailure(fmt::format("the debugger's reads are failing, as at {}, which is in an image", address));
    lostInImage_ = address.alignedDown(kWindowSize);
  }

  void checkLink() const {
    std::array<uint8_t, kSmallestPage> ignored{};
    if (!debugger_.read(kPastAllMemory, ignored)) throw SourceFailure(kLinkLost);
  }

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
    const std::optional<size_t> size = into.empty() ? 0 : debugger_.read(address, into);
    if (!size) throw SourceFailure(kLinkLost);
    if (*size < into.size()) memo_.shortReads[address] = *size;
    return *size;
  }

  void fetch(Address start, Address end) const {
    if (kept_ + (end - start) > kMostKept)
      throw SourceFailure("this needs more than 4 GiB of the process; save a core and ask that");
    std::vector<uint8_t>& bytes = buffers_.emplace_back(end - start);
    bytes.resize(read(start, bytes));
    bytes.shrink_to_fit();
    kept_ += bytes.size();
    for (uint64_t offset = 0; offset < bytes.size(); offset += kSmallestPage)
      pages_.try_emplace((start + offset).alignedDown(kSmallestPage), Chunk{start, bytes});
  }

  Debugger& debugger_;
  StopMemo& memo_;
  Cpu cpu_;
  SourceInfo info_;
  mutable std::deque<std::vector<uint8_t>> buffers_;
  mutable std::unordered_map<Address, Chunk> pages_;
  mutable std::unordered_map<Address, std::optional<KnownPlace>> places_;
  mutable std::set<Address> lost_;  // Pages that could not be read, and that the region list does not disown.
  mutable std::optional<Address> lostInImage_;
  mutable uint64_t kept_ = 0;
};

// The debugger read the threads as it opened the core. Its view of memory is no test, and may fault if the file is cut.
bool hasSameThreads(const Source& core, Debugger& debugger, const DebuggerState& state) {
  if (core.info().threadCount != state.threadCount) return false;
  for (size_t thread = 0; thread < state.threadCount; ++thread) {
    for (const std::string_view name : generalRegisters(core.info().cpu.value_or(Cpu::Arm64))) {
      const auto saved = core.registerValue(thread, name);
      if (saved && debugger.registerValue(thread, name).value_or(*saved) != *saved) return false;
    }
  }
  return true;
}

}  // namespace

OrError<void> checkIsDebuggersCore(const Source& core, Debugger& debugger, const DebuggerState& state,
                                   DebuggerMemo& memo) {
  const FileStamp stamp = FileStamp::of(state.coreFile).value_or(FileStamp{});
  if (!memo.cores.contains(state.identity) && hasSameThreads(core, debugger, state)) memo.cores[state.identity] = stamp;
  if (memo.cores[state.identity] == stamp) return {};
  return Error::badInput("{} has changed since the debugger opened it; open it again with `target create --core`",
                         state.coreFile);
}

OrError<std::unique_ptr<Source>> openLiveSource(Debugger& debugger, const DebuggerState& state, StopMemo& memo) {
  const auto cpu = cpuOfTriple(state.triple);
  if (!cpu) return Error::badInput("Apple's runtime does not run on {}", state.triple);
  if (memo.stop != state.stop) memo = {state.stop, {}, {}, {}, {}};
  return std::unique_ptr<Source>(std::make_unique<LiveSource>(debugger, state, memo, *cpu));
}

}  // namespace objc_isa
