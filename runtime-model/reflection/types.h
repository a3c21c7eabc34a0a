// Swift's types, from the three forms in which a target has them: descriptors, manglings and run-time metadata.
// Each is read once. A record that leads back to itself, or too far down, is a Fault.
#pragma once

#include <functional>
#include <unordered_map>

#include "decoder/swift/demangle.h"
#include "runtime-model/reflection/descriptor.h"

namespace objc_isa::swift {

using Type = Result<const Node*>;

// A stored property or a case.
struct FieldRecord {
  std::string_view name;  // Empty where the build left names out.
  Type type = nullptr;    // Null for a case with no payload.
  bool isIndirect = false;
};

class Types {
public:
  // The name of an Objective-C class, which is the business of the layer above.
  using ClassNamer = std::function<Result<std::string_view>(Address)>;

  Types(const Process& process, const Abi& abi, ClassNamer nameClass)
      : process_(process), abi_(abi), nameClass_(std::move(nameClass)) {}

  const Process& process() const { return process_; }
  const Abi& abi() const { return abi_; }
  Forest& forest() { return forest_; }
  // Without its signature.
  Result<Address> pointer(Address address) const;

  // A generic type has its own parameters for arguments.
  Type ofDescriptor(Address descriptor);
  Type ofMetadata(Address metadata);
  // The mangling that the 32-bit distance at `field` leads to. Null if that is zero.
  Type linkedFrom(Address field);

  // Null for a class that declares none.
  Type superclassOf(Address descriptor);

  Result<Descriptor> descriptorOf(const Node& type);
  // With the arguments of `owner` for the parameters in what its declaration mentions.
  Type specialize(const Type& mentioned, const Node& owner);
  // Its own, in order. Cases with payloads come first.
  Result<std::vector<FieldRecord>> fieldsOf(const Node& type);

private:
  using Cache = std::unordered_map<Address, Type>;

  Type once(Cache& cache, Address address, Type (Types::*read)(Address));
  static Type made(const Node* node, Address address);

  Type readDescriptor(Address address);
  Type readContext(Address address, Nodes& parameters);
  Type readMangling(Address address);
  Type resolve(Address target, uint8_t kind);

  // metadata.cpp
  Type readMetadata(Address metadata);
  Type readClass(Address metadata);
  Type readNominal(Address descriptor, Address arguments);
  Type readTuple(Address metadata);
  Type readFunction(Address metadata);
  Type readExistential(Address metadata);
  Type typeAt(Address slot);

  const Process& process_;
  const Abi& abi_;
  ClassNamer nameClass_;
  Forest forest_;
  Cache descriptors_, manglings_, metadata_;
  unsigned depth_ = 0;
};

}  // namespace objc_isa::swift
