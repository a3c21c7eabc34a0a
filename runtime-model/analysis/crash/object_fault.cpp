#include "runtime-model/analysis/crash/object_fault.h"

#include <array>

#include "decoder/reports/scanner.h"
#include "runtime-model/analysis/crash/faulting_load.h"
#include "runtime-model/analysis/crash/memory_findings.h"
#include "runtime-model/analysis/crash/signatures.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa::crash {
namespace {

class ObjectFault {
public:
  ObjectFault(const CrashRecord& record, Site site, const FaultingLoad& load, const Runtime* runtime,
              Diagnosis& diagnosis)
      : record_(record), site_(site), runtime_(runtime), out_(diagnosis), load_(load) {}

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
    const bool isGuess = load_.basis == FaultingLoad::Basis::Offset && (!out_.classWord || !out_.receiver);
    return isGuess || record_.exception == Exception::Unstated ? Confidence::Possible : Confidence::Likely;
  }

  std::string freedVerdict() const {
    return fmt::format("{}: the object was already freed {}",
                       isDrainingPool(record_.frames) ? "over-release" : "use after free", occasion());
  }

  void blameFreed(Confidence confidence) {
    out_.conclude(Cause::FreedObject, confidence, freedVerdict());
    if (freed_ || memory_.isRecordedFree) return;
    out_.unknowns.push_back(fmt::format("whether it was freed or overwritten: its first word {}",
                                        out_.isaWord || out_.classWord ? "has no mark of free()" : "is not known"));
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
    if (load_.kind == Kind::Unknown && !memory_.isInvalid) return judgeBySymbol();
    if (out_.receiver && record_.wordSize() == 8) {
      if ((*out_.receiver >> 63) != 0) return blamePointer(sureness(), "a tagged pointer whose tag has no class");
      if (*out_.receiver % kMallocQuantum != 0 || isNearStackPointer(record_, *out_.receiver))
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
    if (runtime_ != nullptr)
      return out_.giveUp("the runtime faulted on an object, but the fault fits none of its loads");
    out_.unknowns.emplace_back(
        "whether it was freed or never was an object: the registers and the fault address would settle it");
    const uint64_t fault = record_.faultAddress.value_or(0);
    if (fault != 0 && fault < kMallocQuantum)
      return blamePointer(Confidence::Possible, fmt::format("the small integer {}, not an address", fault));
    out_.conclude(Cause::FreedObject, Confidence::Possible, freedVerdict());
  }

  void judgeReusedBlock() {
    freed_.reset();
    out_.unknowns.emplace_back("whether it was freed and reused, or overwritten while alive, or never an object");
    out_.conclude(
        Cause::FreedObject, Confidence::Possible,
        fmt::format("use after free: the address had been reused for something that is no object {}", occasion()));
  }

  // free() gives a block a new tag. Whatever lies there now is not the object that the sender meant.
  void judgeTagFault() {
    out_.className.reset();
    out_.evidence.push_back({"memory tag", "", "", "is no longer the pointer's"});
    out_.unknowns.emplace_back("whether it was freed, or the pointer ran past the end of another block");
    out_.conclude(Cause::FreedObject, load_.kind == Kind::Isa ? Confidence::Likely : Confidence::Possible,
                  fmt::format("use after free: the object failed its memory-tag check {}", occasion()));
  }

  // The class word was readable. That makes it a class only if something else says so.
  void judgeBucket() {
    const bool isPackedIsa = out_.isaWord && (*out_.isaWord & 1) != 0 && out_.isaWord != out_.classWord;
    if (out_.className || isPackedIsa || record_.exception == Exception::Authentication) {
      out_.unknowns.emplace_back("whether the receiver is a stray word that only resembles an object");
      return out_.conclude(Cause::CorruptCache, Confidence::Possible,
                           "corrupt method cache: the isa looks sound, but its class's cache does not");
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
      out_.evidence.push_back({"now", "", name, "the address was reused after the runtime had read it"});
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
    const std::string_view basis = load_.basis == FaultingLoad::Basis::Offset ? " (judged by the offset alone)" : "";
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
    const auto add = [&](std::string_view subject, std::string_view origin, std::string value, std::string meaning) {
      out_.evidence.push_back({std::string(subject), std::string(origin), std::move(value), std::move(meaning)});
    };
    if (out_.receiver) add("receiver", load_.receiverRegister, hex(*out_.receiver), memory_.description);
    if (out_.selector) add("selector", selector_ != nullptr ? load_.selectorRegister : "", *out_.selector, "");
    const std::string mark = impossible_ ? "" : freed_.value_or("");
    if (out_.isaWord) {
      const auto text = freed_ ? std::nullopt : asPrintableText(*out_.isaWord);
      add("isa word", out_.isaWord == memory_.isaWord ? "" : load_.isaRegister, hex(*out_.isaWord),
          text ? fmt::format("the text \"{}\"", *text) : mark);
    }
    if (out_.classWord)
      add("class word", load_.classRegister, hex(*out_.classWord), out_.className.value_or(out_.isaWord ? "" : mark));
    if (load_.kind != Kind::Unknown) {
      constexpr auto kNames = std::to_array<std::string_view>({"", "isa", "class", "bucket", "class-or-bucket"});
      out_.load = kNames.at(static_cast<size_t>(load_.kind));
      const bool isSignature = record_.exception == Exception::Authentication;
      add("fault", "", record_.faultAddress ? hex(*record_.faultAddress) : "no address",
          isSignature ? "a pointer failed authentication" : faultMeaning());
    }
    if (memory_.brokenInvariant) add("broken", "", "", *memory_.brokenInvariant);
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

void explainObjectFault(const CrashRecord& record, Site site, const FaultingLoad& load, const Runtime* runtime,
                        Diagnosis& diagnosis) {
  ObjectFault(record, site, load, runtime, diagnosis).explain();
}

}  // namespace objc_isa::crash
