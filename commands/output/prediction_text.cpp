#include "commands/output/common.h"
#include "commands/output/prediction.h"
#include "commands/output/symbols.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {
namespace {

// A probe of a damaged cache can cross every slot.
constexpr size_t kBucketsShown = 16;

// "0x102a43258 in Scenario", and the symbol if it is not just the method's name again.
std::string whereIs(const NamedMethod& method) {
  const Symbol& code = method.code;
  std::string text = method.imp.text();
  if (code.address != method.imp) text += fmt::format(", a block whose code is at {}", code.address);
  if (code.image != nullptr) text += fmt::format(" in {}", code.image->name());
  if (!code.name.empty() && code.name != method.name) text += fmt::format(", symbol {}", code.label());
  return text;
}

void writeMethods(TextWriter& text, std::string_view title, const std::vector<NamedMethod>& methods) {
  Table table;
  for (const NamedMethod& method : methods) {
    const ClassRef& sentTo = method.sentTo;
    table.add(
        {method.name, whereIs(method), sentTo.address ? "for " + ClassRef{sentTo.address, sentTo.name}.label() : ""});
  }
  table.writeSection(text, title);
}

// Of a swizzled method, the code that runs is the news.
void writeLanding(TextWriter& text, const PredictionView& view) {
  NamedMethod landing = *view.winner;
  const bool isSwizzled = view.prediction.compiled.isChanged == true && !landing.code.name.empty();
  if (isSwizzled) landing.name = landing.code.name;
  text.write("Runs " + (isSwizzled ? landing.code.label() : landingName(view)), Style::Strong);
  text.line(" at {}{}", whereIs(landing), isSwizzled ? ", in place of " + landingName(view) : "");
}

void writeVerdict(TextWriter& text, const PredictionView& view) {
  const Prediction& prediction = view.prediction;
  switch (prediction.outcome) {
  case Outcome::Method: return writeLanding(text, view);
  case Outcome::Resolver:
    return text.line(Style::Strong, "No method yet: a resolver may add one, or else the message is forwarded");
  case Outcome::Forward:
    return text.line(
        Style::Strong,
        "No method: the message is forwarded, and is an unrecognized selector unless forwarding handles it");
  case Outcome::Nil: return text.line(Style::Strong, "Returns zero: {}", prediction.reason);
  case Outcome::Crash: return text.line(Style::Bad, "Expect a crash: {}", prediction.reason);
  case Outcome::Unknown: return text.line(Style::Caution, "Unknown: {}", prediction.reason);
  }
}

void writeSend(TextWriter& text, const PredictionView& view) {
  const Send& send = view.send;
  const Prediction& prediction = view.prediction;
  const Identity& receiver = send.receiver;
  const Address selector = prediction.selector.address;
  Table table;
  if (!send.isToExternalClass()) {
    table.add({"receiver", receiver.word == 0 ? describe(receiver)
                                              : fmt::format("{}, {}", Address(receiver.word), describe(receiver))});
  }
  table.add({"selector", selector ? fmt::format("{}, SEL {}", send.selector, selector) : std::string(send.selector)});
  if (send.superOf && prediction.lookupClass) {
    table.add({"super", fmt::format("the search starts at {}, above {}; self is still the receiver",
                                    prediction.lookupClass->label(), send.superOf->ref().label())});
  }
  if (prediction.winner && prediction.lookupClass && prediction.lookupClass->isMeta &&
      !prediction.winner->owner.isMeta) {
    table.add({"route", "an instance method answers, since the root metaclass's superclass is the root class"});
  }
  if (prediction.returnsClass) {
    const std::string_view why =
        prediction.winner && prediction.winner->owner.isMeta ? "+class returns self" : "-class returns the isa of self";
    table.add({"returns", fmt::format("{}, since a root class's {}", prediction.returnsClass->label(), why)});
  }
  if (const auto& [isChanged, original, basis] = prediction.compiled; isChanged == true) {
    table.add({"swizzled", original ? "it used to run " + describeCode(view.compiledCode) : std::string(basis)});
  }
  if (view.isAddedAtRunTime) table.add({"added", "at run time, as by class_addMethod"});
  if (receiver.cls && isKvoSubclass(receiver.cls->ref().name))
    table.add({"observed", "key-value observing gave it this subclass, whose methods come first"});
  table.write(text);
}

std::string bucketText(const PredictionView& view, const CacheEntry& entry, bool isHit) {
  if (!entry.selector) return "empty";
  if (entry.selector == kEndMarker) return "end marker; wrap to slot 0";
  const auto name = view.probedSelectors.find(entry.selector);
  std::string selector = name != view.probedSelectors.end() ? std::string(name->second) : entry.selector.text();
  if (!isHit) return selector;
  return fmt::format("{} → {}", selector, entry.imp);
}

void writeStep(TextWriter& text, const PredictionView& view, const CacheStep& step) {
  text.write(fmt::format("cache of {}: ", step.cls.label()));
  if (step.fault || !step.cache) return text.line("unreadable");
  const Cache& cache = *step.cache;
  if (cache.capacity() == 0) return text.line("empty");
  text.line("{} ({}{} of {} used)", step.probe.hit ? "hit" : "miss",
            cache.kind() == Cache::Kind::Constant ? "constant, " : "", cache.occupied(),
            counted(cache.capacity(), "slot"));
  const std::vector<CacheEntry>& visited = step.probe.visited;
  for (size_t index = 0; index < visited.size(); ++index) {
    const bool isLast = index + 1 == visited.size();
    if (index == kBucketsShown && !isLast) text.line("       and {} more", visited.size() - kBucketsShown - 1);
    if (index >= kBucketsShown && !isLast) continue;
    text.line("       slot {}: {}", visited[index].slot, bucketText(view, visited[index], step.probe.hit && isLast));
  }
}

void writeStep(TextWriter& text, const PredictionView& /*view*/, const ListStep& step) {
  const std::string_view result = step.found ? "found" : "not there";
  text.line("methods of {}: {} ({} in {})", step.cls.label(), step.searched.fault ? "unreadable" : result,
            counted(step.searched.methods, "method"), counted(step.searched.lists, "list"));
}

const ClassRef& classOf(const std::variant<CacheStep, ListStep>& step) {
  return std::visit([](const auto& each) -> const ClassRef& { return each.cls; }, step);
}

bool isEmptyCache(const std::variant<CacheStep, ListStep>& step) {
  const auto* probe = std::get_if<CacheStep>(&step);
  return probe != nullptr && !probe->fault && probe->cache && probe->cache->capacity() == 0;
}

void writeTrace(TextWriter& text, const PredictionView& view, bool hasRun) {
  const Prediction& prediction = view.prediction;
  if (prediction.trace.empty()) return;
  text.heading("Look-up");
  for (size_t index = 0, number = 0; index < prediction.trace.size(); ++index) {
    const auto& step = prediction.trace[index];
    if (index > 0 && classOf(prediction.trace[index - 1]).isMeta && !classOf(step).isMeta) {
      text.line(Style::Faint,
                "     the root metaclass's superclass is the root class, so its instance methods come next");
    }
    if (!hasRun && isEmptyCache(step)) continue;
    text.write(fmt::format("{:3}. ", ++number));
    std::visit([&](const auto& each) { writeStep(text, view, each); }, step);
  }
  if (prediction.cacheHit == false && prediction.slot && prediction.slotClass) {
    const std::string growth =
        prediction.newCapacity ? fmt::format(", in a fresh table of {}", *prediction.newCapacity) : "";
    text.line("     then cached in slot {} of {}{}", *prediction.slot, prediction.slotClass->label(), growth);
  }
}

}  // namespace

