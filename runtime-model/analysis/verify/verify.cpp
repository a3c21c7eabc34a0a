#include "runtime-model/analysis/verify/verify.h"

#include <algorithm>
#include <map>

#include "runtime-model/analysis/dispatch/mid_change.h"
#include "runtime-model/analysis/verify/class_rules.h"

namespace objc_isa {
namespace {

constexpr size_t kReasonsKept = 5;
// Besides the data pointer: three flags, and the top byte, which holds a flag and memory tags.
constexpr uint64_t kSpareBits = 0xff00000000000007;

// Its links are filled in when its image loads, or when Swift first needs it.
bool isUnlinked(const Class& cls) { return cls.isFuture() || (cls.awaitsSwift() && !cls.superclass()); }

// objc_duplicateClass, which makes every zombie class, shares the original's metaclass.
bool isDuplicateOf(const Class& cls, Address original) {
  const auto header = ObjcClass::read(cls.runtime(), original);
  return header && header->isa == cls.isa() && cls.runtime().process().absenceAt(cls.address()) != Absence::InImage;
}

bool isMetaclass(const Runtime& runtime, Address address) {
  if (const ExternalSymbol* external = runtime.process().externalAt(address)) return external->isMetaclass;
  const auto cls = Class::read(runtime, address);
  return cls && cls->isMeta();
}

bool isRootMetaclass(const Runtime& runtime, Address address) {
  const auto cls = Class::read(runtime, address);
  return cls && cls->isMeta() && cls->isRoot();
}

}  // namespace

std::vector<Problem> Verification::causesFirst() const {
  constexpr std::array<std::string_view, 9> kCauses{"class-tables-readable",
                                                    "class-readable",
                                                    "bits-sane",
                                                    "isa-is-metaclass",
                                                    "no-superclass-cycle",
                                                    "root-superclass-is-nil",
                                                    "superclass-is-class",
                                                    "root-metaclass-isa-is-itself",
                                                    "root-metaclass-superclass-is-root-class"};
  std::multimap<ptrdiff_t, const Problem*> ranked;
  for (const Problem& problem : problems)
    ranked.emplace(std::ranges::find(kCauses, problem.rule) - kCauses.begin(), &problem);
  std::vector<Problem> ordered;
  ordered.reserve(ranked.size());
  for (const auto& [rank, problem] : ranked) ordered.push_back(*problem);
  return ordered;
}

std::string Verifier::label(Address cls) const { return cls ? refTo(runtime_, cls).label() : "nil"; }

void Verifier::report(const ClassRef& cls, Link link, std::string_view rule, std::string message) {
  const auto bytes = runtime_.process().bytes(cls.address, ObjcClassOffsets(runtime_.abi()).size, "");
  result_.problems.push_back({cls, link, rule, std::move(message), bytes.valueOr({})});
}

void Verifier::skip(const Fault& fault) {
  isIncomplete_ = true;
  if (skipped_.size() == kReasonsKept || std::ranges::find(skipped_, fault.address) != skipped_.end()) return;
  skipped_.push_back(fault.address);
  result_.unchecked.push_back("not checked: " + runtime_.process().explain(fault));
}

void Verifier::keep(const Class& cls, Link link, std::string_view rule, const Result<Verdict>& verdict) {
  if (!verdict) return reportOrSkip(cls.ref(), link, rule, verdict.failure());
  if (const Verdict& problem = *verdict) report(problem->cls, problem->link, problem->rule, problem->message);
}

Verification Verifier::settledResult() const {
  Verification settled = result_;
  if (!settled.problems.empty()) settled.change = midChange(runtime_);
  if (settled.change) settled.unsettled = std::exchange(settled.problems, {});
  return settled;
}

void Verifier::reportOrSkip(const ClassRef& cls, Link link, std::string_view rule, const Fault& fault) {
  if (runtime_.process().isDamage(fault)) return report(cls, link, rule, runtime_.process().explain(fault));
  skip(fault);
}

void Verifier::checkItself(const ObjcClass& header, const Result<Class>& cls) {
  const Abi& abi = runtime_.abi();
  const auto name = cls ? cls->name() : cls.failure();
  if (!name) reportOrSkip({header.address, "", cls && cls->isMeta()}, Link::Bits, "bits-sane", name.failure());
  if (!cls) return;

  if (!abi.signsPointers && (header.bits & ~(abi.classes.dataMask | kSpareBits)) != 0) {
    report(cls->ref(), Link::Bits, "bits-sane",
           fmt::format("its bits, {:#x}, have flags that do not exist", header.bits));
  } else if ((header.bits & abi.classes.rwPointerBit) != 0 && !cls->rw().address) {
    report(cls->ref(), Link::Bits, "bits-sane", "its bits are marked as leading to a class_rw_t, but do not");
  }
  keep(*cls, Link::Cache, "cache-readable", verifyCache(*cls));
  keep(*cls, Link::Bits, "methods-readable", verifyMethods(*cls));
}

std::optional<Class> Verifier::checkMetaclass(const Class& cls) {
  constexpr std::string_view kRule = "isa-is-metaclass";
  const auto header = ObjcClass::read(runtime_, cls.isa());
  if (!header) {
    reportOrSkip(cls.ref(), Link::Isa, kRule, header.failure());
    return std::nullopt;
  }
  // Only a class made at run time may share another's metaclass, as objc_duplicateClass's do.
  const auto other = Class::read(runtime_, *header);
  if (other) {
    const bool sharesName = cls.ro().name && other->ro().name == cls.ro().name && !cls.isSwift();
    const std::string_view name = sharesName ? "" : cls.ref().name;
    const bool isAnothers = !name.empty() && !other->ref().name.empty() && other->ref().name != name &&
                            runtime_.process().absenceAt(cls.address()) == Absence::InImage;
    if (!other->isMeta() || isAnothers) {
      report(cls.ref(), Link::Isa, kRule, fmt::format("its isa is {}, not its own metaclass", other->ref().label()));
      return std::nullopt;
    }
  }
  checkItself(*header, other);
  return other ? std::optional(*other) : std::nullopt;
}

std::optional<ObjcClass> Verifier::checkSuperclass(const Class& cls) {
  if (cls.isRoot() != !cls.superclass()) {
    report(cls.ref(), Link::Superclass, "root-superclass-is-nil",
           cls.isRoot() ? fmt::format("it is a root class, but its superclass is {}", label(cls.superclass()))
                        : "its superclass is nil, but it is not a root class");
    return std::nullopt;
  }
  if (cls.isRoot()) return std::nullopt;
  constexpr std::string_view kRule = "superclass-is-class";
  const ExternalSymbol* external = runtime_.process().externalAt(cls.superclass());
  const auto header = ObjcClass::read(runtime_, cls.superclass());
  const auto superclass = header ? Class::read(runtime_, *header) : header.failure();
  if (external != nullptr ? external->isMetaclass : superclass && superclass->isMeta()) {
    report(cls.ref(), Link::Superclass, kRule,
           fmt::format("its superclass is a metaclass, {}", label(cls.superclass())));
    return std::nullopt;
  }
  // A superclass with a metaclass is a class, and its own damage is reported there.
  if (header && isMetaclass(runtime_, header->isa)) return *header;
  if (!superclass && external == nullptr) reportOrSkip(cls.ref(), Link::Superclass, kRule, superclass.failure());
  return std::nullopt;
}

// Remembers each answer, so that checking every class walks each link once.
Address Verifier::rootMetaclassOf(const Class& cls) {
  // Most classes have no subclass, and need no entry of their own.
  if (const auto known = roots_.find(cls.superclass()); known != roots_.end() && !cls.isRoot())
    return known->second.metaclass;
  std::vector<Root*> path;
  Address metaclass;
  for (Result<ObjcClass> current = cls.header(); current; current = ObjcClass::read(runtime_, current->superclass)) {
    const auto [entry, isNew] = roots_.try_emplace(current->address, Root{Address(), true});
    if (!isNew) {
      metaclass = entry->second.metaclass;
      if (entry->second.isVisiting) {
        report(refTo(runtime_, current->address), Link::Superclass, "no-superclass-cycle",
               fmt::format("its superclass, {}, leads back to it", label(current->superclass)));
      }
      break;
    }
    path.push_back(&entry->second);
    // The flag decides, so that a root given a superclass does not put all below it in the wrong.
    if (const auto root = Class::read(runtime_, *current); root && root->isRoot()) {
      if (isRootMetaclass(runtime_, root->isa())) metaclass = root->isa();
      break;
    }
  }
  for (Root* root : path) *root = {metaclass, false};
  return metaclass;
}

void Verifier::checkMetaclassLinks(const Class& cls, const Class& metaclass) {
  const Address rootMetaclass = rootMetaclassOf(cls);
  const bool hasOtherIsa = rootMetaclass && metaclass.isa() != rootMetaclass;
  if (hasOtherIsa && cls.superclass() && isRootMetaclass(runtime_, metaclass.isa())) {
    skip(Fault::unsupported(metaclass.address(), "the metaclass",
                            "has another root's metaclass as its isa, as class_setSuperclass between roots leaves it"));
  } else if (hasOtherIsa) {
    report(metaclass.ref(), Link::Isa,
           cls.superclass() ? "metaclass-isa-is-root-metaclass" : "root-metaclass-isa-is-itself",
           fmt::format("its isa is {}, not the root metaclass, {}", label(metaclass.isa()), label(rootMetaclass)));
  }
  const auto superclass = checkSuperclass(cls);
  if (superclass && metaclass.superclass() != superclass->isa) {
    report(metaclass.ref(), Link::Superclass, "metaclass-superclass-is-parallel",
           fmt::format("its superclass is {}, but its class's superclass has the metaclass {}",
                       label(metaclass.superclass()), label(superclass->isa)));
  }
  if (cls.isRoot() && metaclass.superclass() != cls.address() && !isDuplicateOf(cls, metaclass.superclass())) {
    report(
        metaclass.ref(), Link::Superclass, "root-metaclass-superclass-is-root-class",
        fmt::format("its superclass is {}, not the root class, {}", label(metaclass.superclass()), cls.ref().label()));
  }
}

void Verifier::checkPair(Address address) {
  if (runtime_.process().externalAt(address) != nullptr) return;
  isIncomplete_ = false;
  const auto header = ObjcClass::read(runtime_, address);
  if (!header) reportOrSkip({address, "", false}, Link::Bits, "class-readable", header.failure());
  const auto cls = header ? Class::read(runtime_, *header) : header.failure();
  if (header) checkItself(*header, cls);
  if (cls && cls->isMeta()) {
    report(cls->ref(), Link::Bits, "bits-sane",
           "it stands where a class should, but its flags say that it is a metaclass");
  } else if (cls && !cls->isDisabled() && !isUnlinked(*cls)) {
    if (const auto metaclass = checkMetaclass(*cls)) {
      checkMetaclassLinks(*cls, *metaclass);
    } else {
      rootMetaclassOf(*cls);
      checkSuperclass(*cls);
    }
  }
  ++result_.checked;
  if (isIncomplete_) ++result_.incomplete;
}

void Verifier::checkLineage(Address cls) {
  for (std::unordered_set<Address> seen; cls && seen.insert(cls).second;) {
    const size_t problems = result_.problems.size();
    checkPair(cls);
    // What a bad link leads to is not a class, and has nothing more to tell.
    const bool leadsNowhere =
        std::ranges::any_of(std::span(result_.problems).subspan(problems),
                            [](const Problem& problem) { return problem.rule == "superclass-is-class"; });
    const auto header = ObjcClass::read(runtime_, cls);
    cls = header && !leadsNowhere ? header->superclass : Address();
  }
}

}  // namespace objc_isa
