// Block_layout:  isa, u32 flags, u32 reserved, invoke, descriptor, captures
// descriptor:    reserved, size, [copy, dispose], [signature, layout]
// Block_byref:   isa, forwarding, u32 flags, u32 size, [keep, destroy], [layout], the variable
#include "runtime-model/objects/readers/ivar_reader.h"
#include "runtime-model/objects/readers/reader_table.h"
#include "runtime-model/objects/readers/swift_holdings.h"

namespace objc_isa {
namespace {

constexpr const char* kBlock = "the block";
constexpr uint32_t kBlockRefcountMask = 0xfffe;
constexpr uint32_t kBlockSmallDescriptor = 1U << 22;
constexpr uint32_t kBlockNeedsFree = 1U << 24;
constexpr uint32_t kBlockHasCopyDispose = 1U << 25;
constexpr uint32_t kBlockHasSignature = 1U << 30;
constexpr uint32_t kBlockHasExtendedLayout = 1U << 31;

enum ByrefLayout : uint8_t { ByrefStrong = 3, ByrefWeak, ByrefUnretained };

// A variable that is a struct has a layout string of its own, which is not followed.
Result<void> addBlockVariable(const Runtime& runtime, Reference box, Holdings& holdings) {
  constexpr const char* kBox = "a __block variable";
  const Abi& abi = runtime.abi();
  const Address current = TRY(runtime.pointer(abi.strip(box.word) + abi.wordSize, kBox));
  const auto flags = TRY(runtime.process().read<uint32_t>(current + abi.words(2), kBox));
  const uint32_t layout = flags >> 28;
  if (layout < ByrefStrong || layout > ByrefUnretained) return {};
  constexpr std::array kOwnerships{Ownership::Strong, Ownership::Weak, Ownership::Unretained};
  const Address slot = current + 8 + abi.words((flags & kBlockHasCopyDispose) != 0 ? 4 : 2);
  holdings.references.push_back({Reference::Kind::BlockVariable, kOwnerships.at(layout - ByrefStrong), slot,
                                 TRY(runtime.word(slot, kBox)), box.position});
  return {};
}

Result<std::vector<BlockCapture>> capturesOf(const Runtime& runtime, uint64_t layout) {
  const Abi& abi = runtime.abi();
  if (layout < kInlineBlockLayoutLimit) return inlineBlockLayout(layout, abi.wordSize);
  const auto captures = blockLayout(TRY(runtime.process().string(abi.strip(layout), "a block's layout")), abi.wordSize);
  if (!captures) return Fault::unsupported(abi.strip(layout), "a block's layout", "has an unknown operator");
  return *captures;
}

Result<void> addCaptures(const Runtime& runtime, Address block, Holdings& holdings) {
  const Abi& abi = runtime.abi();
  const uint64_t headerSize = abi.words(3) + 8;
  const Record header = TRY(runtime.record(block, headerSize, kBlock));
  const uint32_t flags = header.u32(abi.wordSize);
  if ((flags & kBlockHasCopyDispose) == 0) return {};
  constexpr uint32_t kDescribed = kBlockHasSignature | kBlockHasExtendedLayout;
  if ((flags & kBlockHasExtendedLayout) == 0 && addSwiftBlockHoldings(runtime, block, holdings)) return {};
  if ((flags & (kDescribed | kBlockSmallDescriptor)) != kDescribed)
    return Fault::unsupported(block, kBlock, "does not describe its captures in a form that is read");

  const Record descriptor =
      TRY(runtime.record(abi.strip(header.word(abi.words(2) + 8)), abi.words(6), "a block's descriptor"));
  for (const BlockCapture& capture : TRY(capturesOf(runtime, descriptor.wordAt(5)))) {
    const uint64_t offset = headerSize + capture.offset;
    if (offset + abi.wordSize > descriptor.wordAt(1))
      return Fault::corrupt(block, kBlock, "is smaller than its layout");
    const Reference reference{Reference::Kind::Capture, capture.ownership, block + offset,
                              TRY(runtime.word(block + offset, kBlock)), offset};
    if (!capture.isByref) {
      holdings.references.push_back(reference);
    } else {
      TRY(addBlockVariable(runtime, reference, holdings));
    }
  }
  return {};
}

class BlockReader final : public IvarReader {
public:
  using IvarReader::IvarReader;

  bool hasContents() const override { return true; }

  Result<Summary> summary(Address block) const override {
    Summary summary;
    summary.code = TRY(runtime().pointer(block + runtime().abi().wordSize + 8, kBlock));
    return summary;
  }

  Result<void> addHoldings(Address block, uint64_t /*limit*/, Holdings& holdings) const override {
    return addCaptures(runtime(), block, holdings);
  }

  std::string nameOf(Address block, const Reference& reference) const override {
    Holdings holdings;
    std::vector<std::string> names;
    addSwiftBlockHoldings(runtime(), block, holdings, &names);
    for (size_t index = 0; index < names.size(); ++index) {
      if (holdings.references[index].slot == reference.slot && !names[index].empty()) return names[index];
    }
    return IvarReader::nameOf(block, reference);
  }

  RetainCount retainCount(uint64_t pointer, const Isa& isa) const override {
    const Abi& abi = runtime().abi();
    RetainCount count = IvarReader::retainCount(pointer, isa);
    const uint32_t flags = runtime().process().read<uint32_t>(abi.strip(pointer) + abi.wordSize, kBlock).valueOr(0);
    if ((flags & kBlockNeedsFree) != 0) count.keptByClass((flags & kBlockRefcountMask) >> 1);
    return count;
  }
};

}  // namespace

std::unique_ptr<ObjectReader> blockReaderFor(const Class& cls) {
  return isBlockClass(cls.ref().name) ? std::make_unique<BlockReader>(cls) : nullptr;
}

}  // namespace objc_isa
