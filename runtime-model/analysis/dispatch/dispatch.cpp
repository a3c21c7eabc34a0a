#include "runtime-model/analysis/dispatch/dispatch.h"

#include <algorithm>

#include "runtime-model/analysis/dispatch/category_methods.h"
#include "runtime-model/analysis/dispatch/mid_change.h"
#include "runtime-model/analysis/dispatch/wild_pointers.h"
#include "runtime-model/objc/class_index.h"

namespace objc_isa {
namespace {

void conclude(Prediction& prediction, Outcome outcome, std::string reason) {
  prediction.outcome = outcome;
  prediction.reason = std::move(reason);
}

// Swift registers the classes that it builds without realizing them.
bool isUnknownToRuntime(const Class& cls) {
  const Process& process = cls.runtime().process();
  if (cls.isRealized() || cls.isSwift() || cls.ref().name.empty() || process.images().size() == 0) return false;
  if (process.inSharedCache(cls.address()) || process.absenceAt(cls.address()) == Absence::InImage) return false;
  return !cls.runtime().classes().isRegistered(cls);
}

// One look-up, from the class whose cache objc_msgSend probes first.
class Lookup {
public:
  Lookup(const Class& start, Selector& known, Prediction& prediction)
      : runtime_(start.runtime()),
        process_(runtime_.process()),
        selector_(prediction.selector),
        prediction_(prediction),
        lineage_(Lineage::of(start)),
        search_(MethodSearch::run(lineage_, known, MethodSearch::Shadows::Cheap)) {
    settleSelector(known);
  }

  void run() {
    prediction_.trace.reserve(2 * lineage_.classes.size());
    if (probeAsMessenger() && enterSlowPath()) searchSlowly();
    allowForChange();
  }

private:
  const Class& start() const { return lineage_.classes.front(); }

  // A SEL that an earlier question found makes the search quick. This one may rest only on what it would have found.
  void settleSelector(const Selector& known) {
    const Address atFirst = std::exchange(selector_, known).address;
    if (!known.isPrebuilt &&
        std::ranges::none_of(search_.matches, [](const auto& each) { return each.method.isUniqued; }))
      selector_.address = runtime_.selectors().referenced(known.name);
    if (selector_.address != atFirst && (!selector_.address || !search_.faultyDepths.empty()))
      search_ = MethodSearch::run(lineage_, selector_, MethodSearch::Shadows::Cheap);
  }

  // objc_msgSend takes no lock, so a hit stands. A miss would wait for the change to end.
  void allowForChange() {
    if (prediction_.cacheHit == true && prediction_.outcome != Outcome::Crash && !prediction_.cacheDisagrees) return;
    const auto change = midChange(lineage_);
    if (!change) return;
    Prediction unknown;
    unknown.selector = selector_;
    unknown.lookupClass = prediction_.lookupClass;
    if (prediction_.winner)
      unknown.notes.push_back("as memory stands, " + methodName(runtime_, *prediction_.winner) + " would run");
    if (!prediction_.reason.empty()) unknown.notes.push_back("as memory stands, " + prediction_.reason);
    conclude(unknown, Outcome::Unknown, *change + ", so ask again once that has ended");
    prediction_ = std::move(unknown);
  }

  bool crashesAt(Address imp, std::string_view holder) {
    if (!runtime_.memo<WildPointers>().includes(imp)) return false;
    conclude(prediction_, Outcome::Crash, fmt::format("{} jumps to {}, which is unmapped", holder, imp));
    return true;
  }

  // Unmapped memory stops the runtime too. What it would make of other damage, we cannot say.
  void stopAt(const Fault& fault) {
    if (const ExternalSymbol* external = process_.externalAt(fault.address)) return leaveFor(*external, fault);
    const bool isFatal = fault.kind == Fault::Kind::Unreadable ? process_.isDamage(fault) : lineage_.isCycle;
    conclude(prediction_, isFatal ? Outcome::Crash : Outcome::Unknown, process_.explain(fault));
  }

  void leaveFor(const ExternalSymbol& external, const Fault& fault) {
    conclude(prediction_, Outcome::Unknown, "continues in " + external.label());
    prediction_.notes.push_back(process_.explain(fault));
    for (const CategoryMethod& method : categoryMethodsOn(runtime_, external, selector_.name))
      prediction_.notes.push_back(method.attachment());
  }

