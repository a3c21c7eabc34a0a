// The container: a directory of streams, which point to each other by 32-bit offsets into the file.
#pragma once

#include "decoder/support/bytes.h"

namespace objc_isa::minidump {

// Far more than any writer's directory has.
constexpr uint32_t kMostStreams = 1024;

inline uint32_t fieldAt(Bytes bytes, uint64_t offset) { return tryLoad<uint32_t>(bytes, offset).value_or(0); }

// A size and then an offset. It gives as much as the file has.
inline Bytes locatedAt(Bytes file, Bytes holder, uint64_t offset) {
  return clamp(file, fieldAt(holder, offset + 4), fieldAt(holder, offset));
}

// The entries of 12 bytes: a type, and where the stream is.
inline Bytes directoryOf(Bytes file) {
  return clamp(file, fieldAt(file, 12), uint64_t{12} * std::min(fieldAt(file, 8), kMostStreams));
}

inline Bytes streamOf(Bytes file, uint32_t type) {
  const Bytes directory = directoryOf(file);
  for (size_t at = 0; at + 12 <= directory.size(); at += 12) {
    if (fieldAt(directory, at) == type) return locatedAt(file, directory, at + 4);
  }
  return {};
}

// A count, and then the items. Breakpad may pad the count to 8 bytes.
inline std::vector<Bytes> itemsOf(Bytes list, uint64_t stride, uint64_t most) {
  const uint64_t count = fieldAt(list, 0);
  Cursor cursor(list, list.size() == 8 + (count * stride) ? 8 : 4);
  std::vector<Bytes> items;
  for (std::optional<Bytes> item; items.size() < std::min(count, most) && (item = cursor.take(stride));)
    items.push_back(*item);
  return items;
}

// A length in bytes, and then the text.
inline Bytes stringAt(Bytes file, uint64_t offset, uint32_t longest) {
  return offset != 0 ? clamp(file, offset + 4, std::min(fieldAt(file, offset), longest)) : Bytes();
}

}  // namespace objc_isa::minidump
