// Which of the runtime's loads faulted. It reads the receiver's isa, then a field of the class, then
// a bucket of the cache, so the load says which of the three was bad.
#pragma once

#include "runtime-model/analysis/crash/site.h"

namespace objc_isa::crash {

struct FaultingLoad {
  enum class Kind : uint8_t { Unknown, Isa, ClassField, Bucket, PastIsa /* One of the last two. */ };

  Kind kind = Kind::Unknown;
  bool isByOffset = false;  // Only the offset into the function says so.
  bool isReceiverOnStack = false;
  std::string_view receiverRegister, selectorRegister, classRegister, isaRegister;
  std::optional<uint64_t> receiver, classWord, isaWord;
  uint64_t fieldOffset = 0;
};

FaultingLoad findFaultingLoad(const CrashRecord& record, Site site);

// Without a signature, or the mark that a failed authentication leaves.
uint64_t stripped(const CrashRecord& record, uint64_t word);
bool isNearStackPointer(const CrashRecord& record, uint64_t address);

}  // namespace objc_isa::crash
