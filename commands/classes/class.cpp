#include <variant>

#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/output/common.h"
#include "commands/output/prediction.h"
#include "decoder/objc/declaration.h"
#include "runtime-model/analysis/classes/class_structs.h"
#include "runtime-model/analysis/classes/class_view.h"
#include "runtime-model/objc/class_index.h"

namespace objc_isa {
namespace {

void writeRaw(Reply& reply, const std::vector<RawStruct>& structs) {
  if (reply.isJson()) {
    JsonWriter& json = reply.json();
    return json.objects("structs", structs, [&](const RawStruct& each) {
      json.field("type", each.type);
      json.field("address", each.address);
      json.objects("fields", each.fields, [&](const RawField& field) {
        json.field("name", field.name);
        json.field("offset", field.offset);
        json.field("size", field.size);
        json.field("value", Address(field.value));
        json.field("meaning", field.meaning);
      });
    });
  }
  for (const RawStruct& each : structs) {
    if (&each != structs.data()) reply.text().endLine();
    reply.text().line(Style::Strong, "{} {}", each.type, each.address);
    Table table;
    for (const RawField& field : each.fields) {
      table.add({fmt::format("+{}", field.offset), std::string(field.name),
                 fmt::format("{:#0{}x}", field.value, 2 + (2 * field.size)), field.meaning});
    }
    table.write(reply.text());
  }
}

bool isUnknown(const auto& list) { return list.fault && list.rows.empty(); }

void writeMethods(JsonWriter& json, std::string_view key, const Rows<ViewedMethod>& methods) {
  if (isUnknown(methods)) return json.field(key, std::nullopt);
  json.objects(key, methods.rows, [&](const ViewedMethod& viewed) {
    json.field("selector", viewed.method.selector);
    json.field("types", viewed.method.types);
    json.field("imp", viewed.method.imp);
    writeSwizzle(json, viewed.compiled);
    if (!viewed.category.empty()) json.field("category", viewed.category);
    if (viewed.list.origin == ListRef::Origin::Pending) json.field("pending", true);
    if (viewed.isOverridden) json.field("overridden", true);
  });
}

void writeIvars(JsonWriter& json, const ClassView& view) {
  const InstanceLayout& layout = view.layout;
  const bool isHidden = layout.unsettled && view.cls.runtime().process().hasRun() && !view.cls.isSwift();
  if (isHidden || isUnknown(layout.ivars)) return json.field("ivars", std::nullopt);
  json.objects("ivars", layout.ivars.rows, [&](Ivar ivar) {
    if (layout.unsettled && std::exchange(ivar.isPlaced, false)) json.field("compiled_offset", ivar.offset);
    writeIvarDeclaration(json, ivar);
  });
}

void writeMembers(JsonWriter& json, const ClassMembers& view) {
  for (const auto& [key, rows] :
       {std::pair{"properties", &view.properties}, {"class_properties", &view.classProperties}})
    isUnknown(*rows) ? json.field(key, std::nullopt) : writeProperties(json, key, rows->rows);
  isUnknown(view.protocols) ? json.field("protocols", std::nullopt)
                            : writeNames(json, "protocols", view.protocols.rows);
  writeMethods(json, "methods", view.methods);
  writeMethods(json, "class_methods", view.classMethods);
}

void writeJson(JsonWriter& json, const ClassView& view) {
  const Class& cls = view.cls;
  const Process& process = cls.runtime().process();
  classFields(json, cls.ref());
  if (const std::string_view own = cls.name().valueOr(""); own.starts_with("_Tt")) json.field("mangled_name", own);
  if (!view.swiftName.empty()) json.field("swift_name", view.swiftName);
  imageField(json, view.image);
  json.field("metaclass", knownAddress(process, cls.isa()));
  json.field("superclass",
             cls.awaitsSwift() && !cls.superclass() ? std::nullopt : knownAddress(process, view.superclass.address));
  nameField(json, "superclass_name", view.superclass.name);
  if (const ExternalSymbol* external = process.externalAt(cls.superclass()))
    json.field("superclass_library", external->library);
  json.field("realized", cls.isRealized());
  json.field("initialized", view.isInitialized);
  json.field("swift", cls.isSwift());
  json.field("future", cls.isFuture());
  json.field("disabled", cls.isDisabled());
  json.field("complete", view.isComplete);
  view.layout.unsettled ? json.field("instance_size", std::nullopt)
                        : json.count("instance_size", view.layout.instanceSize);
  writeIvars(json, view);
  writeMembers(json, view);
}

std::string stateOf(const ClassView& view) {
  const Class& cls = view.cls;
  if (cls.isFuture()) return "a future class: only its name exists until its image loads";
  if (cls.isDisabled()) return "disabled: a weakly linked superclass is missing";
  if (cls.awaitsSwift()) return "not built yet: that happens on first use";
  if (!cls.runtime().process().hasRun()) return "never run; shown as it will be once realized";
  if (!cls.isRealized()) return "not realized yet; shown as it will be";
  if ((cls.rw().flags & kRwConstructing) != 0) return "allocated, but not registered yet";
  if (!view.isInitialized) return "realized";
  return *view.isInitialized ? "realized, initialized" : "realized, not initialized";
}

std::string remarksOn(const ViewedMethod& viewed) {
  std::vector<std::string> remarks;
  const bool isPending = viewed.list.origin == ListRef::Origin::Pending;
  if (!viewed.category.empty())
    remarks.push_back(fmt::format("category {}{}", viewed.category, isPending ? " (pending)" : ""));
  if (viewed.isAddedAtRunTime) remarks.emplace_back("added at run time");
  if (!viewed.swizzle.empty()) remarks.push_back(viewed.swizzle);
  if (viewed.isOverridden) remarks.emplace_back("overridden");
  return joinNames({remarks.begin(), remarks.end()});
}

void writeMethods(TextWriter& text, std::string_view title, char sign, const Rows<ViewedMethod>& methods) {
  Table table;
  for (const ViewedMethod& viewed : methods.rows) {
    table.add({viewed.method.imp.text(), methodDeclaration(sign, viewed.method), remarksOn(viewed)},
              viewed.isOverridden ? Style::Faint : Style::Plain);
  }
  table.writeSection(text, title);
}

void writeMembers(TextWriter& text, const ClassMembers& view, bool isMeta) {
  isMeta ? writeProperties(text, {}, view.properties.rows)
         : writeProperties(text, view.properties.rows, view.classProperties.rows);
  if (!isMeta) writeMethods(text, "Instance methods", '-', view.methods);
  writeMethods(text, "Class methods", '+', isMeta ? view.methods : view.classMethods);
}

std::string protocolList(const ClassMembers& view) {
  return view.protocols.rows.empty() ? "" : fmt::format(" <{}>", joinNames(view.protocols.rows));
}

void writeIvarRows(TextWriter& text, const ClassView& view) {
  const InstanceLayout& layout = view.layout;
  Table ivars;
  for (const Ivar& ivar : layout.ivars.rows) {
    const std::string swift = swiftDeclaration(ivar);
    const auto declared = swift.empty() ? declareVariable(ivar.type, ivar.name) : swift;
    ivars.add({ivar.isPlaced ? fmt::format("+{}", ivar.offset) : "?",
               declared.value_or(ivar.type.empty() ? std::string(ivar.name)
                                                   : fmt::format("{}  /* {} */", ivar.name, ivar.type)),
               ivar.isPlaced || ivar.size != 0 ? counted(ivar.size, "byte") : ""});
  }
  const std::string slid = layout.slide != 0 ? fmt::format("Ivars (after sliding by {})", layout.slide) : "Ivars";
  ivars.writeSection(text, layout.unsettled && !view.cls.awaitsSwift() ? "Ivars (as compiled; they may slide)" : slid);
}

void writeText(TextWriter& text, const ClassView& view) {
  const Class& cls = view.cls;
  const InstanceLayout& layout = view.layout;
  text.write(cls.ref().label(), Style::Strong);
  if (cls.superclass() || !view.superclass.name.empty()) text.write(" : " + view.superclass.label());
  text.line("{}", protocolList(view));

  Table facts;
  facts.add({"state", stateOf(view) + (cls.isSwift() ? "; Swift" : "")});
  facts.add({"address", fmt::format("{}  {}", cls.address(), originName(view.image))});
  if (!view.swiftName.empty() && view.swiftName != cls.ref().label()) facts.add({"Swift name", view.swiftName});
  const auto link = [&](const ClassRef& to) {
    if (const ExternalSymbol* external = cls.runtime().process().externalAt(to.address)) return external->label();
    if (!to.address) return std::string(cls.awaitsSwift() ? "not set yet" : "nil");
    return to.name.empty() ? to.address.text() : fmt::format("{}  {}", to.address, to.label());
  };
  facts.add({"metaclass", link({cls.isa(), ""})});
  facts.add({"superclass", link(view.superclass)});
  if (!cls.awaitsSwift())
    facts.add(
        {"instance size", fmt::format("{}{} bytes", layout.unsettled ? "as compiled, " : "", layout.instanceSize)});
  facts.write(text);

  writeIvarRows(text, view);
  writeMembers(text, view, cls.isMeta());
}

void writeJson(JsonWriter& json, const ExternalClassView& view) {
  nameField(json, "name", view.cls->name);
  json.field("address", std::nullopt);
  json.field("library", view.cls->library);
  json.field("complete", false);
  json.field("ivars", std::nullopt);
  writeMembers(json, view);
}

void writeText(TextWriter& text, const ExternalClassView& view) {
  text.write(view.cls->label(), Style::Strong);
  text.line("{}: only what categories add", protocolList(view));
  writeMembers(text, view, false);
}

// A class, then with --inherited each of its superclasses.
using Lineup = std::vector<std::variant<ClassView, ExternalClassView>>;

Lineup lineupOf(const Invocation& call, const Class& cls) {
  const Runtime& runtime = cls.runtime();
  Lineup lineup;
  const auto add = [&](ClassView view) {
    markSwizzles(runtime, view);
    call.reply.noteAll(view.notes);
    lineup.emplace_back(std::move(view));
  };
  add(viewClass(cls));
  if (!call.arguments["--inherited"]) return lineup;
  Ancestors ancestors = viewAncestors(std::get<ClassView>(lineup.front()));
  const Address beyond = (ancestors.classes.empty() ? cls : ancestors.classes.back().cls).superclass();
  for (ClassView& ancestor : ancestors.classes) add(std::move(ancestor));
  if (ancestors.fault) call.reply.note("more is inherited: " + runtime.process().explain(*ancestors.fault));
  if (auto external = viewExternalClass(runtime, beyond)) lineup.emplace_back(std::move(*external));
  return lineup;
}

void writeLineups(JsonWriter& json, std::span<const Lineup> lineups, bool showsInherited) {
  const auto writeOne = [&](const auto& each) { std::visit([&](const auto& view) { writeJson(json, view); }, each); };
  const auto write = [&](std::span<const Lineup::value_type> lineup) {
    writeOne(lineup.front());
    if (showsInherited) json.objects("inherited", lineup.subspan(1), writeOne);
  };
  write(lineups.front());
  if (lineups.size() > 1) json.objects("duplicates", lineups.subspan(1), write);
}

void writeLineups(TextWriter& text, std::span<const Lineup> lineups) {
  for (const Lineup& lineup : lineups) {
    for (const auto& each : lineup) {
      if (&each != lineups.front().data()) text.endLine();
      if (&each != lineup.data()) text.write("Inherited from ", Style::Faint);
      std::visit([&](const auto& view) { writeText(text, view); }, each);
    }
  }
}

OrError<Status> showRaw(const Invocation& call, const Runtime& runtime, std::string_view operand) {
  if (call.arguments["--inherited"]) return Error::badInput("--raw shows one class; leave out --inherited");
  const auto header = ObjcClass::read(runtime, TRY(classOperand(call, operand)));
  if (!header) return Error::notFound("cannot read {}: {}", operand, runtime.process().explain(header.failure()));
  if (const auto cls = Class::read(runtime, *header); !cls) call.reply.note(runtime.process().explain(cls.failure()));
  writeRaw(call.reply, anatomyOf(runtime, *header));
  return Status::Answered;
}

OrError<Status> showExternal(const Invocation& call, const Runtime& runtime, std::string_view name,
                             const Error& unreadable) {
  const auto view = viewExternalClass(runtime, runtime.process().source().externalClass(name));
  if (!view) return unreadable;
  call.reply.note(
      fmt::format("the class's own members are in {}: supply that with --images", view->cls->libraryName()));
  call.reply.isJson() ? writeJson(call.reply.json(), *view) : writeText(call.reply.text(), *view);
  return Status::Answered;
}

OrError<Status> runClass(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const std::string_view operand = call.arguments.required("CLASS");
  if (call.arguments["--raw"]) return showRaw(call, runtime, operand);
  const auto cls = readableClassOperand(call, operand);
  if (!cls) return showExternal(call, runtime, operand, cls.failure());

  // The named class first, then any others of the same name.
  std::vector<Lineup> lineups;
  lineups.push_back(lineupOf(call, *cls));
  const bool isByName = operand == cls->ref().name || operand == cls->ref().label();
  for (const Address address : isByName ? runtime.classes().named(operand) : std::vector<Address>()) {
    const auto twin = Class::read(runtime, address);
    if (twin && address != cls->address()) lineups.push_back(lineupOf(call, *twin));
  }
  call.reply.isJson() ? writeLineups(call.reply.json(), lineups, call.arguments["--inherited"].has_value())
                      : writeLineups(call.reply.text(), lineups);
  return Status::Answered;
}

constexpr std::array kClassParameters{
    Parameter::required("CLASS", ValueType::Object, "A class, a metaclass or an instance"),
    Parameter::flag("--inherited", "Show each superclass too, and which of its methods are overridden"),
    Parameter::flag("--raw", "Show objc_class, class_rw_t, class_rw_ext_t and class_ro_t, field by field"),
};

}  // namespace

const Command kClassCommand{"class", "Show a class as the runtime sees it, or will once realized", "class Son",
                            kClassParameters, runClass};

}  // namespace objc_isa
