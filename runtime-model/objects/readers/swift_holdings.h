// Finds the references in Swift's values. Boxes and closures' contexts have no class, so what they hold counts as
// held by the object that leads to them. A collection's buffer is an object of its own.
#pragma once

#include <unordered_set>

#include "runtime-model/objects/readers/object_reader.h"
#include "runtime-model/swift/storage.h"

namespace objc_isa {

class SwiftHoldings {
public:
  // With `names`, each reference adds its path there: "slot.node", "onDone → closure #1 in Feed.load()".
  SwiftHoldings(swift::Layouts& layouts, Holdings& holdings, std::vector<std::string>* names = nullptr)
      : layouts_(layouts), holdings_(holdings), names_(names) {}

  // What cannot be read or laid out is added as opaque. `as` gives each reference its kind and position.
  void add(const swift::Layout& layout, Address address, const Reference& as, std::string_view name = {});
  // Why the first of those could not.
  const Result<void>& result() const { return result_; }

private:
  // A box of a known type, or else anything that Swift counts.
  struct Pending {
    Address slot;
    Address target;
    const swift::Layout* boxed = nullptr;
    std::string path;
    Address closure;
  };

  void walkClosure(Address address, Bytes bytes);
  void walkAt(const swift::Layout& layout, Address address);
  void walk(const swift::Layout& layout, Address address, Bytes bytes);
  Result<void> tryWalk(const swift::Layout& layout, Address address, Bytes bytes);
  Result<void> walkEnum(const swift::Layout& layout, Address address, Bytes bytes);
  Result<void> walkExistential(Address address, Bytes bytes);
  Result<void> open(const Pending& pending);
  void refer(Ownership ownership, Address slot, uint64_t word);
  void defer(Address slot, uint64_t word, const swift::Layout* boxed);
  void giveUp(Range range, const Fault& fault);
  void extendPath(std::string_view separator, std::string_view step);

  swift::Layouts& layouts_;
  Holdings& holdings_;
  std::vector<std::string>* names_;
  Reference as_;
  std::string path_;
  std::vector<Pending> pending_;
  std::optional<std::unordered_set<Address>> opened_;
  unsigned depth_ = 0;
  Result<void> result_;
};

// A block that Swift made from a closure has that closure for its only capture. False for any other block.
bool addSwiftBlockHoldings(const Runtime& runtime, Address block, Holdings& holdings,
                           std::vector<std::string>* names = nullptr);

}  // namespace objc_isa
