#include "commands/output/problems.h"

#include <fmt/ranges.h>

#include "commands/output/common.h"

namespace objc_isa {
namespace {

// When a page is overwritten every class on it breaks, and the first few dumps tell the story.
constexpr size_t kProblemsWithBytes = 20;

void writeProblem(JsonWriter& json, const Process& process, const Problem& problem) {
  nameField(json, "name", problem.cls.name);
  json.field("address", knownAddress(process, problem.cls.address));
  json.field("meta", problem.cls.isMeta);
  json.field("rule", problem.rule);
  json.field("message", problem.message);
}

void writeProblem(TextWriter& text, const Process& process, const Problem& problem, Style style) {
  const bool hasBoth = !problem.cls.name.empty() && knownAddress(process, problem.cls.address);
  const std::string address = hasBoth ? fmt::format(" {}", problem.cls.address) : "";
  text.write(fmt::format("{} {}{}", style == Style::Bad ? "✗" : "!", problem.cls.label(), address), style);
  text.line(": {} [{}]", problem.message, problem.rule);
}

void writeClassWords(TextWriter& text, const Runtime& runtime, const Problem& problem) {
  constexpr std::array<std::pair<std::string_view, Link>, 5> kWords{{{"isa", Link::Isa},
                                                                     {"superclass", Link::Superclass},
                                                                     {"cache", Link::Cache},
                                                                     {"", Link::Cache},
                                                                     {"bits", Link::Bits}}};
  const unsigned wordSize = runtime.abi().wordSize;
  const Bytes bytes = problem.classBytes;
  for (size_t offset = 0; offset < bytes.size(); offset += wordSize) {
    const auto& [name, link] = kWords.at(offset / wordSize);
    std::string letters(asText(bytes.subspan(offset, wordSize)));
    std::ranges::replace_if(letters, [](char letter) { return letter < ' ' || letter > '~'; }, '.');
    text.line(link == problem.link ? Style::Plain : Style::Faint, "  {} {}  {:<10}  {:#0{}x}  {}",
              link == problem.link ? ">" : " ", problem.cls.address + offset, name, loadWord(bytes, offset, wordSize),
              2 + (2 * wordSize), letters);
  }
}

}  // namespace

void writeProblems(Reply& reply, const Runtime& runtime, const Verification& verification) {
  const Process& process = runtime.process();
  // A missing page takes many classes with it, so the text gives each reason for its first address only.
  std::unordered_set<std::string_view> reasons;
  for (const std::string_view note : verification.unchecked) {
    const std::string_view reason = note.substr(std::min(note.find(' ', note.find("0x")), note.size()));
    if (reply.isJson() || reason.empty() || reasons.insert(reason).second) reply.note(std::string(note));
  }
  if (const auto& change = verification.change) {
    reply.isJson()
        ? reply.json().field("mid_change", *change)
        : reply.text().line(Style::Caution,
                            "Unknown: {}, which may explain what follows. Ask again once that has ended.", *change);
    writeWarnings(reply, process, "unsettled", verification.unsettled);
  }
  const std::vector<Problem> problems = verification.causesFirst();
  if (reply.isJson()) {
    JsonWriter& json = reply.json();
    return json.objects("problems", problems, [&](const Problem& problem) {
      writeProblem(json, process, problem);
      const Bytes bytes = problem.classBytes;
      json.field("bytes", bytes.empty() ? std::nullopt : std::optional(fmt::format("{:02x}", fmt::join(bytes, ""))));
    });
  }
  for (size_t index = 0; index < problems.size(); ++index) {
    writeProblem(reply.text(), process, problems[index], Style::Bad);
    if (index < kProblemsWithBytes) writeClassWords(reply.text(), runtime, problems[index]);
  }
}

void writeWarnings(Reply& reply, const Process& process, std::string_view key, const std::vector<Problem>& warnings) {
  if (reply.isJson())
    return reply.json().objects(key, warnings, [&](const Problem& each) { writeProblem(reply.json(), process, each); });
  for (const Problem& warning : warnings) writeProblem(reply.text(), process, warning, Style::Caution);
}

}  // namespace objc_isa
