#include "commands/files/header_writer.h"

#include <bit>
#include <set>

#include "commands/files/source_names.h"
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
  return library.find("/System/Library/Frameworks/") == std::string_view::npos || !isIdentifier(framework)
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

std::optional<std::pair<std::string, std::string>> halvesOf(const std::optional<std::string>& declaration) {
  if (!declaration) return std::nullopt;
  const size_t place = declaration->find(kNamePlace);
  return std::pair(declaration->substr(0, place), declaration->substr(place + 1));
}

// The ivar's name is no part of a declaration, and without it most properties have the same few attributes.
std::string_view withoutIvar(std::string_view attributes) {
  const size_t ivar = attributes.find(",V");
  const bool isLast = ivar != std::string_view::npos && isIdentifier(attributes.substr(ivar + 2));
  return isLast ? attributes.substr(0, ivar) : attributes;
}

uint64_t selectorBit(std::string_view selector) {
  return selector.empty() ? 0 : uint64_t{1} << (((selector.size() * 5) + selector.front() + selector.back()) % 64);
}

}  // namespace

[[gnu::always_inline]] inline void HeaderWriter::endCodeLine() {
  lineEnds_.push_back(body_.size());
  body_.append(" ");
}

// After a backslash, even as a trigraph or before spaces, a comment would swallow the next line.
void HeaderWriter::endLine() {
  const std::string_view text = body_.view();
  if (text.ends_with('\\') || text.ends_with(' ') || text.ends_with("?/")) body_.append(".");
  endCodeLine();
}

void HeaderWriter::startFile() {
  ++file_;
  importedLibrary_ = {};
  needs_.startFile();
}

template <class Spelling, class Spell>
const Spelling& HeaderWriter::spelled(Spellings<Spelling>& known, uint64_t key, Spell spell) {
  const auto* found = known.find(key);
  Spelled<Spelling>& entry = found != nullptr ? **found : *known.add(key, std::make_unique<Spelled<Spelling>>(spell()));
  if (std::exchange(entry.neededIn, file_) != file_) {
    for (const Type& type : entry.types) needs_.requireType(type);
  }
  return entry.spelling;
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
  if (!library.empty() && library == importedLibrary_) return;
  std::string line = sdkImport(library);
  if (line.empty()) return needs_.requireStandIn(identifierFor(interface.base.name));
  needs_.require(std::move(line));
  importedLibrary_ = library;
}

void HeaderWriter::requireProtocols(const Interface& interface) {
  for (const std::string_view name : interface.protocols) {
    const std::string file = fileOf_(Interface::Kind::Protocol, name);
    needs_.require(file.empty() ? fmt::format("@protocol {};", identifierFor(name))
                                : fmt::format("#import \"{}\"", file));
  }
}

// Swift's classes go by the runtime's names, which are identifiers.
void HeaderWriter::addHeading(const Interface& interface) {
  const std::string_view base = interface.base.name;
  if (interface.isRoot) body_.append("__attribute__((objc_root_class)) ");
  body_.append(interface.kind == Interface::Kind::Protocol ? "@protocol " : "@interface ");
  std::string name =
      interface.name.empty() ? fmt::format("Unnamed_{}", interface.address) : identifierFor(interface.name);
  if (interface.kind == Interface::Kind::Category) {
    body_.append(base.empty() ? "UnknownClass" : identifierFor(base))
        .append(" (")
        .append(interface.name.empty() ? "" : name)
        .append(")");
  } else {
    const unsigned use = interface.kind == Interface::Kind::Class ? classes_.addClass(interface.name, base) : 1;
    if (use > 1) name += fmt::format("_{}", use);
    body_.append(name);
    if (!base.empty()) body_.append(" : ").append(identifierFor(base));
  }
  for (const char* lead = " <"; const std::string_view protocol : interface.protocols)
    body_.append(std::exchange(lead, ", ")).append(identifierFor(protocol));
  if (!interface.protocols.empty()) body_.append(">");
  if (!interface.ivars.empty()) body_.append(" {");
  body_.append("  // ");
  if (interface.name.starts_with("_Tt") || (name != interface.name && !interface.name.empty()))
    body_.append(readableName(interface.name)).append(", ");
  body_.append(interface.image != nullptr ? "in " : "made at run time").append(imageName(interface.image));
  if (interface.external != nullptr)
    body_.append("; ").append(readableName(base)).append(" is in ").append(interface.external->libraryName());
  endLine();
  if (interface.gap.empty()) return;
  body_.append("// Incomplete: " + interface.gap);
  endLine();
}

void HeaderWriter::addEncodedIvar(const Ivar& ivar) {
  const Halves& halves = spelled(variables_, std::bit_cast<uintptr_t>(ivar.type.data()), [&] {
    std::vector<Type> types = declarable(listOf(parseType(ivar.type)));
    Halves spelling = halvesOf(types.empty() ? std::nullopt : declareVariable(ivar.type, kNamePlace));
    return Spelled<Halves>{std::move(types), std::move(spelling)};
  });
  const bool isPadding = ivar.name.empty() && ivar.type.starts_with('b');
  if (halves && (isPadding || (isIdentifier(ivar.name) && classes_.addIvar(ivar.name)))) {
    body_.append("    ").append(halves->first).append(ivar.name).append(halves->second).append(";");
    if (offsets_ == Offsets::Shown) body_.append("  // +").append(fmt::format_int(ivar.offset).c_str());
  } else {
    const std::string declared =
        declareVariable(ivar.type, ivar.name)
            .value_or(fmt::format("{}{}{}", ivar.name, ivar.type.empty() ? "" : " ", ivar.type));
    body_.append(fmt::format("    // {};  {}", declared, counted(ivar.size, "byte")));
    if (offsets_ == Offsets::Shown) body_.append(fmt::format(" at +{}", ivar.offset));
  }
}

