#include "commands/framework/command_table.h"
#include "commands/framework/image_option.h"
#include "commands/framework/operands.h"
#include "commands/output/common.h"
#include "commands/pictures/deliver.h"
#include "decoder/swift/swift_name.h"
#include "runtime-model/analysis/classes/class_tree.h"
#include "runtime-model/objc/lineage.h"

namespace objc_isa {
namespace {

// Past this, a level is shown as a number, so that the output stays linear in the classes.
constexpr uint32_t kDeepestIndent = 32;
constexpr std::string_view kSwiftRoot = "_TtCs12_SwiftObject";

std::string_view remarkOn(const ClassRow& row) {
  switch (row.state) {
  case ClassRow::State::Realized: return "";
  case ClassRow::State::Unrealized: return "not realized";
  case ClassRow::State::Future: return "future";
  case ClassRow::State::Disabled: return "disabled";
  case ClassRow::State::Unreadable: break;
  }
  return "unreadable";
}

void writeJson(JsonWriter& json, const Process& process, const std::vector<ClassRow>& rows, bool isTree) {
  json.objects("classes", rows, [&](const ClassRow& row) {
    const bool isReadable = row.state != ClassRow::State::Unreadable;
    nameField(json, "name", row.listed.name);
    json.field("address", row.listed.address);
    json.field("superclass", isReadable ? knownAddress(process, row.superclass) : std::nullopt);
    if (const ExternalSymbol* external = process.externalAt(row.superclass))
      json.field("continues_in", external->label());
    json.field("realized", isReadable ? std::optional(row.state == ClassRow::State::Realized) : std::nullopt);
    imageField(json, row.listed.image);
    if (row.state == ClassRow::State::Future || row.state == ClassRow::State::Disabled) json.field(remarkOn(row), true);
    if (isTree) json.field("depth", row.depth);
  });
}

void writeText(TextWriter& text, const Process& process, const std::vector<ClassRow>& rows) {
  // One table would hold a hundred thousand rows a second time.
  constexpr size_t kRowsAligned = 1000;
  Table table(0);
  std::string name;
  std::string place;
  for (size_t count = 0; const ClassRow& row : rows) {
    if (++count % kRowsAligned == 0) std::exchange(table, Table(0)).write(text);
    name.assign(size_t{2} * std::min(row.depth, kDeepestIndent), ' ');
    if (row.depth > kDeepestIndent) name += fmt::format("[{}] ", row.depth);
    name += row.listed.name.empty() ? "(no name)" : readableName(row.listed.name);
    place = originName(row.listed.image);
    if (const ExternalSymbol* external = process.externalAt(row.superclass);
        external != nullptr && external->name != kSwiftRoot)
      place += ", below " + readableName(external->name);
    const bool goesWithoutSaying = row.state == ClassRow::State::Unrealized && !process.hasRun();
    if (!remarkOn(row).empty() && !goesWithoutSaying) place.append(", ").append(remarkOn(row));
    table.add({row.listed.address.text(), name, place});
  }
  table.write(text);
}

Graph treeGraph(const std::vector<ClassRow>& rows) {
  Graph graph;
  graph.direction = "RL";
  for (const ClassRow& row : rows) {
    const std::string id = row.listed.address.text();
    graph.nodes.push_back({id, {ClassRef{row.listed.address, row.listed.name}.label()}});
    if (row.depth != 0) graph.edges.push_back({id, row.superclass.text(), ""});
  }
  return graph;
}

void noteGapsBelow(Reply& reply, const Process& process, const Descent& descent) {
  const auto gap = std::ranges::find_if(descent.gaps(), [&](const Fault& fault) {
    const ExternalSymbol* external = process.externalAt(fault.address);
    return external == nullptr || (external->name != "NSObject" && external->name != kSwiftRoot);  // Known roots.
  });
  if (gap != descent.gaps().end()) reply.note("some subclasses may be missing: " + process.explain(*gap));
}

OrError<std::vector<ClassRow>> chosenClasses(const Invocation& call, const Runtime& runtime, bool isTree) {
  const NameFilter hasName = classPattern(call);
  std::function<bool(const Image*)> isInImage;
  if (const auto& image = call.arguments["--image"]) isInImage = TRY(imagesMatching(runtime.process(), *image));
  Address ancestor;
  if (const auto& operand = call.arguments["--subclasses-of"])
    ancestor = nonMetaClass(runtime, TRY(classOperand(call, *operand)));
  Descent descent(runtime, ancestor);
  const ClassFilter matches = [&](const ListedClass& listed) {
    return hasName(listed.name) && (!isInImage || isInImage(listed.image)) &&
           (!ancestor || (listed.address != ancestor && descent.includes(listed.address)));
  };
  std::vector<ClassRow> rows = isTree ? classTree(runtime, matches) : classList(runtime, matches);
  noteGapsBelow(call.reply, runtime.process(), descent);
  return rows;
}

OrError<Status> runClasses(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const bool isFiltered =
      !call.arguments["PATTERN"].value_or("").empty() || call.arguments["--image"] || call.arguments["--subclasses-of"];
  const bool isPicture = TRY(wantsPicture(call));
  const bool isTree = call.arguments["--tree"] || isPicture;
  std::vector<ClassRow> rows = TRY(chosenClasses(call, runtime, isTree));

  const std::vector<Fault>& faults = runtime.classes().all().faults;
  if (!faults.empty()) {
    call.reply.note(fmt::format("some classes may be missing, since {} cannot be read; the first: {}",
                                counted(faults.size(), "table"), runtime.process().explain(faults.front())));
  }
  if (const auto unreadable = std::ranges::find(rows, ClassRow::State::Unreadable, &ClassRow::state);
      unreadable != rows.end()) {
    const auto cls = Class::read(runtime, unreadable->listed.address);
    if (!cls) call.reply.note("some classes are unreadable; the first: " + runtime.process().explain(cls.failure()));
  }

  const size_t total = rows.size();
  call.reply.shorten(rows, call.arguments.limit(), "classes");
  if (isPicture) return deliverPicture(call, treeGraph(rows));
  if (call.reply.isJson()) {
    writeJson(call.reply.json(), runtime.process(), rows, isTree);
  } else {
    writeText(call.reply.text(), runtime.process(), rows);
    call.reply.text().line(Style::Faint, "{}", counted(total, "class", "classes"));
  }
  return rows.empty() && isFiltered ? Status::Negative : Status::Answered;
}

constexpr std::array kClassesParameters{
    Parameter::optional("PATTERN", ValueType::Text, "Part of a name, or a pattern with * and ?; case is ignored"),
    Parameter::option("--subclasses-of", "CLASS", ValueType::Object, "Only the classes below this one, at any depth"),
    Parameter::option("--image", "PATTERN", ValueType::Text, "Only the classes of this image: its name, or a pattern"),
    Parameter::flag("--tree", "Put each class under its superclass"),
    Parameter::limit("0"),
    kDotParameter,
    kPictureFileParameter,
    kForceParameter,
};

}  // namespace

const Command kClassesCommand{"classes", "List the loaded classes, realized or not", "classes 'UI*View' --tree",
                              kClassesParameters, runClasses};

}  // namespace objc_isa
