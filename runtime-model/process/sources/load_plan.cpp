#include "runtime-model/process/sources/load_plan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "runtime-model/process/images/image.h"
#include "runtime-model/process/sources/binary.h"

namespace objc_isa {
namespace {

namespace fs = std::filesystem;

class Planner {
public:
  Planner(LoadPlan& plan, const Bundle& bundle, const FileOptions& options, BinaryFile main)
      : plan_(plan), bundle_(bundle), host_(main.header) {
    for (const fs::path& path : bundle.embedded) candidates_.emplace(path.filename().string(), path);
    for (const fs::path& given : options.images) {
      std::error_code error;
      if (!fs::is_directory(given, error)) addGivenFile(given);
      for (const fs::path& path : entriesBelow(given)) {
        candidates_.emplace(path.filename().string(), path);
        if (path.filename().string().starts_with("dyld_")) useIfCache(path);
      }
    }
    seen_.insert({bundle.binary.filename().string(), std::string(lastPart(host_.installName))});
    plan_.images.push_back({bundle.binary.string(), std::move(main), {}, false});
  }

  void run() {
    loadDependents(0);
    for (const fs::path& path : bundle_.embedded) loadUnlinked(path.filename().string());
    for (const std::string& name : givenNames_) loadUnlinked(name);
    if (!unlinked_.empty()) {
      plan_.warnings.push_back(
          fmt::format("nothing links {}: taken as loaded after the rest", fmt::join(unlinked_, ", ")));
    }
  }

private:
  bool useIfCache(const fs::path& path) {
    auto cache = openCache(path);
    if (!cache) return false;
    const std::vector<macho::CacheImage> images = cache->header.images();
    // A sub-cache has an extension, and may repeat the list of images.
    if (plan_.cache || images.empty() || path.has_extension()) return true;
    if (!canLoad(host_.cpu, cpuOfTriple(cache->header.arch()))) return true;
    for (const macho::CacheImage& image : images) cached_.emplace(image.path, image);
    for (const macho::CacheImage& image : images) cached_.emplace(lastPart(image.path), image);
    plan_.cache = std::move(cache);
    return true;
  }

  void addGivenFile(const fs::path& path) {
    if (useIfCache(path)) return;
    const auto binary = openSliceFor(path, host_);
    if (!binary) return plan_.warnings.push_back("not loaded: " + binary.failure().message);
    const std::string_view name = lastPart(binary->header.installName);
    candidates_.emplace(givenNames_.emplace_back(name.empty() ? path.filename().string() : std::string(name)), path);
  }

  // Where dyld would look for a library that is linked by a relative path.
  std::vector<fs::path> linkedPaths(std::string_view installName, const fs::path& loader) const {
    const size_t slash = installName.find('/');
    if (slash == std::string_view::npos) return {};
    const std::string_view anchor = installName.substr(0, slash);
    const fs::path rest = fs::path(installName.substr(slash)).relative_path();
    if (anchor == "@executable_path") return {bundle_.binary.parent_path() / rest};
    if (anchor == "@loader_path") return {loader.parent_path() / rest};
    return {};
  }

  bool load(std::string_view installName, const fs::path& loader) {
    const std::string name(lastPart(installName));
    if (name.empty() || !seen_.insert(name).second) return false;
    std::vector<fs::path> paths;
    for (auto [entry, end] = candidates_.equal_range(name); entry != end; ++entry) paths.push_back(entry->second);
    std::ranges::move(linkedPaths(installName, loader), std::back_inserter(paths));
    paths.insert(paths.end(), {bundle_.neighbours / name, bundle_.neighbours / (name + ".framework") / name});
    std::optional<Error> refusal;
    for (const fs::path& path : paths) {
      std::error_code error;
      if (!fs::is_regular_file(path, error)) continue;
      auto binary = openSliceFor(path, host_);
      if (!binary) {
        refusal = binary.failure();
        continue;
      }
      if (binary->header.uuid && binary->header.uuid == host_.uuid) return false;
      const bool isSupplied = std::ranges::find(bundle_.embedded, path) == bundle_.embedded.end();
      plan_.images.push_back({(path.parent_path() / name).string(), std::move(*binary), {}, isSupplied});
      return true;
    }
    auto cached = cached_.find(installName);
    if (cached == cached_.end()) cached = cached_.find(name);
    if (cached != cached_.end())
      plan_.images.push_back({std::string(cached->second.path), std::nullopt, cached->second, true});
    if (cached == cached_.end() && refusal) plan_.warnings.push_back("not loaded: " + refusal->message);
    return cached != cached_.end();
  }

