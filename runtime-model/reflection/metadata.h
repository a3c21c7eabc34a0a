// The first word of Swift's run-time metadata. Anything larger is the isa of a class.
#pragma once

#include <cstdint>

namespace objc_isa::swift {

enum MetadataKind : uint16_t {
  StructMetadata = 0x200,
  EnumMetadata = 0x201,
  OptionalMetadata = 0x202,
  ForeignClassMetadata = 0x203,
  TupleMetadata = 0x301,
  FunctionMetadata = 0x302,
  ExistentialMetadata = 0x303,
  MetatypeMetadata = 0x304,
  ObjcClassWrapper = 0x305,
  ExistentialMetatypeMetadata = 0x306,
  ContextMetadata = 0x400,
  BoxMetadata = 0x500,
  LastMetadataKind = 0x7ff,
};

}  // namespace objc_isa::swift
