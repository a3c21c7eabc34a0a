#include "commands/output/findings.h"

#include <array>

namespace objc_isa {
namespace {

std::string_view nameOf(Standing standing) {
  constexpr std::array<std::string_view, 5> kNames{"given", "read", "confirmed", "assumed", "contradicted"};
  return kNames.at(static_cast<size_t>(standing));
}

}  // namespace

void writeFindings(JsonWriter& json, const std::vector<Finding>& findings) {
  json.objects("evidence", findings, [&](const Finding& finding) {
    json.field("subject", finding.subject);
    json.field("value", finding.value);
    json.field("standing", nameOf(finding.standing));
    json.field("basis", finding.basis);
  });
}

void writeFindings(TextWriter& text, const std::vector<Finding>& findings) {
  Table table;
  for (const Finding& finding : findings) {
    const Style style = finding.standing == Standing::Assumed ? Style::Caution : Style::Plain;
    table.add(
        {std::string(finding.subject), finding.value, fmt::format("{}: {}", nameOf(finding.standing), finding.basis)},
        finding.standing == Standing::Contradicted ? Style::Bad : style);
  }
  table.writeSection(text, "Evidence");
}

}  // namespace objc_isa
