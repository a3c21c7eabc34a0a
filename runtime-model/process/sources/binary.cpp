#include "runtime-model/process/sources/binary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace objc_isa {
namespace {

constexpr auto kPreferredArches = std::to_array<std::string_view>(
    {"arm64", "arm64e", "arm64e.x1", "x86_64", "x86_64h", "arm64_32", "armv7k", "armv7", "armv7s", "i386", "armv6"});

std::string_view whatItIs(Bytes bytes) {
  const std::string_view text = asText(bytes);
  if (text.starts_with("!<arch>\n") || text.starts_with("!<thin>\n"))
    return "is a static archive, whose classes are not linked yet; give the app or library that it is linked into";
  if (text.starts_with("PK\3\4")) return "is a zip archive, as an .ipa is; unzip it and give the .app in Payload";
  if (text.starts_with("\3757zXZ") || text.starts_with("\x1f\x8b")) return "is compressed; unpack it first";
  if (text.starts_with("\177ELF")) return "is an ELF file; objc-isa reads Apple's Mach-O files";
  if (text.starts_with("--- !tapi-tbd"))
    return "is a text stub, which has names alone; give the shared cache that holds the library";
  if (text.starts_with("version https://git-lfs")) return "is a Git LFS pointer; run `git lfs pull`";
  if (text.starts_with("\xfe\xed\xfa")) return "is for PowerPC, which objc-isa does not read";
  if (text.starts_with("\xca\xfe\xba\xbe"))
    return "is a universal file with no slice that can be read; it may be truncated";
  return "does not start with a Mach-O header; give a core, a binary, a bundle or a shared cache";
}

std::string_view whyUnreadable(const macho::Header& header, Bytes slice) {
  using Kind = macho::FileKind;
  if (header.totalSize > slice.size()) return "is truncated: it ends inside its load commands";
  if (header.kind == Kind::Dsym)
    return "is a dSYM, which has symbols but no classes; give the binary, and this with --images";
  if (header.kind == Kind::Object)
    return "is an object file, whose classes are not linked yet; give the app or library that it is linked into";
  if (header.kind == Kind::Core) return "is a core, not a binary";
  if (header.isEncrypted)
    return "is encrypted by the App Store, and the names of its classes with it; give a build from Xcode or its "
           "archive";
  if (header.segment("__OBJC") != nullptr)
    return "is for the legacy runtime of 32-bit Macs, which objc-isa does not read; give a 64-bit slice or build";
  if (header.inSharedCache)
    return "was extracted from a shared cache and still points into it; give the cache itself, and use `dump --image`";
  if (header.segment("__TEXT") == nullptr) return "has damaged load commands: there is no __TEXT segment";
  if (hasObjectiveC(header) && !header.hasDyldInfo && header.chainedFixups.size == 0)
    return "has neither fixup opcodes nor chained fixups: it is damaged, or was linked for a system older than Mac OS "
           "X 10.6";
  return "";
}

// The lowest rank wins, and a slice with none is unfit.
template <class Rank>
OrError<BinaryFile> openBest(const std::filesystem::path& path, std::string_view wanted, Rank rank) {
  const MappedFile file = TRY(MappedFile::open(path, MappedFile::Access::Scratch));
  const std::vector<Bytes> slices = macho::slices(file.bytes());
  std::optional<std::pair<size_t, Bytes>> best;
  for (const Bytes slice : slices) {
    const auto prefix = macho::parsePrefix(slice);
    const std::optional<size_t> place = prefix && prefix->cpu ? rank(*prefix) : std::nullopt;
    if (place && (!best || *place < best->first)) best = {*place, slice};
  }
  auto header = best ? macho::parseHeader(best->second) : std::nullopt;
  if (!header) {
    if (const auto arches = archesOf(file.bytes()); !arches.empty())
      return Error::badInput("{} has no {} slice; --arch can be {}", path.string(), wanted, fmt::join(arches, ", "));
    const Bytes first = slices.empty() || slices.front().empty() ? file.bytes() : slices.front();
    return Error::badInput("{} {}", path.string(),
                           macho::parsePrefix(first) ? "is for a CPU that objc-isa does not read" : whatItIs(first));
  }
  if (const std::string_view why = whyUnreadable(*header, best->second); !why.empty())
    return Error::badInput("{} {}", path.string(), why);
  return BinaryFile{file, best->second, std::move(*header)};
}

}  // namespace

OrError<BinaryFile> openSlice(const std::filesystem::path& path, std::string_view arch) {
  return openBest(path, arch, [&](const macho::Prefix& prefix) -> std::optional<size_t> {
    if (!arch.empty() && prefix.arch != arch) return std::nullopt;
    return std::ranges::find(kPreferredArches, prefix.arch) - kPreferredArches.begin();
  });
}

OrError<BinaryFile> openSliceFor(const std::filesystem::path& path, const macho::Header& host) {
  return openBest(path, host.arch, [&](const macho::Prefix& prefix) -> std::optional<size_t> {
    if (!canLoad(host.cpu, prefix.cpu)) return std::nullopt;
    return prefix.arch == host.arch ? 0 : 1;
  });
}

std::vector<std::string_view> archesOf(Bytes file) {
  std::vector<std::string_view> arches;
  for (const Bytes slice : macho::slices(file)) {
    if (const auto prefix = macho::parsePrefix(slice); prefix && prefix->cpu) arches.push_back(prefix->arch);
  }
  return arches;
}

bool canLoad(std::optional<Cpu> host, std::optional<Cpu> library) {
  return host == library || (host == Cpu::Arm64 && library == Cpu::Arm64e);
}

bool hasObjectiveC(const macho::Header& header) {
  return std::ranges::any_of(header.sections,
                             [](const macho::Section& section) { return section.name.starts_with("__objc_"); });
}

std::string describeBinary(const macho::Header& header) {
  constexpr std::array<std::string_view, 4> kPlatforms{" for macOS", " for iOS", " for a device", " for a simulator"};
  return fmt::format("an {} {}{}, with {}", header.arch,
                     header.kind == macho::FileKind::Executable ? "executable" : "library",
                     header.platform ? kPlatforms.at(static_cast<size_t>(*header.platform)) : "",
                     header.chainedFixups.size != 0 ? "chained fixups" : "fixup opcodes");
}

}  // namespace objc_isa
