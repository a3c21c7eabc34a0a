// The shared cache's tables of selectors, classes, protocols and images: objc_opt_t 16, in dyld's objc-shared-cache.h.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

// libobjc is image 0 of the cache. Image 1 is not loaded.
struct Prebuilt : Process {
  enum Field : uint8_t { Selectors = 8, HeadersRo = 12, HeadersRw = 24, Classes = 32, Protocols = 36 };

  explicit Prebuilt(Word size = 0x10000) {
    constexpr Word kUnslid = 0x180000000;
    sharedCache = {kUnslid + libobjc.slide, std::vector<uint8_t>(size)};
    sharedCache.addText("dyld_v1  arm64e");
    sharedCache.add({0x100 | (Word{1} << 32)});
    sharedCache.used = 0x100;
    sharedCache.add({kUnslid, 0x20000000, 0, 0});
    libobjc.sections["__objc_opt_ro"] = {opt, 48};
    put(opt, 16);
    for (const Word entry : {headers + 8, headers + 40}) {
      put(entry, libobjc.text.start - entry);
      put(entry + 8, imageInfo - (entry + 8));
    }
    link(HeadersRo, headers);
  }

  void link(Word field, Word target) { put<uint32_t>(opt + field, static_cast<uint32_t>(target - opt)); }

  // Version, capacity, occupied, shift, mask; scramble at 32, tab at 1056, checks, names, entries.
  // Every name hashes to the last slot, which leads to `value`.
  Word addTable(Field field, const std::vector<Word>& names, Word value = 0, Word image = 0) {
    const Word count = names.size();
    const Word table = sharedCache.allocate(1057 + (13 * count));
    put(table + 4, count | (count << 32));
    put(table + 12, 64);
    put(table + 32, count - 1);
    for (Word slot = 0; slot < count; ++slot)
      put<uint32_t>(table + 1057 + count + (4 * slot), static_cast<uint32_t>(names[slot] - table));
    if (value != 0) put(table + 1049 + (13 * count), ((value - sharedCache.start) << 1) | (image << 48));
    link(field, table);
    return table;
  }

  // Unrealized, and in no list and no image's segments.
  Class addCachedClass(const std::string& name) {
    const auto copy = [&](Word isa, Word superclass, Word flags) {
      const Word ro = sharedCache.add({flags | (Word{8} << 32), 16, 0, sharedCache.addText(name), 0, 0, 0, 0, 0});
      return Half{sharedCache.add({isa, superclass, 0, 0, ro}), ro, 0};
    };
    const Half meta = copy(root.meta.address, root.meta.address, 1);
    return {copy(meta.address, root.address, 0), meta, root.meta.address};
  }

  Word publish(const Class& cls, Word image = 0) { return addTable(Classes, {get(cls.ro + 24)}, cls.address, image); }
  std::string send(const std::string& name) { return "dispatch " + hex(addObject(root)) + " " + name; }

  Word opt = libobjc.text.allocate(48);
  Word imageInfo = libobjc.text.allocate(8);
  // What looks like a third entry follows the two.
  Word headers = libobjc.text.add({2 | (Word{16} << 32), 0, 0, 0, 0, 0, 0});
};

TEST(PrebuiltClasses, TheTableGivesAClassItsImageAndAMetaclassItsClass) {
  Prebuilt process;
  const Class cls = process.addCachedClass("Cached");
  process.publish(cls);
  process.expect("class Cached", "image=libobjc.A.dylib; address=" + hex(cls.address));
  process.expect("chain " + hex(cls.meta.address), "nodes~address:" + hex(cls.address));
  process.expect("class " + hex(process.addCachedClass("Cached").address), "name=Cached; image=null");
  process.expect("class Other", "error~Other");
}

TEST(PrebuiltClasses, ASwiftNameIsMangledForTheTable) {
  Prebuilt process;
  const Class cls = process.addCachedClass("_TtC3Kit3Dog");
  process.publish(cls);
  process.expect("class Kit.Dog", "address=" + hex(cls.address));
}

