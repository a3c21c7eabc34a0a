// A core or a minidump as a source: its segments, its threads, and how its file is read.
#include "made_files.h"
#include "runtime-model/process/sources/formats.h"

namespace objc_isa::made {
namespace {

class CoreSources : public testing::Test {
protected:
  CoreSources() { core.type = Binary::kCore; }

  std::unique_ptr<Source> open(uint64_t fileSize = Binary::kEnd) const {
    const fs::path path = folder.write("core", core.bytes());
    fs::resize_file(path, fileSize);
    return *openCore(path);
  }

  Folder folder;
  Binary core;
};

// Mapping a page brings in its neighbours too, which pays only for a command that reads much.
TEST_F(CoreSources, TheFirstSmallReadsCopyAPageAndTheRestAreLentTheSegment) {
  constexpr uint64_t kSize = uint64_t{1025} * 4096;
  core.segments = {{"", 0, kSize, kSize, 3, {}}};
  const auto source = open(kSize);
  const auto lent = [&](uint64_t page, uint64_t wanted) {
    return source->chunkAt(Address(core.base + (page * 4096)), wanted).bytes.size();
  };
  EXPECT_EQ(lent(0, 8), 4096U);
  EXPECT_EQ(lent(0, 4097), kSize);
  for (uint64_t page = 1; page < 1024; ++page) lent(page, 8);
  EXPECT_EQ(lent(1024, 8), kSize);
}

TEST_F(CoreSources, OnlyASegmentWithBytesInTheFileCanShowThatItIsTruncated) {
  EXPECT_EQ(open(0x8800)->caveats(), Texts{"the core is truncated: it has 34816 of its 36864 bytes"});
  core.otherCommands = {blobOf(0x19, 0, fixedName(""), std::array<uint64_t, 6>{0x4000, 0x4000, 1 << 30})};
  EXPECT_EQ(open()->caveats(), Texts{});
}

TEST_F(CoreSources, ALibraryIsNoCore) {
  EXPECT_EQ(openCore(folder.write("Lib", Binary().bytes())).failure().message,
            (folder.path / "Lib").string() + " is not a Mach-O core");
}

TEST_F(CoreSources, AThreadThatIsNotThereHasNoRegisters) { EXPECT_FALSE(open()->registerValue(0, "pc")); }

// The header, a directory of two streams, MINIDUMP_SYSTEM_INFO for arm64 macOS, and a list of one module.
TEST_F(CoreSources, AMinidumpPlacesOnlyItsModulesText) {
  Blob file = blobOf(0x504d444d, 0xa793, 2, 32);
  put(file, 32, 7, 24, 56, 4, 112, 80);
  put(file, 56, 12, 0, 0, 0, 0, 0x8101, 1, core.base, 0x4000, std::array<uint32_t, 24>{});
  const auto source = *openSource(folder.write("dump", file), {});
  const auto isPlaced = [&](uint64_t address) { return source->placeOf(Address(address)) != nullptr; };
  EXPECT_TRUE(isPlaced(core.base + 0x3fff));
  EXPECT_FALSE(isPlaced(core.base + 0x4000) || isPlaced(core.base - 1));
  EXPECT_FALSE(source->registerValue(0, "pc"));
}

}  // namespace
}  // namespace objc_isa::made
