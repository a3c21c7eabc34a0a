// What runs before and instead of a method: +initialize, resolvers and forwarders. And what a send starts from.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

struct Recipient : Process {
  explicit Recipient(State state = State::Initialized)
      : father(addClass("Father", &root, state)),
        son(addClass("Son", &father, state)),
        object(addObject(son)),
        send("dispatch " + hex(object) + " ") {}

  // Gives a class's first method code in libobjc.
  void moveToLibobjc(const Half& cls) { put(get(cls.ro + 32) + 24, libobjc.addFunction("own")); }

  Class father, son;
  Word object;
  std::string send;
};

TEST(SendPreludes, EachUninitializedClassGetsInitializeSuperclassesFirst) {
  Recipient process(State::Compiled);
  process.setMethods(process.root.meta, "+Root", {"initialize"});
  process.setMethods(process.root, "Root", {"initialize"});
  process.setMethods(process.son.meta, "+Son", {"initialize"});
  process.expect(process.send + "work",
                 "runs_first/0~class:Father method:+[Root initialize]; "
                 "runs_first/1~class:Son method:+[Son initialize]; runs_first/2=absent");
}

TEST(SendPreludes, RealizingARootClassGivesItAnInitialize) {
  Process process;
  const std::string object = hex(process.addObject(process.addClass("Lazy", nullptr, State::Compiled)));
  process.expect("dispatch Lazy initialize", "outcome=unknown; reason~empty +initialize");
  process.expect("dispatch Lazy work", "outcome=forward");
  process.expect("dispatch " + object + " initialize", "outcome=forward");
  process.expect("dispatch Root initialize", "outcome=forward");
}

TEST(SendPreludes, LibobjcsOwnResolverAddsNothing) {
  Recipient process;
  process.setMethods(process.root.meta, "+Root", {"resolveInstanceMethod:"});
  process.expect(process.send + "work", "outcome=resolver; forwarders=[]");
  process.moveToLibobjc(process.root.meta);
  process.expect(process.send + "work", "outcome=forward; runs_first=[]; forwarders=[]");
}

TEST(SendPreludes, AClassMessageAsksBothResolvers) {
  Recipient process;
  process.setMethods(process.son.meta, "+Son", {"resolveClassMethod:"});
  process.setMethods(process.root.meta, "+Root", {"resolveInstanceMethod:"});
  process.expect("dispatch Son work",
                 "outcome=resolver; runs_first/0/method=+[Son resolveClassMethod:]; "
                 "runs_first/1/method=+[Root resolveInstanceMethod:]");
}

TEST(SendPreludes, OneResolverIsEnoughToSayThatOneIsAsked) {
  Recipient process;
  process.setMethods(process.son.meta, "+Son", {"resolveClassMethod:"});
  process.put(process.son.meta.address, process.stack.start);
  process.stack.isSaved = false;
  process.expect("dispatch Son work", "outcome=resolver; runs_first/0/method=+[Son resolveClassMethod:]");
}

TEST(SendPreludes, OnlyTheSystemsNSObjectIsNoForwarder) {
  for (const std::string name : {"NSObject", "NSProxy"}) {
    Process process;
    const Class cls = process.addClass(name, nullptr);
    const std::string send = "dispatch " + hex(process.addObject(cls));
    const std::string named = "forwarders/0/method=-[" + name + " forwardInvocation:]; notes=[]";
    process.setMethods(cls, name, {"forwardInvocation:"});
    process.expect(send + " work", named);
    process.expect(send + " forwardInvocation:", "forwarders=absent");
    process.put(process.get(cls.ro + 32) + 24, process.libobjc.addFunction("own"));
    process.expect(send + " work", name == "NSObject" ? "forwarders=[]" : named);
  }
}

TEST(SendPreludes, OnlyARootsOwnClassMethodHasAKnownAnswer) {
  Recipient process;
  process.expect(process.send + "class", "outcome=forward; returns=absent");
  process.setMethods(process.root, "Root", {"class", "work"});
  process.expect(process.send + "class", "returns/name=Son");
  process.expect(process.send + "work", "returns=absent");
  process.expect("dispatch nil class --super Son", "method=-[Root class]; returns=absent");
  process.setMethods(process.father, "Father", {"class"});
  process.expect(process.send + "class", "method=-[Father class]; returns=absent");
}

TEST(SendReceivers, EachKindOfBadOneHasItsOutcome) {
  Recipient process;
  process.setMethods(process.son, "Son", {"work"});
  process.expect(process.send + "work", "outcome=method; notes=[]");
  process.expect("dispatch nil work", "outcome=nil; cache_hit=false");
  process.expect("dispatch 0xdead0000 work", "outcome=crash; reason~the receiver is");
  process.stack.isSaved = false;
  process.expect("dispatch " + hex(process.stack.start) + " work", "outcome=unknown; reason~not in the target");
}

TEST(SendReceivers, TheMessengerIgnoresWhatIsWrongWithAnIsa) {
  Process process(Cpu::Intel);
  process.setMethods(process.root, "Root", {"work"});
  const Word withWrongMagic = process.heap.add({process.root.address | 1});
  process.expect("dispatch " + hex(withWrongMagic) + " work", "outcome=method; notes~the receiver is suspect");
}

TEST(SendReceivers, AClassWithNoNameIsNotLookedForInTheTableOfNames) {
  Recipient process;
  const Class unnamed = process.addClass("", &process.father, State::Unregistered);
  process.put(unnamed.ro + 24, 0);
  process.put(unnamed.meta.ro + 24, 0);
  process.put(unnamed.meta.ro + 16, unnamed.address);
  process.setMethods(process.father, "Father", {"work"});
  process.put(process.object, process.isa(unnamed.address));
  process.expect(process.send + "work", "outcome=method");
}

TEST(SendReceivers, OnlyASwiftClasssIvarsAreSwiftProperties) {
  Recipient process;
  process.setBits(process.son.address + 32, 2);
  process.setIvars(process.father, {{"title", "q", 8}});
  process.expect(process.send + "title", "outcome=forward; notes~only its @objc members have selectors");
}

// category_t: name, class, instance methods, and three more lists.
TEST(SendReceivers, CategoriesOfTwoImagesCompeteForAnUnrealizedClass) {
  Recipient process(State::Compiled);
  const auto addCategory = [&](Image& image, const char* name) {
    const Word list = image.data.add({24 | (Word{1} << 32), process.selector("work"), 0, image.addFunction(name)});
    image.categories.push_back(image.data.add({image.text.addText(name), process.son.address, list, 0, 0, 0}));
  };
  addCategory(process.app, "First");
  addCategory(process.app, "Second");
  process.expect(process.send + "work", "method=-[Son(Second) work]; notes!~compete");
  addCategory(process.libobjc, "Third");
  process.expect(process.send + "work", "notes~categories in two images compete");
}

}  // namespace
}  // namespace fake
