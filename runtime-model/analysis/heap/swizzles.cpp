#include "runtime-model/analysis/heap/swizzles.h"

#include <algorithm>
#include <map>

#include "decoder/support/lazy_index.h"
#include "runtime-model/analysis/dispatch/compiled_imps.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/replaced_imps.h"
#include "runtime-model/objc/tables/block_imps.h"
#include "runtime-model/objects/heap.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {
namespace {

class MethodAudit {
public:
  MethodAudit(const Runtime& runtime, std::vector<Swizzle>& found) : runtime_(runtime), found_(found) {}

  void audit(const Result<Class>& cls) {
    if (!cls) {
      fault_ = cls.failure();
      return;
    }
    const Rows<ListedMethod> methods = methodsOf(*cls);
    if (methods.fault) fault_ = methods.fault;
    if (std::ranges::any_of(methods.rows, [&](const ListedMethod& each) { return isAdded(each.list); }))
      listAdded(*cls, methods.rows);
    const ClassRef owner = cls->ref();
    std::unordered_map<std::string_view, Implementation> winners(methods.rows.size());
    for (const auto& [method, list] : methods.rows) {
      const Implementation each{owner, 0, method, list};
      checkImp(*cls, each);
      // The runtime calls every +load, whichever list it is in.
      if (!method.selector || (owner.isMeta && method.selector == "load")) continue;
      const auto [winner, isNew] = winners.try_emplace(*method.selector, each);
      if (!isNew && !isAdded(winner->second.list) && winner->second.method.imp != method.imp)
        found_.push_back({Swizzle::Kind::Shadowed, winner->second, method.imp, "", "the order of its lists"});
    }
  }

  bool isComplete() const { return !fault_ && uncheckedSmall_ == 0 && uncheckedBig_ == 0; }

  void addNotes(std::vector<std::string>& notes) const {
    if (fault_) notes.push_back("some methods cannot be read: " + runtime_.process().explain(*fault_));
    if (uncheckedSmall_ != 0) {
      notes.push_back(fmt::format("whether {} small methods were replaced is unknown: {}", uncheckedSmall_,
                                  runtime_.replacedImps().unavailableBecause()));
    }
    if (uncheckedBig_ != 0) {
      const Image* image = runtime_.process().imageContaining(firstUncheckedList_);
      notes.push_back(
          fmt::format("whether {} methods were replaced from within their own image is unknown: supply the "
                      "binaries with --images, such as {}",
                      uncheckedBig_, image != nullptr ? image->name() : "the shared cache"));
    }
  }

private:
  bool isAdded(const ListRef& list) const { return isAddedAtRunTime(runtime_.process(), list); }

  using Imps = std::unordered_map<std::string_view, Address>;

  // An index reads every method's name, which over a cable is dearer than a few searches by SEL.
  std::optional<Address> impIn(const Class& cls, std::string_view selector) {
    const Imps* imps = ancestors_[cls.address()].get([&](Imps& all) {
      for (const auto& [method, list] : methodsOf(cls).rows) all.emplace(method.selector.value_or(""), method.imp);
    });
    if (imps != nullptr) return imps->contains(selector) ? std::optional(imps->at(selector)) : std::nullopt;
    const auto search = MethodSearch::run(Lineage::of(cls, 1), runtime_.selectors().named(selector));
    return search.matches.empty() ? std::nullopt : std::optional(search.matches.front().method.imp);
  }

  // From the last list up, so that what each method overrides has been seen.
  void listAdded(const Class& cls, const std::vector<ListedMethod>& methods) {
    const Lineage lineage = Lineage::of(cls, kDeepestInheritance);
    if (lineage.fault) fault_ = lineage.fault;
    Imps below(methods.size());
    const auto overridden = [&](std::string_view selector) -> std::optional<Address> {
      if (const auto own = below.find(selector); own != below.end()) return own->second;
      for (const Class& ancestor : std::span(lineage.classes).subspan(1)) {
        if (const auto imp = impIn(ancestor, selector)) return imp;
      }
      return std::nullopt;
    };
    for (auto each = methods.rbegin(); each != methods.rend(); ++each) {  // NOLINT(modernize-loop-convert)
      const auto& [method, list] = *each;
      if (isAdded(list)) {
        found_.push_back({Swizzle::Kind::Added,
                          {cls.ref(), 0, method, list},
                          method.selector ? overridden(*method.selector) : std::nullopt,
                          "",
                          "its list is on the heap"});
      }
      if (method.selector) below[*method.selector] = method.imp;
    }
  }

  void checkImp(const Class& cls, const Implementation& each) {
    const CompiledImp compiled = compiledImpOf(cls, each);
    if (!compiled.isChanged && each.method.isSmall) ++uncheckedSmall_;
    if (!compiled.isChanged && !each.method.isSmall && uncheckedBig_++ == 0) firstUncheckedList_ = each.list.address;
    if (compiled.isChanged == true)
      found_.push_back({Swizzle::Kind::Replaced, each, compiled.original, "", compiled.basis});
  }

