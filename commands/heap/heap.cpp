#include <map>

#include "commands/framework/command_table.h"
#include "commands/heap/heap_command.h"
#include "runtime-model/analysis/heap/census.h"

namespace objc_isa {
namespace {

struct CensusRow {
  ClassRef cls;
  uint64_t count = 0;
  uint64_t bytes = 0;
  int64_t countChange = 0;
  int64_t bytesChange = 0;
};

std::vector<CensusRow> rowsOf(const Census& census, const std::function<bool(std::string_view)>& isWanted) {
  std::vector<CensusRow> rows;
  for (const auto& [cls, count, bytes] : census.classes) {
    if (isWanted(cls.ref.name)) rows.push_back({cls.ref, count, bytes, 0, 0});
  }
  return rows;
}

// Addresses differ between runs, so classes are matched by name.
std::vector<CensusRow> changesBetween(const std::vector<CensusRow>& before, const std::vector<CensusRow>& now) {
  std::map<std::string, CensusRow> byName;
  for (const CensusRow& row : now) {
    CensusRow& sum = byName[row.cls.label()];
    sum.cls = row.cls;
    sum.countChange = static_cast<int64_t>(sum.count += row.count);
    sum.bytesChange = static_cast<int64_t>(sum.bytes += row.bytes);
  }
  for (const CensusRow& row : before) {
    CensusRow& sum = byName.try_emplace(row.cls.label(), CensusRow{row.cls}).first->second;
    sum.countChange -= static_cast<int64_t>(row.count);
    sum.bytesChange -= static_cast<int64_t>(row.bytes);
  }
  std::vector<CensusRow> changes;
  for (const auto& [name, row] : byName) {
    if (row.countChange != 0) changes.push_back(row);
  }
  return changes;
}

void sortRows(std::vector<CensusRow>& rows, std::string_view order) {
  std::ranges::sort(rows, {}, [&](const CensusRow& row) {
    std::pair<int64_t, int64_t> weight{row.bytesChange, row.bytes};
    if (order == "count") weight = {row.countChange, row.count};
    if (order == "name") weight = {};
    return std::tuple(-weight.first, -weight.second, row.cls.name, row.cls.address);
  });
}

// What one census rests on, or the weaker of two that are compared.
struct CensusBasis {
  bool isExact = false;
  std::optional<std::string> partial;
  size_t classesFound = 0;
};

struct CensusReport {
  const Census& census;
  const Survey& survey;
  CensusBasis basis;
  bool isDiff = false;
  CensusRow total;
  size_t classCount = 0;
  std::vector<CensusRow> rows;
};

void writeSurveyJson(JsonWriter& json, const Survey& survey) {
  json.field("basis", survey.isExact ? "allocator" : "scan");
  for (const auto& [name, amount] : {std::pair{"blocks", survey.blocks}, {"block_bytes", survey.blockBytes}}) {
    survey.isExact ? json.count(name, amount) : json.field(name, std::nullopt);
    if (!survey.isExact && amount != 0) json.count(fmt::format("{}_at_least", name), amount);
  }
  json.count("scanned_bytes", survey.scanned.bytes);
}

void writeCensusJson(JsonWriter& json, const Process& process, const CensusReport& report) {
  const auto writeAmounts = [&](const CensusRow& row) {
    json.count("count", row.count);
    json.count("bytes", row.bytes);
    if (!report.isDiff) return;
    json.integer("count_change", row.countChange);
    json.integer("bytes_change", row.bytesChange);
  };
  writeAmounts(report.total);
  json.field("complete", !report.basis.partial);
  writeSurveyJson(json, report.survey);
  writeDamage(json, "damage", process, report.survey.damage);
  json.count("raw_isas", report.census.raw);
  json.count("dead", report.census.dead);
  json.objects("classes", report.rows, [&](const CensusRow& row) {
    nameField(json, "name", row.cls.name);
    json.field("address", row.count != 0 ? std::optional(row.cls.address) : std::nullopt);
    writeAmounts(row);
  });
}

std::string censusVerdict(const CensusReport& report) {
  const CensusRow& total = report.total;
  const std::string classes = counted(report.classCount, "class", "classes");
  if (report.classCount == 0) return report.isDiff ? "No class changed" : "No instances";
  if (!report.isDiff)
    return fmt::format("{} of {}, in {}", counted(total.count, "instance"), classes, counted(total.bytes, "byte"));
  return fmt::format("{} changed, by {:+} instance{} and {:+} bytes", classes, total.countChange,
                     std::abs(total.countChange) == 1 ? "" : "s", total.bytesChange);
}

void writeCensusText(TextWriter& text, const CensusReport& report) {
  const CensusBasis& basis = report.basis;
  writeVerdict(text, censusVerdict(report) + (basis.isExact ? "" : " (an estimate)"), basis.partial, "object",
               basis.classesFound);
  Table table;
  table.add({"count", "bytes", report.isDiff ? "now" : "", "class"}, Style::Faint);
  for (const auto& [cls, count, bytes, countChange, bytesChange] : report.rows) {
    const std::string name = withSugar(cls.label());
    if (report.isDiff) {
      table.add({fmt::format("{:+}", countChange), fmt::format("{:+}", bytesChange), fmt::to_string(count), name});
    } else {
      table.add({fmt::to_string(count), fmt::to_string(bytes), "", name});
    }
  }
  if (!report.rows.empty()) table.write(text);
  if (report.isDiff || report.survey.blocks == 0) return;
  text.line("{} {} in {}; {} of them, in {}, are no instances",
            report.survey.isExact ? "malloc has" : "malloc has at least", counted(report.survey.blocks, "block"),
            counted(report.survey.blockBytes, "byte"), report.census.buffers,
            counted(report.census.bufferBytes, "byte"));
}

void noteBasis(Reply& reply, const Heap& heap, const Census& census) {
  reply.noteAll(notesOnCount(heap));
  if (census.dead != 0) reply.note(fmt::format("left out: {} marked as deallocating", census.dead));
  if (census.raw != 0 && !heap.survey()->isExact) {
    reply.note(fmt::format("{} {} a raw isa, which a stray class pointer or a freed object can imitate", census.raw,
                           census.raw == 1 ? "has" : "have"));
  }
}

// What holds for both cores is said once.
void noteEarlier(const Invocation& call, const Heap& now, const Heap& before, const Session& earlier) {
  const bool hasSameDoubt = now.survey()->doubt == before.survey()->doubt;
  const std::vector<std::string> caveats = call.session.caveats();
  for (const auto& notes : {hasSameDoubt ? gapsIn(before) : notesOnCount(before), earlier.caveats()}) {
    for (const std::string& note : notes) {
      if (std::ranges::count(call.reply.notes(), note) + std::ranges::count(caveats, note) == 0)
        call.reply.note(fmt::format("in {}, {}", earlier.options().path, note));
    }
  }
}

OrError<Status> runHeap(const Invocation& call) {
  const Runtime& runtime = *TRY(runtimeWithHeap(call.session));
  const uint64_t least = call.arguments.number("--min-count");
  const std::optional<std::string>& earlierPath = call.arguments["--diff"];
  Session earlier(call.session.host());
  TargetOptions options = call.session.options();
  options.path = earlierPath.value_or("");
  earlier.use(options);
  const Runtime* earlierRuntime = earlierPath ? TRY(runtimeWithHeap(earlier)) : nullptr;

  const Heap heap(runtime);
  const Census census = takeCensus(heap);
  noteBasis(call.reply, heap, census);
  std::vector<CensusRow> rows = rowsOf(census, classPattern(call));
  CensusBasis basis{heap.survey()->isExact, whyPartial(heap), census.classes.size()};
  if (earlierRuntime != nullptr) {
    const Heap before(*earlierRuntime);
    const Census then = takeCensus(before);
    rows = changesBetween(rowsOf(then, classPattern(call)), rows);
    noteEarlier(call, heap, before, earlier);
    basis.isExact &= before.survey()->isExact;
    if (const auto partial = whyPartial(before); partial && (!basis.partial || then.classes.empty()))
      basis = {basis.isExact, fmt::format("in {}, {}", *earlierPath, *partial), then.classes.size()};
  }
  std::erase_if(rows, [&](const CensusRow& row) {
    return (earlierPath ? static_cast<uint64_t>(std::abs(row.countChange)) : row.count) < least;
  });
  sortRows(rows, call.arguments.required("--sort"));

  CensusReport report{census, *heap.survey(), basis, earlierPath.has_value(), {}, rows.size(), std::move(rows)};
  for (const CensusRow& row : report.rows) {
    report.total.count += row.count;
    report.total.bytes += row.bytes;
    report.total.countChange += row.countChange;
    report.total.bytesChange += row.bytesChange;
  }
  call.reply.shorten(report.rows, call.arguments.limit(), "classes");
  call.reply.isJson() ? writeCensusJson(call.reply.json(), runtime.process(), report)
                      : writeCensusText(call.reply.text(), report);
  return Status::Answered;
}

constexpr std::array kHeapParameters{
    Parameter::optional("PATTERN", ValueType::Text, "Part of a class's name, or a pattern with * and ?"),
    Parameter::option("--diff", "CORE", ValueType::Path, "Show what has changed since this earlier core"),
    Parameter::option("--sort", "bytes|count|name", ValueType::Choice, "The order of the classes", "bytes"),
    Parameter::option("--min-count", "NUMBER", ValueType::Number, "Leave out classes with fewer instances"),
    Parameter::limit("0"),
};

}  // namespace

const Command kHeapCommand{"heap", "Count the instances of each class", "heap 'UI*' --diff before.core",
                           kHeapParameters, runHeap};

}  // namespace objc_isa
