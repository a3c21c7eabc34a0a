#include "runtime-model/objc/runtime.h"

#include "runtime-model/objc/categories.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/local_symbols.h"
#include "runtime-model/objc/method_names.h"
#include "runtime-model/objc/method_tables.h"
#include "runtime-model/objc/replaced_imps.h"
#include "runtime-model/objc/selectors.h"
#include "runtime-model/objc/shared_tables.h"
#include "runtime-model/objc/swift_classes.h"
#include "runtime-model/objc/tagged_classes.h"
#include "runtime-model/objc/written_pages.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

// Without local symbols: _objc_msgForward_impcache is a jump or two, assembled just before the exported
// _objc_msgForward.
constexpr uint64_t kForwardingStubReach = 128;

template <class Part, class Argument>
const Part& opened(std::optional<Part>& part, const Argument& argument) {
  return part ? *part : part.emplace(argument);
}

}  // namespace

struct Runtime::Parts {
  std::optional<Categories> categories;
  std::optional<ClassIndex> classes;
  MethodTables methodTables;
  std::optional<ReplacedImps> replacedImps;
  std::optional<Selectors> selectors;
  std::optional<SharedTables> sharedTables;
  std::optional<SwiftClasses> swiftClasses;
  std::optional<Symbols> symbols;
  std::optional<TaggedClasses> taggedClasses;

  std::optional<Address> emptyCache, msgForward, indexedClasses, indexedClassCount;
  std::optional<std::optional<Address>> forwardingImp;
};

Runtime::Runtime(const Process& process, const Abi& abi)
    : process_(process), abi_(abi), libobjc_(process), parts_(std::make_unique<Parts>()) {
  parts_->emptyCache = libobjc_.exported("__objc_empty_cache");
  parts_->msgForward = libobjc_.exported("__objc_msgForward");
  parts_->indexedClasses = libobjc_.exported("_objc_indexed_classes");
  parts_->indexedClassCount = libobjc_.exported("_objc_indexed_classes_count");
  if (process.mayLackWrites()) noteLibobjcWritten(*this);
}

Runtime::~Runtime() = default;

const Categories& Runtime::categories() const { return opened(parts_->categories, *this); }
const ClassIndex& Runtime::classes() const { return opened(parts_->classes, *this); }
const MethodTables& Runtime::methodTables() const { return parts_->methodTables; }
const ReplacedImps& Runtime::replacedImps() const { return opened(parts_->replacedImps, *this); }
const Selectors& Runtime::selectors() const { return opened(parts_->selectors, *this); }
const SharedTables& Runtime::sharedTables() const { return opened(parts_->sharedTables, *this); }
const SwiftClasses& Runtime::swiftClasses() const { return opened(parts_->swiftClasses, *this); }
const TaggedClasses& Runtime::taggedClasses() const { return opened(parts_->taggedClasses, *this); }

const Symbols& Runtime::symbols() const {
  if (!parts_->symbols) parts_->symbols.emplace(process_).add(methodNameProvider(*this));
  return *parts_->symbols;
}

Result<std::vector<Address>> Runtime::pointersIn(const Image& image, std::string_view section,
                                                 const char* subject) const {
  const Range range = TRY(image.section(section));
  const Record words = TRY(record(range.start, range.size, subject));
  std::vector<Address> pointers(range.size / abi_.wordSize);
  for (size_t index = 0; index < pointers.size(); ++index) pointers[index] = abi_.strip(words.wordAt(index));
  return pointers;
}

Result<Address> Runtime::classOf(const Isa& isa) const {
  constexpr const char* kTable = "objc_indexed_classes";
  if (!isa.classIndex) return isa.classAddress;
  if (!parts_->indexedClasses || !parts_->indexedClassCount) {
    return Fault::unsupported(Address(), kTable, "cannot be found without libobjc");
  }
  if (*isa.classIndex == 0 || *isa.classIndex >= TRY(word(*parts_->indexedClassCount, kTable))) {
    return Fault::corrupt(*parts_->indexedClasses, kTable, "has no class at that index");
  }
  return pointer(*parts_->indexedClasses + abi_.words(*isa.classIndex), kTable);
}

// With the mask in the low four bits, the symbol's own address ends in 0xf.
bool Runtime::isEmptyCache(Address buckets) const {
  return parts_->emptyCache && (parts_->emptyCache->value() & abi_.cache.bucketsMask) == buckets.value();
}

bool Runtime::isForwardingImp(Address imp) const {
  if (libobjc_.image() == nullptr || !libobjc_.image()->contains(imp)) return false;
  if (const auto known = forwardingImp()) return imp == *known;
  return parts_->msgForward && imp < *parts_->msgForward && *parts_->msgForward - imp <= kForwardingStubReach;
}

std::optional<Address> Runtime::forwardingImp() const {
  if (libobjc_.image() == nullptr) return std::nullopt;
  if (!parts_->forwardingImp) parts_->forwardingImp = symbols().find(*libobjc_.image(), kForwardingImpSymbol);
  return *parts_->forwardingImp;
}

}  // namespace objc_isa
