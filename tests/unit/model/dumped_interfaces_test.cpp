// Which classes, categories and protocols `dump` and `protocol` give, in which order, and with which members.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

struct Declaring : Process {
  // protocol_t: isa, name, protocols, four lists of methods, properties, its size, the extended types.
  Word addProtocol(const std::string& name, Word methods = 0, Word extendedTypes = 0) {
    protocols.push_back(app.data.add({0, app.text.addText(name), 0, methods, 0, 0, 0, 0, 80, extendedTypes}));
    app.sections["__objc_protolist"] = {app.data.add(protocols), 8 * protocols.size()};
    return protocols.back();
  }

  Word addProtocolList(std::vector<Word> members) {
    members.insert(members.begin(), members.size());
    return app.data.add(members);
  }

  // category_t: name, class, and four lists.
  void addCategory(const std::string& name, Word cls, Word methods = 0) {
    app.categories.push_back(app.data.add({app.text.addText(name), cls, methods, 0, 0, 0}));
  }

  std::vector<Word> protocols;
};

TEST(DumpedInterfaces, EachComesOnceAndAfterItsParents) {
  Declaring process;
  const Class zebra = process.addClass("Zebra", &process.root);
  process.addClass("Foal", &zebra);
  process.addClass("Ant", &process.root);
  process.expect("dump", "classes/1/name=Zebra; classes/2/name=Foal; classes/3/name=Ant; classes/4=absent");
  process.expect("dump --sorted",
                 "classes/0/name=Root; classes/1/name=Ant; classes/2/name=Zebra; classes/3/name=Foal; "
                 "classes/3/superclass_name=Zebra; classes/4=absent");
}

TEST(DumpedInterfaces, ProtocolsToo) {
  Declaring process;
  const Word heir = process.addProtocol("Heir");
  process.put(heir + 16, process.addProtocolList({process.addProtocol("Parent")}));
  process.addProtocol("Alone");
  process.addProtocol("Alone");
  process.expect("dump", "protocols/0/name=Parent; protocols/1/name=Heir; protocols/2/name=Alone; protocols/3=absent");
  process.expect("dump --sorted", "protocols/0/name=Alone; protocols/1/name=Parent");
  process.expect("dump Heir", "protocols/0/name=Heir; protocols/1=absent; classes=[]");
}

TEST(DumpedInterfaces, ACategoryIsChosenByItsNameOrItsClasss) {
  Declaring process;
  const Class son = process.addClass("Son", &process.root);
  process.addCategory("Games", son.address);
  process.addCategory("Chores", son.address);
  process.expect("dump Games", "categories/0/class=Son; categories/1=absent");
  process.expect("dump Son", "categories/0/name=Games; categories/1/name=Chores");
  process.expect("dump Son --sorted", "categories/0/name=Chores");
  process.expect("dump Root", "categories=[]");
  process.expect("dump --image libobjc.A.dylib", "categories=[]; classes=[]");
}

TEST(DumpedInterfaces, MembersAreSortedOnlyIfAsked) {
  Declaring process;
  process.setMethods(process.root, "Root", {"work", "rest"});
  process.expect("dump", "classes/0/methods/0/selector=work");
  process.expect("dump --sorted", "classes/0/methods/0/selector=rest");
}

TEST(DumpedInterfaces, AProtocolsMethodComesOnceWithItsExtendedTypes) {
  Declaring process;
  const Word types = process.app.text.addText(R"(@"Son"16@0:8)");
  const Word methods = process.addMethodList("Named", {"work", "work"});
  const Word protocol = process.addProtocol("Named", methods, process.app.data.add({types, types}));
  process.expect("dump", R"(protocols/0/methods/0/types=@"Son"16@0:8; protocols/0/methods/1=absent)");
  process.put(protocol + 64, 72);
  process.expect("dump", "protocols/0/methods/0/types=v16@0:8");
}

// class_rw_ext_t: ro, then an array of the lists, newest first.
TEST(DumpedInterfaces, AClassHasWhatWasAddedAtRunTimeButNotItsCategories) {
  Declaring process;
  process.setMethods(process.root, "Root", {"work"});
  const Word category = process.addMethodList("Games", {"play"});
  const Word added = process.heap.add({25 | (Word{1} << 32), process.selector("added"), 0, process.imp("Root work")});
  const Word array = process.heap.add({3, added, category, process.get(process.root.ro + 32)});
  process.put(process.root.rw + 8, process.heap.add({process.root.ro, array | 1, 0, 0, 0, 0}) | 1);
  process.expect("dump",
                 "classes/0/methods/0/selector=work; classes/0/methods/1/selector=added; classes/0/methods/2=absent");
}

TEST(DumpedInterfaces, TheFirstFaultOfEachIsKept) {
  Declaring process;
  const Class son = process.addClass("Son", &process.root, State::Compiled);
  const Class father = process.addClass("Father", &process.root);
  process.addCategory("Lost", 0xdead1000);
  process.addCategory("OfAWeakClass", 0);
  process.put(father.address, 0);
  process.expect("dump",
                 "classes!~incomplete; categories/0/incomplete~0xdead1000; categories/1/class=null; "
                 "categories/1/incomplete=absent");
  process.put(son.ro + 32, 0xdead2000);
  process.put(son.meta.ro + 32, 0xdead3000);
  process.expect("dump Son", "classes/0/incomplete~0xdead2000");
  process.put(son.ro + 24, 0xdead4000);
  process.namedClasses.clear();
  process.expect("dump", "classes~the class's name at 0xdead4000");
}

TEST(DumpedInterfaces, ALostCategoryTakesNothingFromAClass) {
  Declaring process;
  process.addClass("Lazy", &process.root, State::Compiled);
  process.app.categories = {0xdead0000};
  process.expect("dump", "classes!~incomplete; notes~some categories may be missing");
}

TEST(Adopters, AClassAdoptsAProtocolDirectlyOrThroughAnHeir) {
  Declaring process;
  const Word parent = process.addProtocol("Parent");
  const Word heir = process.addProtocol("Heir");
  process.put(heir + 16, process.addProtocolList({parent}));
  process.put(parent + 16, process.addProtocolList({heir}));
  process.put(process.addClass("Direct", &process.root).ro + 40, process.addProtocolList({heir, parent}));
  process.put(process.addClass("Indirect", &process.root).ro + 40, process.addProtocolList({heir}));
  process.expect("protocol Parent",
                 "inherited_by/0=Heir; inherited_by/1=absent; adopted_by/0/name=Direct; adopted_by/0/through=absent; "
                 "adopted_by/1/through=Heir; adopted_by/2=absent; notes=[]");
}

TEST(Adopters, OfTwoCopiesOfAProtocolTheFirstSaysWhatItInherits) {
  Declaring process;
  const Word parent = process.addProtocol("Parent");
  process.addProtocol("Twin");
  process.put(process.addProtocol("Twin") + 16, process.addProtocolList({parent}));
  process.expect("protocol Parent", "inherited_by=[]");
}

TEST(Adopters, AClassThatCannotBeReadMayBeOne) {
  Declaring process;
  process.addProtocol("Named");
  process.put(process.addClass("Son", &process.root).address + 32, 0xdead0000);
  process.expect("protocol Named", "adopted_by=[]; notes~some adopters may be missing");
}

}  // namespace
}  // namespace fake
