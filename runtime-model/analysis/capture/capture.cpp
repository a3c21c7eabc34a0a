#include "runtime-model/analysis/capture/capture.h"

#include <algorithm>

#include "decoder/arch/registers.h"
#include "decoder/macho/core_writer.h"
#include "runtime-model/analysis/capture/needed_reads.h"
#include "runtime-model/analysis/capture/reachable_objects.h"
#include "runtime-model/analysis/capture/recording_source.h"
#include "runtime-model/analysis/crash/diagnosis.h"
#include "runtime-model/analysis/crash/stopped_thread.h"
#include "runtime-model/analysis/dispatch/prediction_view.h"
#include "runtime-model/analysis/dispatch/stopped_send.h"
#include "runtime-model/objc/local_symbols.h"
#include "runtime-model/objects/liveness.h"
#include "runtime-model/objects/sweep.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

constexpr uint64_t kCopiedAtOnce = 1 << 20;

using SavedSymbols = std::multimap<Address, std::string>;

// A name that is worked out from the runtime's metadata is worked out again from the file.
void keepSymbol(const Runtime& runtime, const Image* image, Address start, SavedSymbols& symbols) {
  if (const std::string_view name = image != nullptr ? runtime.symbols().nameAt(*image, start) : ""; !name.empty())
    symbols.emplace(start, fmt::format("{}{}", name.starts_with("-[") || name.starts_with("+[") ? "" : "_", name));
}

// What the analyses read depends on these, which may have come from files that only this machine has.
SavedSymbols guidingSymbols(const Runtime& runtime) {
  SavedSymbols symbols;
  for (const Thread& thread : runtime.process().threads()) {
    const Symbol top = runtime.symbols().containing(runtime.abi().strip(thread.registerValue("pc").value_or(0)));
    keepSymbol(runtime, top.image, top.start, symbols);
  }
  for (const std::string_view name : kLibobjcLocalSymbols) {
    if (const auto address = runtime.localSymbol(name)) symbols.emplace(*address, name);
  }
  return symbols;
}

// Some of malloc's records are read-only, and some of them and of its blocks lie in pages that were never written to.
void readEveryBlock(const Runtime& recording) {
  const auto readStarts = [](size_t /*worker*/, const Memory& memory, std::span<const Range> blocks) {
    for (const Range& block : blocks) memory.readSome(block.start, kMallocQuantum);
  };
  zonesOf(recording).forEachBlock(readStarts, {.workers = 1});
}

std::vector<Range> recordReads(const Runtime& runtime, CaptureScope scope, SavedSymbols& symbols, Captured& captured) {
  const Process& original = runtime.process();
  const std::vector<uint8_t> note = macho::buildCaptureNote(false, {}, symbols);
  auto owned =
      std::make_unique<RecordingSource>(original, macho::parseCaptureNote(note).value_or(macho::CaptureNote{}).symbols);
  const RecordingSource& source = *owned;
  const Process process(std::move(owned), {}, std::bind_front(&Process::progress, &original));
  const Runtime recording(process, runtime.abi());
  const std::vector<Address> imps = rehearseRuntime(recording, runtime);
  readReachableObjects(runtime, recording, source);
  for (const libmalloc::Zone* zone : zonesOf(recording).all()) zonesOf(recording).nameOf({.zone = zone});
  if (scope == CaptureScope::WholeHeap) readEveryBlock(recording);
  readLocks(recording);
  for (const Thread& thread : process.threads()) {
    const crash::CrashRecord record = crash::recordOfThread(recording, thread.index);
    crash::diagnose(record, &recording);
    if (const auto stopped = findStoppedSend(recording, thread.registerValue))
      viewPrediction(recording, stopped->send, thread.index, Detail::Everything);
    for (size_t index = 1; index < record.frames.size(); ++index) {
      const Symbol caller = runtime.symbols().returnedTo(record.frames[index].address);
      keepSymbol(runtime, caller.image, caller.start, symbols);
    }
  }
  for (size_t index = 0; index < imps.size(); ++index) {
    if (index % 1024 == 0) original.progress("Naming methods", index, imps.size());
    keepSymbol(runtime, original.imageContaining(imps[index]), imps[index], symbols);
  }
  captured.unreadableBytes = source.unreadableBytes();
  return source.lent();
}

// The header lists what follows it, so a device's memory is all read before any of it is written.
void addWritableMemory(const Process& process, const std::vector<Region>& regions, std::vector<Range>& ranges,
                       Captured& captured) {
  std::vector<Range> writable;
  for (const Region& region : regions) {
    if (!region.writable) continue;
    captured.cleanBytes += region.range.size;
    for (const Range& range : region.inUse()) captured.cleanBytes -= writable.emplace_back(range).size;
  }
  const Sweep sweep(process, writable);
  for (const Piece& piece : sweep.pieces()) ranges.push_back({piece.start, piece.bytes.size()});
  captured.unreadableBytes = std::max(captured.unreadableBytes, sweep.swept().unreadable);
}

