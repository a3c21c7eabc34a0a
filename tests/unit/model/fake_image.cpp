// mach-o/loader.h and nlist.h.
#include <algorithm>
#include <cstring>
#include <fstream>
#include <stdexcept>

#include "fake_process.h"

namespace fake {
namespace {

using Blob = std::vector<uint8_t>;

constexpr Word kTextSize = 0x8000;
constexpr Word kDataSize = 0x8000;

template <class T>
void push(Blob& blob, std::initializer_list<Word> values) {
  for (const Word value : values) {
    for (size_t byte = 0; byte < sizeof(T); ++byte) blob.push_back(static_cast<uint8_t>(value >> (8 * byte)));
  }
}

void pushName(Blob& blob, std::string name) {
  name.resize(16);
  blob.insert(blob.end(), name.begin(), name.end());
}

void pushUleb(Blob& blob, Word value) {
  push<uint8_t>(blob, {value | 0x80, (value >> 7) | 0x80, (value >> 14) & 0x7f});
}

// A node for each prefix. Every number takes three bytes, so a second pass finds the offsets that the first measured.
Blob exportTrie(const std::map<std::string, Word>& exports, Word base) {
  std::map<std::string, Word> offsets;
  std::map<std::string, std::string> edges;
  for (const auto& [name, address] : exports) {
    edges[name];
    for (size_t length = 0; length < name.size(); ++length) {
      std::string& letters = edges[name.substr(0, length)];
      if (!letters.ends_with(name[length])) letters += name[length];
    }
  }
  Blob trie;
  for (int pass = 0; pass < 2; ++pass) {
    trie.clear();
    for (const auto& [prefix, letters] : edges) {
      offsets[prefix] = trie.size();
      if (exports.contains(prefix)) {
        push<uint8_t>(trie, {4, 0});
        pushUleb(trie, exports.at(prefix) - base);
      } else {
        trie.push_back(0);
      }
      push<uint8_t>(trie, {letters.size()});
      for (const char letter : letters) {
        push<uint8_t>(trie, {static_cast<Word>(letter), 0});
        pushUleb(trie, offsets[prefix + letter]);
      }
    }
  }
  return trie;
}

void pushSegment(Blob& commands, const Image& image, const std::string& name, const Segment& segment) {
  const Word offset = segment.start - image.text.start;
  Blob sections;
  for (const auto& [sectionName, range] : image.sections) {
    if (range.first - segment.start >= segment.bytes.size()) continue;
    pushName(sections, sectionName);
    pushName(sections, name);
    push<Word>(sections, {range.first - image.slide, range.second, range.first - image.text.start, 0, 0, 0});
  }
  const Word readOnly = &segment == &image.text ? 5 : 1;
  const Word protection = segment.isWritable ? 3 : readOnly;
  push<uint32_t>(commands, {0x19, 72 + sections.size()});
  pushName(commands, name);
  push<Word>(commands, {segment.start - image.slide, segment.bytes.size(), offset, segment.bytes.size()});
  push<uint32_t>(commands, {protection, protection, sections.size() / 80, 0});
  commands.insert(commands.end(), sections.begin(), sections.end());
}

}  // namespace

Word Segment::allocate(Word size) {
  const Word address = start + used;
  used += (size + 15) & ~Word{15};
  if (used > bytes.size()) throw std::length_error("a fake segment is full");
  return address;
}

Word Segment::add(const std::vector<Word>& words) {
  const Word address = allocate(8 * words.size());
  if (!words.empty()) std::memcpy(&bytes[address - start], words.data(), 8 * words.size());
  return address;
}

Word Segment::addText(const std::string& text) {
  const Word address = allocate(text.size() + 1);
  std::memcpy(&bytes[address - start], text.c_str(), text.size());
  return address;
}

Image::Image(std::string imagePath, Word base)
    : path(std::move(imagePath)),
      text{base, Blob(kTextSize), false, 0x1000},
      data{base + kTextSize, Blob(kDataSize), true},
      linkedit{base + kTextSize + kDataSize, Blob(0x4000)} {}

Word Image::addFunction(const std::string& name) { return symbols["_" + name] = text.allocate(64); }

void Image::link(bool isIntel) {
  if (!classes.empty()) sections["__objc_classlist"] = {data.add(classes), 8 * classes.size()};
  if (!categories.empty()) sections["__objc_catlist"] = {data.add(categories), 8 * categories.size()};
  Blob entries;
  Blob names{0};
  for (const auto& [name, address] : symbols) {
    push<uint32_t>(entries, {names.size(), exports.contains(name) ? Word{0x010f} : Word{0x010e}});
    push<Word>(entries, {address - slide});
    names.insert(names.end(), name.c_str(), name.c_str() + name.size() + 1);
  }
  linkedit.used = 0;
  const auto place = [&](const Blob& part) {
    const Word address = linkedit.allocate(part.size());
    std::ranges::copy(part, &linkedit.bytes[address - linkedit.start]);
    return address - text.start;
  };
  const Blob trie = exportTrie(exports, text.start);

  Blob commands;
  pushSegment(commands, *this, "__TEXT", text);
  pushSegment(commands, *this, "__DATA", data);
  pushSegment(commands, *this, "__LINKEDIT", linkedit);
  push<uint32_t>(commands, {0x1b, 24, text.start >> 16, 2, 3, 4});                                // LC_UUID
  push<uint32_t>(commands, {0x2a, 16, 1U << 30, Word{sourceVersion} << 8});                       // LC_SOURCE_VERSION
  push<uint32_t>(commands, {0x32, 24, platform, 0, 0, 0});                                        // LC_BUILD_VERSION
  push<uint32_t>(commands, {2, 24, place(entries), symbols.size(), place(names), names.size()});  // LC_SYMTAB
  push<uint32_t>(commands, {0x80000033, 16, place(trie), trie.size()});  // LC_DYLD_EXPORTS_TRIE
  if (!chainedFixups.empty()) push<uint32_t>(commands, {0x80000034, 16, place(chainedFixups), chainedFixups.size()});

  Blob header;
  push<uint32_t>(header, {0xfeedfacf, isIntel ? 0x1000007U : 0x100000cU, isIntel ? 3U : 2U,
                          path.ends_with(".dylib") ? 6U : 2U, chainedFixups.empty() ? 8U : 9U, commands.size(), 0, 0});
  std::ranges::copy(commands, std::ranges::copy(header, text.bytes.begin()).out);
}

void Image::save(const std::filesystem::path& file) const {
  std::ofstream stream(file, std::ios::binary);
  for (const Segment* segment : {&text, &data, &linkedit})
    stream << std::string(segment->bytes.begin(), segment->bytes.end());
}

}  // namespace fake
