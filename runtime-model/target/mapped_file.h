#pragma once

#include <filesystem>
#include <memory>

#include "decoder/support/bytes.h"
#include "decoder/support/result.h"

namespace objc_isa {

// A regular file, mapped read-only. Only the pages that are touched are read.
class MappedFile {
public:
  static OrError<MappedFile> open(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return path_; }
  Bytes bytes() const { return {mapping_.get(), size_}; }

private:
  MappedFile(std::filesystem::path path, std::shared_ptr<uint8_t> mapping, size_t size)
      : path_(std::move(path)), mapping_(std::move(mapping)), size_(size) {}

  std::filesystem::path path_;
  std::shared_ptr<uint8_t> mapping_;
  size_t size_;
};

}  // namespace objc_isa
