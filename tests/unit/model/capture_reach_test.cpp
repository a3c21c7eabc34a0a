// Which bytes, threads and names of a process a capture keeps, and which it leaves out.
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <sstream>

#include "fake_process.h"

namespace fake {
namespace {

class CaptureReach : public testing::Test {
protected:
  void TearDown() override {
    for (const std::string& path : {file, second}) std::filesystem::remove(path);
  }

  // A text of 16 bytes that nothing else in the process has.
  static std::string marker(const std::string& name) { return ("<" + name + std::string(16, '>')).substr(0, 16); }
  void mark(Word address, const std::string& name) {
    for (size_t at = 0; at < 16; ++at) process.put<char>(address + at, marker(name)[at]);
  }
  // An object whose only ivar is the marker's.
  Word marked(const std::string& name) {
    const Word object = process.addObject(plain);
    mark(object + 16, name);
    return object;
  }

  void capture(const std::string& options = "", const std::string& fields = "unreadable_bytes=0") {
    process.expect("capture --force " + file + " " + options, fields);
  }
  void expectInFile(const std::string& command, const std::string& fields) const {
    expectAnswer(nullptr, command + " -t " + file, "", fields);
  }
  // Captures, and gives those of the names whose markers the file has.
  std::string kept(const std::string& names, const std::string& options = "") {
    capture(options);
    std::ostringstream bytes;
    bytes << std::ifstream(file, std::ios::binary).rdbuf();
    std::istringstream list(names);
    std::string found;
    for (std::string name; list >> name;) {
      if (bytes.str().find(marker(name)) != std::string::npos) found += (found.empty() ? "" : " ") + name;
    }
    return found;
  }

