// Where a Process's bytes come from: a core, a debugger's process, or files. A Source reports what it
// has and nothing more. Finding dyld, the shared cache and files for the gaps is Process's job.
#pragma once

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "decoder/macho/core_notes.h"
#include "decoder/macho/last_words.h"
#include "runtime-model/process/memory/memory.h"

namespace objc_isa {

// What it means that a page is not there.
enum class Coverage : uint8_t {
  Everything,     // It was not mapped.
  ModifiedPages,  // The process never wrote to it.
  Fragments,      // Nothing.
};

struct Region {
  Range range;
  bool writable = false;
  bool executable = false;
  // The runs of pages that the kernel lists as written to, ascending, where a debugger says. A page that the system
  // has compressed may be left out, so whatever is counted in these alone is a lower bound.
  // NOLINTNEXTLINE(readability-redundant-member-init): lets a list leave it out.
  std::optional<std::vector<Range>> dirty = {};

  // What a scan or a copy should read: an app maps gigabytes that it never touches.
  std::vector<Range> inUse() const { return dirty.value_or(std::vector{range}); }
  // Pages come in ascending order.
  void addDirtyPage(Range page) {
    if (!dirty) dirty.emplace();
    if (!range.contains(page.start) || (!dirty->empty() && page.start < dirty->back().end())) return;
    if (dirty->empty() || dirty->back().end() != page.start) dirty->push_back({page.start, 0});
    dirty->back().size += std::min(page.size, range.end() - page.start);
  }
};

// A symbol from a library that is not among the files. It stands at an address that nothing else has.
struct ExternalSymbol {
  std::string_view name;     // A class's own name, or else the symbol.
  std::string_view library;  // The install name; empty if any library may have it.
  bool isMetaclass = false;

  // "libobjc", "UIKit"
  std::string_view libraryName() const {
    const std::string_view file = library.substr(library.rfind('/') + 1);
    return library.empty() ? "another image" : file.substr(0, file.find('.'));
  }
  std::string label() const { return fmt::format("{} ({})", name, libraryName()); }
};

// Where a debugger places an address, from headers and symbols that it has read already.
struct KnownPlace {
  Address image;       // The header's address.
  std::string symbol;  // Without the underscore, and empty unless one starts exactly there.
};

struct SearchPaths;

struct FileOptions {
  std::string arch;                           // Of a universal file.
  std::vector<std::filesystem::path> images;  // Files and folders that may supply what the source lacks.
  // One search for many targets, in place of `images` and of each target's own folder.
  const SearchPaths* sharedSearch = nullptr;
};

struct SourceInfo {
  std::string description;           // "a core of the modified pages"
  std::optional<Cpu> cpu;            // The process's, which need not be libobjc's.
  std::optional<Platform> platform;  // Only where the source itself says.
  Coverage coverage = Coverage::Everything;
  std::optional<unsigned> addressableBits;
  std::vector<macho::ListedImage> images;  // Empty if it is left to dyld's own list.
  Address dyld;
  size_t threadCount = 0;
  std::optional<size_t> selectedThread;  // Only a debugger has one.
  // Each read may be a round trip, so a file's copy of read-only bytes is better than the source's own.
  bool isRemote = false;
  std::optional<macho::SymbolTable> savedSymbols;  // At their loaded addresses.
  bool lacksSomeHeap = false;
  std::vector<std::string> warnings;
  // False for binaries and shared caches: nothing is realized, cached, swizzled or allocated, and selectors are not
  // unique.
  bool hasRun = true;
  Address sharedCache;                             // Where there is no dyld to say.
  std::vector<std::string_view> missingLibraries;  // The install names that files link and that were not found.
};

struct Thread {
  size_t index = 0;  // From 0.
  // In its newest frame, by LLDB's name. On a device each may be a round trip.
  std::function<std::optional<uint64_t>(std::string_view)> registerValue;
};

// The link to the process is lost, or a file has changed under us. It is thrown, because whatever was read before it
// cannot be made into a whole answer.
struct SourceFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Source {
public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  virtual const SourceInfo& info() const = 0;
  // `wanted` is how much the caller needs from `address` on, for a source that pays by the read.
  virtual Chunk chunkAt(Address address, uint64_t wanted) const = 0;
  // The caller is about to read at each of these, which are ascending.
  virtual void prefetch(std::span<const Address> /*addresses*/) const {}
  // The same bytes by a way that keeps nothing, where the source has one.
  virtual bool copy(Address /*address*/, std::span<uint8_t> /*into*/) const { return false; }
  // The process had memory there, but the source has lost it or never saved it.
  virtual bool isLost(Address /*address*/) const { return false; }
  // What every answer from it should be read with, as of now.
  virtual std::vector<std::string> caveats() const { return info().warnings; }
  // Null if the source cannot say, which does not mean that the address is in no image.
  virtual const KnownPlace* placeOf(Address /*address*/) const { return nullptr; }
  // In the image with that header, by the name that placeOf would give.
  virtual std::optional<Address> findSymbol(Address /*image*/, std::string_view /*name*/) const { return std::nullopt; }
  virtual const ExternalSymbol* externalAt(Address /*address*/) const { return nullptr; }
  // Nil unless something that has been read refers to such a class.
  virtual Address externalClass(std::string_view /*name*/) const { return {}; }
  // The memory that can be read from it, ascending.
  virtual std::vector<Region> regions() const = 0;
  // In the newest frame of a thread, counted from 0.
  virtual std::optional<uint64_t> registerValue(size_t /*thread*/, std::string_view /*name*/) const {
    return std::nullopt;
  }
  // Only where the source records one. A core does not: there, it is inferred from the threads' registers.
  virtual std::optional<MachException> exception() const { return std::nullopt; }
  // What a crash reporter saved beside the memory.
  virtual Annotations annotations() const { return {}; }
};

// The user pressed Ctrl-C. It is thrown, because no half of an answer should outlive it.
struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

// Told of long work now and then. It may throw Interrupted.
using ProgressListener = std::function<void(std::string_view task, uint64_t done, uint64_t total)>;

}  // namespace objc_isa
