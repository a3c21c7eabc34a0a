#include "runtime-model/objects/identity.h"

#include <algorithm>

#include "decoder/malloc/malloc_marks.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/tables/retain_count.h"
#include "runtime-model/objc/tagged_classes.h"
#include "runtime-model/objects/heap_classes.h"
#include "runtime-model/objects/readers/object_reader.h"
#include "runtime-model/swift/counts.h"
#include "runtime-model/swift/storage.h"

namespace objc_isa {
namespace {

Identity& verdict(Identity& identity, ObjectKind kind, std::string reason) {
  identity.kind = kind;
  identity.reason = std::move(reason);
  return identity;
}

// Stray memory can read as a class. It does not also have a name and a metaclass, or a place in an index.
Result<Class> readPlausibleClass(const Runtime& runtime, Address address) {
  const Class cls = TRY(Class::read(runtime, address));
  const std::string_view name = TRY(cls.name());
  const auto metaclass = Class::read(runtime, cls.isa());
  if (metaclass && metaclass->isMeta() && (!name.empty() || cls.isRealized())) return cls;
  // Swift's generic classes can have instances while they are neither named nor realized.
  if (metaclass && metaclass->lazilyNamedClass() == address) return cls;
  if (const auto owner = ObjcClass::read(runtime, cls.lazilyNamedClass()); owner && owner->isa == address) return cls;
  if (runtime.classes().isRegistered(cls)) return cls;
  if (!metaclass && !runtime.process().isDamage(metaclass.failure())) return metaclass.failure();
  return Fault::corrupt(address, "the class", "has no metaclass");
}

// Only the runtime packs an isa, so the class is realized, and it keeps the name that it was compiled with.
std::optional<Class> classForLabel(const Runtime& runtime, const Isa& isa, Address address) {
  const auto cls = isa.nonpointer && isa.defect == nullptr ? Class::asCompiled(runtime, address) : std::nullopt;
  const auto metaclass = cls && !cls->isMeta() ? Class::asCompiled(runtime, cls->isa()) : std::nullopt;
  return metaclass && metaclass->isMeta() && !cls->name().valueOr("").empty() && isPlainClass(*cls) ? cls
                                                                                                    : std::nullopt;
}

void identifyTagged(const Runtime& runtime, Identity& identity) {
  const TaggedClasses& tags = runtime.taggedClasses();
  const TaggedPointer& pointer =
      identity.tagged.emplace(decodeTagged(runtime.abi().tags, tags.secrets(), identity.word));
  identity.kind = ObjectKind::Tagged;
  const auto address = tags.classOf(pointer);
  if (address && !*address) {
    verdict(identity, ObjectKind::Invalid, "it has the tag bit, but no class is registered for its tag");
    return;
  }
  identity.classAddress = address.valueOr(Address());
  const auto cls = address ? Class::read(runtime, *address) : address.failure();
  if (!cls) {
    identity.reason = runtime.process().explain(cls.failure());
    return;
  }
  identity.cls = *cls;
  identity.value = tags.valueOf(cls->ref().name, pointer);
}

// Why the word cannot be the address of any object, judged without reading it.
std::optional<std::string> impossibleAddress(const Runtime& runtime, const Identity& identity) {
  const Abi& abi = runtime.abi();
  if (identity.word < kSmallestPage) return "it is a small integer, not an address";
  if (const auto text = asPrintableText(identity.word)) return fmt::format("it is the text \"{}\"", *text);
  if (!identity.address.isAligned(abi.wordSize)) return fmt::format("it is not aligned to {} bytes", abi.wordSize);
  const Address stripped = abi.strip(identity.word);
  if (stripped == identity.address) return std::nullopt;
  return fmt::format("it has bits above the address space; if they are a signature, the address is {}", stripped);
}

// A partial core can lack the page of a class made at run time, but such a class's instances have packed isas.
bool pointsNowhere(const Runtime& runtime, const Identity& identity, const Isa& isa) {
  const Process& process = runtime.process();
  return !isa.nonpointer && runtime.abi().isa.form != IsaLayout::Form::Raw &&
         process.readSome(identity.classAddress).empty() &&
         process.absenceAt(identity.classAddress) == Absence::Untouched;
}

// The class decides the verdict: objc_msgSend ignores the isa's other bits.
void judgeWithoutClass(const Runtime& runtime, Identity& identity, const Isa& isa, const Fault& fault) {
  const Process& process = runtime.process();
  if (isFilledWith(isa.word, runtime.abi().wordSize, kScribbleNew)) {
    verdict(identity, ObjectKind::Invalid, "it is filled with 0xaa, which MallocScribble writes over new memory");
  } else if (isa.word == 0) {
    verdict(identity, ObjectKind::Invalid, "its first word is zero: it was freed, or never held an object");
  } else if (isa.defect != nullptr) {
    verdict(identity, ObjectKind::Invalid, fmt::format("its first word, {:#x}, is no isa: {}", isa.word, isa.defect));
  } else if (process.isDamage(fault) || pointsNowhere(runtime, identity, isa)) {
    verdict(identity, ObjectKind::Invalid,
            fmt::format("its first word, {:#x}, leads to no class: {}", isa.word, process.explain(fault)));
  } else {
    verdict(identity, ObjectKind::Unknown, process.explain(fault));
  }
}

void becomeClassObject(Identity& identity, const Class& self) {
  identity.self = self;
  verdict(identity, self.isMeta() ? ObjectKind::Metaclass : ObjectKind::Class, "");
}

void judgeBySwiftCounts(const Runtime& runtime, Identity& identity, std::string_view what) {
  const auto counts = swift::countsOf(runtime, identity.address);
  identity.isDeinited = counts && counts->isDeinited;
  if (identity.isDeinited) {
    verdict(identity, ObjectKind::Freed, fmt::format("it was {}, and its deinit has run or is running", what));
  } else if (!counts && counts.failure().kind == Fault::Kind::Corrupt) {
    verdict(identity, ObjectKind::Invalid,
            fmt::format("it starts as {} does, but {}", what, runtime.process().explain(counts.failure())));
  }
}

void becomeInstance(const Runtime& runtime, Identity& identity) {
  const Isa& isa = *identity.isa;
  identity.kind = ObjectKind::Instance;
  if (!isa.nonpointer && swift::hasCountWord(*identity.cls)) judgeBySwiftCounts(runtime, identity, describe(identity));
  if (isa.defect == nullptr) return;
  verdict(identity, ObjectKind::Invalid,
          fmt::format("its isa leads to {}, but {}", identity.cls->ref().label(), isa.defect));
}

void identifyInMemory(const Runtime& runtime, Identity& identity, uint64_t isaWord, Purpose purpose) {
  const Isa& isa = identity.isa.emplace(decodeIsa(runtime.abi().isa, isaWord));
  const auto address = runtime.classOf(isa);
  identity.classAddress = address.valueOr(Address());
  if (purpose == Purpose::Label) identity.cls = classForLabel(runtime, isa, identity.classAddress);
  if (identity.cls) {
    identity.kind = ObjectKind::Instance;
    return;
  }
  const auto cls = address ? readPlausibleClass(runtime, *address) : address.failure();
  if (cls) identity.cls = *cls;
  const bool mayBeSwifts = runtime.abi().wordSize == 8 && !isa.nonpointer;
  if (!cls && mayBeSwifts && runtime.memo<swift::Contexts>().isContextMetadata(identity.classAddress)) {
    identity.kind = ObjectKind::Context;
    return judgeBySwiftCounts(runtime, identity, describe(identity));
  }
  if (cls && !cls->isMeta()) return becomeInstance(runtime, identity);

  // A class is still one when its metaclass is out of reach.
  const auto self = Class::read(runtime, identity.address);
  if (self && (cls ? static_cast<bool>(self->name()) : runtime.classes().isRegistered(*self))) {
    becomeClassObject(identity, *self);
    if (!cls) identity.reason = runtime.process().explain(cls.failure());
  } else if (cls) {
    const Fault fault = self ? self->name().failure() : self.failure();
    verdict(identity, runtime.process().isDamage(fault) ? ObjectKind::Invalid : ObjectKind::Unknown,
            fmt::format("its first word points to {}, but {}", cls->ref().label(), runtime.process().explain(fault)));
  } else if (!self && self.failure().kind == Fault::Kind::Unsupported &&
             runtime.process().imageContaining(identity.address) != nullptr) {
    verdict(identity, ObjectKind::Unknown, "it may be a stub for a Swift class that only running code can build");
  } else {
    judgeWithoutClass(runtime, identity, isa, cls.failure());
  }
}

// An isa in a block in use may still be a copy of one, in a buffer or an ivar. `heap` counts none of these.
void judgePlaceInBlock(Identity& identity) {
  const Class& cls = *identity.cls;
  const Range block = identity.allocation.range;
  const std::string name = cls.ref().label();
  if (block.end() - identity.address < cls.ro().instanceSize) {
    verdict(identity, ObjectKind::Invalid,
            fmt::format("its first word is an isa of {}, but its block has room for only {} of that class's {} bytes",
                        name, block.end() - identity.address, cls.ro().instanceSize));
  } else if (identity.address != block.start) {
    verdict(identity, ObjectKind::Unknown,
            fmt::format("it is {} bytes into a block, so its first word is only a copy of an isa of {}, unless the "
                        "program built an object there",
                        identity.address - block.start, name));
  } else if (!identity.isa->nonpointer && !mayHaveRawIsa(cls)) {
    verdict(identity, ObjectKind::Unknown,
            fmt::format("its block starts with a plain pointer to {}, whose instances have packed isas", name));
  }
}

void judgeByBlock(const Runtime& runtime, Identity& identity) {
  using State = Allocation::State;
  Allocation& allocation = identity.allocation;
  // This spares a device the reading of the zones.
  if (identity.self && runtime.process().imageContaining(identity.address) != nullptr) {
    allocation.state = State::NotHeap;
    return;
  }
  const bool mayBeMarked = identity.isa && !identity.cls && !identity.self && identity.kind != ObjectKind::Context;
  allocation = blockAt(runtime, identity.address, mayBeMarked ? Marks::Consulted : Marks::Ignored);
  if (allocation.mark != nullptr) {
    verdict(identity, ObjectKind::Freed, allocation.mark);
  } else if (allocation.state == State::Free && identity.address.isAligned(runtime.abi().wordSize)) {
    identity.self.reset();
    identity.isDeinited = false;
    const std::string former = identity.cls ? ", though it still has an isa of " + identity.cls->ref().label() : "";
    verdict(identity, ObjectKind::Freed, "malloc's records say that its block is free" + former);
  } else if (allocation.state == State::InUse && identity.kind == ObjectKind::Instance) {
    judgePlaceInBlock(identity);
  } else if (allocation.state == State::InUse && identity.isa && identity.isa->word == 0) {
    identity.reason = "its first word is zero";
  }
}

}  // namespace

Identity identify(const Runtime& runtime, uint64_t word, Purpose purpose) {
  Identity identity;
  identity.word = word;
  identity.address = Address(word);
  if (word == 0) {
    identity.kind = ObjectKind::Nil;
  } else if (isTagged(runtime.abi().tags, word)) {
    identifyTagged(runtime, identity);
    // Where the tag is the low bit, it may be an odd address.
    if (identity.kind == ObjectKind::Invalid) identity.allocation = blockAt(runtime, identity.address, Marks::Ignored);
  } else {
    identity.address = Address(word & ~runtime.abi().ignoredPointerBits);
    const auto isaWord = runtime.word(identity.address, "the object");
    if (auto reason = impossibleAddress(runtime, identity)) {
      verdict(identity, ObjectKind::Invalid, std::move(*reason));
    } else if (isaWord) {
      identifyInMemory(runtime, identity, *isaWord, purpose);
    } else {
      const bool isUnmapped = runtime.process().isDamage(isaWord.failure());
      verdict(identity, isUnmapped ? ObjectKind::Invalid : ObjectKind::Unknown,
              isUnmapped ? "nothing is mapped there" : runtime.process().explain(isaWord.failure()));
    }
    judgeByBlock(runtime, identity);
  }
  return identity;
}

Identity anyInstanceOf(const Class& cls) {
  Identity identity;
  identity.kind = ObjectKind::Instance;
  identity.classAddress = cls.address();
  identity.cls = cls;
  return identity;
}

std::string describe(const Identity& identity) {
  const auto nameOf = [](const std::optional<Class>& cls) {
    return cls ? ClassRef{cls->address(), cls->ref().name}.label() : "object of an unknown class";
  };
  switch (identity.kind) {
  case ObjectKind::Instance: return "an instance of " + nameOf(identity.cls);
  case ObjectKind::Class: return "the class " + nameOf(identity.self);
  case ObjectKind::Metaclass: return "the metaclass of " + nameOf(identity.self);
  case ObjectKind::Tagged: return "a tagged " + nameOf(identity.cls);
  case ObjectKind::Nil: return "nil";
  case ObjectKind::Context: return "a closure's context or a box";
  case ObjectKind::Freed: return identity.isDeinited ? "a deinited object" : "a freed object";
  case ObjectKind::Invalid: return "not an object";
  case ObjectKind::Unknown: break;
  }
  return "unknown";
}

}  // namespace objc_isa
