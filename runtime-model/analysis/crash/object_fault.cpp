#include <array>

#include "decoder/arch/architecture.h"
#include "decoder/malloc/malloc_marks.h"
#include "runtime-model/analysis/crash/steps.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa::crash {
namespace {

// The runtime reads nothing further into a class than its bits.
constexpr uint64_t kClassWords = 5;

// All empty where the target lacks the memory.
struct ReceiverFindings {
  bool isObject = false;
  bool isInvalid = false;  // It is readable, and no object.
  bool isUnmapped = false;
  bool isRecordedFree = false;  // malloc itself says so.
  bool isReused = false;        // It starts a block in use that holds no object.
  std::string description;
  std::optional<uint64_t> isaWord, classWord;
  std::optional<std::string> className;
  std::optional<std::string> freed;
  std::optional<std::string> brokenInvariant;
};

void inspectInvalid(const Runtime& runtime, const Identity& identity, ReceiverFindings& found) {
  const Allocation& block = identity.allocation;
  found.isInvalid = identity.isa.has_value();
  found.isUnmapped = !identity.tagged && runtime.process().readSome(identity.address).empty();
  if (block.mark != nullptr && !isFill(identity.isa->word, kScribbleFreed))
    found.freed = "its address XOR a cookie, like the free blocks round it";
  // An isa with all of the runtime's marks, to a class whose header is there: it is the class that is broken.
  found.isObject =
      identity.isa && identity.isa->nonpointer && identity.isa->defect == nullptr && !found.freed &&
      runtime.process().imageContaining(identity.classAddress) != nullptr && runtime.abi().wordSize == 8 &&
      std::ranges::count(runtime.classes().all().classes, identity.classAddress, &ListedClass::address) != 0;
  if (found.isObject) found.brokenInvariant = firstBrokenInvariant(runtime, identity.classAddress);
  if (!found.isObject && block.state == Allocation::State::InUse) {
    found.isReused = block.range.start == identity.address;
    found.description = fmt::format("{} a block of {} bytes that is in use", found.isReused ? "the start of" : "inside",
                                    block.range.size);
  }
}

ReceiverFindings inspectReceiver(const Runtime& runtime, uint64_t receiver) {
  const Identity identity = identify(runtime, receiver);
  ReceiverFindings found;
  if (identity.isa) found.isaWord = identity.isa->word;
  if (identity.isa && !identity.isa->classIndex) found.classWord = identity.classAddress.value();
  if (identity.kind == ObjectKind::Freed && identity.allocation.state == Allocation::State::Free) {
    found.isInvalid = true;
    found.isRecordedFree = true;
    found.description = "a block that malloc's records say is free";
    if (identity.cls) found.className = identity.cls->ref().label();
  } else if (identity.kind == ObjectKind::Freed || identity.kind == ObjectKind::Invalid) {
    inspectInvalid(runtime, identity, found);
  } else if (identity.cls) {
    found.isObject = true;
    found.description = describe(identity);
    if (identity.isa && identity.isa->deallocating == true) found.description += ", which is being deallocated";
    found.classWord = identity.classAddress.value();
    found.className = ClassRef{identity.classAddress, identity.cls->ref().name}.label();
    found.brokenInvariant = firstBrokenInvariant(runtime, identity.self ? identity.address : identity.classAddress);
  } else {
    found.description = identity.reason;
  }
  return found;
}

// The register that points to a word which, taken as an isa, leads to the fault address.
std::optional<FaultingLoad> findLoadInMemory(const Runtime& runtime, const CrashRecord& record) {
  const Abi& abi = runtime.abi();
  if (!record.faultAddress || abi.wordSize != 8) return std::nullopt;
  std::optional<FaultingLoad> found;
  for (const auto& [name, held] : record.registers) {
    if (held.value == 0 || held.value % kMallocQuantum != 0 || isNearStackPointer(record, held.value)) continue;
    const Identity identity = identify(runtime, held.value);
    if (!identity.isa || identity.kind == ObjectKind::Instance || identity.self) continue;
    const uint64_t offset = abi.strip(*record.faultAddress) - identity.classAddress;
    if (offset < abi.wordSize || offset >= kClassWords * abi.wordSize) continue;
    // Much memory starts with zero, so there it must be a block that malloc has freed.
    if (!identity.classAddress && identity.kind != ObjectKind::Freed) continue;
    if (found && found->receiver != held.value) return std::nullopt;
    found.emplace().kind = FaultingLoad::Kind::ClassField;
    found->receiverRegister = name;
    found->receiver = held.value;
    found->classWord = identity.classAddress.value();
    found->isaWord = identity.isa->word;
    found->fieldOffset = offset;
  }
  return found;
}

class ObjectFault {
public:
  ObjectFault(const CrashRecord& record, Site site, const FaultingLoad& load, const Runtime* runtime, Diagnosis& out)
      : record_(record), site_(site), runtime_(runtime), out_(out), load_(load) {}

