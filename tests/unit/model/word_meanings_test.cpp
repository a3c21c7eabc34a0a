// What a word is said to be when it is no object, and which methods a pattern finds.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

struct Pointed : Process {
  void expectWord(Word word, const std::string& fields) { expect("object " + hex(word), fields); }
  Word addSection(const std::string& name, const std::string& text) {
    const Word start = app.text.allocate(text.size() + 1);
    for (size_t at = 0; at < text.size(); ++at) put<char>(start + at, text[at]);
    app.sections[name] = {start, text.size() + 1};
    return start;
  }
};

const char* const kNoMeaning = "what=absent";

TEST(WordMeanings, InAnImageTheSectionDecides) {
  Pointed process;
  process.app.text.add({0, ~Word{0}});
  const Word names = process.addSection("__objc_methname", std::string("speak\0walk\0", 11));
  process.expectWord(names, "what=selector; name=speak");
  process.expectWord(names + 6, "what=selector; name=walk");
  process.expectWord(names + 7, "what=c-string; name=alk");
  process.expectWord(names + 11, "what=c-string");
  process.expectWord(process.addSection("__cstring", "é"), "what=c-string; name=é");
  process.expectWord(process.addSection("__cfstring", "not its text"), "what=global; name=__cfstring");
  process.expectWord(process.addSection("__text", "code"), "what=code; meaning~code: App");
  process.expectWord(process.addSection("__auth_stubs", "code"), "what=code");
  process.expectWord(process.app.text.start, "what=global; meaning~Mach-O header");
  process.expectWord(process.root.ro, "what=global; meaning~a global");
  process.app.sections["__objc_const"] = {process.root.ro, 72};
  process.expectWord(process.root.ro, "what=structure; name=class_ro_t");
}

TEST(WordMeanings, OnTheHeapOnlyLongPlainTextIsAString) {
  Pointed process;
  process.expectWord(process.heap.addText("a line of text"), "what=c-string");
  process.expectWord(process.heap.addText("short"), kNoMeaning);
  process.expectWord(process.heap.addText("a line of \x01"), kNoMeaning);
  process.expectWord(process.heap.addText("UUUU and more"), kNoMeaning);
  process.expectWord(process.heap.start + 8, kNoMeaning);
  process.expectWord(process.heap.start + process.heap.bytes.size(), kNoMeaning);
}

TEST(WordMeanings, AClasssStructuresAreKnownWhereTheyLie) {
  Pointed process;
  const Class son = process.addClass("Son", &process.root);
  const Class idle = process.addClass("Idle", &process.root, State::Compiled);
  process.app.classes.push_back(0xdead0000);
  process.app.sections["__objc_data"] = {process.app.data.start, 0x1000};
  process.setIvars(son, {{"age", "q", 8}});
  process.setMethods(son, "Son", {"speak"});
  const Word buckets = process.setCache(son, {{"speak", process.imp("Son speak")}});
  process.expectWord(son.rw + 8, "what=structure; name=class_rw_t; class=Son; offset=8");
  process.expectWord(son.meta.ro + 8, "name=class_ro_t");
  process.expectWord(idle.ro + 8, "name=class_ro_t; class=Idle");
  process.expectWord(process.get(son.ro + 32), "name=method list; size=32");
  process.expectWord(process.get(son.ro + 48), "name=ivar list; size=40");
  process.expectWord(buckets + 8, "what=cache; size=128");
  // An empty cache may be one that many classes share.
  process.expectWord(process.setCache(process.root, {}) + 8, kNoMeaning);
  // To find them takes a read of every class.
  process.isRemote = true;
  process.expectWord(son.rw + 8, kNoMeaning);
}