  // A cached library's header may be in any of the cache's files.
  std::vector<macho::Dylib> dylibsOf(const PlannedImage& image) {
    if (image.binary) return image.binary->header.dylibs;
    if (cacheFiles_.empty()) {
      cacheFiles_.push_back(*plan_.cache);
      for (const macho::SubCache& part : plan_.cache->header.subCaches()) {
        if (auto file = openCache(plan_.cache->file.path().string() + part.suffix)) cacheFiles_.push_back(*file);
      }
    }
    for (const CacheFile& file : cacheFiles_) {
      for (const macho::CacheMapping& mapping : file.header.mappings()) {
        if (!mapping.range.contains(image.cached.address)) continue;
        const uint64_t offset = mapping.fileOffset + (image.cached.address - mapping.range.start);
        return macho::parseHeader(clamp(file.file.bytes(), offset)).value_or(macho::Header{}).dylibs;
      }
    }
    return {};
  }

  // dyld loads all that an image links, and then what each of those links.
  void loadDependents(size_t root) {
    for (std::vector<size_t> pending{root}; !pending.empty();) {
      const size_t first = plan_.images.size();
      const std::vector<macho::Dylib> dylibs = dylibsOf(plan_.images[pending.back()]);
      const fs::path loader = plan_.images[pending.back()].path;
      pending.pop_back();
      for (const macho::Dylib& dylib : dylibs) load(dylib.path, loader);
      for (size_t index = plan_.images.size(); index > first; --index) pending.push_back(index - 1);
    }
  }

  void loadUnlinked(const std::string& name) {
    if (!load(name, {})) return;
    PlannedImage& image = plan_.images.back();
    image.isSupplied = false;
    if (image.binary && hasObjectiveC(image.binary->header)) unlinked_.push_back(name);
    loadDependents(plan_.images.size() - 1);
  }

  LoadPlan& plan_;
  const Bundle& bundle_;
  macho::Header host_;
  std::multimap<std::string, fs::path> candidates_;
  std::map<std::string_view, macho::CacheImage> cached_;
  std::vector<CacheFile> cacheFiles_;
  std::vector<std::string> givenNames_, unlinked_;
  std::set<std::string> seen_;
};

}  // namespace

OrError<LoadPlan> planCache(const CacheFile& cache, std::string_view arch) {
  const std::string path = cache.file.path().string();
  if (!arch.empty() && arch != cache.header.arch())
    return Error::badInput("{} is a shared cache for {}, not {}", path, cache.header.arch(), arch);
  LoadPlan plan{
      fmt::format("an {} dyld shared cache", cache.header.arch()), cpuOfTriple(cache.header.arch()), {}, cache, {}};
  for (const macho::CacheImage& image : cache.header.images())
    plan.images.push_back({std::string(image.path), std::nullopt, image, false});
  if (plan.images.empty() || !plan.cpu)
    return Error::badInput(
        "{} is a part of a shared cache, or a damaged one; give the main file, which has no extension", path);
  return plan;
}

OrError<LoadPlan> planLoad(const fs::path& path, const FileOptions& options) {
  const Bundle bundle = TRY(openBundle(path, options.arch));
  BinaryFile main = TRY(openSlice(bundle.binary, options.arch));
  LoadPlan plan{describeBinary(main.header), main.header.cpu, {}, std::nullopt, {}};
  if (!bundle.choice.empty()) plan.warnings.push_back(bundle.choice);
  if (const auto arches = archesOf(main.file.bytes()); arches.size() > 1 && options.arch.empty()) {
    plan.warnings.push_back(
        fmt::format("this is the {} slice, of {}; --arch chooses another", main.header.arch, fmt::join(arches, ", ")));
  }
  const bool isDamaged = main.header.damaged;
  Planner(plan, bundle, options, std::move(main)).run();
  const auto isWorthReading = [](const PlannedImage& image) {
    return !image.isSupplied && image.binary && hasObjectiveC(image.binary->header);
  };
  if (std::ranges::any_of(plan.images, isWorthReading)) return plan;
  if (isDamaged) return Error::badInput("{} has damaged load commands, and no Objective-C before them", path.string());
  return Error::badInput(
      "{} is {}, but it has no Objective-C; if its classes are in a framework, give that or the whole .app",
      path.string(), plan.description);
}

}  // namespace objc_isa
