// A file that appears whole or not at all. It is written under another name, and removed unless committed.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>

#include "decoder/support/bytes.h"
#include "decoder/support/result.h"

namespace objc_isa {

class NewFile {
public:
  enum class Existing : bool { Keep, Replace };
  enum class Readers : bool { Owner, Anyone };

  static OrError<std::unique_ptr<NewFile>> create(const std::filesystem::path& path, Existing existing,
                                                  Readers readers);

  NewFile(std::filesystem::path path, std::string temporary, Existing existing, int descriptor)
      : path_(std::move(path)), temporary_(std::move(temporary)), existing_(existing), descriptor_(descriptor) {}
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  // A failure waits for commit().
  void write(Bytes bytes);
  OrError<void> commit();
  uint64_t size() const { return size_; }

private:
  std::filesystem::path path_;
  std::string temporary_;
  Existing existing_;
  int descriptor_;
  int error_ = 0;
  uint64_t size_ = 0;
};

}  // namespace objc_isa
