#include "runtime-model/analysis/crash/stopped_thread.h"

#include "decoder/arch/architecture.h"
#include "decoder/arch/registers.h"
#include "decoder/reports/forms.h"
#include "decoder/reports/messages.h"
#include "runtime-model/analysis/crash/backtrace.h"
#include "runtime-model/analysis/crash/site.h"
#include "runtime-model/objc/local_symbols.h"

namespace objc_isa::crash {
namespace {

void readState(const Runtime& runtime, size_t thread, std::span<const std::string_view> names, CrashRecord& record) {
  for (const std::string_view name : names) {
    if (const auto value = runtime.process().threads()[thread].registerValue(name))
      record.registers[std::string(name)].value = *value;
  }
}

// The exception state is that of the thread's last exception, which may have been an ordinary page fault.
bool wasHarmlessFault(const Runtime& runtime, const CrashRecord& record) {
  if (record.exception != Exception::BadAccess || !record.faultAddress || record.failedTagCheck) return false;
  const Process& process = runtime.process();
  const Address address(*record.faultAddress & ~runtime.abi().ignoredPointerBits);
  if (process.readSome(address).empty()) return false;
  const bool isWrite = (record.value("esr").value_or(0) & 0x40) != 0 || (record.value("err").value_or(0) & 2) != 0;
  const std::vector<Region> regions = isWrite ? process.source().regions() : std::vector<Region>();
  return std::ranges::none_of(regions,
                              [&](const Region& region) { return region.range.contains(address) && !region.writable; });
}

// Only what it takes to tell whether the thread crashed: on a device, each register may be a round trip.
CrashRecord glanceAt(const Runtime& runtime, size_t thread) {
  const Variant variant = runtime.abi().variant;
  CrashRecord record;
  record.cpu = variant.cpu;
  record.isDevice = variant.isDevice();
  record.thread = thread + 1;
  const auto stated = runtime.process().exception();
  if (stated && stated->thread == thread) readMachException(*stated, record);
  const Architecture* arch = architectureOf(variant.cpu);
  if (arch == nullptr) return record;
  readState(runtime, thread, arch->exceptionState, record);
  readState(runtime, thread, std::array{canonicalRegister(variant.cpu, "pc")}, record);
  readExceptionState(record);
  if (!stated && wasHarmlessFault(runtime, record)) {
    record.exception = Exception::Unstated;
    record.faultAddress.reset();
  }
  if (const auto pc = record.value(canonicalRegister(variant.cpu, "pc"))) {
    record.frames.push_back(frameOf(runtime.symbols().containing(runtime.abi().strip(*pc))));
    if (isAborting(record.frames.front())) {
      record.exception = Exception::Abort;
      record.faultAddress.reset();
    }
  }
  return record;
}

// crashreporter_annotations_t has 64-bit fields: version, message, signature_string, backtrace, message2.
std::string abortMessages(const Runtime& runtime) {
  const Process& process = runtime.process();
  std::string messages;
  size_t done = 0;
  for (const Image& image : process.images()) {
    process.progress("Reading abort messages", done++, process.images().size());
    const Range section = image.section("__crash_info").valueOr({});
    for (const uint64_t field : {8, 32}) {
      const Address text = field < section.size ? runtime.pointer(section.start + field, "").valueOr({}) : Address();
      const std::string_view message = text ? process.string(text, "an abort message").valueOr("") : "";
      // Libc's says nothing, and would hide the others.
      if (!message.empty() && message != "abort() called") messages.append(message).append("\n");
    }
  }
  // On iOS, libobjc keeps its own in a variable.
  const Image* libobjc = runtime.abi().variant.platform != Platform::MacOS ? runtime.libobjc().image() : nullptr;
  const auto variable = libobjc != nullptr ? runtime.symbols().find(*libobjc, kAbortMessageSymbol) : std::nullopt;
  if (const Address text = variable ? runtime.pointer(*variable, "").valueOr({}) : Address())
    messages.append(process.string(text, "an abort message").valueOr(""));
  return messages;
}

void readAnnotations(const Process& process, CrashRecord& record) {
  const Annotations all = process.source().annotations();
  std::map<std::string_view, std::string_view> byKey(all.begin(), all.end());
  if (record.exception == Exception::Abort && !byKey["exceptionName"].empty())
    readUncaughtException(byKey["exceptionName"], byKey["exceptionReason"], record);
  std::string messages;
  for (const auto& [key, text] : all) {
    if (!key.empty()) record.annotations.emplace_back(key, text);
    // These are in every report.
    if (key.empty() && !startsWithAny(text, {"CoreSimulator ", "dyld2 mode", "dyld3 mode"}))
      messages.append(text).append("\n");
  }
  readMessages(messages, record);
}

}  // namespace

std::optional<size_t> crashedThread(const Runtime& runtime) {
  const Process& process = runtime.process();
  if (const auto exception = process.exception()) return exception->thread;
  // A debugger selects the thread that stopped, or the one that the user means.
  const std::optional<size_t> selected = process.selectedThread();
  if (selected && glanceAt(runtime, *selected).exception != Exception::Unstated) return selected;
  std::optional<size_t> doubtful;
  for (size_t thread = 0; thread < process.threads().size(); ++thread) {
    process.progress("Looking for the crashed thread", thread, process.threads().size());
    const CrashRecord record = glanceAt(runtime, thread);
    if (record.exception == Exception::Unstated) continue;
    // A partial core may merely lack the page of a fault that was served.
    if (!record.faultAddress || runtime.process().absenceAt(Address(*record.faultAddress)) == Absence::Unmapped)
      return thread;
    if (!doubtful) doubtful = thread;
  }
  return doubtful;
}

CrashRecord recordOfThread(const Runtime& runtime, size_t thread) {
  CrashRecord record = glanceAt(runtime, thread);
  readAnnotations(runtime.process(), record);
  if (record.frames.empty()) return record;
  readState(runtime, thread, generalRegisters(runtime.abi().variant.cpu), record);
  const Bytes code = clamp(runtime.process().readSome(record.frames.front().address, 16), 0, 16);
  record.instruction.assign(code.begin(), code.end());
  record.frames.clear();
  for (const StackFrame& frame : backtrace(runtime, runtime.process().threads().at(thread), kMaxFrames)) {
    record.frames.push_back(frameOf(frame.code));
    if (const Image* image = frame.code.image)
      record.images.push_back({std::string(image->name()), {}, {}, isSystemPath(image->path())});
  }
  // This reads every image's header, so it is left out where no message could change the verdict.
  if (record.exception == Exception::Abort || record.exception == Exception::Trap ||
      record.exception == Exception::Unstated || anySymbolHas(record.frames, {"bad_cache"}))
    readMessages(abortMessages(runtime), record);
  return record;
}

}  // namespace objc_isa::crash
