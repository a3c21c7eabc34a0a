// An operand is a number, a register, a class name or, in LLDB, a variable path. Ivars may follow it. None runs any
// code.
#pragma once

#include "commands/framework/command.h"
#include "runtime-model/analysis/classes/class_tree.h"
#include "runtime-model/objc/class.h"

namespace objc_isa {

// As a word, a class name is the class object.
OrError<uint64_t> wordOperand(const Invocation& call, std::string_view operand);
// A class or metaclass, or else the class of an object. It may be too damaged to read.
OrError<Address> classOperand(const Invocation& call, std::string_view operand);
OrError<Class> readableClassOperand(const Invocation& call, std::string_view operand);
// A name as it stands, or the name that a register or an address points to.
OrError<std::string_view> selectorOperand(const Invocation& call, std::string_view operand);

// The one that --thread names, or else the debugger's, the one that crashed, or the first.
OrError<const Thread*> threadInQuestion(const Invocation& call);

// "no class named Sun; did you mean Son?"
Error notFoundAmong(std::string_view what, std::string_view typed, const std::vector<std::string_view>& names);

// The PATTERN operand, as a test of a class's name.
NameFilter classPattern(const Invocation& call);

}  // namespace objc_isa
