// Placing a process's shared cache, and reading the rest of it from its files.
#include "made_files.h"

namespace objc_isa::made {
namespace {

constexpr uint64_t kCacheSlide = 0x4000000, kCacheBase = 0x180000000 + kCacheSlide, kSubCache = 0x100000;
constexpr const char* kMainFile = "the dyld shared cache (UUID C0000000-0000-0000-0000-000000000000)";
constexpr const char* kSubCacheFile = "the dyld shared cache's .01 file (UUID C1000000-0000-0000-0000-000000000000)";

class CacheFiles : public testing::Test {
protected:
  CacheFiles() {
    main.images = {{"/made/One", uuidOf(1), 0x4000}, {"/made/Two", uuidOf(2), 0x8000}};
    main.contents = {{0x2000, blobOf(uint64_t{0xc0de})},
                     {Cache::kConstant, blobOf(uint64_t{0xc057})},
                     {Cache::kData, blobOf(uint64_t{0xda7a})}};
    sub.base += kSubCache;
    sub.contents = {{0x2000, blobOf(uint64_t{0x5ab})}};
    infos.cacheUuid = main.uuid;
    infos.cacheSlide = kCacheSlide;
    infos.cacheBase = kCacheBase;
  }

  void addSubCache() { main.parts = {{sub.uuid, kSubCache, ".01"}}; }
  void saveMain(size_t size) const { (source->memory[kCacheBase] = main.bytes()).resize(size); }
  void supply(const std::string& name, const Cache& file) { files.push_back(folder.write(name, file.bytes())); }
  const SharedCache* open(Coverage coverage = Coverage::ModifiedPages) {
    source->about.coverage = coverage;
    process = Saved::open(std::move(owned), files);
    return process->sharedCache();
  }
  const SharedCache& openWithDyld(Coverage coverage = Coverage::ModifiedPages) {
    source->addDyld(infos);
    return *open(coverage);
  }
  Address baseFound() {
    const SharedCache* cache = open();
    return cache != nullptr ? cache->base() : Address();
  }
  std::optional<uint64_t> word(uint64_t offset) const { return wordAt(*process, kCacheBase + offset); }
  bool wasAskedFor(uint64_t offset) const { return std::ranges::count(source->reads, kCacheBase + offset) != 0; }

  // dyld_cache_local_symbols_info, an entry for the image at 0x4000, and its one symbol.
  static Blob localSymbols() {
    return blobOf(40, 1, 56, 8, 24, 1, uint64_t{0x4000}, 0, 1, 1, 0x10e, uint64_t{0x180005000}, "\0_local");
  }
  bool findsLocalSymbol(const SharedCache& cache) const {
    const auto table = cache.localSymbols(Image(*process, {"", {}, Address(kCacheBase + 0x4000), {}, {}, {}}));
    return table && table->find("_local") == Address(0x180005000);
  }

