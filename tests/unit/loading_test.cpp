// Which files are loaded with a binary, and what its pointers and imports then lead to.
#include "made_files.h"
#include "runtime-model/process/sources/binary.h"

namespace objc_isa::made {
namespace {

class Loading : public testing::Test {
protected:
  Loading() { app.type = Binary::kExecutable; }

  void open(const std::vector<fs::path>& images = {}) { open(app.bytes(), images); }
  void open(const Blob& file, const std::vector<fs::path>& images = {}) {
    process = *Process::open(folder.write("app/App", file), {"", images});
  }
  Texts loaded() const {
    Texts names;
    for (const Image& image : process->images()) names.emplace_back(image.name());
    return names;
  }
  std::optional<uint64_t> word(uint64_t offset) const { return wordAt(*process, app.base + offset); }
  std::string why(uint64_t address) const { return process->explain(Fault::unreadable(Address(address), "it")); }
  // The image that a word of the app's data leads into, or else the symbol that stands for it.
  std::string target(uint64_t index) const {
    const Address address(word(Binary::kData + (8 * index)).value_or(0));
    if (const ExternalSymbol* external = process->externalAt(address)) return external->label();
    const Image* image = process->imageContaining(address);
    return image != nullptr ? std::string(image->name()) : "";
  }

  static Binary library(uint8_t id, Texts links = {}) {
    Binary binary(id);
    binary.links = std::move(links);
    return binary;
  }
  static void addTo(Cache& cache, const std::string& path, const Binary& binary) {
    cache.images.push_back({path, binary.uuid, 0x2000 * (cache.images.size() + 1)});
    putBytes(cache.contents[cache.images.back().offset], 0, clamp(binary.bytes(), 0, 0x1000));
  }

