// Little-endian reads from lent bytes. `slice`, `tryLoad` and Cursor take sizes from a target;
// `load` and Record are for ranges that have been checked already.
#pragma once

#include <bit>
#include <cassert>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace objc_isa {

static_assert(std::endian::native == std::endian::little);

using Bytes = std::span<const uint8_t>;

inline std::optional<Bytes> slice(Bytes bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return std::nullopt;
  return bytes.subspan(offset, size);
}

inline std::optional<Bytes> sliceArray(Bytes bytes, uint64_t offset, uint64_t count, uint64_t stride) {
  uint64_t size = 0;
  if (__builtin_mul_overflow(count, stride, &size)) return std::nullopt;
  return slice(bytes, offset, size);
}

// As much of the range as there is.
inline Bytes clamp(Bytes bytes, uint64_t offset, uint64_t size = UINT64_MAX) {
  if (offset >= bytes.size()) return {};
  return bytes.subspan(offset, std::min<uint64_t>(size, bytes.size() - offset));
}

template <class T>
T load(Bytes bytes, size_t offset = 0) {
  assert(slice(bytes, offset, sizeof(T)));
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

template <class T>
std::optional<T> tryLoad(Bytes bytes, uint64_t offset = 0) {
  if (!slice(bytes, offset, sizeof(T))) return std::nullopt;
  return load<T>(bytes, offset);
}

template <class T>
void append(std::vector<uint8_t>& bytes, const T& value) {
  bytes.resize(bytes.size() + sizeof(T));
  std::memcpy(&bytes[bytes.size() - sizeof(T)], &value, sizeof(T));
}

inline uint64_t loadWord(Bytes bytes, size_t offset, unsigned wordSize) {
  return wordSize == 8 ? load<uint64_t>(bytes, offset) : load<uint32_t>(bytes, offset);
}

inline std::string_view asText(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

inline Bytes asBytes(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }

// The text up to the first NUL, or all of it: Mach-O's fixed-size names may lack one.
inline std::string_view textAt(Bytes bytes, uint64_t offset = 0, uint64_t limit = UINT64_MAX) {
  const std::string_view text = asText(clamp(bytes, offset, limit));
  return text.substr(0, text.find('\0'));
}

// A structure of the target whose fields are counted in its own words.
class Record {
public:
  Record(Bytes bytes, unsigned wordSize) : bytes_(bytes), wordSize_(wordSize) {}

  uint16_t u16(size_t offset) const { return load<uint16_t>(bytes_, offset); }
  uint32_t u32(size_t offset) const { return load<uint32_t>(bytes_, offset); }
  uint64_t word(size_t offset) const { return loadWord(bytes_, offset, wordSize_); }
  uint64_t wordAt(size_t index) const { return word(index * wordSize_); }

private:
  Bytes bytes_;
  unsigned wordSize_;
};

// Reads variable-length values in order. A read that fails leaves the position where it was.
class Cursor {
public:
  explicit Cursor(Bytes bytes, uint64_t offset = 0) : rest_(clamp(bytes, offset)) {}

  bool atEnd() const { return rest_.empty(); }

  std::optional<Bytes> take(uint64_t size) {
    auto taken = slice(rest_, 0, size);
    if (taken) rest_ = rest_.subspan(size);
    return taken;
  }

  template <class T>
  std::optional<T> read() {
    auto taken = take(sizeof(T));
    return taken ? std::optional(load<T>(*taken)) : std::nullopt;
  }

  std::optional<std::string_view> cString() {
    const std::string_view text = textAt(rest_);
    return take(text.size() + 1) ? std::optional(text) : std::nullopt;
  }

  std::optional<uint64_t> uleb128() {
    uint64_t value = 0;
    for (size_t index = 0; index < rest_.size() && index < 10; ++index) {
      value |= uint64_t{rest_[index] & 0x7fU} << (7 * index);
      if ((rest_[index] & 0x80) == 0) {
        rest_ = rest_.subspan(index + 1);
        return value;
      }
    }
    return std::nullopt;
  }

private:
  Bytes rest_;
};

}  // namespace objc_isa
