// The rules of `verify` that no recorded process breaks, and what `doctor` counts.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

TEST(CheckedClasses, BitsHaveOnlyTheFlagsThatExistAndMeanThem) {
  Process process(Cpu::Intel);
  const Class cls = process.addClass("Son", &process.root, State::Compiled);
  process.put(cls.address + 32, cls.ro | (Word{1} << 50));
  process.expect("verify Son", "problems/0/rule=bits-sane; problems/0/message~flags that do not exist");
  process.put(cls.address + 32, cls.ro | (Word{1} << 63));
  process.expect("verify Son", "problems/0/rule=bits-sane; problems/0/message~leading to a class_rw_t, but do not");
}

TEST(CheckedClasses, AListedClassIsNoMetaclass) {
  Process process;
  process.setBits(process.addClass("Son", &process.root, State::Compiled).ro, 1);
  process.expect("verify", "problems/0/message~its flags say that it is a metaclass; problems/1=absent");
}

TEST(CheckedClasses, AMetaclassInheritsFromItsSuperclassesMetaclass) {
  Process process;
  const Class son = process.addClass("Son", &process.root);
  process.put(son.meta.address + 8, process.addClass("Aunt", &process.root).meta.address);
  process.expect("verify", "problems/0/rule=metaclass-superclass-is-parallel; problems/1=absent");
}

TEST(CheckedClasses, ARootGivenASuperclassKeepsItsOwnMetaclass) {
  Process process;
  const Class other = process.addClass("Other", nullptr);
  process.put(other.address + 8, process.root.address);
  process.expect("verify", "problems/0/rule=root-superclass-is-nil; problems/1=absent; incomplete=0");
}

TEST(CheckedClasses, OnlyTheFirstFewDistinctGapsAreNamed) {
  Process process;
  process.stack.isSaved = false;
  const auto addWithLostMethods = [&](Word offset) {
    process.put(process.addClass("C" + std::to_string(process.app.classes.size()), &process.root).ro + 32,
                process.stack.start + offset);
  };
  addWithLostMethods(0);
  addWithLostMethods(0);
  process.expect("verify", "problems=[]; incomplete=2; notes/0~not checked; notes/1=absent");
  for (Word offset = 16; offset <= 96; offset += 16) addWithLostMethods(offset);
  process.expect("verify", "problems=[]; incomplete=8; notes/4~not checked; notes/5=absent");
}

TEST(CheckedClasses, EveryWildImpInAPageIsFound) {
  Process process;
  for (const char* name : {"Son", "Daughter"})
    process.setCache(process.addClass(name, &process.root), {{"work", 0xdead0000}});
  process.expect("verify", "problems/0/rule=imp-mapped; problems/1/rule=imp-mapped");
}

TEST(DoctorsCounts, OnlyClassesWithPlacedIvarsTestTheIvars) {
  Process process;
  process.setIvars(process.addClass("Son", &process.root), {{"age", "q", 8}});
  const Class sliding = process.addClass("Sliding", &process.root, State::Compiled);
  process.setIvars(sliding, {{"age", "q", 8}});
  process.put(sliding.address + 8, process.stack.start);
  process.stack.isSaved = false;
  process.expect("doctor", "evidence~1 of 1 classes have their ivars inside their size");
}

TEST(DoctorsCounts, AListThatWasNotSavedIsNoEvidenceButABrokenOneIs) {
  Process process;
  const Class son = process.addClass("Son", &process.root);
  process.put(son.ro + 32, process.stack.start);
  process.stack.isSaved = false;
  process.expect("doctor", "evidence~1 of 1 classes have readable lists");
  process.put(son.ro + 32, 0xdead0000);
  process.expect("doctor", "evidence~1 of 2 classes have readable lists");
}

TEST(DoctorsCounts, OnlyTheNamedClassesOfImagesAreLookedUp) {
  Process process;
  process.addClass("Made", &process.root, State::MadeAtRunTime);
  process.expect("doctor", "evidence~1 of 1 classes are found by name");
}

TEST(DoctorsCounts, ATableThatIsEmptyProvesNothing) {
  Process process;
  process.expect("doctor",
                 "evidence~subject:weak tables value: standing:assumed basis:it has nothing to test; "
                 "evidence~subject:table of class names value: standing:confirmed basis:1 of 1 tests pass; "
                 "evidence~subject:cache count value:occupied at +28 standing:assumed basis:as in objc4-951.1; "
                 "evidence!~subclass links");
  process.expect("doctor --objc4 966", "evidence~subject:subclass links value:in metaclasses");
}

TEST(DoctorsCounts, BetweenTwoWaysOfCountingItNamesBoth) {
  Process process(Cpu::Intel);
  process.expect("doctor", "evidence~value:extra_rc standing");
  process.libobjc.sourceVersion = 800;
  process.expect("doctor", "evidence~value:extra_rc or one more");
}

}  // namespace
}  // namespace fake
