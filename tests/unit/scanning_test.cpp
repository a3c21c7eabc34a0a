// What a long scan stands on: ranges that cross chunks, the pages in use, and progress.
#include "made_files.h"
#include "runtime-model/process/workers.h"

namespace objc_isa::made {
namespace {

// It lends eight bytes, or as many as are wanted if it has been told to.
class WordwiseMemory final : public Memory {
public:
  Blob held = Blob(64);
  bool lendsAll = false;

private:
  Chunk chunkAt(Address address, uint64_t wanted) const override {
    return {address, clamp(held, address.value(), lendsAll ? wanted : 8)};
  }
};

TEST(Stitching, ARangeIsCopiedOnceAndOnlyIfTheSourceCannotLendItWhole) {
  WordwiseMemory memory;
  const auto startOf = [&](uint64_t size) { return memory.bytes(Address(8), size, "").valueOr({}).data(); };
  EXPECT_EQ(startOf(0), nullptr);
  const uint8_t* copy = startOf(16);
  EXPECT_NE(copy, &memory.held[8]);
  EXPECT_EQ(startOf(16), copy);
  memory.lendsAll = true;
  EXPECT_EQ(startOf(24), &memory.held[8]);
}

TEST(Regions, DirtyPagesMakeRunsInsideTheRegion) {
  Region region{{Address(0x10000), 0x11000}};
  for (const uint64_t page : {0xc000, 0x10000, 0x14000, 0x14000, 0x10000, 0x20000, 0x24000})
    region.addDirtyPage({Address(page), 0x4000});
  std::vector<std::pair<uint64_t, uint64_t>> runs;
  for (const Range run : region.inUse()) runs.emplace_back(run.start.value(), run.size);
  EXPECT_EQ(runs, (std::vector<std::pair<uint64_t, uint64_t>>{{0x10000, 0x8000}, {0x20000, 0x1000}}));
}

TEST(Workers, TheCallersThreadReportsEachTaskThatItTakes) {
  std::vector<uint64_t> reported;
  const Process process(
      std::make_unique<Saved>(), {},
      [&](std::string_view /*task*/, uint64_t done, uint64_t /*total*/) { reported.push_back(done); });
  runTasks(process, "counting", 1, 3, [](size_t /*worker*/, size_t /*task*/) {});
  EXPECT_EQ(reported, (std::vector<uint64_t>{0, 1, 2}));
}

}  // namespace
}  // namespace objc_isa::made
