#include "decoder/swift/swift_name.h"
#include "runtime-model/analysis/crash/steps.h"
#include "runtime-model/analysis/dispatch/cache_view.h"
#include "runtime-model/analysis/dispatch/near_miss.h"
#include "runtime-model/objc/lineage.h"
#include "runtime-model/objects/identity.h"

namespace objc_isa::crash {
namespace {

constexpr unsigned kPointersInMessage = 8;

void copyFields(const FatalMessage& message, Diagnosis& diagnosis) {
  diagnosis.receiver = message.receiver;
  diagnosis.classWord = message.cls;
  if (!message.selector.empty()) diagnosis.selector = message.selector;
  if (!message.className.empty()) diagnosis.className = message.className;
  if (message.receiver) diagnosis.show("receiver", hex(*message.receiver), message.className);
  if (diagnosis.selector) diagnosis.show("selector", message.selector, "");
  if (message.cls) diagnosis.show("class word", hex(*message.cls), "");
}

// No category is missing where the selector is one that Foundation's values are sent every day.
bool isEverydaySelector(std::string_view selector) {
  const Phrases everyday{"length",
                         "count",
                         "isEqualToString:",
                         "UTF8String",
                         "stringValue",
                         "intValue",
                         "integerValue",
                         "doubleValue",
                         "boolValue",
                         "objectForKey:",
                         "objectForKeyedSubscript:",
                         "objectAtIndex:",
                         "objectAtIndexedSubscript:",
                         "addObject:",
                         "setObject:forKey:",
                         "countByEnumeratingWithState:objects:count:"};
  return std::ranges::find(everyday, selector) != everyday.end();
}

void explainUnrecognized(const FatalMessage& message, Diagnosis& diagnosis) {
  if (message.selector.empty()) {
    diagnosis.nextStep = "find the reason in the console log, or log it from an uncaught-exception handler";
    return diagnosis.conclude(Cause::UnrecognizedSelector, Confidence::Likely,
                              "unrecognized selector: an object was sent a message that it has no method for",
                              "the receiver's class and the selector: the exception's reason is not in the report");
  }
  if (isEverydaySelector(message.selector))
    diagnosis.nextStep = "the sender expected another class: check the value's class where it got it";
  // The tag's bit is the lowest on an Intel Mac, and the highest elsewhere.
  const bool isTagged = (message.receiver.value_or(0) & (uint64_t{1} << 63 | 1)) != 0;
  if (message.className == "NSNull") {
    diagnosis.nextStep =
        "NSNull stands for a null in JSON or in a collection: test for it where the caller got the value";
  } else if (!isTagged) {
    diagnosis.unknowns.emplace_back("whether the sender had the wrong object, or a freed one whose address was reused");
  }
  diagnosis.conclude(Cause::UnrecognizedSelector, Confidence::Certain,
                     fmt::format("unrecognized selector: {} has no method {}{}", message.className,
                                 message.isClassMessage ? '+' : '-', message.selector));
}

// As Apple's notes on ARC list them. Later systems have lifted the ban on some.
bool isKnownToForbidWeak(const FatalMessage& message) {
  const auto isAmong = [&](Phrases names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return message.className.ends_with(name); });
  };
  return isAmong({"NSATSTypesetter", "NSColorSpace", "NSFont", "NSMenuView", "NSParagraphStyle",
                  "NSSimpleHorizontalTypesetter", "NSTextView"}) ||
         (message.hasOldWording && isAmong({"NSFontManager", "NSFontPanel", "NSImage", "NSTableCellView",
                                            "ViewController", "Window", "WindowController"}));
}

// A root class's merely asks whether the object is deallocating.
std::optional<std::string> ownRuleForWeak(const Class& cls) {
  const auto ruleOf = [](const Class& each) {
    return methodFrom(each.runtime(), each.address(), "allowsWeakReference");
  };
  const Class root = Lineage::of(cls).classes.back();
  return root.isRoot() && ruleOf(root) == ruleOf(cls) ? std::nullopt : ruleOf(cls);
}

