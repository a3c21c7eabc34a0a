#include "commands/output/new_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace objc_isa {
namespace {

Error cannotWrite(const std::filesystem::path& path, int error) {
  if (error == EEXIST) return Error::badInput("{} exists; add --force to replace it", path.string());
  return Error::badInput("cannot write {}: {}", path.string(), std::generic_category().message(error));
}

}  // namespace

OrError<std::unique_ptr<NewFile>> NewFile::create(const std::filesystem::path& path, Existing existing,
                                                  Readers readers) {
  std::error_code error;
  const auto status = std::filesystem::symlink_status(path, error);
  if (std::filesystem::is_directory(status)) return cannotWrite(path, EISDIR);
  if (std::filesystem::exists(status) && existing == Existing::Keep) return cannotWrite(path, EEXIST);
  if (std::filesystem::is_other(status))
    return Error::badInput("cannot write {}: it is not a regular file", path.string());

  // Not mkstemp, whose mode would ignore the umask.
  for (unsigned attempt = 0;; ++attempt) {
    std::string temporary = (path.parent_path() / fmt::format(".objc-isa-{}-{}", ::getpid(), attempt)).string();
    const int descriptor =
        ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, readers == Readers::Owner ? 0600 : 0666);
    if (descriptor >= 0) return std::make_unique<NewFile>(path, std::move(temporary), existing, descriptor);
    if (errno != EEXIST) return cannotWrite(path, errno);
  }
}

NewFile::~NewFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void NewFile::write(Bytes bytes) {
  while (!bytes.empty() && error_ == 0) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) error_ = errno;
    if (written <= 0) continue;
    bytes = bytes.subspan(static_cast<size_t>(written));
    size_ += static_cast<uint64_t>(written);
  }
}

// A link, unlike a rename, fails if something has taken the name meanwhile.
OrError<void> NewFile::commit() {
  if (::close(std::exchange(descriptor_, -1)) != 0 && error_ == 0) error_ = errno;
  if (error_ != 0) return cannotWrite(path_, error_);
  if (existing_ == Existing::Keep) {
    if (::link(temporary_.c_str(), path_.c_str()) == 0) return {};
    // exFAT and some shares have no links.
    if (errno == EEXIST || ::access(path_.c_str(), F_OK) == 0) return cannotWrite(path_, EEXIST);
  }
  if (::rename(temporary_.c_str(), path_.c_str()) != 0) return cannotWrite(path_, errno);
  temporary_.clear();
  return {};
}

}  // namespace objc_isa
