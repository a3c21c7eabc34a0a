// Block_layout:  isa, u32 flags, u32 reserved, invoke, descriptor, captures
// descriptor:    [generic helper info, before it], flags, size, [copy, dispose], [signature, layout]
// Block_byref:   isa, forwarding, u32 flags, u32 size, [keep, destroy], [layout], the variable
#include <algorithm>

#include "decoder/objc/block_name.h"
#include "runtime-model/objects/readers/block_size.h"
#include "runtime-model/objects/readers/reader_table.h"
#include "runtime-model/objects/readers/swift_holdings.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

constexpr const char* kBlock = "the block";
constexpr const char* kBox = "a __block variable";
constexpr const char* kDescriptor = "a block's descriptor";
constexpr uint32_t kBlockRefcountMask = 0xfffe;
constexpr uint32_t kBlockSmallDescriptor = 1U << 22;
constexpr uint32_t kBlockNeedsFree = 1U << 24;
constexpr uint32_t kBlockHasCopyDispose = 1U << 25;
constexpr uint32_t kBlockHasSignature = 1U << 30;
constexpr uint32_t kBlockHasExtendedLayout = 1U << 31;
constexpr BitField kGenericHelper{14, 2};
constexpr uint64_t kLargestBlock = 1 << 20;

enum ByrefLayout : uint8_t { ByrefExtended = 1, ByrefStrong = 3, ByrefWeak = 4, ByrefUnretained = 5 };
enum GenericHelper : uint8_t { HelperNone, HelperFromLayout, HelperInline, HelperOutOfLine };

using Captures = std::vector<BlockCapture>;

uint64_t blockHeaderSize(const Abi& abi) { return abi.words(3) + 8; }

Result<Captures> capturesInString(const Runtime& runtime, Address address, auto parse) {
  const auto captures = parse(TRY(runtime.process().string(address, "a block's layout")), runtime.abi().wordSize);
  if (!captures) return Fault::unsupported(address, "a block's layout", "has an unknown operator");
  return *captures;
}

Result<Captures> capturesInLayout(const Runtime& runtime, uint64_t layout) {
  if (layout < kInlineBlockLayoutLimit) return inlineBlockLayout(layout, runtime.abi().wordSize);
  return capturesInString(runtime, runtime.abi().strip(layout), blockLayout);
}

// The extended layout is preferred, since it alone lists what is not retained.
Result<Captures> capturesOf(const Runtime& runtime, Address block, uint32_t flags, Address descriptor) {
  const Abi& abi = runtime.abi();
  const bool hasHelpers = (flags & kBlockHasCopyDispose) != 0;
  const uint64_t helper = kGenericHelper.of(TRY(runtime.word(descriptor, kDescriptor)));
  constexpr uint32_t kDescribed = kBlockHasSignature | kBlockHasExtendedLayout;
  const bool isDescribed = (flags & kDescribed) == kDescribed;
  const uint64_t layout = isDescribed ? TRY(runtime.word(descriptor + abi.words(hasHelpers ? 5 : 3), kDescriptor)) : 0;
  if (layout == 0 && helper >= HelperInline) {
    const uint64_t info = TRY(runtime.word(descriptor - abi.wordSize, kDescriptor));
    if (helper == HelperInline) return inlineGenericHelperLayout(info, abi.wordSize);
    return capturesInString(runtime, abi.strip(info) + 1, genericHelperLayout);
  }
  if (!isDescribed && hasHelpers) return Fault::unsupported(block, kBlock, "does not describe its captures");
  Captures captures = TRY(capturesInLayout(runtime, layout));
  // Nothing would retain them.
  if (!hasHelpers && helper == HelperNone) {
    for (BlockCapture& capture : captures) capture.ownership = Ownership::Unretained;
  }
  return captures;
}

// What lies between the captures may be a C pointer or a C++ object.
template <class Add>
Result<void> addCaptured(const Runtime& runtime, Range body, const Captures& captures, Holdings& holdings, Add add) {
  const unsigned wordSize = runtime.abi().wordSize;
  Address done = body.start;
  const auto skipTo = [&](Address end) {
    if (end - done >= wordSize) holdings.opaque.push_back({done, end - done});
  };
  for (const BlockCapture& capture : captures) {
    if (capture.offset + wordSize > body.size)
      return Fault::corrupt(body.start, "a block's captures", "overrun its size");
    const Address slot = body.start + capture.offset;
    skipTo(slot);
    done = slot + wordSize;
    const uint64_t word = TRY(runtime.word(slot, kBlock));
    TRY(add(capture, slot, word));
  }
  skipTo(body.end());
  return {};
}

