// The symbols are the Swift compiler's, and the expected text is that of `swift-demangle --simplified`.
#include <gtest/gtest.h>

#include <array>

#include "decoder/swift/demangle.h"
#include "decoder/swift/swift_name.h"
#include "seeded.h"

namespace objc_isa::swift {
namespace {

using namespace std::string_view_literals;

constexpr auto kSwiftSymbols = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"_$s8Scenario6TickerC5startyyFySicfU_", "closure #1 in Ticker.start()"},
    {"_$s8Scenario10makeCyclesSayyXlGyFSiycfU0_TA", "partial apply for closure #2 in makeCycles()"},
    {"_$s8Scenario10makeCyclesSayyXlGyFSiycAA4NodeCcfu_Siycfu0_",
     "implicit closure #2 in implicit closure #1 in makeCycles()"},
    {"_$s8Scenario10ListScreenC4loadSiyFTo", "@objc ListScreen.load()"},
    {"_$s8Scenario11InboxScreenC4nameSSvg", "InboxScreen.name.getter"},
    {"_$s8Scenario3KeyV2eeoiySbAC_ACtFZ", "static Key.== infix(_:_:)"},
    {"_$s8Scenario4UserC2id4name3bioACSi_S2StcfC", "User.__allocating_init(id:name:bio:)"},
    {"_$s8Scenario10CartCell15CAA6TaggedA2aDP4markSiyFTW",
     "protocol witness for Tagged.mark() in conformance CartCell15"},
    {"_$s8Scenario16capturingGenericySiycx_SitlF", "capturingGeneric<A>(_:_:)"},
    {"_$s8Scenario6Secret33_B6EB2C1CAE83B28605DB1A866AF7E536LLCfD", "Secret.__deallocating_deinit"},
    {"_$s8Scenario3row33_24A5EA1568019B1EAF609DBAF60B10BBLL___5count_SayxGSayypGz_AA4NodeCAHSixAHXEtlFfA2_",
     "default argument 3 of row<A>(_:_:_:count:_:)"},
    {"_$s11ScenarioKit0B4ViewCSgWOh", "outlined destroy of KitView?"},
    {"_$s8Scenario11appDelegateAA03AppC0CSgvp", "appDelegate"},
    {"_$s8Scenario7SessionC6sharedACSgvpZ", "static Session.shared"},
    {"_$s11ScenarioKit0B4ViewC10addSubviewyyACFTj", "dispatch thunk of KitView.addSubview(_:)"},
    {"_$s8Scenario10keptCycles_WZ", "one-time initialization function for keptCycles"},
});

std::string spelled(std::string_view mangling, Spelling spelling = Spelling::Source) {
  Forest forest;
  const Node* type = demangleType(forest, mangling);
  return type != nullptr ? spell(*type, spelling) : "refused";
}

TEST(SwiftSymbols, ReadAsInABacktrace) {
  for (const auto& [symbol, text] : kSwiftSymbols) EXPECT_EQ(demangleSymbol(symbol), text) << symbol;
}

TEST(SwiftSymbols, OthersAreLeftAlone) {
  for (const char* symbol : {"", "_", "$s", "main", "-[Son run]", "_Z3foov", "$s4main", "$s4main3fooyyF!", "$s99a"})
    EXPECT_EQ(demangleSymbol(symbol), std::nullopt) << symbol;
}

TEST(SwiftSymbols, AnImportNamesItsType) {
  EXPECT_EQ(readableName("_$s11ScenarioKit0B4ViewCMn"), "ScenarioKit.KitView");
  EXPECT_EQ(readableName("_TtCF8Scenario9makeLocalFCS_4UserPs9AnyObject_L_4Undo"), "Scenario.Undo");
}

TEST(SwiftTypes, HaveTwoSpellings) {
  EXPECT_EQ(spelled("SDySSSi_4main4UserCSgtG"), "[String: (Int, User?)]");
  EXPECT_EQ(spelled("SaySiSgG", Spelling::Qualified), "Swift.Array<Swift.Optional<Swift.Int>>");
  EXPECT_EQ(spelled("S2icSg"), "((Int) -> Int)?");
  EXPECT_EQ(spelled("yyYaYbKc"), "@Sendable () async throws -> ()");
  EXPECT_EQ(spelled("yXlSgXw"), "weak AnyObject?");
  EXPECT_EQ(spelled("4main8PipelineV5StageCySi_G"), "Pipeline<Int>.Stage");
  EXPECT_EQ(spelled("SiIegd_"), "() -> Int");
  EXPECT_EQ(spelled("q_Sg"), "B?");
}

TEST(SwiftTypes, ASymbolicReferenceMayHoldZeros) {
  constexpr auto kMangling = "\x01\x00\x01\x00\x00ySSGSg\x00rest"sv;
  ASSERT_EQ(manglingLength(asBytes(kMangling)), 11);
  Forest forest;
  const Node* type = demangleType(forest, kMangling.substr(0, 11), [&](SymbolicReference reference) {
    EXPECT_EQ(reference.offset, 257);
    return forest.make(Node::Kind::Class, "Box", {forest.make(Node::Kind::Module, "App"), forest.parameter(0, 0)}, 16);
  });
  ASSERT_NE(type, nullptr);
  EXPECT_EQ(spell(*type, Spelling::Source), "Box<String>?");
  EXPECT_EQ(demangleType(forest, kMangling.substr(0, 11)), nullptr);
}

TEST(SwiftTypes, DepthAndGrowthAreRefused) {
  std::string deep = "Si";
  std::string doubling = "SiSg";
  for (int level = 0; level < 1000; ++level) deep += "Sg";
  for (char seen = 'A'; seen < 'Z'; ++seen) doubling += fmt::format("_A{}tSg", seen);
  EXPECT_EQ(spelled(doubling.substr(0, 10)), "(Int?, Int?)?");
  EXPECT_EQ(spelled(deep), "refused");
  EXPECT_EQ(spelled(doubling), "refused");
  EXPECT_EQ(spelled("S999999999i"), "refused");
}

TEST(SwiftSymbols, MutationsGiveBoundedText) {
  auto random = seededRandom();
  int read = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string symbol(kSwiftSymbols.at(random() % kSwiftSymbols.size()).first);
    symbol[3 + (random() % (symbol.size() - 3))] = static_cast<char>('0' + (random() % 75));
    const auto text = demangleSymbol(symbol);
    read += text ? 1 : 0;
    EXPECT_LE(text.value_or("").size(), 2 * Forest::kMaxWeight);
  }
  EXPECT_GT(read, 1000);
}

}  // namespace
}  // namespace objc_isa::swift
