// The steps of a diagnosis. `runtime` is null for a report.
// Each `blame` that returns a bool gives a verdict and returns true, if the evidence shows that cause.
#pragma once

#include "runtime-model/analysis/crash/diagnosis.h"
#include "runtime-model/analysis/crash/faulting_load.h"

namespace objc_isa::crash {

constexpr std::string_view kRemoveObserver = "remove the observer before it or the observed object is deallocated";

// fatal_message.cpp: a crash that the runtime announced.
bool blameFatalMessage(const CrashRecord& record, const Runtime* runtime, Diagnosis& diagnosis);
// Makes libobjc's warning of a class in two images the verdict, if there is no other or it explains the other.
void heedDuplicates(const CrashRecord& record, Diagnosis& diagnosis);

// object_fault.cpp: a fault in one of the runtime's functions that take an object.
bool blameObject(const CrashRecord& record, Site site, const Runtime* runtime, Diagnosis& diagnosis);
bool isAtImpossibleLoad(const CrashRecord& record, Site site, const Runtime& runtime);

// signatures.cpp: frames and words that give a cause away, with no memory to check them against.
// Replaces or adds to a verdict that rests on the registers and the messages.
void heedSignatures(const CrashRecord& record, bool hasMemory, Diagnosis& diagnosis);
// Whether the top of the stack is a few frames over and over.
bool isRecursing(const CrashRecord& record);
// Why no object can ever have been at this address.
std::optional<std::string> neverAnObject(const CrashRecord& record, uint64_t pointer);
// What in the record looks like damage and is not.
std::vector<std::string> harmlessSigns(const CrashRecord& record);

// memory_findings.cpp: what a core or a stopped process adds.
// A class that a register holds, or one of its superclasses, is damaged.
bool blameDamagedClass(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis);
// The cache of argument 1's class sends argument 2 to the thread's pc.
bool blameCachedImp(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis);
bool blameInitializeDeadlock(const Runtime& runtime, Diagnosis& diagnosis);
// Adds to a verdict: candidates for a dead receiver, near spellings, the first broken invariant.
void addMemoryFindings(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis);
std::optional<std::string> firstBrokenInvariant(const Runtime& runtime, Address cls);
std::optional<std::string> selectorName(const Runtime& runtime, uint64_t selector);

}  // namespace objc_isa::crash
