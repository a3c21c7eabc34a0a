#include "commands/output/findings.h"

namespace objc_isa {
namespace {

std::string_view nameOf(Standing standing) {
  switch (standing) {
  case Standing::Given: return "given";
  case Standing::Read: return "read";
  case Standing::Confirmed: return "confirmed";
  case Standing::Assumed: return "assumed";
  case Standing::Contradicted: break;
  }
  return "contradicted";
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
