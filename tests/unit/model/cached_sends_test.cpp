// A cache's entries against the method lists, and where a miss will be cached.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

struct CachingPair : Process {
  CachingPair()
      : father(addClass("Father", &root)),
        son(addClass("Son", &father)),
        forwarding(libobjc.symbols.at("__objc_msgForward_impcache")),
        other(app.addFunction("other")),
        send("dispatch " + hex(addObject(son)) + " ") {
    setMethods(father, "Father", {"work", ".cxx_destruct"});
  }

  // To memory that the process had, and that the source lacks.
  void lose(Word pointer) {
    put(pointer, stack.start);
    stack.isSaved = false;
  }

  void reference(const std::string& name) { app.sections["__objc_selrefs"] = {app.data.add({selector(name)}), 8}; }

  Class father, son;
  Word forwarding, other;
  std::string send;
};

TEST(CachedSends, AnEntryOverrulesTheLists) {
  CachingPair pair;
  const std::string listed = "; cache_disagrees=true; lists_say/method=-[Father work]; notes=[]";
  const std::vector<std::tuple<std::string, Word, std::string>> entries{
      {"work", pair.imp("Father work"), "outcome=method; method=-[Father work]; cache_disagrees=false"},
      {"work", pair.other, "outcome=method; method=null; symbol=other" + listed},
      {"work", pair.forwarding, "outcome=forward; method=absent" + listed},
      {"work", 0xdead0000, "outcome=crash; method=absent" + listed},
      {"rest", pair.other, "outcome=method; cache_disagrees=true; lists_say=absent"},
      {"rest", pair.forwarding, "outcome=forward; cache_disagrees=false"},
      {".cxx_destruct", pair.forwarding, "outcome=forward; cache_disagrees=false"},
  };
  for (const auto& [name, imp, fields] : entries) {
    pair.setCache(pair.son, {{name, imp}});
    pair.expect(pair.send + name, "cache_hit=true; " + fields);
  }
}

TEST(CachedSends, EachEntryIsComparedWithTheLists) {
  CachingPair pair;
  const std::vector<std::tuple<std::string, Word, std::string>> entries{
      {"work", pair.imp("Father work"), "forward:false method:-[Father work] agrees_with_lists:true"},
      {"work", pair.other, "forward:false method:null agrees_with_lists:false"},
      {"work", pair.forwarding, "forward:true method:null agrees_with_lists:false"},
      {"rest", pair.other, "forward:false method:null agrees_with_lists:false"},
      {"rest", pair.forwarding, "forward:true method:null agrees_with_lists:true"},
      {".cxx_destruct", pair.forwarding, "forward:true method:null agrees_with_lists:true"},
  };
  for (const auto& [name, imp, entry] : entries) {
    pair.setCache(pair.son, {{name, imp}});
    pair.expect("cache Son", "fallback=absent; notes=[]; entries/0~" + entry);
  }
  pair.setCache(pair.father, {{".cxx_destruct", pair.forwarding}});
  pair.expect("cache Father", "entries/0/agrees_with_lists=false");
}

TEST(CachedSends, WithoutLibobjcOnlyTheListsTellAMethodFromForwarding) {
  CachingPair pair;
  pair.libobjc.isListed = false;
  const std::string given = " --variant arm64e --objc4 951.1";
  pair.setCache(pair.son, {{"work", pair.imp("Father work")}});
  pair.expect("cache Son" + given, "entries/0/forward=false; entries/0/agrees_with_lists=true");
  pair.setCache(pair.son, {{"rest", pair.other}});
  pair.expect("cache Son" + given, "entries/0/forward=null; entries/0/agrees_with_lists=null");
  pair.expect(pair.send + "rest" + given, "outcome=forward");
  pair.lose(pair.son.ro + 32);
  pair.expect(pair.send + "rest" + given, "outcome=unknown; reason~may be a method or forwarding");
}

