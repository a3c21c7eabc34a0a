#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <utility>

#include "decoder/support/bytes.h"
#include "decoder/support/result.h"

namespace objc_isa {

// Which file a path names, and its state as far as one can tell without reading it.
struct FileStamp {
  std::pair<uint64_t, uint64_t> identity;
  uint64_t size = 0;
  std::pair<int64_t, int64_t> modified;

  static std::optional<FileStamp> of(const std::filesystem::path& path);
  bool operator==(const FileStamp&) const = default;
};

// Fails if a file that this thread has mapped has been written to or cut since. Call it after reading, and before
// anything that was read leaves the program.
OrError<void> checkFilesUnchanged();

// A regular file, mapped read-only. Only the pages that are touched are read.
// If the file is cut, its bytes turn to zeros and raise no SIGBUS, in any thread. That takes a handler for the whole
// program, which passes on every other SIGBUS.
class MappedFile {
public:
  // Only a file that will be copied from keeps its descriptor: a thousand images would run out of them.
  // Scratch lets our own view of it be patched, which never reaches the file.
  enum class Access : uint8_t { Mapping, MappingAndCopy, Scratch };

  static OrError<MappedFile> open(const std::filesystem::path& path, Access access = Access::Mapping);

  const std::filesystem::path& path() const;
  Bytes bytes() const;
  // A part of bytes(), in a file opened as Scratch.
  std::span<uint8_t> scratch(Bytes part) const;
  // Reads a part of bytes() from the file, without touching the mapping.
  bool copy(Bytes part, std::span<uint8_t> into) const;

  struct Mapping;

private:
  explicit MappedFile(std::shared_ptr<const Mapping> mapping) : mapping_(std::move(mapping)) {}

  std::shared_ptr<const Mapping> mapping_;
};

}  // namespace objc_isa
