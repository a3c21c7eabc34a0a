// A scan has no block to go by, so the first few fields of a Swift object must also be values of their types.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "runtime-model/objects/heap_classes.h"
#include "runtime-model/swift/layout.h"

namespace objc_isa {

// Thread-safe. A class's probes are made when it is first met.
class FieldProbes {
public:
  // `classes` must outlive it.
  FieldProbes(const Runtime& runtime, std::span<const HeapClass> classes)
      : runtime_(runtime), classes_(classes), probes_(classes.size()) {}

  // `cls` is an index into the classes. A field that `object` stops short of passes.
  bool accept(uint32_t cls, Bytes object) const;
  // Making probes reads the process, so whatever else reads it meanwhile must hold this.
  std::mutex& processLock() const { return lock_; }

private:
  struct Probe {
    uint32_t offset = 0;
    swift::Layout::Form form = swift::Layout::Form::Object;
  };

  const std::vector<Probe>& make(uint32_t cls) const;

  const Runtime& runtime_;
  std::span<const HeapClass> classes_;
  mutable std::mutex lock_;
  mutable std::vector<std::atomic<const std::vector<Probe>*>> probes_;
  mutable std::deque<std::vector<Probe>> made_;
};

}  // namespace objc_isa