TEST(CachedSends, AWildEntryCrashesWhateverTheListsHold) {
  CachingPair pair;
  pair.setCache(pair.son, {{"work", 0xdead0000}});
  pair.lose(pair.son.ro + 32);
  pair.expect(pair.send + "work", "outcome=crash; cache_disagrees=false; notes=[]");
}

TEST(CachedSends, AMissingSuperclassMayHaveTheCachedMethod) {
  CachingPair pair;
  pair.setCache(pair.son, {{"work", pair.imp("Father work")}});
  pair.lose(pair.son.address + 8);
  pair.expect("cache Son", "entries/0/agrees_with_lists=null; notes~could not be checked");
}

TEST(CachedSends, AMissingListMayHideTheMethodsBehindIt) {
  CachingPair pair;
  const Word array = pair.heap.add({2, 0, pair.get(pair.father.ro + 32)});
  pair.put(pair.father.rw + 8, pair.heap.add({pair.father.ro, array | 1, 0, 0, 0, 0}) | 1);
  pair.lose(array + 8);
  pair.setCache(pair.son, {{"work", pair.other}});
  pair.expect("cache Son", "entries/0/agrees_with_lists=null; notes~could not be checked");
  pair.expect(pair.send + ".cxx_destruct", "outcome=unknown");
}

TEST(CachedSends, AMissingListBehindTheMethodHidesNothing) {
  CachingPair pair;
  const Word array = pair.heap.add({2, pair.get(pair.father.ro + 32), 0});
  pair.put(pair.father.rw + 8, pair.heap.add({pair.father.ro, array | 1, 0, 0, 0, 0}) | 1);
  pair.lose(array + 16);
  pair.lose(pair.root.ro + 32);
  pair.expect(pair.send + "work", "outcome=method; method=-[Father work]");
  pair.setCache(pair.son, {{"work", pair.imp("Father work")}});
  pair.expect(pair.send + "work", "method=-[Father work]; notes=[]");
}

TEST(CachedSends, AnEntryWithoutANameCannotBeChecked) {
  CachingPair pair;
  pair.lose(pair.setCache(pair.son, {}) + 8);
  pair.expect("cache Son", "entries/0/selector=null; entries/0/agrees_with_lists=null; notes~a selector's name");
}

TEST(CachedSends, ASelectorReferenceSavesReadingTheNamesInAList) {
  CachingPair pair;
  pair.expect(pair.send + "work", "selector_address=" + hex(pair.selector("work")));
  pair.lose(pair.get(pair.father.ro + 32) + 8);
  pair.expect(pair.send + "rest", "outcome=unknown; selector_address=null");
  pair.reference("rest");
  pair.expect(pair.send + "rest", "outcome=forward; selector_address=" + hex(pair.selector("rest")));
}

// arm64's first table has two slots.
TEST(CachedSends, AMissIsCachedInTheReceiversClass) {
  CachingPair pair;
  const auto slotOf = [&](const std::string& name) {
    const Word sel = pair.selector(name);
    return "new_capacity=2; slot_class=" + hex(pair.son.address) + "; slot=" + std::to_string((sel ^ (sel >> 7)) & 1);
  };
  pair.expect(pair.send + "rest", "outcome=forward; slot=null");
  pair.reference("rest");
  pair.expect(pair.send + "rest", "outcome=forward; " + slotOf("rest"));
  pair.expect("dispatch Son rest", "outcome=forward; slot=null");
  pair.setCache(pair.father, {{"work", pair.imp("Father work")}});
  pair.expect(pair.send + "work", "trace/2/hit=true; " + slotOf("work"));
  pair.setCache(pair.father, {{"work", 0xdead0000}});
  pair.expect(pair.send + "work", "outcome=crash; slot=null");
}

TEST(CachedSends, BeforeInitializeTheSlotIsUnknown) {
  CachingPair pair;
  pair.put<uint32_t>(pair.son.meta.rw, (1U << 31) | 1);
  pair.expect(pair.send + "work", "outcome=method; slot=null");
}

