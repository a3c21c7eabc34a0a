// A method list in any of its forms.
//
//   big    SEL, types, IMP               pointers, signed on arm64e
//   small  name, types, IMP              32-bit offsets, each from its own field
//
// A small name leads to a selector reference. In the shared cache it is the SEL itself, as an
// offset from the field or, later, from the selector base.
#pragma once

#include "runtime-model/objc/lists.h"
#include "runtime-model/objc/selectors.h"

namespace objc_isa {

constexpr uint32_t kMethodListFlagMask = 0xffff0003;
constexpr unsigned kBigMethodImpWord = 2;

struct Method {
  Address entry;
  std::optional<std::string_view> selector;
  std::optional<std::string_view> types;
  Address imp;
  bool isSmall = false;
  bool isUniqued = false;  // Its name is the one true SEL.
  // What a small method's entry still says, where the runtime has been given another IMP.
  std::optional<Address> originalImp;
  // A small method, in a target whose record of swizzles cannot be read.
  bool mayBeReplaced = false;
};

class MethodList {
public:
  static Result<MethodList> read(const Runtime& runtime, const ListRef& ref);

  const ListRef& ref() const { return ref_; }
  uint32_t size() const { return entries_.size(); }
  Method at(uint32_t index) const;
  // A send has no use for the types, which lie in another page.
  Method withoutTypesAt(uint32_t index) const;
  // The addresses that using an entry leads to, found without reading them. A small method's name is left out.
  Address impAt(uint32_t index) const;
  std::optional<Address> nameAt(uint32_t index) const;
  Result<Address> selectorAt(uint32_t index) const;
  // What the entry itself says, which swizzling a small method leaves as it was.
  Address compiledImpAt(uint32_t index) const;
  // The first entry for `selector`, which learns its SEL here if it did not have one.
  Result<std::optional<uint32_t>> find(Selector& selector) const;

private:
  MethodList(const Runtime& runtime, const ListRef& ref, const EntryList& entries)
      : runtime_(&runtime), ref_(ref), entries_(entries) {}

  bool holdsSels() const;
  Address storedSelector(uint32_t index) const;
  Result<std::optional<uint32_t>> findAddress(Address selector) const;
  bool mayHold(Address selector) const;
  Address relativeField(uint32_t index, unsigned offset) const;

  const Runtime* runtime_;
  ListRef ref_;
  EntryList entries_;
  std::optional<SmallNames> names_;  // Absent in a big list.
  Address selectorBase_;
  mutable uint64_t selectorBits_ = 0;
};

// In search order, with a Fault in place of each that cannot be read.
std::vector<Result<MethodList>> methodListsOf(const Class& cls);

}  // namespace objc_isa
