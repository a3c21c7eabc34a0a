// Mach-O's and the shared cache's records where one field decides how the rest is read.
#include "decoder/macho/export_trie.h"
#include "decoder/macho/local_symbols.h"
#include "decoder/minidump/minidump.h"
#include "made_files.h"

namespace objc_isa::made {
namespace {

TEST(MachORecords, ACacheThatListsItsMappingsTwiceHasEachOnce) {
  const Blob file = Cache().bytes();
  EXPECT_EQ(macho::CacheHeader::parse(file)->mappings().size(), 3U);
}

// dyld_chained_ptr_arm64e_auth_bind has its diversity and key where a plain bind has its addend.
TEST(MachORecords, ASignedBindHasNoAddend) {
  Blob word = blobOf((uint64_t{3} << 62) | (uint64_t{0x6ae1} << 32));
  const macho::PointerChain chain{1, {}, 0, [](uint64_t /*index*/) { return macho::Import{}; }};
  uint64_t wordsLeft = 1;
  chain.apply(word, 0, [](const macho::Import& /*import*/, uint64_t /*offset*/) { return Address(0x9000); }, wordsLeft);
  EXPECT_EQ(load<uint64_t>(word), 0x9000U);
}

TEST(MachORecords, ASegmentBeyondTheChainsCountHasNoFixups) {
  Binary binary;
  binary.chain({0});
  EXPECT_EQ(macho::ChainedFixups(binary.chains, {}).pageSize(1), 0x1000U);
  put(binary.chains, 28, 1);
  EXPECT_EQ(macho::ChainedFixups(binary.chains, {}).pageSize(1), 0U);
}

// LLDB leaves an image's own address unknown, and gives those of its segments.
TEST(MachORecords, EachOfACoresNotesIsReadOnlyAsWhatItsOwnerSays) {
  Blob file = blobOf(1, 1, uint64_t{24}, 48, 0, uint64_t{0}, uuidOf(1), UINT64_MAX, uint64_t{72}, 2, 0);
  put(file, 72, fixedName("__TEXT"), std::array<uint64_t, 2>{0x4000}, fixedName("__LINKEDIT"),
      std::array<uint64_t, 2>{0xc000});
  put(file, 200, 4, 47, 47, 0);
  macho::Header header;
  header.notes = {{"all image infos", {0, 8}}, {"addrable bits", {200, 16}}, {"process metadata", {0, 24}}};
  EXPECT_FALSE(macho::parseCoreNotes(file, header).images);
  header.notes.insert(header.notes.end(), {{"all image infos", {0, 24}}, {"all image infos", {0, 0}}});
  const macho::CoreNotes notes = macho::parseCoreNotes(file, header);
  EXPECT_EQ(notes.addressableBits, 47U);
  ASSERT_TRUE(notes.images);
  EXPECT_EQ(std::pair(notes.images->at(0).address, notes.images->at(0).span.size),
            std::pair(Address(0x4000), uint64_t{0x8000}));
  put(file, 0, 2);
  EXPECT_FALSE(macho::parseCoreNotes(file, header).images);
}

// A node is the size of its terminal, the terminal, a count of edges, and each edge's label and node.
TEST(MachORecords, AnExportBehindADamagedNodeIsNotFound) {
  EXPECT_EQ(macho::findExport(Blob{0, 1, 'a', 0, 5, 2, 0, 0x40, 0}, "a"), 0x40U);
  EXPECT_FALSE(macho::findExport(Blob{0x7f, 1, 'a', 0, 5, 2, 0, 0x40, 0}, "a"));
  // The first of three edges has an offset of over 64 bits.
  Blob overlong{0, 3, 'x', 0};
  overlong.resize(14, 0x80);
  putBytes(overlong, 14, Blob{0, 1, 'a', 0, 19, 2, 0, 0x40, 0});
  EXPECT_FALSE(macho::findExport(overlong, "a"));
}

// dyld_cache_local_symbols_info, and the only one of its entries that is there.
TEST(MachORecords, TheEntriesOfLocalSymbolsEndWithTheirBytes) {
  Cache cache;
  cache.localSymbols = blobOf(0, 0, 0, 0, 24, UINT32_MAX, uint64_t{0x4000}, 0, 0);
  const Blob file = cache.bytes();
  EXPECT_TRUE(macho::localSymbols(file, *macho::CacheHeader::parse(file), 0x4000, 8));
  EXPECT_FALSE(macho::localSymbols(file, *macho::CacheHeader::parse(file), 0x8000, 8));
}

// Version 2, with macOS's mask for the distance to the next pointer.
TEST(MachORecords, SlideInfoLeavesAPageWithoutPointersAndSlidesEvenASmallOne) {
  const auto slid = [](uint16_t start, uint64_t deltaMask, Blob page) {
    const Blob info = blobOf(2, 4096, 40, 1, 0, 0, deltaMask, uint64_t{0x7ff800000000}, start);
    page.resize(4096);
    const bool isSound = macho::SlideInfo::parse(info, 8)->apply(page, 0, 0x4000);
    return isSound ? std::optional(load<uint64_t>(page)) : std::nullopt;
  };
  constexpr uint64_t kDeltaMask = 0x00ffff0000000000;
  EXPECT_EQ(slid(0x4000, kDeltaMask, blobOf(8)), 8U);
  EXPECT_EQ(slid(0, kDeltaMask, blobOf(8)), 0x7ff800004008U);
  // A distance so great that it leads backwards could go round for ever.
  EXPECT_EQ(slid(2, ~uint64_t{3}, blobOf(int64_t{0}, int64_t{-8})), std::nullopt);
}

TEST(MachORecords, ATableThatIsAskedOftenStopsReadingItsNames) {
  const Blob entries = blobOf(0, 0x10e, uint64_t{0x40});
  int reads = 0;
  const macho::SymbolTable table(entries, 8, [&](uint32_t /*name*/) {
    ++reads;
    return "_work";
  });
  for (int round = 0; round < 100; ++round) ASSERT_EQ(table.find("_work"), Address(0x40));
  EXPECT_LT(reads, 20);
}

TEST(MinidumpRecords, AContextHasOnlyTheGeneralRegisters) {
  const Blob context(1024, 1);
  EXPECT_TRUE(minidump::contextRegister(context, Cpu::Arm64, "pc"));
  for (const char* name : {"cpsr", "far"}) EXPECT_FALSE(minidump::contextRegister(context, Cpu::Arm64, name)) << name;
}

// The header, a directory of one stream, and Mozilla's record: a path, a message, a signature and two empty strings.
TEST(MinidumpRecords, OnlyAMessageThatSaysSomethingIsAnAnnotation) {
  Blob file = blobOf(0x504d444d, 0xa793, 1, 32);
  put(file, 32, 0x4d7a0001, 20, 44, 0x4d7a0001, 1, 0, 19, 64, "/Lib\0abort()\0sig\0\0");
  EXPECT_EQ(minidump::annotations(file), (Annotations{{"", "abort()"}}));
}

}  // namespace
}  // namespace objc_isa::made
