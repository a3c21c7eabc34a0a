// The loaded classes in an order for reading.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <tuple>

#include "decoder/swift/swift_name.h"
#include "runtime-model/objc/class_index.h"

namespace objc_isa {

struct ClassRow {
  enum class State : uint8_t { Realized, Unrealized, Future, Disabled, Unreadable };

  ListedClass listed;
  Address superclass;
  State state = State::Unreadable;
  uint32_t depth = 0;
};

using NameFilter = std::function<bool(std::string_view)>;

// Part of a name, or a pattern with wildcards. Case is ignored, and the empty pattern matches all.
NameFilter matcherFor(const std::string& pattern);

inline bool hasWildcard(std::string_view pattern) { return pattern.find_first_of("*?[") != std::string_view::npos; }

using ClassFilter = std::function<bool(const ListedClass&)>;

// By name.
std::vector<ClassRow> classList(const Runtime& runtime, const ClassFilter& matches);
// Each class after its superclass, which is shown even if it does not match.
std::vector<ClassRow> classTree(const Runtime& runtime, const ClassFilter& matches);

// As they are shown, with the unnamed last.
template <class Row, class Listed>
void sortByReadableName(std::vector<Row>& rows, Listed listedOf) {
  std::deque<std::string> readable;
  // Most comparisons end at a name's first letters, which the key holds, and so touch no other memory.
  std::vector<std::tuple<uint64_t, std::string_view, Address, size_t>> keys;
  keys.reserve(rows.size());
  for (const Row& row : rows) {
    const ListedClass listed = listedOf(row);
    const std::string_view name =
        listed.name.starts_with("_Tt") ? readable.emplace_back(readableName(listed.name)) : listed.name;
    uint64_t first = 0;
    for (size_t at = 0; at < sizeof(first); ++at)
      first = (first << 8) | (at < name.size() ? static_cast<uint8_t>(name[at]) : 0);
    keys.emplace_back(name.empty() ? UINT64_MAX : first, name, listed.address, keys.size());
  }
  std::ranges::sort(keys);
  std::vector<Row> sorted;
  sorted.reserve(rows.size());
  for (const auto& key : keys) sorted.push_back(rows[std::get<3>(key)]);
  rows = std::move(sorted);
}

}  // namespace objc_isa
