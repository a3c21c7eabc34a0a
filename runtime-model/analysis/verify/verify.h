// The invariants of the class graph. Memory that the target lacks is "unchecked", never a problem.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "runtime-model/analysis/verify/problem.h"

namespace objc_isa {

struct Verification {
  std::vector<Problem> problems;
  size_t checked = 0;
  size_t incomplete = 0;               // Classes of which some part could not be checked.
  std::vector<std::string> unchecked;  // The first few reasons.
  // Where the runtime is in mid-change: what it is doing, and what would otherwise be problems.
  std::optional<std::string> change;
  std::vector<Problem> unsettled;

  // A class that is not itself comes before the links that this puts in the wrong.
  std::vector<Problem> causesFirst() const;
};

class Verifier {
public:
  explicit Verifier(const Runtime& runtime) : runtime_(runtime) {}

  // A class together with its metaclass.
  void checkPair(Address address);
  // That, and the same for each superclass.
  void checkLineage(Address cls);

  // One of the tables that list the classes, which could not be read.
  void checkTable(const Fault& fault) {
    reportOrSkip({fault.address, "", false}, Link::Bits, "class-tables-readable", fault);
  }

  // As memory stands, which is what a thread that crashed in mid-change met.
  const Verification& result() const { return result_; }
  // With nothing counted as a problem that a change in progress could explain.
  Verification settledResult() const;

private:
  struct Root {
    Address metaclass;  // Nil where the root cannot be reached or is broken itself.
    bool isVisiting = false;
  };

  void checkItself(const ObjcClass& header, const Result<Class>& cls);
  std::optional<Class> checkMetaclass(const Class& cls);
  std::optional<ObjcClass> checkSuperclass(const Class& cls);
  void checkMetaclassLinks(const Class& cls, const Class& metaclass);
  Address rootMetaclassOf(const Class& cls);

  void report(const ClassRef& cls, Link link, std::string_view rule, std::string message);
  void reportOrSkip(const ClassRef& cls, Link link, std::string_view rule, const Fault& fault);
  void keep(const Class& cls, Link link, std::string_view rule, const Result<Verdict>& verdict);
  void skip(const Fault& fault);
  std::string label(Address cls) const;

  const Runtime& runtime_;
  Verification result_;
  std::vector<Address> skipped_;
  bool isIncomplete_ = false;
  std::unordered_map<Address, Root> roots_;
};

}  // namespace objc_isa
