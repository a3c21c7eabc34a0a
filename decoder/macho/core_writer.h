// The front of a Mach-O core as LLDB writes one: the header, the load commands and the notes.
#pragma once

#include <string>
#include <vector>

#include "decoder/macho/header.h"

namespace objc_isa::macho {

struct CorePlan {
  struct Image {
    std::string_view path;
    Uuid uuid;
    Address address;
    std::vector<Section> segments;  // Where each is loaded.
  };

  Cpu cpu = Cpu::Arm64;
  std::vector<Segment> memory;  // Only the ranges and protections are read.
  // Each thread's values for generalRegisters(cpu), then for exceptionRegisters(cpu).
  std::vector<std::vector<uint64_t>> threads;
  std::vector<Image> images;
  unsigned addressableBits = 0;  // 0 where pointers are not signed.
  std::vector<uint8_t> captureNote;
};

std::span<const std::string_view> exceptionRegisters(Cpu cpu);

// The bytes of the ranges follow it, in order and end to end.
std::vector<uint8_t> buildCoreFront(const CorePlan& plan);

}  // namespace objc_isa::macho
