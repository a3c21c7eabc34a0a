// Finding dyld's own list of images, and the fields that each of its versions has.
#include "made_files.h"

namespace objc_isa::made {
namespace {

std::optional<DyldInfos> infosAsRead(const AllImageInfos& infos) {
  auto source = std::make_unique<Saved>();
  source->addDyld(infos);
  return Saved::open(std::move(source))->dyld();
}

TEST(DyldsInfos, AFieldIsReadOnlyFromTheVersionThatAddedIt) {
  const std::vector<std::tuple<uint32_t, uint64_t, std::optional<Platform>>> rows{
      {13, 0, {}}, {14, 0, {}}, {15, 0x180004000, {}}, {16, 0x180004000, Platform::IOS}};
  AllImageInfos infos;
  infos.cacheBase = 0x180004000;
  infos.platform = 2;
  for (const auto& [version, cacheBase, platform] : rows) {
    infos.version = version;
    const auto read = infosAsRead(infos);
    ASSERT_TRUE(read) << version;
    EXPECT_EQ(std::pair(read->cacheBase.value(), read->platform), std::pair(cacheBase, platform)) << version;
  }
  for (const uint32_t version : {12, 101}) {
    infos.version = version;
    EXPECT_FALSE(infosAsRead(infos)) << version;
  }
}

TEST(DyldsInfos, AmongDyldsDataTheyNeedBothAVersionAndTheirOwnAddress) {
  auto source = std::make_unique<Saved>();
  AllImageInfos infos;
  source->addDyld(infos);
  Blob& data = source->memory[0x300004000];
  infos.imageCount = 1;
  putBytes(data, 0, infos.bytesAt(0));
  infos.imageCount = 2;
  putBytes(data, 0x400, infos.bytesAt(0x300004400));
  infos.version = 0;
  putBytes(data, 0x200, infos.bytesAt(0x300004200));
  EXPECT_EQ(Saved::open(std::move(source))->dyld().value_or(DyldInfos{}).imageCount, 2U);
}

// As the kernel writes a core: memory, and no list of images.
class UnlistedImages : public testing::Test {
protected:
  // A dyld whose list has the one image that is named, and then `others`.
  void addDyld(uint64_t address, const std::string& name, uint32_t type = Binary::kDylinker,
               const std::vector<uint64_t>& others = {}) const {
    Binary dyld;
    dyld.type = type;
    dyld.segments[1].sections = {{"__all_image_info", Binary::kData, 0x200}};
    AllImageInfos infos;
    infos.imageCount = static_cast<uint32_t>(1 + others.size());
    infos.imageArray = address + 0x5000;
    infos.dyld = address;
    Blob& bytes = source->memory[address] = dyld.bytes();
    putBytes(bytes, Binary::kData, infos.bytesAt(address + Binary::kData));
    put(bytes, 0x5000, uint64_t{0x100000000}, address + 0x6000);
    for (size_t index = 0; index < others.size(); ++index) put(bytes, 0x5018 + (24 * index), others[index]);
    putBytes(bytes, 0x6000, asBytes(name));
  }
  void addRegion(uint64_t address, uint64_t size, bool isExecutable = true) const {
    source->mapped.push_back({{Address(address), size}, false, isExecutable});
  }
  Texts paths() {
    const auto process = Saved::open(std::move(source));
    Texts found;
    for (const Image& image : process->images()) found.emplace_back(image.path());
    return found;
  }

  std::unique_ptr<Saved> source = std::make_unique<Saved>();
};

TEST_F(UnlistedImages, TheCoresWordOnWhereDyldIsComesFirst) {
  addDyld(0x200000000, "Stale");
  addRegion(0x200000000, 0x4000);
  addDyld(0x300000000, "App");
  source->about.dyld = Address(0x300000000);
  EXPECT_EQ(paths(), (Texts{"App", "/usr/lib/dyld"}));
}

TEST_F(UnlistedImages, ASharedCacheSaysWhereItsDyldIs) {
  Cache cache;
  cache.dyld = cache.base + 0x100000;
  source->memory[0x184000000] = cache.bytes();
  addRegion(0x184000000, 0x4000);
  addDyld(0x184100000, "App");
  EXPECT_EQ(paths(), (Texts{"App", "/usr/lib/dyld"}));
}

TEST_F(UnlistedImages, ElseOnlyADynamicLinkerAmongTheCodeWillDo) {
  addDyld(0x200000000, "Mapped as data");
  addRegion(0x200000000, 0x4000, false);
  addDyld(0x210000000, "A library", Binary::kLibrary);
  addRegion(0x210000000, 0x4000);
  addDyld(0x220002000, "App");
  addRegion(0x220000000, 0x4000);
  EXPECT_EQ(paths(), (Texts{"App", "/usr/lib/dyld"}));
}

TEST_F(UnlistedImages, AnEmptyEntryIsNoImageAndDyldIsListedOnce) {
  addDyld(0x300000000, "App", Binary::kDylinker, {0, 0x300000000});
  addRegion(0x300000000, 0x4000);
  EXPECT_EQ(paths(), (Texts{"App", ""}));
}

}  // namespace
}  // namespace objc_isa::made
