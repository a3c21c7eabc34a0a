#pragma once

#include <filesystem>
#include <memory>

#include "decoder/support/bytes.h"
#include "decoder/support/result.h"

namespace objc_isa {

// A regular file, mapped read-only. Only the pages that are touched are read.
class MappedFile {
public:
  // Only a file that will be copied from keeps its descriptor: a thousand images would run out of them.
  // Scratch lets our own view of it be patched, which never reaches the file.
  enum class Access : uint8_t { Mapping, MappingAndCopy, Scratch };

  static OrError<MappedFile> open(const std::filesystem::path& path, Access access = Access::Mapping);

  const std::filesystem::path& path() const { return path_; }
  Bytes bytes() const;
  // A part of bytes(), in a file opened as Scratch.
  std::span<uint8_t> scratch(Bytes part) const;
  // Reads a part of bytes() from the file, without touching the mapping.
  bool copy(Bytes part, std::span<uint8_t> into) const;

private:
  struct Mapping;

  MappedFile(std::filesystem::path path, std::shared_ptr<const Mapping> mapping)
      : path_(std::move(path)), mapping_(std::move(mapping)) {}

  std::filesystem::path path_;
  std::shared_ptr<const Mapping> mapping_;
};

}  // namespace objc_isa
