// Whether a pointer to a class that Swift counts starts a live object. Such pointers abound elsewhere, in existentials
// and in the runtime's own metadata, often before a number that passes for a count word.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "runtime-model/malloc/zone_memory.h"
#include "runtime-model/objects/heap_classes.h"
#include "runtime-model/swift/counts.h"

namespace objc_isa {

enum class Vitality : uint8_t { Live, Dead, NoInstance };

// Thread-safe, given a memory for each thread.
class SwiftJudge {
public:
  // A scan has no block to go by, so the first few fields must also be values of their types.
  enum class Basis : bool { Block, Scan };

  SwiftJudge(const Runtime& runtime, const std::vector<HeapClass>& classes)
      : runtime_(runtime), classes_(classes), probes_(classes.size()) {}

  libmalloc::ZoneMemory sharedMemory() const { return libmalloc::ZoneMemory(runtime_.process(), &lock_); }

  // `bytes` are those from the object on, and at least its header.
  Vitality judge(uint32_t cls, Address object, Bytes bytes, const Memory& memory, Basis basis) const {
    const swift::CountWord word{load<uint64_t>(bytes, 8)};
    if (!word.isOrdinary()) return judgeByCounts(object, word, memory, basis);
    return basis == Basis::Block || hasSoundFields(cls, bytes) ? Vitality::Live : Vitality::NoInstance;
  }

private:
  struct Probe {
    uint32_t offset = 0;
    swift::Layout::Form form = swift::Layout::Form::Object;
  };

  Vitality judgeByCounts(Address object, swift::CountWord word, const Memory& memory, Basis basis) const;
  bool hasSoundFields(uint32_t cls, Bytes object) const;
  const std::vector<Probe>& makeProbes(uint32_t cls) const;

  const Runtime& runtime_;
  const std::vector<HeapClass>& classes_;
  mutable std::mutex lock_;  // On the process, and on making probes.
  mutable std::vector<std::atomic<const std::vector<Probe>*>> probes_;
  mutable std::deque<std::vector<Probe>> made_;
};

}  // namespace objc_isa
