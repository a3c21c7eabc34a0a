#include "commands/output/new_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <tuple>

#include "runtime-model/process/memory/mapped_file.h"

namespace objc_isa {
namespace {

// The file itself, even one that does not exist yet.
std::filesystem::path followLinks(std::filesystem::path path) {
  constexpr int kLongestChain = 40;
  std::error_code error;
  for (int links = 0; links < kLongestChain && std::filesystem::is_symlink(path, error); ++links)
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  return path;
}

}  // namespace

Error cannotWrite(const std::filesystem::path& path, int error) {
  if (error == EEXIST) return Error::badInput("{} exists; add --force to replace it", path.string());
  return Error::badInput("cannot write {}: {}", path.string(), std::generic_category().message(error));
}

OrError<std::unique_ptr<NewFile>> NewFile::create(const std::filesystem::path& path, Existing existing,
                                                  Readers readers) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) return cannotWrite(path, errno);
  const bool isStream = S_ISCHR(old.st_mode) || S_ISFIFO(old.st_mode);
  if (exists && !isStream) {
    if (S_ISDIR(old.st_mode)) return cannotWrite(path, EISDIR);
    if (!S_ISREG(old.st_mode)) return Error::badInput("cannot write {}: it is not a regular file", path.string());
    if (existing == Existing::Keep) return cannotWrite(path, EEXIST);
  }

  auto file = std::make_unique<NewFile>(isStream ? path : followLinks(path), existing);
  // Not mkstemp, whose mode would ignore the umask.
  file->descriptor_ = isStream
                          ? ::open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC)
                          : ::open(file->temporary_.emplace(file->path_.parent_path()).path(),
                                   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, readers == Readers::Owner ? 0600 : 0666);
  if (file->descriptor_ < 0) return cannotWrite(path, errno);
  if (S_ISREG(old.st_mode) && readers == Readers::Anyone) {
    // Only root may give a file away, and some file systems have no modes.
    std::ignore = ::fchown(file->descriptor_, old.st_uid, old.st_gid);
    ::fchmod(file->descriptor_, old.st_mode & 0777);
  }
  return file;
}

NewFile::~NewFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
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
  TRY(checkFilesUnchanged());
  if (error_ != 0) return cannotWrite(path_, error_);
  if (!temporary_) return {};
  if (existing_ == Existing::Keep) {
    if (::link(temporary_->path(), path_.c_str()) == 0) return {};
    // exFAT and some shares have no links.
    if (errno == EEXIST || ::access(path_.c_str(), F_OK) == 0) return cannotWrite(path_, EEXIST);
  }
  if (::rename(temporary_->path(), path_.c_str()) != 0) return cannotWrite(path_, errno == ENOENT ? EINTR : errno);
  return {};
}

}  // namespace objc_isa
