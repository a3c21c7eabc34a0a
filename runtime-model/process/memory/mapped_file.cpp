#include "runtime-model/process/memory/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

namespace objc_isa {

struct MappedFile::Mapping {
  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::filesystem::path path;
  FileStamp stamp;
  std::thread::id opener = std::this_thread::get_id();
  int descriptor = -1;
  int protection = PROT_READ;
  void* start = MAP_FAILED;
  size_t size = 0;
  mutable std::atomic<bool> hasFailed = false;
};

namespace {

using Mapping = MappedFile::Mapping;

FileStamp stampOf(const struct stat& status) {
#ifdef __APPLE__
  const timespec modified = status.st_mtimespec;
#else
  const timespec modified = status.st_mtim;
#endif
  return {{status.st_dev, status.st_ino}, static_cast<uint64_t>(status.st_size), {modified.tv_sec, modified.tv_nsec}};
}

// A file that has only lost its name to another still has the bytes that were mapped.
bool hasChanged(const Mapping& mapping) {
  struct stat status{};
  const int failed =
      mapping.descriptor >= 0 ? ::fstat(mapping.descriptor, &status) : ::stat(mapping.path.c_str(), &status);
  const FileStamp now = stampOf(status);
  return mapping.hasFailed || (failed == 0 && now.identity == mapping.stamp.identity && now != mapping.stamp);
}

// The handler may lock: a fault comes from a read of mapped bytes, and none is read under the lock.
struct OpenMappings {
  std::mutex lock;
  std::set<const Mapping*> all;
  struct sigaction previous{};
};

// Never destroyed, since a thread may outlive main().
OpenMappings& openMappings() {
  static auto* const kOpen = new OpenMappings;
  return *kOpen;
}

bool replaceWithZeros(const void* address) {
  const std::scoped_lock locked(openMappings().lock);
  for (const Mapping* mapping : openMappings().all) {
    if (reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(mapping->start) >= mapping->size) continue;
    mapping->hasFailed = true;
    return ::mmap(mapping->start, mapping->size, mapping->protection,
                  MAP_FIXED | MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0) != MAP_FAILED;
  }
  return false;
}

void onBusError(int signal, siginfo_t* info, void* context) {
  if (replaceWithZeros(info->si_addr)) return;
  const struct sigaction& previous = openMappings().previous;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
    ::sigaction(signal, &previous, nullptr);
    static_cast<void>(::raise(signal));
  } else if ((previous.sa_flags & SA_SIGINFO) != 0) {
    previous.sa_sigaction(signal, info, context);
  } else {
    previous.sa_handler(signal);
  }
}

void guard(const Mapping& mapping) {
  static std::once_flag installed;
  std::call_once(installed, [] {
    struct sigaction action{};
    action.sa_sigaction = onBusError;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    ::sigaction(SIGBUS, &action, &openMappings().previous);
  });
  const std::scoped_lock locked(openMappings().lock);
  openMappings().all.insert(&mapping);
}

}  // namespace

MappedFile::Mapping::~Mapping() {
  if (start != MAP_FAILED) {
    const std::scoped_lock locked(openMappings().lock);
    openMappings().all.erase(this);
  }
  if (start != MAP_FAILED) ::munmap(start, size);
  if (descriptor >= 0) ::close(descriptor);
}

std::optional<FileStamp> FileStamp::of(const std::filesystem::path& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? std::optional(stampOf(status)) : std::nullopt;
}

OrError<void> checkFilesUnchanged() {
  const std::scoped_lock locked(openMappings().lock);
  for (const Mapping* mapping : openMappings().all) {
    if (mapping->opener == std::this_thread::get_id() && hasChanged(*mapping))
      return Error::badInput("{} changed while it was being read; open it again", mapping->path.string());
  }
  return {};
}

const std::filesystem::path& MappedFile::path() const { return mapping_->path; }

Bytes MappedFile::bytes() const { return {static_cast<const uint8_t*>(mapping_->start), mapping_->size}; }

std::span<uint8_t> MappedFile::scratch(Bytes part) const {
  if (part.empty()) return {};
  return {static_cast<uint8_t*>(mapping_->start) + (part.data() - bytes().data()), part.size()};
}

bool MappedFile::copy(Bytes part, std::span<uint8_t> into) const {
  const ssize_t size = ::pread(mapping_->descriptor, into.data(), into.size(), part.data() - bytes().data());
  if (std::cmp_not_equal(size, into.size())) mapping_->hasFailed = true;
  return std::cmp_equal(size, into.size());
}

OrError<MappedFile> MappedFile::open(const std::filesystem::path& path, Access access) {
  const auto failure = [&](std::string_view why) { return Error::badInput("cannot open {}: {}", path.string(), why); };
  // This refuses folders, pipes and devices too, before an open could block on one.
  std::error_code error;
  const bool isEmpty = std::filesystem::file_size(path, error) == 0;
  if (error) return failure(error == std::errc::not_supported ? "it is not a regular file" : error.message());
  if (isEmpty) return failure("it is empty");

  auto mapping = std::make_shared<Mapping>();
  mapping->path = path;
  if (access == Access::Scratch) mapping->protection |= PROT_WRITE;
  mapping->descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (struct stat status{}; mapping->descriptor >= 0 && ::fstat(mapping->descriptor, &status) == 0) {
    mapping->stamp = stampOf(status);
    mapping->size = mapping->stamp.size;
    mapping->start = ::mmap(nullptr, mapping->size, mapping->protection, MAP_PRIVATE, mapping->descriptor, 0);
  }
  if (mapping->start == MAP_FAILED) return failure(std::generic_category().message(errno));
  guard(*mapping);
  if (access != Access::MappingAndCopy) ::close(std::exchange(mapping->descriptor, -1));
  return MappedFile(std::move(mapping));
}

}  // namespace objc_isa
