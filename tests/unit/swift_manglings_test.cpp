// The rarer forms of Swift's manglings, and those that break its grammar. What is read, and what is refused, is as
// Swift 6.0.3's swift-demangle has it, but for modules, calling conventions and the function around a local type.
// That tool also guesses at a few of the broken ones.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "decoder/swift/demangle.h"
#include "decoder/swift/swift_name.h"

namespace objc_isa::swift {
namespace {

using Readings = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::string readType(std::string_view mangling) {
  Forest forest;
  const Node* type = demangleType(forest, mangling);
  return type != nullptr ? spell(*type, Spelling::Source) : "refused";
}

void expectTypes(Readings readings) {
  for (const auto& [mangling, text] : readings) EXPECT_EQ(readType(mangling), text) << mangling;
}

void expectSymbols(Readings readings) {
  for (const auto& [symbol, text] : readings) EXPECT_EQ(demangleSymbol(symbol), text) << symbol;
}

std::string repeated(std::string_view part, size_t count) {
  std::string text;
  while (count-- != 0) text += part;
  return text;
}

TEST(SwiftManglings, BuiltInTypesAndBoxes) {
  expectTypes({
      {"Bi64_", "Builtin.Int64"},
      {"Bf32_", "Builtin.FPIEEE32"},
      {"Bi32_Bv4_", "Builtin.Vec4xInt32"},
      {"Bo", "Builtin.NativeObject"},
      {"Si_Xx", "{ Int }"},
      {"Siz_Xx", "{ Int }"},
      {"xz_Si_lXX", "{ Int }"},
  });
}

TEST(SwiftManglings, Functions) {
  expectTypes({
      {"yyXB", "@convention(block) () -> ()"},
      {"yyScMYcc", "@MainActor () -> ()"},
      {"yy3App3BadOYKc", "() throws(Bad) -> ()"},
      {"ySid_tc", "(Int...) -> ()"},
      {"SiIeyBy_", "@convention(block) (Int) -> ()"},
      {"SiIetCy_", "@convention(c) (Int) -> ()"},
      {"SiSSs5Error_pIegyozo_", "(Int) throws -> String"},
      {"SiSSIegYyYn_", "() -> (Int, String)"},
      {"xq_r0_lySiSSIsegnr_", "(Int) -> String"},
      {"xlySiIIegn_", "(Int) -> ()"},
  });
}

TEST(SwiftManglings, GenericsAndExistentials) {
  expectTypes({
      {"qz", "A"},
      {"qd0_1_", "C2"},
      {"5Inner_4ItemQZ", "A.Inner.Item"},
      {"3App5ShelfV3RowVySi_SSG", "Shelf<Int>.Row<String>"},
      {"3App5ShelfV3RowVySiG", "Shelf.Row<Int>"},
      {"3App4Base_AA4ViewCXc", "View & Base"},
      {"3App4Base_Xl", "Base & AnyObject"},
      {"3App4Base_AA3SubpSg", "(Base & Sub)?"},
      {"yycm", "(() -> ()).Type"},
      {"ypXp", "Any.Type"},
      {"Si1a_SS1bt", "(a: Int, b: String)"},
  });
}

TEST(SwiftManglings, NamesAndRepeats) {
  expectTypes({
      {"Si_S2it", "(Int, Int, Int)"},
      {"3App5ShelfV_AcCt", "(Shelf, Shelf, Shelf)"},
      {"3App7BigFishV_AA0bC4TankVt", "(BigFish, BigFishTank)"},
      {"3App7BigFishV_AA05SmallC0Vt", "(BigFish, SmallFish)"},
      {"3App4Fish2_XLLV", "Fish"},
      {"3App4FishLaV", "Fish"},
      {"So6CGRectV", "CGRect"},
      {"SC6CGRectV", "CGRect"},
  });
  // After the 26 letters, what was seen earlier is counted in digits.
  EXPECT_TRUE(readType("SiSg_" + repeated("SiSg", 25) + "SSSgSbSgA_A0_t").ends_with("String?, Bool?, String?, Bool?)"));
  EXPECT_EQ(readType("\xff\xffSi"), "Int");
}

TEST(SwiftManglings, ABrokenTypeIsRefused) {
  for (const char* mangling : {"Bv4_",
                               "SiBv4_",
                               "Bi5000_",
                               "Bi_",
                               "Ie_",
                               "SiIegy",
                               "xq_ySiSSIsegnr_",
                               "xq_r0_lIsegnr_",
                               "yyYcc",
                               "SiXc",
                               "SiXx",
                               "xz_Si_XX",
                               "qd_",
                               "5Inner4ItemQZ",
                               "Qz",
                               "Sit",
                               "Si_S0it",
                               "3App5ShelfVSiG",
                               "3App5ShelfV_AzCt",
                               "3App7BigFishV_AA0Z0Vt",
                               "3App9FishV",
                               "3App4FishLLV",
                               "3App4FishL_LLV",
                               "3App4FishLV",
                               "003FooV",
                               "S!",
                               "SiSi"})
    EXPECT_EQ(readType(mangling), "refused") << mangling;
}

TEST(SwiftManglings, WhatTheCompilerMakesForADeclaration) {
  expectSymbols({
      {"$s3App4ViewC3tagSivpfi", "variable initialization expression of View.tag"},
      {"$s3App4KnobV5levelSivpfP", "property wrapper backing initializer of Knob.level"},
      {"$s3App4KnobV5levelSivpfW", "property wrapper init from projected value of Knob.level"},
      {"$s3App4KnobV5levelACSi_tcfcfA_", "default argument 0 of Knob.init(level:)"},
      {"$s3App4KnobVfD", "Knob.deinit"},
      {"$s3App4ViewCACyc2_XLlfC", "View.__allocating_init()"},
      {"$s3App5outerypyF4UndoL_CN", "type metadata for Undo"},
      {"$s3App4BaseMp", "protocol descriptor for Base"},
      {"$sSi3App4BaseAAMc", "protocol conformance descriptor for Int"},
      {"$sS2i3App4BaseAAWl", "lazy protocol witness table accessor for type Int and conformance Int"},
      {"$s3App4KnobVAA3SubAAAA4BasePWb", "base witness table accessor for Knob"},
      {"$s3App4path_WZ", "one-time initialization function for path"},
      {"$s3App3fooyySiFTv_", "outlined variable #0 of foo(_:)"},
      {"$s3App3pppopyS2iF", "+++ prefix(_:)"},
      {"$s3App3sssoPyS2iF", "--- postfix(_:)"},
      {"$s3App3fooS2iXCvg", "foo.getter"},
      {"$s3AppyycfU_", "closure #1"},
      {"$S3App3fooyyF.cold.1", "foo()"},
  });
}

TEST(SwiftManglings, Specializations) {
  expectSymbols({
      {"$s3App3genyxx_SitlFSi_Tg5", "specialized gen<A>(_:_:)"},
      {"$s3App3genyxx_SitlFSi_Tg5Tf4nd_n", "specialized gen<A>(_:_:)"},
      {"$s3App4deadyS2i_SiAA4ViewCS2iXEtF25$s3App5driveyS2iFS2iXEfU_SiTf1nnnc_nTf4nddn_n",
       "specialized dead(_:_:_:_:)"},
  });
}

TEST(SwiftManglings, RequirementsAndConformancesArePassedOver) {
  expectSymbols({
      {"$s3App5boundyyxAA5StoreRzAA4ViewC4ItemRczlF", "bound<A>(_:)"},
      {"$s3App4fastyxxRlzClF", "fast<A>(_:)"},
      {"$s3App4fastyxxRlze63_lF", "fast<A>(_:)"},
      {"$s3App4fastyxxRlzE31_31_lF", "fast<A>(_:)"},
      {"$s3App4fastyxx4ItemRmzClF", "fast<A>(_:)"},
      {"$s3App4fastyxxRi_zlF", "fast<A>(_:)"},
      {"$s3App4fastyxxr0__lF", "fast<A, B><A1>(_:)"},
      {"$s3App5retroyyAA4SaysVys5NeverOAFs23CustomStringConvertibleAAyHCg_G_ADyAFSgAIsAgaFsAgAyHC_HCg_GtF",
       "retro(_:_:)"},
      {"$s3App6retro3yyAA4SaysVyxSgAEs23CustomStringConvertibleAAxSzHD1_sAFHI1__HCg_GSzRzlF", "retro3<A>(_:)"},
  });
}

// where B.Item: AnyObject, with B.Item among the parameters too.
TEST(SwiftManglings, ALayoutRequirementMayNameATypeSeenEarlier) {
  expectSymbols({
      {"$s3App4deepyyx_q_5Inner_AC4ItemQY_ADQy_AFtAA5StoreRzAaGR_AFRLCAC_ADQZAFRSr0_lF", "deep<A, B>(_:_:_:_:_:)"},
  });
}

TEST(SwiftManglings, ABrokenSymbolIsRefused) {
  for (const char* symbol : {"$s3App4fastyxxlFSi_Tg",
                             "$s3App4fastyxxlFSi_T5",
                             "$sTg5",
                             "$s3App4fastyxxRlzE31_lF",
                             "$s3App4fastyxxRlzelF",
                             "$s3App4fastyxxRizlF",
                             "$s3App4fastyxxRzlF",
                             "$ss4fastyxxRbzlF",
                             "$s3App4fastyxxr200_lF",
                             "$s3App1AVAA1PAATW",
                             "$ss3fooSiSi_SitF",
                             "$s3App3fooF",
                             "$s3App1xvg",
                             "$sSifC",
                             "$s3AppfU_",
                             "$s3AppyycfX_",
                             "$s3App1AVWq",
                             "$sWb",
                             "$s3App3PPPopyS2iF",
                             "$sopyS2iF",
                             "$s3App4SaysVySiSiSHAA_HCg_GN",
                             "$x3App3fooyyF"})
    EXPECT_EQ(demangleSymbol(symbol), std::nullopt) << symbol;
}

TEST(SwiftManglings, TheRuntimesNames) {
  for (const auto& [name, text] : Readings{
           {"_TtGC3App3BoxP__", "App.Box<Any>"},
           {"_TtGC3App3BoxPS_4Base__", "App.Box<App.Base>"},
           {"_TtGC3App3BoxSiSb_", "App.Box<Swift.Int, Swift.Bool>"},
           {"_TtGC3App3BoxCS_3DogS1__", "App.Box<App.Dog, App.Dog>"},
           {"_TtCF3App4LeftFT_T_L0_4Undo", "App.Undo"},
       })
    EXPECT_EQ(readableName(name), text);
  for (const char* name :
       {"_TtGC3App3BoxPS_4Base", "_TtGC3App3Box_", "_TtGS9_Si_", "_TtGC3App3BoxX_", "_TtC3AppP3Dog", "_TtC3App0",
        "_TtCF3App4LeftFT_T_L0_4Undox", "_TtCF3App1fFT_T_Lx4Undo", "_TtCF", "NS_C3App3Dog"})
    EXPECT_EQ(readableName(name), name);
}

TEST(SwiftManglings, WhatIsPastALimitIsRefused) {
  const auto named = [](size_t length) { return fmt::format("3App{}{}", length, std::string(length, 'a')); };
  EXPECT_EQ(readType(named(8000) + "V").size(), 8000);
  EXPECT_EQ(readType(named(9000) + "V"), "refused");
  EXPECT_EQ(readType(named(8000) + "V_A4Ct"), "refused");
  EXPECT_EQ(readType("Si" + repeated("Sg", 100)), "refused");
  EXPECT_TRUE(readableName("_TtC" + named(4000)).starts_with("App."));
  EXPECT_TRUE(readableName("_TtC" + named(5000)).starts_with("_TtC"));
  EXPECT_TRUE(readableName("_Tt" + repeated("V", 40) + "3App" + repeated("1a", 40)).starts_with("_Tt"));
}

TEST(SwiftManglings, AProcessWithEndlessTypesGetsBoundedMemory) {
  Forest forest;
  const std::string name(30'000, 'a');
  uint64_t made = 0;
  while (made < 5000 && forest.make(Node::Kind::Opaque, name, {}, made) != nullptr) ++made;
  EXPECT_GT(made, 4000);
  EXPECT_LT(made, 5000);
  EXPECT_EQ(demangleType(forest, "r0_l"), nullptr);
}

}  // namespace
}  // namespace objc_isa::swift
