// Classes, their lineage, and which runtime a process has.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

TEST(Classes, ASoundRuntimeHasNoProblems) {
  for (const Cpu cpu : {Cpu::Arm64e, Cpu::Intel}) {
    Process process(cpu);
    const Class father = process.addClass("Father", &process.root);
    process.addClass("Son", &father, State::Compiled, 24);
    process.addClass("Made", &father, State::MadeAtRunTime);
    process.setMethods(father, "Father", {"work", "rest"});
    process.setCache(father, {{"work", process.imp("Father work")}, {"rest", process.imp("Father rest")}});
    process.expect("verify", "problems=[]; checked=4; incomplete=0");
    process.expect("class Son", "superclass_name=Father; realized=false; initialized=false; instance_size=32");
    process.expect("class Made", "realized=true; initialized=true; image=null; complete=true");
  }
}

TEST(Classes, WhatCannotBeAClassIsRefused) {
  struct Damage {
    void (*apply)(Process&, const Class&);
    const char* message;
  };
  const std::vector<Damage> damages{
      {[](Process& process, const Class& cls) { process.put(cls.address + 32, 4); }, "has no data in its bits"},
      {[](Process& process, const Class& cls) { process.put<uint32_t>(cls.ro + 4, 17); }, "is not valid"},
      {[](Process& process, const Class& cls) { process.put(cls.address + 8, process.root.address + 4); },
       "is misaligned"},
      {[](Process& process, const Class& cls) {
         const Word rw = process.heap.add({1U << 31, process.heap.allocate(96) + 2, 0, 0});
         process.put(cls.address + 32, rw | (Word{1} << 63));
       },
       "is not valid"},
  };
  for (const auto& [apply, message] : damages) {
    Process process;
    const Class cls = process.addClass("Son", &process.root, State::Compiled);
    apply(process, cls);
    process.expect("verify", "problems/0/address=" + hex(cls.address) + "; problems/0/message~" + message);
  }
}

TEST(Classes, TheStartOfTheIvarsMayPassTheSizeOnlyWhileTheySlide) {
  Process process;
  process.put<uint32_t>(process.addClass("Sliding", &process.root).ro + 4, 24);
  process.put<uint32_t>(process.addClass("Empty", &process.root, State::Compiled).ro + 4, 16);
  process.expect("verify", "problems=[]; checked=3");
}

TEST(Classes, AnIsaOfAtMost15IsAStub) {
  for (const Word isa : {1, 15, 16}) {
    Process process;
    process.put(process.addClass("Stub", &process.root, State::Compiled).address, isa);
    process.namedClasses.pop_back();
    process.expect("classes", isa == 16 ? "classes~Stub" : "classes~Root; classes!~Stub; classes/1=absent");
  }
}

TEST(Classes, AMissingWeakSuperclassDisablesAClassAndItsSubclasses) {
  Process process;
  const Class compiled = process.addClass("Compiled", &process.root, State::Compiled);
  const Class orphan = process.addClass("Orphan", &process.root);
  const Class child = process.addClass("Child", &orphan);
  const Class future = process.addClass("Future", &process.root);
  for (const Word cls : {compiled.address, orphan.address, future.address}) process.put(cls + 8, 0);
  for (const Word cls : {orphan.address, child.address, future.address}) process.put(cls, 0);
  process.put<uint32_t>(future.rw, 1U << 30);
  for (const char* name : {"Compiled", "Orphan", "Child"})
    process.expect(std::string("class ") + name, "disabled=true; initialized=false");
  process.expect("class Future", "disabled=false; future=true");
  process.put(process.root.address, 0);
  process.expect("class Root", "disabled=false");
}

TEST(Classes, OfTwoWithOneNameTheNameTableDecides) {
  for (const size_t winner : {0, 1}) {
    Process process;
    const std::vector twins{process.addClass("Twin", &process.root), process.addClass("Twin", &process.root)};
    process.namedClasses.erase(process.namedClasses.end() - 1 - static_cast<ptrdiff_t>(winner));
    process.expect("class Twin", "address=" + hex(twins[winner].address) +
                                     "; duplicates/0/address=" + hex(twins[1 - winner].address));
  }
}

TEST(Classes, TheRawViewSaysWhatEachWordIs) {
  Process process;
  const Class lazy = process.addClass("Lazy", &process.root, State::Compiled);
  process.setBits(lazy.address + 32, 2);
  process.expect("class Lazy --raw",
                 "structs/0~unused until; structs/0~Swift; structs/0!~default retain; "
                 "structs/1/type=class_ro_t");
  process.expect("class Root --raw",
                 "structs/0!~unused until; structs/0!~Swift; structs/0~default retain; "
                 "structs/1/type=class_rw_t");
}

TEST(Classes, TheChainOfAMetaclassFindsItsClass) {
  Process process;
  const Class son = process.addClass("Son", &process.root);
  process.expect("chain " + hex(son.meta.address), "nodes~address:" + hex(son.address));
  process.put(son.meta.ro + 24, process.app.text.addText("Renamed"));
  process.expect("chain " + hex(son.meta.address), "nodes~address:" + hex(son.address));
}

