// A binary at its address, fixed up as dyld would. Chained fixups are applied a page at a time, when it is first read.
#pragma once

#include "decoder/macho/chained_fixups.h"
#include "runtime-model/process/images/file_finder.h"
#include "runtime-model/process/memory/memory.h"

namespace objc_isa {

class LoadedBinary {
public:
  LoadedBinary(const BinaryFile& file, Address address, macho::Binder bind);

  // From the header to the end of the last segment.
  static uint64_t extentOf(const macho::Header& header);

  Chunk chunkAt(Address address, uint64_t wanted);
  // Whether the file should have had bytes there.
  bool covers(Address address) const { return segmentAt(address).has_value(); }

private:
  std::optional<size_t> segmentAt(Address address) const;
  std::span<uint8_t> bytesOf(size_t segment) const;
  bool applyOpcodes();
  Chunk chainedChunk(size_t segment, Address start, uint64_t offset, uint64_t wanted);

  const BinaryFile& file_;
  macho::Placement placement_;
  macho::Binder bind_;
  macho::ChainedFixups chains_;
  std::vector<std::vector<bool>> isFixedUp_;  // By segment and page.
  std::optional<bool> areOpcodesSound_;
};

}  // namespace objc_isa
