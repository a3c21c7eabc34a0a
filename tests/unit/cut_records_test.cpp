// Mach-O's, dyld's and LLDB's records, whole and then cut short or out of range. Each is written as 32-bit words.
#include <gtest/gtest.h>

#include "decoder/macho/core_notes.h"
#include "decoder/macho/fixup_opcodes.h"
#include "decoder/macho/local_symbols.h"
#include "decoder/macho/slide_info.h"
#include "decoder/macho/thread_state.h"

namespace objc_isa::macho {
namespace {

using Words32 = std::vector<uint32_t>;

Bytes recordOf(const Words32& words) { return {reinterpret_cast<const uint8_t*>(words.data()), 4 * words.size()}; }

Words32 withWord(Words32 words, size_t index, uint32_t value) {
  words.at(index) = value;
  return words;
}

TEST(CutRecords, AHeaderNeedsItsMagicAndAFatOneHasOnlyItsWholeEntries) {
  EXPECT_FALSE(parseHeader(recordOf(Words32(8))));
  EXPECT_EQ(slices(recordOf({0xbebafeca, 0x03000000, 0, 0, 0, 0, 0, 0})).size(), 1U);
  EXPECT_FALSE(parseCaptureNote(recordOf({2, 0, 0, 0})));
}

// The kernel's x86_THREAD_STATE (7) around an x86_THREAD_STATE64 (4), which starts with rax.
TEST(CutRecords, AThreadStateMayBeWrappedButNotCut) {
  const Words32 wrapped{7, 4, 4, 2, 0x1234, 0};
  EXPECT_EQ(threadRegister(recordOf(wrapped), Cpu::X86_64, "rax"), 0x1234U);
  EXPECT_EQ(threadRegister(recordOf({99, 42, 4, 2, 0x1234, 0}), Cpu::X86_64, "rax"), std::nullopt);
}

// "all image infos": the header, one image_entry from word 6, and its two segments from word 18.
TEST(CutRecords, LldbsListOfImages) {
  const Words32 note{1, 1,          24,     0, 48, 0,      0, 0, 0, 0,          0,      0, ~0U, ~0U, 72,  0, 2,
                     0, 0x45545f5f, 0x5458, 0, 0,  0x4000, 1, 0, 0, 0x41445f5f, 0x4154, 0, 0,   ~0U, ~0U, 0, 0};
  const auto imagesOf = [](const Words32& words) {
    Header header;
    header.notes.push_back({"all image infos", {0, 24}});
    return parseCoreNotes(recordOf(words), header).images;
  };
  // Its __DATA is not loaded.
  const ListedImage image = imagesOf(note).value_or(std::vector<ListedImage>()).at(0);
  EXPECT_EQ(std::pair(image.address, image.data), std::pair(Address(0x100004000), Address()));
  EXPECT_EQ(imagesOf(withWord(note, 31, 1)).value_or(std::vector<ListedImage>()).at(0).data, Address(0x1ffffffff));
  EXPECT_FALSE(imagesOf(withWord(note, 0, 2)));
  EXPECT_FALSE(imagesOf(withWord(note, 1, 3)));
  EXPECT_FALSE(imagesOf(withWord(note, 4, 40)));
}

// A cache's header up to its local symbols, then dyld_cache_local_symbols_info, one entry and one nlist_64.
TEST(CutRecords, ACachesLocalSymbols) {
  Words32 cache{0x646c7964, 0x31765f, 0, 0, 0x68};
  cache.resize(26);
  cache[18] = 0x68;
  cache.insert(cache.end(), {36, 1, 52, 4, 24, 1, 0, 0, 1, 0, 0x10e, 0x4000, 0, 0x615f});
  const auto find = [&](uint32_t size) -> std::optional<Address> {
    cache[20] = size;
    const auto header = CacheHeader::parse(recordOf(cache));
    const auto table = header ? localSymbols(recordOf(cache), *header, 0, 8) : std::nullopt;
    return table ? std::optional(table->find("_a").value_or(Address())) : std::nullopt;
  };
  EXPECT_EQ(find(56), Address(0x4000));
  EXPECT_EQ(find(35), std::nullopt);
  EXPECT_EQ(find(23), std::nullopt);
}

// nlist_64: a debugger's N_FUN stab and an absolute symbol, beside a function in a section.
TEST(CutRecords, OnlyASymbolInASectionNamesCode) {
  const Words32 entries{0, 0x124, 0x40, 0, 1, 0x2, 0x40, 0, 2, 0x10e, 0x40, 0};
  constexpr std::array<std::string_view, 3> kNames{"_stab", "_absolute", "_function"};
  const SymbolTable table(recordOf(entries), 8, [&](uint32_t name) { return kNames.at(name); });
  EXPECT_EQ(table.nameAt(Address(0x40)), "_function");
  EXPECT_EQ(table.find("_stab"), std::nullopt);
}

// BIND_OPCODE_SET_ADDEND_SLEB, in two bytes, before a bind at the start of segment 0.
TEST(CutRecords, ABindsAddendIsSigned) {
  for (const auto& [last, addend] : {std::pair(0x01, 128), std::pair(0x7f, -128)}) {
    std::vector<uint8_t> word(8);
    const std::vector<uint8_t> opcodes{0x40, 'a', 0, 0x60, 0x80, static_cast<uint8_t>(last), 0x70, 0, 0x90, 0};
    ASSERT_TRUE(applyBinds(opcodes, {{word}, 8, {}},
                           [](const Import& /*import*/, uint64_t /*offset*/) { return Address(0x9000); }));
    EXPECT_EQ(load<int64_t>(word), 0x9000 + addend);
  }
}

TEST(CutRecords, SlideInfoThatLacksWhatAPageNeeds) {
  const Words32 version3{3, 4096, 0, 0, 0, 0};
  EXPECT_FALSE(SlideInfo::parse(recordOf(version3).first(20), 8));
  const std::vector<std::pair<const char*, Words32>> infos{
      {"no start", version3},
      {"no bitmap", {1, 24, 1, 28, 0, 128, 0}},
      {"a chain outside the page", {2, 4096, 40, 1, 44, 1, 0, 0xffff00, 0, 0, 0x8000, 0x8000 | 1024}},
  };
  for (const auto& [lack, words] : infos) {
    std::vector<uint8_t> page(4096);
    const auto info = SlideInfo::parse(recordOf(words), 8);
    EXPECT_TRUE(info && !info->apply(page, 0, 0x4000)) << lack;
  }
}

// fixup-chains.h, in DYLD_CHAINED_PTR_32. Page 0 has one chain, page 1 none, and page 2 has two, at 0 and 8.
TEST(CutRecords, ThePagesOfChainedFixups) {
  constexpr size_t kImportCount = 4;
  constexpr size_t kSymbolFormat = 6;
  constexpr size_t kChainStarts = 18;
  constexpr uint32_t kBind = 1U << 31;
  const Words32 fixups{0, 36, 28,       32, 1,          1,         0, 1, 0x785f, 1, 8, 32, 16 | (3 << 16),
                       0, 0,  0x100000, 3,  0x8003ffff, 0x80080000};
  const Words32 stored{kBind, 7, 0x100, 7};
  const auto apply = [&](const Words32& payload, uint64_t index) {
    Words32 page = stored;
    const ChainedFixups chains(recordOf(payload), {Address(0), Address(0x8000)});
    const bool isSound = chains.apply(0, index, {reinterpret_cast<uint8_t*>(page.data()), 16},
                                      [](const Import& /*import*/, uint64_t /*offset*/) { return Address(0x9000); });
    return isSound ? page : Words32();
  };
  EXPECT_EQ(apply(fixups, 0), (Words32{0x9000, 7, 0x100, 7}));
  EXPECT_EQ(apply(fixups, 1), stored);
  EXPECT_EQ(apply(fixups, 2), (Words32{0x9000, 7, 0x8100, 7}));
  EXPECT_EQ(apply(fixups, 3), stored);
  EXPECT_EQ(apply(withWord(fixups, kImportCount, 0), 0), Words32());
  EXPECT_EQ(apply(withWord(fixups, kSymbolFormat, 1), 0), Words32());  // zlib
  EXPECT_EQ(apply(withWord(fixups, kChainStarts, 0x80080040), 2), Words32());
}

}  // namespace
}  // namespace objc_isa::macho
