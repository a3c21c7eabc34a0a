#include "runtime-model/process/memory/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

namespace objc_isa {

struct MappedFile::Mapping {
  Mapping() = default;
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() {
    if (start != MAP_FAILED) ::munmap(start, size);
    if (descriptor >= 0) ::close(descriptor);
  }

  int descriptor = -1;
  void* start = MAP_FAILED;
  size_t size = 0;
};

Bytes MappedFile::bytes() const { return {static_cast<const uint8_t*>(mapping_->start), mapping_->size}; }

std::span<uint8_t> MappedFile::scratch(Bytes part) const {
  if (part.empty()) return {};
  return {static_cast<uint8_t*>(mapping_->start) + (part.data() - bytes().data()), part.size()};
}

bool MappedFile::copy(Bytes part, std::span<uint8_t> into) const {
  return std::cmp_equal(::pread(mapping_->descriptor, into.data(), into.size(), part.data() - bytes().data()),
                        into.size());
}

OrError<MappedFile> MappedFile::open(const std::filesystem::path& path, Access access) {
  const auto failure = [&](std::string_view why) { return Error::badInput("cannot open {}: {}", path.string(), why); };
  // This refuses folders, pipes and devices too, before an open could block on one.
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  if (error) return failure(error == std::errc::not_supported ? "it is not a regular file" : error.message());
  if (size == 0) return failure("it is empty");

  auto mapping = std::make_shared<Mapping>();
  mapping->size = size;
  const int protection = access == Access::Scratch ? PROT_READ | PROT_WRITE : PROT_READ;
  mapping->descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (mapping->descriptor >= 0) mapping->start = ::mmap(nullptr, size, protection, MAP_PRIVATE, mapping->descriptor, 0);
  if (mapping->start == MAP_FAILED) return failure(std::generic_category().message(errno));
  if (access != Access::MappingAndCopy) ::close(std::exchange(mapping->descriptor, -1));
  return MappedFile(path, std::move(mapping));
}

}  // namespace objc_isa
