#include "commands/crash/answer_output.h"

#include <span>

namespace objc_isa::crash {
namespace {

constexpr size_t kCandidatesShown = 8;

std::optional<Address> asAddress(std::optional<uint64_t> word) {
  return word ? std::optional(Address(*word)) : std::nullopt;
}

std::string_view nameOf(Confidence confidence) {
  switch (confidence) {
  case Confidence::Possible: return "possible";
  case Confidence::Likely: return "likely";
  case Confidence::Certain: return "certain";
  case Confidence::None: break;
  }
  return "unknown";
}

std::string headline(const Diagnosis& diagnosis) {
  if (diagnosis.cause == Cause::Unknown) return fmt::format("Unknown cause: {}.", diagnosis.verdict);
  const bool isAcquittal = diagnosis.cause == Cause::NotObjc && diagnosis.confidence != Confidence::Certain;
  std::string lead =
      diagnosis.confidence == Confidence::Certain ? "" : fmt::format("{} ", nameOf(diagnosis.confidence));
  if (isAcquittal) lead = "probably ";
  std::string text = fmt::format("{}{}.", lead, diagnosis.verdict);
  if (text.front() >= 'a') text.front() = static_cast<char>(text.front() - 'a' + 'A');
  return text;
}

void writeAnswerJson(JsonWriter& json, const Answer& answer) {
  const Diagnosis& diagnosis = answer.diagnosis;
  json.field("cause", crash::nameOf(diagnosis.cause));
  json.field("confidence", nameOf(diagnosis.confidence));
  json.field("verdict", headline(diagnosis));
  json.field("receiver", asAddress(diagnosis.receiver));
  json.field("selector", diagnosis.selector);
  json.field("isa_word", asAddress(diagnosis.isaWord));
  json.field("class_word", asAddress(diagnosis.classWord));
  json.field("class", diagnosis.className);
  json.field("load", diagnosis.load);
  json.field("fault_address", asAddress(answer.faultAddress));
  json.field("thread", answer.thread ? std::optional(static_cast<uint32_t>(*answer.thread)) : std::nullopt);
  json.objects("evidence", diagnosis.evidence, [&](const Clue& clue) {
    json.field("subject", clue.subject);
    json.field("register", clue.origin);
    json.field("value", clue.value);
    json.field("meaning", clue.meaning);
  });
  json.field("app_frame", diagnosis.appFrame);
  json.field("app_source", diagnosis.appSource);
  json.objects("culprits", diagnosis.culprits, [&](const Culprit& culprit) {
    json.field("holder", culprit.holder);
    json.field("class", culprit.holderClass);
    json.field("ivar", culprit.ivar);
    json.field("ownership", culprit.ownership);
  });
  json.objects("annotations", answer.annotations, [&](const auto& annotation) {
    json.field("key", annotation.first);
    json.field("value", annotation.second);
  });
  json.values("candidates", diagnosis.candidates);
  json.values("near_selectors", diagnosis.nearSelectors);
  json.values("harmless", diagnosis.harmless);
  json.field("next", diagnosis.nextStep);
}

void writeAnswerText(TextWriter& text, const Diagnosis& diagnosis) {
  text.line(Style::Strong, "{}", headline(diagnosis));
  Table table;
  for (const Clue& clue : diagnosis.evidence) {
    const std::string_view gap = clue.value.empty() || clue.meaning.empty() ? "" : "  ";
    table.add({clue.origin.empty() ? clue.subject : fmt::format("{} ({})", clue.subject, clue.origin),
               fmt::format("{}{}{}", clue.value, gap, clue.meaning)});
  }
  table.write(text);
  if (const std::span<const std::string> all(diagnosis.candidates); !all.empty()) {
    const auto shown = all.first(std::min(all.size(), kCandidatesShown));
    text.line("Classes that implement {}: {}{}", diagnosis.selector.value_or(""), fmt::join(shown, ", "),
              all.size() > shown.size() ? fmt::format(" and {} more", all.size() - shown.size()) : "");
  }
  if (!diagnosis.nearSelectors.empty()) text.line("Near spellings: {}", fmt::join(diagnosis.nearSelectors, ", "));
  for (const std::string& sign : diagnosis.harmless) text.line("Not a sign of corruption: {}", sign);
  for (const std::string& unknown : diagnosis.unknowns) text.line(Style::Caution, "Unknown: {}", unknown);
  text.line("Next: {}", diagnosis.nextStep);
}

std::vector<std::string> jsonNotes(const Answer& answer) {
  std::vector<std::string> notes;
  if (answer.diagnosis.cause == Cause::Unknown) notes.push_back(answer.diagnosis.verdict);
  for (const std::string& unknown : answer.diagnosis.unknowns) notes.push_back("unknown: " + unknown);
  return notes;
}

}  // namespace

std::string_view nameOf(Cause cause) {
  switch (cause) {
  case Cause::FreedObject: return "freed-object";
  case Cause::BadPointer: return "bad-pointer";
  case Cause::CorruptCache: return "corrupt-cache";
  case Cause::UnrecognizedSelector: return "unrecognized-selector";
  case Cause::UnknownClass: return "unknown-class";
  case Cause::ForkSafety: return "fork-safety";
  case Cause::CorruptPool: return "corrupt-pool";
  case Cause::PropertyRace: return "property-race";
  case Cause::StaleExecutor: return "stale-executor";
  case Cause::InitializeDeadlock: return "initialize-deadlock";
  case Cause::DuplicateClass: return "duplicate-class";
  case Cause::WeakUnavailable: return "weak-unavailable";
  case Cause::RuntimeAbort: return "runtime-abort";
  case Cause::NotObjc: return "not-objc";
  case Cause::Unknown: break;
  }
  return "unknown";
}

void writeAnswers(Reply& reply, const Answers& answers) {
  if (reply.isJson()) {
    JsonWriter& json = reply.json();
    writeAnswerJson(json, answers.front());
    json.objects("more_reports", std::span(answers).subspan(1), [&](const Answer& answer) {
      writeAnswerJson(json, answer);
      json.values("notes", jsonNotes(answer));
    });
    reply.noteAll(jsonNotes(answers.front()));
    if (answers.size() > 1)
      reply.note(fmt::format("this is the first of {} reports; more_reports has the rest", answers.size()));
  } else {
    for (size_t index = 0; index < answers.size(); ++index) {
      if (index != 0) reply.text().line("");
      if (answers.size() > 1) reply.text().line(Style::Faint, "Report {} of {}", index + 1, answers.size());
      writeAnswerText(reply.text(), answers[index].diagnosis);
    }
  }
  reply.noteAll(answers.front().notes);
}

}  // namespace objc_isa::crash
