// Which files would be loaded with a binary, in the order in which dyld would load them.
// Libraries are matched by the last part of their install names, since a binary records no UUID for them.
#pragma once

#include <string>

#include "runtime-model/process/images/file_finder.h"
#include "runtime-model/process/memory/source.h"

namespace objc_isa {

struct PlannedImage {
  std::string path;
  std::optional<BinaryFile> binary;  // Absent for a library of the shared cache,
  macho::CacheImage cached;          // which this is then.
  bool isSupplied = false;
};

struct LoadPlan {
  std::string description;
  std::optional<Cpu> cpu;
  std::vector<PlannedImage> images;  // Never empty.
  std::optional<CacheFile> cache;
  std::vector<std::string> warnings;
};

OrError<LoadPlan> planCache(const CacheFile& cache, std::string_view arch);
OrError<LoadPlan> planLoad(const std::filesystem::path& path, const FileOptions& options);

}  // namespace objc_isa
