// What the compiler records about a type in sections of their own. An image's are indexed on first use.
#pragma once

#include <map>

#include "runtime-model/reflection/types.h"

namespace objc_isa::swift {

// Of a type whose fields do not settle it: one from C, an @objc enum, or an enum with several payloads.
struct FixedLayout {
  uint32_t size = 0;
  uint32_t alignment = 1;
  uint32_t inhabitants = 0;
  std::optional<std::vector<uint8_t>> spareMask;  // What an enum's payloads have in common.
};

class ImageRecords {
public:
  explicit ImageRecords(Types& types) : types_(types) {}

  // Null if there is none.
  Result<const FixedLayout*> fixedLayoutOf(Address descriptor);
  // What Base.Name stands for, if the image that declares Base says.
  Type associatedType(const Node& member);

private:
  Result<Address> subjectOf(Address record);
  Result<void> indexFixedLayouts(const Image& image);
  Result<void> indexSpareMasks(const Image& image);
  Result<void> indexAssociatedTypes(const Image& image);
  using Indexed = std::unordered_map<const Image*, Result<void>>;
  Result<void> index(Indexed& indexed, Address descriptor, Result<void> (ImageRecords::*read)(const Image&));

  Types& types_;
  Indexed withFixedLayouts_, withAssociatedTypes_;
  std::unordered_map<Address, FixedLayout> fixedLayouts_;
  std::multimap<Address, Range> associatedTypes_;
};

}  // namespace objc_isa::swift
