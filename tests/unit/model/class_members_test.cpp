// The ivars, methods and categories of a class, and the members of a protocol: objc-runtime-new.h.
#include <gtest/gtest.h>
#include <unistd.h>

#include "fake_process.h"

namespace fake {
namespace {

TEST(IvarSlides, IvarsMoveOnlyIfTheSuperclassHasGrownIntoThem) {
  const std::vector<std::pair<uint32_t, std::string>> rows{
      {8, "instance_size=24; ivars/0/offset=16"},
      {16, "instance_size=24; ivars/0/offset=16"},
      {32, "instance_size=40; ivars/0/offset=32"},
  };
  for (const auto& [superclassSize, fields] : rows) {
    Process process;
    const Class father = process.addClass("Father", &process.root, State::Initialized, superclassSize);
    const Class son = process.addClass("Son", &father, State::Compiled, 24);
    process.put<uint32_t>(son.ro + 4, 16);
    process.setIvars(son, {{"age", "q", 16}});
    process.expect("class Son", fields);
    process.expect("class Father", "complete=true; ivars=[]");
  }
}

TEST(IvarSlides, AnUnreadableSuperclassHidesTheSizeOfAClassButNotOfAMetaclass) {
  Process process;
  const Class son = process.addClass("Son", &process.root, State::Compiled);
  for (const Word half : {son.address, son.meta.address}) process.put(half + 8, 0xdead0000);
  process.expect("class Son", "instance_size=null; notes~how far the ivars will slide is unknown");
  process.expect("class " + hex(son.meta.address), "instance_size=40");
}

TEST(MemberLists, ACategoryIsPendingOnlyUntilItsClassIsRealized) {
  for (const State state : {State::Compiled, State::Initialized}) {
    Process process;
    const Class son = process.addClass("Son", &process.root, state);
    const Word methods = process.addMethodList("Extra", {"work"});
    process.app.categories = {process.app.data.add({process.app.text.addText("Extra"), son.address, methods, 0, 0, 0})};
    process.expect("class Son", state == State::Compiled ? "methods/0/pending=true" : "methods=[]");
  }
}

// The app stands in for dyld. dyld_all_image_infos: version, count, and an array of a header, a path and a date.
TEST(MemberLists, TheCategoryOfTheImageThatDyldLoadedLastWins) {
  for (const bool isAppLast : {false, true}) {
    Process process;
    const Class son = process.addClass("Son", &process.root, State::Compiled);
    process.app.path = "/usr/lib/dyld";
    std::vector<Word> loaded;
    for (Image* image : {&process.app, &process.libobjc}) {
      const Word methods = process.addMethodList(image->path, {"work"});
      image->categories = {image->data.add({image->text.addText("Extra"), son.address, methods, 0, 0, 0})};
      loaded.insert(isAppLast ? loaded.begin() : loaded.end(), {image->text.start, 0, 0});
    }
    const Word infos = process.app.data.allocate(256);
    process.put(infos, 13 | (Word{2} << 32));
    process.put(infos + 8, process.heap.add(loaded));
    process.app.sections["__all_image_info"] = {infos, 256};
    for (Image* image : {&process.app, &process.libobjc}) image->link(false);
    process.put<uint32_t>(process.app.text.start + 12, 7);  // MH_DYLINKER
    const Image& last = isAppLast ? process.app : process.libobjc;
    expectAnswer(&process, "class Son", "", "methods/0/imp=" + hex(process.imp(last.path + " work")));
  }
}

// The runtime marks a list as uniqued when it realizes the class.
TEST(MemberLists, AnUnmarkedListShowsAMissedWriteOnlyInARealizedClass) {
  for (const State state : {State::Compiled, State::Initialized}) {
    Process process;
    process.saved = Saved::ModifiedPages;
    process.libobjc.exports.erase("_gdb_objc_realized_classes");
    const Class son = process.addClass("Son", &process.root, state);
    process.setMethods(son, "Son", {"work"});
    process.put<uint32_t>(process.get(son.ro + 32), 24);
    process.expect("class Son", state == State::Compiled ? "notes!~lacks memory" : "notes~lacks memory");
  }
}

TEST(MemberLists, AnImageWithoutCategoriesNeedsNoImageInfo) {
  Process process;
  process.addClass("Lazy", &process.root, State::Compiled);
  process.libobjc.sections["__objc_imageinfo"] = {process.libobjc.data.allocate(8), 8};
  process.libobjc.data.isSaved = false;
  process.expect("class Lazy", "complete=true");
}

// objc_duplicateClass copies the lists to the heap. class_rw_ext_t: ro, methods, properties, protocols.
TEST(MemberLists, AClassesOwnListWasNotAddedAtRunTimeWhereverItLies) {
  Process process;
  const auto onHeap = [&](const std::string& name) {
    const Word list = process.addMethodList("Root", {name});
    return process.heap.add({process.get(list), process.get(list + 8), process.get(list + 16), process.get(list + 24)});
  };
  const Word own = onHeap("work");
  process.put(process.root.ro + 32, own);
  const Word array = process.heap.add({2, onHeap("rest"), own});
  process.put(process.root.rw + 8, process.heap.add({process.root.ro, array | 1, 0, 0, 0, 0}) | 1);
  process.expect("swizzles", "methods/0/kind=added; methods/0/selector=rest; methods/1=absent");
}

// Offsets to a selector reference, the types and the IMP.
TEST(MemberLists, ASmallMethodWithNoCodeWasNotSwizzled) {
  Process process;
  const Word list = process.app.text.add({0x8000000c | (Word{1} << 32), 0, 0});
  process.put<uint32_t>(list + 8, static_cast<uint32_t>(process.app.data.add({process.selector("work")}) - (list + 8)));
  process.put(process.root.ro + 32, list);
  process.expect("class Root", "methods/0/selector=work; methods/0/imp=0x0; methods/0/original_imp=absent");
}

TEST(MemberLists, AMethodNamesItsCodeButNotData) {
  Process process;
  process.setMethods(process.root, "Root", {"work"});
  const Word code = process.imp("Root work");
  process.app.symbols.clear();
  for (const Word imp : {code, process.app.data.allocate(16)}) {
    process.put(process.get(process.root.ro + 32) + 24, imp);
    process.threads = {{{"pc", imp}}};
    process.expect("bt", imp == code ? "frames/0/symbol=-[Root work]" : "frames/0/symbol=null");
  }
}

TEST(MemberLists, TheyStillNameCodeWhereOnlyADsymIsSupplied) {
  Process process;
  Image dsym = process.app;
  dsym.classes.clear();
  dsym.link(false);
  dsym.text.bytes[12] = 10;  // MH_DSYM
  const auto file = std::filesystem::temp_directory_path() / ("objc-isa-dsym-" + std::to_string(getpid()));
  dsym.save(file);
  process.setMethods(process.root, "Root", {"work"});
  process.threads = {{{"pc", process.imp("Root work")}}};
  process.app.symbols.clear();
  process.expect("bt --images " + file.string(), "frames/0/symbol=-[Root work]");
  std::filesystem::remove(file);
}

// protocol_t: isa, name, protocols, four lists of methods, properties, size; then extended types, the demangled name
// and class properties.
struct ListingProtocols : Process {
  Word addProtocol(const std::string& name, Word size = 96) {
    protocols.push_back(app.data.add({0, app.text.addText(name), 0, 0, 0, 0, 0, 0, size, 0, 0, 0}));
    app.sections["__objc_protolist"] = {app.data.add(protocols), 8 * protocols.size()};
    return protocols.back();
  }

