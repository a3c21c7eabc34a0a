// How a layout is chosen where libobjc names no published release, and the evidence that is given for it.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

struct Released : Process {
  explicit Released(unsigned version, Cpu kind = Cpu::Intel) : Process(kind) { libobjc.sourceVersion = version; }

  Class addCachingClass(const std::string& name) {
    const Class cls = addClass(name, &root);
    setMethods(cls, name, {"work"});
    setCache(cls, {{"work", imp(name + " work")}});
    return cls;
  }
};

TEST(GuessedLayouts, OnlyAGuessThatMayBeWrongIsNoted) {
  const std::vector<std::tuple<unsigned, std::string, std::string>> rows{
      {951, "", "notes=[]"},
      {945, "", "notes=[]"},
      {0, "", "notes~is a guess"},
      {5000, "", "notes~is newer than"},
      {5000, " --objc4 951.1", "notes=[]"},
      {0, " --objc4 951.1", "notes=[]"},
  };
  for (const auto& [version, option, fields] : rows) Released(version).expect("info" + option, fields);
}

TEST(GuessedLayouts, TheVariantIsGivenReadOrAssumed) {
  Released process(951, Cpu::Arm64e);
  const std::string finding = "evidence~subject:variant value:arm64e standing:";
  process.expect("info --variant arm64e", finding + "given");
  process.expect("info", finding + "read");
  process.put<uint32_t>(process.libobjc.text.start + 8, 19);  // A cpusubtype that Apple has yet to use.
  expectAnswer(&process, "info", "", "evidence/0/subject=variant; evidence/0/standing=assumed");
}

TEST(GuessedLayouts, WithoutLibobjcTheAppsPlatformComesFirst) {
  for (const auto& [platform, variant] : {std::pair<uint32_t, std::string>{1, "arm64e"}, {2, "arm64e-ios"}}) {
    Released process(951, Cpu::Arm64e);
    process.saved = Saved::Fragments;
    process.libobjc.isListed = process.heap.isSaved = false;
    process.app.platform = platform;
    process.expect("info", "variant=" + variant);
  }
}

// Before objc4-818.2 a count starts from 0, which no test of the classes can see.
TEST(GuessedLayouts, AnExportRulesOutTheReleasesBeforeIt) {
  Released process(0);
  const std::string object = "object " + hex(process.addObject("Son", {}));
  process.expect(object, "kind=instance; retain_count=null");
  process.libobjc.exports["_objc_debug_isa_class_mask"] = process.libobjc.data.add({0});
  process.expect(object, "retain_count=1");
  process.expect("info", "layouts_of=841.13");
}

TEST(GuessedLayouts, UnpublishedReleasesAreTriedOnlyBesideTheirMessengerLibrary) {
  Released process(0);
  process.expect("info", "layouts_of=951.1");
  process.app.path = "/usr/lib/libobjcMsgSend.dylib";
  process.expect("info", "layouts_of=973.2");
}

TEST(GuessedLayouts, OnlyANewerRuntimeMayHaveMovedTheCachesCount) {
  for (const auto& [version, offset] : {std::pair<unsigned, std::string>{1200, "30"}, {945, "28"}}) {
    Released process(version);
    process.put<uint32_t>(process.addCachingClass("Son").address + 28, 1U << 16);
    process.expect("info", "evidence~value:occupied at +" + offset);
  }
}

// objc4-781 split class_rw_t, which brought the link to a sibling from +48 to +24.
TEST(GuessedLayouts, SiblingsTellTheFormsOfClassRwApart) {
  Released process(780);
  process.addClass("Son", &process.root);
  process.expect("info", "layouts_of=780.1");
  process.addClass("Daughter", &process.root);
  process.expect("info", "layouts_of=781");
}

TEST(GuessedLayouts, AGuessedVersionsTablesMustPassTheirTest) {
  for (const unsigned version : {951, 0}) {
    Released process(version, Cpu::Arm64e);
    const Word object = process.addObject("Son", {});
    process.setBits(object, Word{1} << 55);
    process.put<uint32_t>(process.setSideCount(object, 128 << 2) + 8, 2);
    process.expect("object " + hex(object), version == 0 ? "notes~does not add up" : "retain_count=129");
  }
}

TEST(LayoutEvidence, EachRealizedClassAndItsMetaclassAreTriedOnce) {
  Released process(951);
  const Class son = process.addClass("Son", &process.root);
  process.addClass("Lazy", &son, State::Compiled);
  process.expect("info", "evidence~4 of 4 classes lead to a name");
  process.namedClasses.clear();
  process.expect("info", "evidence~4 of 4 classes lead to a name");

  process.put(son.ro + 24, 0xdead0000);
  process.expect("info", "evidence~3 of 4 classes lead to a name");
  process.saved = Saved::Fragments;
  process.expect("info", "evidence~3 of 3 classes lead to a name");
}

TEST(LayoutEvidence, ACacheCountsAgainstTheLayoutIfItIsBrokenAndNotIfItIsMissing) {
  Released process(951);
  for (const char* name : {"A", "B", "C"}) process.addCachingClass(name);
  process.expect("info", "evidence~3 of 3 caches match their buckets");
  process.put(process.addCachingClass("D").address + 16, 0xdead0000);
  process.expect("info", "evidence~3 of 4 caches match their buckets");
  process.saved = Saved::Fragments;
  process.expect("info", "evidence~3 of 3 caches match their buckets");
}

// Of eight slots, `sel` and `sel ^ sel >> 7` choose the same one unless the SEL has one of bits 7 to 9.
TEST(LayoutEvidence, AHashIsConfirmedOnlyByACacheThatTheOtherWouldFillDifferently) {
  for (const auto& [offset, standing] : {std::pair<Word, std::string>{0x2000, "assumed"}, {0x2080, "confirmed"}}) {
    Released process(951, Cpu::Arm64e);
    process.app.text.used = offset;
    process.selector("work");
    process.addCachingClass("Son");
    process.expect("info", "evidence~probing down standing:" + standing);
  }
}

}  // namespace
}  // namespace fake
