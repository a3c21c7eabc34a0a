// An image's header, the image that an address is in, and the one that an import binds to.
#include "made_files.h"

namespace objc_isa::made {
namespace {

constexpr uint64_t kFirstImage = 0x200000000, kSecondImage = 0x210000000, kThirdImage = 0x220000000;

TEST(ImageHeaders, OneIsParsedOnce) {
  auto source = std::make_unique<Saved>();
  source->load("Lib", kFirstImage, Binary());
  const auto process = Saved::open(std::move(source));
  const macho::Header* header = process->images().begin()->header();
  EXPECT_NE(header, nullptr);
  EXPECT_EQ(process->images().begin()->header(), header);
}

TEST(ImageHeaders, OneThatIsCutOrVastIsNotValidAndOneThatIsAbsentIsUnreadable) {
  auto source = std::make_unique<Saved>();
  source->load("Cut", kFirstImage, Binary());
  source->memory[kFirstImage].resize(64);
  source->load("Vast", kSecondImage, Binary());
  source->memory[kSecondImage].resize(2 << 20);
  put(source->memory[kSecondImage], 20, 1 << 20);
  source->list("Absent", kThirdImage);
  const auto process = Saved::open(std::move(source));
  for (const Image& image : process->images()) {
    ASSERT_EQ(image.header(), nullptr) << image.name();
    EXPECT_EQ(image.section("__text").failure().kind,
              image.name() == "Absent" ? Fault::Kind::Unreadable : Fault::Kind::Corrupt);
    EXPECT_FALSE(image.linkeditAddress(Binary::kLinkedit) || image.exported("_main"));
  }
}

TEST(ImageLists, ANameIsTheWholeLastPartOfAPathHoweverOftenItIsAsked) {
  auto source = std::make_unique<Saved>();
  source->list("/made/OtherKit", kFirstImage);
  source->list("/made/Kit", kSecondImage);
  const auto process = Saved::open(std::move(source));
  for (int round = 0; round < 10; ++round) {
    EXPECT_EQ(process->images().named("Kit"), process->images().at(Address(kSecondImage)));
    EXPECT_EQ(process->images().named("it"), nullptr);
  }
}

TEST(ImageLists, AnImportIsBoundInItsOwnLibraryOrInWhatThatReexports) {
  Binary app;
  app.links = {"/made/Umbrella", "/made/Unloaded", "/made/Unsaved"};
  app.exports = {{"_own", 0x1000}};
  Binary umbrella;
  umbrella.links = {"/made/App"};
  umbrella.reexports = {"/made/Unsaved", "/made/Inner"};
  umbrella.exports = {{"_outer", 0x1100}};
  Binary inner;
  inner.reexports = {"/made/Umbrella"};
  inner.exports = {{"_inner", 0x1200}};
  auto source = std::make_unique<Saved>();
  source->load("/made/App", kFirstImage, app);
  source->load("/made/Umbrella", kSecondImage, umbrella);
  source->load("/made/Inner", kThirdImage, inner);
  source->list("/made/Unsaved", 0x230000000);
  const auto process = Saved::open(std::move(source));
  const Image& image = *process->images().begin();
  const std::vector<std::tuple<int, std::string_view, uint64_t>> rows{{0, "_own", kFirstImage + 0x1000},
                                                                      {1, "_outer", kSecondImage + 0x1100},
                                                                      {1, "_inner", kThirdImage + 0x1200},
                                                                      {1, "_own", 0},
                                                                      {2, "_outer", 0},
                                                                      {3, "_outer", 0},
                                                                      {1 << 30, "_outer", 0},
                                                                      {-2, "_own", 0}};
  for (const auto& [ordinal, symbol, address] : rows) {
    EXPECT_EQ(process->images().bind(image, *image.header(), {symbol, ordinal, 0}).value_or(Address()).value(), address)
        << ordinal << symbol;
  }
}

// A shared cache puts all its images' code first and all their data after it.
TEST(ImageLists, OnlyInASharedCacheMayDataLieBeyondAnotherImage) {
  Binary first;
  first.segments = {{"__TEXT", 0, 0x4000, 0x4000, 5, {}}, {"__DATA", 0x20000000, 0x4000, 0, 3, {}}};
  Binary second;
  second.segments = {{"__TEXT", 0, 0x4000, 0x4000, 5, {}}, {"__AUTH", 0x10001000, 0, 0, 3, {}}};
  Binary outside;
  outside.segments = {{"__TEXT", 0, 0x4000, 0x4000, 5, {}}, {"__DATA", 0x40000000, 0x4000, 0, 3, {}}};
  auto source = std::make_unique<Saved>();
  source->load("Outside", kFirstImage - 0x10000000, outside);
  source->load("First", kFirstImage, first);
  source->load("Second", kSecondImage, second);
  source->list("Unsaved", kSecondImage + 0x100000);
  const auto process = Saved::open(std::move(source));
  const auto nameAt = [&](uint64_t address, uint64_t cacheSize) {
    const Image* image = process->images().containing(Address(address), {Address(kFirstImage), cacheSize});
    return image != nullptr ? image->name() : "";
  };
  EXPECT_EQ(nameAt(kThirdImage + 0x2000, 0x40000000), "First");
  EXPECT_EQ(nameAt(kThirdImage + 0x4000, 0x40000000), "");
  EXPECT_EQ(nameAt(kThirdImage + 0x10000000, 0x40000000), "");
  EXPECT_EQ(nameAt(kThirdImage + 0x2000, 0), "");
  EXPECT_EQ(nameAt(kSecondImage + 8, 0), "Second");
  EXPECT_EQ(nameAt(0x1000, 0), "");
}

}  // namespace
}  // namespace objc_isa::made