  void explain() {
    if (site_ == Site::Unnamed && load_.kind == Kind::Unknown)
      return out_.giveUp("the crash is in libobjc, but it has no symbol and the registers fit no load that we know");
    if (site_ == Site::Messenger && load_.receiver == 0)
      return out_.giveUp("the receiver is nil, and a send to nil cannot fault, so the exception is an earlier one");
    gatherFacts();
    if (memory_.isRecordedFree && *out_.receiver % kMallocQuantum == 0 && site_ != Site::SuperMessenger) {
      blameFreed(record_.exception == Exception::Unstated ? Confidence::Likely : Confidence::Certain);
    } else if (record_.failedTagCheck && load_.kind != Kind::Bucket) {
      judgeTagFault();
    } else {
      memory_.isObject ? judgeLiveObject() : judge();
    }
    listEvidence();
  }

private:
  using Kind = FaultingLoad::Kind;

  void gatherFacts() {
    out_.receiver = load_.receiver;
    out_.classWord = load_.classWord;
    out_.isaWord = load_.isaWord;
    findSelector();
    if (runtime_ != nullptr && load_.receiver) memory_ = inspectReceiver(*runtime_, *load_.receiver);
    if (memory_.isaWord) out_.isaWord = memory_.isaWord;
    if (!out_.classWord && load_.kind != Kind::Isa) out_.classWord = memory_.classWord;
    if (const Register* cls = record_.find(load_.classRegister); cls != nullptr && has(cls->symbol, "CLASS_$_"))
      out_.className = cls->symbol.substr(cls->symbol.find('$') + 2);
    if (memory_.className) out_.className = memory_.className;
    if (const auto word = out_.isaWord ? out_.isaWord : out_.classWord)
      freed_ = freedSignature(*word, !out_.isaWord, out_.receiver);
    if (memory_.freed) freed_ = memory_.freed;
    if (const Register* held = record_.find(load_.receiverRegister); held != nullptr && !held->freedClass.empty()) {
      freed_ = memory_.description =
          fmt::format("the reporter saw an instance of {} deallocated there", held->freedClass);
      out_.className = held->freedClass;
    }
    if (out_.receiver) impossible_ = neverAnObject(record_, *out_.receiver);
  }

  // objc_retain and the like are given no selector, so that register is stale in them.
  void findSelector() {
    const bool takesSelector = site_ == Site::Messenger || site_ == Site::SuperMessenger ||
                               (site_ == Site::Unnamed && load_.kind != Kind::Isa && load_.fieldOffset != 0x20) ||
                               has(record_.frames.front().symbol, "respondsToSelector");
    if (!takesSelector) return;
    selector_ = record_.find(load_.selectorRegister);
    if (!record_.selector.empty()) out_.selector = record_.selector;
    if (selector_ != nullptr && !selector_->selector.empty()) out_.selector = selector_->selector;
    if (!out_.selector && selector_ != nullptr && runtime_ != nullptr)
      out_.selector = selectorName(*runtime_, selector_->value);
    if (!out_.selector && selector_ != nullptr)
      out_.unknowns.emplace_back("the selector's name; --images finds it if the app's binary has it");
  }

  std::string occasion() const {
    if (isDrainingPool(record_.frames)) return "when the autorelease pool drained";
    if (out_.selector && site_ != Site::FastPath) return "when it was sent " + *out_.selector;
    if (site_ == Site::FastPath || site_ == Site::OtherRuntime)
      return fmt::format("when it reached {}", bareSymbol(record_.frames.front()));
    return site_ == Site::Unnamed ? "when the runtime read it" : "when it was sent a message";
  }

  Confidence sureness() const {
    const bool isGuess = load_.isByOffset && (!out_.classWord || !out_.receiver);
    return isGuess || record_.exception == Exception::Unstated ? Confidence::Possible : Confidence::Likely;
  }

  std::string freedVerdict() const {
    return fmt::format("{}: the object was already freed {}",
                       isDrainingPool(record_.frames) ? "over-release" : "use after free", occasion());
  }

  void blameFreed(Confidence confidence) {
    out_.conclude(Cause::FreedObject, confidence, freedVerdict());
    if (freed_ || memory_.isRecordedFree) return;
    const std::string_view lack = out_.classWord ? "is known only in part" : "is not known";
    out_.unknowns.push_back(fmt::format("whether it was freed or overwritten: its first word {}",
                                        out_.isaWord ? "has no mark of free()" : lack));
  }

  void blamePointer(Confidence confidence, std::string_view why) {
    out_.conclude(Cause::BadPointer, confidence, fmt::format("bad pointer: the receiver is {}", why));
  }