TEST(PrebuiltClasses, TheListHasIdleClassesAndTheAppsButTheHeapHasNoInstanceOfAnIdleOne) {
  Prebuilt process;
  const Class cls = process.addCachedClass("Cached");
  process.publish(cls);
  process.libobjc.classes = {cls.address};
  process.setBits(cls.address + 32, 2);  // Elsewhere, a Swift class has instances without being realized.
  process.addClass("Lazy", &process.root, State::Compiled);
  process.namedClasses.pop_back();
  process.expect("classes", "classes~name:Cached; classes~name:Lazy");
  process.addObject(cls);
  process.addObject("Son", {});
  process.expect("heap", "classes~Son; classes!~Cached");
}

TEST(PrebuiltClasses, AnEntryCannotNameAnImagePastTheLast) {
  Prebuilt process;
  process.publish(process.addCachedClass("Cached"), 2);
  process.expect("class Cached", "error~Cached");
}

// In objc_opt_t 15 a table has no version, and an entry's count of duplicates has 31 bits.
TEST(PrebuiltClasses, ANameHasNoMoreDuplicatesThanACacheCanHaveImages) {
  Prebuilt process(0x90000);
  const Class cls = process.addCachedClass("Cached");
  const Word table = process.publish(cls);
  process.put<uint32_t>(process.opt, 15);
  process.link(16, table);
  process.put(table, 1 | (Word{1} << 32));
  process.put(table + 8, 64);
  process.put(table + 1074, ((cls.address - table) & 0xffffffff) | ((process.headers + 8 - table) << 32));
  process.put(table + 1062, (2 << 1) | 1);
  process.expect("class Cached", "name=Cached");
  process.put(table + 1062, (0x10001 << 1) | 1);
  process.expect("class Cached", "error~Cached");
}

TEST(PrebuiltClasses, AnUntriedVersionsTableIsUsedOnlyIfItsNamesHashToTheirSlots) {
  const std::vector<std::tuple<unsigned, bool, std::string>> rows{
      {951, true, "name=Cached"}, {952, false, "name=Cached"}, {952, true, "error~Cached"}};
  for (const auto& [version, hasStray, fields] : rows) {
    Prebuilt process;
    process.libobjc.sourceVersion = version;
    const Class cls = process.addCachedClass("Cached");
    std::vector names{process.get(cls.ro + 24)};
    if (hasStray) names.insert(names.begin(), process.sharedCache.addText("Stray"));
    process.addTable(Prebuilt::Classes, names, cls.address);
    process.expect("class Cached", fields);
  }
}

TEST(PrebuiltClasses, AHashPastTheEndOfTheTableIsDamage) {
  Prebuilt process;
  process.put(process.publish(process.addCachedClass("Cached")) + 32, 1);
  process.expect("doctor", "evidence~shared cache's tables value: standing:contradicted basis:it does not add up");
}

// Bit 0 of objc_image_info's flags.
TEST(PrebuiltCategories, OnlyThoseThatTheBuilderDidNotAttachArePending) {
  Prebuilt process;
  const Class cls = process.addCachedClass("Cached");
  const Word methods = process.addMethodList("Extra", {"work"});
  process.libobjc.categories = {
      process.libobjc.data.add({process.app.text.addText("Extra"), cls.address, methods, 0, 0, 0})};
  process.expect("class " + hex(cls.address), "complete=true; methods/0/pending=true");
  process.put<uint32_t>(process.imageInfo + 4, 1);
  process.expect("class " + hex(cls.address), "complete=true; methods=[]");
}

// relative_list_list_t: each entry has an image's index below the distance to its list. The class's own is the last.
TEST(PrebuiltCategories, AListOfListsNeedsTheRuntimesFlagsOfLoadedImages) {
  Prebuilt process;
  const Word lists = process.app.data.add({8 | (Word{2} << 32), 0, 0});
  process.put(lists + 8, ((process.addMethodList("absent", {"rest"}) - (lists + 8)) << 16) | 1);
  process.put(lists + 16, (process.addMethodList("own", {"work"}) - (lists + 16)) << 16);
  process.put(process.root.ro + 32, lists | 1);
  process.expect("class Root", "methods=null; notes~list of loaded images cannot be found");
  process.link(Prebuilt::HeadersRw, process.sharedCache.add({2 | (Word{8} << 32), 1, 0}));
  process.expect("class Root", "methods/0/selector=work; methods/1=absent");
  process.threads = {{{"pc", process.imp("own work")}}};
  process.app.symbols.clear();
  process.expect("bt", "frames/0/symbol=-[Root work]");
}

