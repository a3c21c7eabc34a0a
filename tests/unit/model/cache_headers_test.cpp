// What the two words of a class's cache_t mean at each stage of its life: objc-cache.mm.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

TEST(CacheHeaders, TheyMeanNothingUntilTheClassIsRealized) {
  Process process;
  process.setCache(process.addClass("Lazy", &process.root, State::Compiled), {{"work", process.app.addFunction("f")}});
  process.expect("cache Lazy", "capacity=0; occupied=0; entries=[]");
}

TEST(CacheHeaders, TheSharedEmptyBucketsKeepAMaskButNotALeftoverPointer) {
  Process process(Cpu::Intel);
  const Class son = process.addClass("Son", &process.root);
  process.put(son.address + 24, 7);
  process.expect("cache Son", "capacity=8; entries=[]");
  process.put(son.address + 24, process.app.text.start + 0x1230);
  process.expect("cache Son", "capacity=0; entries=[]");
  process.put(son.address + 16, process.heap.allocate(16));
  process.expect("cache Son", "error~has a mask that the runtime cannot have set");
}

// cache_t::initializeToPreoptCacheInDisguise leaves no mask, and a SEL with its top bit set in the first bucket.
TEST(CacheHeaders, AConstantCacheIsInDisguiseUntilItsClassIsInitialized) {
  struct Row {
    uint32_t platform;
    Word mask, selector;
    const char* isDisguised;
  };
  constexpr Word kTop = Word{1} << 63;
  for (const Row row : {Row{2, 0, kTop, "true"}, {2, 0, 0, "false"}, {2, 1, kTop, "false"}, {1, 0, kTop, "false"}}) {
    Process process;
    process.libobjc.platform = row.platform;
    // The fake heap lies above a phone's usual address space.
    process.libobjc.exports["_objc_debug_class_rw_data_mask"] = process.libobjc.data.add({0x7ffffffffff8});
    process.put(process.root.address + 16, process.app.data.add({0, row.selector, 0, 0}) | (row.mask << 48));
    process.expect("cache Root", std::string("disguised=") + row.isDisguised);
  }
}

TEST(CacheHeaders, TheForwardingImpIsKnownByItsSymbolOrElseByWhereItLies) {
  Process process;
  const Word stub = process.libobjc.symbols.at("__objc_msgForward_impcache");
  process.libobjc.exports["__objc_msgForward"] = process.libobjc.symbols.at("__objc_msgForward");
  process.setCache(process.root, {{"work", stub}});
  process.expect("cache Root", "entries/0/forward=true");
  process.setCache(process.root, {{"work", stub + 8}});
  process.expect("cache Root", "entries/0/forward=false");
  process.libobjc.symbols.erase("__objc_msgForward_impcache");
  process.expect("cache Root", "entries/0/forward=true");
}

}  // namespace
}  // namespace fake
