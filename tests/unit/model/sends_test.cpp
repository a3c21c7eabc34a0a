// What objc_msgSend and lookUpImpOrForward would do.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

struct Family : Process {
  explicit Family(Cpu kind = Cpu::Arm64e)
      : Process(kind), father(addClass("Father", &root)), son(addClass("Son", &father)), object(addObject(son)) {
    setMethods(father, "Father", {"work"});
  }

  void expectSend(const std::string& name, const std::string& fields) {
    expect("dispatch " + hex(object) + " " + name, fields);
  }

  Class father, son;
  Word object;
};

TEST(Sends, AClassThatTheRuntimeNeverRegisteredAborts) {
  Family family;
  const Class stray = family.addClass("Stray", &family.father, State::Unregistered);
  family.put(family.object, family.isa(stray.address));
  family.expectSend("work", "outcome=crash; reason~Attempt to use unknown class");
  family.namedClasses.emplace_back(family.get(stray.ro + 24), stray.address);
  family.expectSend("work", "outcome=method");
  family.namedClasses.pop_back();
  family.setBits(stray.address + 32, 2);
  family.expectSend("work", "outcome=method");
}

TEST(Sends, AnUnrealizedClassOfAnImageIsKnownWithoutTheNameTable) {
  Family family;
  family.put(family.object, family.isa(family.addClass("Lazy", &family.father, State::Compiled).address));
  family.namedClasses.pop_back();
  family.app.classes.pop_back();
  family.expectSend("work", "outcome=method; slot=null; notes~not initialized");
}

TEST(Sends, ASuperclassCacheIsAskedBeforeItsLists) {
  for (const Cpu cpu : {Cpu::Arm64e, Cpu::Intel}) {
    Family family(cpu);
    const Word other = family.app.addFunction("other");
    family.setCache(family.father, {{"work", other}});
    family.expectSend("work", "outcome=method; cache_hit=false; cache_disagrees=true; imp=" + hex(other));
    family.setCache(family.father, {{"work", family.libobjc.symbols.at("__objc_msgForward_impcache")}});
    family.expectSend("work", "outcome=forward; cache_hit=false");
    family.setCache(family.son, {{"work", 0xdead0000}});
    family.expectSend("work", "outcome=crash; cache_hit=true");
  }
}

TEST(Sends, AResolverIsAskedUntilForwardingIsCached) {
  Family family;
  family.expectSend("rest", "outcome=forward");
  family.setMethods(family.father.meta, "+Father", {"resolveInstanceMethod:"});
  family.expectSend("rest", "outcome=resolver; runs_first~resolveInstanceMethod:");
  family.setCache(family.son, {{"rest", family.libobjc.symbols.at("__objc_msgForward_impcache")}});
  family.expectSend("rest", "outcome=forward; cache_hit=true; cache_disagrees=false");
}

TEST(Sends, SuperNeedsASuperclassButNoReceiver) {
  Family family;
  family.expect("dispatch nil work --super Son", "outcome=method; method=-[Father work]");
  family.expectSend("work --super Root", "outcome=crash; reason~no superclass");
  family.put(family.son.address + 8, 0xdead0000);
  family.expectSend("work --super Son", "outcome=crash; reason~unmapped");
  family.saved = Saved::Fragments;
  family.expectSend("work --super Son", "outcome=unknown");
}

TEST(Sends, ABadListHidesWhatLiesAboveIt) {
  const std::vector<std::pair<Word, std::string>> heads{
      {24 | (Word{0x7fffffff} << 32), "impossible count"},
      {16 | (Word{1} << 32), "too small"},
  };
  for (const auto& [head, reason] : heads) {
    Family family;
    family.put(family.son.ro + 32, family.heap.add({head, 0, 0, 0}));
    family.expectSend("work", "outcome!~method; reason~" + reason);
    family.expect("class Son", "complete=false");
  }
}

// class_rw_ext_t: ro, methods, properties, protocols. An array is marked by bit 0, as the extension is.
TEST(Sends, TheFirstListOfAnArrayWins) {
  Family family;
  const Word added = family.addMethodList("added", {"work"});
  const Word array = family.heap.add({2, added, family.get(family.father.ro + 32)});
  family.put(family.father.rw + 8, family.heap.add({family.father.ro, array | 1, 0, 0, 0, 0}) | 1);
  family.expectSend("work",
                    "imp=" + hex(family.imp("added work")) + "; shadows/0/imp=" + hex(family.imp("Father work")));
  family.put(array, 0x10001);
  family.expectSend("work", "outcome!~method; reason~impossible count");
}

TEST(Caches, EachBrokenRuleIsNamed) {
  struct Damage {
    void (*apply)(Process&, Word cls, Word buckets);
    const char* fields;
  };
  const std::vector<Damage> damages{
      {[](Process& process, Word cls, Word) { process.put<uint16_t>(cls + 28, 2); }, "problems=[]"},
      {[](Process& process, Word cls, Word) { process.put<uint16_t>(cls + 28, 3); }, "problems/0/rule=cache-occupied"},
      {[](Process& process, Word cls, Word) { process.put<uint16_t>(cls + 28, 0); }, "problems/0/rule=cache-occupied"},
      {[](Process& process, Word cls, Word) { process.put<uint32_t>(cls + 24, 6); }, "problems/0/rule=cache-readable"},
      {[](Process& process, Word cls, Word) { process.put<uint32_t>(cls + 24, 0x1ffff); }, "problems~cannot have set"},
      {[](Process& process, Word, Word buckets) { process.put(buckets + 112, 0); }, "problems/0/rule=cache-end-marker"},
      {[](Process& process, Word cls, Word buckets) {
         process.put(buckets + 16, process.get(buckets));
         process.put(buckets + 24, process.get(buckets + 8));
         process.put<uint16_t>(cls + 28, 2);
       },
       "problems~cached twice"},
  };
  for (const auto& [apply, fields] : damages) {
    Family family(Cpu::Intel);
    apply(family, family.son.address, family.setCache(family.son, {{"work", family.imp("Father work")}}));
    family.expect("verify Son", fields);
  }
}

}  // namespace
}  // namespace fake
