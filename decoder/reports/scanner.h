// Reads text in which any space may have become a line break, an indent or padding.
#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "decoder/support/number.h"

namespace objc_isa::crash {

using Phrases = std::initializer_list<std::string_view>;

constexpr size_t kNowhere = std::string_view::npos;

constexpr bool isBlank(char letter) { return static_cast<unsigned char>(letter) <= ' '; }
constexpr bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }
constexpr bool isHexDigit(char letter) { return isDigit(letter) || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'f'); }
constexpr bool isWordLetter(char letter) {
  return isDigit(letter) || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}
constexpr bool isCapital(char letter) { return letter >= 'A' && letter <= 'Z'; }

// A report is searched for dozens of phrases, so this is most of the time that one takes.
size_t findText(std::string_view text, std::string_view part, size_t from = 0);

inline bool has(std::string_view text, std::string_view part) { return findText(text, part) != kNowhere; }

inline bool hasAny(std::string_view text, Phrases parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return has(text, part); });
}

inline bool startsWithAny(std::string_view name, Phrases prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

template <class Test>
std::string_view leading(std::string_view text, Test test) {
  return text.substr(0, static_cast<size_t>(std::ranges::find_if_not(text, test) - text.begin()));
}

template <class Test>
std::string_view trailing(std::string_view text, Test test) {
  return text.substr(static_cast<size_t>(text.rend() - std::find_if_not(text.rbegin(), text.rend(), test)));
}

inline std::string_view trimmed(std::string_view text) {
  text.remove_prefix(leading(text, isBlank).size());
  text.remove_suffix(trailing(text, isBlank).size());
  return text;
}

class Scanner {
public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool atEnd() const { return rest_.empty(); }
  Scanner within(size_t size) const { return Scanner(rest_.substr(0, size)); }

  // A space in `phrase` stands for any amount of blank, or none. Nothing is consumed on failure.
  bool take(std::string_view phrase) {
    Scanner next = *this;
    next.skipBlanks();
    for (const char letter : phrase) {
      if (letter == ' ') {
        next.skipBlanks();
      } else if (next.rest_.starts_with(letter)) {
        next.rest_.remove_prefix(1);
      } else {
        return false;
      }
    }
    *this = next;
    return true;
  }

  // Moves to just after the next `phrase`, and gives the text that came before it.
  std::optional<std::string_view> seek(std::string_view phrase) {
    const std::string_view first = phrase.substr(0, phrase.find(' '));
    for (size_t at = findText(rest_, first); at != kNowhere; at = findText(rest_, first, at + 1)) {
      if (Scanner next(rest_.substr(at)); next.take(phrase)) {
        const std::string_view before = rest_.substr(0, at);
        *this = next;
        return before;
      }
    }
    return std::nullopt;
  }

  template <class Test>
  std::string_view run(Test test) {
    skipBlanks();
    const std::string_view taken = leading(rest_, test);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view word() {
    return run([](char letter) { return !isBlank(letter); });
  }
  std::string_view line() {
    return trimmed(run([](char letter) { return letter != '\n'; }));
  }
  std::optional<uint64_t> decimal() { return parseDigits(run(isDigit)); }
  // Digits that run into the end of the text may have been cut, unless there are all 16.
  std::optional<uint64_t> hex() {
    const std::string_view digits = take("0x") ? run(isHexDigit) : "";
    return digits.size() < 16 && atEnd() ? std::nullopt : parseDigits(digits, 16);
  }
  // For the number that ends a message, which is often pasted with nothing after it.
  std::optional<uint64_t> lastAddress() {
    const auto address = take("0x") ? parseDigits(run(isHexDigit), 16) : std::nullopt;
    return address && atEnd() && (*address % 8 != 0 || (*address >> 32) == 0) && (*address >> 60) == 0 ? std::nullopt
                                                                                                       : address;
  }

private:
  void skipBlanks() { rest_.remove_prefix(leading(rest_, isBlank).size()); }

  std::string_view rest_;
};

// A Scanner just after the first of `phrases` that the text has.
inline std::optional<Scanner> afterAny(std::string_view text, Phrases phrases) {
  Scanner scanner(text);
  const bool isFound = std::ranges::any_of(phrases, [&](auto phrase) { return scanner.seek(phrase).has_value(); });
  return isFound ? std::optional(scanner) : std::nullopt;
}

inline std::optional<Scanner> after(std::string_view text, std::string_view phrase) { return afterAny(text, {phrase}); }

}  // namespace objc_isa::crash
