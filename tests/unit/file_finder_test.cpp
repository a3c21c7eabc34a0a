// Where the file with a UUID is looked for, which of several is taken, and what is never searched twice.
#include "made_files.h"

namespace objc_isa::made {
namespace {

class FindingFiles : public testing::Test {
protected:
  static Blob withSymbols(size_t count, uint32_t type = Binary::kLibrary) {
    Binary binary;
    binary.type = type;
    binary.symbols.resize(count);
    return binary.bytes();
  }

  std::string relative(const MappedFile& file) const {
    return fs::absolute(file.path()).lexically_relative(folder.path).string();
  }
  std::string binary(FileUse use = FileUse::Memory, std::string_view recorded = "/made/Lib", uint8_t id = 1) const {
    const auto found = FileFinder(paths).binary(uuidOf(id), recorded, use);
    return found ? relative(found->file) : "";
  }
  std::string cache(uint8_t id, const fs::path& likely = {}) const {
    const auto found = FileFinder(paths).cache(uuidOf(id), likely);
    return found ? relative(found->file) : "";
  }
  std::string mainCache() const {
    const auto found = FileFinder(paths).cacheWhere([](const auto& header) { return header.arch() == "made"; });
    return found ? relative(found->file) : "";
  }
  void writeCache(const fs::path& name, uint8_t id, uint64_t base = 0x180000000) const {
    Cache file(id);
    file.arch = "made";
    file.base = base;
    folder.write(name, file.bytes());
  }

  Folder folder;
  SearchPaths paths;
};

TEST_F(FindingFiles, HavingNoUuidIsNoMatch) {
  paths.given = {folder.write("Lib", Binary(0).bytes()), folder.write("cache", Cache(0).bytes())};
  EXPECT_EQ(binary(FileUse::Memory, "/made/Lib", 0), "");
  EXPECT_EQ(cache(0), "");
}

TEST_F(FindingFiles, MemoryTakesTheFirstCopyAndSymbolsTheFullest) {
  paths.given = {folder.write("a/Lib", withSymbols(1)), folder.write("b/Lib", withSymbols(3)),
                 folder.write("c/Lib", withSymbols(2)), folder.write("d/Lib", Binary(2).bytes())};
  EXPECT_EQ(binary(FileUse::Memory), "a/Lib");
  EXPECT_EQ(binary(FileUse::Symbols), "b/Lib");
}

TEST_F(FindingFiles, AFileUnderItsOwnNameSparesTheSearchButForSymbols) {
  folder.write("Lib", withSymbols(1));
  folder.write("Other", withSymbols(2, Binary::kDsym));
  paths.beside = folder.path;
  EXPECT_EQ(binary(FileUse::Memory), "Lib");
  EXPECT_FALSE(paths.results->userFiles);
  EXPECT_EQ(binary(FileUse::Symbols), "Other");
}

TEST_F(FindingFiles, ADsymIsNoMemoryButNoMismatchEither) {
  paths.given = {folder.write("Lib", withSymbols(1, Binary::kDsym))};
  const FileFinder finder(paths);
  EXPECT_FALSE(finder.binary(uuidOf(1), "/made/Lib", FileUse::Memory));
  EXPECT_TRUE(finder.mismatches().empty());
  EXPECT_FALSE(finder.binary(uuidOf(2), "/made/Lib", FileUse::Memory));
  EXPECT_TRUE(finder.mismatches().contains(uuidOf(2)));
}

TEST_F(FindingFiles, TheCurrentFolderIsNeitherHomeNorBesideTheTarget) {
  const fs::path root = "Library/Developer/Xcode/iOS DeviceSupport/17.4/Symbols";
  folder.write("Lib", Binary().bytes());
  folder.write(root / "made/Lib", Binary().bytes());
  writeCache("System/Library/dyld/cache", 7);
  EXPECT_EQ(binary(), "");
  EXPECT_EQ(cache(7), "");
  paths = {{}, {}, folder.path};
  EXPECT_EQ(binary(), root / "made/Lib");
  EXPECT_EQ(cache(7), "System/Library/dyld/cache");
}

TEST_F(FindingFiles, OnlyXcodesDeviceSupportMirrorsADevice) {
  const std::vector<std::pair<std::string, bool>> roots{{"iOS DeviceSupport/17.4/Symbols", true},
                                                        {"watchOS DeviceSupport/26.0/arm64e/Symbols", true},
                                                        {"iOS DeviceSupport/17.4/Logs", false},
                                                        {"iOS DeviceSupport/17.4/Logs/Symbols", false},
                                                        {"DerivedData/App/Symbols", false}};
  for (const auto& [root, isSearched] : roots) {
    folder.write("Library/Developer/Xcode/" + root + "/made/Lib", Binary().bytes());
    paths = {{}, {}, folder.path};
    EXPECT_EQ(!binary().empty(), isSearched) << root;
    fs::remove_all(folder.path / "Library");
  }
}

TEST_F(FindingFiles, EachFolderIsListedOnce) {
  paths = {{folder.path / "given"}, {}, folder.path / "home"};
  EXPECT_EQ(binary(FileUse::Memory, "/made/Lib", 9), "");
  EXPECT_EQ(cache(9), "");
  folder.write("given/Renamed", Binary().bytes());
  folder.write("home/Library/Developer/Xcode/iOS DeviceSupport/17.4/Symbols/made/Lib", Binary().bytes());
  writeCache("home/System/Library/dyld/cache", 7);
  EXPECT_EQ(binary(), "");
  EXPECT_EQ(cache(7), "");
}

TEST_F(FindingFiles, AMissIsRememberedUntilThereAreThousands) {
  const std::string path = (folder.path / "Lib").string();
  EXPECT_EQ(binary(FileUse::Memory, path, 1), "");
  EXPECT_EQ(binary(FileUse::Memory, path, 2), "");
  folder.write("Lib", Binary().bytes());
  EXPECT_EQ(binary(FileUse::Memory, path, 1), "");
  for (int build = 0; build < 16384; ++build)
    paths.results->misses[{std::bit_cast<Uuid>(std::array{0, build, 0, 1}), FileUse::Memory}] = path;
  EXPECT_EQ(binary(FileUse::Memory, path, 3), "");
  EXPECT_EQ(binary(FileUse::Memory, path, 1), "Lib");
}

TEST_F(FindingFiles, ACacheWhereItShouldBeStillNeedsItsUuid) {
  writeCache("cache.01", 7);
  EXPECT_EQ(cache(7, folder.path / "cache.01"), "cache.01");
  EXPECT_EQ(cache(8, folder.path / "cache.01"), "");
}

TEST_F(FindingFiles, TheMainCacheIsTheLowestOfTheUsersOrElseOfTheSystems) {
  writeCache("given/a", 1, 0x1a0000000);
  writeCache("given/b", 2, 0x190000000);
  writeCache("given/c", 3, 0x1b0000000);
  writeCache("home/System/Library/dyld/d", 4, 0x180000000);
  paths = {{folder.path / "given"}, {}, folder.path / "home"};
  EXPECT_EQ(mainCache(), "given/b");
  paths = {{}, {}, folder.path / "home"};
  EXPECT_EQ(mainCache(), "home/System/Library/dyld/d");
}

}  // namespace
}  // namespace objc_isa::made
