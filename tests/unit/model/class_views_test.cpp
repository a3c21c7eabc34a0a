// What `class`, `classes`, `chain` and `kind` say of classes in each state.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

struct ViewedFamily : Process {
  explicit ViewedFamily(State state = State::Initialized)
      : father(addClass("Father", &root, state)), son(addClass("Son", &father, state)), object(hex(addObject(son))) {}

  // To memory that the process had, and that the source lacks.
  void lose(Word pointer) {
    put(pointer, stack.start);
    stack.isSaved = false;
  }

  // category_t: name, class, instance methods, class methods, protocols, properties. Gives the methods.
  Word addCategory(const std::string& name, const Class& cls, const std::vector<std::string>& selectors) {
    const Word methods = addMethodList(name, selectors);
    app.categories.push_back(app.data.add({app.text.addText(name), cls.address, methods, 0, 0, 0}));
    return methods;
  }

  Class father, son;
  std::string object;
};

TEST(ClassViews, EachMethodNamesItsCategory) {
  ViewedFamily family(State::Compiled);
  family.setMethods(family.son, "Son", {"work"});
  family.addCategory("Games", family.son, {"work", "play"});
  family.expect("class Son",
                "complete=true; methods/0/category=Games; methods/0/overridden=absent; methods/1/category=Games; "
                "methods/2/category=absent; methods/2/overridden=true; notes=[]");
}

TEST(ClassViews, TheRuntimeCallsEveryLoadAndEveryDestructor) {
  ViewedFamily family;
  for (const Class& cls : {family.father, family.son}) {
    family.setMethods(cls, "instance", {"work", "load", ".cxx_destruct"});
    family.setMethods(cls.meta, "class", {"work", "load"});
  }
  family.expect("class Son --inherited",
                "methods!~overridden; inherited/0/methods/0/overridden=true; inherited/0/methods/1/overridden=true; "
                "inherited/0/methods/2/overridden=absent; inherited/0/class_methods/0/overridden=true; "
                "inherited/0/class_methods/1/overridden=absent");
}

TEST(ClassViews, AMetaclassHasNoClassMethodsOfItsOwn) {
  ViewedFamily family;
  family.setMethods(family.root.meta, "+Root", {"alloc"});
  family.expect("class Root", "class_methods/0/selector=alloc");
  family.expect("class " + hex(family.son.meta.address), "meta=true; class_methods=[]");
}

TEST(ClassViews, WhatIsMissingIsSaid) {
  ViewedFamily family;
  const std::string show = "class " + hex(family.son.address);
  family.put(family.son.ro + 24, 0);
  family.expect(show, "complete=true; notes/0~makes its name on demand; notes/1=absent");
  family.lose(family.son.ro + 24);
  family.expect(show, "complete=false; notes~the name is unknown; notes!~on demand");
  family.lose(family.father.address);
  family.expect("class Father", "complete=false; initialized=null; class_methods=null; notes~members are missing");
}

TEST(ClassViews, ACategoryWhoseWeakClassIsMissingIsNotInherited) {
  ViewedFamily family;
  family.addCategory("Orphan", Class(), {"work"});
  family.expect("class Father --inherited", "initialized=true; inherited/0/name=Root; inherited/1=absent");
}

TEST(RawViews, TheBitsAndFlagsAreSpeltOut) {
  ViewedFamily family(State::Compiled);
  family.expect("class Son --raw",
                "structs/0/fields/4/meaning=class_ro_t " + hex(family.son.ro) + "; structs/1/fields/0/meaning=");
  family.expect("class Root --raw",
                "structs/0~FAST_IS_RW_POINTER; structs/1/fields/1/name=witness; structs/1/fields/3/name=firstSubclass; "
                "structs/2/fields/0/meaning=RO_ROOT; structs/3=absent");
  family.expect("class Root --raw --objc4 966", "structs/1~witness; structs/1!~firstSubclass");
}

TEST(RawViews, AnExtensionIsAStructOfItsOwn) {
  ViewedFamily family;
  const Word ext = family.heap.add({family.son.ro, 0, 0, 0, 0, 0});
  family.put(family.son.rw + 8, ext | 1);
  family.expect("class Son --raw", "structs/2/type=class_rw_ext_t; structs/2/address=" + hex(ext));
}

TEST(RawViews, TheCacheIsDecodedThoughTheBitsLeadNowhere) {
  ViewedFamily family;
  family.put(family.son.address + 32, 0xdead0000);
  family.expect("class --raw " + hex(family.son.address), "structs/0/fields/2/meaning~buckets");
}

TEST(ClassTrees, AMatchBringsItsAncestorsAndNoOthers) {
  ViewedFamily family;
  family.addClass("Aunt", &family.root);
  family.expect("classes Son --tree",
                "classes/0/name=Root; classes/1/name=Father; classes/2/name=Son; classes/2/depth=2; classes/3=absent");
  family.expect("classes --tree", "classes/0/name=Root; classes/1/name=Aunt; classes/1/depth=1; classes/4=absent");
}

