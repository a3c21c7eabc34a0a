#include "runtime-model/target/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

namespace objc_isa {

OrError<MappedFile> MappedFile::open(const std::filesystem::path& path) {
  const auto failure = [&](std::string_view why) { return Error::badInput("cannot open {}: {}", path.string(), why); };
  // This refuses folders, pipes and devices too, before an open could block on one.
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  if (error) return failure(error == std::errc::not_supported ? "it is not a regular file" : error.message());
  if (size == 0) return failure("it is empty");

  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return failure(std::generic_category().message(errno));
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int mapError = errno;
  ::close(descriptor);
  if (start == MAP_FAILED) return failure(std::generic_category().message(mapError));
  return MappedFile(path, {static_cast<uint8_t*>(start), [size](uint8_t* bytes) { ::munmap(bytes, size); }}, size);
}

}  // namespace objc_isa
