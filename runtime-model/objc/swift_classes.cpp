#include "runtime-model/objc/swift_classes.h"

#include <set>

#include "decoder/swift/swift_name.h"
#include "runtime-model/objc/class_index.h"

namespace objc_isa {
namespace {

constexpr size_t kMostNameParts = 8;

std::string withoutSpaces(std::string_view name) {
  std::string text(name);
  std::erase(text, ' ');
  return text;
}

std::string withoutArguments(std::string_view name) {
  std::string plain;
  int depth = 0;
  for (char before = 0; const char letter : name) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) plain += letter;
    depth -= letter == '>' && before != '-' ? 1 : 0;
    before = letter;
  }
  return plain;
}

}  // namespace

SwiftClasses::SwiftClasses(const Runtime& runtime)
    : runtime_(runtime), types_(runtime.process(), runtime.abi(), [&runtime](Address cls) -> Result<std::string_view> {
        if (const ExternalSymbol* external = runtime.process().externalAt(cls)) return external->name;
        return TRY(Class::read(runtime, cls)).name();
      }) {}

Result<Address> SwiftClasses::descriptorOf(const Class& cls) const {
  if (const auto unbuilt = unbuiltDescriptors_.find(cls.address()); unbuilt != unbuiltDescriptors_.end())
    return unbuilt->second;
  return cls.isSwift() ? swift::descriptorOfClass(runtime_.process(), runtime_.abi(), cls.address()) : Address();
}

swift::Type SwiftClasses::typeOf(const Class& cls) const {
  const Address descriptor = TRY(descriptorOf(cls));
  if (!descriptor) return nullptr;
  return cls.header().isUnbuilt ? types_.ofDescriptor(descriptor) : types_.ofMetadata(cls.address());
}

std::string_view SwiftClasses::keep(const swift::Type& type) const {
  if (!type || *type == nullptr) return {};
  std::string& name = names_[*type];
  if (name.empty()) name = (*type)->isIn("__C") ? (*type)->text : spell(**type, swift::Spelling::Qualified);
  return name;
}

// A generic class's metaclass points back to it where others have an ivar layout.
std::string_view SwiftClasses::nameOf(const Class& cls) const {
  if (!cls.isMeta() || cls.header().isUnbuilt) return keep(typeOf(cls));
  const auto owner = Class::read(runtime_, cls.ro().ivarLayout);
  return owner && owner->isa() == cls.address() ? keep(typeOf(*owner)) : "";
}

const Image* SwiftClasses::imageOf(const Class& cls) const {
  const Address descriptor = descriptorOf(cls).valueOr({});
  return descriptor ? runtime_.process().imageContaining(descriptor) : nullptr;
}

bool SwiftClasses::isBuiltLate(const Class& cls) const {
  const auto descriptor = swift::Descriptor::read(runtime_.process(), descriptorOf(cls).valueOr({}));
  return descriptor && descriptor->isBuiltLate();
}

ClassRef SwiftClasses::superclassOf(const Class& cls) const {
  const Address descriptor = cls.superclass() ? Address() : descriptorOf(cls).valueOr({});
  if (!descriptor) return refTo(runtime_, cls.superclass());
  const swift::Type declared = types_.superclassOf(descriptor);
  return {Address(), declared && *declared == nullptr ? "_TtCs12_SwiftObject" : keep(declared)};
}

// The list of ivars and the field records are in one order. Offsets are the list's, since libobjc may slide those,
// except in a generic class, whose list all of its instantiations may share.
Result<void> SwiftClasses::addIvars(const Class& cls, std::vector<Ivar>& rows) const {
  const size_t first = rows.size();
  const swift::Type type = typeOf(cls);
  if (!type || *type == nullptr) return objc_isa::addIvars(cls, rows);
  TRY(objc_isa::addIvars(cls, rows, UnplacedIvars::Kept));
  const swift::Descriptor descriptor = TRY(types_.descriptorOf(**type));
  const auto fields = types_.fieldsOf(**type);
  for (size_t index = 0; first + index < rows.size(); ++index) {
    Ivar& ivar = rows[first + index];
    ivar.swiftType = fields ? swift::Type(Fault::corrupt(descriptor.address(), "a Swift type", "lacks that field"))
                            : fields.failure();
    if (fields && fields->size() == rows.size() - first) ivar.swiftType = (*fields)[index].type;
    if (cls.awaitsSwift()) {
      ivar.isPlaced = false;
    } else if (descriptor.isGeneric() || !ivar.isPlaced) {
      const Address offsets = cls.address().offsetBy(TRY(descriptor.fieldOffsetsOffset(runtime_.abi().wordSize)));
      ivar.offset = TRY(runtime_.process().read<uint32_t>(offsets + runtime_.abi().words(index), "a field's offset"));
      ivar.isPlaced = true;
    }
  }
  return {};
}

