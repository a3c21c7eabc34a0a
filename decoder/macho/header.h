// A Mach-O header and its load commands, of a file or of an image in memory. Addresses are as
// linked, before any slide. Names and payloads are lent from the bytes that were parsed.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "decoder/arch/variant.h"
#include "decoder/support/bytes.h"
#include "decoder/support/result.h"
#include "decoder/support/uuid.h"

namespace objc_isa::macho {

enum class FileKind : uint8_t { Executable, Library, Dylinker, Core, Dsym, Object, Other };

// The fixed part, which says how much more there is to read.
struct Prefix {
  static constexpr size_t kSize = 28;

  FileKind kind = FileKind::Other;
  std::optional<Cpu> cpu;
  std::string_view arch;  // As lipo names the slice, or empty.
  // A subtype from after this was written, which may or may not sign its pointers.
  bool isUnknownArm64 = false;
  unsigned wordSize = 8;
  bool inSharedCache = false;
  uint32_t commandCount = 0;
  uint32_t commandsOffset = 0;
  uint64_t totalSize = 0;
};

struct FileRange {
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct Segment {
  std::string_view name;
  Range range;
  FileRange file;
  bool writable = false;
  bool executable = false;
};

struct Section {
  std::string_view name;
  Range range;
};

struct Note {
  std::string_view owner;
  FileRange file;
};

struct Dylib {
  std::string_view path;
  bool reexported = false;
};

struct Header : Prefix {
  Uuid uuid;
  std::optional<Platform> platform;
  uint64_t sourceVersion = 0;
  std::vector<Segment> segments;
  std::vector<Section> sections;
  std::vector<Dylib> dylibs;  // In the order of their ordinals.
  std::string_view installName;
  FileRange symbols, strings, exportTrie, chainedFixups, rebaseOpcodes, bindOpcodes, functionStarts;
  bool hasDyldInfo = false;
  bool isEncrypted = false;
  std::vector<Note> notes;
  std::vector<Bytes> threads;
  bool hasGcoreCommands = false;
  // The load commands stop making sense before their count is reached. Those before are kept.
  bool damaged = false;

  const Segment* segment(std::string_view name) const;
  const Section* section(std::string_view name) const;
  // Where the header itself was linked.
  Address base() const;
};

std::optional<Prefix> parsePrefix(Bytes bytes);
std::optional<Header> parseHeader(Bytes bytes);

// Each slice of a universal file, or else the file itself.
std::vector<Bytes> slices(Bytes file);

// The platform numbers of LC_BUILD_VERSION, which dyld uses too.
std::optional<Platform> decodePlatform(uint32_t platform);

}  // namespace objc_isa::macho
