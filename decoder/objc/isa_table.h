// The isas of a set of classes, in which a scan looks up each word that IsaFilter lets through. decodeIsa's
// judgments are folded into masks and keys, so that one comparison accepts a word.
#pragma once

#include <vector>

#include "decoder/objc/abi.h"
#include "decoder/objc/word_filters.h"

namespace objc_isa {

struct KnownIsa {
  uint64_t classBits = 0;  // In place: the class's address, or its index.
  bool isRaw = false;
  uint32_t cls = 0;
  uint32_t instanceSize = 0;
};

class IsaTable {
public:
  struct Entry {
    uint64_t key = 0;  // 0 in an empty entry.
    uint32_t cls = 0;
    uint32_t instanceSize = 0;
  };

  // Copied into a loop, this stays in registers.
  struct Probe {
    const Entry* findRaw(uint64_t word) const { return find(word & rawMask); }
    const Entry* findPacked(uint64_t word) const { return find(word & packedMask); }
    bool isDeallocating(uint64_t packedWord) const { return (packedWord & deadMask) == deadValue; }
    size_t homeOf(uint64_t key) const { return ((key * 0x9e3779b97f4a7c15U) >> 40) & slotMask; }

    const Entry* find(uint64_t key) const {
      const Entry* entry = entries + homeOf(key);
      for (; entry->key != key; ++entry) {
        if (entry->key == 0) return nullptr;
      }
      return key != 0 ? entry : nullptr;
    }

    const Entry* entries = nullptr;
    uint64_t slotMask = 0;
    uint64_t rawMask = 0;
    uint64_t packedMask = 0;
    uint64_t deadMask = 0;
    uint64_t deadValue = 0;
  };

  IsaTable(const IsaLayout& layout, unsigned wordSize, std::span<const KnownIsa> isas);
  IsaTable(const IsaTable&) = delete;
  IsaTable& operator=(const IsaTable&) = delete;

  const IsaFilter& filter() const { return filter_; }
  Probe probe() const { return probe_; }

private:
  std::vector<Entry> entries_;
  Probe probe_;
  IsaFilter filter_;
};

}  // namespace objc_isa
