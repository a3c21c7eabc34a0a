// Sends of which memory tells only a part.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

struct Worker : Process {
  Worker() : cls(addClass("Worker", &root)), send("dispatch " + hex(addObject(cls)) + " ") {
    setMethods(cls, "Worker", {"work"});
  }

  Class cls;
  std::string send;
};

TEST(DoubtfulSends, ACachedSelectorWithoutANameMayBeTheOne) {
  Worker worker;
  const Word buckets = worker.setCache(worker.cls, {});
  worker.put(buckets + 8, 0xdead0000);
  worker.expect(worker.send + "rest", "cache_hit=false");
  worker.saved = Saved::Fragments;
  worker.expect(worker.send + "rest", "cache_hit=null");
}

TEST(DoubtfulSends, ACacheThatIsFullerThanItsCountHasNoSlotToPredict) {
  Worker worker;
  std::map<std::string, Word> imps;
  for (const char letter : std::string("abcdefgh")) imps[{letter}] = worker.imp("Worker work");
  worker.setCache(worker.cls, imps);
  worker.put<uint16_t>(worker.cls.address + 28, 1);
  worker.expect(worker.send + "work", "cache_hit=false; slot=null");
}

// On a device, where the low bit of the buckets marks a constant cache, and addresses have 36 bits.
TEST(DoubtfulSends, AConstantCacheOfANewerFormatIsNotRead) {
  Process process;
  process.libobjc.platform = 2;
  process.libobjc.exports["_objc_opt_preopt_caches_version"] = process.libobjc.data.add({9});
  process.put(process.root.address + 32, process.app.data.add({1U << 31, process.root.ro, 0, 0}));
  process.put(process.root.address + 16, (process.app.data.allocate(64) + 16) | 1);
  process.expect("cache " + hex(process.root.address), "error~newer");
}

TEST(DoubtfulSends, OverACableManyListsAreNotSearchedForWhatIsOverridden) {
  Worker worker;
  std::vector<Word> array(1 + 9, worker.addMethodList("Root", {"work"}));
  array[0] = 9;
  worker.put(worker.root.rw + 8, worker.heap.add({worker.root.ro, worker.heap.add(array) | 1, 0, 0, 0, 0}) | 1);
  worker.expect(worker.send + "work", "shadows~Root; notes!~round trips");
  worker.isRemote = true;
  worker.expect(worker.send + "work", "method=-[Worker work]; shadows!~Root; notes~round trips");
}

TEST(DoubtfulSends, CodeOfLibobjcsWithNoNameMayBeChangingClasses) {
  Worker worker;
  worker.threads = {{{"pc", worker.libobjc.symbols.at("_objc_release") + 4}}};
  worker.expect(worker.send + "work", "outcome=method");
  worker.threads[0]["pc"] = worker.libobjc.text.start + 0xf00;
  worker.expect(worker.send + "work", "outcome=unknown; reason~no name");
}

TEST(DoubtfulSends, AStoppedSendNeedsItsArguments) {
  Worker worker;
  const Word plain = worker.libobjc.exports["_objc_msgSend"] = worker.libobjc.symbols.at("_objc_msgSend");
  const Word super = worker.libobjc.exports["_objc_msgSendSuper2"] = worker.libobjc.addFunction("objc_msgSendSuper2");
  const std::vector<std::pair<Registers, std::string>> stops{
      {{{"pc", plain}, {"x1", worker.selector("work")}}, "arguments are lost"},
      {{{"pc", plain}, {"x0", 0}, {"x1", 0xdead0000}}, "has no selector"},
      {{{"pc", super}, {"x0", 0xdead0000}, {"x1", worker.selector("work")}}, "cannot be read"},
  };
  for (const auto& [registers, phrase] : stops) {
    worker.threads = {registers};
    worker.expect("dispatch", "error~" + phrase);
  }
}

TEST(DoubtfulSends, AnIvarWithNoNameIsNoSwiftProperty) {
  Worker worker;
  worker.setBits(worker.cls.address + 32, 2);
  worker.setIvars(worker.cls, {{"", "q", 8}, {"title", "q", 8}});
  worker.expect(worker.send + "setTitle:", "outcome=forward; notes~Worker.title exists in Swift");
}

// A list that the process had, and that the source lacks.
void loseMethods(Process& process, const Half& cls) {
  process.put(cls.ro + 32, process.stack.start);
  process.stack.isSaved = false;
}

