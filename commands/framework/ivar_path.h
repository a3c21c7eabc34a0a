// The end of an operand such as self.root._view, read from the runtime's own lists of ivars. No getter is called.
#pragma once

#include <string_view>
#include <vector>

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

// Where each .name or ->name at the end of `operand` begins, last first.
std::vector<size_t> ivarStepsIn(std::string_view operand);

// `word` is what the operand stands for up to `start`, which is one of its steps.
OrError<uint64_t> followIvars(const Runtime& runtime, uint64_t word, std::string_view operand, size_t start);

}  // namespace objc_isa
