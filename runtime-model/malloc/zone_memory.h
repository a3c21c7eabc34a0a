// A process's memory as the readers of zones need it. Each worker has its own, and they share one lock on the process.
#pragma once

#include <mutex>

#include "runtime-model/process/process.h"

namespace objc_isa::libmalloc {

class ZoneMemory final : public Memory {
public:
  explicit ZoneMemory(const Process& process, std::mutex* lock = nullptr) : process_(process), lock_(lock) {}

  // Whether it has given zeros for a page that a core of the modified pages lacks. Most of a table is never written to.
  bool hasAssumedZeros() const { return hasAssumedZeros_; }
  // On a device, reads the pages that these start in, and no others, in as few trips as there are runs of them.
  void fetchStartsOf(std::span<const Range> ascending) const;
  void fetch(Range range) const;

private:
  Chunk chunkAt(Address address, uint64_t wanted) const override;

  const Process& process_;
  std::mutex* lock_;
  mutable Chunk last_;
  mutable bool hasAssumedZeros_ = false;
};

}  // namespace objc_isa::libmalloc
