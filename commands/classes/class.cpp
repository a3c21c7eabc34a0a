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

void writeMethods(JsonWriter& json, std::string_view key, const Rows<ViewedMethod>& methods) {
  if (methods.fault && methods.rows.empty()) return json.field(key, std::nullopt);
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

void writeMembers(JsonWriter& json, const ClassView& view) {
  const InstanceLayout& layout = view.layout;
  const bool isHidden = layout.unsettled && view.cls.runtime().process().hasRun() && !view.cls.isSwift();
  if (isHidden || (layout.ivars.fault && layout.ivars.rows.empty())) {
    json.field("ivars", std::nullopt);
  } else {
    json.objects("ivars", layout.ivars.rows, [&](Ivar ivar) {
      if (layout.unsettled && std::exchange(ivar.isPlaced, false)) json.field("compiled_offset", ivar.offset);
      writeIvarDeclaration(json, ivar);
    });
  }
  const auto unlessUnknown = [&](std::string_view key, const auto& rows, auto write) {
    rows.fault&& rows.rows.empty() ? json.field(key, std::nullopt) : write(json, key, rows.rows);
  };
  unlessUnknown("properties", view.properties, writeProperties);
  unlessUnknown("class_properties", view.classProperties, writeProperties);
  unlessUnknown("protocols", view.protocols, writeNames);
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
  if (const auto& [isChanged, original, basis] = viewed.compiled; isChanged == true)
    remarks.push_back(original ? fmt::format("swizzled, was {}", *original) : "swizzled");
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

void writePropertyRows(TextWriter& text, const std::vector<Property>& own, bool isMeta,
                       const std::vector<Property>& ofClass) {
  Table properties;
  for (const Property& property : own) properties.add({propertyDeclaration(property, isMeta)});
  for (const Property& property : ofClass) properties.add({propertyDeclaration(property, true)});
  properties.writeSection(text, "Properties");
}

void writeText(TextWriter& text, const ClassView& view) {
  const Class& cls = view.cls;
  const InstanceLayout& layout = view.layout;
  text.write(cls.ref().label(), Style::Strong);
  if (cls.superclass() || !view.superclass.name.empty()) text.write(" : " + view.superclass.label());
  if (!view.protocols.rows.empty()) text.write(fmt::format(" <{}>", joinNames(view.protocols.rows)));
  text.endLine();

  Table facts;
  facts.add({"state", stateOf(view) + (cls.isSwift() ? "; Swift" : "")});
  facts.add({"address",
             fmt::format("{}  {}", cls.address(), view.image != nullptr ? view.image->name() : "made at run time")});
  if (!view.swiftName.empty() && view.swiftName != cls.ref().label()) facts.add({"Swift name", view.swiftName});
  const auto link = [&](Address address) {
    if (const ExternalSymbol* external = cls.runtime().process().externalAt(address)) return external->label();
    if (!address) return std::string(cls.awaitsSwift() ? "not set yet" : "nil");
    return address.text();
  };
  facts.add({"metaclass", link(cls.isa())});
  facts.add({"superclass", link(view.superclass.address)});
  if (!cls.awaitsSwift())
    facts.add(
        {"instance size", fmt::format("{}{} bytes", layout.unsettled ? "as compiled, " : "", layout.instanceSize)});
  facts.write(text);

  writeIvarRows(text, view);

  writePropertyRows(text, view.properties.rows, cls.isMeta(), view.classProperties.rows);
  writeMethods(text, cls.isMeta() ? "Class methods" : "Instance methods", cls.isMeta() ? '+' : '-', view.methods);
  writeMethods(text, "Class methods", '+', view.classMethods);
}

void writeJson(JsonWriter& json, const ExternalClassView& view) {
  nameField(json, "name", view.cls->name);
  json.field("address", std::nullopt);
  json.field("library", view.cls->library);
  json.field("complete", false);
  json.field("ivars", std::nullopt);
  writeProperties(json, "properties", view.properties);
  writeProperties(json, "class_properties", view.classProperties);
  writeNames(json, "protocols", view.protocols);
  writeMethods(json, "methods", view.methods);
  writeMethods(json, "class_methods", view.classMethods);
}

void writeText(TextWriter& text, const ExternalClassView& view) {
  text.write(view.cls->label(), Style::Strong);
  if (!view.protocols.empty()) text.write(fmt::format(" <{}>", joinNames(view.protocols)));
  text.line(": only what categories add");
  writePropertyRows(text, view.properties, false, view.classProperties);
  writeMethods(text, "Instance methods", '-', view.methods);
  writeMethods(text, "Class methods", '+', view.classMethods);
}

void writeInherited(Reply& reply, const Runtime& runtime, const ClassView& view) {
  Ancestors ancestors = viewAncestors(view);
  for (ClassView& ancestor : ancestors.classes) {
    markSwizzles(runtime, ancestor);
    reply.noteAll(ancestor.notes);
  }
  if (ancestors.fault) reply.note("more is inherited: " + runtime.process().explain(*ancestors.fault));
  const Class& last = (ancestors.classes.empty() ? view : ancestors.classes.back()).cls;
  const auto external = viewExternalClass(runtime, last.superclass());
  if (reply.isJson()) {
    JsonWriter& json = reply.json();
    json.key("inherited");
    json.beginArray();
    for (const ClassView& ancestor : ancestors.classes) json.object([&] { writeJson(json, ancestor); });
    if (external) json.object([&] { writeJson(json, *external); });
    return json.endArray();
  }
  const auto write = [&](const auto& ancestor) {
    reply.text().endLine();
    reply.text().write("Inherited from ", Style::Faint);
    writeText(reply.text(), ancestor);
  };
  for (const ClassView& ancestor : ancestors.classes) write(ancestor);
  if (external) write(*external);
}

// The named class first, then any others of the same name.
std::vector<ClassView> viewsOf(const Class& cls, std::string_view operand) {
  const Runtime& runtime = cls.runtime();
  std::vector<ClassView> views{viewClass(cls)};
  if (operand != cls.ref().name && operand != cls.ref().label()) return views;
  for (const Address address : runtime.classes().named(operand)) {
    const auto twin = Class::read(runtime, address);
    if (twin && address != cls.address()) views.push_back(viewClass(*twin));
  }
  return views;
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

  const bool showsInherited = call.arguments["--inherited"].has_value();
  std::vector<ClassView> views = viewsOf(*cls, operand);
  for (ClassView& view : views) {
    markSwizzles(runtime, view);
    call.reply.noteAll(view.notes);
    if (call.reply.isJson()) continue;
    if (&view != views.data()) call.reply.text().endLine();
    writeText(call.reply.text(), view);
    if (showsInherited) writeInherited(call.reply, runtime, view);
  }
  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    const auto write = [&](const ClassView& view) {
      writeJson(json, view);
      if (showsInherited) writeInherited(call.reply, runtime, view);
    };
    write(views.front());
    if (views.size() > 1) json.objects("duplicates", std::span(views).subspan(1), write);
  }
  return Status::Answered;
}

constexpr std::array kClassParameters{
    Parameter::required("CLASS", ValueType::Object, "A class, a metaclass or an instance"),
    Parameter::flag("--inherited", "Show each superclass too, and which of its methods are overridden"),
    Parameter::flag("--raw", "Show objc_class, class_rw_t, class_rw_ext_t and class_ro_t, field by field"),
};

}  // namespace

const Command kClassCommand{"class", "Show a class as the runtime sees it, or will once it is realized", "class Son",
                            kClassParameters, runClass};

}  // namespace objc_isa