  Process process;
  Class plain = process.addClass("Plain", &process.root, State::Initialized, 32);
  std::string file = testing::TempDir() + "objc-isa-capture-" + std::to_string(getpid());
  std::string second = file + "-again";
};

TEST_F(CaptureReach, ObjectsThatRegistersStacksAndGlobalsLeadTo) {
  process.app.data.add({marked("global")});
  process.app.text.add({marked("constant")});
  process.stack.add({marked("dead")});
  const Word top = process.stack.start + 0x1000;
  process.put(top + 0x800, marked("stack"));
  const Word holder = process.addObject(plain, {marked("held")});
  marked("lost");
  process.threads = {{{"x19", holder}, {"x20", marked("register")}, {"sp", top}}};
  const std::string all = "global constant dead stack held lost register";
  EXPECT_EQ(kept(all), "global stack held register");
  EXPECT_EQ(kept(all, "--heap"), all);
}

TEST_F(CaptureReach, ABufferOrAStringIsKeptOnlyIfAnObjectPointsToIt) {
  const auto buffer = [&](const std::string& name, Word at) {
    const Word start = process.heap.allocate(2048);
    for (Word offset = 0; offset < at; offset += 8) process.put(start + offset, 0x6161616161616160);
    mark(start + at, name);
    return start;
  };
  process.app.data.add({process.addObject(plain, {buffer("near", 512), buffer("far", 1536), buffer("odd", 1536) + 1}),
                        buffer("global", 512), buffer("global-odd", 512) + 1});
  EXPECT_EQ(kept("near far odd global global-odd"), "near odd");
}

TEST_F(CaptureReach, WhatAnObjectOnlyResemblesIsNotKept) {
  const Word freed = process.heap.add({0x5555555555555555, 0, 0, 0});
  mark(freed + 16, "freed");
  const Class made = process.addClass("Made", &process.root, State::MadeAtRunTime);
  mark(process.heap.allocate(16), "after-class");
  process.app.data.add({process.addObject(plain, {freed, made.meta.address})});
  EXPECT_EQ(kept("freed after-class"), "");
}

TEST_F(CaptureReach, LargeObjectsThatOverlapAreEachKeptWhole) {
  const Class large = process.addClass("Large", &process.root, State::Initialized, 0x1000);
  const Word low = process.heap.allocate(0x2000);
  const Word high = low + 0x800;
  for (const Word object : {low, high}) process.put(object, process.isa(large.address));
  process.put(low + 0x400, marked("low"));
  process.put(high + 0xc00, marked("high"));
  process.put(high + 0x1400, marked("beyond"));
  const Word roots = process.app.data.allocate(16);
  for (const auto& [first, last] : {std::pair(low, high), std::pair(high, low)}) {
    process.put(roots, first);
    process.put(roots + 8, last);
    EXPECT_EQ(kept("low high beyond"), "low high");
  }
}

TEST_F(CaptureReach, ADamagedSizeIsFollowedOverHolesToTheEndOfMemory) {
  const Segment& next = process.sharedCache = {process.stack.start + 0x400000, std::vector<uint8_t>(0x4000), true};
  mark(next.start + 0x2000, "next-region");
  const Class huge = process.addClass("Huge", &process.root);
  process.app.data.add({process.stack.add({process.isa(huge.address)}), process.addObject(huge)});
  process.put<uint32_t>(huge.ro + 8, 0x800000);
  EXPECT_EQ(kept("next-region"), "next-region");
}

// AutoreleasePoolPage: magic, next, thread, parent, child, depth, entries.
TEST_F(CaptureReach, APoolsTokenLeadsToEveryPageOfItsThread) {
  const auto addPage = [&](Word page, Word parent, Word entry) {
    const std::vector<Word> words{0x4f545541a1a1a1a1, 0x21455341454c4552, page + 64, 0x7000, parent, 0, 0, entry};
    for (size_t index = 0; index < words.size(); ++index) process.put(page + (8 * index), words[index]);
    mark(page + 64, "popped");
  };
  const Word older = process.heap.start + 0x4000;
  const Word newer = older + 0x4000;
  addPage(older, 0, marked("older"));
  addPage(newer, older, marked("newer"));
  process.app.data.add({process.addObject(plain, {newer + 56})});
  EXPECT_EQ(kept("older newer popped"), "older newer");
}

TEST_F(CaptureReach, TheSelectedThreadComesFirstAndItsCodeKeepsItsNames) {
  const Word work = process.app.addFunction("work");
  const Word method = process.app.symbols["-[Plain run]"] = process.app.text.allocate(64);
  const Word frame = process.stack.add({0, method + 4});
  process.threads = {{{"pc", method}}, {{"pc", work + 8}, {"fp", frame}, {"sp", frame}}};
  process.selectedThread = 1;
  capture();
  expectInFile("bt", "frames/0/symbol=work; frames/1/symbol=-[Plain run]");
}

TEST_F(CaptureReach, MethodsKeepTheirNamesAndCachesTheirEntries) {
  const Class idle = process.addClass("Idle", &process.root, State::Compiled);
  process.setMethods(idle, "Idle", {"rest"});
  const Word added = process.app.addFunction("added");
  process.setCache(plain.meta, {{"make", added}});
  process.put(process.root.address + 16, 0x00030000dead0000);
  process.app.classes.push_back(0xdead0000);
  capture();
  expectInFile("object " + hex(process.imp("Idle rest")), "symbol=Idle rest");
  expectInFile("object " + hex(added), "symbol=added");
  expectInFile("cache " + hex(plain.meta.address), "entries/0/selector=make");
}

TEST_F(CaptureReach, OnlyAWholeSourceSaysThatAnAddressWasUnmapped) {
  capture();
  expectInFile("object 0xdead0000", "kind=invalid");
  expectInFile("object " + hex(process.stack.start), "kind=unknown");
  expectInFile("capture --heap " + second, "error~leave out --heap");
  expectInFile("capture " + second, "whole_heap=false");
  expectAnswer(nullptr, "object " + hex(process.stack.start) + " -t " + second, "", "kind=unknown");
  process.saved = Saved::ModifiedPages;
  capture();
  expectInFile("object 0xdead0000", "kind=unknown");
}

TEST_F(CaptureReach, TheHeapIsOnlyWhatIsWritable) {
  mark(process.app.text.start + 0x7000, "constant");
  EXPECT_EQ(kept("constant", "--heap"), "");
}

TEST_F(CaptureReach, AnImageWithoutAHeaderIsPassedOver) {
  process.app.text.isSaved = false;
  capture();
  expectInFile("doctor", "objc4=951.1");
}

}  // namespace
}  // namespace fake
