// Small binaries, shared caches and saved processes, for the layer that has no runtime to read yet.
// The records are written out from loader.h, fixup-chains.h and dyld_cache_format.h.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "runtime-model/process/process.h"

namespace objc_isa::made {

namespace fs = std::filesystem;
using Blob = std::vector<uint8_t>;
using Texts = std::vector<std::string>;

inline void putBytes(Blob& blob, size_t at, Bytes bytes) {
  blob.resize(std::max(blob.size(), at + bytes.size()));
  if (!bytes.empty()) std::memcpy(&blob[at], bytes.data(), bytes.size());
}

// One after another, each in its own size.
void put(Blob& blob, size_t at, const auto&... values) {
  ((putBytes(blob, at, {reinterpret_cast<const uint8_t*>(&values), sizeof values}), at += sizeof values), ...);
}

Blob blobOf(const auto&... values) {
  Blob blob;
  put(blob, 0, values...);
  return blob;
}

constexpr Uuid uuidOf(uint8_t first) { return {{first}}; }

inline std::array<char, 16> fixedName(std::string_view name) {
  std::array<char, 16> padded{};
  name.copy(padded.data(), padded.size());
  return padded;
}

// A ULEB128, padded to three bytes.
inline std::array<uint8_t, 3> uleb(uint64_t value) {
  return {static_cast<uint8_t>(value | 0x80), static_cast<uint8_t>((value >> 7) | 0x80),
          static_cast<uint8_t>(value >> 14)};
}

inline std::optional<uint64_t> wordAt(const Memory& memory, uint64_t address) {
  const auto word = memory.read<uint64_t>(Address(address), "the word");
  return word ? std::optional(*word) : std::nullopt;
}

// It is the current folder for as long as it lasts.
class Folder {
public:
  Folder() {
    fs::create_directories(path);
    fs::current_path(path);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    std::error_code error;
    fs::current_path(before_, error);
    fs::remove_all(path, error);
  }

  fs::path write(const fs::path& name, const Blob& bytes) const {
    fs::create_directories((path / name).parent_path());
    std::ofstream(path / name, std::ios::binary) << asText(bytes);
    return path / name;
  }

  const fs::path path = fs::canonical(fs::temp_directory_path()) / fmt::format("objc-isa-made-{}", ::getpid());

private:
  fs::path before_ = fs::current_path();
};

// An arm64 library whose file offsets are also its offsets in memory. The last page of __DATA is zero fill.
struct Binary {
  static constexpr uint64_t kText = 0x1000, kData = 0x4000, kZeroFill = 0x7000, kLinkedit = 0x8000, kEnd = 0x9000;
  static constexpr uint32_t kExecutable = 2, kCore = 4, kLibrary = 6, kDylinker = 7, kDsym = 10;
  static constexpr uint32_t kInCache = 0x80000000;

  struct Section {
    std::string name;
    uint64_t offset = 0, size = 0;
  };
  struct Segment {
    std::string name;
    uint64_t offset = 0, size = 0, fileSize = 0;
    uint32_t protection = 1;
    std::vector<Section> sections;
  };
  struct Symbol {
    std::string name;
    uint64_t offset = 0;
    bool isExternal = false;
  };

  explicit Binary(uint8_t id = 1) : uuid(uuidOf(id)) {}

  Blob bytes() const {
    Blob file(kEnd);
    for (const auto& [offset, word] : words) put(file, offset, word);
    std::vector<Blob> commands{blobOf(0x1b, 0, uuid)};
    for (const Segment& segment : segments) commands.push_back(segmentCommand(segment));
    addDylibs(commands);
    addLinkedit(file, commands);
    commands.insert(commands.end(), otherCommands.begin(), otherCommands.end());
    size_t at = 32;
    for (const Blob& command : commands) {
      const auto size = static_cast<uint32_t>((command.size() + 7) & ~size_t{7});
      putBytes(file, at, command);
      put(file, at + 4, size);
      at += size;
    }
    put(file, 0, 0xfeedfacf, cpu, subtype, type, static_cast<uint32_t>(commands.size()), static_cast<uint32_t>(at - 32),
        flags);
    return file;
  }

  // DYLD_CHAINED_PTR_64_OFFSET, for the 4 KiB pages of __DATA. Each import has its library's ordinal.
  void chain(const std::vector<uint16_t>& starts, const std::vector<std::pair<uint8_t, std::string>>& imports = {}) {
    chains = blobOf(0, 28, 96, 160, static_cast<uint32_t>(imports.size()), 1, 0, 3, 0, 16, 0);
    put(chains, 44, 0, uint16_t{0x1000}, uint16_t{6}, kData, 0, static_cast<uint16_t>(starts.size()));
    for (const uint16_t start : starts) append(chains, start);
    chains.resize(160);
    for (size_t index = 0; index < imports.size(); ++index) {
      put(chains, 96 + (4 * index), static_cast<uint32_t>(imports[index].first | ((chains.size() - 160) << 9)));
      putBytes(chains, chains.size(), asBytes(imports[index].second + '\0'));
    }
  }
  // Words of a chain: a bind to that import, and the bits that lead on to the next word.
  static constexpr uint64_t bindTo(uint64_t import) { return (uint64_t{1} << 63) | import; }
  static constexpr uint64_t kThenNext = uint64_t{2} << 51;

