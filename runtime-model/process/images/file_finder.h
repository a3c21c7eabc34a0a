// Finds binaries and shared cache files by UUID. A name only says where to look first.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "decoder/macho/cache_header.h"
#include "runtime-model/process/memory/mapped_file.h"

namespace objc_isa {

enum class FileUse : uint8_t {
  Memory,   // The file that the process mapped.
  Symbols,  // That, a dSYM, or a library that Xcode extracted from a shared cache.
};

struct SearchResults {
  using Index = std::multimap<Uuid, std::filesystem::path>;

  std::optional<std::vector<std::filesystem::path>> otherSystems;
  std::optional<Index> userFiles, systemCaches;
  std::map<std::filesystem::path, Index::value_type> givenByName;
  std::map<std::pair<Uuid, FileUse>, std::string> misses;  // Each with the recorded path that was tried.
};

struct SearchPaths {
  // With this user's home.
  static SearchPaths of(std::vector<std::filesystem::path> given, std::filesystem::path beside = {});

  std::vector<std::filesystem::path> given;  // Files, and folders to search to any depth.
  std::filesystem::path beside;              // The target's own folder, without its subfolders.
  std::filesystem::path home;                // Holds Xcode's DeviceSupport and a user's simulators.
  // Copies share it, so that a thousand minidumps search the disk once. They must stay on one thread.
  std::shared_ptr<SearchResults> results = std::make_shared<SearchResults>();
};

struct BinaryFile {
  MappedFile file;
  Bytes slice;
  macho::Header header;
};

struct CacheFile {
  MappedFile file;
  macho::CacheHeader header;
};

// What a folder holds, with or without its subfolders' contents. Nothing, if it is no folder.
std::vector<std::filesystem::path> entriesOf(const std::filesystem::path& folder);
std::vector<std::filesystem::path> entriesBelow(const std::filesystem::path& folder);
std::optional<CacheFile> openCache(const std::filesystem::path& path);

class FileFinder {
public:
  using Use = FileUse;

  explicit FileFinder(SearchPaths paths) : paths_(std::move(paths)) {}

  std::optional<BinaryFile> binary(Uuid uuid, std::string_view recordedPath, Use use) const;
  std::optional<CacheFile> cache(Uuid uuid, const std::filesystem::path& likely = {}) const;
  // The main cache file that `accept` likes, for a target that does not know its cache's UUID.
  std::optional<CacheFile> cacheWhere(const std::function<bool(const macho::CacheHeader&)>& accept) const;

  // For each binary that was asked for and not found, the complaint about a given file that has only its name.
  const std::map<Uuid, std::string>& mismatches() const { return mismatches_; }

private:
  using Index = SearchResults::Index;

  std::optional<BinaryFile> search(Uuid uuid, std::string_view recordedPath, Use use) const;
  std::vector<std::filesystem::path> likelyPaths(std::string_view recordedPath) const;
  // The roots of the devices and simulators that Xcode keeps here.
  const std::vector<std::filesystem::path>& otherSystems() const;
  const Index& userFiles() const;
  void noteMismatch(Uuid uuid, std::string_view recordedPath) const;
  const Index& systemCaches() const;

  SearchPaths paths_;
  mutable std::map<Uuid, std::string> mismatches_;
};

}  // namespace objc_isa