// protocol_t: isa, name, six lists, and its size.
TEST(PrebuiltProtocols, TheCachesCopyIsTheOneUnlessTheRuntimeChoseAnother) {
  Prebuilt process;
  const std::vector<Word> words{0, process.sharedCache.addText("Greeter"), 0, 0, 0, 0, 0, 0, 72};
  const Word own = process.app.data.add(words);
  const Word cached = process.sharedCache.add(words);
  process.app.sections["__objc_protolist"] = {process.app.data.add({own}), 8};
  process.addTable(Prebuilt::Protocols, {words[1]}, cached);
  process.expect("protocol Greeter", "address=" + hex(cached));
  process.put(own, process.root.address);
  process.expect("protocol Greeter", "address=" + hex(own));
}

// 0xc000000f: small, direct, sorted and uniqued.
TEST(PrebuiltSelectors, DirectNamesCountFromTheBaseThatLibobjcStates) {
  Prebuilt process;
  const Word base = process.libobjc.text.allocate(16);
  process.put(process.opt + 40, base - process.opt);
  const Word offset = process.libobjc.text.addText("work") - base;
  process.put(process.root.ro + 32, process.sharedCache.add({0xc000000f | (Word{1} << 32), offset, 0}));
  process.expect("class Root", "methods/0/selector=work");
}

TEST(PrebuiltSelectors, AListIsSearchedBySelAsTheRuntimeSearchesIt) {
  Prebuilt process;
  process.addTable(Prebuilt::Selectors, {process.selector("work")});
  process.setMethods(process.root, "Root", {"rest", "play", "work"});
  const Word list = process.get(process.root.ro + 32);
  process.expect(process.send("work"), "outcome=method");
  // It says that it is sorted, though the lowest SEL comes last.
  process.setBits(list, 2);
  process.expect(process.send("work"), "outcome=forward");
}

TEST(PrebuiltSelectors, ANameThatTheTableLacksIsNoneOfTheCachesOwn) {
  enum class Holder : uint8_t { Cache, BigList, DirectList };
  for (const Holder holder : {Holder::Cache, Holder::BigList, Holder::DirectList}) {
    Prebuilt process;
    process.saved = Saved::Fragments;
    process.libobjc.data.isSaved = false;
    const Word unsaved = process.libobjc.data.addText("work");
    process.setMethods(process.root, "Root", {"work"});
    const Word list = process.get(process.root.ro + 32);
    if (holder == Holder::Cache) process.put(process.root.address + 16, process.heap.add({1, unsaved, 0, 0}));
    if (holder == Holder::Cache) process.setBits(process.root.address + 16, Word{1} << 48);
    if (holder == Holder::BigList) process.put(list + 8, unsaved);
    if (holder == Holder::DirectList) {
      process.put(process.opt + 40, 0x100000);
      process.put(process.root.ro + 32, process.sharedCache.add({0xc000000f | (Word{1} << 32), 0, 0}));
    }
    process.expect(process.send("rest"), holder == Holder::Cache ? "cache_hit=null" : "outcome=unknown");
    process.addTable(Prebuilt::Selectors, {});
    process.expect(process.send("rest"), "cache_hit=false; outcome=forward");
  }
}

TEST(PrebuiltSelectors, OneThatTheTableLacksIsStillFoundInAMethodCache) {
  Prebuilt process;
  process.addTable(Prebuilt::Selectors, {process.libobjc.text.addText("work")});
  process.setCache(process.root, {{"rest", process.libobjc.symbols.at("__objc_msgForward_impcache")}});
  process.expect(process.send("rest"), "cache_hit=true; outcome=forward");
}

// A cached image refers only to the cache's own selectors, and there are thousands of such images.
TEST(PrebuiltSelectors, OnlyTheReferencesOfImagesOutsideTheCacheAreSearched) {
  Prebuilt process;
  const Word sel = process.selector("rest");
  process.libobjc.sections["__objc_selrefs"] = {process.libobjc.data.add({sel}), 8};
  process.expect(process.send("rest"), "selector_address=null");
  process.app.sections["__objc_selrefs"] = {process.app.data.add({sel}), 8};
  process.expect(process.send("rest"), "selector_address=" + hex(sel));
}

}  // namespace
}  // namespace fake
