// When the runtime's lock and the threads' frames say that classes are being changed.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

struct Interrupted : Process {
  Interrupted()
      : changer(libobjc.addFunction("class_addMethod") + 8),
        lookUp(libobjc.addFunction("lookUpImpOrForward") + 8),
        own(app.addFunction("main") + 8) {
    setMethods(root, "Root", {"work"});
  }

  void setLock(Word owner) { libobjc.symbols["_runtimeLock"] = libobjc.data.add({owner}); }

  // The newest first.
  Registers stoppedIn(const std::vector<Word>& frames) {
    const Word first = stack.allocate(16 * frames.size());
    for (size_t index = 1; index < frames.size(); ++index) {
      put(first + (16 * (index - 1)), first + (16 * index));
      put(first + (16 * (index - 1)) + 8, frames[index]);
    }
    return {{"pc", frames.front()}, {"fp", first}};
  }

  void expectChange(const std::string& clause) { expect("dispatch Root work", "outcome=unknown; reason~" + clause); }
  void expectNoChange() { expect("dispatch Root work", "outcome=method"); }

  Word changer, lookUp, own;
};

TEST(RuntimeLock, WhileItIsFreeNothingChanges) {
  Interrupted process;
  process.threads = {process.stoppedIn({process.changer})};
  process.setLock(0);
  process.expectNoChange();
  process.setLock(0x103);
  process.expectChange("thread 1 is in the middle of class_addMethod");
  process.expect("class Root", "notes~may be half changed");
}

TEST(RuntimeLock, ALookUpExplainsWhyItIsHeld) {
  Interrupted process;
  process.threads = {process.stoppedIn({process.own})};
  process.expectNoChange();
  process.setLock(0x103);
  process.expectChange("a thread holds the runtime's lock");
  process.threads.push_back(process.stoppedIn({process.lookUp, process.own}));
  process.expectNoChange();
}

// A pthread_rwlock_t begins with its signature, held or not.
TEST(RuntimeLock, BeforeObjc750ItsFirstWordSaysNothing) {
  Interrupted process;
  process.threads = {process.stoppedIn({process.own})};
  process.setLock(0x2da8b3b4);
  const std::string show = "class " + hex(process.addClass("Lazy", nullptr, State::Compiled).address);
  process.expect(show + " --objc4 723", "name=Lazy; notes!~half changed");
  process.expect(show + " --objc4 750", "name=Lazy; notes~half changed");
}

TEST(RuntimeLock, OnlyTheNewestRunOfLibobjcsFramesCounts) {
  Interrupted process;
  const Word nowhere = 0xdead0000;
  const std::vector<std::pair<std::vector<Word>, bool>> stacks{
      {{process.lookUp, process.changer, process.own}, true},
      {{process.own, process.changer}, false},
      {{process.lookUp, process.own, process.changer}, false},
      {{process.lookUp, nowhere, process.changer}, false},
      {{process.changer - 8}, false},
  };
  for (const auto& [frames, isChanging] : stacks) {
    process.threads = {process.stoppedIn(frames)};
    isChanging ? process.expectChange("class_addMethod") : process.expectNoChange();
  }
}

TEST(RuntimeLock, ALeafsCallerIsInTheLinkRegister) {
  Interrupted process;
  process.threads = {{{"pc", process.lookUp}, {"lr", process.changer}}};
  process.expectChange("class_addMethod");
}

TEST(RuntimeLock, WhatIsSeenInMidChangeIsUnsettledAndNoProblem) {
  Interrupted process;
  process.threads = {process.stoppedIn({process.changer})};
  process.expect("verify", "problems=[]; mid_change=absent");
  process.setCache(process.root, {{"work", 0xdead0000}});
  process.expect("verify", "problems=[]; mid_change~class_addMethod; unsettled/0/rule=imp-mapped");
}

TEST(RuntimeLock, AClassIsRealizedJustBeforeItsSuperclass) {
  Interrupted process;
  const Class father = process.addClass("Father", &process.root, State::Compiled);
  const Class son = process.addClass("Son", &process.root);
  process.put(son.address + 8, father.address);
  process.expect("dispatch " + hex(process.addObject(son)) + " work", "outcome=unknown; reason~Son is being realized");
}

}  // namespace
}  // namespace fake
