// Foundation is closed source. These are the 64-bit layouts that LLDB's formatters read.
#include <algorithm>

#include "runtime-model/objects/readers/ivar_reader.h"
#include "runtime-model/objects/readers/reader_table.h"

namespace objc_isa {
namespace {

constexpr const char* kContents = "the object's contents";
constexpr uint64_t kLongestShownString = 1024;
constexpr std::array<uint32_t, 31> kDictionaryCapacities{
    0,      3,      7,      13,     23,     41,      71,      127,     191,    251,   383,
    631,    1087,   1723,   2803,   4523,   7351,    11959,   19447,   31231,  50683, 81919,
    132607, 214519, 346607, 561109, 907759, 1468927, 2376191, 3845119, 6221311};

std::string utf8Of(Bytes utf16) {
  std::string text;
  for (size_t at = 0; at + 2 <= utf16.size(); at += 2) {
    uint32_t point = load<uint16_t>(utf16, at);
    const uint32_t next = tryLoad<uint16_t>(utf16, at + 2).value_or(0);
    if (point >> 10 == 0x36 && next >> 10 == 0x37) {
      point = 0x10000 + ((point & 0x3ff) << 10) + (next & 0x3ff);
      at += 2;
    }
    constexpr std::array<uint32_t, 4> kLeads{0, 0xc0, 0xe0, 0xf0};
    constexpr std::array<uint32_t, 3> kLimits{0x80, 0x800, 0x10000};
    auto tail = static_cast<unsigned>(std::ranges::upper_bound(kLimits, point) - kLimits.begin());
    text += static_cast<char>(kLeads.at(tail) | (point >> (6 * tail)));
    while (tail-- != 0) text += static_cast<char>(0x80 | ((point >> (6 * tail)) & 0x3f));
  }
  return text;
}

struct ContentsReader {
  const Runtime& runtime;
  Address object;
  uint64_t limit;
  Summary& summary;
  Holdings& holdings;

  Result<uint64_t> field(uint64_t offset) const { return runtime.word(object + offset, kContents); }
  Fault unexpected() const { return Fault::unsupported(object, "the object", "is not laid out as expected"); }

  Result<void> add(Reference::Kind kind, Address slot, uint64_t index) const {
    holdings.references.push_back({kind, Ownership::Strong, slot, TRY(runtime.word(slot, kContents)), index});
    return {};
  }

  Result<void> string() const {
    const uint64_t info = TRY(field(8));
    const bool isInline = (info & 0x60) == 0;
    const bool hasLengthByte = (info & 0x04) != 0;
    const bool hasLengthWord = (info & 0x05) != 0x04;
    const uint64_t unit = (info & 0x10) != 0 ? 2 : 1;
    const Address data = isInline ? object + (hasLengthWord ? 24 : 16) : runtime.abi().strip(TRY(field(16)));
    const uint64_t length =
        hasLengthWord ? TRY(field(isInline ? 16 : 24)) : TRY(runtime.process().read<uint8_t>(data, kContents));
    if (length > INT32_MAX) return unexpected();
    const Bytes bytes = TRY(runtime.process().bytes(data + (hasLengthByte ? 1 : 0),
                                                    unit * std::min(length, kLongestShownString), kContents));
    const std::string text = unit == 2 ? utf8Of(bytes) : std::string(asText(bytes));
    const std::string rest = length > kLongestShownString ? fmt::format("… ({} characters)", length) : "";
    summary.value = FoundationValue{text, fmt::format("\"{}\"{}", text, rest)};
    return {};
  }

  Result<void> number() const {
    constexpr std::array<std::string_view, 6> kTypes{"char", "short", "int", "long", "float", "double"};
    const uint64_t info = TRY(field(8));
    const uint64_t bits = TRY(field(16));
    const uint64_t type = info & 0xf;
    if (type >= kTypes.size()) return unexpected();
    const auto store = [&](auto value) {
      summary.value = FoundationValue{value, fmt::format("({}) {}", kTypes.at(type), value)};
    };
    if (type < 4) store(BitField{0, 8U << type}.signedOf(bits));
    if (type == 4) store(double{std::bit_cast<float>(static_cast<uint32_t>(bits))});
    if (type == 5) store(std::bit_cast<double>(bits));
    return {};
  }

  Result<void> date() const {
    summary.value = dateValue(std::bit_cast<double>(TRY(field(8))));
    return {};
  }

  // A ring of `capacity` words, of which `count` are used from `first` on.
  Result<void> elements(Address items, uint64_t count, uint64_t first, uint64_t capacity) const {
    if (count > capacity || first > capacity || capacity > kMaxReadSize / 8) return unexpected();
    summary.count = count;
    for (uint64_t index = 0; index < std::min(count, limit); ++index, ++holdings.slotsRead) {
      TRY(add(Reference::Kind::Element, items + (8 * ((first + index) % capacity)), index));
      if (holdings.references.back().word == 0) return unexpected();
    }
    return {};
  }

