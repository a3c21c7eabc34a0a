// The container is a directory of streams, which point to each other by 32-bit offsets into the file.
#include "decoder/minidump/minidump.h"

#include <algorithm>
#include <array>

#include "decoder/arch/registers.h"
#include "decoder/support/utf16.h"

namespace objc_isa::minidump {
namespace {

constexpr uint32_t kThreadsStream = 3, kModulesStream = 4, kMemoryStream = 5, kExceptionStream = 6, kSystemStream = 7,
                   kMemory64Stream = 9, kCrashpadInfoStream = 0x43500001,
                   kMacCrashInfoStream = 0x4d7a0001 /* Mozilla's. */;
constexpr size_t kHeaderSize = 32, kThreadSize = 48, kModuleSize = 108, kRangeSize = 16, kExceptionSize = 168;
constexpr size_t kMostThreads = 16384, kMostModules = 8192, kMostRanges = size_t{1} << 20;
// Far more than any writer has.
constexpr uint32_t kMostStreams = 1024, kMostAnnotations = 1024, kLongestPath = 2048, kLongestAnnotation = 16384;
constexpr uint16_t kTextAnnotation = 1;

constexpr uint32_t kMacOS = 0x8101, kIOS = 0x8102;
constexpr uint32_t kSoftware = 5, kSoftSignal = 0x10003, kAbortSignal = 6;
// Crashpad's own: 'CPsx' for a dump that the program asked for, and 'CPnx' for an uncaught NSException.
constexpr uint32_t kRequested = 0x43507378, kUncaught = 0x43506e78;

uint32_t fieldAt(Bytes bytes, uint64_t offset) { return tryLoad<uint32_t>(bytes, offset).value_or(0); }

// A size and then an offset. It gives as much as the file has.
Bytes locatedAt(Bytes file, Bytes holder, uint64_t offset) {
  return clamp(file, fieldAt(holder, offset + 4), fieldAt(holder, offset));
}

// The entries of 12 bytes: a type, and where the stream is.
Bytes directoryOf(Bytes file) {
  return clamp(file, fieldAt(file, 12), uint64_t{12} * std::min(fieldAt(file, 8), kMostStreams));
}

Bytes streamOf(Bytes file, uint32_t type) {
  const Bytes directory = directoryOf(file);
  for (size_t at = 0; at + 12 <= directory.size(); at += 12) {
    if (fieldAt(directory, at) == type) return locatedAt(file, directory, at + 4);
  }
  return {};
}

// A count, and then the items. Breakpad may pad the count to 8 bytes.
std::vector<Bytes> itemsOf(Bytes list, uint64_t stride, uint64_t most) {
  const uint64_t count = fieldAt(list, 0);
  Cursor cursor(list, list.size() == 8 + (count * stride) ? 8 : 4);
  std::vector<Bytes> items;
  for (std::optional<Bytes> item; items.size() < std::min(count, most) && (item = cursor.take(stride));)
    items.push_back(*item);
  return items;
}

// A length in bytes, and then the text.
Bytes stringAt(Bytes file, uint64_t offset, uint32_t longest) {
  return offset != 0 ? clamp(file, offset + 4, std::min(fieldAt(file, offset), longest)) : Bytes();
}

std::optional<Cpu> cpuOf(uint16_t architecture) {
  switch (architecture) {
  case 0: return Cpu::I386;
  case 5: return Cpu::Armv7;
  case 9: return Cpu::X86_64;
  case 12:
  case 0x8003: return Cpu::Arm64;
  default: return std::nullopt;
  }
}

// After "RSDS", as a GUID, whose first three fields are little-endian.
Uuid uuidOf(Bytes codeView) {
  Uuid uuid;
  const auto guid = slice(codeView, 4, uuid.bytes.size());
  if (!guid || !asText(codeView).starts_with("RSDS")) return uuid;
  constexpr std::array<size_t, 16> kOrder{3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
  std::ranges::transform(kOrder, uuid.bytes.begin(), [&](size_t index) { return (*guid)[index]; });
  return uuid;
}

void readModules(Bytes file, Minidump& dump) {
  for (const Bytes module : itemsOf(streamOf(file, kModulesStream), kModuleSize, kMostModules)) {
    dump.modules.push_back({fromUtf16(asText(stringAt(file, fieldAt(module, 20), kLongestPath))),
                            {Address(load<uint64_t>(module)), fieldAt(module, 8)},
                            uuidOf(locatedAt(file, module, 76))});
  }
}

void addRange(Bytes file, Bytes range, Minidump& dump) {
  const Bytes bytes = locatedAt(file, range, 8);
  dump.isDamaged |= bytes.size() != fieldAt(range, 8);
  if (fieldAt(range, 12) != 0) dump.memory.push_back({Address(load<uint64_t>(range)), bytes});
}

// A count and an offset, and then ranges whose bytes follow each other from there.
void readMemory64(Bytes file, Minidump& dump) {
  const Bytes list = streamOf(file, kMemory64Stream);
  Bytes rest = clamp(file, tryLoad<uint64_t>(list, 8).value_or(0));
  const uint64_t count = std::min<uint64_t>(tryLoad<uint64_t>(list).value_or(0), kMostRanges);
  for (uint64_t at = kRangeSize; at <= count * kRangeSize && at + kRangeSize <= list.size(); at += kRangeSize) {
    const auto size = load<uint64_t>(list, at + 8);
    dump.isDamaged |= size > rest.size();
    dump.memory.push_back({Address(load<uint64_t>(list, at)), clamp(rest, 0, size)});
    rest = clamp(rest, size);
  }
}

// A stack is listed twice. Ranges that share the file's bytes could make a small file a vast process.
void settleMemory(Bytes file, Minidump& dump) {
  std::ranges::sort(dump.memory, {}, &SavedRange::start);
  Address end;
  uint64_t left = file.size();
  for (SavedRange& range : dump.memory) {
    const uint64_t shared = range.start < end ? end - range.start : 0;
    const Bytes own = clamp(clamp(range.bytes, 0, ~range.start.value()), shared);
    dump.isDamaged |= own.size() > left;
    range = {range.start + shared, clamp(own, 0, left)};
    left -= range.bytes.size();
    if (!range.bytes.empty()) end = range.start + range.bytes.size();
  }
  std::erase_if(dump.memory, [](const SavedRange& range) { return range.bytes.empty(); });
}

MachException exceptionOf(Bytes stream, size_t thread) {
  MachException exception{fieldAt(stream, 8), fieldAt(stream, 12), load<uint64_t>(stream, 24), 0, thread};
  // Crashpad gives the exception that led to an EXC_CRASH, and then that one's own code, which holds the signal.
  if (fieldAt(stream, 32) >= 2 && fieldAt(stream, 40) == MachException::kCrash)
    exception.signal = fieldAt(stream, 48) >> 24;
  if (exception.type == kSoftSignal) return {0, 0, exception.address, exception.code, thread};
  // Breakpad's codes for abort() and for an uncaught NSException.
  const bool isAbort = exception.type == kSoftware && (exception.code == 0x10002 || exception.code == 0xdeadc0de);
  if (isAbort || exception.type == kUncaught) return {0, 0, {}, kAbortSignal, thread};
  return exception;
}

void readThreads(Bytes file, Minidump& dump) {
  const Bytes stopped = streamOf(file, kExceptionStream);
  const bool hasCrashed = stopped.size() >= kExceptionSize && fieldAt(stopped, 8) != kRequested;
  std::optional<size_t> crashed;
  for (const Bytes thread : itemsOf(streamOf(file, kThreadsStream), kThreadSize, kMostThreads)) {
    if (!crashed && fieldAt(thread, 0) == fieldAt(stopped, 0)) crashed = dump.contexts.size();
    dump.contexts.push_back(locatedAt(file, thread, 40));
    addRange(file, thread.subspan(24), dump);
  }
  if (!hasCrashed) return;
  dump.exception = exceptionOf(stopped, crashed.value_or(dump.contexts.size()));
  if (!crashed) dump.contexts.emplace_back();
  if (const Bytes context = locatedAt(file, stopped, 160); !context.empty())
    dump.contexts[dump.exception->thread] = context;
}

// Part of such a list would give a wrong answer. A count that its stream has no room for is only damage.
OrError<void> checkLimit(Bytes list, size_t stride, size_t most, std::string_view items) {
  if (fieldAt(list, 0) <= most || list.size() / stride <= most) return {};
  return Error::badInput("is a minidump with over the {} {} that one may have", most, items);
}

bool hasCutStream(Bytes file) {
  const Bytes directory = directoryOf(file);
  for (size_t at = 0; at < directory.size(); at += 12) {
    if (locatedAt(file, directory, at + 4).size() != fieldAt(directory, at + 4)) return true;
  }
  return false;
}

class AnnotationReader {
public:
  explicit AnnotationReader(Bytes file) : file_(file) {}

  Annotations run() {
    // After a version and two UUIDs: the process's dictionary, and the modules'.
    const Bytes info = streamOf(file_, kCrashpadInfoStream);
    for (const Bytes link : itemsOf(locatedAt(file_, info, 44), 12, kMostModules))
      readModule(locatedAt(file_, link, 4));
    readDictionary(locatedAt(file_, info, 36));
    readMacCrashInfo(streamOf(file_, kMacCrashInfoStream));
    return std::move(found_);
  }

private:
  std::string textOf(Bytes holder, size_t offset) const {
    return std::string(textAt(stringAt(file_, fieldAt(holder, offset), kLongestAnnotation)));
  }
  std::vector<Bytes> listed(Bytes list, size_t stride) {
    std::vector<Bytes> items = itemsOf(list, stride, left_);
    left_ -= items.size();
    return items;
  }

  void readDictionary(Bytes list) {
    for (const Bytes entry : listed(list, 8)) found_.emplace_back(textOf(entry, 0), textOf(entry, 4));
  }

  // After a version: the messages of __crash_info, a dictionary, and typed annotations.
  void readModule(Bytes module) {
    for (const Bytes message : listed(locatedAt(file_, module, 4), 4)) found_.emplace_back("", textOf(message, 0));
    readDictionary(locatedAt(file_, module, 12));
    for (const Bytes typed : listed(locatedAt(file_, module, 20), 12)) {
      if (load<uint16_t>(typed, 4) == kTextAnnotation) found_.emplace_back(textOf(typed, 0), textOf(typed, 8));
    }
  }

  // Each record ends in five strings: the image's path, message, signature, backtrace and message2.
  void readMacCrashInfo(Bytes stream) {
    constexpr uint32_t kMostRecords = 20;
    for (uint64_t index = 0; index < std::min(fieldAt(stream, 4), kMostRecords); ++index) {
      Cursor strings(locatedAt(file_, stream, 12 + (8 * index)), fieldAt(stream, 8));
      for (const bool isMessage : {false, true, false, false, true}) {
        const std::string_view text = strings.cString().value_or("");
        if (isMessage && !text.empty()) found_.emplace_back("", text.substr(0, kLongestAnnotation));
      }
    }
  }

  Bytes file_;
  size_t left_ = kMostAnnotations;
  Annotations found_;
};

}  // namespace

bool hasMagic(Bytes start) { return asText(start).starts_with("MDMP\x93\xa7"); }

OrError<Minidump> parse(Bytes file) {
  const Bytes system = streamOf(file, kSystemStream);
  if (file.size() < kHeaderSize || system.size() < 24)
    return Error::badInput("is a minidump that is cut short or damaged: it does not say what system it is from");
  const uint32_t platform = fieldAt(system, 20);
  if (platform != kMacOS && platform != kIOS)
    return Error::badInput("is a minidump from {}, and not from macOS or iOS",
                           platform < 0x8000 ? "Windows" : "Linux or another system");
  const auto cpu = cpuOf(load<uint16_t>(system));
  if (!cpu) return Error::badInput("is a minidump for a CPU that has no Objective-C 2 runtime");
  TRY(checkLimit(streamOf(file, kThreadsStream), kThreadSize, kMostThreads, "threads"));
  TRY(checkLimit(streamOf(file, kModulesStream), kModuleSize, kMostModules, "images"));
  for (const uint32_t type : {kMemoryStream, kMemory64Stream})
    TRY(checkLimit(streamOf(file, type), kRangeSize, kMostRanges, "ranges of memory"));

  Minidump dump;
  const bool isIntel = cpu == Cpu::X86_64 || cpu == Cpu::I386;
  dump.variant = {*cpu, Platform::MacOS};
  if (platform == kIOS) dump.variant.platform = isIntel ? Platform::Simulator : Platform::IOS;
  dump.isDamaged = hasCutStream(file);
  readModules(file, dump);
  readThreads(file, dump);
  for (const Bytes range : itemsOf(streamOf(file, kMemoryStream), kRangeSize, kMostRanges)) addRange(file, range, dump);
  readMemory64(file, dump);
  settleMemory(file, dump);
  return dump;
}

// Both of arm64's forms have x0 to x30, sp and pc from byte 8 on, as the kernel orders them.
std::optional<uint64_t> contextRegister(Bytes context, Cpu cpu, std::string_view name) {
  constexpr auto kIntel = std::to_array<std::string_view>({"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8",
                                                           "r9", "r10", "r11", "r12", "r13", "r14", "r15", "rip"});
  const bool isIntel = cpu == Cpu::X86_64;
  const std::span<const std::string_view> names = isIntel ? kIntel : generalRegisters(cpu);
  const auto found = std::ranges::find(names, canonicalRegister(cpu, name));
  if (found == names.end() || *found == "cpsr") return std::nullopt;
  return tryLoad<uint64_t>(context, (isIntel ? 120 : 8) + (8 * static_cast<uint64_t>(found - names.begin())));
}

Annotations annotations(Bytes file) { return AnnotationReader(file).run(); }

}  // namespace objc_isa::minidump
