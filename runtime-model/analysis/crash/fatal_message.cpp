#include "runtime-model/analysis/crash/fatal_message.h"

#include "runtime-model/analysis/crash/site.h"

namespace objc_isa::crash {
namespace {

void copyFields(const FatalMessage& message, Diagnosis& diagnosis) {
  diagnosis.receiver = message.receiver;
  diagnosis.classWord = message.cls;
  if (!message.selector.empty()) diagnosis.selector = message.selector;
  if (!message.className.empty()) diagnosis.className = message.className;
  if (message.receiver) diagnosis.evidence.push_back({"receiver", "", hex(*message.receiver), message.className});
  if (diagnosis.selector) diagnosis.evidence.push_back({"selector", "", message.selector, ""});
  if (message.cls) diagnosis.evidence.push_back({"class word", "", hex(*message.cls), ""});
}

void explainUnrecognized(const FatalMessage& message, Diagnosis& diagnosis) {
  if (message.selector.empty()) {
    diagnosis.unknowns.emplace_back(
        "the receiver's class and the selector: the exception's reason is not in the report");
    diagnosis.nextStep = "find the reason in the console log, or log it from an uncaught-exception handler";
    return diagnosis.conclude(Cause::UnrecognizedSelector, Confidence::Likely,
                              "unrecognized selector: an object was sent a message that it has no method for");
  }
  diagnosis.unknowns.emplace_back("whether the sender had the wrong object, or a freed one whose address was reused");
  diagnosis.conclude(Cause::UnrecognizedSelector, Confidence::Certain,
                     fmt::format("unrecognized selector: {} has no method {}{}", message.className,
                                 message.isClassMessage ? '+' : '-', message.selector));
}

}  // namespace

void explainFatalMessage(const FatalMessage& message, Diagnosis& diagnosis) {
  copyFields(message, diagnosis);
  const std::string name = diagnosis.className.value_or("object");
  switch (message.kind) {
  case FatalMessage::Kind::UnrecognizedSelector: return explainUnrecognized(message, diagnosis);
  case FatalMessage::Kind::Zombie:
    diagnosis.nextStep = "the Zombies instrument shows each retain and release of that address";
    return diagnosis.conclude(
        Cause::FreedObject, Confidence::Certain,
        fmt::format("use after free: a deallocated {} was sent {}", name, diagnosis.selector.value_or("a message")));
  case FatalMessage::Kind::WeakToDying:
    diagnosis.nextStep = "look for a weak reference to self that is made during dealloc; failing that, an over-release";
    return diagnosis.conclude(Cause::FreedObject, Confidence::Likely,
                              fmt::format("dying object: a weak reference was made to a deallocating {}", name));
  case FatalMessage::Kind::BadCache:
    diagnosis.unknowns.emplace_back("what overwrote it; a message to a freed object can end the same way");
    return diagnosis.conclude(Cause::CorruptCache,
                              message.className.empty() ? Confidence::Possible : Confidence::Likely,
                              fmt::format("corrupt method cache: the runtime gave up on the cache of {}",
                                          diagnosis.className.value_or("the receiver's class")));
  case FatalMessage::Kind::UnknownClass:
    diagnosis.unknowns.emplace_back("the receiver and the selector; most often the receiver had been freed");
    return diagnosis.conclude(Cause::UnknownClass, message.cls ? Confidence::Certain : Confidence::Likely,
                              "unknown class: an isa led to readable memory that the runtime never registered");
  case FatalMessage::Kind::BadPool:
    diagnosis.nextStep =
        "look for pools that are popped twice, out of order or on another thread; then use Address Sanitizer";
    return diagnosis.giveUp("the runtime found an autorelease pool damaged or already popped");
  }
}

std::optional<FatalMessage::Kind> impliedMessage(const CrashRecord& record) {
  // An exception from a method that forwarding did reach has more frames above these.
  if (anySymbolHas(record.exceptionFrames, "doesNotRecognizeSelector", 4) ||
      anySymbolHas(record.exceptionFrames, "_forwarding__", 4) ||
      anySymbolHas(record.frames, "doesNotRecognizeSelector") || anySymbolHas(record.frames, "defaultForwardHandler"))
    return FatalMessage::Kind::UnrecognizedSelector;
  if (anySymbolHas(record.frames, "bad_cache", 8)) return FatalMessage::Kind::BadCache;
  for (size_t index = 1; index < record.frames.size(); ++index) {
    const std::span<const Frame> frames(record.frames);
    if (!anySymbolHas(frames.subspan(index - 1), "objc_fatal", 1)) continue;
    if (anySymbolHas(frames.subspan(index), "lookUpImpOrForward", 1)) return FatalMessage::Kind::UnknownClass;
    if (anySymbolHas(frames.subspan(index), "weak_register_no_lock", 1)) return FatalMessage::Kind::WeakToDying;
  }
  return std::nullopt;
}

}  // namespace objc_isa::crash
