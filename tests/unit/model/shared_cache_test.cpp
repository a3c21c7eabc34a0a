// The class tables of shared caches before macOS 13, which no snapshot has: dyld's objc-shared-cache.h.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

// A cache in one file that holds libobjc, whose class Cached is in no list but the cache's table.
struct OldCache : Process {
  explicit OldCache(uint32_t optVersion) : version(optVersion) {
    sharedCache = {0x180000000 + libobjc.slide, std::vector<uint8_t>(0x10000)};
    sharedCache.addText("dyld_v1  arm64e");
    put(sharedCache.start + 0x10, 0x100 | (Word{1} << 32));
    put(sharedCache.start + 0x100, 0x180000000);
    put(sharedCache.start + 0x108, 0x20000000);

    const Class unlisted = addClass("Cached", &root, State::Unregistered);
    const Word ro = libobjc.data.add({get(unlisted.ro), 16, 0, get(unlisted.ro + 24), 0, 0, 0, 0, 0});
    cls = libobjc.data.add({get(unlisted.address), root.address, 0, 0, ro});
    opt = libobjc.text.allocate(48);
    libobjc.sections["__objc_opt_ro"] = {opt, 48};
    put<uint32_t>(opt, version);
    // Two images, of which only the first is loaded.
    headers = libobjc.text.add({2 | (Word{16} << 32), 0, 0, 0, 0});
    if (version == 13) put(headers + 16, libobjc.text.start);
    if (version != 13) put(headers + 8, libobjc.text.start - (headers + 8));
    if (version != 13) put<uint32_t>(opt + 12, static_cast<uint32_t>(headers - opt));
    addTable();
  }

  // With one slot, any hash is perfect: capacity, occupied, shift and mask, salt at 24, tab at 1056, check, name,
  // entry.
  void addTable() {
    table = libobjc.text.allocate(1100);
    const Word shape = table + (version == 16 ? 4 : 0);
    put(shape, 1 | (Word{1} << 32));
    put(shape + 8, 64);
    put<uint32_t>(table + 1058, static_cast<uint32_t>(libobjc.text.addText("Cached") - table));
    const Word field = std::map<uint32_t, Word>{{13, 12}, {15, 16}, {16, 32}}.at(version);
    put<uint32_t>(opt + field, static_cast<uint32_t>(table - opt));
  }

  Word entry(Word address, Word image) const {
    if (version == 16) return ((address - sharedCache.start) << 1) | (image << 48);
    return ((address - table) & 0xffffffff) | ((headers + 8 + (16 * image) - table) << 32);
  }

  uint32_t version;
  Word cls = 0, opt = 0, headers = 0, table = 0;
};

TEST(OldCaches, AClassIsFoundOnlyIfItsImageIsLoaded) {
  for (const uint32_t version : {13, 15, 16}) {
    SCOPED_TRACE(version);
    OldCache cache(version);
    cache.put(cache.table + 1062, cache.entry(cache.cls, 0));
    cache.expect("class Cached", "image=libobjc.A.dylib; address=" + hex(cache.cls));
    cache.expect("class Other", "error~Other");
    cache.put(cache.table + 1062, cache.entry(cache.cls, 1));
    cache.expect("class Cached", "error~Cached");
  }
}

TEST(OldCaches, DuplicatesFollowTheEntriesAndTheirCount) {
  for (const uint32_t version : {13, 15, 16}) {
    SCOPED_TRACE(version);
    OldCache cache(version);
    // Two of them, from index 1.
    cache.put(cache.table + 1062, version == 16 ? (Word{2} << 48) | 3 : (Word{1} << 32) | 5);
    cache.put(cache.table + 1082, cache.entry(cache.cls + 48, 1));
    cache.put(cache.table + 1090, cache.entry(cache.cls, 0));
    cache.expect("class Cached", "duplicates=absent; address=" + hex(cache.cls));
  }
}

// category_t: name, class, instance methods, and three more lists.
TEST(OldCaches, TheirCategoriesAreAttachedOnlyAsAClassIsRealized) {
  OldCache cache(13);
  const Word methods = cache.addMethodList("Extra", {"work"});
  cache.libobjc.categories = {cache.libobjc.data.add({cache.app.text.addText("Extra"), cache.cls, methods, 0, 0, 0})};
  cache.expect("class " + hex(cache.cls), "complete=true; methods/0/selector=work");
}

TEST(OldCaches, WithoutTheListOfImagesCategoriesMayBeMissing) {
  OldCache cache(16);
  cache.expect("class " + hex(cache.cls), "complete=true");
  cache.put<uint32_t>(cache.headers + 4, 1U << 30);
  cache.expect("class " + hex(cache.cls), "complete=false");
}

// The flags of a small method list whose names are offsets from the selector that is an exploding head.
TEST(OldCaches, TheSelectorBaseIsFoundByItsName) {
  OldCache cache(15);
  const Word base = cache.libobjc.text.addText("\U0001F92F");
  const Word name = cache.libobjc.text.addText("work");
  cache.put<uint32_t>(cache.table + 1058, static_cast<uint32_t>(base - cache.table));
  cache.put<uint32_t>(cache.opt + 8, static_cast<uint32_t>(cache.table - cache.opt));
  cache.put(cache.get(cache.cls + 32) + 32, cache.libobjc.text.add({0xc000000f | (Word{1} << 32), name - base, 0}));
  cache.expect("class " + hex(cache.cls), "methods/0/selector=work");
}

TEST(OldCaches, AnEmptySlotIsNoTestOfTheHash) {
  OldCache cache(16);
  cache.put<uint32_t>(cache.table + 1058, 0);
  cache.expect("doctor", "evidence~subject:shared cache's tables value: standing:assumed");
}

}  // namespace
}  // namespace fake
