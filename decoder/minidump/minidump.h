// A minidump from Crashpad, Breakpad or minidump-writer. `file` is all of it, and its bytes are lent.
// A damaged stream costs only itself.
#pragma once

#include <string>

#include "decoder/arch/variant.h"
#include "decoder/macho/last_words.h"
#include "decoder/support/bytes.h"
#include "decoder/support/result.h"
#include "decoder/support/uuid.h"

namespace objc_isa::minidump {

struct Module {
  std::string path;
  Range text;
  Uuid uuid;
};

struct SavedRange {
  Address start;
  Bytes bytes;
};

struct Minidump {
  Variant variant;
  std::vector<Module> modules;
  std::vector<Bytes> contexts;     // Of each thread. The crashed one's is from the moment of its exception.
  std::vector<SavedRange> memory;  // Ascending, and none overlaps another.
  std::optional<MachException> exception;
  bool isDamaged = false;
};

bool hasMagic(Bytes start);
// An error's message goes on from the file's name.
OrError<Minidump> parse(Bytes file);

// By LLDB's name: x0, rdi, pc, arg1.
std::optional<uint64_t> contextRegister(Bytes context, Cpu cpu, std::string_view name);

Annotations annotations(Bytes file);

}  // namespace objc_isa::minidump
