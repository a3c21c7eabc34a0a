#include "runtime-model/analysis/names/methods.h"

#include <fnmatch.h>

#include <algorithm>

#include "decoder/swift/swift_name.h"
#include "runtime-model/analysis/dispatch/compiled_imps.h"
#include "runtime-model/objc/categories.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/tables/block_imps.h"

namespace objc_isa {
namespace {

// Damage can make every class share one long list.
constexpr uint64_t kMostMethodsSearched = uint64_t{1} << 25;

// fnmatch is too slow for a million names, so it sees only those that hold the pattern's longest plain run.
class Glob {
public:
  explicit Glob(std::string pattern) : pattern_(std::move(pattern)) {
    const std::string_view head = std::string_view(pattern_).substr(0, pattern_.find_first_of("[\\"));
    for (size_t at = 0, end = 0; at < head.size(); at = end + 1) {
      end = std::min(head.find_first_of("*?", at), head.size());
      if (end - at > run_.size()) run_ = head.substr(at, end - at);
    }
  }

  bool matchesAll() const { return pattern_.empty() || pattern_ == "*"; }
  bool matches(std::string_view name) const {
    const auto isLike = [](char one, char other) { return (one | 0x20) == (other | 0x20); };
    if (!run_.empty() && std::ranges::search(name, run_, isLike).empty()) return false;
    return matchesAll() || fnmatch(pattern_.c_str(), std::string(name).c_str(), FNM_CASEFOLD) == 0;
  }

private:
  std::string pattern_, run_;
};

class MethodFinder {
public:
  MethodFinder(const Runtime& runtime, const MethodPattern& pattern)
      : runtime_(runtime),
        isMeta_(pattern.isMeta),
        cls_(pattern.cls),
        category_(pattern.category),
        selector_(pattern.selector),
        whole_(pattern.whole) {}

  FoundMethods run(size_t limit) {
    const ClassListing& listing = runtime_.classes().all();
    if (!listing.faults.empty()) found_.fault = listing.faults.front();
    size_t done = 0;
    for (const ListedClass& listed : listing.classes) {
      if (++done % 1024 == 0) runtime_.process().progress("Searching classes", done, listing.classes.size());
      if (isWanted(listed.name)) note(searchClass(listed));
    }
    if (!runtime_.process().hasRun()) searchStrayCategories();

    found_.count = matches_.size();
    const auto shownEnd = matches_.begin() + static_cast<ptrdiff_t>(std::min(found_.count, limit));
    std::ranges::partial_sort(matches_, shownEnd, {}, [&](const FoundMethod& each) {
      return std::tuple(each.selector != whole_, each.selector, each.owner.name, each.owner.isMeta, each.order);
    });
    for (const FoundMethod& method : std::span(matches_.begin(), shownEnd)) show(method);
    return std::move(found_);
  }

private:
  void note(const Result<void>& searched) {
    if (!searched && !found_.fault) found_.fault = searched.failure();
  }

  void show(const FoundMethod& method) {
    const auto keyOf = [](const FoundMethod& each) {
      return std::tuple(each.owner.address, each.owner.isMeta, each.selector);
    };
    const bool isRepeat = !found_.methods.empty() && keyOf(found_.methods.back()) == keyOf(method);
    const Symbol imp{method.imp, runtime_.process().imageContaining(method.imp), {}, {}, {}};
    ShownMethod& shown =
        found_.methods.emplace_back(ShownMethod{method, codeBehindImp(runtime_, imp).image, false, {}});
    auto owner = Class::read(runtime_, method.owner.address);
    if (owner && method.owner.isMeta) owner = Class::read(runtime_, owner->isa());
    const auto list = MethodList::read(runtime_, method.list);
    if (!owner || !list) return;
    // The runtime calls every +load.
    shown.isOverridden = isRepeat && method.selector != "load";
    shown.swizzle = swizzleRemark(*owner, {owner->ref(), 0, list->at(method.index), method.list});
  }