  const Runtime& runtime_;
  std::vector<Swizzle>& found_;
  std::unordered_map<Address, LazyIndex<Imps, 64>> ancestors_;
  std::optional<Fault> fault_;
  uint64_t uncheckedSmall_ = 0;
  uint64_t uncheckedBig_ = 0;
  Address firstUncheckedList_;
};

void pairExchanges(std::vector<Swizzle>& swizzles) {
  std::map<std::pair<Address, Address>, std::string_view> changes;
  for (const Swizzle& each : swizzles) {
    if (each.kind == Swizzle::Kind::Replaced && each.original)
      changes.emplace(std::pair(*each.original, each.method.method.imp), each.method.method.selector.value_or(""));
  }
  for (Swizzle& each : swizzles) {
    if (each.kind != Swizzle::Kind::Replaced || !each.original) continue;
    const auto reverse = changes.find({each.method.method.imp, *each.original});
    if (reverse == changes.end()) continue;
    each.kind = Swizzle::Kind::Exchanged;
    each.exchangedWith = reverse->second;
  }
}

// object_setClass leaves no trace. What it is given, though, is a subclass made at run time that adds no ivars.
std::optional<SwappedObject> asSwapTarget(const Class& cls) {
  const Runtime& runtime = cls.runtime();
  const bool isMadeAtRunTime = !cls.isSwift() && runtime.process().absenceAt(cls.address()) != Absence::InImage;
  if (!isMadeAtRunTime || !cls.superclass() || !layoutOf(cls).ivars.rows.empty()) return std::nullopt;
  const bool isKvo = isKvoSubclass(cls.ref().name);
  const bool hides = std::ranges::any_of(methodsOf(cls).rows,
                                         [](const ListedMethod& each) { return each.method.selector == "class"; });
  return SwappedObject{Address(), cls.ref(), refTo(runtime, cls.superclass()), isKvo, isKvo || hides};
}

void addSwappedObjects(const Runtime& runtime, const std::map<Address, SwappedObject>& targets, Swizzles& swizzles) {
  if (targets.empty()) return;
  const Heap heap(runtime);
  for (const HeapBlock& each : heap.instancesWhere([&](const auto& cls) { return targets.contains(cls.ref.address); }))
    swizzles.objects.emplace_back(targets.at(heap.classOf(each).ref.address)).address = each.address;
  std::ranges::move(gapsIn(heap), std::back_inserter(swizzles.notes));
}

}  // namespace

Swizzles findSwizzles(const Runtime& runtime, const std::function<bool(std::string_view)>& isWantedClass,
                      const std::function<bool(std::string_view)>& isWantedSelector) {
  const Process& process = runtime.process();
  const ClassListing& listing = runtime.classes().inUse();
  Swizzles swizzles;
  MethodAudit methods(runtime, swizzles.methods);
  std::map<Address, SwappedObject> swapTargets;
  uint64_t done = 0;
  for (const ListedClass& listed : listing.classes) {
    process.progress("Checking methods", done++, listing.classes.size());
    if (!isWantedClass(listed.name)) continue;
    ++swizzles.classesChecked;
    const auto cls = listed.read(runtime);
    if (cls && cls->isIdle()) continue;  // Nothing can have touched it.
    methods.audit(cls);
    if (cls && cls->isa() && !cls->isFuture()) methods.audit(Class::read(runtime, cls->isa()));
    if (const auto swap = cls && listed.image == nullptr ? asSwapTarget(*cls) : std::nullopt)
      swapTargets.emplace(listed.address, *swap);
  }
  pairExchanges(swizzles.methods);
  if (isWantedSelector) {
    swapTargets.clear();
    // One whose name is unknown may be wanted.
    std::erase_if(swizzles.methods, [&](const Swizzle& each) {
      const auto& selector = each.method.method.selector;
      return selector && !isWantedSelector(*selector);
    });
  }
  std::ranges::sort(swizzles.methods, {}, [](const Swizzle& each) {
    const Implementation& method = each.method;
    return std::tuple(each.kind, method.owner.name, method.owner.isMeta, method.method.selector, each.original);
  });
  for (Swizzle& each : swizzles.methods) {
    each.name = methodName(runtime, each.method);
    each.code = codeBehindImp(runtime, runtime.symbols().containing(each.method.method.imp));
    if (each.original) each.originalCode = runtime.symbols().containing(*each.original);
  }
  if (!listing.faults.empty())
    swizzles.notes.push_back("some classes may be missing: " + process.explain(listing.faults.front()));
  methods.addNotes(swizzles.notes);
  swizzles.isComplete = methods.isComplete() && listing.faults.empty();
  addSwappedObjects(runtime, swapTargets, swizzles);
  return swizzles;
}

}  // namespace objc_isa