  // The system's libraries put categories on one another's classes.
  std::optional<std::string_view> missingSystemLibrary() const {
    const Image* root = process_.imageContaining(lineage_.classes.back().address());
    if (root == nullptr || (root != runtime_.libobjc().image() && !process_.inSharedCache(root->address())))
      return std::nullopt;
    for (const std::string_view library : process_.source().info().missingLibraries) {
      if (!lastPart(library).starts_with("libSystem.")) return library;
    }
    return std::nullopt;
  }

  CacheStep probeCache(size_t depth) {
    const Class& cls = lineage_.classes[depth];
    CacheStep step;
    step.cls = cls.ref();
    const auto cache = Cache::read(cls);
    auto probe = cache ? cache->probe(selector_) : cache.failure();
    if (cache) step.cache = *cache;
    if (probe) {
      step.probe = std::move(*probe);
    } else {
      step.fault = probe.failure();
    }
    return step;
  }

  // Probes from `depth` through any constant caches' fallbacks, and leaves `depth` at the last one.
  // Null if that ended the look-up.
  const CacheStep* probeFrom(size_t& depth) {
    while (true) {
      const auto& step = std::get<CacheStep>(prediction_.trace.emplace_back(probeCache(depth)));
      if (step.fault && process_.isDamage(*step.fault)) {
        conclude(prediction_, Outcome::Crash, process_.explain(*step.fault));
        return nullptr;
      }
      if (step.fault || step.probe.hit || !step.cache || step.cache->kind() != Cache::Kind::Constant) return &step;
      const auto fallback = lineage_.indexOf(step.cache->fallback());
      if (!fallback || *fallback <= depth) {
        stopAt(lineage_.fault.value_or(Fault::corrupt(step.cache->buckets(), "the constant cache",
                                                      "falls back on a class that is no superclass")));
        return nullptr;
      }
      depth = *fallback;
    }
  }

  // True on a miss.
  bool probeAsMessenger() {
    const CacheStep* step = probeFrom(fillDepth_);
    if (step == nullptr) return false;
    fillStep_ = prediction_.trace.size() - 1;
    if (step->fault) {
      prediction_.notes.push_back("the answer is from the method lists alone: " + process_.explain(*step->fault));
      return true;
    }
    prediction_.cacheHit = step->probe.hit;
    if (!step->probe.hit) return true;
    prediction_.slot = step->probe.visited.back().slot;
    prediction_.slotClass = step->cls;
    answerFromCache(step->probe.visited.back().imp);
    return false;
  }

  bool enterSlowPath() {
    const DispatchPolicy& policy = runtime_.abi().dispatch;
    if (policy.abortsOnUnknownClass && isUnknownToRuntime(start())) {
      conclude(prediction_, Outcome::Crash,
               "the class is in no image, so the runtime aborts: \"Attempt to use unknown class\"");
      return false;
    }
    if (lineage_.classes.back().isDisabled()) {
      conclude(prediction_, policy.disabledClassActsAsNil ? Outcome::Nil : Outcome::Unknown,
               "the class is disabled, because a weakly linked superclass is missing");
      return false;
    }
    const auto initialized = start().isInitialized();
    isInitialized_ = initialized.valueOr(false);
    if (!initialized) {
      prediction_.notes.push_back("+initialize may be pending: " + process_.explain(initialized.failure()));
    } else if (!isInitialized_) {
      prediction_.initializers = pendingInitializers(start());
      if (process_.hasRun())
        prediction_.notes.emplace_back(
            "the class is not initialized: +initialize can still change its methods and its cache");
    }
    return true;
  }

  // Each superclass's cache is asked before its lists.
  void searchSlowly() {
    for (size_t depth = fillDepth_; depth < lineage_.classes.size(); ++depth) {
      if (depth != fillDepth_ && lineage_.classes[depth].isRealized()) {
        const CacheStep* step = probeFrom(depth);
        if (step == nullptr) return;
        if (step->probe.hit) return answerFromSuperclassCache(step->probe.visited.back().imp);
      }
      if (depth >= search_.classes.size()) search_ = MethodSearch::run(lineage_, selector_);
      const SearchedClass& searched = search_.classes[depth];
      const auto match = std::ranges::lower_bound(search_.matches, depth, {}, &Implementation::depth);
      const bool found = !searched.fault && match != search_.matches.end() && match->depth == depth;
      prediction_.trace.emplace_back(ListStep{lineage_.classes[depth].ref(), searched, found});
      if (searched.fault) return stopAt(*searched.fault);
      if (found) return answerFromList(*match);
    }
    if (lineage_.fault) return stopAt(*lineage_.fault);
    answerWithoutMethod();
  }