TEST(ClassTrees, APatternWithAWildcardMustMatchTheWholeName) {
  ViewedFamily family;
  family.expect("classes ath", "classes/0/name=Father");
  family.expect("classes at?", "classes=[]");
  family.expect("classes ?on", "classes/0/name=Son");
}

TEST(Chains, OneEndsAtAClassThatCannotBeRead) {
  ViewedFamily family;
  family.lose(family.father.address + 8);
  family.expect("chain Son", "nodes/4/address=" + hex(family.stack.start) + "; nodes/4/isa=null; nodes/5=absent");
}

TEST(Chains, OnlyItsMetaclassLendsAClassAName) {
  ViewedFamily family;
  family.put(family.father.meta.ro + 24, family.app.text.addText("Renamed"));
  family.expect("chain Son", "nodes/2/name=Father; nodes/3/name=Renamed; awaits=absent");
  family.put(family.father.ro + 24, 0);
  family.put(family.father.address, family.root.address);
  family.expect("chain Son", "nodes/2/name=null");
  family.put(family.father.address, 0);
  family.expect("chain Son", "nodes/2/name=null; nodes/3/kind=class");
}

TEST(Chains, OnlyAClassThatSwiftHasYetToLinkAwaitsASuperclass) {
  ViewedFamily family(State::Compiled);
  family.put(family.son.address + 8, 0);
  family.expect("chain Son", "nodes/2=absent; awaits=absent");
  family.setBits(family.son.address + 32, 2);
  family.setBits(family.son.ro, 1U << 6);
  family.expect("chain Son", "awaits=null");
}

struct KindFamily : ViewedFamily {
  KindFamily() { setMethods(root, "Root", {"class", "isKindOfClass:", "isMemberOfClass:"}); }
};

TEST(Kinds, TheIsaAnswersWhereNothingIsOverridden) {
  KindFamily family;
  family.addClass("Aunt", &family.root);
  const std::string kind = "kind " + family.object;
  family.expect(kind + " Son", "is_kind_of=true; is_member_of=true; class/name=Son; notes=[]");
  family.expect(kind + " Father", "is_kind_of=true; is_member_of=false; compared/2=absent");
  family.expect(kind + " Aunt", "is_kind_of=false; is_kind_of_by_isa=false; notes=[]");
  family.expect("kind Son Son", "is_kind_of=false; class/meta=false; object_get_class/meta=true");
  family.expect("kind nil Son", "is_kind_of=false; is_member_of=false; notes=[]");
}

TEST(Kinds, AnOverrideMakesItsOwnAnswerUnknown) {
  const std::vector<std::pair<std::string, std::string>> overrides{
      {"isKindOfClass:", "is_kind_of=null; is_member_of=true; class/name=Son"},
      {"isMemberOfClass:", "is_kind_of=true; is_member_of=null; class/name=Son"},
      {"class", "is_kind_of=null; is_member_of=null; class=null"},
  };
  for (const auto& [name, fields] : overrides) {
    KindFamily family;
    family.setMethods(family.father, "Father", {name});
    family.expect("kind " + family.object + " Son", fields + "; notes/0~overrides the root class's; notes/1=absent");
  }
}

TEST(Kinds, AClassObjectComparesItsIsaWhateverClassReturns) {
  KindFamily family;
  family.setMethods(family.son.meta, "+Son", {"class"});
  family.expect("kind Son Root", "is_kind_of=true; is_member_of=false; class=null");
}

TEST(Kinds, AProxyForwardsAllButClass) {
  Process process;
  const Class proxy = process.addClass("NSProxy", nullptr);
  process.setMethods(proxy, "NSProxy", {"class", "isKindOfClass:", "isMemberOfClass:"});
  process.expect("kind " + hex(process.addObject(proxy)) + " NSProxy",
                 "is_kind_of=null; class/name=NSProxy; notes~NSProxy forwards isKindOfClass:");
}

TEST(Kinds, WhatIsMissingOfTheRootIsTakenToBeAsUsual) {
  KindFamily family;
  family.lose(family.root.ro + 32);
  family.expect("kind " + family.object + " Father", "is_kind_of=true; notes=[]");
}

TEST(Kinds, PastAMissingSuperclassNothingIsKnown) {
  KindFamily family;
  family.lose(family.son.address + 8);
  family.expect("kind " + family.object + " Root",
                "is_kind_of=null; is_member_of=false; notes/0~cannot be followed to the root; notes/1=absent");
  family.expect("kind " + hex(family.stack.start) + " Root",
                "is_kind_of=null; is_member_of=null; object_get_class=null; notes~not in the target");
}

TEST(Kinds, AClassWithoutItsMetaclassIsStillItsOwnClass) {
  KindFamily family;
  family.lose(family.son.address);
  family.expect("kind Son Root", "is_kind_of=null; class/name=Son");
}

}  // namespace
}  // namespace fake