  Folder folder;
  Cache main, sub{0xc1};
  AllImageInfos infos;
  std::vector<fs::path> files;
  std::unique_ptr<Saved> owned = std::make_unique<Saved>();
  Saved* source = owned.get();
  std::unique_ptr<Process> process;
};

TEST_F(CacheFiles, AnOldDyldGivesOnlyTheUuidAndTheSlide) {
  infos.version = 14;
  source->addDyld(infos);
  supply("cache", main);
  EXPECT_EQ(baseFound(), Address(kCacheBase));
}

TEST_F(CacheFiles, WithoutDyldTheHeaderIsWhereLibobjcsSlideSays) {
  Binary libobjc;
  libobjc.base = 0x180020000;
  source->load("/usr/lib/libobjc.A.dylib", libobjc.base + kCacheSlide, libobjc);
  saveMain(0x1000);
  EXPECT_EQ(baseFound(), Address(kCacheBase));
}

TEST_F(CacheFiles, OrElseTheImagesOfAFileAllHaveOneSlide) {
  source->list("/made/App", 0x100000000, uuidOf(9));
  source->list("/made/One", kCacheBase + 0x4000, uuidOf(1));
  source->list("/made/Two", kCacheBase + 0x8000, uuidOf(2));
  supply("cache", main);
  EXPECT_EQ(baseFound(), Address(kCacheBase));
}

TEST_F(CacheFiles, AFileThatHasTheSameImagesInOtherPlacesIsAnotherCache) {
  source->list("/made/One", kCacheBase + 0x4000, uuidOf(1));
  source->list("/made/Two", kCacheBase + 0xc000, uuidOf(2));
  supply("cache", main);
  EXPECT_EQ(baseFound(), Address());
}

TEST_F(CacheFiles, TheHeaderInMemoryNamesTheFile) {
  infos.cacheUuid = {};
  saveMain(0x1000);
  supply("cache", main);
  EXPECT_EQ(openWithDyld().uuid(), main.uuid);
  EXPECT_EQ(word(0x2000), 0xc0deU);
}

TEST_F(CacheFiles, WithNoHeaderItReachesAsFarAsItsListedImages) {
  source->list("/made/One", kCacheBase + 0x4000, uuidOf(1)).span = {Address(kCacheBase + 0x4000), 0x20000};
  const SharedCache& cache = openWithDyld();
  EXPECT_EQ(cache.range().size, 0x24000U);
  EXPECT_EQ(cache.missingFiles(), Texts{kMainFile});
  EXPECT_FALSE(cache.missingSymbolsFile() || findsLocalSymbol(cache));
}

TEST_F(CacheFiles, EachSubCacheIsSoughtBesideTheMainFile) {
  addSubCache();
  supply("cache", main);
  folder.write("cache.01", sub.bytes());
  EXPECT_EQ(openWithDyld().missingFiles(), Texts{});
  EXPECT_EQ(word(0x2000), 0xc0deU);
  EXPECT_EQ(word(kSubCache + 0x2000), 0x5abU);
  EXPECT_FALSE(wasAskedFor(0x1400));
}

TEST_F(CacheFiles, OneThatIsMissingIsNamedAndSoughtOnce) {
  addSubCache();
  supply("cache", main);
  const SharedCache& cache = openWithDyld();
  EXPECT_FALSE(word(kSubCache));
  folder.write("cache.01", sub.bytes());
  EXPECT_EQ(cache.missingFiles(), Texts{kSubCacheFile});
  EXPECT_EQ(process->explain(Fault::unreadable(Address(kCacheBase + kSubCache), "it")),
            fmt::format("it at 0x184100000 is not in the target: supply {} with --images", kSubCacheFile));
}

TEST_F(CacheFiles, TheTableInMemoryFindsASubCacheWithoutItsMainFile) {
  addSubCache();
  saveMain(0x1000);
  Blob& table = source->memory[kCacheBase + 0x1400];
  putBytes(table, 0, clamp(main.bytes(), 0x1400, 56));
  supply("renamed", sub);
  EXPECT_EQ(openWithDyld().missingFiles(), Texts{kMainFile});
  EXPECT_EQ(word(kSubCache + 0x2000), 0x5abU);
}

TEST_F(CacheFiles, OverACableTheTableIsNotWorthATrip) {
  addSubCache();
  saveMain(0x1000);
  source->about.isRemote = true;
  const SharedCache& cache = openWithDyld(Coverage::Everything);
  EXPECT_NE(cache.header(), nullptr);
  EXPECT_EQ(cache.missingFiles(), Texts{kMainFile});
  EXPECT_FALSE(wasAskedFor(0x1400));
}

TEST_F(CacheFiles, OverACableTheFileGivesTheHeaderAndWhatIsProtected) {
  source->about.isRemote = true;
  source->memory[kCacheBase + Cache::kData] = blobOf(uint64_t{0x111});
  supply("cache", main);
  EXPECT_NE(openWithDyld(Coverage::Everything).header(), nullptr);
  EXPECT_FALSE(wasAskedFor(0));
  const auto constant = [&](uint64_t offset) {
    return tryLoad<uint64_t>(process->constantBytes(Address(kCacheBase + offset), 8, "").valueOr({}));
  };
  EXPECT_EQ(constant(Cache::kConstant), 0xc057U);
  EXPECT_EQ(constant(Cache::kData), 0x111U);
}

TEST_F(CacheFiles, ACoresOwnConstantsAreBelievedBeforeTheFiles) {
  source->memory[kCacheBase + Cache::kConstant] = blobOf(uint64_t{0x111});
  supply("cache", main);
  openWithDyld();
  EXPECT_EQ(tryLoad<uint64_t>(process->constantBytes(Address(kCacheBase + Cache::kConstant), 8, "").valueOr({})),
            0x111U);
  EXPECT_EQ(word(Cache::kData), 0xda7aU);
}

TEST_F(CacheFiles, FragmentsTakeNothingThatCouldHaveBeenWritten) {
  supply("cache", main);
  openWithDyld(Coverage::Fragments);
  EXPECT_EQ(word(0x2000), 0xc0deU);
  EXPECT_FALSE(word(Cache::kConstant) || word(Cache::kData));
  EXPECT_EQ(process->explain(Fault::unreadable(Address(kCacheBase + Cache::kData), "it")),
            "it at 0x184014000 is not in the target: that part of the shared cache is missing");
}

// Version 5. The first page has one pointer, and the chain of the second starts too near its end.
TEST_F(CacheFiles, APageIsSlidOrElseUnknown) {
  main.slideInfo = blobOf(5, 4096, 2, 0, uint64_t{0x180000000}, uint16_t{0}, uint16_t{4092});
  supply("cache", main);
  openWithDyld();
  EXPECT_EQ(word(Cache::kData), kCacheBase + 0xda7a);
  EXPECT_FALSE(word(Cache::kData + 0x1000));
}

TEST_F(CacheFiles, SlideInfoOfAnUnknownVersionGivesNoData) {
  main.slideInfo = blobOf(6, 4096, 1, 0, uint64_t{0x180000000}, uint16_t{0});
  supply("cache", main);
  openWithDyld();
  EXPECT_FALSE(word(Cache::kData));
}

TEST_F(CacheFiles, LocalSymbolsHaveAFileOfTheirOwn) {
  main.symbolsUuid = sub.uuid;
  sub.localSymbols = localSymbols();
  supply("cache", main);
  folder.write("cache.symbols", sub.bytes());
  const SharedCache& cache = openWithDyld();
  EXPECT_TRUE(findsLocalSymbol(cache));
  EXPECT_FALSE(cache.missingSymbolsFile());
}

TEST_F(CacheFiles, TheFileOfSymbolsIsNamedIfItIsMissing) {
  main.symbolsUuid = sub.uuid;
  supply("cache", main);
  const SharedCache& cache = openWithDyld();
  EXPECT_FALSE(findsLocalSymbol(cache));
  EXPECT_EQ(cache.missingSymbolsFile(),
            "the dyld shared cache's .symbols file (UUID C1000000-0000-0000-0000-000000000000)");
}

TEST_F(CacheFiles, AnOlderCacheKeepsThemAtItsEnd) {
  main.localSymbols = localSymbols();
  supply("cache", main);
  EXPECT_TRUE(findsLocalSymbol(openWithDyld()));
}

TEST_F(CacheFiles, TheEndOfAnOlderCacheIsNotInMemory) {
  main.localSymbols = localSymbols();
  saveMain(Cache::kEnd);
  EXPECT_EQ(openWithDyld().missingSymbolsFile(), kMainFile);
}

TEST_F(CacheFiles, ASourceThatHasNotRunSaysWhereItsCacheIs) {
  source->about.hasRun = false;
  source->about.sharedCache = Address(kCacheBase);
  saveMain(0x1000);
  EXPECT_EQ(baseFound(), Address(kCacheBase));
}

}  // namespace
}  // namespace objc_isa::made
