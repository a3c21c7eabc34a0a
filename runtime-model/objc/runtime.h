// The Objective-C runtime of one stopped target. Each table is opened on first use and kept,
// so a Runtime must not outlive the stop that it was made for.
#pragma once

#include <memory>
#include <vector>

#include "decoder/objc/abi.h"
#include "decoder/objc/isa.h"
#include "runtime-model/objc/libobjc.h"

namespace objc_isa {

class Categories;
class ClassIndex;
class ReplacedImps;
class Selectors;
class SharedTables;
class SwiftClasses;
class Symbols;
class TaggedClasses;

class Runtime {
public:
  Runtime(const Process& process, const Abi& abi);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  const Process& process() const { return process_; }
  const Abi& abi() const { return abi_; }
  const Libobjc& libobjc() const { return libobjc_; }

  const Categories& categories() const;
  const ClassIndex& classes() const;
  const ReplacedImps& replacedImps() const;
  const Selectors& selectors() const;
  const SharedTables& sharedTables() const;
  const SwiftClasses& swiftClasses() const;
  const Symbols& symbols() const;
  const TaggedClasses& taggedClasses() const;

  // An index of this runtime, made as `Memo(runtime)` on first use.
  template <class Memo>
  Memo& memo() const {
    static const size_t kSlot = newMemoSlot();
    if (kSlot >= memos_.size()) memos_.resize(kSlot + 1);
    if (!memos_[kSlot]) memos_[kSlot] = std::make_shared<Memo>(*this);
    return *static_cast<Memo*>(memos_[kSlot].get());
  }

  Result<Record> record(Address address, uint64_t size, const char* subject) const {
    return Record(TRY(process_.bytes(address, size, subject)), abi_.wordSize);
  }
  Result<uint64_t> word(Address address, const char* subject) const {
    return TRY(record(address, abi_.wordSize, subject)).word(0);
  }
  // Without its signature.
  Result<Address> pointer(Address address, const char* subject) const {
    return abi_.strip(TRY(word(address, subject)));
  }
  // The pointers that a section such as __objc_classlist holds.
  Result<std::vector<Address>> pointersIn(const Image& image, std::string_view section, const char* subject) const;

  // What libobjc does not export.
  std::optional<Address> localSymbol(std::string_view name) const;
  Result<Address> classOf(const Isa& isa) const;
  // The shared buckets of a cache that holds nothing.
  bool isEmptyCache(Address buckets) const;
  // What a cache holds for a selector that nothing answered.
  bool isForwardingImp(Address imp) const;
  std::optional<Address> forwardingImp() const;

private:
  static size_t newMemoSlot();

  const Process& process_;
  Abi abi_;
  Libobjc libobjc_;
  std::optional<Address> emptyCache_ = libobjc_.exported("__objc_empty_cache");
  std::optional<Address> msgForward_ = libobjc_.exported("__objc_msgForward");
  std::optional<Address> indexedClasses_ = libobjc_.exported("_objc_indexed_classes");
  std::optional<Address> indexedClassCount_ = libobjc_.exported("_objc_indexed_classes_count");
  mutable std::optional<std::optional<Address>> forwardingImp_;
  mutable std::vector<std::shared_ptr<void>> memos_;
};

}  // namespace objc_isa
