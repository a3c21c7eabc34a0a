#include "runtime-model/analysis/dispatch/prediction_view.h"

#include "runtime-model/objc/tables/block_imps.h"

namespace objc_isa {
namespace {

// A probe of a damaged cache can cross every slot.
constexpr size_t kMostSelectorsNamed = 16;

NamedMethod nameMethod(const Runtime& runtime, const Implementation& method, Detail detail) {
  const Address imp = method.method.imp;
  const Symbol code = detail == Detail::Everything ? runtime.symbols().startingAt(imp)
                                                   : Symbol{imp, runtime.process().imageContaining(imp), {}, {}, {}};
  return {methodName(runtime, method), imp, codeBehindImp(runtime, code), {}};
}

// NSObject's own pass the message on, and in the end raise the exception.
Result<std::vector<NamedMethod>> forwardersOf(const Class& cls, Detail detail) {
  const Runtime& runtime = cls.runtime();
  const Lineage lineage = Lineage::of(cls);
  std::vector<NamedMethod> forwarders;
  for (const char* selector : {"forwardingTargetForSelector:", "forwardInvocation:"}) {
    const auto search = MethodSearch::run(lineage, runtime.selectors().named(selector), MethodSearch::Shadows::Cheap);
    const Implementation* method = TRY(search.winnerFrom());
    if (method == nullptr) continue;
    NamedMethod named = nameMethod(runtime, *method, detail);
    const Image* image = named.code.image;
    const bool isSystems =
        image != nullptr && (image == runtime.libobjc().image() || image->name() == "CoreFoundation");
    if (!isSystems || method->owner.name != "NSObject") forwarders.push_back(std::move(named));
  }
  return forwarders;
}

void nameProbedSelectors(const Process& process, PredictionView& view) {
  for (const auto& step : view.prediction.trace) {
    const auto* probe = std::get_if<CacheStep>(&step);
    for (size_t index = 0; probe != nullptr && index < probe->probe.visited.size(); ++index) {
      const Address selector = probe->probe.visited[index].selector;
      if (selector <= kEndMarker || (index >= kMostSelectorsNamed && index + 1 != probe->probe.visited.size()))
        continue;
      if (const auto name = process.string(selector, "")) view.probedSelectors.emplace(selector, *name);
    }
  }
}

void addDetails(const Runtime& runtime, PredictionView& view) {
  const Prediction& prediction = view.prediction;
  nameProbedSelectors(runtime.process(), view);
  if (const auto original = prediction.compiled.original) view.compiledCode = runtime.symbols().startingAt(*original);
  view.isAddedAtRunTime = prediction.winner && isAddedAtRunTime(runtime.process(), prediction.winner->list);
}

}  // namespace

PredictionView viewPrediction(const Runtime& runtime, const Send& send, size_t sender, Detail detail) {
  PredictionView view{send, predict(runtime, send), {}, {}, {}, {}, {}, {}, {}, {}};
  Prediction& prediction = view.prediction;
  if (const auto imp = prediction.imp; imp && prediction.outcome == Outcome::Method) {
    const Symbols& symbols = runtime.symbols();
    view.winner = {prediction.winner ? methodName(runtime, *prediction.winner) : "",
                   *imp,
                   codeBehindImp(runtime, prediction.winner ? symbols.startingAt(*imp) : symbols.containing(*imp)),
                   {}};
  }
  if (prediction.overruled) view.overruled = nameMethod(runtime, *prediction.overruled, detail);
  for (const Implementation& each : prediction.shadowed) view.shadowed.push_back(nameMethod(runtime, each, detail));
  for (const auto* preludes : {&prediction.initializers, &prediction.resolvers}) {
    for (const Prelude& prelude : *preludes)
      view.runsFirst.emplace_back(nameMethod(runtime, prelude.implementation, detail)).sentTo = prelude.sentTo;
  }
  if (detail == Detail::Everything) addDetails(runtime, view);

  const std::optional<Class>& cls = send.receiver.cls;
  if (!cls) return view;
  if (prediction.outcome == Outcome::Forward || prediction.outcome == Outcome::Resolver) {
    auto forwarders = forwardersOf(*cls, detail);
    if (forwarders) view.forwarders = std::move(*forwarders);
    if (!forwarders)
      prediction.notes.push_back("who handles forwarding is unknown: " +
                                 runtime.process().explain(forwarders.failure()));
  }
  if (prediction.cacheHit != true) view.waitsFor = initializeInProgress(*cls);
  if (view.waitsFor && view.waitsFor->thread == sender) view.waitsFor.reset();
  if (view.waitsFor && !view.waitsFor->thread)
    prediction.notes.push_back(
        fmt::format("+[{} initialize] is running, and the send will wait for it unless that is on the same thread",
                    view.waitsFor->cls.label()));
  return view;
}

}  // namespace objc_isa