  Result<void> emptyCollection() const { return elements(object, 0, 0, 0); }
  Result<void> singleObjectArray() const { return elements(object + 8, 1, 0, 1); }
  Result<void> immutableArray() const {
    const uint64_t count = TRY(field(8));
    return elements(object + 16, count, 0, count);
  }
  Result<void> mutableArray() const {
    const Record deque = TRY(runtime.record(object + 16, 24, kContents));
    return elements(runtime.abi().strip(deque.word(0)), deque.u32(20), deque.u32(8), deque.u32(12));
  }

  Result<void> pairs(Address keys, Address values, uint64_t stride, uint64_t count, uint64_t capacity) const {
    if (count > capacity) return unexpected();
    summary.count = count;
    uint64_t found = 0;
    for (uint64_t bucket = 0; bucket < capacity && found < std::min(count, limit); ++bucket, ++holdings.slotsRead) {
      const uint64_t at = bucket * stride;
      if (TRY(runtime.word(keys + at, kContents)) == 0 || TRY(runtime.word(values + at, kContents)) == 0) continue;
      TRY(add(Reference::Kind::Key, keys + at, found));
      TRY(add(Reference::Kind::Value, values + at, found++));
    }
    return found < std::min(count, limit) ? unexpected() : Result<void>();
  }

  static uint64_t capacityAt(uint64_t index) {
    return index < kDictionaryCapacities.size() ? kDictionaryCapacities.at(index) : 0;
  }

  Result<void> singleEntryDictionary() const { return pairs(object + 16, object + 8, 0, 1, 1); }
  Result<void> immutableDictionary() const {
    const uint64_t word = TRY(field(8));
    return pairs(object + 16, object + 24, 16, word & lowBits(57), capacityAt(word >> 58));
  }
  Result<void> mutableDictionary() const {
    const Address keys = runtime.abi().strip(TRY(field(8)));
    const uint64_t word = TRY(field(16)) >> 32;
    const uint64_t capacity = capacityAt(word >> 26);
    return pairs(keys, keys + (8 * capacity), 8, word & lowBits(25), capacity);
  }
};

struct KnownLayout {
  std::string_view className;
  Result<void> (ContentsReader::*read)() const;
};

constexpr std::array kKnownLayouts{
    KnownLayout{"__NSCFString", &ContentsReader::string},
    KnownLayout{"__NSCFConstantString", &ContentsReader::string},
    KnownLayout{"__NSCFNumber", &ContentsReader::number},
    KnownLayout{"__NSDate", &ContentsReader::date},
    KnownLayout{"__NSArray0", &ContentsReader::emptyCollection},
    KnownLayout{"__NSSingleObjectArrayI", &ContentsReader::singleObjectArray},
    KnownLayout{"__NSArrayI", &ContentsReader::immutableArray},
    KnownLayout{"__NSArrayM", &ContentsReader::mutableArray},
    KnownLayout{"__NSDictionary0", &ContentsReader::emptyCollection},
    KnownLayout{"__NSSingleEntryDictionaryI", &ContentsReader::singleEntryDictionary},
    KnownLayout{"__NSDictionaryI", &ContentsReader::immutableDictionary},
    KnownLayout{"__NSDictionaryM", &ContentsReader::mutableDictionary},
};

class FoundationReader final : public IvarReader {
public:
  FoundationReader(const Class& cls, const KnownLayout& layout) : IvarReader(cls), layout_(layout) {}

  bool hasContents() const override { return true; }

  Result<Summary> summary(Address object) const override {
    Summary summary;
    Holdings none;
    TRY((ContentsReader{runtime(), object, 0, summary, none}.*layout_.read)());
    return summary;
  }

  Result<void> addHoldings(Address object, uint64_t limit, Holdings& holdings) const override {
    Summary unused;
    const size_t before = holdings.references.size();
    const auto read = (ContentsReader{runtime(), object, limit, unused, holdings}.*layout_.read)();
    // Half of a layout that does not fit is worth nothing.
    if (!read) holdings.references.resize(before);
    return read;
  }

private:
  const KnownLayout& layout_;
};

}  // namespace

std::unique_ptr<ObjectReader> foundationReaderFor(const Class& cls) {
  const auto layout = std::ranges::find(kKnownLayouts, cls.ref().name, &KnownLayout::className);
  if (layout == kKnownLayouts.end() || !cls.runtime().abi().heap.knowsFoundation) return nullptr;
  return std::make_unique<FoundationReader>(cls, *layout);
}

}  // namespace objc_isa
