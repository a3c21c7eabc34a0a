#include "decoder/reports/messages.h"

#include <array>
#include <functional>

#include "decoder/reports/forms.h"
#include "decoder/reports/runtime_messages.h"

namespace objc_isa::crash {
namespace {

using MessageKind = FatalMessage::Kind;

constexpr size_t kLongestMethodName = 1024;
constexpr size_t kMaxDuplicates = 256;
// In a data abort's syndrome.
constexpr uint64_t kTagCheckStatus = 0x11;

// iOS leaves "%s" in place of a name that it counts as private.
std::string unlessRedacted(std::string_view name) {
  return std::string(has(name, "%") || name.starts_with('<') ? "" : name);
}

// "-[Class selector]: PHRASE 0x…"
std::optional<FatalMessage> findSend(std::string_view text, std::string_view phrase, MessageKind kind) {
  Scanner scanner(text);
  while (const auto before = scanner.seek(phrase)) {
    const std::string_view near =
        trimmed(before->substr(before->size() - std::min(before->size(), kLongestMethodName)));
    const size_t open = near.rfind('[');
    if (open == kNowhere || !(near.ends_with("]:") || near.ends_with(']'))) continue;
    FatalMessage message(kind);
    message.isClassMessage = open > 0 && near[open - 1] == '+';
    Scanner method(near.substr(open + 1, near.rfind(']') - open - 1));
    const std::string_view className = method.word();
    message.selector = unlessRedacted(method.word());
    if (!message.selector.empty()) message.className = unlessRedacted(className);
    if (scanner.take("instance") || scanner.take("class")) message.receiver = scanner.lastAddress();
    return message;
  }
  return std::nullopt;
}

std::string quotedAfter(std::string_view text, std::string_view phrase) {
  auto scanner = after(text, phrase);
  return std::string(scanner ? scanner->within(kLongestMethodName).seek("'").value_or("") : "");
}

// "LEAD 0x…" or "LEAD at 0x…", for the first lead that has one.
std::optional<uint64_t> addressAfter(std::string_view text, Phrases leads) {
  for (const std::string_view lead : leads) {
    for (Scanner scanner(text); scanner.seek(lead);) {
      scanner.take("at");
      if (const auto address = scanner.hex()) return address;
    }
  }
  return std::nullopt;
}

// From libobjc's prefix on, if it has one.
std::string_view lineWith(std::string_view text, std::string_view phrase) {
  const size_t at = findText(text, phrase);
  if (at == kNowhere) return {};
  const std::string_view line = Scanner(text.substr(text.rfind('\n', at) + 1)).line();
  return line.substr(has(line, "objc[") ? findText(line, "objc[") : 0);
}

// "FILE:LINE: Fatal error: TEXT", formerly "Fatal error: TEXT: file FILE, line LINE", or LLDB's stop reason. Other
// programs use these labels too, so the line must show that it is Swift's.
std::optional<FatalMessage> findSwiftFailure(std::string_view text) {
  for (const std::string_view label : {"Fatal error", "Precondition failed", "Assertion failed", "= Swift runtime"}) {
    std::string_view rest = text;
    for (std::string_view line; !(line = lineWith(rest, label)).empty();) {
      rest.remove_prefix(static_cast<size_t>(line.data() - rest.data()) + line.size());
      const bool isUnowned = has(line, "Attempted to read an unowned reference");
      if (!isUnowned && !hasAny(line, {".swift:", ".swift, line", "stop reason =", "found nil while"})) continue;
      FatalMessage message(isUnowned ? MessageKind::DeadUnowned : MessageKind::SwiftFailure);
      message.receiver = addressAfter(line, {"unowned reference but object"});
      message.line = after(line, "stop reason =").value_or(Scanner(line)).line();
      return message;
    }
  }
  return std::nullopt;
}

// The lines of cache_t::bad_cache.
FatalMessage readBadCache(std::string_view lines) {
  FatalMessage message(MessageKind::BadCache);
  message.receiver = addressAfter(lines, {"receiver"});
  message.cls = addressAfter(lines, {", isa"});
  message.selector = quotedAfter(lines, "selector '");
  message.className = quotedAfter(lines, "isa '");
  return message;
}

// "Class NAME is implemented in both PATH (0x…) and PATH (0x…). …" Older runtimes give no addresses.
void readDuplicates(std::string_view text, CrashRecord& record) {
  const auto imageIn = [](std::string_view path) {
    return std::string(fileName(trimmed(path.substr(0, path.find("(0x")))));
  };
  for (Scanner scanner(text); record.duplicates.size() < kMaxDuplicates;) {
    const auto before = scanner.seek("is implemented in both /");
    if (!before) return;
    Scanner paths = scanner.within(2 * kLongestMethodName);
    const auto first = paths.seek("and /");
    const std::string_view second = paths.rest().substr(0, std::min(paths.rest().find(". "), paths.rest().find(".\n")));
    const std::string_view name = trailing(trimmed(*before), std::not_fn(isBlank));
    if (first)
      record.duplicates.push_back(
          {std::string(name), imageIn(*first), imageIn(second.substr(0, second.find("objc[")))});
  }
}

struct NamedException {
  std::string_view name;
  uint32_t number;
  Exception exception;
};

// EXC_CRASH is whatever its signal is, so it comes last.
constexpr auto kExceptionNames = std::to_array<NamedException>({
    {"EXC_BAD_ACCESS", 1, Exception::BadAccess},
    {"EXC_ARM_MTE_TAG", 1, Exception::BadAccess},
    {"EXC_BREAKPOINT", 6, Exception::Trap},
    {"EXC_BAD_INSTRUCTION", 2, Exception::Trap},
    {"EXC_ARITHMETIC", 3, Exception::Trap},
    {"EXC_RESOURCE", 11, Exception::Killed},
    {"EXC_GUARD", 12, Exception::Killed},
    {"SIGABRT", 6, Exception::Abort},
    {"SIGSEGV", 11, Exception::BadAccess},
    {"SIGBUS", 10, Exception::BadAccess},
    {"SIGTRAP", 5, Exception::Trap},
    {"SIGILL", 4, Exception::Trap},
    {"SIGFPE", 8, Exception::Trap},
    {"SIGKILL", 9, Exception::Killed},
    {"SIGTERM", 15, Exception::Killed},
    {"SIGQUIT", 3, Exception::Killed},
    {"SIGPIPE", 13, Exception::Killed},
    {"EXC_CRASH", MachException::kCrash, Exception::Abort},
});

// The codes of EXC_BAD_ACCESS that are no kern_return_t.
constexpr uint64_t kGeneralProtectionFault = 13, kAuthenticationFailure = 0x105, kTagCheckFailure = 0x106;

std::optional<uint64_t> statedFaultAddress(std::string_view text) {
  if (const auto address = addressAfter(text, {"KERN_INVALID_ADDRESS", "KERN_PROTECTION_FAILURE", "address=", "at"}))
    return address;
  auto codes = after(text, "Codes:");
  return codes && codes->hex().value_or(0) != 0 && codes->take(",") ? codes->hex() : std::nullopt;
}

void readArmSyndrome(uint64_t syndrome, CrashRecord& record) {
  const uint64_t exceptionClass = (syndrome >> 26) & 0x3f;
  const uint64_t immediate = syndrome & 0xffff;
  const bool isBreak = exceptionClass == 0x3c;
  // Compilers follow a failed check with brk 0xc470 + the key. A debugger's breakpoint is brk 0.
  if (exceptionClass == 0x1c || (isBreak && (immediate & ~uint64_t{3}) == 0xc470)) {
    if (record.exception != Exception::Abort) record.exception = Exception::Authentication;
  } else if (exceptionClass == 0x20 || exceptionClass == 0x22 || exceptionClass == 0x24) {
    if (record.exception == Exception::Unstated) record.exception = Exception::BadAccess;
    if (record.exception == Exception::BadAccess && !record.faultAddress) {
      record.faultAddress = record.value("far");
      record.failedTagCheck |= exceptionClass == 0x24 && (syndrome & 0x3f) == kTagCheckStatus;
    }
  } else if (isBreak && immediate != 0 && record.exception == Exception::Unstated) {
    record.exception = Exception::Trap;
  }
}

void readIntelTrap(uint64_t trap, CrashRecord& record) {
  if (record.exception != Exception::Unstated && record.exception != Exception::BadAccess) return;
  if (trap == 6 && record.exception == Exception::Unstated) record.exception = Exception::Trap;
  if (trap == 13 && record.faultAddress.value_or(0) == 0) {
    record.exception = Exception::NonCanonical;
    record.faultAddress.reset();
  } else if (trap == 14) {
    record.exception = Exception::BadAccess;
    if (!record.faultAddress) record.faultAddress = record.value("faultvaddr");
  }
}

}  // namespace

std::optional<FatalMessage> findFatalMessage(std::string_view text) {
  if (const auto lines = after(text, "Method cache corrupted.")) return readBadCache(lines->within(2048).rest());
  if (const auto cls = addressAfter(text, {"Attempt to use unknown class"})) {
    FatalMessage message(MessageKind::UnknownClass);
    message.cls = cls;
    return message;
  }
  if (auto scanner = after(text, "annot form weak reference to instance (")) {
    FatalMessage message(MessageKind::WeakRefused);
    message.hasOldWording = after(text, "cannot form weak reference").has_value();
    message.receiver = scanner->hex();
    const std::string_view name = scanner->take(") of class") ? scanner->word() : "";
    message.className = name.substr(0, name.size() - (name.ends_with('.') ? 1 : 0));
    return message;
  }
  if (auto zombie = findSend(text, "message sent to deallocated", MessageKind::Zombie)) return zombie;
  if (auto send = findSend(text, "unrecognized selector sent to", MessageKind::UnrecognizedSelector)) return send;
  return findSwiftFailure(text);
}

void readMessages(std::string_view text, CrashRecord& record) {
  if (trimmed(text).empty()) return;
  if (record.message.empty()) record.message = trimmed(text);
  if (!record.fatal) record.fatal = findFatalMessage(text);
  if (const RuntimeMessage* listed = record.fatal ? nullptr : findRuntimeMessage(text))
    record.fatal.emplace(MessageKind::Listed, listed);
  if (record.fatal && record.fatal->line.empty())
    record.fatal->line =
        lineWith(text, record.fatal->listed != nullptr ? record.fatal->listed->phrase : "form weak reference");
  if (auto name = after(text, "selector name:"); name && record.selector.empty()) record.selector = name->word();
  record.isForkChild |= afterAny(text, {"child side of fork", "multi-threaded process forked"}).has_value();
  if (record.duplicates.empty()) readDuplicates(text, record);
}

void readUncaughtException(std::string_view name, std::string_view reason, CrashRecord& record) {
  record.exception = Exception::Abort;
  readMessages(fmt::format("uncaught exception '{}', reason: '{}'", name, reason), record);
}

void readMachException(const MachException& codes, CrashRecord& record) {
  const auto named = std::ranges::find_if(kExceptionNames, [&](const NamedException& row) {
    return row.number == (row.name.starts_with("SIG") ? codes.signal : codes.type);
  });
  if (named == kExceptionNames.end() || record.exception != Exception::Unstated) return;
  record.exception = named->exception;
  if (record.exception != Exception::BadAccess) return;
  if (codes.code == kGeneralProtectionFault) record.exception = Exception::NonCanonical;
  if (codes.code == kAuthenticationFailure) record.exception = Exception::Authentication;
  record.failedTagCheck = codes.code == kTagCheckFailure;
  if (record.exception == Exception::BadAccess) record.faultAddress = codes.address;
}

std::optional<uint64_t> faultAddressInWords(std::string_view text) {
  const auto address =
      addressAfter(text, {"dereference garbage pointer", "Crash address:", "si_addr:", "KERN_INVALID_ADDRESS",
                          "KERN_PROTECTION_FAILURE", "SEGV on unknown address"});
  return !address && after(text, "Attempted to dereference null pointer") ? 0 : address;
}

void readException(std::string_view text, CrashRecord& record) {
  const auto named = std::ranges::find_if(kExceptionNames, [&](const auto& row) { return has(text, row.name); });
  if (named == kExceptionNames.end() || record.exception != Exception::Unstated) return;
  record.exception = named->exception;
  if (hasAny(text, {"PAC_EXCEPTION", "EXC_ARM_PAC_FAIL"})) record.exception = Exception::Authentication;
  // The crash reporter's words, LLDB's, and the bare code, 0x106, as each prints it.
  record.failedTagCheck =
      hasAny(text, {"EXC_ARM_MTE_TAG", "MTE_FAIL", "GUARD_EXC_MTE_SYNC", "0x0000000000000106,", "(code=262,"});
  if (record.failedTagCheck) record.exception = Exception::BadAccess;
  if (record.exception != Exception::BadAccess) return;
  if (hasAny(text, {"EXC_I386_GPFLT", "0x000000000000000d,"})) {
    record.exception = Exception::NonCanonical;
    return;
  }
  record.faultAddress = statedFaultAddress(text);
  record.hasAuthenticationNote = after(text, "possible pointer authentication").has_value();
}

void readExceptionState(CrashRecord& record) {
  if (const auto syndrome = record.value("esr")) readArmSyndrome(*syndrome, record);
  if (const auto trap = record.value("trapno")) readIntelTrap(*trap, record);
}

}  // namespace objc_isa::crash
