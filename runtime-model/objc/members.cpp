#include "runtime-model/objc/members.h"

#include <algorithm>
#include <new>

#include "runtime-model/objc/lineage.h"
#include "runtime-model/objc/swift_classes.h"

namespace objc_isa {
namespace {

template <class Row>
Rows<Row> gather(const Class& cls, ListField field,
                 Result<void> (*add)(const Runtime&, const ListRef&, std::vector<Row>&)) {
  Rows<Row> result;
  for (const Result<ListRef>& list : listsOf(cls, field)) {
    if (result.rows.size() > kMaxListEntries) return {std::move(result.rows), tooManyMembers(cls)};
    const Result<void> added = list ? add(cls.runtime(), *list, result.rows) : list.failure();
    if (!result.fault) result.fault = added.failureIfAny();
  }
  return result;
}

// Swift gives its own stored properties no type.
Result<std::string_view> textOrEmpty(const Runtime& runtime, uint64_t pointer, const char* subject) {
  const Address address = runtime.abi().strip(pointer);
  return address ? runtime.process().string(address, subject) : std::string_view();
}

}  // namespace

// ivar_t: pointer to the offset, name, type, u32 log2 of the alignment, u32 size
Result<void> addIvars(const Class& cls, std::vector<Ivar>& rows, UnplacedIvars unplaced) {
  constexpr const char* kIvar = "an ivar";
  const Runtime& runtime = cls.runtime();
  const Abi& abi = runtime.abi();
  if (!cls.ro().ivars) return {};
  const EntryList entries = TRY(EntryList::read(runtime, cls.ro().ivars, 0, "an ivar list"));
  const EntryList list = TRY(entries.holding(abi.words(3) + 8));
  for (uint32_t index = 0; index < list.size(); ++index) {
    const Record entry = list.at(index);
    const Address offset = abi.strip(entry.wordAt(0));
    if (!offset && unplaced == UnplacedIvars::LeftOut) continue;  // An anonymous bit-field, or a generic field.
    const uint32_t alignmentShift = entry.u32(abi.words(3));
    rows.push_back({.name = TRY(textOrEmpty(runtime, entry.wordAt(1), kIvar)),
                    .type = TRY(textOrEmpty(runtime, entry.wordAt(2), kIvar)),
                    .offset = offset ? TRY(runtime.process().read<uint32_t>(offset, "an ivar's offset")) : 0,
                    .size = entry.u32(abi.words(3) + 4),
                    .alignment = alignmentShift < 32 ? uint64_t{1} << alignmentShift : abi.wordSize,
                    .isPlaced = static_cast<bool>(offset)});
  }
  return {};
}

namespace {

// Ivars move only if the superclass has grown into them, and then by a multiple of their widest alignment.
Result<uint64_t> slideOver(const Class& cls, uint64_t superclassSize) {
  if (cls.awaitsSwift())
    return Fault::unsupported(cls.address(), "the class", "is laid out by Swift code that has yet to run");
  if (superclassSize <= cls.ro().instanceStart) return uint64_t{0};
  std::vector<Ivar> ivars;
  TRY(addIvars(cls, ivars));
  const uint64_t alignment = ivars.empty() ? 1 : std::ranges::max(ivars, {}, &Ivar::alignment).alignment;
  return alignUp(superclassSize - cls.ro().instanceStart, alignment);
}

Result<uint64_t> pendingSlide(const Class& cls) {
  if (cls.isRealized() || cls.isMeta()) return uint64_t{0};
  if (!cls.awaitsSwift() && swift::isCountedBySwift(cls.runtime().process(), cls.runtime().abi(), cls.address()))
    return uint64_t{0};
  const Lineage lineage = Lineage::of(cls, kDeepestInheritance);
  auto settled = std::ranges::find_if(lineage.classes, &Class::isRealized);
  // NSObject is an isa and nothing more, in every runtime.
  const ExternalSymbol* external = cls.runtime().process().externalAt(lineage.classes.back().superclass());
  const bool endsInNSObject = external != nullptr && external->name == "NSObject";
  if (settled == lineage.classes.end() && lineage.fault && !endsInNSObject) return *lineage.fault;

  uint64_t size = endsInNSObject ? cls.runtime().abi().wordSize : 0;
  if (settled != lineage.classes.end()) size = settled->ro().instanceSize;
  uint64_t slide = 0;
  while (settled != lineage.classes.begin()) {
    slide = TRY(slideOver(*--settled, size));
    size = settled->ro().instanceSize + slide;
  }
  return slide;
}

}  // namespace

[[gnu::flatten]] Result<void> addMethods(const Runtime& runtime, const ListRef& list, std::vector<ListedMethod>& rows) {
  const MethodList methods = TRY(MethodList::read(runtime, list));
  // The names are scattered, so all are asked for before any is waited for.
  for (uint32_t index = 0; index < methods.size(); ++index) {
    if (const auto name = methods.selectorAt(index)) __builtin_prefetch(runtime.process().readSome(*name).data());
  }
  // Built in place: copying a row would wait for the narrow stores that have just made it.
  for (uint32_t index = 0; index < methods.size(); ++index)
    new (&rows.emplace_back()) ListedMethod{methods.at(index), list};
  return {};
}

Result<void> addProperties(const Runtime& runtime, const ListRef& list, std::vector<Property>& rows) {
  constexpr const char* kProperty = "a property";
  const EntryList entries = TRY(EntryList::read(runtime, list.address, 3, "a property list"));
  const EntryList properties = TRY(entries.holding(runtime.abi().words(2)));
  for (uint32_t index = 0; index < properties.size(); ++index) {
    const Record entry = properties.at(index);
    rows.push_back(
        {TRY(textOrEmpty(runtime, entry.wordAt(0), kProperty)), TRY(textOrEmpty(runtime, entry.wordAt(1), kProperty))});
  }
  return {};
}

// protocol_list_t: a word for the count, then pointers to protocols, whose second word is the name.
Result<void> addProtocols(const Runtime& runtime, const ListRef& list, std::vector<std::string_view>& rows) {
  constexpr const char* kList = "a protocol list";
  const Abi& abi = runtime.abi();
  const uint64_t count = TRY(runtime.word(list.address, kList));
  if (count > kMaxListEntries) return Fault::corrupt(list.address, kList, "has an impossible count");
  const Record pointers = TRY(runtime.record(list.address + abi.wordSize, abi.words(count), kList));
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t name = TRY(runtime.word(abi.strip(pointers.wordAt(index)) + abi.wordSize, "a protocol"));
    rows.push_back(TRY(textOrEmpty(runtime, name, "a protocol's name")));
  }
  return {};
}

Rows<ListedMethod> methodsOf(const Class& cls) { return gather(cls, &ListWords::methods, addMethods); }
Rows<Property> propertiesOf(const Class& cls) { return gather(cls, &ListWords::properties, addProperties); }
Rows<std::string_view> protocolsOf(const Class& cls) { return gather(cls, &ListWords::protocols, addProtocols); }

InstanceLayout layoutOf(const Class& cls) {
  InstanceLayout layout;
  layout.ivars.fault = cls.runtime().swiftClasses().addIvars(cls, layout.ivars.rows).failureIfAny();
  const auto slide = pendingSlide(cls);
  if (!slide) layout.unsettled = slide.failure();
  layout.slide = slide.valueOr(0);
  for (Ivar& ivar : layout.ivars.rows) ivar.offset += static_cast<uint32_t>(layout.slide);
  layout.instanceSize = alignUp(cls.ro().instanceSize + layout.slide, cls.runtime().abi().wordSize);
  return layout;
}

}  // namespace objc_isa
