// Which classes exist and what they are called, where the runtime's tables each know only some.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

TEST(ClassSources, TheNameTableHasAClassThatNothingLinksTo) {
  Process process;
  process.addClass("Made", &process.root, State::MadeAtRunTime);
  process.put(process.root.rw + 16, 0);
  process.expect("classes", "classes~name:Made");
  process.expect("class Made", "image=null");
  process.expect("class Root", "image=App");
}

// NXMapTable: prototype, u32 count, u32 bucket count - 1, buckets. An entry is stored just before it is counted.
TEST(ClassSources, TheNameTablesCountMayBeOutByOne) {
  for (Word count = 0; count < 5; ++count) {
    Process process;
    const Class lazy = process.addClass("Lazy", &process.root, State::Compiled);
    const Word buckets = process.heap.add(
        {process.get(process.root.ro + 24), process.root.address, process.get(lazy.ro + 24), lazy.address});
    process.put(process.libobjc.exports.at("_gdb_objc_realized_classes"),
                process.heap.add({0, count | (Word{1} << 32), buckets}));
    process.expect("classes", count % 4 == 0 ? "classes~Lazy; notes~as many names as it says" : "notes=[]");
  }
}

TEST(ClassSources, AnExportDoesNotDecideBetweenTwinsInAProcess) {
  Process process;
  const Class loser = process.addClass("Twin", &process.root);
  process.namedClasses.pop_back();
  const Class winner = process.addClass("Twin", &process.root);
  process.app.exports["_OBJC_CLASS_$_Twin"] = loser.address;
  process.expect("class Twin", "address=" + hex(winner.address) + "; duplicates/0/address=" + hex(loser.address));
  process.expect("chain " + hex(loser.meta.address),
                 "nodes~address:" + hex(loser.address) + "; nodes!~address:" + hex(winner.address));
}

TEST(ClassSources, ASwiftNameFindsBothSpellings) {
  Process process;
  const Class mangled = process.addClass("_TtC3App3Dog", &process.root);
  const Class plain = process.addClass("App.Dog", &process.root);
  process.expect("class App.Dog", "address=" + hex(plain.address) + "; duplicates/0/address=" + hex(mangled.address));
}

TEST(ClassSources, ASwiftNameFindsEachClassThatOnlyTheSubclassTreeHas) {
  Process process;
  for (int twin = 0; twin < 2; ++twin) {
    process.addClass("_TtC3App3Dog", &process.root, State::MadeAtRunTime);
    process.namedClasses.pop_back();
  }
  process.expect("class App.Dog", "mangled_name=_TtC3App3Dog; duplicates/0/mangled_name=_TtC3App3Dog");
}

TEST(ClassSources, HavingNoNameDoesNotRegisterAClass) {
  Process process;
  const Class cls = process.addClass("", &process.root, State::Compiled);
  process.put(cls.address, 0xdead0000);
  process.expect("object " + hex(process.addObject(cls)), "kind=invalid; reason~has no metaclass");
}

// objc_duplicateClass gives the copy its original's metaclass, as a future class has its twin's.
TEST(ClassSources, ADuplicateDoesNotReplaceARealizedClass) {
  Process process;
  const Class original = process.addClass("Original", &process.root);
  process.put(process.addClass("Copy", &process.root, State::MadeAtRunTime).address, original.meta.address);
  const Class son = process.addClass("Son", &original, State::Compiled);
  process.expect("class " + hex(son.address), "superclass_name=Original");
}

TEST(ClassSources, TheSubclassesOfAFutureClassIncludeItsTwins) {
  Process process;
  const Class twin = process.addClass("Father", &process.root, State::Compiled);
  process.namedClasses.pop_back();
  const Class future = process.addClass("Father", &process.root, State::MadeAtRunTime);
  process.put(future.address, twin.meta.address);
  const Class son = process.addClass("Son", &twin, State::Compiled);
  process.expect("classes --subclasses-of Father", "classes/0/name=Son; notes=[]");
  process.put(son.address + 8, 0xdead0000);
  process.expect("classes --subclasses-of Father", "classes=[]; notes~some subclasses may be missing");
}

TEST(ClassSources, OneLinkInAMetaclassShowsThatTheNewestRuntimeHasThem) {
  Process process;
  process.libobjc.sourceVersion = 973;
  const Class son = process.addClass("Son", &process.root);
  process.expect("classes", "notes~has no subclass links");
  process.put(process.root.meta.rw + 16, son.address);
  process.expect("classes", "notes!~has no subclass links");
}

TEST(ClassSources, InheritanceIsFollowedOnlySoFar) {
  Process process;
  Class cls = process.root;
  for (int depth = 0; depth < 128; ++depth) {
    cls = process.addClass("Deep", &cls, State::MadeAtRunTime);
    process.namedClasses.pop_back();
  }
  process.expect("class --inherited " + hex(cls.address), "notes~past the limit on the depth of inheritance");
  process.expect("object " + hex(process.addObject(cls)), "retain_count=1");
}

}  // namespace
}  // namespace fake
