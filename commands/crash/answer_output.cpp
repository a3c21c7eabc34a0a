#include "commands/crash/answer_output.h"

#include <array>

namespace objc_isa::crash {
namespace {

constexpr size_t kCandidatesShown = 8;

std::optional<Address> asAddress(std::optional<uint64_t> word) {
  return word ? std::optional(Address(*word)) : std::nullopt;
}

std::string headline(const Diagnosis& diagnosis) {
  if (diagnosis.cause == Cause::Unknown) return fmt::format("Unknown cause: {}.", diagnosis.verdict);
  constexpr auto kLeads = std::to_array<std::string_view>({"", "Possible ", "Likely ", ""});
  const bool isAcquittal = diagnosis.cause == Cause::NotObjc && diagnosis.confidence != Confidence::Certain;
  std::string text = fmt::format(
      "{}{}.", isAcquittal ? "Probably " : kLeads.at(static_cast<size_t>(diagnosis.confidence)), diagnosis.verdict);
  if (text.front() >= 'a') text.front() = static_cast<char>(text.front() - 'a' + 'A');
  return text;
}

void writeAnswerJson(JsonWriter& json, const Answer& answer) {
  constexpr auto kConfidences = std::to_array<std::string_view>({"unknown", "possible", "likely", "certain"});
  const Diagnosis& diagnosis = answer.diagnosis;
  json.field("cause", nameOf(diagnosis.cause));
  json.field("confidence", kConfidences.at(static_cast<size_t>(diagnosis.confidence)));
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

}  // namespace

std::string_view nameOf(Cause cause) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"freed-object", "bad-pointer", "corrupt-cache", "unrecognized-selector",
                                       "unknown-class", "not-objc", "unknown"});
  return kNames.at(static_cast<size_t>(cause));
}

void writeAnswer(Reply& reply, const Answer& answer) {
  const Diagnosis& diagnosis = answer.diagnosis;
  if (reply.isJson()) {
    writeAnswerJson(reply.json(), answer);
    if (diagnosis.cause == Cause::Unknown) reply.note(diagnosis.verdict);
    for (const std::string& unknown : diagnosis.unknowns) reply.note("unknown: " + unknown);
  } else {
    writeAnswerText(reply.text(), diagnosis);
  }
  reply.noteAll(answer.notes);
}

}  // namespace objc_isa::crash
