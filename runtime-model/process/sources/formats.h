// The one place that tells what a file is, by its content.
#pragma once

#include <memory>

#include "runtime-model/process/images/file_finder.h"
#include "runtime-model/process/memory/source.h"

namespace objc_isa {

OrError<std::unique_ptr<Source>> openSource(const std::filesystem::path& path, const FileOptions& options);

enum class FileContent : uint8_t {
  Memory,  // A stopped process's.
  Stacks,  // A stopped process's, and seldom more, so that such files are kept by the thousand.
  Code,
  Other,
};

// These go by the file's first bytes, of which this many are enough.
constexpr size_t kTellingBytes = 4096;
FileContent contentOf(Bytes start);
bool isSavedProcess(Bytes start);
bool isReportFile(const std::filesystem::path& path);

// The rows of the table.
bool isCore(Bytes start);
OrError<std::unique_ptr<Source>> openCore(const std::filesystem::path& path, const FileOptions& options = {});
OrError<std::unique_ptr<Source>> openMinidump(const std::filesystem::path& path, const FileOptions& options);
OrError<std::unique_ptr<Source>> openBinaryOrBundle(const std::filesystem::path& path, const FileOptions& options);
OrError<std::unique_ptr<Source>> openSharedCacheFile(const std::filesystem::path& path, const FileOptions& options);

// One slice, whatever it holds, without the libraries that it links.
OrError<std::unique_ptr<Source>> openAlone(const BinaryFile& binary);

}  // namespace objc_isa