  void setWinner(const Implementation& winner) {
    prediction_.winner = winner;
    prediction_.compiled = compiledImpOf(lineage_.classes[winner.depth], winner);
    prediction_.shadowed.assign(&winner + 1, std::to_address(search_.matches.cend()));
    if (search_.classes.size() < lineage_.classes.size()) {
      prediction_.notes.push_back(
          fmt::format("to save round trips, methods that it overrides were not looked for from {} up",
                      lineage_.classes[search_.classes.size()].ref().label()));
    }
  }

  void answerFromList(const Implementation& winner) {
    prediction_.outcome = Outcome::Method;
    prediction_.imp = winner.method.imp;
    setWinner(winner);
    if (crashesAt(winner.method.imp, "the method list")) return;
    if (!prediction_.compiled.isChanged && winner.method.isSmall)
      prediction_.notes.push_back(whySwizzleIsUnknown(runtime_, winner.method));
    const auto isRival = [&](const Implementation& other) {
      return other.depth == winner.depth && other.list.origin == ListRef::Origin::Pending &&
             process_.imageContaining(other.list.address) != process_.imageContaining(winner.list.address);
    };
    if (std::ranges::any_of(prediction_.shadowed, isRival)) {
      prediction_.notes.emplace_back(
          "categories in two images compete, and the order in which those loaded is inferred");
    }
    predictSlot();
  }

  void answerFromCache(Address imp) {
    prediction_.outcome = Outcome::Method;
    prediction_.imp = imp;
    const auto listed = search_.winnerFrom();
    const bool isFatal = crashesAt(imp, "the cache");
    if (listed && *listed != nullptr && (*listed)->method.imp == imp) return setWinner(**listed);
    if (isFatal) return listed ? disagree(*listed) : void();

    // Without libobjc, or its symbols, only the lists can say that an IMP is the forwarding one.
    const Libobjc& libobjc = runtime_.libobjc();
    const bool hasLibobjc =
        libobjc.header() != nullptr &&
        (!libobjc.image()->contains(imp) || runtime_.forwardingImp() || libobjc.exported("__objc_msgForward"));
    const bool listsHaveNone = listed && *listed == nullptr;
    const bool forwards = hasLibobjc ? runtime_.isForwardingImp(imp) : listsHaveNone;
    if (forwards) prediction_.outcome = Outcome::Forward;
    if (listed) {
      if (!forwards || !(listsHaveNone || isNeverInherited(selector_.name))) disagree(*listed);
    } else if (hasLibobjc) {
      prediction_.notes.push_back("the cached IMP could not be checked against the lists: " +
                                  process_.explain(listed.failure()));
    } else {
      conclude(prediction_, Outcome::Unknown,
               "the cached IMP may be a method or forwarding: " + process_.explain(listed.failure()));
    }
  }

  void disagree(const Implementation* listed) {
    prediction_.cacheDisagrees = true;
    if (listed != nullptr) prediction_.overruled = *listed;
    if (listed != nullptr && listed->method.mayBeReplaced && prediction_.outcome != Outcome::Crash) {
      prediction_.notes.emplace_back("the method was probably swizzled: a small method's list does not change");
    }
  }

  // A forwarding entry there ends the search, but the resolver is still asked.
  void answerFromSuperclassCache(Address imp) {
    answerFromCache(imp);
    if (prediction_.outcome == Outcome::Forward) return answerWithoutMethod();
    if (prediction_.outcome == Outcome::Method) predictSlot();
  }

