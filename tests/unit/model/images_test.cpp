// What an image's file may stand in for.
#include <gtest/gtest.h>
#include <unistd.h>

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

}  // namespace
}  // namespace fake
