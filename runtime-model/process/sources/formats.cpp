#include "runtime-model/process/sources/formats.h"

#include "decoder/macho/cache_header.h"
#include "decoder/minidump/minidump.h"
#include "decoder/reports/report.h"
#include "runtime-model/process/memory/mapped_file.h"

namespace objc_isa {
namespace {

struct FileFormat {
  bool (*matches)(Bytes start);
  OrError<std::unique_ptr<Source>> (*open)(const std::filesystem::path& path, const FileOptions& options);
  bool hasRun;
};

// The last takes bundles too, and says why whatever else it is given is no binary.
constexpr std::array kFormats{
    FileFormat{isCore, openCore, true},
    FileFormat{minidump::hasMagic, openMinidump, true},
    FileFormat{[](Bytes start) { return macho::CacheHeader::parse(start).has_value(); }, openSharedCacheFile, false},
    FileFormat{[](Bytes /*start*/) { return true; }, openBinaryOrBundle, false},
};

const FileFormat& formatOf(Bytes start) {
  return *std::ranges::find_if(kFormats, [&](const FileFormat& format) { return format.matches(start); });
}

}  // namespace

OrError<std::unique_ptr<Source>> openSource(const std::filesystem::path& path, const FileOptions& options) {
  const auto file = MappedFile::open(path);
  auto source = formatOf(file ? file->bytes() : Bytes()).open(path, options);
  if (source || !isReportFile(path)) return source;
  return Error::badInput("{} is a crash report, which holds no memory; `crash` reads it", path.string());
}

bool isSavedProcess(Bytes start) { return formatOf(start).hasRun; }

bool isReportFile(const std::filesystem::path& path) {
  const auto file = MappedFile::open(path);
  return file && crash::parseReports(asText(file->bytes()));
}

}  // namespace objc_isa
