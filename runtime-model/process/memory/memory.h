// The target's address space. A back end supplies one primitive, chunkAt; exact reads and
// strings are written once on top. Bytes are lent, and stay valid for as long as the Memory does.
// Absent bytes are a Fault, never zeros. Not thread-safe: reads fill caches.
#pragma once

#include <array>
#include <map>
#include <string_view>
#include <vector>

#include "decoder/support/bytes.h"
#include "decoder/support/result.h"

namespace objc_isa {

// Readable bytes around an address. Empty where the address cannot be read.
struct Chunk {
  Address start;
  Bytes bytes;

  bool contains(Address address) const { return address - start < bytes.size(); }
};

constexpr size_t kMaxStringLength = size_t{1} << 16;
constexpr uint64_t kMaxReadSize = uint64_t{1} << 28;

class Memory {
public:
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  // The bytes from `address` on: perhaps fewer than wanted, perhaps more.
  Bytes readSome(Address address, uint64_t wanted = 1) const {
    Chunk& recent = recent_[(address.value() >> 12) % recent_.size()];
    if (!recent.contains(address)) {
      const Chunk found = chunkAt(address, wanted);
      if (!found.contains(address)) return {};
      recent = found;
    }
    return recent.bytes.subspan(address - recent.start);
  }

  // `subject` names what is being read, for the Fault.
  Result<Bytes> bytes(Address address, uint64_t size, const char* subject) const {
    if (size > kMaxReadSize) return Fault::corrupt(address, subject, "is impossibly large");
    if (size == 0) return Bytes();
    const Bytes some = readSome(address, size);
    return some.size() >= size ? some.first(size) : stitch(address, size, subject);
  }

  template <class T>
  Result<T> read(Address address, const char* subject) const {
    return load<T>(TRY(bytes(address, sizeof(T), subject)));
  }

  Result<std::string_view> string(Address address, const char* subject) const;

protected:
  virtual Chunk chunkAt(Address address, uint64_t wanted) const = 0;
  // For when chunkAt has thought better of some bytes.
  void forgetChunks() const { recent_ = {}; }

private:
  Result<Bytes> stitch(Address address, uint64_t size, const char* subject) const;

  mutable std::array<Chunk, 512> recent_{};
  // Copies of the ranges that cross from one chunk into another.
  mutable std::map<std::pair<Address, uint64_t>, std::vector<uint8_t>> stitched_;
  mutable uint64_t stitchedBytes_ = 0;
};

}  // namespace objc_isa
