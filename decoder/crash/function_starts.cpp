#include "decoder/crash/function_starts.h"

#include <llvm/BinaryFormat/MachO.h>

namespace objc_isa::crash {

std::optional<macho::FileRange> functionStartsRange(Bytes image) {
  using namespace llvm::MachO;
  const auto prefix = macho::parsePrefix(image);
  if (!prefix) return std::nullopt;
  const Bytes commands = clamp(image, 0, prefix->totalSize);
  uint64_t at = prefix->commandsOffset;
  while (const auto command = tryLoad<linkedit_data_command>(commands, at)) {
    if (command->cmd == LC_FUNCTION_STARTS && command->datasize != 0)
      return macho::FileRange{command->dataoff, command->datasize};
    if (command->cmdsize < sizeof(load_command)) break;
    at += command->cmdsize;
  }
  return std::nullopt;
}

std::optional<uint64_t> functionStart(Bytes starts, uint64_t offset) {
  Cursor cursor(starts);
  uint64_t start = 0;
  for (uint64_t step = 0; (step = cursor.uleb128().value_or(0)) != 0 && step <= offset - start;) start += step;
  return start != 0 ? std::optional(start) : std::nullopt;
}

}  // namespace objc_isa::crash
