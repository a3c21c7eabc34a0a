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
  FileContent content;
};

bool isSharedCacheFile(Bytes start) { return macho::CacheHeader::parse(start).has_value(); }
bool isThinOrUniversal(Bytes start) { return macho::parsePrefix(start) || asText(start).starts_with("\xca\xfe\xba"); }

// The last takes bundles too, and says why whatever else it is given is no binary.
constexpr std::array kFormats{
    FileFormat{isCore, openCore, FileContent::Memory},
    FileFormat{minidump::hasMagic, openMinidump, FileContent::Stacks},
    FileFormat{isSharedCacheFile, openSharedCacheFile, FileContent::Code},
    FileFormat{isThinOrUniversal, openBinaryOrBundle, FileContent::Code},
    FileFormat{[](Bytes /*start*/) { return true; }, openBinaryOrBundle, FileContent::Other},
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

FileContent contentOf(Bytes start) { return formatOf(start).content; }

bool isSavedProcess(Bytes start) {
  return contentOf(start) == FileContent::Memory || contentOf(start) == FileContent::Stacks;
}

bool isReportFile(const std::filesystem::path& path) {
  const auto file = MappedFile::open(path);
  return file && crash::parseReports(asText(file->bytes()));
}

}  // namespace objc_isa
