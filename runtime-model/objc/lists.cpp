#include "runtime-model/objc/lists.h"

#include "runtime-model/objc/categories.h"
#include "runtime-model/objc/shared_tables.h"

namespace objc_isa {
namespace {

using Lists = std::vector<Result<ListRef>>;

constexpr const char* kListOfLists = "a list of lists";
constexpr const char* kArray = "an array of lists";
constexpr uint32_t kMaxLists = 1 << 16;
// The low bits of a word in class_rw_t. In class_ro_t, 1 marks a list of lists instead.
constexpr uint64_t kArrayTag = 1;
constexpr uint64_t kListOfListsTag = 2;

// Each entry: offset from itself:48 | image index:16. The class's own list is the last.
Result<EntryList> readListOfLists(const Runtime& runtime, Address address) {
  return TRY(EntryList::read(runtime, address.alignedDown(4), 0, kListOfLists)).holding(8);
}

Address listInEntry(const EntryList& entries, uint32_t index) {
  const Record entry = entries.at(index);
  const uint64_t word = entry.u32(0) | (uint64_t{entry.u32(4)} << 32);
  return entries.addressOf(index).offsetBy(BitField{16, 48}.signedOf(word));
}

Result<void> addListOfLists(const Runtime& runtime, Address address, Lists& lists) {
  const EntryList entries = TRY(readListOfLists(runtime, address));
  for (uint32_t index = 0; index < entries.size(); ++index) {
    if (!TRY(runtime.sharedTables().isImageLoaded(entries.at(index).u16(0)))) continue;
    const auto origin = index + 1 == entries.size() ? ListRef::Origin::Base : ListRef::Origin::Attached;
    lists.emplace_back(ListRef{listInEntry(entries, index), origin});
  }
  return {};
}

Address baseList(const Runtime& runtime, uint64_t word) {
  const Address address = runtime.abi().strip(word);
  if (!isListOfLists(runtime.abi(), word)) return address;
  const auto entries = readListOfLists(runtime, address);
  return entries && entries->size() != 0 ? listInEntry(*entries, entries->size() - 1) : Address();
}

ListRef attachedOrBase(const Abi& abi, uint64_t word, Address base) {
  return singleList(abi, word, abi.strip(word) == base ? ListRef::Origin::Base : ListRef::Origin::Attached);
}

// u32 count, then pointers from the next word.
Result<void> addArray(const Runtime& runtime, Address array, Address base, Lists& lists) {
  const Abi& abi = runtime.abi();
  const auto count = TRY(runtime.process().read<uint32_t>(array, kArray));
  if (count > kMaxLists) return Fault::corrupt(array, kArray, "has an impossible count");
  const Record pointers = TRY(runtime.record(array + abi.wordSize, abi.words(count), kArray));
  for (uint32_t index = 0; index < count; ++index)
    lists.emplace_back(attachedOrBase(abi, pointers.wordAt(index), base));
  return {};
}

Result<void> addFromRw(const Runtime& runtime, uint64_t word, Address base, Lists& lists) {
  const Address address = runtime.abi().strip(word);
  if ((word & kArrayTag) != 0) return addArray(runtime, address - kArrayTag, base, lists);
  if ((word & kListOfListsTag) != 0 && runtime.abi().classes.hasListsOfLists)
    return addListOfLists(runtime, address, lists);
  if (address) lists.emplace_back(attachedOrBase(runtime.abi(), word, base));
  return {};
}

Result<void> addFromRo(const Runtime& runtime, uint64_t word, Lists& lists) {
  const Address address = runtime.abi().strip(word);
  if (isListOfLists(runtime.abi(), word)) return addListOfLists(runtime, address, lists);
  if (address) lists.emplace_back(singleList(runtime.abi(), word, ListRef::Origin::Base));
  return {};
}

void addPending(const Class& cls, ListField field, Lists& lists) {
  const Categories::Pending pending = cls.runtime().categories().pendingFor(cls);
  if (pending.fault) lists.emplace_back(*pending.fault);
  for (const Category& category : pending.categories) {
    const ListRef list = category.list(cls.runtime().abi(), cls.isMeta(), field);
    if (list.address) lists.emplace_back(list);
  }
}

}  // namespace

ListRef singleList(const Abi& abi, uint64_t word, ListRef::Origin origin) {
  return {abi.strip(word), origin, abi.classes.hasBigSignedLists && (word >> 63) != 0};
}

ListRef baseListOf(const Class& cls, ListField field) {
  const uint64_t word = cls.ro().base.*field;
  if (isListOfLists(cls.runtime().abi(), word)) return {baseList(cls.runtime(), word)};
  return singleList(cls.runtime().abi(), word, ListRef::Origin::Base);
}

Lists listsOf(const Class& cls, ListField field) {
  const Runtime& runtime = cls.runtime();
  const uint64_t base = cls.ro().base.*field;
  Lists lists;
  const std::optional<ListWords>& words = cls.rw().lists;
  if (!words && !cls.isRealized()) addPending(cls, field, lists);
  const auto added =
      words ? addFromRw(runtime, *words.*field, baseList(runtime, base), lists) : addFromRo(runtime, base, lists);
  if (!added) lists.emplace_back(added.failure());
  return lists;
}

Result<EntryList> EntryList::read(const Runtime& runtime, Address address, uint32_t flagMask, const char* subject) {
  const Record head(TRY(runtime.process().constantBytes(address, 8, subject)), runtime.abi().wordSize);
  EntryList list;
  list.first_ = address + 8;
  list.subject_ = subject;
  list.flags_ = head.u32(0) & flagMask;
  list.entrySize_ = head.u32(0) & ~flagMask;
  list.count_ = head.u32(4);
  list.wordSize_ = runtime.abi().wordSize;
  if (list.count_ > kMaxListEntries) return Fault::corrupt(address, subject, "has an impossible count");
  list.entries_ = TRY(runtime.process().constantBytes(list.first_, uint64_t{list.count_} * list.entrySize_, subject));
  return list;
}

Result<EntryList> EntryList::holding(uint64_t size) const {
  if (count_ != 0 && entrySize_ < size) return Fault::corrupt(first_ - 8, subject_, "has entries that are too small");
  return *this;
}

}  // namespace objc_isa