  Uuid uuid;
  uint32_t type = kLibrary, cpu = 0x100000c, subtype = 0, flags = 0;
  uint64_t base = 0x100000000;
  std::vector<Segment> segments{{"__TEXT", 0, kData, kData, 5, {{"__text", kText, 0x1000}}},
                                {"__DATA", kData, 0x4000, 0x3000, 3, {{"__objc_data", kData, 0x1000}}},
                                {"__LINKEDIT", kLinkedit, 0x1000, 0x1000, 1, {}}};
  std::map<uint64_t, uint64_t> words;  // By offset.
  std::string installName;
  Texts links, reexports;
  std::map<std::string, uint64_t> exports;  // No name may start with another.
  std::vector<Symbol> symbols;
  Blob rebases, binds, chains, functionStarts;
  std::vector<Blob> otherCommands;

private:
  Blob segmentCommand(const Segment& segment) const {
    Blob command = blobOf(0x19, 0, fixedName(segment.name), base + segment.offset, segment.size,
                          segment.fileSize != 0 ? segment.offset : 0, segment.fileSize, segment.protection,
                          segment.protection, static_cast<uint32_t>(segment.sections.size()), 0);
    for (const Section& section : segment.sections) {
      put(command, command.size(), fixedName(section.name), fixedName(segment.name), base + section.offset,
          section.size, std::array<uint32_t, 8>{});
    }
    return command;
  }

  void addDylibs(std::vector<Blob>& commands) const {
    const auto add = [&](uint32_t kind, const std::string& name) {
      putBytes(commands.emplace_back(blobOf(kind, 0, 24)), 24, asBytes(name + '\0'));
    };
    if (!installName.empty()) add(0xd, installName);
    for (const std::string& name : links) add(0xc, name);
    for (const std::string& name : reexports) add(0x8000001f, name);
  }

  // The root, with an edge for each name, and the leaves from 0x100 on.
  Blob exportTrie() const {
    Blob trie{0, static_cast<uint8_t>(exports.size())};
    Blob leaves;
    for (const auto& [name, offset] : exports) {
      putBytes(trie, trie.size(), asBytes(name + '\0'));
      append(trie, uleb(0x100 + leaves.size()));
      put(leaves, leaves.size(), uint8_t{4}, uint8_t{0}, uleb(offset), uint8_t{0});
    }
    putBytes(trie, 0x100, leaves);
    return trie;
  }

  void addLinkedit(Blob& file, std::vector<Blob>& commands) const {
    uint32_t end = kLinkedit;
    const auto add = [&](const Blob& part) {
      putBytes(file, end, part);
      const auto size = static_cast<uint32_t>(part.size());
      return std::array{std::exchange(end, end + size), size};
    };
    Blob entries;
    Blob names{0};
    for (const Symbol& symbol : symbols) {
      put(entries, entries.size(), static_cast<uint32_t>(names.size()), symbol.isExternal ? 0x10f : 0x10e,
          base + symbol.offset);
      putBytes(names, names.size(), asBytes(symbol.name + '\0'));
    }
    commands.push_back(blobOf(0x2, 0, add(entries)[0], static_cast<uint32_t>(symbols.size()), add(names)));
    commands.push_back(blobOf(0x26, 0, add(functionStarts)));
    if (chains.empty()) {
      commands.push_back(blobOf(0x80000022, 0, add(rebases), add(binds), 0, 0, 0, 0, add(exportTrie())));
    } else {
      commands.push_back(blobOf(0x80000033, 0, add(exportTrie())));
      commands.push_back(blobOf(0x80000034, 0, add(chains)));
    }
  }
};

// One file of a shared cache, as dyld-1042 and later write it: code, then constant data, then data.
struct Cache {
  static constexpr uint64_t kConstant = 0x10000, kData = 0x14000, kEnd = 0x18000;

  struct Image {
    std::string path;
    Uuid uuid;
    uint64_t offset = 0;
  };
  struct Part {
    Uuid uuid;
    uint64_t offset = 0;
    std::string suffix;
  };

  explicit Cache(uint8_t id = 0xc0) : uuid(uuidOf(id)) {}

