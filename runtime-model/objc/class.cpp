#include "runtime-model/objc/class.h"

#include "decoder/swift/swift_name.h"
#include "runtime-model/objc/swift_classes.h"
#include "runtime-model/objc/written_pages.h"

namespace objc_isa {
namespace {

constexpr const char* kClass = "the class";
constexpr const char* kRo = "the class_ro_t";
constexpr const char* kRw = "the class_rw_t";
constexpr const char* kIsStub = "is a stub for a Swift class that only running code can build";
constexpr uint64_t kLargestStubIsa = 15;
constexpr unsigned kDeepestDisabled = 64;

Result<ClassRo> readRo(const Runtime& runtime, Address address, bool isBehindRw) {
  const Abi& abi = runtime.abi();
  const ClassRoOffsets at(abi);
  const Record record(TRY(runtime.process().constantBytes(address, at.size, kRo)), abi.wordSize);
  const ClassRo ro{
      .address = address,
      .flags = record.u32(0),
      .instanceStart = record.u32(ClassRoOffsets::kInstanceStart),
      .instanceSize = record.u32(ClassRoOffsets::kInstanceSize),
      .ivarLayout = abi.strip(record.word(at.ivarLayout)),
      .weakIvarLayout = abi.strip(record.word(at.weakIvarLayout)),
      .name = abi.strip(record.word(at.name)),
      .ivars = abi.strip(record.word(at.ivars)),
      .base = {record.word(at.baseMethods), record.word(at.baseProperties), record.word(at.baseProtocols)}};
  // Sliding a class's ivars, which happens once it has a class_rw_t, moves the start first.
  if (!address.isAligned(4) || (ro.instanceStart > ro.instanceSize && !isBehindRw))
    return Fault::corrupt(address, kRo, "is not valid");
  return ro;
}

// Gives the address of the class_ro_t.
Result<Address> readRw(const Runtime& runtime, Address address, ClassRw& rw) {
  const Abi& abi = runtime.abi();
  const ClassRwOffsets at(abi);
  const Record record = TRY(runtime.record(address, at.size, kRw));
  rw.address = address;
  rw.flags = record.u32(0);
  if (abi.classes.hasSubclassLinks) {
    rw.firstSubclass = abi.strip(record.word(at.firstSubclass));
    rw.nextSiblingClass = abi.strip(record.word(at.nextSiblingClass));
  }

  const Address roOrExt = abi.strip(record.word(ClassRwOffsets::kRo));
  if (abi.classes.hasRwExt && roOrExt.isAligned(2)) return roOrExt;
  if (abi.classes.hasRwExt) rw.ext = roOrExt - 1;
  const ClassListsOffsets in(abi);
  const Record lists =
      TRY(runtime.record(rw.ext ? rw.ext : address + ClassRwOffsets::kRo, in.size, "the class_rw_ext_t"));
  rw.lists = {lists.word(in.methods), lists.word(in.properties), lists.word(in.protocols)};
  return abi.strip(lists.word(0));
}

Result<ObjcClass> decodeHeader(const Runtime& runtime, Address address, Record record) {
  const Abi& abi = runtime.abi();
  const ObjcClassOffsets at(abi);
  const uint64_t isa = record.word(0);
  if (abi.classes.hasStubClasses && isa != 0 && isa <= kLargestStubIsa)
    return Fault::unsupported(address, kClass, kIsStub);
  return ObjcClass{.address = address,
                   .isa = TRY(runtime.classOf(decodeIsa(abi.isa, isa))),
                   .superclass = abi.strip(record.word(at.superclass)),
                   .cache = decodeCacheWords(abi, record),
                   .bits = record.word(at.bits)};
}

}  // namespace

std::string ClassRef::label() const {
  std::string text = name.empty() ? fmt::format("{}", address) : readableName(name);
  return isMeta ? text.append(" (meta)") : text;
}

Result<ObjcClass> ObjcClass::read(const Runtime& runtime, Address address) {
  const SwiftClasses& swift = runtime.swiftClasses();
  if (const ObjcClass* standIn = swift.standInAt(address)) return *standIn;
  if (runtime.process().mayLackWrites() && address.isAligned(runtime.abi().wordSize))
    noteClassesWritten(runtime, address);
  const Result<ObjcClass> stored = asStored(runtime, address);
  const ObjcClass* behind = !stored && stored.failure().problem == kIsStub ? swift.behindStub(address) : nullptr;
  return behind != nullptr ? *behind : stored;
}

Result<ObjcClass> ObjcClass::asStored(const Runtime& runtime, Address address) {
  if (!address.isAligned(runtime.abi().wordSize)) return Fault::corrupt(address, kClass, "is misaligned");
  return decodeHeader(runtime, address, TRY(runtime.record(address, ObjcClassOffsets(runtime.abi()).size, kClass)));
}

Result<Class> Class::read(const Runtime& runtime, Address address) {
  return read(runtime, TRY(ObjcClass::read(runtime, address)));
}

Result<Class> Class::read(const Runtime& runtime, const ObjcClass& header) {
  const Address data = runtime.abi().strip(header.bits & runtime.abi().classes.dataMask);
  if (!data) return Fault::corrupt(header.address, kClass, "has no data in its bits");
  Class cls(runtime, header);
  const auto flags = load<uint32_t>(TRY(runtime.process().constantBytes(data, 4, "the class's data")));
  const Address ro = (flags & (kRwRealized | kRwFuture)) != 0 ? TRY(readRw(runtime, data, cls.rw_)) : data;
  cls.ro_ = TRY(readRo(runtime, ro, static_cast<bool>(cls.rw_.address)));
  if (runtime.process().mayLackWrites()) noteMembersWritten(cls);
  return cls;
}

std::optional<Class> Class::asCompiled(const Runtime& runtime, Address address) {
  const auto bytes = runtime.process().inCacheFile(address, ObjcClassOffsets(runtime.abi()).size, FilePages::All);
  if (!bytes) return std::nullopt;
  const auto header = decodeHeader(runtime, address, Record(*bytes, runtime.abi().wordSize));
  const auto cls = header ? read(runtime, *header) : header.failure();
  return cls ? std::optional(*cls) : std::nullopt;
}

// Realizing such a class clears its isa, and that of each subclass that asks for it.
bool Class::isDisabled() const {
  if (isFuture() || awaitsSwift()) return false;
  if (!isRealized()) return !superclass() && !isRoot();
  Result<ObjcClass> ancestor = header_;
  for (unsigned depth = 0; ancestor && !ancestor->isa && depth < kDeepestDisabled; ++depth) {
    if (!ancestor->superclass) return depth != 0 || !isRoot();
    ancestor = ObjcClass::read(*runtime_, ancestor->superclass);
  }
  return false;
}

Result<bool> Class::isInitialized() const {
  if (!isRealized() || isDisabled()) return false;
  const uint32_t flags = isMeta() ? rw_.flags : TRY(read(*runtime_, isa())).rw_.flags;
  return (flags & kRwInitialized) != 0;
}

Result<std::string_view> Class::name() const {
  if (!ro_.name) return std::string_view();
  return runtime_->process().string(ro_.name, "the class's name");
}

// A generic class has no name until one is asked for, and then one that only its metadata may explain.
ClassRef Class::ref() const {
  const std::string_view own = name().valueOr("");
  const bool isOpaque = !ro_.name || ((own.starts_with("_TtG") || own.starts_with("$s")) && readableName(own) == own);
  const std::string_view swift = isOpaque ? runtime_->swiftClasses().nameOf(*this) : "";
  return {address(), swift.empty() ? own : swift, isMeta()};
}

ClassRef refTo(const Runtime& runtime, Address address) {
  if (const ExternalSymbol* external = runtime.process().externalAt(address))
    return {address, external->name, external->isMetaclass};
  const auto cls = Class::read(runtime, address);
  return cls ? cls->ref() : ClassRef{address, "", false};
}

}  // namespace objc_isa
