// What reads a selector a block at a time, against plain loops. Each selector fills its allocation, for the sanitizers.
#include <gtest/gtest.h>

#include "commands/files/source_names.h"
#include "decoder/objc/declaration.h"
#include "seeded.h"

namespace objc_isa {
namespace {

std::vector<char> randomSelector(std::mt19937_64& random) {
  constexpr std::string_view kUsual = "azAZ_$09:mnopqrst";
  std::vector<char> selector(random() % 80);
  for (char& letter : selector)
    letter = random() % 64 == 0 ? static_cast<char>(random() % 128) : kUsual[random() % kUsual.size()];
  if (!selector.empty() && random() % 2 == 0) selector.back() = ':';
  return selector;
}

TEST(SelectorSpelling, ANameIsWordsThatEachEndInAColon) {
  auto random = seededRandom();
  for (int round = 0; round < 50000; ++round) {
    const std::vector<char> letters = randomSelector(random);
    const std::string_view selector(letters.data(), letters.size());
    bool isName = !selector.empty();
    for (char previous = ':'; const char letter : selector) {
      const bool isDigitFirst = previous == ':' && letter >= '0' && letter <= '9';
      isName &= letter == ':' ? selector.ends_with(':') : isIdentifierLetter(letter) && !isDigitFirst;
      previous = letter;
    }
    ASSERT_EQ(isSelectorName(selector), isName) << selector;
    ASSERT_EQ(isIdentifier(selector), isName && !selector.ends_with(':')) << selector;
  }
}

TEST(SelectorSpelling, EachArgumentFollowsItsColon) {
  auto random = seededRandom();
  for (int round = 0; round < 5000; ++round) {
    const std::vector<char> letters = randomSelector(random);
    const std::string_view selector(letters.data(), letters.size());
    const std::string tag(1 + (random() % 70), 'T');
    const auto colons = std::ranges::count(selector, ':');
    const std::string argument = "{" + tag + "=i}";
    std::string types = "v@:";
    std::string expected = "(void)";
    for (int count = 0; const char letter : selector) {
      expected += letter;
      if (letter != ':') continue;
      types += argument;
      expected.append("(struct ").append(tag).append(")arg").append(std::to_string(++count));
      if (count < colons) expected += ' ';
    }
    ASSERT_EQ(declareMethod(selector, types), expected);
    ASSERT_EQ(declareMethod(selector, types + "i"), std::nullopt);
    ASSERT_EQ(declareMethod(std::string(selector) + ":", types), std::nullopt);
  }
}

}  // namespace
}  // namespace objc_isa