// The runtime says the same of an object that is deallocating and of a class that forbids weak references.
void explainWeakRefusal(const FatalMessage& message, const CrashRecord& record, const Runtime* runtime,
                        Diagnosis& diagnosis) {
  const std::string name = diagnosis.className.value_or("object");
  const Identity object = runtime != nullptr && message.receiver ? identify(*runtime, *message.receiver) : Identity();
  const bool isSeenDying = object.kind == ObjectKind::Freed || (object.isa && object.isa->deallocating == true);
  const bool isInDealloc = anySymbolHas(record.frames, {"dealloc", "deinit", "cxx_destruct"});
  const auto method = object.kind == ObjectKind::Instance && object.cls ? ownRuleForWeak(*object.cls) : std::nullopt;
  if (!isSeenDying && !isInDealloc && (method || isKnownToForbidWeak(message))) {
    if (method) diagnosis.show("method", *method, "decides, and the object is not deallocating");
    if (!method) diagnosis.unknowns.emplace_back("whether it was deallocating instead, which a core would show");
    diagnosis.nextStep = "hold it strongly, or with assign or unowned(unsafe), or refer weakly to its owner instead";
    return diagnosis.conclude(Cause::WeakUnavailable, method ? Confidence::Likely : Confidence::Possible,
                              fmt::format("forbidden weak reference: {} does not allow them", name));
  }
  if (!isSeenDying && !isInDealloc)
    diagnosis.unknowns.emplace_back("whether the class forbids weak references, as few do");
  diagnosis.nextStep = "look for a weak reference to self that is made during dealloc; failing that, an over-release";
  diagnosis.conclude(Cause::FreedObject, isSeenDying ? Confidence::Certain : Confidence::Likely,
                     fmt::format("dying object: a weak reference was made to a deallocating {}", name));
}

// The reason is the message, or in optimized code the name of the top frame.
void explainSwiftFailure(const FatalMessage& message, const CrashRecord& record, Diagnosis& diagnosis) {
  const bool isNil = has(message.line, "found nil while") || anySymbolHas(record.frames, {"found nil while"}, 1);
  if (isNil) diagnosis.nextStep = "see why it was nil there, or unwrap it with `guard let` or `if let`";
  diagnosis.conclude(Cause::NotObjc, record.fatal ? Confidence::Certain : Confidence::Likely,
                     fmt::format("not an Objective-C runtime crash: {}",
                                 isNil ? "Swift code unwrapped an optional that was nil"
                                       : "Swift code stopped on a fatal error or a failed check"));
}

void explainListed(const RuntimeMessage& listed, const CrashRecord& record, const Runtime* runtime,
                   Diagnosis& diagnosis) {
  diagnosis.nextStep = listed.nextStep;
  if (listed.cause == Cause::CorruptCache && runtime != nullptr && blameDamagedClass(*runtime, record, diagnosis))
    return;
  // A class is found damaged, too, when a freed object's first word is taken for one.
  const bool isStated = record.fatal && listed.cause != Cause::CorruptCache;
  diagnosis.conclude(listed.cause, isStated ? Confidence::Certain : Confidence::Likely, listed.verdict);
}

