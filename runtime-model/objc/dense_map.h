// objc4's DenseMap: buckets, u32 entries, u32 tombstones, u32 bucket count. It is all zeros until first used.
// A SmallDenseMap has u32 entries:31 | small, u32 tombstones, then one bucket, or else buckets and their count.
// Each bucket starts with its key.
#pragma once

#include <vector>

#include "runtime-model/objc/self_test.h"

namespace objc_isa {

// The runtime's tables store an object's address negated, to hide it from leak checkers. This is its own inverse.
inline uint64_t disguised(const Abi& abi, uint64_t word) { return (0 - word) & lowBits(abi.wordSize * 8); }

// ptr_hash
uint32_t pointerHash(const Abi& abi, Address address);

// An object is keyed with the memory tag that it has, which a bare address does not tell. Only one can be in a table.
inline uint64_t memoryTagCount(const Abi& abi) { return uint64_t{1} << abi.memoryTag.width; }
inline Address withMemoryTag(const Abi& abi, Address object, uint64_t tag) {
  return Address((object.value() & ~abi.memoryTag.mask()) | (tag << abi.memoryTag.shift));
}

class DenseMap {
public:
  enum class Form : uint8_t { Plain, DisguisedKeys, Small };

  struct Bucket {
    Address address;
    Address key;
    Record fields;  // The key is word 0.
  };

  static uint64_t sizeIn(const Abi& abi) { return alignUp(abi.wordSize + 12, abi.wordSize); }
  static Result<DenseMap> read(const Runtime& runtime, Address address, Form form, uint64_t valueSize,
                               const char* subject);

  // Under any memory tag. Reads only the buckets that the runtime would.
  Result<std::optional<Bucket>> find(Address object) const;
  // Those in use, of the first `limit`.
  Result<std::vector<Bucket>> all(uint64_t limit = UINT64_MAX) const;
  // Whether the count is right, and each entry of a sample is where its hash leads.
  Result<Tally> test() const;

  static constexpr uint64_t kSampledBuckets = 128;

private:
  DenseMap() = default;
  Result<Bucket> at(uint64_t index) const;
  Result<std::optional<Bucket>> probe(Address key) const;

  const Runtime* runtime_ = nullptr;
  const char* subject_ = "";
  Form form_ = Form::Plain;
  Address buckets_;
  uint64_t bucketSize_ = 0;
  uint64_t bucketCount_ = 0;
  uint64_t entryCount_ = 0;
};

// One of libobjc's local symbols, or a Fault that says that `subject` cannot be found without them.
Result<Address> findTable(const Runtime& runtime, std::string_view symbol, const char* subject);
// Process::explain, with the file to supply if it is the symbols that are missing.
std::string explainTableFault(const Runtime& runtime, const Fault& fault);

}  // namespace objc_isa
