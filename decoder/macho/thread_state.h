#pragma once

#include <optional>
#include <string_view>

#include "decoder/arch/variant.h"
#include "decoder/support/bytes.h"

namespace objc_isa::macho {

// A register from the payload of an LC_THREAD, by LLDB's name for it: x0, rdi, pc, arg1. The exception
// state has far and esr on arm64, and trapno, err and faultvaddr on x86_64.
std::optional<uint64_t> threadRegister(Bytes thread, Cpu cpu, std::string_view name);

}  // namespace objc_isa::macho
