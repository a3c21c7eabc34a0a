// A file that appears whole or not at all. It is written under another name, and removed unless committed.
// A symbolic link is followed, and a device or a pipe is written to as it is.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "commands/output/temporary_name.h"
#include "decoder/support/bytes.h"
#include "decoder/support/result.h"

namespace objc_isa {

class NewFile {
public:
  enum class Existing : bool { Keep, Replace };
  enum class Readers : bool { Owner, Anyone };

  // A command calls createOutput, which knows what must not be replaced.
  static OrError<std::unique_ptr<NewFile>> create(const std::filesystem::path& path, Existing existing,
                                                  Readers readers);

  NewFile(std::filesystem::path path, Existing existing) : path_(std::move(path)), existing_(existing) {}
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  // A failure waits for commit().
  void write(Bytes bytes);
  OrError<void> commit();
  uint64_t size() const { return size_; }

private:
  std::filesystem::path path_;
  Existing existing_;
  std::optional<TemporaryName> temporary_;
  int descriptor_ = -1;
  int error_ = 0;
  uint64_t size_ = 0;
};

Error cannotWrite(const std::filesystem::path& path, int error);

}  // namespace objc_isa
