// Classes and tables that are not made yet, or no longer whole.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

TEST(HalfMade, TheRawViewStopsWhereTheClassDoes) {
  Process process;
  const Class cls = process.addClass("Son", &process.root);
  process.put(cls.address + 32, 0xdead0000);
  process.expect("class --raw " + hex(cls.address), "structs/0~no readable class; structs/1=absent");
}

TEST(HalfMade, DisabledAndFutureClassesAreListedAsSuch) {
  Process process;
  process.put(process.addClass("Disabled", &process.root, State::Compiled).address + 8, 0);
  process.expect("classes Disabled", "classes/0/disabled=true");
  const Class future = process.addClass("Future", &process.root);
  process.put(future.address, 0);
  process.put(future.address + 8, 0);
  process.put<uint32_t>(future.rw, 1U << 30);
  process.expect("classes Future", "classes/0/future=true");
  process.expect("dump Future", "classes/0/name=Future; classes/0/incomplete=absent");
}

TEST(HalfMade, BeforeTheRuntimeHasMadeItsNameTableTheImagesListEveryClass) {
  Process process;
  process.put(process.libobjc.exports.at("_gdb_objc_realized_classes"), 0);
  process.expect("classes", "classes/0/name=Root; notes=[]");
}

TEST(HalfMade, ASwiftTypeThatCannotBeReadMayBeAClass) {
  Process process;
  process.app.sections["__swift5_types"] = {process.app.text.add({1U << 30}), 4};
  process.expect("classes", "classes/0/name=Root; notes~may be missing");
}

TEST(HalfMade, KindNeedsMethodsToAnswerButNoReadableSuperclass) {
  Process process;
  const std::string object = hex(process.addObject("Son", {}));
  process.expect("kind " + object + " Root", "is_kind_of=null; is_kind_of_by_isa=true; notes~no class method");
  const Word unsaved = process.stack.allocate(48);
  process.put(process.app.classes.back() + 8, unsaved);
  process.namedClasses.emplace_back(process.app.text.addText("Father"), unsaved);
  process.stack.isSaved = false;
  process.expect("kind " + object + " Father", "is_kind_of_by_isa=true");
}

TEST(HalfMade, ListsThatAreAllTheSameOneHaveTooManyMembers) {
  Process process;
  const Word method = process.addMethodList("Root", {"work"}) + 8;
  std::vector<Word> list{24 | (Word{1000} << 32)};
  while (list.size() <= 3000) list.push_back(process.get(method + (8 * ((list.size() - 1) % 3))));
  std::vector<Word> array(1 + 1050, process.heap.add(list));
  array[0] = 1050;
  process.put(process.root.rw + 8, process.heap.add({process.root.ro, process.heap.add(array) | 1, 0, 0, 0, 0}) | 1);
  process.expect("verify", "problems/0/rule=methods-readable; problems/0/message~impossibly many");
  process.setCache(process.root, {{"work", process.imp("Root work")}});
  process.expect("cache Root", "notes~impossibly many");
}

// objc4-750 keeps RW_REQUIRES_RAW_ISA in class_rw_t.
TEST(HalfMade, ARawIsaMakesAnInstanceOnlyOfAClassThatAsksForOne) {
  Process process(Cpu::Intel);
  process.libobjc.sourceVersion = 750;
  const Class cls = process.addClass("Raw", nullptr);
  process.heap.allocate(64);  // Its class_rw_t is longer.
  const Word object = process.heap.add({cls.address, 0});
  process.expect("instances Raw", "instances=[]");
  process.setBits(cls.rw, 1U << 15);
  process.expect("instances Raw", "instances~" + hex(object));
}

// category_t: name, class, and five lists.
TEST(HalfMade, ADumpSaysWhatOfEachCategoryIsMissing) {
  Process process;
  process.addClass("Lazy", &process.root, State::Compiled);
  const Word category = process.app.data.add({process.app.text.addText("Extra"), process.root.address, 0, 0, 0, 0});
  process.app.categories = {0, category};
  process.expect("dump", "categories/0/name=Extra; categories/0/incomplete=absent; categories/1=absent; notes=[]");
  process.put(category, 0xdead0000);
  process.expect("dump", "categories/0/incomplete~unmapped");
  process.app.categories = {0xdead0000};
  process.expect("dump", "categories=[]; notes~a category at 0xdead0000");
  process.expect("class Lazy", "complete=false");
}

// protocol_t: isa, name, six lists, then its size.
TEST(HalfMade, ProtocolsThatAreRepeatedOrCannotBeRead) {
  Process process;
  const Word protocol = process.app.data.add({0, process.app.text.addText("Named"), 0, 0, 0, 0, 0, 0, 72});
  process.app.sections["__objc_protolist"] = {process.app.data.add({protocol, protocol, 0xdead0000}), 16};
  process.expect("dump", "protocols/0/name=Named; protocols/1=absent; notes=[]");
  process.app.sections["__objc_protolist"].second = 24;
  process.expect("dump", "protocols/0/name=Named; notes~unmapped");
  process.put(process.root.ro + 40, process.app.data.add({Word{1} << 40}));
  process.expect("class Root", "complete=false; notes~impossible count");
  process.expect("protocol Named", "notes~impossible count");
}

TEST(HalfMade, ADumpKeepsAClassWhoseAddedListsAreLost) {
  Process process;
  process.put(process.root.rw + 8, process.heap.add({process.root.ro, 0xdead0001, 0, 0, 0, 0}) | 1);
  process.expect("dump", "classes/0/name=Root; classes/0/incomplete~unmapped");
}

TEST(HalfMade, AnIvarWithoutAnOffsetIsLeftOut) {
  Process process;
  process.setIvars(process.root, {{"isa", "#", 0}, {"", "b3", 8}});
  process.put(process.get(process.root.ro + 48) + 8 + 32, 0);
  process.expect("class Root", "ivars/0/name=isa; ivars/1=absent; complete=true");
}

TEST(HalfMade, AChainNamesAnUnreadableClassByItsMetaclass) {
  Process process;
  const Class cls = process.addClass("Son", &process.root);
  process.put(cls.address + 32, 0xdead0000);
  process.expect("chain " + hex(cls.address), "nodes/0/name=Son");
}

TEST(HalfMade, AnAddressIsMissingInTheWayOfItsSource) {
  const std::vector<std::pair<Saved, std::string>> reasons{{Saved::Everything, "unmapped memory"},
                                                           {Saved::ModifiedPages, "no page that the process wrote to"},
                                                           {Saved::Fragments, "not in the target"}};
  for (const auto& [saved, reason] : reasons) {
    Process process;
    process.saved = saved;
    process.put(process.root.ro + 32, 0xdead0000);
    process.expect("class Root", "notes~" + reason);
    process.put(process.root.ro + 32, 0x100);
    process.expect("class Root", "notes~unmapped memory");
  }
}

}  // namespace
}  // namespace fake