void explainFatalMessage(const FatalMessage& message, const CrashRecord& record, const Runtime* runtime,
                         Diagnosis& diagnosis) {
  copyFields(message, diagnosis);
  switch (message.kind) {
  case FatalMessage::Kind::UnrecognizedSelector: return explainUnrecognized(message, diagnosis);
  case FatalMessage::Kind::Zombie:
    diagnosis.nextStep = "the Zombies instrument shows each retain and release of that address";
    return diagnosis.conclude(
        Cause::FreedObject, Confidence::Certain,
        fmt::format("use after free: a deallocated {} was sent {}", diagnosis.className.value_or("object"),
                    diagnosis.selector.value_or("a message")));
  case FatalMessage::Kind::WeakRefused: return explainWeakRefusal(message, record, runtime, diagnosis);
  case FatalMessage::Kind::BadCache:
    return diagnosis.conclude(Cause::CorruptCache,
                              message.className.empty() ? Confidence::Possible : Confidence::Likely,
                              fmt::format("corrupt method cache: the runtime gave up on the cache of {}",
                                          diagnosis.className.value_or("the receiver's class")),
                              "what overwrote it; a message to a freed object can end the same way");
  case FatalMessage::Kind::UnknownClass:
    return diagnosis.conclude(Cause::UnknownClass, message.cls ? Confidence::Certain : Confidence::Likely,
                              "unknown class: an isa led to readable memory that the runtime never registered",
                              "the receiver and the selector; most often the receiver had been freed");
  case FatalMessage::Kind::DeadUnowned:
    diagnosis.nextStep =
        "make the reference weak, as with [weak self], or keep its object alive for as long as it is used";
    return diagnosis.conclude(Cause::FreedObject, record.fatal ? Confidence::Certain : Confidence::Likely,
                              "use after free: Swift read an unowned reference to an object that had been deallocated");
  case FatalMessage::Kind::SwiftFailure: return explainSwiftFailure(message, record, diagnosis);
  case FatalMessage::Kind::Listed: return explainListed(*message.listed, record, runtime, diagnosis);
  }
}

// The message that the stacks imply, where the report has lost its text.
std::optional<FatalMessage> impliedMessage(const CrashRecord& record) {
  using Kind = FatalMessage::Kind;
  // An exception from a method that forwarding did reach has more frames above these.
  if (anySymbolHas(record.exceptionFrames, {"doesNotRecognizeSelector", "_forwarding__"}, 4) ||
      anySymbolHas(record.frames, {"doesNotRecognizeSelector", "defaultForwardHandler"}))
    return FatalMessage(Kind::UnrecognizedSelector);
  if (anySymbolHas(record.frames, {"bad_cache"}, 8)) return FatalMessage(Kind::BadCache);
  if (anySymbolHas(record.frames, {"swift_abortRetainUnowned"}, 8)) return FatalMessage(Kind::DeadUnowned);
  if (!record.frames.empty() && isReportingForSwift(record.frames.front())) return FatalMessage(Kind::SwiftFailure);
  // An abridged stack starts below the abort.
  const bool isAbridged =
      record.exception == Exception::Abort && !record.frames.empty() && isInRuntime(siteOf(record.frames.front()));
  const auto fatal = std::ranges::find_if(record.frames.rbegin(), record.frames.rend(),
                                          [](const Frame& frame) { return has(frame.symbol, "objc_fatal"); });
  if (fatal == record.frames.rend() && !isAbridged) return std::nullopt;
  const std::span<const Frame> callers(fatal.base(), record.frames.end());
  if (anySymbolHas(callers, {"lookUpImpOrForward"}, 1)) return FatalMessage(Kind::UnknownClass);
  if (anySymbolHas(callers, {"weak_register_no_lock"}, 1)) return FatalMessage(Kind::WeakRefused);
  const auto listed = [](std::string_view phrase) { return FatalMessage(Kind::Listed, findRuntimeMessage(phrase)); };
  if (anySymbolHas(callers, {"performForkChildInitialize"}, 1))
    return listed("may have been in progress in another thread when fork() was called");
  if (anySymbolHas(callers, {"badPop"}, 1)) return listed("Invalid or prematurely-freed autorelease pool");
  if (anySymbolHas(callers, {"busted"}, 1)) return listed("autorelease pool page 0x");
  return std::nullopt;
}

