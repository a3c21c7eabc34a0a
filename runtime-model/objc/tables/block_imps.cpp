#include "runtime-model/objc/tables/block_imps.h"

#include "runtime-model/objc/local_symbols.h"
#include "runtime-model/objc/tables/retain_count.h"

namespace objc_isa {
namespace {

constexpr const char* kTrampolines = "the blocks' trampolines";
constexpr uint64_t kTrampolinePage = 16384;
constexpr uint64_t kTrampolineSize = 8;
constexpr size_t kMostPageGroups = 512;

Result<BlockImp> readBlockImp(const Runtime& runtime, Address imp, Address slot) {
  const Abi& abi = runtime.abi();
  const Address block = TRY(runtime.pointer(slot, kTrampolines));
  if (block.value() < kSmallestPage) return Fault::corrupt(slot, kTrampolines, "have a free slot here");
  const Record header = TRY(runtime.record(block, abi.words(2) + 8, kTrampolines));
  const ClassRef cls = refTo(runtime, TRY(runtime.classOf(decodeIsa(abi.isa, header.word(0)))));
  if (!isBlockClass(cls.name)) return Fault::corrupt(slot, kTrampolines, "have no block here");
  return BlockImp{imp, slot, block, abi.strip(header.word(abi.wordSize + 8))};
}

}  // namespace

std::optional<BlockImp> blockImpAt(const Runtime& runtime, Address imp) {
  const Process& process = runtime.process();
  if (!process.hasRun() || !imp.isAligned(kTrampolineSize) || process.inSharedCache(imp) ||
      process.imageContaining(imp) != nullptr)
    return std::nullopt;
  // Intel's pages were smaller before macOS 11.
  for (const uint64_t distance : {2 * kTrampolinePage, 3 * kTrampolinePage, 2 * kSmallestPage, 3 * kSmallestPage}) {
    if (const auto found = readBlockImp(runtime, imp, imp - distance)) return *found;
  }
  return std::nullopt;
}

Symbol codeBehindImp(const Runtime& runtime, const Symbol& imp) {
  const auto block = imp.image == nullptr ? blockImpAt(runtime, imp.address) : std::nullopt;
  return block ? runtime.symbols().containing(block->code) : imp;
}

// A group's data page starts with the next group's address.
std::vector<BlockImp> allBlockImps(const Runtime& runtime) {
  std::vector<BlockImp> imps;
  Address group = runtime.localSymbol(kTrampolinePagesSymbol).value_or(Address());
  for (size_t count = 0; group && count < kMostPageGroups; ++count) {
    group = runtime.pointer(group, kTrampolines).valueOr({});
    runtime.process().progress("Reading trampolines", count, kMostPageGroups);
    for (Address slot = group; group && slot - group < kTrampolinePage; slot = slot + kTrampolineSize) {
      if (const auto found = readBlockImp(runtime, slot + (2 * kTrampolinePage), slot)) imps.push_back(*found);
    }
  }
  return imps;
}

}  // namespace objc_isa
