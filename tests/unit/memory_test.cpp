#include "runtime-model/target/memory.h"

#include <gtest/gtest.h>

#include "decoder/macho/export_trie.h"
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

TEST(ExportTrie, ACycleEnds) {
  // One node, whose only edge leads back to it.
  const std::vector<uint8_t> labelled{0, 1, 'a', 0, 0};
  const std::vector<uint8_t> unlabelled{0, 1, 0, 0};
  EXPECT_EQ(macho::findExport(labelled, "aaaa"), std::nullopt);
  EXPECT_EQ(macho::findExport(unlabelled, "a"), std::nullopt);
}

}  // namespace
}  // namespace objc_isa
