// objc4's DenseMap: buckets, u32 entries, u32 tombstones, u32 bucket count. It is all zeros until first used.
// Each bucket starts with its key.
#pragma once

#include <vector>

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

// The runtime's tables store an object's address negated, to hide it from leak checkers. This is its own inverse.
inline uint64_t disguised(const Abi& abi, uint64_t word) { return (0 - word) & lowBits(abi.wordSize * 8); }

// ptr_hash
uint32_t pointerHash(const Abi& abi, Address address);

class DenseMap {
public:
  enum class Keys : uint8_t { Plain, Disguised };

  struct Bucket {
    Address address;
    Address key;
    Record fields;  // The key is word 0.
  };

  static uint64_t sizeIn(const Abi& abi) { return alignUp(abi.wordSize + 12, abi.wordSize); }
  static Result<DenseMap> read(const Runtime& runtime, Address address, Keys keys, uint64_t valueSize,
                               const char* subject);

  // Reads only the buckets that the runtime would.
  Result<std::optional<Bucket>> find(Address key) const;
  Result<std::vector<Bucket>> all() const;

private:
  DenseMap() = default;
  Result<Bucket> at(uint64_t index) const;

  const Runtime* runtime_ = nullptr;
  const char* subject_ = "";
  Keys keys_ = Keys::Plain;
  Address buckets_;
  uint64_t bucketSize_ = 0;
  uint64_t bucketCount_ = 0;
};

// One of libobjc's local symbols, or a Fault that says that `subject` cannot be found without them.
Result<Address> findTable(const Runtime& runtime, std::string_view symbol, const char* subject);
// Process::explain, with the file to supply if it is the symbols that are missing.
std::string explainTableFault(const Runtime& runtime, const Fault& fault);

}  // namespace objc_isa
