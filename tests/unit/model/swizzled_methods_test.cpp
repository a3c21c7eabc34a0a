// `swizzles`: which methods and objects count as changed, and what is said of those that cannot be checked.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "fake_heap.h"

namespace fake {
namespace {

// A class and its subclass, each of whose methods has the symbol that the compiler would give it.
struct Swizzled : Process {
  Swizzled() : base(addClass("Base", &root)), derived(addClass("Derived", &base)) {}

  Word compiledList(const std::string& owner, const std::vector<std::string>& selectors, char sign = '-') {
    const Word list = addMethodList(owner, selectors);
    for (const std::string& name : selectors) {
      auto symbol = app.symbols.extract(fmt::format("_{} {}", owner, name));
      symbol.key() = fmt::format("{}[{} {}]", sign, owner, name);
      app.symbols.insert(std::move(symbol));
    }
    return list;
  }
  static Word impSlot(Word list, Word index) { return list + 24 + (24 * index); }

  // As class_addMethod makes one.
  Word addedList(const std::string& name, Word function) {
    return heap.add({24 | 1 | (Word{1} << 32), selector(name), app.text.addText("v16@0:8"), function});
  }

  // The newest first, in a class_rw_ext_t.
  void setLists(const Half& cls, std::vector<Word> lists) {
    put(cls.ro + 32, lists.back());
    lists.insert(lists.begin(), lists.size());
    put(cls.rw + 8, heap.add({cls.ro, heap.add(lists) | 1, 0, 0, 0, 0}) | 1);
  }

  Class base, derived;
};

TEST(SwizzledMethods, OnlyTwoThatEachRunTheOthersCodeWereExchanged) {
  Swizzled process;
  const Word list = process.compiledList("Base", {"a", "b", "c", "d"});
  process.put(process.base.ro + 32, list);
  process.expect("swizzles", "complete=true; methods=[]; notes=[]");
  const Word a = process.get(Swizzled::impSlot(list, 0));
  process.put(Swizzled::impSlot(list, 0), process.get(Swizzled::impSlot(list, 1)));
  process.put(Swizzled::impSlot(list, 1), a);
  process.put(Swizzled::impSlot(list, 2), a);
  process.expect("swizzles",
                 "methods/0/kind=replaced; methods/0/selector=c; methods/0/original_symbol=-[Base c];"
                 "methods/1/kind=exchanged; methods/1/exchanged_with=b; methods/2/exchanged_with=a; methods/3=absent");
  process.expect("swizzles --selector b", "methods/0/selector=b; methods/1=absent");
  process.expect("swizzles Derived", "methods=[]");
}

// The usual swizzle of an inherited method adds the other's code to the class, and replaces the other.
TEST(SwizzledMethods, AnAddedMethodIsNoHalfOfAnExchange) {
  Swizzled process;
  const Word inherited = process.compiledList("Base", {"draw"});
  const Word own = process.compiledList("Derived", {"my_draw"});
  process.put(process.base.ro + 32, inherited);
  process.setLists(process.derived, {process.addedList("draw", process.get(Swizzled::impSlot(own, 0))), own});
  process.put(Swizzled::impSlot(own, 0), process.get(Swizzled::impSlot(inherited, 0)));
  process.expect("swizzles", "methods/0/kind=replaced; methods/1/kind=added; methods/1/original_symbol=-[Base draw]");
}

TEST(SwizzledMethods, ACategoryShadowsAnyMethodButLoad) {
  Swizzled process;
  for (const auto& [half, sign] : {std::pair<Half, char>{process.base, '-'}, {process.base.meta, '+'}}) {
    process.setLists(half, {process.compiledList("Base(Extra)", {"load", "run"}, sign),
                            process.compiledList("Base", {"load", "run"}, sign)});
  }
  process.expect(
      "swizzles",
      "methods/0/kind=shadowed; methods/0/original_symbol=-[Base load]; methods/1/original_symbol=-[Base run];"
      "methods/2/original_symbol=+[Base run]; methods/3=absent");
}

TEST(SwizzledMethods, AListThatIsAttachedTwiceShadowsNothing) {
  Swizzled process;
  const Word list = process.compiledList("Base", {"run"});
  process.setLists(process.base, {list, list});
  process.expect("swizzles", "methods=[]");
}

TEST(SwizzledMethods, AnAddedMethodHidesTheNearestOfItsName) {
  Swizzled process;
  const Word hook = process.app.addFunction("hook");
  process.put(process.root.ro + 32, process.compiledList("Root", {"far", "own", "z"}));
  std::vector<Word> lists;
  for (int index = 100; index < 200; ++index) lists.push_back(process.addedList("new" + std::to_string(index), hook));
  lists.insert(lists.begin(), process.addedList("z", hook));
  for (const char* name : {"far", "own"}) lists.push_back(process.addedList(name, hook));
  lists.push_back(process.compiledList("Derived", {"own"}));
  process.setLists(process.derived, lists);
  process.expect(
      "swizzles",
      "methods/0/original_symbol=-[Root far]; methods/1/original_imp=absent; methods/100/original_imp=absent;"
      "methods/101/original_symbol=-[Derived own]; methods/102/original_symbol=-[Root z]; methods/103=absent");
}

TEST(SwizzledMethods, WhatCannotBeReadMakesTheListIncomplete) {
  const std::string unread = "complete=false; notes~some methods cannot be read";
  Swizzled list;
  list.put(list.base.ro + 32, 0xdead0000);
  list.expect("swizzles", unread);

  Swizzled metaclass;
  metaclass.put(metaclass.base.address, 0xdead0000);
  metaclass.expect("swizzles", unread);

  Swizzled lineage;
  lineage.setLists(lineage.derived, {lineage.addedList("new", lineage.app.addFunction("hook")),
                                     lineage.compiledList("Derived", {"own"})});
  lineage.put(lineage.derived.address + 8, 0xdead0000);
  lineage.expect("swizzles", unread + "; methods/0/selector=new");

  Swizzled stripped;
  stripped.setMethods(stripped.base, "Base", {"run"});
  stripped.expect("swizzles", "complete=false; notes/0~whether 1 methods were replaced; notes/1=absent");

  Swizzled classes;
  classes.app.sections["__objc_classlist"] = {classes.app.data.start + 0x7ff8, 0x8000};
  classes.app.classes.clear();
  classes.expect("swizzles", "complete=false; notes~some classes may be missing");
}

TEST(SwizzledMethods, AClassThatWasNeverRealizedMayStillShadowItself) {
  Swizzled process;
  const Class cls = process.addClass("Unused", &process.root, State::Compiled);
  const Word list = process.compiledList("Unused", {"merged", "run"});
  process.put(list + 8, process.selector("run"));
  process.put(cls.ro + 32, list);
  process.expect("swizzles", "methods/0/kind=shadowed; methods/0/class=Unused");
}

TEST(SwappedObjects, OnlyASubclassMadeAtRunTimeWithoutIvarsIsASwap) {
  Swizzled process;
  const Class withIvars = process.addClass("WithIvars", &process.base, State::MadeAtRunTime);
  process.setIvars(withIvars, {{"extra", "q", 8}});
  for (const Class& cls : {process.derived, withIvars, process.addClass("NewRoot", nullptr, State::MadeAtRunTime)})
    process.addObject(cls);
  process.expect("swizzles", "objects=[]");
  const Word object = process.addObject(process.addClass("NSKVONotifying_Base", &process.base, State::MadeAtRunTime));
  process.expect("swizzles", "objects/0/original_class=Base; objects/1=absent; objects/0/address=" + hex(object));
}

}  // namespace
}  // namespace fake
