#include "decoder/objc/near_names.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "decoder/swift/swift_name.h"

namespace objc_isa {
namespace {

constexpr size_t kSuggestions = 3;
constexpr size_t kLongestCompared = 256;

char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

// Edits that ignore case, with a swap of neighbours as one. Anything past `limit` is limit + 1.
size_t distance(std::string_view from, std::string_view to, size_t limit) {
  if (std::max(from.size(), to.size()) - std::min(from.size(), to.size()) > limit || from.size() > kLongestCompared)
    return limit + 1;
  std::vector<size_t> twoBack(to.size() + 1);
  std::vector<size_t> previous(to.size() + 1);
  std::vector<size_t> row(to.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      const size_t cost = lower(from[i - 1]) == lower(to[j - 1]) ? 0 : 1;
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + cost});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        row[j] = std::min(row[j], twoBack[j - 2] + 1);
    }
    if (std::ranges::min(row) > limit) return limit + 1;
    twoBack.swap(previous);
    previous.swap(row);
  }
  return previous.back();
}

}  // namespace

std::vector<std::string> nearNames(std::string_view typed, const std::vector<std::string_view>& candidates) {
  const size_t limit = std::clamp<size_t>(typed.size() / 3, 1, 3);
  std::set<std::pair<size_t, std::string>> ranked;
  for (const std::string_view candidate : candidates) {
    std::string name = readableName(candidate);
    const std::string_view withoutModule = std::string_view(name).substr(name.rfind('.') + 1);
    const size_t edits = distance(typed, typed.find('.') == std::string_view::npos ? withoutModule : name, limit);
    if (edits <= limit && !name.empty()) ranked.emplace(edits, std::move(name));
    if (ranked.size() > kSuggestions) ranked.erase(std::prev(ranked.end()));
  }
  std::vector<std::string> names;
  names.reserve(ranked.size());
  for (const auto& [edits, name] : ranked) names.push_back(name);
  return names;
}

}  // namespace objc_isa
