#include "commands/framework/shell_words.h"

#include <algorithm>

namespace objc_isa {
namespace {

constexpr std::string_view kSpaces = " \t\r";

// Takes what lies between a pair of quotes off `rest`, which starts after the first.
bool takeQuoted(char quote, std::string_view& rest, std::string& word) {
  while (!rest.empty() && rest.front() != quote) {
    const bool isEscape = quote == '"' && rest.size() > 1 && rest[0] == '\\' &&
                          std::string_view("\"\\$`").find(rest[1]) != std::string_view::npos;
    rest.remove_prefix(isEscape ? 1 : 0);
    word += rest.front();
    rest.remove_prefix(1);
  }
  if (rest.empty()) return false;
  rest.remove_prefix(1);
  return true;
}

bool isPlain(char letter) { return letter > '\'' && letter != '\\'; }

}  // namespace

OrError<std::vector<std::string>> splitShellWords(std::string_view line) {
  std::vector<std::string> words;
  words.reserve(4);
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(kSpaces), line.size()));
    if (line.empty() || line.front() == '#') return words;
    const auto plain = static_cast<size_t>(std::ranges::find_if_not(line, isPlain) - line.begin());
    std::string& word = words.emplace_back(line.substr(0, plain));
    line.remove_prefix(plain);
    while (!line.empty() && kSpaces.find(line.front()) == std::string_view::npos) {
      const char letter = line.front();
      line.remove_prefix(1);
      if (letter == '\'' || letter == '"') {
        if (!takeQuoted(letter, line, word)) return Error::badInput("a {} quote is not closed", letter);
      } else if (letter == '\\' && !line.empty()) {
        word += line.front();
        line.remove_prefix(1);
      } else {
        word += letter;
      }
    }
  }
}

std::filesystem::path expandHome(std::string_view path) {
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe): never set by us.
  return home != nullptr && path.starts_with("~/") ? std::filesystem::path(home) / path.substr(2)
                                                   : std::filesystem::path(path);
}

}  // namespace objc_isa