  std::vector<Word> protocols;
};

TEST(ProtocolMembers, ItsSizeSaysWhichOfTheLaterFieldsItHas) {
  const std::vector<std::tuple<Word, std::string, std::string>> rows{
      {72, "protocols!~NSString", "class_properties=[]"},
      {88, "protocols~NSString", "class_properties=[]"},
      {96, "protocols~NSString", "class_properties/0/name=shared"},
  };
  for (const auto& [size, dumped, shown] : rows) {
    ListingProtocols process;
    Segment& text = process.app.text;
    const Word protocol = process.addProtocol("Greeter", size);
    process.put(protocol + 24, process.addMethodList("Greeter", {"name"}));
    process.put(protocol + 72, process.app.data.add({text.addText("@\"NSString\"16@0:8")}));
    process.put(protocol + 88,
                process.app.data.add({16 | (Word{1} << 32), text.addText("shared"), text.addText("T@")}));
    process.expect("dump", dumped);
    process.expect("protocol Greeter", shown);
  }
}

TEST(ProtocolMembers, AnHeirIsListedOnceThoughTwoTablesHaveIt) {
  ListingProtocols process;
  const Word base = process.addProtocol("Base");
  const Word heir = process.addProtocol("Heir");
  process.put(heir + 16, process.app.data.add({1, base}));
  const Word table = process.heap.add({0, 1, process.heap.add({process.get(heir + 8), heir})});
  process.libobjc.symbols["__ZZL9protocolsvE12protocol_map"] = process.libobjc.data.add({table});
  process.expect("protocol Base", "inherited_by/0=Heir; inherited_by/1=absent; notes=[]");
  process.expect("dump", "protocols/1/name=Heir; protocols/2=absent; notes=[]");
}

TEST(ProtocolMembers, AListThatCannotBeReadIsNoted) {
  ListingProtocols process;
  process.put(process.addProtocol("Greeter") + 24, 0xdead0000);
  process.expect("protocol Greeter", "notes~some members are missing");
  process.libobjc.sections["__objc_protolist"] = {process.libobjc.data.allocate(8), 8};
  process.libobjc.data.isSaved = false;
  process.expect("protocol *", "protocols/0/name=Greeter; notes~some protocols may be missing");
}

}  // namespace
}  // namespace fake
