#include "commands/files/header_folder.h"
#include "commands/files/header_writer.h"
#include "commands/framework/command_table.h"
#include "commands/framework/image_option.h"
#include "commands/framework/operands.h"
#include "commands/framework/outputs.h"
#include "commands/output/common.h"

namespace objc_isa {
namespace {

constexpr std::array kDumpOrder{Interface::Kind::Protocol, Interface::Kind::Class, Interface::Kind::Category};

std::string_view dumpKey(Interface::Kind kind) {
  switch (kind) {
  case Interface::Kind::Protocol: return "protocols";
  case Interface::Kind::Class: return "classes";
  case Interface::Kind::Category: break;
  }
  return "categories";
}

void writeDeclaredMethods(JsonWriter& json, std::string_view key, const std::vector<ListedMethod>& methods) {
  json.objects(key, methods, [&](const ListedMethod& row) {
    json.field("selector", row.method.selector);
    json.field("types", row.method.types);
    if (row.method.imp) json.field("imp", row.method.imp);
  });
}

void writeInterface(JsonWriter& json, const Interface& interface) {
  nameField(json, "name", interface.name);
  if (interface.name.starts_with("_Tt")) json.field("mangled_name", interface.name);
  if (interface.address) json.field("address", interface.address);
  imageField(json, interface.image);
  const bool isCategory = interface.kind == Interface::Kind::Category;
  if (interface.kind != Interface::Kind::Protocol)
    nameField(json, isCategory ? "class" : "superclass_name", interface.base.name);
  if (interface.external != nullptr)
    json.field(isCategory ? "class_library" : "superclass_library", interface.external->library);
  if (interface.kind == Interface::Kind::Class) {
    json.field("root", interface.isRoot);
    json.objects("ivars", interface.ivars, [&](const Ivar& ivar) { writeIvarDeclaration(json, ivar); });
  }
  writeNames(json, "protocols", interface.protocols);
  writeProperties(json, "properties", interface.properties);
  writeProperties(json, "class_properties", interface.classProperties);
  writeDeclaredMethods(json, "methods", interface.methods);
  writeDeclaredMethods(json, "class_methods", interface.classMethods);
  if (interface.kind == Interface::Kind::Protocol) {
    writeDeclaredMethods(json, "optional_methods", interface.optionalMethods);
    writeDeclaredMethods(json, "optional_class_methods", interface.optionalClassMethods);
  }
  if (!interface.gap.empty()) json.field("incomplete", interface.gap);
}

OrError<InterfaceFilter> dumpFilter(const Invocation& call, const Process& process) {
  InterfaceFilter filter{classPattern(call),
                         [](const Image* image) { return image == nullptr || !image->listed().isSupplied; },
                         call.arguments["--sorted"].has_value()};
  if (const auto& pattern = call.arguments["--image"]) filter.image = TRY(imagesMatching(process, *pattern));
  return filter;
}

class Dump {
public:
  Dump(const Runtime& runtime, InterfaceFilter filter, Reply& reply)
      : runtime_(runtime), process_(runtime.process()), filter_(std::move(filter)), reply_(reply) {}

  size_t count() const { return count_; }

  void toJson() {
    JsonWriter& json = reply_.json();
    for (const Interface::Kind kind : kDumpOrder) {
      json.key(dumpKey(kind));
      json.beginArray();
      each(kind, [&](const Interface& interface) { json.object([&] { writeInterface(json, interface); }); });
      json.endArray();
    }
  }

  void toText() {
    TextWriter text = reply_.text().unfolded();
    HeaderWriter writer(text, [](Interface::Kind, std::string_view) { return ""; }, offsets());
    for (const Interface::Kind kind : kDumpOrder)
      each(kind, [&](const Interface& interface) { writer.write(interface); });
  }

  OrError<void> toFolder(const Invocation& call, const std::filesystem::path& path) {
    if (std::error_code error; !std::filesystem::create_directories(path, error) && error)
      return Error::badInput("cannot make the folder {}: {}", path.string(), error.message());
    HeaderFolder folder;
    std::string contents;
    Buffer buffer([&](std::string_view piece) { contents += piece; });
    TextWriter text(buffer, {});
    HeaderWriter writer(text, std::bind_front(&HeaderFolder::fileOf, &folder), offsets());
    std::vector<std::string> names;
    OrError<void> written;
    const auto save = [&](const Interface& interface) {
      if (!written) return;
      contents.clear();
      writer.startFile();
      writer.write(interface);
      buffer.flush();
      written =
          writeSigned(call, path / names.emplace_back(folder.nameFor(interface)), signedText(contents, Comments::C));
    };
    for (const Interface::Kind kind : kDumpOrder) each(kind, save);
    TRY(written);
    if (reply_.isJson()) reply_.json().values("files", names);
    if (!reply_.isJson()) reply_.text().line("Wrote {} to {}", counted(names.size(), "header"), path.string());
    return {};
  }

private:
  // One new ivar would move all those after it, and those of every subclass.
  HeaderWriter::Offsets offsets() const {
    return filter_.isSorted ? HeaderWriter::Offsets::Hidden : HeaderWriter::Offsets::Shown;
  }

  void each(Interface::Kind kind, const InterfaceVisitor& visit) {
    const std::string_view key = dumpKey(kind);
    size_t incomplete = 0;
    std::string first;
    const auto visited = visitInterfaces(runtime_, kind, filter_, [&](const Interface& interface) {
      ++count_;
      if (!interface.gap.empty() && incomplete++ == 0) first = interface.gap;
      visit(interface);
    });
    if (!visited) reply_.note(fmt::format("some {} may be missing: {}", key, process_.explain(visited.failure())));
    if (incomplete != 0) reply_.note(fmt::format("incomplete {}: {}; in the first, {}", key, incomplete, first));
  }

  const Runtime& runtime_;
  const Process& process_;
  InterfaceFilter filter_;
  Reply& reply_;
  size_t count_ = 0;
};

OrError<Status> runDump(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  Dump dump(runtime, TRY(dumpFilter(call, runtime.process())), call.reply);
  auto folder = call.arguments["-o,--output"];
  if (folder && isStandardOutput(*folder)) folder.reset();
  if (folder) {
    TRY(dump.toFolder(call, *folder));
  } else if (call.reply.isJson()) {
    dump.toJson();
  } else {
    dump.toText();
  }
  const auto& pattern = call.arguments["PATTERN"];
  if (!folder) call.reply.commentNotes();
  if (dump.count() == 0)
    call.reply.note(pattern ? "nothing matches " + *pattern : "there is no class, category or protocol");
  return dump.count() == 0 && pattern ? Status::Negative : Status::Answered;
}

constexpr std::array kDumpParameters{
    Parameter::optional("PATTERN", ValueType::Text, "Part of a name, or a pattern with * and ?; case is ignored"),
    Parameter::option("--image", "NAME", ValueType::Text, "Only what this image declares: its name, or a pattern"),
    Parameter::flag("--sorted", "Order all by name and leave out offsets, so that two versions diff cleanly"),
    Parameter::option("-o,--output", "DIR", ValueType::Path, "Write one file for each class, category and protocol"),
    kForceParameter,
};

}  // namespace

const Command kDumpCommand{"dump", "Write classes, categories and protocols as headers", "dump -t MyApp.app -o Headers",
                           kDumpParameters, runDump};

}  // namespace objc_isa