  // A Swift class answers to its name with or without its module.
  bool isWanted(std::string_view name) const {
    if (cls_.matchesAll()) return true;
    const std::string readable = readableName(name);
    return cls_.matches(readable) || cls_.matches(std::string_view(readable).substr(readable.find('.') + 1));
  }

  Result<void> searchClass(const ListedClass& listed) {
    const Class cls = TRY(Class::read(runtime_, listed.address));
    for (const bool isMeta : {false, true}) {
      if (isMeta_ == !isMeta) continue;
      for (const Result<ListRef>& ref :
           listsOf(isMeta ? TRY(Class::read(runtime_, cls.isa())) : cls, &ListWords::methods))
        note(ref ? searchList({listed.address, listed.name, isMeta}, *ref) : ref.failure());
    }
    return {};
  }

  // In a file, those on a class of another library belong to no class that is listed.
  void searchStrayCategories() {
    for (const Image& image : runtime_.process().images()) {
      for (const Category& category : runtime_.categories().inImage(image).rows) {
        const std::string_view name = refTo(runtime_, category.cls).name;
        if (Class::read(runtime_, category.cls) || !isWanted(name)) continue;
        for (const bool isMeta : {false, true}) {
          const ListRef list = category.list(runtime_.abi(), isMeta);
          if (list.address && isMeta_ != !isMeta) note(searchList({category.cls, name, isMeta}, list));
        }
      }
    }
  }

  Result<void> searchList(const ClassRef& owner, const ListRef& ref) {
    const MethodList list = TRY(MethodList::read(runtime_, ref));
    searched_ += list.size();
    if (searched_ > kMostMethodsSearched) return Fault::corrupt(ref.address, "the method list", "is one too many");
    for (uint32_t index = 0; index < list.size(); ++index) {
      const Address selector = TRY(list.selectorAt(index));
      const std::string_view name = TRY(runtime_.process().string(selector, "a method's name"));
      if (!selector_.matches(name)) continue;
      const std::string_view category =
          ref.origin == ListRef::Origin::Base ? "" : runtime_.categories().nameOwning(ref.address);
      if (category_.matches(category))
        matches_.push_back(
            {owner, category, name, list.impAt(index), ref, index, static_cast<uint32_t>(matches_.size())});
    }
    return {};
  }

  const Runtime& runtime_;
  std::optional<bool> isMeta_;
  Glob cls_, category_, selector_;
  std::string_view whole_;
  uint64_t searched_ = 0;
  std::vector<FoundMethod> matches_;
  FoundMethods found_;
};

}  // namespace

OrError<MethodPattern> MethodPattern::parse(std::string_view text) {
  MethodPattern pattern;
  const size_t space = text.find(' ');
  if (space == std::string_view::npos && !text.starts_with("-[") && !text.starts_with("+[")) {
    pattern.whole = text;
    pattern.selector =
        text.find_first_of("*?[") == std::string_view::npos ? fmt::format("*{}*", text) : std::string(text);
    return pattern;
  }
  const size_t open = text.find_first_not_of("-+*");
  if (open > 1 || text[open] != '[' || !text.ends_with(']') || space == std::string_view::npos)
    return Error::badInput("write a pattern as part of a selector, or as -[Class selector] with * and ?");
  if (text.front() == '+' || text.front() == '-') pattern.isMeta = text.front() == '+';
  const std::string_view owner = text.substr(open + 1, space - open - 1);
  const size_t bracket = owner.ends_with(')') ? owner.find('(') : std::string_view::npos;
  pattern.cls = owner.substr(0, bracket);
  if (bracket != std::string_view::npos) pattern.category = owner.substr(bracket + 1, owner.size() - bracket - 2);
  // (*) asks for any category, and not for none.
  if (pattern.category == "*") pattern.category = "?*";
  pattern.selector = text.substr(space + 1, text.size() - space - 2);
  return pattern;
}

FoundMethods findMethods(const Runtime& runtime, const MethodPattern& pattern, size_t limit) {
  return MethodFinder(runtime, pattern).run(limit);
}

}  // namespace objc_isa
