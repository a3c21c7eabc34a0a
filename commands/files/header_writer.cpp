#include "commands/files/header_writer.h"

#include <fmt/ranges.h>

#include "commands/output/common.h"
#include "decoder/swift/swift_name.h"

namespace objc_isa {
namespace {

// No encoding can hold it.
constexpr std::string_view kNamePlace{"\0", 1};

std::string sdkImport(std::string_view library) {
  const std::string_view file = lastPart(library);
  if (file.starts_with("libobjc.")) return "#import <objc/NSObject.h>";
  // NSArray and its kin are defined in CoreFoundation, but declared in Foundation.
  const std::string_view framework = file == "CoreFoundation" ? "Foundation" : file;
  return library.find("/System/Library/Frameworks/") == std::string_view::npos
             ? ""
             : fmt::format("#import <{0}/{0}.h>", framework);
}

std::vector<Type> listOf(std::optional<Type> type) {
  std::vector<Type> types;
  if (type) types.push_back(std::move(*type));
  return types;
}

// None unless all can be declared.
std::vector<Type> declarable(std::vector<Type> types) {
  if (!std::ranges::all_of(types, [](const Type& type) { return isPlainC(type); })) types.clear();
  return types;
}

}  // namespace

void HeaderWriter::startFile() {
  ++file_;
  needs_.startFile();
}

template <class Spelling, class Spell>
const Spelling& HeaderWriter::spelled(Spellings<Spelling>& known, std::string_view encoding, Spell spell) {
  auto entry = known.find(encoding.data());
  if (entry == known.end()) entry = known.emplace(encoding.data(), spell()).first;
  if (std::exchange(entry->second.neededIn, file_) != file_) {
    for (const Type& type : entry->second.types) needs_.requireType(type);
  }
  return entry->second.spelling;
}

void HeaderWriter::requireBase(const Interface& interface) {
  if (interface.base.name.empty()) return;
  if (interface.isBaseVisited) {
    const std::string file = fileOf_(Interface::Kind::Class, interface.base.name);
    if (!file.empty()) needs_.require(fmt::format("#import \"{}\"", file));
    return;
  }
  std::string_view library = interface.external != nullptr ? interface.external->library : "";
  if (interface.baseImage != nullptr) library = interface.baseImage->path();
  std::string line = sdkImport(library);
  line.empty() ? needs_.requireStandIn(interface.base.name) : needs_.require(std::move(line));
}

void HeaderWriter::requireProtocols(const Interface& interface) {
  for (const std::string_view name : interface.protocols) {
    const std::string file = fileOf_(Interface::Kind::Protocol, name);
    needs_.require(file.empty() ? fmt::format("@protocol {};", name) : fmt::format("#import \"{}\"", file));
  }
}

// Swift's classes go by the runtime's names, which are identifiers.
void HeaderWriter::addHeading(const Interface& interface) {
  const std::string_view base = interface.base.name;
  if (interface.isRoot) body_ += "__attribute__((objc_root_class)) ";
  body_ += interface.kind == Interface::Kind::Protocol ? "@protocol " : "@interface ";
  if (interface.kind == Interface::Kind::Category) {
    body_.append(base.empty() ? "UnknownClass" : base).append(" (").append(interface.name).append(")");
  } else {
    body_ += interface.name.empty() ? fmt::format("Unnamed_{}", interface.address) : interface.name;
    if (!base.empty()) body_.append(" : ").append(base);
  }
  if (!interface.protocols.empty()) body_ += fmt::format(" <{}>", fmt::join(interface.protocols, ", "));
  if (!interface.ivars.empty()) body_ += " {";
  body_ += "  // ";
  if (interface.name.starts_with("_Tt")) body_.append(readableName(interface.name)).append(", ");
  body_.append(interface.image != nullptr ? "in " : "made at run time").append(imageName(interface.image));
  if (interface.external != nullptr)
    body_.append("; ").append(base).append(" is in ").append(interface.external->libraryName());
  endLine();
  if (!interface.fault) return;
  body_ += "// Incomplete: " + process_.explain(*interface.fault);
  endLine();
}

void HeaderWriter::addIvars(const std::vector<Ivar>& ivars) {
  for (const Ivar& ivar : ivars) {
    const Halves& halves = spelled(variables_, ivar.type, [&] {
      Spelled<Halves> variable{declarable(listOf(parseType(ivar.type))), std::nullopt};
      if (const auto text = variable.types.empty() ? std::nullopt : declareVariable(ivar.type, kNamePlace)) {
        const size_t place = text->find(kNamePlace);
        variable.spelling = {text->substr(0, place), text->substr(place + 1)};
      }
      return variable;
    });
    if (halves) {
      body_.append("    ").append(halves->first).append(ivar.name).append(halves->second).append(";  // +");
    } else {
      const std::string declared =
          declareVariable(ivar.type, ivar.name)
              .value_or(fmt::format("{}{}{}", ivar.name, ivar.type.empty() ? "" : " ", ivar.type));
      body_ += fmt::format("    // {};  {} at +", declared, counted(ivar.size, "byte"));
    }
    body_ += fmt::format_int(ivar.offset).c_str();
    endLine();
  }
  if (ivars.empty()) return;
  body_ += "}";
  endLine();
}

void HeaderWriter::addProperties(const std::vector<Property>& properties, PropertyOwner owner) {
  for (const Property& property : properties) {
    const bool isDeclarable = spelled(properties_, property.attributes, [&] {
      std::vector<Type> types = declarable(listOf(parseType(propertyEncoding(property.attributes))));
      const bool hasType = !types.empty();
      return Spelled<bool>{std::move(types), hasType};
    });
    const auto declared = isDeclarable ? declareProperty(property.name, property.attributes, owner) : std::nullopt;
    body_ += declared ? *declared + ";" : "// " + propertyDeclaration(property, owner == PropertyOwner::Class);
    endLine();
  }
}

void HeaderWriter::addMethods(const std::vector<ListedMethod>& methods, char sign) {
  for (const auto& [method, list] : methods) {
    const std::string_view types = method.types.value_or("");
    const Signature& signature = spelled(signatures_, types, [&] {
      std::vector<Type> parsed = declarable(parseSignature(types).value_or(std::vector<Type>()));
      Signature spelling(parsed);
      return Spelled<Signature>{std::move(parsed), std::move(spelling)};
    });
    const size_t start = body_.size();
    body_ += sign;
    body_ += ' ';
    // The compiler's own methods, such as .cxx_destruct, cannot be written in source.
    if (method.selector && !method.selector->starts_with('.') && signature.declare(*method.selector, body_)) {
      body_ += ';';
    } else {
      body_.replace(start, 2, "// " + methodDeclaration(sign, method));
    }
    endLine();
  }
}

void HeaderWriter::write(const Interface& interface) {
  body_.clear();
  lineEnds_.clear();
  requireBase(interface);
  requireProtocols(interface);
  addHeading(interface);
  // Ivars come first because only their encodings name a struct's fields.
  addIvars(interface.ivars);
  addProperties(interface.classProperties, PropertyOwner::Class);
  addProperties(interface.properties, PropertyOwner::Instance);
  addMethods(interface.classMethods, '+');
  addMethods(interface.methods, '-');
  if (!interface.optionalMethods.empty() || !interface.optionalClassMethods.empty()) {
    body_ += "@optional";
    endLine();
    addMethods(interface.optionalClassMethods, '+');
    addMethods(interface.optionalMethods, '-');
  }
  body_ += "@end";
  endLine();
  endLine();

  for (size_t start = 0; const size_t end : lineEnds_) {
    text_.write(std::string_view(body_).substr(start, end - start));
    text_.endLine();
    start = end;
  }
}

}  // namespace objc_isa