TEST(DoubtfulSends, ACachedImpStandsThoughTheListsAreMissing) {
  Worker worker;
  worker.setCache(worker.cls, {{"work", worker.imp("Worker work")}});
  worker.expect(worker.send + "work", "outcome=method; notes=[]");
  worker.expect("cache Worker", "entries/0/agrees_with_lists=true; entries/0/forward=false; notes=[]");
  loseMethods(worker, worker.cls);
  worker.expect(worker.send + "work", "outcome=method; cache_hit=true; notes~could not be checked");
  worker.expect("cache Worker", "entries/0/agrees_with_lists=null; notes~could not be checked");
  worker.expect(worker.send + "rest", "outcome=unknown; reason~not in the target");
  worker.expect("kind Worker Root", "notes!~may be overridden");
  worker.expect("kind " + hex(worker.addObject(worker.cls)) + " Root", "is_kind_of=null; notes~may be overridden");
}

TEST(DoubtfulSends, ForwardingIsUnknownWhileAResolverOrAForwarderMayBeMissing) {
  Worker worker;
  worker.expect(worker.send + "rest", "outcome=forward; notes!~unknown");
  loseMethods(worker, worker.cls.meta);
  worker.expect(worker.send + "rest", "outcome=unknown; reason~resolver");
  worker.setCache(worker.cls, {{"rest", worker.libobjc.symbols.at("__objc_msgForward_impcache")}});
  loseMethods(worker, worker.cls);
  worker.expect(worker.send + "rest", "outcome=forward; notes~who handles forwarding is unknown");
}

TEST(DoubtfulSends, WithoutItsCacheASendIsAnsweredFromTheListsIfTheyHaveIt) {
  Worker worker;
  worker.setMethods(worker.cls.meta, "+Worker", {"resolveInstanceMethod:"});
  worker.setCache(worker.cls, {{"work", worker.imp("Worker work")}});
  worker.put(worker.cls.address + 16, worker.stack.start | (Word{7} << 48));
  worker.stack.isSaved = false;
  worker.expect(worker.send + "work", "outcome=method; cache_hit=null; slot=null; notes~method lists alone");
  worker.expect(worker.send + "rest", "outcome=unknown; reason~forwarding is cached");
}

TEST(DoubtfulSends, ASuperclassesBrokenCacheCrashesTheSlowPath) {
  Worker worker;
  worker.put(worker.root.address + 16, 0xdead0000 | (Word{7} << 48));
  worker.expect(worker.send + "work", "outcome=method");
  worker.expect(worker.send + "rest", "outcome=crash; reason~unmapped");
}

TEST(DoubtfulSends, WithoutItsMetaclassAClassMayStillAwaitInitialize) {
  Worker worker;
  worker.put(worker.cls.address, worker.stack.start);
  worker.stack.isSaved = false;
  worker.expect(worker.send + "work", "outcome=method; slot=null; notes~+initialize may be pending");
}

TEST(DoubtfulSends, AChangeUnderWayExcusesOnlyWhatDisagrees) {
  Worker worker;
  worker.threads = {{{"pc", worker.libobjc.addFunction("method_setImplementation") + 8}}};
  worker.expect(worker.send + "work", "outcome=unknown; notes~-[Worker work] would run");
  worker.setCache(worker.cls, {{"work", worker.imp("Worker work")}});
  worker.expect(worker.send + "work", "outcome=method");
  worker.expect("cache Worker", "entries/0/agrees_with_lists=true; notes=[]");
  worker.setCache(worker.cls, {{"work", 0xdead0000}});
  worker.expect(worker.send + "work", "outcome=unknown; notes~jumps to 0xdead0000");
  worker.expect("cache Worker", "entries/0/agrees_with_lists=null; notes~about to be flushed");
  worker.threads.clear();
  worker.expect("cache Worker", "entries/0/agrees_with_lists=false; notes=[]");
}

TEST(DoubtfulSends, AListedMethodWhoseNameIsMissingMayBeTheOne) {
  Worker worker;
  worker.put(worker.get(worker.cls.ro + 32) + 8, worker.stack.start);
  worker.stack.isSaved = false;
  worker.expect(worker.send + "rest", "outcome=unknown");
  worker.expect("class Worker", "complete=false; notes~selectors' names");
}

}  // namespace
}  // namespace fake
