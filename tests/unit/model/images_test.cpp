// What an image's file may stand in for.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "fake_process.h"

namespace fake {
namespace {

class ImageFiles : public testing::Test {
protected:
  void TearDown() override { std::filesystem::remove(file_); }

  // Gives the option that supplies it.
  std::string supply(Image image) const {
    image.link(false);
    return supplyLinked(image);
  }

  std::string supplyLinked(const Image& image) const {
    image.save(file_);
    return " --images " + file_.string();
  }

private:
  std::filesystem::path file_ = std::filesystem::temp_directory_path() / ("objc-isa-image-" + std::to_string(getpid()));
};

// One library lies differently in each shared cache, under one UUID.
TEST_F(ImageFiles, SymbolsComeOnlyFromAFileThatIsLaidOutAlike) {
  Process process;
  process.setMethods(process.root, "Root", {"work"});
  Image file = process.app;
  process.app.symbols.clear();
  const std::string send = "dispatch Root work";
  process.expect(send + supply(file), "symbol=Root work");
  file.data.start += 0x4000;
  process.expect(send + supply(file), "outcome=method; symbol!~Root");
}

TEST_F(ImageFiles, ARedactedNameIsNoName) {
  Process process;
  process.setMethods(process.root, "Root", {"work"});
  process.app.symbols = {{"<redacted>", process.imp("Root work")}};
  process.expect("dispatch Root work", "outcome=method; symbol!~redacted");
}

// fixup-chains.h, in DYLD_CHAINED_PTR_64_OFFSET: a chain from the start of __DATA, and one import from a library that
// is not loaded.
std::vector<uint8_t> oneChain() {
  const std::vector<uint32_t> words{0,      32,
                                    80,     84,
                                    1,      1,
                                    0,      0,  // The header
                                    3,      0,
                                    16,     0,  // Each segment's starts
                                    26,     0x4000 | (6 << 16),
                                    0x8000, 0,
                                    0,      2,
                                    0xffff, 0,        // __DATA's: two pages
                                    1,      0x785f};  // The import, "_x"
  std::vector<uint8_t> bytes(4 * words.size());
  std::memcpy(bytes.data(), words.data(), bytes.size());
  return bytes;
}

TEST_F(ImageFiles, AnImportThatCannotBeBoundIsUnknownAndItsNeighboursAreNot) {
  Process process;
  process.app.chainedFixups = oneChain();
  const Word data = process.app.data.start;
  process.put(data, Word{1} << 63);
  process.put(data + 8, 0);
  const std::string images = supply(process.app);
  process.saved = Saved::ModifiedPages;
  process.app.data.isSaved = false;
  process.expect("object " + hex(data) + images, "kind=unknown");
  process.expect("object " + hex(data + 8) + images, "kind=invalid; reason~zero");
}

// A core of the modified pages that lacks the app's data, whose first word ends a chain.
struct CleanData : Process {
  CleanData() {
    app.chainedFixups = oneChain();
    put(app.data.start, 0);
    saved = Saved::ModifiedPages;
    app.data.isSaved = false;
    app.data.used = 0x4000;
  }
};

// At an offset from where the load commands have `mark`.
void patchCommand(Image& image, std::string_view mark, size_t offset, const std::vector<uint32_t>& words) {
  const auto found =
      std::ranges::search(image.text.bytes, mark, {}, [](uint8_t byte) { return static_cast<char>(byte); });
  std::memcpy(found.data() + offset, words.data(), 4 * words.size());
}

TEST_F(ImageFiles, DataIsUnknownWhereItsFixupsAreLost) {
  static constexpr std::string_view kFixups("\x34\0\0\x80", 4);
  const std::vector<void (*)(Image&)> damages{
      // A bind to the tenth import of one.
      [](Image& file) {
        file.data.bytes[0] = 9;
        file.data.bytes[7] = 0x80;
      },
      [](Image& file) { patchCommand(file, kFixups, 8, {1U << 30}); },
      // LC_DYLD_INFO_ONLY instead, with the Mach-O magic for rebase opcodes.
      [](Image& file) {
        patchCommand(file, kFixups, 0, {0x80000022, 48, 0, 4});
        ++file.text.bytes[21];  // sizeofcmds
      },
  };
  CleanData process;
  const std::string ask = "object " + hex(process.app.data.start + 0x3000);
  process.expect(ask + supply(process.app), "kind=invalid; reason~zero");
  for (const auto damage : damages) {
    Image file = process.app;
    file.link(false);
    damage(file);
    process.expect(ask + supplyLinked(file), "kind=unknown");
  }
}

TEST_F(ImageFiles, PastTheFilesPartOfASegmentAreZeros) {
  CleanData process;
  const Word word = process.app.data.add({0x1234});
  Image file = process.app;
  file.link(false);
  patchCommand(file, "__DATA", 40, {0x4000});
  process.expect("object " + hex(word) + supplyLinked(file), "kind=invalid; reason~zero");
}

// Realizing a class fixes up its method list and slides its ivars, so the file's are stale.
TEST_F(ImageFiles, ARealizedClassShowsThatAPageWasWrittenTo) {
  for (const bool hasMethods : {true, false}) {
    CleanData process;
    const Class cls = process.addClass("Made", nullptr, State::MadeAtRunTime, 24);
    hasMethods ? process.setMethods(cls, "Made", {"work"}) : process.setIvars(cls, {{"age", "q", 16}});
    process.expect("class Made" + supply(process.app), "complete=true");
    hasMethods ? process.put<uint32_t>(process.get(cls.ro + 32), 24) : process.put<uint32_t>(cls.ro + 4, 24);
    process.expect("class Made" + supply(process.app), "complete=false; notes~wrote to");
  }
}

}  // namespace
}  // namespace fake