TEST(CachedSends, ForwardingInASuperclassesCacheStillAsksTheResolver) {
  CachingPair pair;
  pair.setMethods(pair.son.meta, "+Son", {"resolveInstanceMethod:"});
  pair.setCache(pair.father, {{"rest", pair.forwarding}});
  pair.expect(pair.send + "rest", "outcome=resolver; imp=null; runs_first/0/method=+[Son resolveInstanceMethod:]");
}

// A device, whose addresses have 36 bits, so that nothing can be on the fake heap. Son's cache is constant and empty.
struct ConstantlyCached : CachingPair {
  ConstantlyCached() {
    libobjc.platform = 2;
    for (const Class& cls : {root, father, son}) {
      for (const Half& half : {Half(cls), cls.meta})
        put(half.address + 32, app.data.add({get(half.rw), half.ro, 0, 0}) | (Word{1} << 63));
    }
    sharedCache = {0x180000000 + libobjc.slide, std::vector<uint8_t>(0x10000)};
    sharedCache.addText("dyld_v1  arm64e");
    put(sharedCache.start + 0x10, 0x100 | (Word{1} << 32));
    put(sharedCache.start + 0x100, 0x180000000);
    put(sharedCache.start + 0x108, 0x20000000);
    // objc_opt_t of version 16, with nothing but the selectors' base.
    libobjc.sections["__objc_opt_ro"] = {libobjc.text.add({16, 0, 0, 0, 0, 48}), 48};
    send = "dispatch " + hex(app.data.add({isa(son.address), 0})) + " ";
  }

  // preopt_cache_t: the offset of the fallback class, the hash's parameters, then the entries.
  void fallBackOn(const Class& cls) {
    put(son.address + 16, (app.data.add({cls.address - son.address, 0, ~Word{0}}) + 16) | 1);
  }
};

TEST(CachedSends, AConstantCacheNamesItsFallback) {
  ConstantlyCached device;
  const std::string son = hex(device.son.address);
  device.fallBackOn(device.father);
  device.expect("cache " + son, "constant=true; fallback/name=Father");
  device.expect("verify " + son, "problems=[]");
  device.fallBackOn(device.son);
  device.expect("verify " + son, "problems/0/rule=cache-fallback");
}

TEST(CachedSends, AFallbackThatAWrongSuperclassLeftBehindIsNotBlamed) {
  ConstantlyCached device;
  device.fallBackOn(device.father);
  device.put(device.son.address + 8, device.root.address);
  device.expect("verify " + hex(device.son.address),
                "problems/0/rule=metaclass-superclass-is-parallel; problems!~cache-fallback");
}

TEST(CachedSends, AFallbackSkipsTheListsBelowItEvenOverACable) {
  ConstantlyCached device;
  device.isRemote = true;
  device.fallBackOn(device.root);
  std::vector<Word> array(1 + 9, device.addMethodList("Root", {"work"}));
  array[0] = 9;
  const Word ext = device.app.data.add({device.root.ro, device.app.data.add(array) | 1, 0, 0, 0, 0});
  device.put(device.root.address + 32, device.app.data.add({1U << 31, ext | 1, 0, 0}));
  device.expect(device.send + "work", "outcome=method; method=-[Root work]");
}

TEST(CachedSends, VerifyingNeedsNoListOfAnUnusedClassInTheSharedCache) {
  ConstantlyCached device;
  const Class lazy = device.addClass("Lazy", &device.root, State::Compiled);
  const Word cls = device.libobjc.data.add({lazy.meta.address, device.root.address, 0, 0, lazy.ro});
  device.lose(lazy.ro + 32);
  device.expect("verify " + hex(cls), "problems=[]; incomplete=0");
}

TEST(CachedSends, AHoleInTheSharedCacheIsNotTakenForUnmapped) {
  ConstantlyCached device;
  device.put(device.get(device.father.ro + 32) + 24, device.sharedCache.start + 0x100000);
  device.expect(device.send + "work", "outcome=method");
}

}  // namespace
}  // namespace fake
