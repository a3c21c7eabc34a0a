#include "runtime-model/reflection/metadata.h"

#include "decoder/swift/swift_name.h"
#include "runtime-model/reflection/types.h"

namespace objc_isa::swift {
namespace {

constexpr const char* kMetadata = "Swift's metadata";
constexpr uint64_t kMaxParts = 1024;
// The runtime stores an argument for this parameter, and it is one type.
constexpr uint8_t kStoredParameter = 0x80;

}  // namespace

// NOLINTBEGIN(misc-no-recursion): Types::once bounds the depth.
Type Types::typeAt(Address slot) { return ofMetadata(TRY(pointer(slot))); }

Type Types::readMetadata(Address metadata) {
  const uint64_t kind = TRY(pointer(metadata)).value();
  const Address second = metadata + abi_.wordSize;
  switch (kind) {
  case StructMetadata:
  case EnumMetadata:
  case OptionalMetadata:
  case ForeignClassMetadata: return readNominal(TRY(pointer(second)), metadata + abi_.words(2));
  case TupleMetadata: return readTuple(metadata);
  case FunctionMetadata: return readFunction(metadata);
  case ExistentialMetadata: return readExistential(metadata);
  case MetatypeMetadata:
    return made(forest_.make(Node::Kind::Metatype, {}, {TRY(typeAt(second))}, Node::Thick), metadata);
  case ExistentialMetatypeMetadata:
    return made(forest_.make(Node::Kind::ExistentialMetatype, {}, {TRY(typeAt(second))}), metadata);
  case ObjcClassWrapper: return typeAt(second);
  default: return kind > LastMetadataKind ? readClass(metadata) : made(nullptr, metadata);
  }
}

Type Types::readClass(Address metadata) {
  const Address address = TRY(descriptorOfClass(process_, abi_, metadata));
  if (!address) return made(forest_.nominal(Node::Kind::Class, "__C", TRY(nameClass_(metadata))), metadata);
  const Descriptor descriptor = TRY(Descriptor::read(process_, address));
  if (descriptor.kind() != Descriptor::Kind::Class) return Fault::corrupt(metadata, kMetadata, "describes no class");
  return readNominal(address,
                     metadata.offsetBy(descriptor.isGeneric() ? TRY(descriptor.argumentsOffset(abi_.wordSize)) : 0));
}

// An argument that cannot be read costs only the fields of its type.
Type Types::readNominal(Address descriptor, Address arguments) {
  const Node* declared = TRY(ofDescriptor(descriptor));
  const Nodes parameters = argumentsOf(*declared);
  const Descriptor record = TRY(Descriptor::read(process_, descriptor));
  const Bytes kinds = TRY(record.genericParameters());
  if (!declared->isNominal() || kinds.size() != parameters.size()) return made(nullptr, descriptor);
  Nodes types = parameters;
  for (size_t index = 0; index < kinds.size(); ++index) {
    if (kinds[index] < kStoredParameter) continue;                            // A constraint fixes it.
    if (kinds[index] != kStoredParameter) return made(declared, descriptor);  // A pack moves the others.
    types[index] = typeAt(arguments).valueOr(forest_.make(Node::Kind::Opaque, "?"));
    arguments = arguments + abi_.wordSize;
  }
  return made(forest_.substitute(declared, parameters, types), descriptor);
}

// The count, labels that each end in a space, then pairs of type and offset.
Type Types::readTuple(Address metadata) {
  const uint64_t count = TRY(pointer(metadata + abi_.words(1))).value();
  if (count > kMaxParts) return made(nullptr, metadata);
  const Address text = TRY(pointer(metadata + abi_.words(2)));
  std::string_view labels = text ? TRY(process_.string(text, kMetadata)) : "";
  Nodes elements;
  while (elements.size() < count) {
    const Node* type = TRY(typeAt(metadata + abi_.words(3 + (2 * elements.size()))));
    const std::string_view label = labels.substr(0, labels.find(' '));
    labels.remove_prefix(std::min(label.size() + 1, labels.size()));
    elements.push_back(label.empty() ? type : forest_.make(Node::Kind::Labelled, label, {type}));
  }
  return made(forest_.make(Node::Kind::Tuple, {}, elements), metadata);
}

// Flags, the result, then the parameters.
Type Types::readFunction(Address metadata) {
  const auto flags = TRY(process_.read<uint32_t>(metadata + abi_.wordSize, kMetadata));
  const uint32_t count = flags & 0xffff;
  if (count > kMaxParts) return made(nullptr, metadata);
  Nodes parameters;
  while (parameters.size() < count) parameters.push_back(TRY(typeAt(metadata + abi_.words(3 + parameters.size()))));
  const auto has = [&](unsigned bit) { return ((flags >> bit) & 1) != 0; };
  const std::string effects = std::string(has(29) ? " async" : "") + (has(24) ? " throws" : "");
  const Nodes children{forest_.make(Node::Kind::Tuple, {}, parameters), TRY(typeAt(metadata + abi_.words(2)))};
  const uint32_t convention = std::min<uint32_t>((flags >> 16) & 0xff, Node::Pointer);
  const Node* type = forest_.make(Node::Kind::Function, effects, children, convention);
  return made(has(30) ? forest_.make(Node::Kind::Attributed, "@Sendable", {type}) : type, metadata);
}

// u32 flags, u32 count, any superclass, then protocols. The low bit marks one of Objective-C's.
Type Types::readExistential(Address metadata) {
  const Record header(TRY(process_.bytes(metadata + abi_.wordSize, 8, kMetadata)), abi_.wordSize);
  if (header.u32(4) > kMaxParts) return made(nullptr, metadata);
  const Address list = metadata + abi_.wordSize + 8;
  Nodes parts;
  if (((header.u32(0) >> 30) & 1) != 0) parts.push_back(TRY(typeAt(list)));
  bool isAnyObject = (header.u32(0) >> 31) == 0 && parts.empty();
  for (const size_t count = parts.size() + header.u32(4); parts.size() < count;) {
    const Address protocol = TRY(pointer(list + abi_.words(parts.size())));
    if (protocol.isAligned(2)) {
      parts.push_back(TRY(ofDescriptor(protocol)));
      isAnyObject = isAnyObject && !TRY(Descriptor::read(process_, protocol)).isClassBound();
      continue;
    }
    const Address name = TRY(pointer(protocol - 1 + abi_.wordSize));
    const std::string readable = readableName(TRY(process_.string(name, kMetadata)));
    const size_t dot = readable.find('.');
    parts.push_back(forest_.nominal(Node::Kind::Protocol, dot == std::string::npos ? "__C" : readable.substr(0, dot),
                                    readable.substr(dot + 1)));
    isAnyObject = false;
  }
  return made(forest_.make(Node::Kind::Existential, {}, parts, isAnyObject ? 1 : 0), metadata);
}
// NOLINTEND(misc-no-recursion)

}  // namespace objc_isa::swift
