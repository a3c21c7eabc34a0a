// The send of a thread that is stopped at or inside a messenger: objc-msg-arm64.s.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

struct AtMessenger : Process {
  AtMessenger() : father(addClass("Father", &root)), son(addClass("Son", &father)), object(addObject(son)) {
    setMethods(root, "Root", {"work"});
    setMethods(father, "Father", {"work"});
    setMethods(son, "Son", {"work"});
    for (const char* name : {"_objc_msgSendSuper", "_objc_msgSendSuper2", "_objc_msgLookup", "_objc_msgSend"})
      libobjc.exports[name] = libobjc.symbols[name] = libobjc.text.allocate(0x100);
  }

  Word entry(const std::string& name) const { return libobjc.exports.at("_" + name); }

  void expectAt(Word pc, Registers registers, const std::string& fields) {
    registers.merge(Registers{{"pc", pc}, {"x0", object}, {"x1", selector("work")}});
    threads = {registers};
    expect("dispatch", fields);
  }

  // A B instruction, or with `links` a BL.
  Word addBranch(Word target, bool links = false) {
    const Word at = libobjc.text.start + 0x800 + (4 * branches++);
    put<uint32_t>(at, (links ? 0x94000000 : 0x14000000) | (((target - at) >> 2) & 0x3ffffff));
    return at;
  }

  Class father, son;
  Word object;
  Word branches = 0;
};

TEST(MessengerStops, AMessengerEndsAtTheNextOrAtItsLongest) {
  AtMessenger process;
  const Word send = process.entry("objc_msgSend");
  process.expectAt(send + 0x17c, {}, "stopped=inside objc_msgSend; method=-[Son work]");
  process.expectAt(send + 0x180, {}, "error~not at a call");
  process.expectAt(process.entry("objc_msgLookup"), {}, "error~not at a call");
  process.expectAt(process.entry("objc_msgSendSuper") - 4, {}, "error~not at a call");
  process.expectAt(0x1000, {}, "error~not at a call");
}

TEST(MessengerStops, OnlyTheFirstInstructionMayBeACall) {
  AtMessenger process;
  const Word stub = process.addBranch(process.entry("objc_msgSend"));
  const Word call = process.addBranch(stub, true);
  process.expectAt(stub, {}, "stopped=on the way to objc_msgSend");
  process.expectAt(call, {}, "stopped=at a call to objc_msgSend");
  process.expectAt(process.addBranch(call, true), {}, "error~not at a call");
}

TEST(MessengerStops, OnlyLibobjcsExportsAreMessengers) {
  AtMessenger process;
  const Word imitation = process.app.exports["_objc_msgSend"] = process.app.addFunction("objc_msgSend");
  process.expectAt(imitation, {}, "error~not at a call");
  const Word send = process.entry("objc_msgSend");
  process.libobjc.exports.erase("_objc_msgSend");
  process.expectAt(send, {}, "error~not at a call");
}

TEST(MessengerStops, AThreadWithoutRegistersHasNoSend) {
  AtMessenger process;
  process.threads = {{}};
  process.expect("dispatch", "error~no registers");
  process.threads = {{{"pc", process.entry("objc_msgSend")}, {"x0", process.object}}};
  process.expect("dispatch", "error~arguments are lost");
}

// objc_msgSendSuper is given the class to start in, and objc_msgSendSuper2 its subclass.
TEST(MessengerStops, ASuperSendStartsFromItsPair) {
  AtMessenger process;
  const Word stranger = process.addClass("Stranger", &process.root).address;
  const std::vector<std::tuple<const char*, Word, const char*>> sends{
      {"objc_msgSendSuper2", process.son.address, "method=-[Father work]"},
      {"objc_msgSendSuper2", stranger, "method=-[Root work]"},
      {"objc_msgSendSuper2", 0xdead0000, "error~cannot be told"},
      {"objc_msgSendSuper", process.father.address, "method=-[Father work]"},
      {"objc_msgSendSuper", process.son.address, "method=-[Son work]"},
      {"objc_msgSendSuper", stranger, "error~cannot be told"},
      {"objc_msgSendSuper", 0, "error~cannot be told"},
  };
  for (const auto& [messenger, cls, fields] : sends)
    process.expectAt(process.entry(messenger), {{"x0", process.stack.add({process.object, cls})}}, fields);
}

// ldp x0, x17, [x0]; add x17, x17, #8; ldr x16, [x17]
TEST(MessengerStops, ThenFromTheRegistersOfEachStage) {
  AtMessenger process;
  const Word entry = process.entry("objc_msgSendSuper2");
  process.expectAt(entry + 4, {{"x17", process.son.address}}, "method=-[Father work]");
  process.expectAt(entry + 8, {{"x17", process.son.address + 8}}, "method=-[Father work]");
  process.expectAt(entry + 12, {{"x16", process.father.address}}, "method=-[Father work]");
  process.expectAt(entry + 4, {{"x17", process.addClass("Stranger", &process.root).address}}, "error~cannot be told");
  process.expectAt(entry + 12, {}, "error~cannot be read");
}

}  // namespace
}  // namespace fake