  void answerWithoutMethod() {
    if (const auto library = process_.hasRun() ? std::nullopt : missingSystemLibrary()) {
      return conclude(prediction_, Outcome::Unknown,
                      fmt::format("no method here, but a category in {} may have one: supply it with --images",
                                  lastPart(*library)));
    }
    if (start().isMeta() && selector_.name == "initialize" && !lineage_.classes.back().isRealized()) {
      return conclude(prediction_, Outcome::Unknown,
                      "realizing the root class gives it an empty +initialize in libobjc");
    }
    auto resolvers = resolversOf(start());
    if (!resolvers)
      return conclude(prediction_, Outcome::Unknown,
                      "no method, but a resolver may add one: " + process_.explain(resolvers.failure()));
    prediction_.resolvers = std::move(*resolvers);
    prediction_.imp.reset();
    if (!prediction_.resolvers.empty()) {
      prediction_.outcome = Outcome::Resolver;
      if (!prediction_.cacheHit)
        conclude(prediction_, Outcome::Unknown, "no method, and whether forwarding is cached already cannot be told");
      return;
    }
    prediction_.outcome = Outcome::Forward;
    prediction_.imp = runtime_.forwardingImp();
    // Looking for a metaclass's resolvers puts them into this same cache first.
    if (!start().isMeta()) predictSlot();
  }

  void predictSlot() {
    const auto& step = std::get<CacheStep>(prediction_.trace[fillStep_]);
    if (!isInitialized_ || step.fault || !step.cache || !selector_.address) return;
    if (const auto insertion = step.cache->insertion(selector_.address, step.probe)) {
      prediction_.slot = insertion->slot;
      prediction_.slotClass = step.cls;
      prediction_.newCapacity = insertion->newCapacity;
    }
  }

  const Runtime& runtime_;
  const Process& process_;
  Selector& selector_;
  Prediction& prediction_;
  const Lineage lineage_;
  MethodSearch search_;
  // The first class without a constant cache, where the answer will be cached, and its place in the trace.
  size_t fillDepth_ = 0;
  size_t fillStep_ = 0;
  bool isInitialized_ = false;
};

// A super send checks nothing about its receiver, not even for nil.
std::optional<Class> superStart(const Runtime& runtime, const Class& caller, Prediction& prediction) {
  if (!caller.superclass()) {
    conclude(prediction, Outcome::Crash, caller.ref().label() + " has no superclass for the search to start in");
    return std::nullopt;
  }
  const auto start = Class::read(runtime, caller.superclass());
  if (start) return *start;
  const Process& process = runtime.process();
  const ExternalSymbol* external = process.externalAt(caller.superclass());
  conclude(prediction, external == nullptr && process.isDamage(start.failure()) ? Outcome::Crash : Outcome::Unknown,
           external != nullptr ? "continues in " + external->label() : process.explain(start.failure()));
  return std::nullopt;
}

std::optional<Class> ordinaryStart(const Identity& receiver, Prediction& prediction) {
  if (receiver.cls) {
    if (!receiver.reason.empty()) prediction.notes.push_back("the receiver is suspect: " + receiver.reason);
  } else if (receiver.kind == ObjectKind::Nil) {
    conclude(prediction, Outcome::Nil, "a message to nil returns zero and runs nothing");
    prediction.cacheHit = false;
  } else if (receiver.kind == ObjectKind::Freed || receiver.kind == ObjectKind::Invalid) {
    conclude(prediction, Outcome::Crash, fmt::format("the receiver is {}: {}", describe(receiver), receiver.reason));
  } else {
    conclude(prediction, Outcome::Unknown, receiver.reason);
  }
  return receiver.cls;
}

std::optional<ClassRef> classReturned(const Send& send, const Prediction& prediction) {
  if (send.selector != "class" || prediction.outcome != Outcome::Method || !prediction.winner) return std::nullopt;
  const ClassRef& ownerRef = prediction.winner->owner;
  const std::optional<Class>& answer = ownerRef.isMeta ? send.receiver.self : send.receiver.cls;
  if (!answer) return std::nullopt;
  const auto owner = Class::read(answer->runtime(), ownerRef.address);
  const Implementation* next = prediction.shadowed.empty() ? nullptr : prediction.shadowed.data();
  return owner && isRootsOwn(*owner, *prediction.winner, next) ? std::optional(answer->ref()) : std::nullopt;
}

}  // namespace

Prediction predict(const Runtime& runtime, const Send& send) {
  Prediction prediction;
  Selector& known = runtime.selectors().named(send.selector);
  prediction.selector = known;
  const auto start =
      send.superOf ? superStart(runtime, *send.superOf, prediction) : ordinaryStart(send.receiver, prediction);
  if (start) {
    prediction.lookupClass = start->ref();
    Lookup(*start, known, prediction).run();
    prediction.returnsClass = classReturned(send, prediction);
  } else if (!known.isPrebuilt) {
    prediction.selector.address = Address();
  }
  return prediction;
}

}  // namespace objc_isa
