#include "runtime-model/objc/runtime.h"

#include <atomic>

#include "runtime-model/objc/categories.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/local_symbols.h"
#include "runtime-model/objc/method_names.h"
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

struct RuntimeSymbols : Symbols {
  explicit RuntimeSymbols(const Runtime& runtime) : Symbols(runtime.process()) { add(methodNameProvider(runtime)); }
};

}  // namespace

Runtime::Runtime(const Process& process, const Abi& abi) : process_(process), abi_(abi), libobjc_(process) {
  if (process.mayLackWrites()) noteLibobjcWritten(*this);
}

size_t Runtime::newMemoSlot() {
  static std::atomic<size_t> count = 0;
  return count++;
}

const Categories& Runtime::categories() const { return memo<Categories>(); }
const ClassIndex& Runtime::classes() const { return memo<ClassIndex>(); }
const ReplacedImps& Runtime::replacedImps() const { return memo<ReplacedImps>(); }
const Selectors& Runtime::selectors() const { return memo<Selectors>(); }
const SharedTables& Runtime::sharedTables() const { return memo<SharedTables>(); }
const SwiftClasses& Runtime::swiftClasses() const { return memo<SwiftClasses>(); }
const Symbols& Runtime::symbols() const { return memo<RuntimeSymbols>(); }
const TaggedClasses& Runtime::taggedClasses() const { return memo<TaggedClasses>(); }

std::optional<Address> Runtime::localSymbol(std::string_view name) const {
  return libobjc_.image() != nullptr ? symbols().find(*libobjc_.image(), name) : std::nullopt;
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
  if (!indexedClasses_ || !indexedClassCount_) {
    return Fault::unsupported(Address(), kTable, "cannot be found without libobjc");
  }
  if (*isa.classIndex == 0 || *isa.classIndex >= TRY(word(*indexedClassCount_, kTable))) {
    return Fault::corrupt(*indexedClasses_, kTable, "has no class at that index");
  }
  return pointer(*indexedClasses_ + abi_.words(*isa.classIndex), kTable);
}

// With the mask in the low four bits, the symbol's own address ends in 0xf.
bool Runtime::isEmptyCache(Address buckets) const {
  return emptyCache_ && (emptyCache_->value() & abi_.cache.bucketsMask) == buckets.value();
}

bool Runtime::isForwardingImp(Address imp) const {
  if (libobjc_.image() == nullptr || !libobjc_.image()->contains(imp)) return false;
  if (const auto known = forwardingImp()) return imp == *known;
  return msgForward_ && imp < *msgForward_ && *msgForward_ - imp <= kForwardingStubReach;
}

std::optional<Address> Runtime::forwardingImp() const {
  return forwardingImp_ ? *forwardingImp_ : forwardingImp_.emplace(localSymbol(kForwardingImpSymbol));
}

}  // namespace objc_isa