TEST(Lineage, ACycleOfAnyLengthListsEachClassOnce) {
  for (size_t tail = 0; tail < 4; ++tail) {
    for (size_t period = 1; period < 6; ++period) {
      Process process;
      std::vector<Class> classes{process.addClass("C0", &process.root)};
      while (classes.size() < tail + period)
        classes.push_back(process.addClass("C" + std::to_string(classes.size()), &classes.back()));
      process.put(classes[0].address + 8, classes[period - 1].address);
      // A cache and the lists for each class.
      process.expect("dispatch " + hex(process.addObject(classes.back())) + " work",
                     "outcome=crash; reason~" + hex(classes[0].address) + " closes a cycle; trace/" +
                         std::to_string((2 * classes.size()) - 1) + "/step=lists; trace/" +
                         std::to_string(2 * classes.size()) + "=absent");
    }
  }
}

// A future class is realized on the heap, with the metaclass of the twin in the image that it replaces.
TEST(Lineage, AnUnrealizedClassInheritsFromTheFutureClassAndNotItsTwin) {
  Process process;
  const Class twin = process.addClass("Father", &process.root, State::Compiled);
  process.namedClasses.pop_back();
  const Class future = process.addClass("Father", &process.root, State::MadeAtRunTime);
  process.put(future.address, twin.meta.address);
  process.setMethods(future, "Future", {"work"});
  const Word object = process.addObject(process.addClass("Son", &twin, State::Compiled));
  process.expect("dispatch " + hex(object) + " work", "imp=" + hex(process.imp("Future work")));
}

TEST(Lineage, ASuperclassThatSwiftHasYetToSetIsUnknown) {
  Process process;
  const Class cls = process.addClass("Lazy", &process.root, State::Compiled);
  process.setBits(cls.address + 32, 2);
  process.setBits(cls.ro, 1U << 6);
  process.put(cls.address + 8, 0);
  const std::string send = "dispatch " + hex(process.addObject(cls)) + " work";
  process.expect(send, "outcome=unknown; reason~Swift");
  process.expect("class Lazy", "disabled=false; swift=true");
  process.setBits(cls.ro, 2);
  process.expect(send, "outcome=forward");
}

TEST(Detection, TheStatedVersionDecides) {
  const std::vector<std::pair<unsigned, std::string>> versions{
      {951, "objc4=951.1; notes=[]"}, {199, "error=absent; notes~is a guess"},     {200, "error~older than 680"},
      {679, "error~older than 680"},  {5000, "objc4=5000.1; notes~is newer than"},
  };
  for (const auto& [version, fields] : versions) {
    Process process;
    process.libobjc.sourceVersion = version;
    process.expect("info", fields);
  }
}

TEST(Detection, LibobjcNamesThePlatformAndNotTheApp) {
  Process process;
  process.libobjc.platform = 2;
  process.expect("info", "variant=arm64e-ios");
}

TEST(Detection, AProcessWithoutLibobjcIsRefusedUnlessItMayHaveBeenLeftOut) {
  Process process;
  process.libobjc.isListed = false;
  process.expect("class Root", "error~libobjc.A.dylib is not loaded");
  process.expect("class Root --variant arm64e", "name=Root");
  process.saved = Saved::Fragments;
  process.expect("class Root", "name=Root; notes~is a guess");
  process.app.isListed = false;
  process.expect("class Root", "error~cannot find the loaded images");
}

TEST(Detection, TheSourceSaysHowManyBitsAnAddressHas) {
  Process process;
  const Class cls = process.addClass("Son", &process.root, State::Compiled);
  process.setBits(cls.ro + 24, Word{1} << 44);
  process.expect("class " + hex(cls.address), "name!~Son");
  process.addressableBits = 40;
  process.namedClasses.clear();
  process.expect("class " + hex(cls.address), "name=Son");
}

// objc4-818.2 made extra_rc count from 1, and changed nothing else that a test of x86_64 classes can see.
TEST(Detection, ACountIsNotExactWhereTheCandidatesDisagree) {
  Process process(Cpu::Intel);
  const Word object = process.addObject("Son", {});
  process.expect("object " + hex(object), "retain_count=1");
  process.libobjc.sourceVersion = 800;
  process.expect("object " + hex(object), "kind=instance; retain_count=null; retain_count_at_least=1");
  process.expect("object " + hex(object) + " --objc4 800", "retain_count=2");
}

TEST(Detection, AGivenVariantIgnoresLibobjcsVariables) {
  Process process;
  process.libobjc.exports["_objc_debug_class_rw_data_mask"] = process.libobjc.data.add({0xffff8});
  process.expect("class " + hex(process.root.address), "name!~Root");
  process.expect("class " + hex(process.root.address) + " --variant arm64e", "name=Root");
}

}  // namespace
}  // namespace fake
