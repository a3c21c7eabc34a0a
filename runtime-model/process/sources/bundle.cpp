#include <fmt/ranges.h>

#include <algorithm>

#include "runtime-model/process/sources/binary.h"

namespace objc_isa {
namespace {

namespace fs = std::filesystem;

std::optional<macho::FileKind> kindOfFile(const fs::path& path) {
  const auto file = MappedFile::open(path);
  for (const Bytes slice : file ? macho::slices(file->bytes()) : std::vector<Bytes>()) {
    if (const auto prefix = macho::parsePrefix(slice)) return prefix->kind;
  }
  return std::nullopt;
}

// The binary has the bundle's name unless one of them was renamed. An archive may have lost the links into Versions.
std::optional<fs::path> binaryIn(const fs::path& bundle) {
  const std::vector<fs::path> folders{bundle / "Contents/MacOS", bundle / "Versions/Current", bundle / "Versions/A",
                                      bundle};
  for (const fs::path& folder : folders) {
    std::error_code error;
    if (fs::is_regular_file(folder / bundle.stem(), error)) return folder / bundle.stem();
  }
  std::error_code error;
  if (!bundle.has_extension() && !fs::exists(bundle / "Info.plist", error) && !fs::exists(bundle / "Contents", error))
    return std::nullopt;
  for (const macho::FileKind kind : {macho::FileKind::Executable, macho::FileKind::Library}) {
    for (const fs::path& folder : folders) {
      for (const fs::path& path : entriesOf(folder)) {
        if (kindOfFile(path) == kind) return path;
      }
    }
  }
  return std::nullopt;
}

std::vector<fs::path> embeddedIn(const fs::path& bundle, const fs::path& binary) {
  std::vector<fs::path> embedded;
  for (const fs::path& folder : {bundle / "Contents/Frameworks", binary.parent_path() / "Frameworks"}) {
    for (const fs::path& path : entriesOf(folder)) {
      if (path.extension() == ".dylib") embedded.push_back(path);
      if (auto inner = path.extension() == ".framework" ? binaryIn(path) : std::nullopt) embedded.push_back(*inner);
    }
  }
  // Xcode's debug builds keep all their code in NAME.debug.dylib.
  for (const fs::path& path : entriesOf(binary.parent_path())) {
    if (path.extension() == ".dylib" && path != binary) embedded.push_back(path);
  }
  return embedded;
}

OrError<Bundle> openPlainBundle(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return Bundle{path, {}, path.has_parent_path() ? path.parent_path() : ".", ""};
  if (fs::exists(path / "Contents/Resources/DWARF", error))
    return Error::badInput("{} is a dSYM, which has symbols but no classes; give the binary, and this with --images",
                           path.string());
  const auto binary = binaryIn(path);
  if (!binary)
    return Error::badInput(
        "{} is a folder with no binary of its own; give an .app, a .framework, an .xcframework or a file; for a folder "
        "of crash reports, use `objc-isa crash`",
        path.string());
  return Bundle{*binary, embeddedIn(path, *binary), path.has_parent_path() ? path.parent_path() : ".", ""};
}

// Its folders are named like ios-arm64_x86_64-simulator. Devices come before their imitations, and iOS first.
OrError<Bundle> openXcframework(const fs::path& path, std::string_view arch) {
  std::vector<fs::path> builds;
  std::vector<std::string> names;
  for (const fs::path& folder : entriesOf(path)) {
    for (const fs::path& inner : entriesOf(folder)) {
      if (inner.extension() != ".framework" && inner.extension() != ".dylib" && inner.extension() != ".a") continue;
      builds.push_back(inner);
      names.push_back(folder.filename().string());
    }
  }
  std::ranges::sort(builds, {}, [](const fs::path& build) {
    const std::string name = build.parent_path().filename().string();
    return std::tuple(std::ranges::count(name, '-'), !name.starts_with("ios"), name);
  });
  std::optional<Error> firstError;
  for (const fs::path& build : builds) {
    auto bundle = openPlainBundle(build);
    const auto slice = bundle ? openSlice(bundle->binary, arch) : bundle.failure();
    if (!slice) {
      firstError = firstError.value_or(slice.failure());
      continue;
    }
    if (builds.size() > 1) {
      bundle->choice = fmt::format("this is the {} build, of {}; give another's .framework to choose it",
                                   build.parent_path().filename().string(), fmt::join(names, ", "));
    }
    return bundle;
  }
  return firstError.value_or(Error::badInput("{} holds no framework or library", path.string()));
}

}  // namespace

OrError<Bundle> openBundle(const fs::path& path, std::string_view arch) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return openPlainBundle(path);
  // A shell's completion ends a folder with a slash, and "." has no name.
  const fs::path folder = path.has_extension() ? path : fs::weakly_canonical(path / ".", error) / "";
  const fs::path named = folder.has_filename() ? folder : folder.parent_path();
  return named.extension() == ".xcframework" ? openXcframework(named, arch) : openPlainBundle(named);
}

}  // namespace objc_isa
