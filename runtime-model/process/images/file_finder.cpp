#include "runtime-model/process/images/file_finder.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace objc_isa {
namespace {

namespace fs = std::filesystem;

// A search of a whole disk is given up; a device's extracted libraries are a tenth of this.
constexpr size_t kMaxFilesSearched = 50'000;
// A fleet's minidumps name many builds.
constexpr size_t kMostMissesKept = 16384;

constexpr std::array kSystemCacheFolders{
    "System/Volumes/Preboot/Cryptexes/OS/System/Library/dyld",
    "System/Library/dyld",
    "private/var/db/dyld",
    "System/Library/Caches/com.apple.dyld",
    "private/preboot/Cryptexes/OS/System/Library/Caches/com.apple.dyld",
};
constexpr const char* kSimulators = "Library/Developer/CoreSimulator";

template <class Iterator>
std::vector<fs::path> listFolder(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  Iterator entry(folder, fs::directory_options::skip_permission_denied, error);
  for (; !error && entry != Iterator() && paths.size() < kMaxFilesSearched; entry.increment(error)) {
    paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

// "iOS DeviceSupport/iPhone15,2 17.4 (21E219)/Symbols" mirrors that device's root. Newer Xcodes put the arch before
// "Symbols".
void addDeviceRoots(std::vector<fs::path>& roots, const fs::path& home) {
  for (const fs::path& system : entriesOf(home / "Library/Developer/Xcode")) {
    if (!system.filename().string().ends_with(" DeviceSupport")) continue;
    for (const fs::path& build : entriesOf(system)) {
      for (const fs::path& entry : entriesOf(build)) {
        if (entry.filename() == "Symbols") roots.push_back(entry);
        if (entry.filename().string().starts_with("arm")) roots.push_back(entry / "Symbols");
      }
    }
  }
}

// A runtime is installed in place, or mounted as a volume. From iOS 27 its root holds its shared cache too.
void addSimulatorRoots(std::vector<fs::path>& roots, const fs::path& top) {
  std::vector<fs::path> volumes = entriesOf(top / kSimulators / "Volumes");
  volumes.push_back(top);
  for (const fs::path& volume : volumes) {
    for (const fs::path& runtime : entriesOf(volume / kSimulators / "Profiles/Runtimes"))
      roots.push_back(runtime / "Contents/Resources/RuntimeRoot");
  }
}

void addToIndex(std::multimap<Uuid, fs::path>& index, const std::vector<fs::path>& paths) {
  for (const fs::path& path : paths) {
    const auto file = MappedFile::open(path);
    if (!file) continue;
    if (const auto cache = macho::CacheHeader::parse(file->bytes())) index.emplace(cache->uuid(), path);
    for (const Bytes slice : macho::slices(file->bytes())) {
      const auto prefix = macho::parsePrefix(slice);
      const auto header = prefix && prefix->kind != macho::FileKind::Core ? macho::parseHeader(slice) : std::nullopt;
      if (header) index.emplace(header->uuid, path);
    }
  }
}

std::optional<BinaryFile> openBinary(const fs::path& path, Uuid uuid, FileFinder::Use use) {
  const auto file = MappedFile::open(path);
  if (!file) return std::nullopt;
  for (const Bytes slice : macho::slices(file->bytes())) {
    auto header = macho::parseHeader(slice);
    if (!header || header->uuid != uuid) continue;
    const bool isAsMapped = header->kind != macho::FileKind::Dsym && !header->inSharedCache;
    if (isAsMapped || use == FileFinder::Use::Symbols) return BinaryFile{*file, slice, std::move(*header)};
  }
  return std::nullopt;
}

}  // namespace

std::vector<fs::path> entriesOf(const fs::path& folder) { return listFolder<fs::directory_iterator>(folder); }
std::vector<fs::path> entriesBelow(const fs::path& folder) {
  return listFolder<fs::recursive_directory_iterator>(folder);
}

std::optional<CacheFile> openCache(const fs::path& path) {
  const auto file = MappedFile::open(path);
  const auto header = file ? macho::CacheHeader::parse(file->bytes()) : std::nullopt;
  return header ? std::optional(CacheFile{*file, *header}) : std::nullopt;
}

SearchPaths SearchPaths::of(std::vector<fs::path> given, fs::path beside) {
  const char* home = std::getenv("HOME");  // NOLINT(concurrency-mt-unsafe): never set by us.
  return {std::move(given), std::move(beside), home != nullptr ? home : ""};
}

std::optional<BinaryFile> FileFinder::binary(Uuid uuid, std::string_view recordedPath, Use use) const {
  if (!uuid) return std::nullopt;
  auto& misses = paths_.results->misses;
  const auto missed = misses.find({uuid, use});
  auto found =
      missed != misses.end() && missed->second == recordedPath ? std::nullopt : search(uuid, recordedPath, use);
  if (found) return found;
  if (misses.size() >= kMostMissesKept) misses.clear();
  misses[{uuid, use}] = recordedPath;
  if (!userFiles().contains(uuid)) noteMismatch(uuid, recordedPath);
  return std::nullopt;
}

std::optional<BinaryFile> FileFinder::search(Uuid uuid, std::string_view recordedPath, Use use) const {
  std::optional<BinaryFile> best;
  // For symbols, the fullest table wins: a dSYM, say, over the stripped binary beside it.
  const auto consider = [&](const fs::path& path) {
    if (best && use == Use::Memory) return;
    auto found = openBinary(path, uuid, use);
    if (found && (!best || found->header.symbols.size > best->header.symbols.size)) best = std::move(found);
  };
  for (const fs::path& path : likelyPaths(recordedPath)) consider(path);
  if (best && use == Use::Memory) return best;
  for (auto [entry, end] = userFiles().equal_range(uuid); entry != end; ++entry) consider(entry->second);
  return best;
}

void FileFinder::noteMismatch(Uuid uuid, std::string_view recordedPath) const {
  const auto& given = paths_.results->givenByName;
  const auto namesake = given.empty() ? given.end() : given.find(fs::path(recordedPath).filename());
  if (namesake == given.end()) return;
  const auto& [its, path] = namesake->second;
  mismatches_.try_emplace(uuid, fmt::format("{} does not match, and is not used: its UUID is {}, but {} was loaded",
                                            path.string(), its ? its.text() : "missing", uuid.text()));
}

std::optional<CacheFile> FileFinder::cache(Uuid uuid, const fs::path& likely) const {
  if (!uuid) return std::nullopt;
  if (auto found = openCache(likely); found && found->header.uuid() == uuid) return found;
  for (const auto index : {&FileFinder::userFiles, &FileFinder::systemCaches}) {
    for (auto [entry, end] = (this->*index)().equal_range(uuid); entry != end; ++entry) {
      if (auto found = openCache(entry->second)) return found;
    }
  }
  return std::nullopt;
}

std::optional<CacheFile> FileFinder::cacheWhere(const std::function<bool(const macho::CacheHeader&)>& accept) const {
  std::optional<CacheFile> main;
  for (const auto index : {&FileFinder::userFiles, &FileFinder::systemCaches}) {
    for (const auto& [uuid, path] : (this->*index)()) {
      // A sub-cache may repeat the list of images, and lies above its main file.
      auto found = openCache(path);
      if (found && (!main || found->header.base() < main->header.base()) && accept(found->header))
        main = std::move(found);
    }
    if (main) break;
  }
  return main;
}

std::vector<fs::path> FileFinder::likelyPaths(std::string_view recordedPath) const {
  const fs::path recorded(recordedPath);
  std::vector<fs::path> paths;
  for (const fs::path& given : paths_.given) {
    paths.insert(paths.end(), {given, given / recorded.filename(), given / recorded.relative_path()});
  }
  if (!paths_.beside.empty()) paths.push_back(paths_.beside / recorded.filename());
  paths.push_back(recorded);
  for (const fs::path& root : otherSystems()) paths.push_back(root / recorded.relative_path());
  return paths;
}

const std::vector<fs::path>& FileFinder::otherSystems() const {
  if (paths_.results->otherSystems) return *paths_.results->otherSystems;
  std::vector<fs::path>& roots = paths_.results->otherSystems.emplace();
  addSimulatorRoots(roots, "/");
  if (!paths_.home.empty()) {
    addSimulatorRoots(roots, paths_.home);
    addDeviceRoots(roots, paths_.home);
  }
  return roots;
}

const FileFinder::Index& FileFinder::userFiles() const {
  if (paths_.results->userFiles) return *paths_.results->userFiles;
  Index& index = paths_.results->userFiles.emplace();
  addToIndex(index, paths_.given);
  for (const fs::path& given : paths_.given) addToIndex(index, entriesBelow(given));
  for (const auto& entry : index) paths_.results->givenByName.emplace(entry.second.filename(), entry);
  addToIndex(index, entriesOf(paths_.beside));
  return index;
}

const FileFinder::Index& FileFinder::systemCaches() const {
  if (paths_.results->systemCaches) return *paths_.results->systemCaches;
  Index& index = paths_.results->systemCaches.emplace();
  std::vector<fs::path> roots = otherSystems();
  roots.emplace_back("/");
  if (!paths_.home.empty()) roots.push_back(paths_.home);
  for (const fs::path& root : roots) {
    for (const char* folder : kSystemCacheFolders) addToIndex(index, entriesOf(root / folder));
    addToIndex(index, entriesBelow(root / kSimulators / "Caches/dyld"));
  }
  return index;
}

}  // namespace objc_isa
