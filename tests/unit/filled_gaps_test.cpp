// Which of an image's bytes its file may supply when the source lacks them, and what is said of the rest.
#include "made_files.h"

namespace objc_isa::made {
namespace {

constexpr uint64_t kLoaded = 0x104000000, kLoadedData = kLoaded + Binary::kData;

class FilledGaps : public testing::Test {
protected:
  FilledGaps() {
    binary.words = {{Binary::kText, 0xc0de}, {Binary::kData, 0xda7a}, {Binary::kData + 0x1000, 0xda7b}};
    source->list("/made/Lib", kLoaded, binary.uuid).span = {Address(kLoaded), Binary::kLinkedit};
  }

  void open(Coverage coverage) { open(coverage, binary.bytes()); }
  void open(Coverage coverage, const Blob& file) {
    source->about.coverage = coverage;
    process = Saved::open(std::move(owned), {folder.write("Lib", file)});
  }
  std::optional<uint64_t> word(uint64_t address) const { return wordAt(*process, address); }
  std::string why(uint64_t address) const {
    const std::string sentence = process->explain(Fault::unreadable(Address(address), "it"));
    return sentence.substr(sentence.find(" is ") + 1);
  }

  Folder folder;
  Binary binary;
  std::unique_ptr<Saved> owned = std::make_unique<Saved>();
  Saved* source = owned.get();
  std::unique_ptr<Process> process;
};

TEST_F(FilledGaps, AFullCoreTakesFromAFileOnlyTheConstantsThatItLost) {
  source->lost = {Address(kLoaded + Binary::kText), 0x4000};
  open(Coverage::Everything);
  EXPECT_EQ(word(kLoaded + Binary::kText), 0xc0deU);
  EXPECT_FALSE(word(kLoadedData));
  EXPECT_FALSE(word(kLoaded + Binary::kLinkedit));
  EXPECT_EQ(process->missingFiles(), Texts{});
}

TEST_F(FilledGaps, FragmentsTakeConstantsAlone) {
  open(Coverage::Fragments);
  EXPECT_EQ(word(kLoaded + Binary::kText), 0xc0deU);
  EXPECT_FALSE(word(kLoadedData));
  EXPECT_EQ(why(kLoadedData), "is not in the target: that part of Lib is missing");
  EXPECT_EQ(process->missingFiles(), Texts{});
}

TEST_F(FilledGaps, APageThatWasNotModifiedIsTheFilesOrZeros) {
  binary.words[Binary::kZeroFill] = 0xbad;
  source->memory[kLoadedData + 0x1000] = blobOf(uint64_t{0x111});
  open(Coverage::ModifiedPages);
  EXPECT_EQ(word(kLoadedData), 0xda7aU);
  EXPECT_EQ(word(kLoadedData + 0x1000), 0x111U);
  EXPECT_EQ(word(kLoaded + Binary::kZeroFill), 0U);
}

TEST_F(FilledGaps, APageThatIsKnownToBeWrittenIsNoLongerTheFiles) {
  open(Coverage::ModifiedPages);
  EXPECT_EQ(word(kLoadedData), 0xda7aU);
  EXPECT_EQ(process->caveats(), Texts{});
  process->noteWritten(Address(kLoadedData + 0x1008));
  EXPECT_FALSE(word(kLoadedData));
  EXPECT_EQ(process->caveats(),
            Texts{"the core lacks memory that the process wrote to, first at 0x104004000; a full core would have it"});
}

TEST_F(FilledGaps, OnlyACoreOfModifiedPagesCanMissAWrite) {
  open(Coverage::Fragments);
  process->noteWritten(Address(kLoadedData));
  EXPECT_EQ(process->caveats(), Texts{});
}

// Opcodes rebase the first word of __DATA, and bind the first of its third page.
TEST_F(FilledGaps, DyldWroteToEachPageThatOpcodesFixUp) {
  binary.rebases = {0x21, 0, 0x51, 0};
  binary.binds = {0x11, 0x40, 'a', 0, 0x71, 0x80, 0x40, 0x90, 0};
  open(Coverage::ModifiedPages);
  EXPECT_FALSE(word(kLoadedData));
  EXPECT_EQ(word(kLoadedData + 0x1000), 0xda7bU);
  EXPECT_FALSE(word(kLoadedData + 0x2000));
}

TEST_F(FilledGaps, DamagedRebasesMayHaveWrittenAnywhere) {
  binary.rebases = {0xf0};
  open(Coverage::ModifiedPages);
  EXPECT_FALSE(word(kLoadedData + 0x1000));
}

TEST_F(FilledGaps, DamagedBindsMayHaveWrittenAnywhere) {
  binary.binds = {0xf0};
  open(Coverage::ModifiedPages);
  EXPECT_FALSE(word(kLoadedData + 0x1000));
}

TEST_F(FilledGaps, ChainsAreFollowedButAnUnboundImportOrASelectorStaysUnknown) {
  binary.links = {"/made/Unloaded"};
  binary.exports = {{"_own", 0x1100}};
  binary.segments[1].sections.push_back({"__objc_selrefs", Binary::kData + 24, 8});
  binary.chain({0}, {{0, "_own"}, {1, "_other"}});
  binary.words = {{Binary::kData, 0x1200 | Binary::kThenNext},
                  {Binary::kData + 8, Binary::bindTo(0) | Binary::kThenNext},
                  {Binary::kData + 16, Binary::bindTo(1) | Binary::kThenNext},
                  {Binary::kData + 24, 0x1300},
                  {Binary::kData + 32, 42}};
  open(Coverage::ModifiedPages);
  std::vector<std::optional<uint64_t>> words;
  for (uint64_t at = 0; at < 40; at += 8) words.push_back(word(kLoadedData + at));
  EXPECT_EQ(words, (std::vector<std::optional<uint64_t>>{kLoaded + 0x1200, kLoaded + 0x1100, {}, {}, 42}));
}

TEST_F(FilledGaps, ABrokenChainCostsItsPage) {
  binary.chain({0xffc, 0xffff});
  open(Coverage::ModifiedPages);
  EXPECT_FALSE(word(kLoadedData));
  EXPECT_EQ(word(kLoadedData + 0x1000), 0xda7bU);
}

TEST_F(FilledGaps, AFileThatEndsBeforeItsChainsGivesNoData) {
  binary.chain({0});
  Blob file = binary.bytes();
  file.resize(Binary::kLinkedit);
  open(Coverage::ModifiedPages, file);
  EXPECT_EQ(word(kLoaded + Binary::kText), 0xc0deU);
  EXPECT_FALSE(word(kLoadedData));
}

TEST_F(FilledGaps, TheFileToSupplyIsNamedWithItsUuid) {
  source->list("/made/Other", 0x108000000);
  open(Coverage::ModifiedPages, Binary(2).bytes());
  const std::string file = "Lib (UUID 01000000-0000-0000-0000-000000000000)";
  EXPECT_EQ(why(kLoadedData), "is not in the target: supply " + file + " with --images");
  EXPECT_EQ(process->missingFiles(), (Texts{file, "Other (UUID unknown)"}));
  process->noteWritten(Address(kLoadedData));
  EXPECT_EQ(why(kLoadedData), "is not in the target: that part of Lib is missing");
}

TEST_F(FilledGaps, NoFileIsAskedForWhereAFullCoreLacksAPartOfAnImage) {
  open(Coverage::Everything, Binary(2).bytes());
  EXPECT_EQ(why(kLoadedData), "is not in the target: that part of Lib is missing");
  EXPECT_EQ(process->missingFiles(), Texts{});
}

TEST_F(FilledGaps, SeveralFilesFromAnotherBuildMakeOneCaveat) {
  source->list("/made/Other/Lib", 0x108000000, uuidOf(3));
  open(Coverage::Fragments, Binary(2).bytes());
  EXPECT_FALSE(word(kLoaded));
  EXPECT_TRUE(process->caveats().at(0).ends_with("01000000-0000-0000-0000-000000000000 was loaded"));
  EXPECT_FALSE(word(0x108000000));
  EXPECT_EQ(process->caveats().size(), 1U);
  EXPECT_TRUE(process->caveats().at(0).ends_with(" was loaded (2 files differ in all)"));
}

TEST_F(FilledGaps, OverACableTheFileSparesATripForCodeButNotForData) {
  source->about.isRemote = true;
  source->memory[kLoadedData] = blobOf(uint64_t{0x111});
  open(Coverage::Everything);
  source->reads.clear();
  EXPECT_EQ(word(kLoaded + Binary::kText), 0xc0deU);
  EXPECT_EQ(word(kLoadedData), 0x111U);
  EXPECT_EQ(source->reads, std::vector{kLoadedData});
  process->prefetch(std::array{Address(), Address(kLoaded), Address(kLoadedData)}, std::identity());
  EXPECT_EQ(source->prefetched, std::vector{Address(kLoadedData)});
}

TEST_F(FilledGaps, NothingIsFetchedAheadFromACore) {
  open(Coverage::Everything);
  process->prefetch(std::array{Address(kLoadedData)}, std::identity());
  EXPECT_FALSE(source->prefetched);
}

TEST(Absences, WhatAMissingPageMeansDependsOnTheSource) {
  constexpr uint64_t kLost = 0x600000000;
  const std::vector<std::tuple<Coverage, uint64_t, Absence>> rows{
      {Coverage::Everything, 0x500000000, Absence::Unmapped},
      {Coverage::ModifiedPages, 0x500000000, Absence::Untouched},
      {Coverage::Fragments, 0x500000000, Absence::Unsaved},
      {Coverage::Fragments, 0xfff, Absence::Unmapped},
      {Coverage::Fragments, uint64_t{1} << 47, Absence::Unmapped},
      {Coverage::Everything, kLost, Absence::Unsaved},
      {Coverage::Everything, kLoaded + Binary::kData, Absence::InImage},
      {Coverage::Everything, kLoaded + Binary::kLinkedit, Absence::InImage},
      {Coverage::Everything, kLoaded + Binary::kEnd, Absence::Unmapped},
  };
  for (const auto& [coverage, address, absence] : rows) {
    auto source = std::make_unique<Saved>(coverage);
    source->load("/made/Lib", kLoaded, Binary());
    source->memory[kLoaded].resize(0x1000);
    source->lost = {Address(kLost), 0x4000};
    EXPECT_EQ(Saved::open(std::move(source))->absenceAt(Address(address)), absence) << std::hex << address;
  }
}

TEST(Absences, EachKindOfFaultHasItsSentenceAndIsDamageOrNot) {
  const auto process = Saved::open(std::make_unique<Saved>(Coverage::ModifiedPages));
  const Address far(0x500000000);
  const std::vector<std::tuple<Fault, std::string, bool>> rows{
      {Fault::unsupported({}, "the list", "is new"), "the list is new", false},
      {Fault::unsupported(Address(8), "the list", "is new"), "the list at 0x8 is new", false},
      {Fault::corrupt({}, "the list", "is odd"), "the list at 0x0 is odd", true},
      {Fault::corrupt(far, "the list", "is odd"), "the list at 0x500000000 is odd", true},
      {Fault::unreadable({}, "the list"), "the list at 0x0 is in unmapped memory", true},
      {Fault::unreadable(far, "the list"),
       "the list at 0x500000000 is in no image, and in no page that the process wrote to", false},
  };
  for (const auto& [fault, sentence, isDamage] : rows)
    EXPECT_EQ(std::pair(process->explain(fault), process->isDamage(fault)), std::pair(sentence, isDamage));
}

TEST(Absences, NoImageIsBlamedForWhatFragmentsLackElsewhere) {
  const auto process = Saved::open(std::make_unique<Saved>(Coverage::Fragments));
  EXPECT_EQ(process->explain(Fault::unreadable(Address(0x500000000), "it")), "it at 0x500000000 is not in the target");
}

}  // namespace
}  // namespace objc_isa::made
