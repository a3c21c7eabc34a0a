// How a method is known to have been swizzled: by its file, its symbol or the runtime's record.
#include <gtest/gtest.h>
#include <unistd.h>

#include "fake_process.h"

namespace fake {
namespace {

constexpr const char* kRecordOfSwizzles = "__ZN4objcL17smallMethodIMPMapE";

struct SwizzleTarget : Process {
  SwizzleTarget()
      : cls(addClass("Son", &root)),
        list(addMethodList("Son", {"work", "rest"})),
        compiled(imp("Son work")),
        send("dispatch " + hex(addObject(cls)) + " work") {
    put(cls.ro + 32, list);
  }

  void swizzle(Word code) { put(list + 24, code); }

  // One entry: the offsets of a selector reference, the types and the code, each from itself. Gives its address.
  Word makeSmall() {
    const Word small = app.text.add({0x8000000f | (Word{1} << 32), 0, 0});
    Word field = small + 8;
    for (const Word target : {app.data.add({selector("work")}), app.text.addText("v16@0:8"), compiled}) {
      put<uint32_t>(field, static_cast<uint32_t>(target - field));
      field += 4;
    }
    put(cls.ro + 32, small);
    return small + 8;
  }

  Class cls;
  Word list, compiled;
  std::string send;
};

TEST(ReplacedMethods, SymbolsTellWhereThereIsNoFile) {
  struct Row {
    const char* compiledName;
    const char* currentName;  // Null if the IMP is the compiled one.
    const char* swizzled;
  };
  const std::vector<Row> rows{
      {"-[Son work]", nullptr, "absent"},     {"-[Son(Games) work]", nullptr, "absent"},
      {"-[Son work]", "-[Son rest]", "true"}, {"-[Son work]", "-[Sonnet work]", "true"},
      {"-[Son work]", "-[Dad work]", "true"}, {"-[Son work]", "", "null"},
      {"-[Dad work]", nullptr, "null"},
  };
  for (const auto& [compiledName, currentName, swizzled] : rows) {
    SwizzleTarget target;
    target.app.symbols = {{compiledName, target.compiled}};
    if (currentName != nullptr) {
      const Word code = target.app.text.allocate(64);
      if (*currentName != 0) target.app.symbols[currentName] = code;
      target.swizzle(code);
    }
    const std::string original = swizzled == std::string("true") ? hex(target.compiled) : "absent";
    target.expect(target.send, "notes=[]; original_imp=" + original + "; swizzled=" + swizzled);
  }
}

TEST(ReplacedMethods, CodeInAnotherImageWasNotCompiledIn) {
  SwizzleTarget target;
  target.swizzle(target.libobjc.addFunction("hook"));
  target.expect(target.send, "swizzled=true; original_imp=absent");
  target.app.symbols["-[Son work]"] = target.compiled;
  target.expect(target.send, "swizzled=true; original_imp=" + hex(target.compiled));
}

TEST(ReplacedMethods, OnlyACompiledMethodOfARealizedClassCanHaveBeenSwizzled) {
  SwizzleTarget target;
  const Word hook = target.libobjc.addFunction("hook");
  const Word added = target.heap.add({25 | (Word{1} << 32), target.selector("work"), 0, hook});
  target.put(target.cls.rw + 8, target.heap.add({target.cls.ro, added, 0, 0, 0, 0}) | 1);
  target.expect(target.send, "swizzled=absent; imp=" + hex(hook));
  target.swizzle(hook);
  target.put(target.cls.address + 32, target.cls.ro);
  target.expect(target.send, "swizzled=absent; imp=" + hex(hook));
}

TEST(ReplacedMethods, AClassSaysOnceWhatWouldTell) {
  SwizzleTarget target;
  target.expect("class Son", "notes/0~pointer-based method was swizzled is unknown; notes/1=absent");
  target.app.symbols = {{"-[Son work]", target.compiled}, {"-[Son rest]", target.imp("Son rest")}};
  target.expect("class Son", "methods!~swizzled; notes=[]");
}

TEST(ReplacedMethods, AMethodWithoutANameCannotBeLookedUp) {
  SwizzleTarget target;
  target.swizzle(target.libobjc.addFunction("hook"));
  target.put(target.list + 8, target.stack.start);
  target.stack.isSaved = false;
  target.expect("class Son", "methods/0/selector=null; methods/0/swizzled=null");
}

TEST(ReplacedMethods, TheRuntimeRecordsTheSwizzleOfASmallMethod) {
  SwizzleTarget target;
  const Word method = target.makeSmall();
  target.expect(target.send, "swizzled=absent; notes=[]");
  const Word hook = target.app.addFunction("hook");
  Word field = target.libobjc.symbols.at(kRecordOfSwizzles);
  for (const Word word : target.denseMap(method + 1, false, {hook})) target.put(std::exchange(field, field + 8), word);
  target.expect(target.send, "swizzled=true; imp=" + hex(hook) + "; original_imp=" + hex(target.compiled));
}

TEST(ReplacedMethods, WithoutThatRecordOnlyACacheShowsIt) {
  SwizzleTarget target;
  target.makeSmall();
  target.libobjc.symbols.erase(kRecordOfSwizzles);
  target.expect(target.send, "swizzled=null; notes~a swizzle would not show");
  target.setCache(target.cls, {{"work", target.compiled}});
  target.expect("cache Son", "entries/0/agrees_with_lists=true");
  target.setCache(target.cls, {{"work", target.app.addFunction("hook")}});
  target.expect(target.send, "symbol=hook; notes~probably swizzled");
  target.expect("cache Son", "entries/0/agrees_with_lists=null");
  target.setCache(target.cls, {{"work", 0xdead0000}});
  target.expect(target.send, "outcome=crash; notes=[]");
  target.expect("cache Son", "entries/0/agrees_with_lists=false");
}

class ReplacedMethodsInAFile : public testing::Test {
protected:
  void TearDown() override { std::filesystem::remove(path_); }

  // The app as it is now, with the list's pointers unslid. Gives the option that supplies it.
  std::string saveApp(SwizzleTarget target) const {
    for (Word field = target.list + 8; field < target.list + 56; field += 8)
      target.put(field, target.get(field) - target.app.slide);
    target.app.link(false);
    target.app.save(path_);
    return " --images " + path_.string();
  }

private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / ("objc-isa-app-" + std::to_string(getpid()));
};

TEST_F(ReplacedMethodsInAFile, HaveTheirCompiledImps) {
  SwizzleTarget target;
  const std::string send = target.send + saveApp(target);
  target.expect(send, "outcome=method; swizzled=absent");
  target.swizzle(target.imp("Son rest"));
  target.expect(send, "swizzled=true; original_imp=" + hex(target.compiled));
}

TEST_F(ReplacedMethodsInAFile, AreUnknownIfItsPointersLeadOutOfTheImage) {
  SwizzleTarget target;
  target.swizzle(0x8010000000001000);
  const std::string send = target.send + saveApp(target);
  target.swizzle(target.compiled);
  target.expect(send, "outcome=method; swizzled=null");
}

TEST_F(ReplacedMethodsInAFile, AreUnknownIfItEndsInsideTheList) {
  SwizzleTarget target;
  const std::string images = saveApp(target);
  const Word beforeLastImp = target.list + 48 - target.app.text.start;
  std::filesystem::resize_file(images.substr(images.find('/')), beforeLastImp);
  target.expect(target.send + images, "outcome=method; swizzled=null");
}

}  // namespace
}  // namespace fake
