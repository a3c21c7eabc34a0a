#include "runtime-model/process/memory/memory.h"

#include <gtest/gtest.h>

#include "decoder/macho/export_trie.h"
#include "decoder/macho/function_starts.h"
#include "decoder/macho/symbol_table.h"
#include "seeded.h"

namespace objc_isa {
namespace {

constexpr Address kStart{0x10000};

// Lends its bytes in pieces, as a source of pages does.
class PiecewiseMemory final : public Memory {
public:
  PiecewiseMemory(std::string bytes, size_t pieceSize) : bytes_(std::move(bytes)), pieceSize_(pieceSize) {}

private:
  Chunk chunkAt(Address address, uint64_t /*wanted*/) const override {
    const uint64_t offset = (address - kStart) / pieceSize_ * pieceSize_;
    return {kStart + offset, clamp(asBytes(bytes_), offset, pieceSize_)};
  }

  std::string bytes_;
  size_t pieceSize_;
};

TEST(Memory, ReadsDoNotDependOnHowTheSourceCutsThem) {
  auto random = seededRandom();
  std::string bytes(3000, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % 40);
  bytes.back() = '\0';
  for (const size_t pieceSize : {1, 7, 64, 4096}) {
    const PiecewiseMemory memory(bytes, pieceSize);
    for (int round = 0; round < 300; ++round) {
      const size_t offset = random() % bytes.size();
      const size_t size = random() % (bytes.size() - offset);
      EXPECT_EQ(asText(memory.bytes(kStart + offset, size, "").valueOr({})), bytes.substr(offset, size));
      EXPECT_EQ(memory.string(kStart + offset, "").valueOr("?"), &bytes[offset]);
    }
  }
}

TEST(Memory, AFaultNamesTheFirstMissingByte) {
  const PiecewiseMemory memory("abcdef", 4);
  const auto word = memory.read<uint64_t>(kStart, "a word");
  ASSERT_FALSE(word);
  EXPECT_EQ(word.failure().kind, Fault::Kind::Unreadable);
  EXPECT_EQ(word.failure().address, kStart + 6);
  EXPECT_FALSE(memory.string(kStart, ""));
}

TEST(Memory, EndlessStringsAndHugeReadsAreCorrupt) {
  const PiecewiseMemory memory(std::string(2 * kMaxStringLength, 'x'), 4096);
  EXPECT_EQ(memory.string(kStart, "").failure().kind, Fault::Kind::Corrupt);
  EXPECT_EQ(memory.bytes(kStart, UINT64_MAX, "").failure().kind, Fault::Kind::Corrupt);
}

TEST(FunctionStarts, AnyOrderOfQuestionsFindsTheSameFunctions) {
  // Functions at 0x10, 0x90 and 0x94, and the padding that the linker leaves.
  const std::vector<uint8_t> encoded{0x10, 0x80, 0x01, 0x04, 0, 0, 0, 0};
  macho::FunctionStarts starts(encoded);
  auto random = seededRandom();
  for (int round = 0; round < 200; ++round) {
    const uint64_t offset = random() % 0xa0;
    std::optional<uint64_t> expected;
    for (const uint64_t start : {0x10U, 0x90U, 0x94U}) expected = start <= offset ? start : expected;
    ASSERT_EQ(starts.holding(offset), expected) << offset;
  }
}

TEST(SymbolTable, ItsIndexesAnswerAsItsScansDid) {
  struct Nlist {
    uint32_t name;
    uint8_t type, section;
    uint16_t description;
    uint64_t value;
  };
  constexpr std::array<std::string_view, 3> kNames{"_twice", "_once", "_undefined"};
  std::vector<uint8_t> entries;
  for (const Nlist& entry : {Nlist{0, 0xe, 1, 0, 64}, {1, 0xf, 1, 0, 32}, {0, 0xe, 1, 0, 32}, {2, 1, 0, 0, 0}})
    append(entries, entry);
  const macho::SymbolTable table(entries, 8, [&](uint32_t name) { return kNames.at(name); });
  for (int round = 0; round < 40; ++round) {
    ASSERT_EQ(table.find("_twice"), Address(64));
    ASSERT_EQ(table.find("_undefined"), std::nullopt);
    ASSERT_EQ(table.nameAt(Address(32)), "_once");
  }
}

TEST(ExportTrie, ACycleEnds) {
  // One node, whose only edge leads back to it.
  const std::vector<uint8_t> labelled{0, 1, 'a', 0, 0};
  const std::vector<uint8_t> unlabelled{0, 1, 0, 0};
  EXPECT_EQ(macho::findExport(labelled, "aaaa"), std::nullopt);
  EXPECT_EQ(macho::findExport(unlabelled, "a"), std::nullopt);
}

}  // namespace
}  // namespace objc_isa