  Blob bytes() const {
    Blob file(kEnd);
    putBytes(file, 0, asBytes(fmt::format("dyld_v1 {:>7}", arch)));
    put(file, 0x10, 0x200, 3);
    put(file, 0x48, localSymbols.empty() ? 0 : kEnd, uint64_t{localSymbols.size()}, uuid);
    put(file, 0x78, dyld, uint64_t{0}, uint64_t{0x600}, uint64_t{images.size()});
    put(file, 0xe8, (parts.empty() ? 0 : parts.back().offset) + kEnd);
    put(file, 0x138, 0x300, 3);
    put(file, 0x188, 0x1400, static_cast<uint32_t>(parts.size()), symbolsUuid);
    const std::array<uint64_t, 4> edges{0, kConstant, kData, kEnd};
    const std::array<std::array<uint32_t, 2>, 3> protections{{{5, 5}, {3, 1}, {3, 3}}};
    for (size_t index = 0; index < 3; ++index) {
      const std::array place{base + edges.at(index), edges.at(index + 1) - edges.at(index), edges.at(index)};
      const std::array<uint64_t, 3> slideAndFlags{0x1800, index == 2 ? slideInfo.size() : 0, 0};
      put(file, 0x200 + (32 * index), place, protections.at(index));
      put(file, 0x300 + (56 * index), place, slideAndFlags, protections.at(index));
    }
    for (uint32_t index = 0; index < images.size(); ++index) {
      put(file, 0x600 + (32 * index), images[index].uuid, base + images[index].offset, 0x1000, 0x800 + (64 * index));
      putBytes(file, 0x800 + (64 * index), asBytes(images[index].path));
    }
    for (size_t index = 0; index < parts.size(); ++index)
      put(file, 0x1400 + (56 * index), parts[index].uuid, parts[index].offset, fixedName(parts[index].suffix));
    putBytes(file, 0x1800, slideInfo);
    for (const auto& [offset, part] : contents) putBytes(file, offset, part);
    putBytes(file, kEnd, localSymbols);
    return file;
  }

  Uuid uuid, symbolsUuid;
  std::string arch = "arm64e";
  uint64_t base = 0x180000000, dyld = 0;
  std::vector<Image> images;
  std::vector<Part> parts;
  Blob slideInfo;  // For the data.
  Blob localSymbols;
  std::map<uint64_t, Blob> contents;  // By offset.
};

// dyld_all_image_infos of a 64-bit process.
struct AllImageInfos {
  Blob bytesAt(uint64_t address) const {
    Blob infos = blobOf(version, imageCount, imageArray, uint64_t{0}, uint64_t{0}, dyld);
    put(infos, 104, address);
    put(infos, 152, cacheSlide, cacheUuid, cacheBase);
    put(infos, 320, platform, 0);
    return infos;
  }

  uint32_t version = 17, imageCount = 0, platform = 0;
  uint64_t imageArray = 0, dyld = 0, cacheSlide = 0, cacheBase = 0;
  Uuid cacheUuid;
};

// A source that has what a test gives it, and notes what it is asked for.
class Saved final : public Source {
public:
  explicit Saved(Coverage coverage = Coverage::Everything) {
    about.coverage = coverage;
    about.cpu = Cpu::Arm64;
  }

  macho::ListedImage& list(std::string_view path, uint64_t address, Uuid uuid = {}) {
    return about.images.emplace_back(macho::ListedImage{path, uuid, Address(address), {}, {}, {}});
  }
  void load(std::string_view path, uint64_t address, const Binary& binary) {
    list(path, address, binary.uuid);
    memory[address] = binary.bytes();
  }
  // A dyld of which only the infos were saved.
  void addDyld(const AllImageInfos& infos) {
    list("/usr/lib/dyld", 0x300000000).data = Address(0x300004000);
    memory[0x300004000] = infos.bytesAt(0x300004000);
  }
  // The process takes the source, which stays where it is.
  static std::unique_ptr<Process> open(std::unique_ptr<Saved> source, std::vector<fs::path> files = {}) {
    return std::make_unique<Process>(std::move(source), SearchPaths{std::move(files), {}, {}});
  }

  const SourceInfo& info() const override { return about; }
  Chunk chunkAt(Address address, uint64_t /*wanted*/) const override {
    reads.push_back(address.value());
    const auto after = memory.upper_bound(address.value());
    return after == memory.begin() ? Chunk{} : Chunk{Address(std::prev(after)->first), std::prev(after)->second};
  }
  void prefetch(std::span<const Address> addresses) const override {
    prefetched.emplace(addresses.begin(), addresses.end());
  }
  bool isLost(Address address) const override { return lost.contains(address); }
  const KnownPlace* placeOf(Address address) const override {
    const auto found = places.find(address.value());
    return found != places.end() ? &found->second : nullptr;
  }
  std::vector<Region> regions() const override { return mapped; }

  SourceInfo about;
  std::map<uint64_t, Blob> memory;
  Range lost;
  std::vector<Region> mapped;
  std::map<uint64_t, KnownPlace> places;
  mutable std::vector<uint64_t> reads;
  mutable std::optional<std::vector<Address>> prefetched;
};

}  // namespace objc_isa::made