TEST(WordMeanings, WithoutMallocsRecordsTheNearestPackedIsaStartsTheObject) {
  Pointed process;
  const Class small = process.addClass("Small", &process.root);
  const Class large = process.addClass("Large", &process.root, State::Initialized, 64);
  const auto largeWith = [&](Word third) { return process.addObject(large, {0, third}); };
  const auto within = [](Word start) { return "what=interior; meaning~probably; start=" + hex(start); };

  const Word plain = largeWith(process.heap.start);
  process.expectWord(plain + 16, within(plain));
  process.expectWord(process.heap.allocate(16), kNoMeaning);
  const Word holdsClass = largeWith(small.address);
  process.expectWord(holdsClass + 24, within(holdsClass));
  const Word stale = largeWith(process.isa(small.address));
  process.expectWord(stale + 24, within(stale + 16));
  process.expectWord(stale + 40, kNoMeaning);
  process.expectWord(largeWith(0x5555555555555555) + 16, "kind=freed; what=absent");
  // What starts there may be an object whose class was not saved.
  process.stack.isSaved = false;
  process.expectWord(largeWith(process.isa(process.stack.start)) + 24, kNoMeaning);
}

TEST(WordMeanings, AStackSlotLiesBetweenTheStackPointerAndAFrameRecord) {
  Pointed process;
  const Word work = process.app.addFunction("work");
  const Word dead = process.stack.allocate(32);
  const Word slot = process.stack.allocate(32);
  const Word frame = process.stack.add({0, work + 4});
  process.threads = {{{"pc", work}, {"sp", slot}, {"fp", frame}}};
  process.expectWord(slot, "what=stack; symbol=work; thread=1");
  process.expectWord(dead, kNoMeaning);
  process.expectWord(frame + 32, kNoMeaning);
  process.threads[0]["sp"] = process.stack.start - 32;
  process.expectWord(process.stack.start - 16, kNoMeaning);
  process.threads[0]["fp"] = process.heap.add({0, work + 4});
  process.expectWord(slot, kNoMeaning);
}

TEST(WordMeanings, HighBitsAreASignatureOnlyOnAnAddressInAnImage) {
  constexpr Word kSigned = Word{0x2b} << 48;
  Pointed process;
  const Word code = process.addSection("__text", "code");
  const Word text = process.heap.addText("a line of text");
  process.expectWord(code, "what=code; meaning!~signed");
  process.expectWord(code | kSigned, "what=code; meaning~signed");
  process.expectWord(text | kSigned, kNoMeaning);
  process.expectWord(text | (Word{5} << 56), "what=c-string; meaning!~signed");
  process.expectWord(code | (Word{1} << 63), kNoMeaning);
  process.expectWord(process.isa(process.root.address), "what=isa; class=Root");
  process.expectWord(process.root.address | kSigned, "what=global");
  process.expectWord(process.isa(text), "what!~isa");
  process.expectWord(process.root.address, "kind=class; what=absent");
}

TEST(MethodSearch, TheFirstGapIsReportedAndTheRestIsStillSearched) {
  Process process;
  const Class broken = process.addClass("Broken", &process.root);
  const Class son = process.addClass("Son", &process.root);
  process.setMethods(son, "Son", {"speak"});
  process.setMethods(son.meta, "Son+", {"speaker"});
  process.expect("methods speak", "count=2; notes=[]");
  process.put(broken.ro + 32, 0xdead0000);
  process.put(broken.meta.ro + 32, 0xbeef0000);
  process.expect("methods speak", "count=2; notes~0xdead0000; notes!~0xbeef0000");
  for (const char* pattern : {"-[Son]", "+[Son]"})
    process.expect(std::string("methods ") + pattern, "error~write a pattern");
}

TEST(SenderSearch, AnImageThatHasNoReferenceToTheSelectorNeedsNoCode) {
  Process process;
  process.app.sections["__objc_selrefs"] = {process.app.data.add({process.selector("speak")}), 8};
  process.app.sections["__text"] = {process.app.linkedit.start, 64};
  process.app.linkedit.isSaved = false;
  process.expect("senders walk", "count=0; notes=[]");
  process.expect("senders speak", "count=0; notes~App was not searched");
}

}  // namespace
}  // namespace fake
