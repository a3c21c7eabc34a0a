// A stopped process: its memory, images and shared cache. The Source's bytes come first, then
// those of files with the same UUID, wherever a file's bytes must be what the process had.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "runtime-model/process/images/image_files.h"
#include "runtime-model/process/memory/source.h"

namespace objc_isa {

// Why an address cannot be read.
enum class Absence : uint8_t {
  Unmapped,   // The process had nothing there.
  Untouched,  // It is in no image, and the core's writer saw no write to it.
  InImage,    // It belongs to an image or the shared cache.
  Unsaved,    // It could be anything.
};

class Process final : public Memory {
public:
  Process(std::unique_ptr<Source> source, SearchPaths paths, ProgressListener listener = {});
  // A file of any format. Files for its gaps are also sought beside it.
  static OrError<std::unique_ptr<Process>> open(const std::filesystem::path& path, const FileOptions& options = {},
                                                ProgressListener listener = {});
  static std::unique_ptr<Process> open(std::unique_ptr<Source> source, const FileOptions& options,
                                       ProgressListener listener, std::filesystem::path beside = {});

  const Source& source() const { return *source_; }
  bool hasRun() const { return hasRun_; }
  const ExternalSymbol* externalAt(Address address) const { return source_->externalAt(address); }
  const FileFinder& files() const { return files_; }
  const std::optional<DyldInfos>& dyld() const { return dyld_; }
  const ImageList& images() const { return images_; }
  const Image* imageContaining(Address address) const;
  // The same, but null wherever the answer would take a read.
  const Image* imagePlacedAt(Address address) const;
  // Null for a process without one.
  const SharedCache* sharedCache() const { return sharedCache_.get(); }
  bool inSharedCache(Address address) const { return cacheRange_.contains(address); }

  const std::vector<Thread>& threads() const { return threads_; }
  // The one that the user has chosen in a debugger.
  std::optional<size_t> selectedThread() const { return source_->info().selectedThread; }
  std::optional<MachException> exception() const { return source_->exception(); }

  // Any loop that can run for a second calls this every few milliseconds, which is also where Ctrl-C stops it.
  void progress(std::string_view task, uint64_t done, uint64_t total) const {
    if (listener_) listener_(task, done, total);
  }

  // For one word from each of a thousand places: this maps no page, where read() would map a thousand.
  Result<uint32_t> peek32(Address address, const char* subject) const;

  // As the process's files have it, fixed up as dyld would. Null or empty where there is no file.
  const BinaryFile* fileOf(const Image& image) const { return imageFiles_ ? imageFiles_->fileOf(image) : nullptr; }
  Chunk chunkFromFiles(Address address, FilePages pages) const;

  // Whether reading there costs a trip to a device.
  bool isDistant(Address address) const;
  // Over a cable, items that are about to be read share a packet where they lie near each other.
  template <class Items, class AddressOf>
  void prefetch(const Items& items, AddressOf addressOf) const {
    if (!isRemote_) return;
    std::set<Address> distant;
    for (const auto& item : items) {
      if (const Address address = addressOf(item); address && isDistant(address)) distant.insert(address);
    }
    source_->prefetch(std::vector(distant.begin(), distant.end()));
  }
  // Over a cable, the shared cache's file in place of a trip. The caller knows that the process left these bytes alone.
  std::optional<Bytes> inCacheFile(Address address, uint64_t size, FilePages pages) const {
    if (!isRemote_ || !inSharedCache(address)) return std::nullopt;
    const Chunk chunk = sharedCache_->chunkAt(address, pages);
    return slice(chunk.bytes, address - chunk.start, size);
  }
  // For what neither dyld nor the runtime writes to, as a class_ro_t. Its page's protection rules out a stray write.
  Result<Bytes> constantBytes(Address address, uint64_t size, const char* subject) const {
    const auto local = inCacheFile(address, size, FilePages::Protected);
    return local ? *local : bytes(address, size, subject);
  }

  // A core of the modified pages can lack one, such as a page that the system had compressed.
  bool mayLackWrites() const { return mayLackWrites_; }
  // Whether bytes there would be a file's, on no other ground than that such a core lacks their page.
  bool isAssumedUnwritten(Address address) const { return mayLackWrites_ && !isLost(address); }
  // Some record shows that the process wrote there. If the core lacks the page, it is unknown from now on.
  void noteWritten(Address address) const;
  // What every answer from this process should be read with, as of now.
  std::vector<std::string> caveats() const;

  Absence absenceAt(Address address) const;
  // Whether the process itself was broken there, as opposed to our copy of it being short.
  bool isDamage(const Fault& fault) const;
  // One sentence: what, where, why, and the file to supply if one would help.
  std::string explain(const Fault& fault) const;
  std::vector<std::string> missingFiles() const;

private:
  Chunk chunkAt(Address address, uint64_t wanted) const override;
  bool isLost(Address address) const;
  Address pageOf(Address address) const;
  const Image* imageSpanning(Address address) const;
  std::string explainAbsence(Address address) const;

  std::unique_ptr<Source> source_;
  bool hasRun_;
  bool isRemote_;
  bool mayLackWrites_;
  ProgressListener listener_;
  std::vector<Thread> threads_;
  FileFinder files_;
  ImageList images_;
  std::optional<DyldInfos> dyld_;
  std::unique_ptr<SharedCache> sharedCache_;
  Range cacheRange_;
  std::optional<ImageFiles> imageFiles_;
  mutable std::set<Address> missedPages_;
};

}  // namespace objc_isa