void HeaderWriter::addIvars(const std::vector<Ivar>& ivars) {
  for (const Ivar& ivar : ivars) {
    if (const std::string declared = swiftDeclaration(ivar); !declared.empty() || !ivar.isPlaced) {
      body_.append("    // ").append(declared.empty() ? ivar.name : declared);
      if (offsets_ == Offsets::Shown)
        body_.append(ivar.isPlaced ? fmt::format("  +{}", ivar.offset) : "  placed at run time");
    } else {
      addEncodedIvar(ivar);
    }
    endLine();
  }
  if (ivars.empty()) return;
  body_.append("}");
  endLine();
}

void HeaderWriter::addProperty(const Property& property, Side& side) {
  const std::string_view attributes = withoutIvar(property.attributes);
  const Halves& halves = spelled(side.properties, std::hash<std::string_view>()(attributes), [&] {
    std::vector<Type> types = declarable(listOf(parseType(propertyEncoding(attributes))));
    const Accessors named = accessorsOf("name", attributes);
    const bool isDeclarable = !types.empty() && isSelectorName(named.getter) && isSelectorName(named.setter);
    return Spelled<Halves>{std::move(types),
                           halvesOf(isDeclarable ? declareProperty(kNamePlace, attributes, side.owner) : std::nullopt)};
  });
  if (halves && isIdentifier(property.name)) {
    body_.append(halves->first).append(property.name).append(halves->second).append(";");
    Accessors accessors = accessorsOf(property.name, attributes);
    side.accessorBits |= selectorBit(side.accessors.emplace_back(std::move(accessors.getter)));
    if (!accessors.isReadOnly)
      side.accessorBits |= selectorBit(side.accessors.emplace_back(std::move(accessors.setter)));
  } else {
    body_.append("// " + propertyDeclaration(property, side.owner == PropertyOwner::Class));
  }
  endLine();
}

// The compiler does not mark a protocol's optional properties, but it lists their getters as optional.
void HeaderWriter::addProperties(const std::vector<Property>& properties, Side& side,
                                 const std::vector<ListedMethod>& optionalMethods, bool areOptional) {
  std::set<std::string_view> optional;
  for (const ListedMethod& row : optionalMethods) optional.insert(row.method.selector.value_or(""));
  for (const Property& each : properties) {
    const bool isOptional = !optional.empty() && optional.contains(accessorsOf(each.name, each.attributes).getter);
    if (isOptional == areOptional) addProperty(each, side);
  }
  std::ranges::sort(side.accessors);
}

void HeaderWriter::addMethods(const std::vector<ListedMethod>& methods, const Side& side) {
  const std::array lead{side.owner == PropertyOwner::Class ? '+' : '-', ' '};
  for (const auto& [method, list] : methods) {
    const std::string_view selector = method.selector.value_or("");
    if ((side.accessorBits & selectorBit(selector)) != 0 &&
        std::ranges::binary_search(side.accessors, selector, std::less<>()))
      continue;
    // The compiler's own methods, such as .cxx_destruct, cannot be written in source.
    const bool isName = isSelectorName(selector);
    const std::string_view types = method.types.value_or("");
    const Signature& signature = spelled(signatures_, std::bit_cast<uintptr_t>(types.data()), [&] {
      std::vector<Type> parsed = declarable(parseSignature(types).value_or(std::vector<Type>()));
      Signature spelling(parsed);
      return Spelled<Signature>{std::move(parsed), std::move(spelling)};
    });
    const size_t start = body_.size();
    body_.append({lead.data(), lead.size()});
    if (isName && signature.declare(selector, body_)) {
      body_.append(";");
      endCodeLine();
    } else {
      body_.cutTo(start);
      body_.append("// ").append(methodDeclaration(lead.front(), method));
      endLine();
    }
  }
}

void HeaderWriter::addMembers(const Interface& interface) {
  const auto addPart = [&](bool isOptional, const auto& classMethods, const auto& methods) {
    addProperties(interface.classProperties, classSide_, interface.optionalClassMethods, isOptional);
    addProperties(interface.properties, instanceSide_, interface.optionalMethods, isOptional);
    addMethods(classMethods, classSide_);
    addMethods(methods, instanceSide_);
  };
  for (Side* side : {&classSide_, &instanceSide_}) {
    side->accessors.clear();
    side->accessorBits = 0;
  }
  addPart(false, interface.classMethods, interface.methods);
  if (interface.optionalMethods.empty() && interface.optionalClassMethods.empty()) return;
  body_.append("@optional");
  endLine();
  addPart(true, interface.optionalClassMethods, interface.optionalMethods);
}

void HeaderWriter::write(const Interface& interface) {
  body_.cutTo(0);
  lineEnds_.clear();
  requireBase(interface);
  requireProtocols(interface);
  addHeading(interface);
  // Ivars come first because only their encodings name a struct's fields.
  addIvars(interface.ivars);
  addMembers(interface);
  body_.append("@end");
  endLine();
  text_.lines(body_.view(), lineEnds_);
  text_.endLine();
}

}  // namespace objc_isa
