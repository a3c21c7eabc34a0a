#include "runtime-model/analysis/crash/backtrace.h"

#include "decoder/arch/architecture.h"
#include "runtime-model/analysis/crash/site.h"
#include "runtime-model/objc/frame_records.h"

namespace objc_isa::crash {
namespace {

// The runtime's fast paths, stubs and the target of a bad jump.
bool neverMakesFrame(const Symbol& top) {
  const Site site = siteOf(frameOf(top));
  const macho::Section* section = top.image != nullptr ? sectionAt(*top.image, top.address) : nullptr;
  return takesObject(site) || site == Site::Nowhere || (section != nullptr && section->name.ends_with("stubs"));
}

// The caller of a function that has no frame record, or none yet. The chain alone would skip it.
std::optional<Symbol> unrecordedCaller(const Runtime& runtime, const Thread& thread, const Symbol& top) {
  const std::string_view link = architectureOf(runtime.abi().variant.cpu)->linkRegister;
  const bool isAtEntry = top.start == top.address;
  if (link.empty() && !isAtEntry && !neverMakesFrame(top)) return std::nullopt;
  const Address held = runtime.abi().strip(thread.registerValue(link.empty() ? "sp" : link).value_or(0));
  const Address address = link.empty() ? runtime.pointer(held, "").valueOr({}) : held;
  if (!address || address == top.address) return std::nullopt;
  const Symbol caller = runtime.symbols().returnedTo(address);
  // Once a function has made a call of its own, the link register points back into it.
  if (top.start && caller.start == top.start && !isAtEntry) return std::nullopt;
  // Without symbols, only a return to another image shows that.
  if (top.image != nullptr && top.image->header() == nullptr && caller.image != nullptr && caller.image != top.image)
    return caller;
  const bool isInCode = caller.image != nullptr && isExecutable(*caller.image, address);
  return neverMakesFrame(top) || (top.start && isInCode) ? std::optional(caller) : std::nullopt;
}

}  // namespace

Frame frameOf(const Symbol& symbol) {
  Frame frame{"", withoutMangling(std::string(symbol.name)), std::nullopt, symbol.address, std::nullopt, ""};
  if (!symbol.name.empty()) frame.offset = symbol.offset();
  if (symbol.image != nullptr) {
    frame.image = symbol.image->name();
    frame.imageOffset = symbol.address - symbol.image->address();
  }
  return frame;
}

std::vector<StackFrame> backtrace(const Runtime& runtime, const Thread& thread, size_t limit) {
  const auto pc = architectureOf(runtime.abi().variant.cpu) != nullptr ? thread.registerValue("pc") : std::nullopt;
  if (!pc) return {};
  std::vector<StackFrame> frames{{runtime.symbols().containing(runtime.abi().strip(*pc)), {}}};
  const std::vector<FrameRecord> records = frameRecordsOf(runtime, thread, limit);
  if (const auto caller = unrecordedCaller(runtime, thread, frames.front().code);
      caller && (records.empty() || caller->address != records.front().returnAddress) && limit > 1)
    frames.push_back({*caller, {}});

  for (size_t index = 0; index < records.size() && frames.size() < limit; ++index) {
    if (frames.size() % 1024 == 0) runtime.process().progress("Naming frames", frames.size(), records.size());
    frames.back().end = records[index].address + FrameRecord::kSize;
    frames.push_back({runtime.symbols().returnedTo(records[index].returnAddress), {}});
  }
  return frames;
}

}  // namespace objc_isa::crash
