// The first word of Swift's run-time metadata. Anything larger is the isa of a class.
#pragma once

#include <cstdint>

namespace objc_isa::swift {

enum MetadataKind : uint16_t {
  StructMetadata = 0x200,
  EnumMetadata,
  OptionalMetadata,
  ForeignClassMetadata,
  TupleMetadata = 0x301,
  FunctionMetadata,
  ExistentialMetadata,
  MetatypeMetadata,
  ObjcClassWrapper,
  ExistentialMetatypeMetadata,
  ContextMetadata = 0x400,
  BoxMetadata = 0x500,
  LastMetadataKind = 0x7ff,
};

}  // namespace objc_isa::swift