  Folder folder;
  Binary app;
  std::unique_ptr<Process> process;
};

TEST_F(Loading, ABundlesBinaryHasItsNameOrElseIsItsExecutable) {
  const std::vector<std::pair<Texts, std::string>> bundles{
      {{"Zoo.app/Helper", "Zoo.app/Zoo"}, "Zoo"},
      {{"Zoo.app/Renamed"}, "Renamed"},
      {{"Zoo/Renamed", "Zoo/Info.plist"}, "Renamed"},
      {{"Zoo/Contents/MacOS/Renamed"}, "Renamed"},
      {{"Zoo/Unrelated"}, ""},
  };
  for (const auto& [files, binary] : bundles) {
    for (const std::string& name : files) folder.write(name, name.ends_with(".plist") ? Blob{'<'} : app.bytes());
    const fs::path path = *fs::path(files.front()).begin();
    EXPECT_EQ(openBundle(path, "").valueOr({}).binary.filename(), binary) << files.front();
    fs::remove_all(path);
  }
}

TEST_F(Loading, OnlyOtherDylibsBesideABundlesBinaryAreItsOwn) {
  folder.write("Zoo.app/Zoo.dylib", app.bytes());
  folder.write("Zoo.app/Helper", Binary(2).bytes());
  const fs::path debug = folder.write("Zoo.app/Zoo.debug.dylib", Binary(3).bytes());
  EXPECT_EQ(openBundle(folder.path / "Zoo.app", "").valueOr({}).embedded, std::vector{debug});
}

TEST_F(Loading, AFileThatIsNoBinaryIsNamedAsItWasGiven) {
  folder.write("Zoo", blobOf("version https://git-lfs.github.com/spec/v1\n"));
  EXPECT_EQ(Process::open("Zoo").failure().message, "Zoo is a Git LFS pointer; run `git lfs pull`");
  folder.write("Zoo", blobOf("Text"));
  EXPECT_TRUE(Process::open("Zoo").failure().message.starts_with("Zoo does not start with a Mach-O header"));
}

TEST_F(Loading, ALibraryThatIsNowhereIsMissingAndNoCaveat) {
  app.links = {"/usr/lib/libMissing.dylib", "@rpath/Near", "/usr/local/lib/libMissing.dylib"};
  folder.write("app/Near", library(2, {"/usr/lib/libOther.dylib"}).bytes());
  open();
  EXPECT_EQ(loaded(), (Texts{"App", "Near"}));
  EXPECT_EQ(process->source().info().missingLibraries,
            (std::vector<std::string_view>{"/usr/lib/libMissing.dylib", "/usr/lib/libOther.dylib"}));
  EXPECT_EQ(process->caveats(), Texts{});
}

TEST_F(Loading, WhatACachedLibraryLinksIsReadFromWhicheverFileHoldsIt) {
  Cache main;
  Cache sub(0xc1);
  sub.base += 0x100000;
  main.parts = {{sub.uuid, 0x100000, ".01"}, {uuidOf(0xc2), 0x200000, ".02"}};
  addTo(main, "/System/Other/Kit", library(2));
  addTo(main, "/System/Kit", library(3, {"/System/Far"}));
  addTo(main, "/System/Versions/A/Base", library(4));
  addTo(sub, "/System/Far", library(5, {"/System/Base"}));
  main.images.push_back({"/System/Far", uuidOf(5), 0x102000});
  folder.write("cache.01", sub.bytes());
  app.links = {"/System/Kit"};
  open({folder.write("cache", main.bytes())});
  EXPECT_EQ(loaded(), (Texts{"App", "Kit", "Far", "Base"}));
  EXPECT_EQ(process->images().named("Kit")->path(), "/System/Kit");
  EXPECT_EQ(process->caveats(),
            Texts{"the dyld shared cache's .02 file (UUID C2000000-0000-0000-0000-000000000000) should be beside the "
                  "main file, and is not"});
  EXPECT_EQ(why(0x180200000), "it at 0x180200000 is not in the target: that part of the shared cache is missing");
  EXPECT_TRUE(process->source().isLost(Address(0x180200000)) && process->source().isLost(Address(app.base)));
  EXPECT_FALSE(process->source().isLost(Address(0x180000000)) || process->source().isLost(Address(0x4000)));
}

TEST_F(Loading, TheFirstCacheThatListsImagesIsTheOnlyOne) {
  Cache first(0xc1);
  Cache second(0xc2);
  addTo(first, "/System/Kit", library(2));
  addTo(second, "/System/Other", library(3));
  app.links = {"/System/Kit", "/System/Other"};
  open({folder.write("empty", Cache().bytes()), folder.write("first", first.bytes()),
        folder.write("second", second.bytes())});
  EXPECT_EQ(loaded(), (Texts{"App", "Kit"}));
  EXPECT_EQ(process->sharedCache()->uuid(), first.uuid);
}

TEST_F(Loading, OnlyMetadataIsSoughtOutsideTheLibraryThatAnImportNames) {
  constexpr uint8_t kFlat = 0xfe;
  const std::vector<std::tuple<uint8_t, std::string, std::string>> rows{
      {1, "_named", "Kit"},
      {1, "_OBJC_CLASS_$_Moved", "Base"},
      {1, "_moved", "_moved (Kit)"},
      {3, "_OBJC_CLASS_$_Twin", "Twin (Missing)"},
      {kFlat, "_OBJC_CLASS_$_Flat", "Base"},
      {kFlat, "_flat", "_flat (another image)"},
      {kFlat, "_own", "App"},
      {3, "_shadowed", "_shadowed (Missing)"},
  };
  Binary kit(2);
  Binary base(3);
  kit.exports = {{"_named", 0x4000}};
  for (const char* name : {"_OBJC_CLASS_$_Moved", "_moved", "_OBJC_CLASS_$_Twin", "_OBJC_CLASS_$_Flat", "_flat"})
    base.exports[name] = 0x4000;
  app.exports = {{"_own", 0x4000}, {"_shadowed", 0x4000}};
  app.links = {"@rpath/Kit", "@rpath/Base", "@rpath/Missing"};
  std::vector<std::pair<uint8_t, std::string>> imports;
  for (const auto& [ordinal, symbol, expected] : rows) {
    const uint64_t index = imports.size();
    app.words[Binary::kData + (8 * index)] = Binary::bindTo(index) | (index + 1 < rows.size() ? Binary::kThenNext : 0);
    imports.emplace_back(ordinal, symbol);
  }
  app.chain({0}, imports);
  folder.write("app/Kit", kit.bytes());
  folder.write("app/Base", base.bytes());
  open();
  for (size_t index = 0; index < rows.size(); ++index) EXPECT_EQ(target(index), std::get<2>(rows[index]));
  EXPECT_EQ(why(process->source().externalClass("Twin").value()), "Twin is in Missing: supply that with --images");
}

TEST_F(Loading, ZeroFillIsZerosAndNilIsNeverReadable) {
  app.base = 0;
  app.words[Binary::kZeroFill] = 0xbad;
  open();
  EXPECT_EQ(word(Binary::kZeroFill), 0U);
  EXPECT_TRUE(word(8));
  EXPECT_FALSE(word(0));
  EXPECT_FALSE(word(Binary::kEnd));
  EXPECT_EQ(why(Binary::kEnd), "it at 0x9000 is outside the file");
}

TEST_F(Loading, ALibraryFollowsTheLastSegmentWhateverLiesBelowTheHeader) {
  app.segments.back().size = 1 << 20;
  app.segments.push_back({"__LOW", uint64_t{0} - 0x8000, 0x4000, 0, 1, {}});
  app.links = {"@rpath/Kit"};
  folder.write("app/Kit", Binary(2).bytes());
  open();
  EXPECT_EQ(process->images().named("Kit")->address(), Address(app.base + (2 << 20)));
}

TEST_F(Loading, APageIsFixedUpOnceHoweverItIsRead) {
  app.chain({0, 0});
  app.words = {{Binary::kData, 0x1100}, {Binary::kData + 0x1000, 0x1200}};
  open();
  EXPECT_EQ(word(Binary::kData + 0x1000), app.base + 0x1200);
  const Bytes both = process->bytes(Address(app.base + Binary::kData), 0x2000, "").valueOr({});
  EXPECT_EQ(tryLoad<uint64_t>(both), app.base + 0x1100);
  EXPECT_EQ(tryLoad<uint64_t>(both, 0x1000), app.base + 0x1200);
}

TEST_F(Loading, DataIsUnknownIfItsFixupsAreDamagedCutOffOrOfAnotherFormat) {
  const auto expectOnlyCode = [&](const char* fault, const Binary& binary, size_t size) {
    Blob file = binary.bytes();
    file.resize(size);
    process.reset();
    open(file);
    EXPECT_TRUE(word(Binary::kText)) << fault;
    EXPECT_FALSE(word(Binary::kData)) << fault;
  };
  Binary opcodes = app;
  opcodes.binds = {0xf0};
  expectOnlyCode("an unknown opcode", opcodes, Binary::kEnd);
  opcodes.binds = Blob(0x100);
  expectOnlyCode("cut binds", opcodes, Binary::kLinkedit + 0x80);
  EXPECT_EQ(process->caveats(), Texts{"App is truncated"});
  app.chain({0});
  expectOnlyCode("cut chains", app, Binary::kLinkedit);
  put(app.chains, 50, uint16_t{8});
  expectOnlyCode("a kernel cache's pointers", app, Binary::kEnd);
}

TEST_F(Loading, DamagedLoadCommandsAreACaveat) {
  app.otherCommands = {blobOf(0x32, 0)};  // An LC_BUILD_VERSION with no fields.
  open();
  EXPECT_EQ(process->caveats(), Texts{"the load commands of App are damaged"});
}

}  // namespace
}  // namespace objc_isa::made
