#include "runtime-model/objc/written_pages.h"

#include <unordered_set>

#include "runtime-model/objc/name_table.h"

namespace objc_isa {
namespace {

// Realizing a class stores its class_rw_t there.
Address bitsOf(const Runtime& runtime, Address cls) { return cls + ObjcClassOffsets(runtime.abi()).bits; }

std::vector<Address> classesToStartFrom(const Runtime& runtime) {
  std::vector<Address> classes{runtime.libobjc().exported("_OBJC_CLASS_$_NSObject").value_or(Address())};
  for (const NameTableEntry& entry : readNameTable(runtime).valueOr({})) classes.push_back(entry.value);
  for (const Image& image : runtime.process().images()) {
    if (runtime.process().inSharedCache(image.address())) continue;
    for (const Address cls : runtime.pointersIn(image, "__objc_classlist", "").valueOr({})) classes.push_back(cls);
  }
  return classes;
}

// Every class that a realized one links to is realized too.
struct RealizedWalk {
  explicit RealizedWalk(const Runtime& runtime) {
    const Process& process = runtime.process();
    std::vector<Address> pending = classesToStartFrom(runtime);
    for (std::unordered_set<Address> seen; !pending.empty();) {
      const Address address = pending.back();
      pending.pop_back();
      if (process.isAssumedUnwritten(bitsOf(runtime, address)) || !seen.insert(address).second) continue;
      const auto header = ObjcClass::asStored(runtime, address);
      const auto cls = header ? Class::read(runtime, *header) : header.failure();
      if (!cls || !cls->isRealized()) continue;
      for (const Address next : {cls->isa(), cls->superclass(), cls->rw().firstSubclass, cls->rw().nextSiblingClass}) {
        if (!next) continue;
        process.noteWritten(bitsOf(runtime, next));
        pending.push_back(next);
      }
    }
  }
};

}  // namespace

void noteLibobjcWritten(const Runtime& runtime) {
  for (const std::string_view name :
       {"_gdb_objc_realized_classes", "_objc_debug_taggedpointer_obfuscator", "_objc_debug_taggedpointer_classes"}) {
    if (const auto address = runtime.libobjc().exported(name)) runtime.process().noteWritten(*address);
  }
}

void noteClassesWritten(const Runtime& runtime, Address cls) {
  if (runtime.process().isAssumedUnwritten(bitsOf(runtime, cls))) runtime.memo<RealizedWalk>();
}

void noteMembersWritten(const Class& cls) {
  constexpr uint32_t kSmallOrFixedUp = 0x80000003;
  constexpr uint64_t kFirstEntry = 8;
  const Runtime& runtime = cls.runtime();
  const Process& process = runtime.process();
  if (!cls.isRealized() || !cls.isa()) return;
  const Address methods = runtime.abi().strip(cls.ro().base.methods);
  if (methods && methods.isAligned(4) &&
      (process.read<uint32_t>(methods, "").valueOr(kSmallOrFixedUp) & kSmallOrFixedUp) == 0)
    process.noteWritten(methods);
  const Address offset = cls.ro().ivars ? runtime.pointer(cls.ro().ivars + kFirstEntry, "").valueOr({}) : Address();
  if (offset && process.read<uint32_t>(offset, "").valueOr(UINT32_MAX) < cls.ro().instanceStart)
    process.noteWritten(offset);
}

}  // namespace objc_isa
