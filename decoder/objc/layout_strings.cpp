#include "decoder/objc/layout_strings.h"

#include <string>

namespace objc_isa {
namespace {

enum BlockOperator : uint8_t {
  NonObjectBytes = 1,
  NonObjectWords,
  StrongWords,
  ByrefWords,
  WeakWords,
  UnretainedWords
};

std::vector<BlockCapture> consecutiveCaptures(uint64_t strong, uint64_t byref, uint64_t weak, unsigned wordSize) {
  std::vector<BlockCapture> captures;
  const auto add = [&](uint64_t count, Ownership ownership, bool isByref) {
    for (; count != 0; --count)
      captures.push_back({static_cast<uint32_t>(captures.size() * wordSize), ownership, isByref});
  };
  add(strong, Ownership::Strong, false);
  add(byref, Ownership::Strong, true);
  add(weak, Ownership::Weak, false);
  return captures;
}

}  // namespace

std::string_view nameOf(Ownership ownership) {
  switch (ownership) {
  case Ownership::Strong: return "strong";
  case Ownership::Weak: return "weak";
  case Ownership::Unretained: return "unretained";
  case Ownership::Unowned: return "unowned";
  case Ownership::Unknown: break;
  }
  return "unknown";
}

std::vector<uint32_t> ivarLayoutWords(std::string_view layout) {
  std::vector<uint32_t> words;
  uint32_t index = 0;
  for (const char letter : layout) {
    const auto byte = static_cast<uint8_t>(letter);
    index += byte >> 4U;
    for (unsigned run = 0; run < (byte & 0xfU); ++run) words.push_back(index++);
  }
  return words;
}

std::vector<BlockCapture> inlineBlockLayout(uint64_t layout, unsigned wordSize) {
  return consecutiveCaptures((layout >> 8) & 0xf, (layout >> 4) & 0xf, layout & 0xf, wordSize);
}

std::vector<BlockCapture> inlineGenericHelperLayout(uint64_t info, unsigned wordSize) {
  return consecutiveCaptures(((info >> 8) & 0xf) + ((info >> 12) & 0xf), (info >> 16) & 0xf, (info >> 20) & 0xf,
                             wordSize);
}

std::optional<std::vector<BlockCapture>> genericHelperLayout(std::string_view layout, unsigned wordSize) {
  std::string extended(layout);
  for (char& letter : extended) {
    const unsigned operation = static_cast<uint8_t>(letter) >> 4U;
    if (operation > WeakWords + 1) return std::nullopt;
    if (operation > StrongWords) letter = static_cast<char>(letter - 0x10);
  }
  return blockLayout(extended, wordSize);
}

std::optional<std::vector<BlockCapture>> blockLayout(std::string_view layout, unsigned wordSize) {
  std::vector<BlockCapture> captures;
  uint32_t offset = 0;
  for (const char letter : layout) {
    const unsigned operation = static_cast<uint8_t>(letter) >> 4U;
    const unsigned count = (static_cast<uint8_t>(letter) & 0xfU) + 1;
    if (operation < NonObjectBytes || operation > UnretainedWords) return std::nullopt;
    if (operation <= NonObjectWords) {
      offset += count * (operation == NonObjectBytes ? 1 : wordSize);
      continue;
    }
    Ownership ownership = Ownership::Strong;
    if (operation == WeakWords) ownership = Ownership::Weak;
    if (operation == UnretainedWords) ownership = Ownership::Unretained;
    for (unsigned run = 0; run < count; ++run, offset += wordSize)
      captures.push_back({offset, ownership, operation == ByrefWords});
  }
  return captures;
}

}  // namespace objc_isa
