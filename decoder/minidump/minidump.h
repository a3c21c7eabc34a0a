// A minidump from Crashpad, Breakpad or minidump-writer. `file` is all of it, and its bytes are lent.
// A damaged stream costs only itself.
#pragma once

#include <string>

#include "decoder/arch/variant.h"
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

struct Exception {
  size_t thread = 0;  // From 0.
  uint32_t type = 0;  // Mach's, or 0 if there was only a signal.
  uint64_t code = 0;
  Address address;
  uint32_t signal = 0;
};

struct Minidump {
  Variant variant;
  std::vector<Module> modules;
  std::vector<Bytes> contexts;     // Of each thread. The crashed one's is from the moment of its exception.
  std::vector<SavedRange> memory;  // Ascending, and none overlaps another.
  std::optional<Exception> exception;
  bool isDamaged = false;
};

bool hasMagic(Bytes start);
// An error's message goes on from the file's name.
OrError<Minidump> parse(Bytes file);

// By LLDB's name: x0, rdi, pc, arg1.
std::optional<uint64_t> contextRegister(Bytes context, Cpu cpu, std::string_view name);

// Each key and its text. An image's abort message has no key.
std::vector<std::pair<std::string, std::string>> annotations(Bytes file);

}  // namespace objc_isa::minidump
