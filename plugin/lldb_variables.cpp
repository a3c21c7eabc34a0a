#include "lldb_variables.h"

#include <dlfcn.h>
#include <lldb/API/SBData.h>
#include <lldb/API/SBError.h>
#include <lldb/API/SBProcess.h>
#include <lldb/API/SBSymbolContextList.h>
#include <lldb/API/SBType.h>
#include <lldb/API/SBValue.h>

#include <cstring>
#include <string_view>
#include <utility>

namespace objc_isa {
namespace {

using Form = Variable::Form;

// For half of 2026, on the way to LLDB 23, this call took a third argument and so had another name. Either is
// called as the longer, since a spare argument does no harm.
lldb::SBValue valueAtPath(lldb::SBFrame& frame, const std::string& path) {
  using Call = lldb::SBValue (*)(lldb::SBFrame*, const char*, lldb::DynamicValueType, int);
  constexpr int kPathsAlone = 1;  // eDILModeLegacy
  const std::string name = "_ZN4lldb7SBFrame23GetValueForVariablePathEPKcNS_16DynamicValueTypeE";
  for (const char* mode : {"", "NS_7DILModeE"}) {
    // A dynamic type could make LLDB run code in the process.
    if (const auto call = reinterpret_cast<Call>(dlsym(RTLD_DEFAULT, (name + mode).c_str())))
      return call(&frame, path.c_str(), lldb::eNoDynamicValues, kPathsAlone);
  }
  return {};
}

lldb::SBValue rootValue(lldb::SBTarget& target, lldb::SBFrame& frame, const std::string& path) {
  if (lldb::SBValue value = valueAtPath(frame, path); value.IsValid()) return value;
  if (path.starts_with('$')) return frame.FindValue(path.c_str(), lldb::eValueTypeConstResult, lldb::eNoDynamicValues);
  return target.FindFirstGlobalVariable(path.c_str()).GetStaticValue();
}

// One that has no debug information, such as NSApp.
std::optional<Variable> exportedGlobal(lldb::SBTarget& target, const std::string& name) {
  lldb::SBSymbolContextList found = target.FindSymbols(name.c_str(), lldb::eSymbolTypeData);
  if (found.GetSize() != 1) return std::nullopt;
  const lldb::addr_t address = found.GetContextAtIndex(0).GetSymbol().GetStartAddress().GetLoadAddress(target);
  return Variable{Form::Indirect, address};
}

lldb::SBValue firstField(lldb::SBValue value) {
  return value.GetChildAtIndex(0, lldb::eNoDynamicValues, false).GetNonSyntheticValue();
}

bool isNamed(lldb::SBValue value, std::string_view name) {
  return value.GetName() != nullptr && value.GetName() == name;
}

// Asked for the number in a Swift value that has none, LLDB may abort, so this takes the bytes.
std::optional<Variable> swiftVariable(lldb::SBValue shown) {
  lldb::SBValue value = shown.GetNonSyntheticValue();
  lldb::SBData data = value.GetData();
  lldb::SBError error;
  const uint64_t word = data.GetAddress(error, 0);
  if (data.GetByteSize() == 0) return std::nullopt;

  const bool isOptional =
      value.GetTypeName() != nullptr && std::string_view(value.GetTypeName()).starts_with("Swift.Optional<");
  // A weak protocol value has its fields where an optional has its payload.
  if (isOptional && isNamed(firstField(value), "object")) return Variable{Form::Weak, word};
  if (isOptional) value = firstField(value);
  if ((value.GetType().GetTypeFlags() & lldb::eTypeInstanceIsPointer) != 0) {
    // Nothing in its type says that a variable is weak, but LLDB then shows another word than it holds.
    return Variable{isOptional && word != 0 && shown.GetValueAsUnsigned() != word ? Form::Weak : Form::Word, word};
  }
  const lldb::SBValue field = firstField(value);
  if (isNamed(field, "payload_data_0"))
    return Variable{Form::Existential, word, data.GetAddress(error, lldb::offset_t{3} * data.GetAddressByteSize())};
  const bool isWord =
      isNamed(field, "object") || isNamed(field, "_rawValue") || (!isOptional && isNamed(field, "_value"));
  return Variable{isWord && error.Success() ? Form::Word : Form::Value, word};
}

// A superclass is the first child, under its qualified name.
lldb::SBValue property(lldb::SBValue owner, const std::string& name) {
  constexpr int kDeepestInheritance = 64;
  for (int depth = 0; depth < kDeepestInheritance; ++depth) {
    if (lldb::SBValue found = owner.GetChildMemberWithName(name.c_str(), lldb::eNoDynamicValues); found.IsValid())
      return found;
    owner = owner.GetChildAtIndex(0, lldb::eNoDynamicValues, false);
    if (owner.GetName() == nullptr || std::strchr(owner.GetName(), '.') == nullptr) break;
  }
  return {};
}

// LLDB's own walk along a path takes a weak reference's side table for its object.
std::optional<Variable> findInSwift(lldb::SBTarget& target, lldb::SBFrame& frame, const std::string& path) {
  size_t end = path.find('.');
  lldb::SBValue value = rootValue(target, frame, path.substr(0, end));
  while (end != std::string::npos && value.IsValid()) {
    const size_t start = end + 1;
    end = path.find_first_of(".[", start);
    value = property(value, path.substr(start, end - start));
    if (end != std::string::npos && path[end] == '[') {
      const size_t subscript = std::exchange(end, path.find('.', end));
      value = value.GetValueForExpressionPath(path.substr(subscript, end - subscript).c_str());
    }
  }
  return value.IsValid() ? swiftVariable(value) : exportedGlobal(target, path);
}

}  // namespace

std::optional<Variable> findVariable(lldb::SBTarget& target, lldb::SBFrame frame, const std::string& path) {
  if (frame.GuessLanguage() == lldb::eLanguageTypeSwift) return findInSwift(target, frame, path);
  lldb::SBValue value = rootValue(target, frame, path).GetNonSyntheticValue();
  if (!value.IsValid()) return exportedGlobal(target, path);
  lldb::SBError error;
  const uint64_t word = value.GetValueAsUnsigned(error);
  return error.Success() ? std::optional(Variable{Form::Word, word}) : std::nullopt;
}

}  // namespace objc_isa
