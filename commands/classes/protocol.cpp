#include <unordered_set>

#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/output/common.h"
#include "decoder/swift/swift_name.h"
#include "runtime-model/analysis/classes/adopters.h"
#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/name_table.h"

namespace objc_isa {
namespace {

void writeListed(JsonWriter& json, const ListedProtocol& listed) {
  nameField(json, "name", listed.name);
  json.field("address", listed.address);
  imageField(json, listed.image);
}

void writeJson(JsonWriter& json, const ListedProtocol& listed, const Protocol& protocol, const Adoption& adoption) {
  writeListed(json, listed);
  writeNames(json, "inherits", protocol.inherits);
  const auto methods = [&](std::string_view key, const std::vector<ListedMethod>& rows) {
    json.objects(key, rows, [&](const ListedMethod& row) {
      json.field("selector", row.method.selector);
      json.field("types", row.method.types);
    });
  };
  methods("required_methods", protocol.requiredMethods);
  methods("required_class_methods", protocol.requiredClassMethods);
  methods("optional_methods", protocol.optionalMethods);
  methods("optional_class_methods", protocol.optionalClassMethods);
  writeProperties(json, "properties", protocol.properties);
  writeProperties(json, "class_properties", protocol.classProperties);
  writeNames(json, "inherited_by", adoption.protocols);
  json.objects("adopted_by", adoption.classes.rows, [&](const Adopter& adopter) {
    nameField(json, "name", adopter.cls.name);
    json.field("address", adopter.cls.address);
    if (!adopter.through.empty()) nameField(json, "through", adopter.through);
  });
}

void writeText(TextWriter& text, const ListedProtocol& listed, const Protocol& protocol, const Adoption& adoption) {
  text.write("@protocol " + readableName(listed.name), Style::Strong);
  if (!protocol.inherits.empty()) text.write(fmt::format(" <{}>", joinNames(protocol.inherits)));
  text.line("  {}  {}", listed.address, originName(listed.image));

  const auto methods = [&](std::string_view title, const auto& instanceMethods, const auto& classMethods) {
    Table table;
    for (const ListedMethod& row : classMethods) table.add({methodDeclaration('+', row.method)});
    for (const ListedMethod& row : instanceMethods) table.add({methodDeclaration('-', row.method)});
    table.writeSection(text, title);
  };
  methods("Required", protocol.requiredMethods, protocol.requiredClassMethods);
  methods("Optional", protocol.optionalMethods, protocol.optionalClassMethods);
  writeProperties(text, protocol.properties, protocol.classProperties);

  Table adopters;
  for (const Adopter& adopter : adoption.classes.rows) {
    adopters.add({adopter.cls.label(), adopter.cls.address.text(),
                  adopter.through.empty() ? "" : "through " + readableName(adopter.through)});
  }
  for (const std::string_view heir : adoption.protocols) adopters.add({"@protocol " + readableName(heir)});
  adopters.writeSection(text, "Adopted by");
}

Status listMatchingProtocols(Reply& reply, const Runtime& runtime, const Rows<ListedProtocol>& all,
                             const NameFilter& matches) {
  std::vector<ListedProtocol> rows;
  std::unordered_set<std::string_view> seen;
  for (const ListedProtocol& each : all.rows) {
    if (matches(each.name) && seen.insert(each.name).second) rows.push_back(chosenCopy(runtime, each));
  }
  sortByReadableName(rows, [](const ListedProtocol& row) {
    ListedClass key;
    key.name = row.name;
    return key;
  });
  if (all.fault) reply.note("some protocols may be missing: " + runtime.process().explain(*all.fault));
  if (reply.isJson()) {
    JsonWriter& json = reply.json();
    json.objects("protocols", rows, [&](const ListedProtocol& row) { writeListed(json, row); });
  } else {
    Table table;
    for (const ListedProtocol& row : rows)
      table.add({row.address.text(), readableName(row.name), originName(row.image)});
    table.write(reply.text());
    reply.text().line(Style::Faint, "{}", counted(rows.size(), "protocol"));
  }
  return rows.empty() ? Status::Negative : Status::Answered;
}

OrError<Status> runProtocol(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const Process& process = runtime.process();
  const std::string_view name = call.arguments.required("NAME");
  const Rows<ListedProtocol> all = listProtocols(runtime);
  const auto first = std::ranges::find_if(
      all.rows, [&](const ListedProtocol& each) { return each.name == name || readableName(each.name) == name; });
  if (first == all.rows.end()) {
    if (hasWildcard(name)) return listMatchingProtocols(call.reply, runtime, all, matcherFor(std::string(name)));
    std::vector<std::string_view> names(all.rows.size());
    std::ranges::transform(all.rows, names.begin(), &ListedProtocol::name);
    Error error = notFoundAmong("protocol", name, names);
    if (all.fault) error.message += fmt::format(" ({})", process.explain(*all.fault));
    if (const auto table = readProtocolTable(runtime); !table)
      error.message += "; one made at run time would be missed: " + explainTableFault(runtime, table.failure());
    return error;
  }
  const ListedProtocol listed = chosenCopy(runtime, *first);
  const auto protocol = readProtocol(runtime, listed.address);
  if (!protocol) return Error::notFound("cannot read {}: {}", name, process.explain(protocol.failure()));

  const Adoption adoption = findAdopters(runtime, listed.name, all.rows);
  if (const auto& fault = protocol->fault) call.reply.note("some members are missing: " + process.explain(*fault));
  if (const auto& fault = adoption.classes.fault)
    call.reply.note("some adopters may be missing: " + process.explain(*fault));
  call.reply.isJson() ? writeJson(call.reply.json(), listed, *protocol, adoption)
                      : writeText(call.reply.text(), listed, *protocol, adoption);
  return Status::Answered;
}

constexpr std::array kProtocolParameters{
    Parameter::required("NAME", ValueType::Text, "The protocol's name, or a pattern with * and ? to list several")};

}  // namespace

const Command kProtocolCommand{"protocol", "Show a protocol and who adopts it", "protocol Greeter", kProtocolParameters,
                               runProtocol};

}  // namespace objc_isa