Result<void> addBlockVariable(const Runtime& runtime, Address slot, uint64_t position, Holdings& holdings) {
  const Abi& abi = runtime.abi();
  const Address captured = TRY(runtime.pointer(slot, kBlock));
  const Address box = TRY(runtime.pointer(captured + abi.wordSize, kBox));
  const Record header = TRY(runtime.record(box + abi.words(2), 8, kBox));
  const uint32_t layout = header.u32(0) >> 28;
  Address variable = box + 8 + abi.words((header.u32(0) & kBlockHasCopyDispose) != 0 ? 4 : 2);
  Captures captures;
  if (layout == ByrefExtended) {
    const uint64_t extended = TRY(runtime.word(variable, kBox));
    captures = TRY(capturesInLayout(runtime, extended));
    variable = variable + abi.wordSize;
  } else if (layout >= ByrefStrong && layout <= ByrefUnretained) {
    constexpr std::array kOwnerships{Ownership::Strong, Ownership::Weak, Ownership::Unretained};
    captures.push_back({0, kOwnerships.at(layout - ByrefStrong), false});
  }
  const Range whole{box, header.u32(4)};
  if (whole.size > kLargestBlock || whole.end() < variable) return Fault::corrupt(box, kBox, "has an impossible size");
  holdings.explained.push_back(whole);
  return addCaptured(
      runtime, {variable, whole.end() - variable}, captures, holdings,
      [&](const BlockCapture& capture, Address at, uint64_t word) {
        holdings.references.push_back({Reference::Kind::BlockVariable, capture.ownership, at, word, position});
        return Result<void>();
      });
}

class BlockReader final : public ObjectReader {
public:
  using ObjectReader::ObjectReader;

  bool hasContents() const override { return true; }

  std::string label(Address block) const override {
    const Symbol code = runtime().symbols().containing(summary(block).valueOr({}).code);
    if (const auto function = functionAroundBlock(code.name)) return "block in " + readableSymbol(*function);
    if (!code.name.empty()) return "block at " + code.label();
    if (code.image == nullptr) return "block";
    return fmt::format("block at {}+{:#x}", code.image->name(), code.address - code.image->address());
  }

  Result<Summary> summary(Address block) const override {
    Summary summary;
    summary.code = TRY(runtime().pointer(block + runtime().abi().wordSize + 8, kBlock));
    return summary;
  }

  Result<void> addHoldings(Address block, uint64_t /*limit*/, Holdings& holdings) const override {
    const Abi& abi = runtime().abi();
    const uint64_t headerSize = blockHeaderSize(abi);
    const uint64_t size = TRY(sizeOfBlock(runtime().process(), abi, block));
    const Record header = TRY(runtime().record(block, headerSize, kBlock));
    const uint32_t flags = header.u32(abi.wordSize);
    const Address descriptor = abi.strip(header.word(abi.words(2) + 8));
    holdings.explained.push_back({block, size});
    if (size == headerSize) return {};
    if ((flags & kBlockHasExtendedLayout) == 0 && addSwiftBlockHoldings(runtime(), block, holdings)) return {};
    return addCaptured(
        runtime(), {block + headerSize, size - headerSize}, TRY(capturesOf(runtime(), block, flags, descriptor)),
        holdings, [&](const BlockCapture& capture, Address slot, uint64_t word) {
          if (capture.isByref) return addBlockVariable(runtime(), slot, slot - block, holdings);
          holdings.references.push_back({Reference::Kind::Capture, capture.ownership, slot, word, slot - block});
          return Result<void>();
        });
  }

  std::string nameOf(Address block, const Reference& reference) const override {
    Holdings holdings;
    std::vector<std::string> names;
    addSwiftBlockHoldings(runtime(), block, holdings, &names);
    for (size_t index = 0; index < names.size(); ++index) {
      if (holdings.references[index].slot == reference.slot && !names[index].empty()) return names[index];
    }
    return ObjectReader::nameOf(block, reference);
  }

  RetainCount retainCount(uint64_t pointer, const Isa& isa) const override {
    const Abi& abi = runtime().abi();
    RetainCount count = ObjectReader::retainCount(pointer, isa);
    const uint32_t flags = runtime().process().read<uint32_t>(abi.strip(pointer) + abi.wordSize, kBlock).valueOr(0);
    if ((flags & kBlockNeedsFree) != 0) count.keptByClass((flags & kBlockRefcountMask) >> 1);
    return count;
  }
};

}  // namespace

Result<uint32_t> sizeOfBlock(const Memory& memory, const Abi& abi, Address block) {
  const Bytes header = TRY(memory.bytes(block, blockHeaderSize(abi), kBlock));
  if ((load<uint32_t>(header, abi.wordSize) & kBlockSmallDescriptor) != 0)
    return Fault::unsupported(block, kBlock, "has a small descriptor, which no released system supports");
  const Address descriptor = abi.strip(loadWord(header, abi.words(2) + 8, abi.wordSize));
  const uint64_t size =
      loadWord(TRY(memory.bytes(descriptor + abi.wordSize, abi.wordSize, kDescriptor)), 0, abi.wordSize);
  if (size < header.size() || size > kLargestBlock)
    return Fault::corrupt(descriptor, kDescriptor, "has an impossible size");
  return static_cast<uint32_t>(size);
}

std::unique_ptr<ObjectReader> blockReaderFor(const Class& cls) {
  return isBlockClass(cls.ref().name) ? std::make_unique<BlockReader>(cls) : nullptr;
}

}  // namespace objc_isa