std::vector<macho::Segment> toSegments(std::vector<Range> ranges, const std::vector<Region>& regions) {
  std::ranges::sort(ranges, {}, &Range::start);
  std::vector<macho::Segment> segments;
  auto region = regions.begin();
  for (const Range& range : ranges) {
    while (region != regions.end() && region->range.end() <= range.start) ++region;
    const Region kind = region != regions.end() && region->range.contains(range.start) ? *region : Region{};
    macho::Segment* last = segments.empty() ? nullptr : &segments.back();
    const bool isAlike = last != nullptr && last->writable == kind.writable && last->executable == kind.executable;
    if (last != nullptr && (range.start < last->range.end() || (isAlike && range.start == last->range.end()))) {
      last->range.size = std::max(last->range.end(), range.end()) - last->range.start;
    } else {
      segments.push_back({"", range, {}, kind.writable, kind.executable});
    }
  }
  return segments;
}

// The selected thread comes first, since that is the one whose registers a core's operands name.
void addThreads(const Source& source, macho::CorePlan& plan) {
  for (size_t thread = 0; thread < source.info().threadCount; ++thread) {
    std::vector<uint64_t> values;
    for (const auto names : {generalRegisters(plan.cpu), macho::exceptionRegisters(plan.cpu)}) {
      for (const std::string_view name : names) values.push_back(source.registerValue(thread, name).value_or(0));
    }
    plan.threads.insert(thread == source.info().selectedThread ? plan.threads.begin() : plan.threads.end(),
                        std::move(values));
  }
}

void addImages(const Process& process, macho::CorePlan& plan) {
  for (const Image& image : process.images()) {
    macho::CorePlan::Image& saved =
        plan.images.emplace_back(macho::CorePlan::Image{image.path(), image.uuid(), image.address(), {}});
    if (image.header() == nullptr) continue;
    for (const macho::Segment& segment : image.header()->segments) {
      if (segment.name != "__PAGEZERO")
        saved.segments.push_back({segment.name, {segment.range.start + image.slide(), 0}});
    }
  }
}

// Only a source that has everything can say what was not mapped.
std::vector<Range> mappedRanges(const Process& process, const std::vector<Region>& regions) {
  std::vector<Range> mapped;
  if (process.source().info().coverage != Coverage::Everything) return mapped;
  if (!process.source().info().warnings.empty() || process.source().info().savedSymbols) return mapped;
  for (const Region& region : regions) mapped.push_back(region.range);
  return mapped;
}

OrError<void> copyMemory(const Process& process, const std::vector<macho::Segment>& memory,
                         const std::function<void(Bytes)>& write) {
  uint64_t total = 0;
  for (const macho::Segment& segment : memory) total += segment.range.size;
  uint64_t done = 0;
  std::vector<uint8_t> buffer;
  for (const macho::Segment& segment : memory) {
    for (Address at = segment.range.start; segment.range.contains(at);) {
      process.progress("Saving memory", done, total);
      buffer.resize(std::min(segment.range.end() - at, kCopiedAtOnce));
      const bool isCopied =
          buffer.size() == kCopiedAtOnce && !process.source().info().isRemote && process.source().copy(at, buffer);
      const Bytes bytes = isCopied ? Bytes(buffer) : clamp(process.readSome(at, buffer.size()), 0, buffer.size());
      if (bytes.empty()) return Error::badInput("the memory at {} can no longer be read", at);
      write(bytes);
      at = at + bytes.size();
      done += bytes.size();
    }
  }
  return {};
}

}  // namespace

OrError<Captured> capture(const Runtime& runtime, CaptureScope scope, const std::function<void(Bytes)>& write) {
  const Process& process = runtime.process();
  const Abi& abi = runtime.abi();
  macho::CorePlan plan;
  plan.cpu = process.source().info().cpu.value_or(abi.variant.cpu);
  if (generalRegisters(plan.cpu).empty())
    return Error::badInput("a capture cannot hold the threads of {}", nameOf(plan.cpu));
  if (abi.signsPointers) plan.addressableBits = static_cast<unsigned>(std::bit_width(abi.addressMask));

  const std::vector<Region> regions = process.source().regions();
  if (scope == CaptureScope::WholeHeap &&
      (process.source().info().lacksSomeHeap || std::ranges::none_of(regions, &Region::writable))) {
    return Error::badInput("the whole heap cannot be found in {}; leave out --heap",
                           process.source().info().description);
  }

  SavedSymbols symbols = guidingSymbols(runtime);
  Captured captured{.threads = process.source().info().threadCount};
  std::vector<Range> ranges = recordReads(runtime, scope, symbols, captured);
  if (scope == CaptureScope::WholeHeap) addWritableMemory(process, regions, ranges, captured);
  plan.memory = toSegments(std::move(ranges), regions);
  const bool hasWholeHeap =
      scope == CaptureScope::WholeHeap && captured.unreadableBytes == 0 && captured.cleanBytes == 0;
  plan.captureNote = macho::buildCaptureNote(hasWholeHeap, mappedRanges(process, regions), symbols);
  addThreads(process.source(), plan);
  addImages(process, plan);

  write(macho::buildCoreFront(plan));
  TRY(copyMemory(process, plan.memory, write));
  return captured;
}

}  // namespace objc_isa
