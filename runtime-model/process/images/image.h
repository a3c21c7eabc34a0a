// A loaded executable, library or bundle. Its header is read on first use, so that a process with
// a thousand images costs only the few that a question touches.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "decoder/macho/core_notes.h"
#include "runtime-model/process/memory/memory.h"

namespace objc_isa {

inline std::string_view lastPart(std::string_view path) { return path.substr(path.rfind('/') + 1); }

class Image {
public:
  Image(const Memory& memory, const macho::ListedImage& listed) : memory_(&memory), listed_(listed) {}

  const macho::ListedImage& listed() const { return listed_; }
  std::string_view path() const { return listed_.path; }
  std::string_view name() const { return lastPart(path()); }
  // Where its file is most likely to be on this machine.
  std::string_view likelyFile() const { return listed_.localPath.empty() ? path() : listed_.localPath; }
  Address address() const { return listed_.address; }
  Uuid uuid() const;

  // Null where the header cannot be read; everything below is then absent too.
  const macho::Header* header() const;
  uint64_t slide() const { return header() != nullptr ? slide_ : 0; }
  bool contains(Address address) const;
  // Empty if the image has no such section.
  Result<Range> section(std::string_view name) const;
  // Where a file offset that a load command gives lies in memory.
  std::optional<Address> linkeditAddress(uint64_t fileOffset) const;
  std::optional<Address> exported(std::string_view symbol) const;

private:
  const Memory* memory_;
  macho::ListedImage listed_;
  mutable std::unique_ptr<macho::Header> header_;
  mutable uint64_t slide_ = 0;
};

}  // namespace objc_isa
