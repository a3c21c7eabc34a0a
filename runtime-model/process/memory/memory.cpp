#include "runtime-model/process/memory/memory.h"

namespace objc_isa {
namespace {

// Damaged counts could otherwise have the same pages copied without end.
constexpr uint64_t kMaxStitchedBytes = uint64_t{1} << 30;

}  // namespace

Result<Bytes> Memory::stitch(Address address, uint64_t size, const char* subject) const {
  if (const auto known = stitched_.find({address, size}); known != stitched_.end()) return Bytes(known->second);

  if (const Chunk whole = chunkAt(address, size); whole.contains(address)) {
    if (const auto lent = slice(whole.bytes, address - whole.start, size)) return *lent;
  }

  std::vector<Bytes> parts;
  for (uint64_t done = 0; done < size; done += parts.back().size()) {
    parts.push_back(clamp(readSome(address + done, size - done), 0, size - done));
    if (parts.back().empty()) return Fault::unreadable(address + done, subject);
  }
  if (stitchedBytes_ + size > kMaxStitchedBytes) {
    return Fault::unsupported(address, subject, "is past the limit on memory that one command may copy");
  }
  stitchedBytes_ += size;
  std::vector<uint8_t>& copy = stitched_[{address, size}];
  copy.reserve(size);
  for (const Bytes part : parts) copy.insert(copy.end(), part.begin(), part.end());
  return Bytes(copy);
}

Result<std::string_view> Memory::string(Address address, const char* subject) const {
  for (uint64_t length = 0; length < kMaxStringLength;) {
    const Bytes some = clamp(readSome(address + length), 0, kMaxStringLength - length);
    if (some.empty()) return Fault::unreadable(address + length, subject);
    const std::string_view text = textAt(some);
    if (text.size() < some.size()) {
      return length == 0 ? text : asText(TRY(bytes(address, length + text.size(), subject)));
    }
    length += some.size();
  }
  return Fault::corrupt(address, subject, "has no end");
}

}  // namespace objc_isa
