#include "runtime-model/analysis/classes/class_tree.h"

#include <fnmatch.h>

#include <algorithm>

#include "decoder/support/word_map.h"
#include "decoder/swift/swift_name.h"

namespace objc_isa {
namespace {

constexpr size_t kNone = SIZE_MAX;

ClassRow::State stateOf(const Class& cls) {
  if (cls.isFuture()) return ClassRow::State::Future;
  if (cls.isDisabled()) return ClassRow::State::Disabled;
  return cls.isRealized() ? ClassRow::State::Realized : ClassRow::State::Unrealized;
}

ClassRow rowOf(const Runtime& runtime, const ListedClass& listed) {
  if (listed.idleSuperclass) return {listed, listed.idleSuperclass, ClassRow::State::Unrealized};
  const auto cls = Class::read(runtime, listed.address);
  return {listed, cls ? cls->superclass() : Address(), cls ? stateOf(*cls) : ClassRow::State::Unreadable};
}

std::vector<size_t> parentsOf(const std::vector<ClassRow>& rows) {
  WordMap<size_t> indexes(rows.size());
  for (size_t index = 0; const ClassRow& row : rows) indexes.add(row.listed.address.value(), index++);
  std::vector<size_t> parents(rows.size(), kNone);
  for (size_t index = 0; index < rows.size(); ++index) {
    if (const size_t* parent = indexes.find(rows[index].superclass.value())) parents[index] = *parent;
  }
  return parents;
}

}  // namespace

NameFilter matcherFor(const std::string& pattern) {
  if (pattern.empty()) return [](std::string_view) { return true; };
  return [pattern, glob = hasWildcard(pattern) ? pattern : "*" + pattern + "*"](std::string_view name) {
    const std::string readable = readableName(name);
    // As it is shown, Box<[Int]?> is full of wildcards.
    return fnmatch(glob.c_str(), readable.c_str(), FNM_CASEFOLD) == 0 ||
           (readable.find('<') != std::string::npos && withSugar(readable).find(pattern) != std::string::npos);
  };
}

std::vector<ClassRow> classList(const Runtime& runtime, const ClassFilter& matches) {
  std::vector<ClassRow> rows;
  rows.reserve(runtime.classes().all().classes.size());
  for (const ListedClass& listed : runtime.classes().all().classes) {
    if (!matches(listed)) continue;
    rows.push_back(rowOf(runtime, listed));
  }
  sortByReadableName(rows, [](const ClassRow& row) { return row.listed; });
  return rows;
}

std::vector<ClassRow> classTree(const Runtime& runtime, const ClassFilter& matches) {
  const std::vector<ClassRow> rows = classList(runtime, [](const ListedClass&) { return true; });
  const std::vector<size_t> parents = parentsOf(rows);
  std::vector<bool> wanted(rows.size());
  std::vector<std::vector<size_t>> children(rows.size());
  for (size_t index = rows.size(); index-- > 0;) {
    if (parents[index] != kNone) children[parents[index]].push_back(index);
    if (!matches(rows[index].listed)) continue;
    for (size_t up = index; up != kNone && !wanted[up]; up = parents[up]) wanted[up] = true;
  }

  std::vector<ClassRow> tree;
  const auto addFrom = [&](size_t root) {
    for (std::vector<std::pair<size_t, uint32_t>> pending{{root, 0}}; !pending.empty();) {
      const auto [index, depth] = pending.back();
      pending.pop_back();
      if (!wanted[index]) continue;
      wanted[index] = false;
      tree.emplace_back(rows[index]).depth = depth;
      for (const size_t child : children[index]) pending.emplace_back(child, depth + 1);
    }
  };
  for (size_t index = 0; index < rows.size(); ++index) {
    if (parents[index] == kNone) addFrom(index);
  }
  // What is left hangs from a cycle.
  for (size_t index = 0; index < rows.size(); ++index) addFrom(index);
  return tree;
}

}  // namespace objc_isa
