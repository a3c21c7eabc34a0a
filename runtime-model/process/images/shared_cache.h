// The process's dyld shared cache: where it lies, and its files, for what the source lacks.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "decoder/macho/slide_info.h"
#include "decoder/macho/symbol_table.h"
#include "runtime-model/process/images/dyld_infos.h"
#include "runtime-model/process/images/file_finder.h"
#include "runtime-model/process/images/image_list.h"

namespace objc_isa {

// Whether a file's copy of a writable page is the truth: only if the process never wrote to it.
// Protected adds those that only a deliberate change of protection could write to.
enum class FilePages : uint8_t { ReadOnly, Protected, All };

class SharedCache {
public:
  struct Clues {
    const Memory& memory;
    const ImageList& images;
    const std::optional<DyldInfos>& dyld;
    const FileFinder& files;
    unsigned wordSize;
    bool isRemote = false;
  };

  // Null for a process without one, or where nothing in the target says where it is.
  static std::unique_ptr<SharedCache> locate(const Clues& clues);

  SharedCache(const Clues& clues, Address base, Uuid uuid);

  Address base() const { return base_; }
  Range range() const { return range_; }
  Uuid uuid() const { return uuid_; }
  // Null if neither the source nor a file has it.
  const macho::CacheHeader* header() const { return header_ ? &*header_ : nullptr; }

  Chunk chunkAt(Address address, FilePages pages) const;
  // The file that would hold `address`, if that file has not been found.
  std::optional<std::string> missingFile(Address address) const;
  std::vector<std::string> missingFiles() const;

  // The symbols that the cache's builder took out of an image.
  std::optional<macho::SymbolTable> localSymbols(const Image& image) const;
  std::optional<std::string> missingSymbolsFile() const;

private:
  struct Part {
    macho::SubCache identity;
    bool searched = false;
    std::optional<CacheFile> file;
    std::vector<macho::CacheMapping> mappings;
  };

  std::vector<Part>& parts() const;
  Part& open(Part& part) const;
  Part& mainPart() const { return open(parts_.front()); }
  Part& partAt(Address address) const;
  const CacheFile* symbolsFile() const;
  Chunk slidPage(const CacheFile& file, const macho::CacheMapping& mapping, Address address) const;
  static std::string describe(const macho::SubCache& identity);

  const Memory& memory_;
  const FileFinder& files_;
  unsigned wordSize_;
  bool isRemote_;
  Address base_;
  Range range_;
  Uuid uuid_;
  uint64_t slide_ = 0;
  std::optional<macho::CacheHeader> header_;
  mutable std::vector<Part> parts_;  // The main file, then the sub-caches by address.
  mutable bool hasListedParts_ = false;
  mutable Part symbols_;
  mutable std::unordered_map<Address, std::vector<uint8_t>> slidPages_;
};

}  // namespace objc_isa
