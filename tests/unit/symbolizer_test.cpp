// Which name an address gets, from which source, and when it gets none.
#include "made_files.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa::made {
namespace {

constexpr uint64_t kNamed = 0x104000000;

class Symbolizer : public testing::Test {
protected:
  Symbolizer() { binary.segments[0].sections.push_back({"__stubs", 0x2000, 0x1000}); }

  void open(const std::vector<fs::path>& files = {}) {
    source->load("/made/Lib", kNamed, binary);
    process = Saved::open(std::move(owned), files);
    symbols = std::make_unique<Symbols>(*process);
  }
  Symbol at(uint64_t offset) const { return symbols->containing(Address(kNamed + offset)); }

  Folder folder;
  Binary binary;
  std::unique_ptr<Saved> owned = std::make_unique<Saved>();
  Saved* source = owned.get();
  std::unique_ptr<Process> process;
  std::unique_ptr<Symbols> symbols;
};

TEST_F(Symbolizer, ANameReachesOverCodeInItsSectionAndALittleWayOverData) {
  binary.symbols = {{"_work", 0x1100}, {"_count", 0x4000}, {"__ZN3Zoo4feedEv", 0x1800}};
  open();
  const std::vector<std::pair<uint64_t, std::string>> rows{
      {0x1000, "Lib+0x1000"},           {0x1100, "work in Lib"}, {0x1300, "work + 512 in Lib"},
      {0x1804, "Zoo::feed + 4 in Lib"}, {0x2000, "Lib+0x2000"},  {0x4008, "count+8 in Lib"},
      {0x4040, "Lib+0x4040"},           {0x100000, ""},
  };
  for (const auto& [offset, place] : rows) EXPECT_EQ(at(offset).place(), place);
  EXPECT_EQ(at(0x1000).label(), "");
}

TEST_F(Symbolizer, InAStrippedImageOnlyFunctionStartsTellWhereANameEnds) {
  binary.symbols = {{"_exported", 0x1100, true}, {"_stub", 0x2010, true}};
  binary.functionStarts = blobOf(uleb(0x1100), uleb(0x100));
  open();
  EXPECT_EQ(at(0x11fc).label(), "exported + 252");
  EXPECT_EQ(std::pair(at(0x1208).name, at(0x1208).start), std::pair(std::string_view(), Address(kNamed + 0x1200)));
  EXPECT_EQ(at(0x2008).start, Address());
  EXPECT_EQ(at(0x2010).label(), "stub");
  EXPECT_EQ(at(0x2014).label(), "");
}

TEST_F(Symbolizer, TheDebuggerIsBelievedOnlyOfTheSameImageAndNotOfARedactedName) {
  binary.symbols = {{"_first", 0x1100}, {"_second", 0x1200}, {"_third", 0x1300}};
  source->places = {{kNamed + 0x1100, {Address(kNamed), "known"}},
                    {kNamed + 0x1200, {Address(kNamed), "<redacted>"}},
                    {kNamed + 0x1300, {Address(0x4000), "elsewhere"}}};
  open();
  EXPECT_EQ(at(0x1100).name, "known");
  EXPECT_EQ(at(0x1200).name, "second");
  EXPECT_EQ(at(0x1300).name, "third");
}

TEST_F(Symbolizer, TheImagesOwnTableComesBeforeAFiles) {
  binary.symbols = {{"_work", 0x1100}};
  open({folder.write("Lib", binary.bytes())});
  EXPECT_EQ(at(0x1100).origin, "symbol-table");
}

TEST_F(Symbolizer, OverACableTheFileComesFirst) {
  binary.symbols = {{"_work", 0x1100}};
  source->about.isRemote = true;
  open({folder.write("Lib", binary.bytes())});
  EXPECT_EQ(at(0x1100).origin, "file");
}

TEST_F(Symbolizer, AFileExtractedFromAnotherSharedCacheGivesNoNames) {
  Binary extracted = binary;
  extracted.flags = Binary::kInCache;
  extracted.symbols = {{"_work", 0x1100}};
  extracted.segments[1].offset += 0x100000;
  open({folder.write("Lib", extracted.bytes())});
  EXPECT_EQ(at(0x1100).name, "");
}

TEST_F(Symbolizer, AnImageWithoutItsHeaderOrItsLinkeditHasNoNames) {
  binary.segments.pop_back();
  source->list("/made/Unsaved", 0x108000000, uuidOf(2));
  source->places = {{0x108001100, {Address(0x108000000), ""}}};
  Binary dsym(2);
  dsym.type = Binary::kDsym;
  dsym.base = 0x108000000;
  dsym.symbols = {{"_work", 0x1100}};
  open({folder.write("Unsaved", dsym.bytes())});
  EXPECT_EQ(at(0x1100).place(), "Lib+0x1100");
  EXPECT_EQ(symbols->containing(Address(0x108001100)).place(), "Unsaved+0x1100");
}

TEST_F(Symbolizer, ARuntimesNameIsUsedOnlyWhereTheLinkerLeftNone) {
  struct Methods : SymbolProvider {
    Methods() : SymbolProvider("methods") {}
    std::string_view nameAt(const Image& /*image*/, Address /*start*/) const override { return "-[Zoo feed]"; }
  };
  binary.symbols = {{"_work", 0x1100}};
  binary.functionStarts = blobOf(uleb(0x1100), uleb(0x100));
  open();
  symbols->add(std::make_unique<Methods>());
  EXPECT_EQ(at(0x1104).label(), "work + 4");
  EXPECT_EQ(at(0x1204).label(), "-[Zoo feed] + 4");
  EXPECT_EQ(at(0x2000).label(), "-[Zoo feed]");
}

TEST_F(Symbolizer, ASymbolThatACaptureSavedEndsTheOneBeforeIt) {
  binary.symbols = {{"_work", 0x1100}};
  const Blob entry = blobOf(0, 0x10e, kNamed + 0x1200);
  source->about.savedSymbols.emplace(entry, 8, [](uint32_t /*name*/) { return "_saved"; });
  open();
  EXPECT_EQ(at(0x1200).label(), "saved");
}

}  // namespace
}  // namespace objc_isa::made
