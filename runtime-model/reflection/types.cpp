#include "runtime-model/reflection/types.h"

#include <algorithm>

namespace objc_isa::swift {
namespace {

constexpr const char* kType = "a Swift type";
constexpr unsigned kDeepestRecord = 48;
constexpr uint32_t kMaxFields = 1U << 16;

Node::Kind nodeKindOf(Descriptor::Kind kind) {
  switch (kind) {
  case Descriptor::Kind::Class: return Node::Kind::Class;
  case Descriptor::Kind::Struct: return Node::Kind::Struct;
  case Descriptor::Kind::Enum: return Node::Kind::Enum;
  default: return Node::Kind::Protocol;
  }
}

}  // namespace

Result<Address> Types::pointer(Address address) const {
  return abi_.strip(loadWord(TRY(process_.bytes(address, abi_.wordSize, "Swift's metadata")), 0, abi_.wordSize));
}

Type Types::made(const Node* node, Address address) {
  return node != nullptr ? Type(node) : Fault::unsupported(address, kType, "has a form or a size that is not read");
}

// NOLINTBEGIN(misc-no-recursion): bounded by kDeepestRecord.
Type Types::once(Cache& cache, Address address, Type (Types::*read)(Address)) {
  if (const auto known = cache.find(address); known != cache.end()) return known->second;
  if (depth_ == kDeepestRecord) return Fault::unsupported(address, kType, "is nested too deeply");
  Type& kept = cache.emplace(address, Fault::corrupt(address, kType, "is defined by itself")).first->second;
  ++depth_;
  kept = (this->*read)(address);
  --depth_;
  return kept;
}

Type Types::ofDescriptor(Address descriptor) { return once(descriptors_, descriptor, &Types::readDescriptor); }
Type Types::ofMetadata(Address metadata) { return once(metadata_, metadata, &Types::readMetadata); }

Type Types::linkedFrom(Address field) {
  const Address mangling = TRY(relativeAt(process_, field));
  return mangling ? once(manglings_, mangling, &Types::readMangling) : nullptr;
}

Type Types::readDescriptor(Address address) {
  if (const ExternalSymbol* external = process_.externalAt(address))
    return made(subjectOfSymbol(forest_, external->name), address);
  Nodes parameters;
  return readContext(address, parameters);
}

// Adds the generic parameters in scope there. A private or local type has an anonymous parent, which names leave out.
Type Types::readContext(Address address, Nodes& parameters) {
  const Descriptor descriptor = TRY(Descriptor::read(process_, address));
  const Descriptor::Kind kind = descriptor.kind();
  if (kind == Descriptor::Kind::Module) return made(forest_.make(Node::Kind::Module, TRY(descriptor.name())), address);
  if (kind > Descriptor::Kind::Protocol && !descriptor.isType()) return made(nullptr, address);
  if (depth_ == kDeepestRecord) return Fault::unsupported(address, kType, "is nested too deeply");

  Address parent = TRY(descriptor.link(4));
  if (!parent.isAligned(2)) parent = TRY(pointer(parent - 1));
  ++depth_;
  Type context = kind == Descriptor::Kind::Extension ? linkedFrom(address + 8) : readContext(parent, parameters);
  --depth_;
  if (TRY(context) == nullptr) return made(nullptr, address);
  if (kind == Descriptor::Kind::Extension) parameters = argumentsOf(**context);
  if (kind == Descriptor::Kind::Extension) return context;

  const size_t inherited = parameters.size();
  const uint64_t depth = inherited == 0 ? 0 : (parameters.back()->number >> 32) + 1;
  for (const size_t count = TRY(descriptor.genericParameters()).size(); parameters.size() < count;)
    parameters.push_back(TRY(made(forest_.parameter(depth, parameters.size() - inherited), address)));
  if (kind == Descriptor::Kind::Anonymous) return context;

  Nodes children{*context};
  const size_t outer = std::min(argumentsOf(**context).size(), parameters.size());
  children.insert(children.end(), parameters.begin() + static_cast<ptrdiff_t>(outer), parameters.end());
  return made(forest_.make(nodeKindOf(kind), TRY(descriptor.name()), children, address.value()), address);
}

Type Types::readMangling(Address address) {
  Bytes bytes = process_.readSome(address);
  while (!manglingLength(bytes) && bytes.size() < kMaxManglingLength)
    bytes = TRY(process_.bytes(address, bytes.size() + 16, kType));
  const std::string_view mangling = asText(bytes.first(manglingLength(bytes).value_or(0)));
  std::optional<Fault> fault;
  const Node* type = demangleType(forest_, mangling, [&](SymbolicReference reference) {
    const Type resolved = resolve(address.offsetBy(reference.offset), reference.kind);
    if (!resolved) fault = resolved.failure();
    return resolved.valueOr(nullptr);
  });
  return fault ? *fault : made(type, address);
}

Type Types::resolve(Address target, uint8_t kind) {
  if (kind == SymbolicReference::Direct) return ofDescriptor(target);
  if (kind == SymbolicReference::Indirect) return ofDescriptor(TRY(pointer(target)));
  // The second of two links is to the protocol's mangling as an existential.
  const Node* existential = kind == SymbolicReference::ObjcProtocol ? TRY(linkedFrom(target + 4)) : nullptr;
  return made(existential != nullptr && !existential->children.empty() ? existential->children[0] : nullptr, target);
}
// NOLINTEND(misc-no-recursion)

// Where the mangling only points to code, the link to a superclass in another library still names it.
Type Types::superclassOf(Address descriptor) {
  const Type declared = linkedFrom(descriptor + 20);
  const Descriptor cls = TRY(Descriptor::read(process_, descriptor));
  const bool isIndirect = ((TRY(cls.number(0)) >> 25) & 7) == 1;
  if (declared || !cls.hasResilientSuperclass() || cls.isGeneric() || !isIndirect) return declared;
  return resolve(TRY(cls.link(44)), SymbolicReference::Indirect);
}

Result<Descriptor> Types::descriptorOf(const Node& type) {
  if (type.isNominal() && type.number != 0) return Descriptor::read(process_, Address(type.number));
  const std::string symbol = standardDescriptorSymbol(type);
  for (const char* library : {"libswiftCore.dylib", "libswift_Concurrency.dylib"}) {
    const Image* image = symbol.empty() ? nullptr : process_.images().named(library);
    if (const auto address = image != nullptr ? image->exported(symbol) : std::nullopt)
      return Descriptor::read(process_, *address);
  }
  return Fault::unsupported(Address(), kType, "is declared in a library that cannot be read");
}

Type Types::specialize(const Type& mentioned, const Node& owner) {
  const Nodes arguments = argumentsOf(owner);
  if (!mentioned || *mentioned == nullptr || arguments.empty()) return mentioned;
  const Address descriptor = TRY(descriptorOf(owner)).address();
  return made(forest_.substitute(*mentioned, argumentsOf(*TRY(ofDescriptor(descriptor))), arguments), descriptor);
}

// The type, its superclass, u16 kind, u16 record size, u32 count; then records of flags, type and name.
Result<std::vector<FieldRecord>> Types::fieldsOf(const Node& type) {
  constexpr const char* kFields = "a Swift type's list of fields";
  const Descriptor descriptor = TRY(descriptorOf(type));
  const Address list = descriptor.isType() ? TRY(descriptor.link(16)) : Address();
  if (!list) return Fault::unsupported(descriptor.address(), kType, "was built without reflection data");
  const auto count = TRY(process_.read<uint32_t>(list + 12, kFields));
  if (count > kMaxFields) return Fault::corrupt(list, kFields, "has an impossible count");
  const Record records(TRY(process_.bytes(list + 16, uint64_t{12} * count, kFields)), abi_.wordSize);
  std::vector<FieldRecord> fields;
  for (size_t offset = 0; fields.size() < count; offset += 12) {
    fields.push_back({.name = TRY(textLinkedFrom(process_, list + 16 + offset + 8)),
                      .type = specialize(linkedFrom(list + 16 + offset + 4), type),
                      .isIndirect = (records.u32(offset) & 1) != 0});
  }
  return fields;
}

}  // namespace objc_isa::swift
