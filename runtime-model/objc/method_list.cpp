#include "runtime-model/objc/method_list.h"

#include <numeric>

#include "runtime-model/objc/replaced_imps.h"
#include "runtime-model/objc/shared_tables.h"

namespace objc_isa {
namespace {

constexpr uint32_t kSmall = 0x80000000;
constexpr uint32_t kDirectSelectors = 0x40000000;
constexpr uint32_t kTypesFromBase = 0x20000000;
// Either bit: the runtime or dyld has replaced each name with the one true SEL.
constexpr uint32_t kFixedUp = 3;
constexpr uint32_t kSortedBySel = 2;
constexpr unsigned kSmallEntrySize = 12;

// Nearly always it lies in one chunk, and a dump asks a million times.
inline std::optional<std::string_view> textAt(const Process& process, Address address) {
  const std::string_view lent = asText(clamp(process.readSome(address), 0, kMaxStringLength));
  if (const size_t size = lent.find('\0'); size != std::string_view::npos) return lent.substr(0, size);
  const auto text = process.string(address, "");
  return text ? std::optional(*text) : std::nullopt;
}

}  // namespace

Result<MethodList> MethodList::read(const Runtime& runtime, const ListRef& ref) {
  const Abi& abi = runtime.abi();
  const EntryList entries = TRY(EntryList::read(runtime, ref.address, kMethodListFlagMask, "a method list"));
  const bool isSmall = (entries.flags() & kSmall) != 0 && !ref.isBigSigned;
  MethodList list(runtime, ref, TRY(entries.holding(isSmall ? kSmallEntrySize : abi.words(3))));
  if (!isSmall) return list;

  list.names_ = SmallNames::References;
  if ((entries.flags() & kDirectSelectors) != 0 || runtime.process().inSharedCache(ref.address)) {
    list.names_ = abi.classes.cachedSmallNames;
  }
  if (list.names_ == SmallNames::BaseRelative) list.selectorBase_ = TRY(runtime.sharedTables().selectorBase());
  return list;
}

Address MethodList::relativeField(uint32_t index, unsigned offset) const {
  return (entries_.addressOf(index) + offset).offsetBy(static_cast<int32_t>(entries_.at(index).u32(offset)));
}

// In a list of references, the reference's own address.
inline Address MethodList::storedSelector(uint32_t index) const {
  if (!names_) return runtime_->abi().strip(entries_.at(index).wordAt(0));
  const Address base = names_ == SmallNames::BaseRelative ? selectorBase_ : entries_.addressOf(index);
  return base.offsetBy(static_cast<int32_t>(entries_.at(index).u32(0)));
}

Result<Address> MethodList::selectorAt(uint32_t index) const {
  const Address stored = storedSelector(index);
  return names_ == SmallNames::References ? runtime_->pointer(stored, "a selector reference") : stored;
}

// Every send that reaches NSObject asks hundreds of short lists. A bit for each SEL answers for most of them.
inline bool MethodList::mayHold(Address selector) const {
  constexpr uint32_t kShort = 16;
  const auto bitOf = [](Address sel) { return uint64_t{1} << ((sel.value() * 0x9e3779b97f4a7c15U) >> 58); };
  if (selectorBits_ == 0) {
    if (size() > kShort || names_ == SmallNames::References) selectorBits_ = UINT64_MAX;
    for (uint32_t index = 0; index < size() && selectorBits_ != UINT64_MAX; ++index)
      selectorBits_ |= bitOf(storedSelector(index));
  }
  return (selectorBits_ & bitOf(selector)) != 0;
}

// The runtime, too, searches a sorted list by halves, and takes the first of any duplicates.
Result<std::optional<uint32_t>> MethodList::findAddress(Address selector) const {
  uint32_t first = 0;
  uint32_t end = size();
  // A SEL that malloc has tagged is sorted by its tag, and so comes last.
  const bool hasTags = !names_ && end != 0 && runtime_->abi().memoryTag.of(entries_.at(end - 1).wordAt(0)) != 0;
  if ((entries_.flags() & kSortedBySel) != 0 && names_ != SmallNames::References && !hasTags) {
    for (uint32_t last = end; first < last;) {
      const uint32_t middle = std::midpoint(first, last);
      if (storedSelector(middle) < selector) {
        first = middle + 1;
      } else {
        last = middle;
      }
    }
    end = std::min(end, first + 1);
  }
  for (; first < end; ++first) {
    if (TRY(selectorAt(first)) == selector) return std::optional(first);
  }
  return std::optional<uint32_t>();
}

bool MethodList::holdsSels() const {
  const bool isUniqued = runtime_->process().hasRun() || runtime_->process().inSharedCache(ref_.address);
  return isUniqued && (names_ || (entries_.flags() & kFixedUp) != 0);
}

std::optional<Address> MethodList::nameAt(uint32_t index) const {
  return names_ ? std::nullopt : std::optional(storedSelector(index));
}

// A protocol's small methods have no code, which an offset of zero stands for.
Address MethodList::compiledImpAt(uint32_t index) const {
  const Record entry = entries_.at(index);
  if (!names_) return runtime_->abi().strip(entry.wordAt(kBigMethodImpWord));
  return entry.u32(8) != 0 ? relativeField(index, 8) : Address();
}

Address MethodList::impAt(uint32_t index) const {
  const Address imp = compiledImpAt(index);
  return names_ && imp ? runtime_->replacedImps().find(entries_.addressOf(index)).value_or(imp) : imp;
}

[[gnu::flatten]] Method MethodList::withoutTypesAt(uint32_t index) const {
  Method method;
  method.entry = entries_.addressOf(index);
  method.imp = impAt(index);
  method.isUniqued = holdsSels();
  method.isSmall = names_.has_value();
  if (const auto selector = selectorAt(index)) method.selector = textAt(runtime_->process(), *selector);
  if (!names_ || entries_.at(index).u32(8) == 0) return method;
  method.mayBeReplaced = !runtime_->replacedImps().unavailableBecause().empty();
  if (method.imp != relativeField(index, 8)) method.originalImp = relativeField(index, 8);
  return method;
}

[[gnu::flatten]] Method MethodList::at(uint32_t index) const {
  const Record entry = entries_.at(index);
  Address types = names_ ? relativeField(index, 4) : runtime_->abi().strip(entry.wordAt(1));
  if ((entries_.flags() & kTypesFromBase) != 0 && selectorBase_) types = selectorBase_ + entry.u32(4);
  Method method = withoutTypesAt(index);
  method.types = textAt(runtime_->process(), types);
  return method;
}

Result<std::optional<uint32_t>> MethodList::find(Selector& selector) const {
  using Found = std::optional<uint32_t>;
  const bool isDirect = names_ == SmallNames::SelfRelative || names_ == SmallNames::BaseRelative;
  if (isDirect && selector.isNotPrebuilt) return Found();

  const bool isUniqued = holdsSels();
  if (isUniqued && selector.address) return mayHold(selector.address) ? findAddress(selector.address) : Found();

  std::optional<Fault> fault;
  for (uint32_t index = 0; index < size(); ++index) {
    const Address address = TRY(selectorAt(index));
    if (selector.isNotPrebuilt && runtime_->selectors().isPrebuilt(address)) continue;
    const auto name = runtime_->process().string(address, "a method's name");
    // The runtime compares SELs, so a bad name would not stop it.
    if (!name && !(isUniqued && runtime_->process().isDamage(name.failure()))) fault = name.failure();
    if (!name || *name != selector.name) continue;
    if (isUniqued) selector.address = address;
    return Found(index);
  }
  if (fault) return *fault;
  return Found();
}

std::vector<Result<MethodList>> methodListsOf(const Class& cls) {
  std::vector<Result<MethodList>> lists;
  const std::vector<Result<ListRef>> refs = listsOf(cls, &ListWords::methods);
  cls.runtime().process().prefetch(refs, [](const Result<ListRef>& ref) { return ref.valueOr({}).address; });
  uint64_t methods = 0;
  for (const Result<ListRef>& ref : refs) {
    const auto& list = lists.emplace_back(ref ? MethodList::read(cls.runtime(), *ref) : ref.failure());
    methods += list ? list->size() : 0;
    if (methods <= kMaxListEntries) continue;
    lists.back() = tooManyMembers(cls);
    break;
  }
  return lists;
}

}  // namespace objc_isa