  void judge() {
    if (impossible_) return blamePointer(sureness(), *impossible_);
    if (load_.kind == Kind::Isa || memory_.isUnmapped) {
      out_.unknowns.emplace_back("whether an object was ever there: a large one's pages are unmapped when it is freed");
      const bool mayHaveBeenLarge = memory_.isUnmapped && *out_.receiver % kSmallestPage == 0;
      return blamePointer(site_ == Site::Unnamed || mayHaveBeenLarge ? Confidence::Possible : sureness(),
                          "in no readable memory");
    }
    if (site_ == Site::SuperMessenger)
      return out_.giveUp("a send to super faulted, and such a send takes its class from the caller, not the receiver");
    const bool fitsNoLoad = load_.kind == Kind::Unknown && !memory_.isInvalid;
    if (fitsNoLoad && runtime_ != nullptr)
      return out_.giveUp("the runtime faulted on an object, but the fault fits none of its loads");
    if (load_.isReceiverOnStack) return blamePointer(Confidence::Possible, "on the thread's stack, and holds no isa");
    fitsNoLoad ? judgeBySymbol() : judgeReadable();
  }

  void judgeReadable() {
    if (out_.receiver && record_.wordSize() == 8) {
      if ((*out_.receiver >> 63) != 0) return blamePointer(sureness(), "a tagged pointer whose tag has no class");
      if (*out_.receiver % kMallocQuantum != 0)
        return blamePointer(Confidence::Possible, "not the start of a heap block, and holds no isa");
    }
    if (memory_.isReused) return judgeReusedBlock();
    if (load_.kind == Kind::Bucket && !freed_ && !memory_.isInvalid) return judgeBucket();
    const bool fits = load_.kind == Kind::ClassField || freed_ || memory_.isInvalid;
    const bool isText = out_.isaWord && !freed_ && asPrintableText(*out_.isaWord);
    blameFreed(fits && !isText ? sureness() : Confidence::Possible);
  }

  // Most faults here are on a freed object. No field of a class lies as low as a small integer can.
  void judgeBySymbol() {
    out_.unknowns.emplace_back(
        "whether it was freed or never was an object: the registers and the fault address would settle it");
    const uint64_t fault = record_.faultAddress.value_or(0);
    if (fault != 0 && fault < kMallocQuantum)
      return blamePointer(Confidence::Possible, fmt::format("the small integer {}, not an address", fault));
    out_.suspectFreed(freedVerdict());
  }

  void judgeReusedBlock() {
    freed_.reset();
    out_.suspectFreed("use after free: the address had been reused for something that is no object " + occasion(),
                      "whether it was freed and reused, or overwritten while alive, or never an object");
  }

  // free() gives a block a new tag. Whatever lies there now is not the object that the sender meant.
  void judgeTagFault() {
    out_.className.reset();
    out_.show("memory tag", "", "is no longer the pointer's");
    out_.conclude(Cause::FreedObject, load_.kind == Kind::Isa ? Confidence::Likely : Confidence::Possible,
                  fmt::format("use after free: the object failed its memory-tag check {}", occasion()),
                  "whether it was freed, or the pointer ran past the end of another block");
  }

  // The class word was readable. That makes it a class only if something else says so.
  void judgeBucket() {
    const bool isPackedIsa = out_.isaWord && (*out_.isaWord & 1) != 0 && out_.isaWord != out_.classWord;
    if (out_.className || isPackedIsa || record_.exception == Exception::Authentication) {
      return out_.conclude(Cause::CorruptCache, Confidence::Possible,
                           "corrupt method cache: the isa looks sound, but its class's cache does not",
                           "whether the receiver is a stray word that only resembles an object");
    }
    out_.unknowns.emplace_back("whether the class word is a real class, whose cache was overwritten");
    blameFreed(Confidence::Possible);
  }

  void judgeLiveObject() {
    const std::string name = out_.className.value_or("its class");
    if (classBeforeZombie(name)) {
      freed_ = "a zombie";
      return blameFreed(Confidence::Certain);
    }
    if (load_.kind == Kind::ClassField && load_.classWord && site_ != Site::SuperMessenger &&
        load_.classWord != memory_.classWord) {
      out_.show("now", name, "the address was reused after the runtime had read it");
      out_.className.reset();
      out_.isaWord = load_.isaWord;
      return blameFreed(Confidence::Possible);
    }
    freed_.reset();
    if (memory_.brokenInvariant) {
      return out_.conclude(Cause::CorruptCache, sureness(),
                           fmt::format("corrupt class or cache: the receiver is sound, but {} is damaged", name));
    }
    if (load_.kind == Kind::Bucket) {
      return out_.conclude(Cause::CorruptCache, Confidence::Possible,
                           fmt::format("corrupt method cache: a probe of {}'s cache faulted", name));
    }
    out_.giveUp("the thread is in the runtime, but its receiver and the receiver's class look sound");
  }