// A forwarding handler of the app's own has its own wording. The send is known by its trace instead:
// the message names an object, and a selector that the object's cache has as unanswered.
std::optional<FatalMessage> findForwardedSend(const Runtime& runtime, std::string_view message) {
  const auto names = [&](std::string_view selector) {
    for (Scanner words(message); !words.atEnd();
         words.run([](char letter) { return !isWordLetter(letter) && letter != '_'; })) {
      if (words.run([](char letter) { return isWordLetter(letter) || letter == '_' || letter == ':'; }) == selector)
        return true;
    }
    return false;
  };
  Scanner scanner(message);
  for (unsigned count = 0; count < kPointersInMessage && scanner.seek("0x"); ++count) {
    const Identity identity = identify(runtime, parseDigits(scanner.run(isHexDigit), 16).value_or(0));
    if (!identity.cls) continue;
    const auto view = viewCache(*identity.cls);
    if (!view) continue;
    for (const ViewedEntry& entry : view->entries) {
      if (entry.forwards != true || !entry.selector || !names(*entry.selector)) continue;
      FatalMessage send(FatalMessage::Kind::UnrecognizedSelector);
      send.receiver = identity.word;
      send.className = ClassRef{identity.classAddress, identity.cls->ref().name}.label();
      send.selector = *entry.selector;
      send.isClassMessage = identity.self.has_value();
      return send;
    }
  }
  return std::nullopt;
}

// Such a handler stops the process itself, so the sender is further down.
void setHandlerAside(const CrashRecord& record, Diagnosis& diagnosis) {
  const Frame* handler = firstCaller(record.frames);
  if (handler == nullptr) return;
  diagnosis.show("forwarded to", "", describe(*handler));
  diagnosis.handlerFrames = depthOfCaller(record.frames) + 1;
}

}  // namespace

// A message that was logged and survived says nothing about a later fault. bad_cache can fault while it logs.
bool blameFatalMessage(const CrashRecord& record, const Runtime* runtime, Diagnosis& diagnosis) {
  const bool diedOtherwise = record.isMemoryFault() || record.exception == Exception::Killed;
  const auto decides = [&](const std::optional<FatalMessage>& message) {
    return message && (!diedOtherwise || message->kind == FatalMessage::Kind::BadCache ||
                       message->kind == FatalMessage::Kind::Zombie);
  };
  auto message = decides(record.fatal) ? record.fatal : impliedMessage(record);
  const bool mayBeHandlers = !message && runtime != nullptr && !diedOtherwise;
  if (mayBeHandlers) message = findForwardedSend(*runtime, record.message);
  if (!decides(message)) return false;
  explainFatalMessage(*message, record, runtime, diagnosis);
  if (mayBeHandlers) setHandlerAside(record, diagnosis);
  return true;
}

void heedDuplicates(const CrashRecord& record, Diagnosis& diagnosis) {
  if (record.duplicates.empty()) return;
  const auto named = std::ranges::find_if(record.duplicates, [&](const DuplicateClass& each) {
    return each.name == diagnosis.className ||
           (has(record.message, "Could not cast") && has(record.message, readableName(each.name) + "'"));
  });
  const DuplicateClass& shown = named != record.duplicates.end() ? *named : record.duplicates.front();
  const size_t others = record.duplicates.size() - 1;
  diagnosis.show("duplicate", readableName(shown.name),
                 fmt::format("is in both {} and {}{}", shown.firstImage, shown.secondImage,
                             others == 0 ? "" : fmt::format("; {} classes are duplicated in all", others + 1)));
  const bool isOnlyWarning = record.exception == Exception::Unstated && record.frames.empty() && !record.fatal &&
                             record.exceptionFrames.empty() && !record.isUncaught();
  const bool explains =
      named != record.duplicates.end() && (diagnosis.cause == Cause::UnrecognizedSelector || !record.fatal);
  if (!isOnlyWarning && !explains) return;
  diagnosis.className = readableName(shown.name);
  diagnosis.overrule(Cause::DuplicateClass, explains ? Confidence::Likely : Confidence::Certain,
                     fmt::format("duplicate class: {} is in two images, and each uses its own", *diagnosis.className));
  if (!explains)
    diagnosis.unknowns.emplace_back("whether it led to a crash: this is a warning, and the process went on");
}

}  // namespace objc_isa::crash
