#include <gtest/gtest.h>

#include "commands/framework/shell_words.h"
#include "commands/output/escape.h"
#include "commands/output/text_writer.h"
#include "seeded.h"

namespace objc_isa {
namespace {

using Words = std::vector<std::string>;

TEST(Escape, KeepsWhatIsPrintable) {
  EXPECT_EQ(escaped(R"(@"Café" \ 🤯)"), R"(@"Café" \ 🤯)");
  EXPECT_EQ(escaped("a\x1b[2Jb\n"), R"(a\x1b[2Jb\n)");
  EXPECT_EQ(escaped("\xc2\x9b"), R"(\x9b)");
  EXPECT_EQ(escaped("x\xff"), R"(x\xff)");
  EXPECT_EQ(escaped("\xe2\x82"), R"(\xe2\x82)");
  EXPECT_EQ(escaped("a\n", Controls::Keep), "a\n");
}

TEST(Escape, LeavesNoControlsAndNothingMoreToEscape) {
  auto random = seededRandom();
  for (int round = 0; round < 20000; ++round) {
    std::string text(random() % 9, ' ');
    for (char& byte : text) byte = static_cast<char>(random());
    const std::string safe = escaped(text);
    ASSERT_TRUE(std::ranges::none_of(safe, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; })) << round;
    ASSERT_EQ(escaped(safe), safe) << round;
  }
}

std::string writtenAt(size_t width, const std::function<void(TextWriter&)>& write) {
  std::string output = "\n";
  Buffer buffer([&](std::string_view piece) { output += piece; });
  TextWriter text(buffer, {Colour::Off, width});
  write(text);
  buffer.flush();
  return output;
}

TEST(Table, FoldsTheLastColumnToFitATerminal) {
  Table table;
  table.add({"isa", "one two three four five six seven"});
  table.add({"bits", "Module.AnUnusuallyLongName"});
  const auto write = [&](TextWriter& text) { table.write(text); };
  EXPECT_EQ(writtenAt(0, write), R"(
  isa   one two three four five six seven
  bits  Module.AnUnusuallyLongName
)");
  EXPECT_EQ(writtenAt(32, write), R"(
  isa   one two three four five
        six seven
  bits  Module.
        AnUnusuallyLongName
)");
}

TEST(Table, EveryRowContinuesAtOneIndent) {
  Table table;
  table.add({"0x1000", "Node", "next", "weak"});
  table.add({"0x2000", "Storage<AnElementOfSomeLength>", "key", "weak"});
  table.add({"0x3000", "Node", "action → a closure in a function", "weak"});
  EXPECT_EQ(writtenAt(40, [&](TextWriter& text) { table.write(text); }), R"(
  0x1000  Node  next  weak
  0x2000  Storage<AnElementOfSomeLength>
          key         weak
  0x3000  Node
          action → a closure in a
          function    weak
)");
}

TEST(Folding, KeepsACountWithItsName) {
  EXPECT_EQ(folded("in all: 1000 Something.Longer, 2 Others", 32), "in all: 1000 Something.Longer,\n  2 Others");
}

TEST(Folding, APageFoldsUnderItsSecondColumn) {
  EXPECT_EQ(writtenAt(32, [](TextWriter& text) { text.page("  --json  Answer with one line of JSON\n"); }), R"(
  --json  Answer with one line
          of JSON
)");
}

TEST(ShellWords, SplitsAsAShellDoes) {
  const auto split = [](std::string_view line) { return splitShellWords(line).valueOr({"failed"}); };
  EXPECT_EQ(split("  dispatch $x0\tsetAge: \r"), (Words{"dispatch", "$x0", "setAge:"}));
  EXPECT_EQ(split(R"('it'"'"'s' "a \" \n" b\ c '')"), (Words{"it's", R"(a " \n)", "b c", ""}));
  EXPECT_EQ(split("a#b # a comment's end"), Words{"a#b"});
  EXPECT_EQ(split("class 'Son"), Words{"failed"});
}

}  // namespace
}  // namespace objc_isa