  std::string faultMeaning() const {
    const std::string_view basis = load_.isByOffset ? " (judged by the offset alone)" : "";
    if (load_.kind == Kind::Isa) return fmt::format("= the receiver, on loading its isa{}", basis);
    if (load_.kind == Kind::Bucket) return fmt::format("on using a bucket of the cache{}", basis);
    if (load_.kind != Kind::ClassField || load_.fieldOffset == 0) return "after the isa had been loaded";
    const bool isBits = load_.fieldOffset >= uint64_t{4} * record_.wordSize();
    const bool differs =
        out_.classWord && record_.faultAddress && *record_.faultAddress != *out_.classWord + load_.fieldOffset;
    return fmt::format("= class word + {:#x}{}, the class's {}{}", load_.fieldOffset,
                       differs ? " but for its top bits" : "", isBits ? "bits" : "cache", basis);
  }

  void listEvidence() {
    if (out_.receiver) out_.show("receiver", hex(*out_.receiver), memory_.description, load_.receiverRegister);
    if (!out_.receiver && load_.isReceiverOnStack)
      out_.show("receiver", "", "its low half is near the stack pointer's", load_.receiverRegister);
    if (out_.selector) out_.show("selector", *out_.selector, "", selector_ != nullptr ? load_.selectorRegister : "");
    const std::string mark = impossible_ ? "" : freed_.value_or("");
    if (out_.isaWord) {
      const auto text = freed_ ? std::nullopt : asPrintableText(*out_.isaWord);
      out_.show("isa word", hex(*out_.isaWord), text ? fmt::format("the text \"{}\"", *text) : mark,
                out_.isaWord == memory_.isaWord ? "" : load_.isaRegister);
    }
    if (out_.classWord)
      out_.show("class word", hex(*out_.classWord), out_.className.value_or(out_.isaWord ? "" : mark),
                load_.classRegister);
    if (load_.kind != Kind::Unknown) {
      constexpr auto kNames = std::to_array<std::string_view>({"", "isa", "class", "bucket", "class-or-bucket"});
      out_.load = kNames.at(static_cast<size_t>(load_.kind));
      const bool isSignature = record_.exception == Exception::Authentication;
      out_.show("fault", record_.faultAddress ? hex(*record_.faultAddress) : "no address",
                isSignature ? "a pointer failed authentication" : faultMeaning());
    }
    if (memory_.brokenInvariant) out_.show("broken", "", *memory_.brokenInvariant);
  }

  const CrashRecord& record_;
  Site site_;
  const Runtime* runtime_;
  Diagnosis& out_;
  FaultingLoad load_;
  ReceiverFindings memory_;
  const Register* selector_ = nullptr;
  std::optional<std::string> freed_, impossible_;
};

}  // namespace

bool blameObject(const CrashRecord& record, Site site, const Runtime* runtime, Diagnosis& diagnosis) {
  std::optional<FaultingLoad> load = takesObject(site) ? std::optional(findFaultingLoad(record, site)) : std::nullopt;
  // Unlike the messenger, these may have moved their argument to another register.
  const bool mayHaveMoved =
      !load || (site == Site::FastPath && (!load->receiver || load->kind == FaultingLoad::Kind::PastIsa));
  if (const auto moved = runtime != nullptr && mayHaveMoved ? findLoadInMemory(*runtime, record) : std::nullopt)
    load = moved;
  if (load) ObjectFault(record, site, *load, runtime, diagnosis).explain();
  return load.has_value();
}

// Without the exception state, a thread that is merely paused looks the same, unless its next load cannot succeed.
bool isAtImpossibleLoad(const CrashRecord& record, Site site, const Runtime& runtime) {
  // Where the code was not saved either, only the messenger is known to keep its receiver throughout.
  if (record.instruction.empty()) {
    const auto receiver = findFaultingLoad(record, site).receiver;
    if (site != Site::Messenger || record.frames.front().offset == 0 || receiver.value_or(0) == 0) return false;
    const ReceiverFindings found = inspectReceiver(runtime, *receiver);
    return found.isInvalid || found.isUnmapped;
  }
  const auto operand = architectureOf(runtime.abi().variant.cpu)->memoryOperand(record.instruction);
  const auto base = operand ? record.value(operand->base) : std::nullopt;
  if (!base) return false;
  const Address address = Address(*base & ~runtime.abi().ignoredPointerBits).offsetBy(operand->displacement);
  if (!runtime.process().readSome(address).empty()) return false;
  const Absence absence = runtime.process().absenceAt(address);
  return absence == Absence::Unmapped || absence == Absence::Untouched;
}

}  // namespace objc_isa::crash