std::string landingName(const PredictionView& view) {
  return view.winner && !view.winner->name.empty() ? view.winner->name : "the cached IMP";
}

std::optional<std::string> whyNoMethod(const Prediction& prediction) {
  if (prediction.outcome == Outcome::Method && prediction.imp) return std::nullopt;
  if (prediction.outcome == Outcome::Resolver) return "a resolver decides what runs";
  return prediction.outcome == Outcome::Forward ? "the message is forwarded" : prediction.reason;
}

void writePredictionText(TextWriter& text, const PredictionView& view, bool hasRun) {
  writeVerdict(text, view);
  if (view.waitsFor && view.waitsFor->thread) {
    text.line(Style::Caution, "But first it blocks, until thread {} returns from +[{} initialize]",
              *view.waitsFor->thread + 1, view.waitsFor->cls.label());
  }
  if (view.prediction.cacheDisagrees) {
    text.line(Style::Bad, "✗ The cache disagrees with the method lists, which have {}",
              view.overruled ? fmt::format("{} at {}", view.overruled->name, view.overruled->imp) : "no such method");
  }
  writeSend(text, view);
  writeTrace(text, view, hasRun);
  writeMethods(text, "Runs first", view.runsFirst);
  if (view.forwarders) writeMethods(text, "Forwarding asks", *view.forwarders);
  writeMethods(text, "Shadows", view.shadowed);
}

}  // namespace objc_isa