SwiftClasses::LooseNames SwiftClasses::indexLooseNames() const {
  LooseNames names;
  for (const ListedClass& listed : runtime_.classes().all().classes) {
    std::string qualified = readableName(listed.name);
    std::set<std::string> near{qualified.substr(qualified.find('.') + 1)};
    if (!listed.name.starts_with("_TtC")) {
      const auto cls = Class::read(runtime_, listed.address);
      const swift::Node* type = cls ? typeOf(*cls).valueOr(nullptr) : nullptr;
      if (type == nullptr) continue;
      qualified = spell(*type, swift::Spelling::Qualified);
      near = {qualified, spell(*type, swift::Spelling::Source), std::string(cls->name().valueOr(""))};
    }
    near.insert(withSugar(qualified));
    for (const std::string& name : near) names[0][withoutSpaces(name)].push_back(listed.address);
    const std::string plain = "." + withoutArguments(qualified);
    for (size_t dot = 0, parts = 0; dot != std::string::npos && parts < kMostNameParts;
         dot = plain.find('.', dot + 1), ++parts)
      names[1][plain.substr(dot + 1)].push_back(listed.address);
  }
  return names;
}

std::vector<Address> SwiftClasses::namedLoosely(std::string_view name) const {
  if (!looseNames_) looseNames_ = indexLooseNames();
  for (const auto& names : *looseNames_) {
    if (const auto found = names.find(withoutSpaces(name)); found != names.end() && !name.empty()) return found->second;
  }
  return {};
}

void SwiftClasses::list(const swift::LateClass& late, std::vector<Address>& listed) const {
  listed.insert(listed.end(), late.built.begin(), late.built.end());
  if (!late.built.empty()) {
    const auto built = ObjcClass::asStored(runtime_, late.built.front());
    if (late.stub && built) standIns_.emplace(late.stub, *built);
    return;
  }
  ObjcClass header{.address = late.stub ? late.stub : late.ro,
                   .isa = late.metaclass ? late.metaclass : late.metaclassRo,
                   .superclass = {},
                   .cache = {},
                   .bits = late.ro.value() | runtime_.abi().classes.swiftBits};
  if (late.metadata) header = ObjcClass::asStored(runtime_, late.metadata).valueOr({});
  if (!header.address) return;
  header.isUnbuilt = true;
  listed.push_back(header.address);
  standIns_.emplace(header.address, header);
  unbuiltDescriptors_.emplace(header.address, late.descriptor);

  ObjcClass metaclass{.address = header.isa, .isa = {}, .superclass = {}, .cache = {}, .bits = header.isa.value()};
  if (!late.metaclassRo) metaclass = ObjcClass::asStored(runtime_, header.isa).valueOr({});
  if (!metaclass.address) return;
  metaclass.isUnbuilt = true;
  if (late.metaclass) metaclass.isa = metaclass.superclass = {};  // Both are placeholders.
  standIns_.emplace(metaclass.address, metaclass);
  unbuiltDescriptors_.emplace(metaclass.address, late.descriptor);
}

const Rows<Address>& SwiftClasses::lateClassesOf(const Image& image) const {
  const auto [entry, isNew] = lateClasses_.try_emplace(&image);
  Rows<Address>& listed = entry->second;
  if (!isNew) return listed;
  std::vector<swift::LateClass> classes;
  listed.fault = swift::addLateClasses(types_, image, classes).failureIfAny();
  for (const swift::LateClass& late : classes) list(late, listed.rows);
  return listed;
}

const ObjcClass* SwiftClasses::behindStub(Address stub) const {
  if (const Image* image = runtime_.process().imageContaining(stub)) lateClassesOf(*image);
  return standInAt(stub);
}

}  // namespace objc_isa
