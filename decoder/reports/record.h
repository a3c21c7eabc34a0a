// What a crash left behind, in one form whether it came from a report or from a thread.
// A report may be cut anywhere, so every part can be absent.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "decoder/arch/variant.h"
#include "decoder/macho/last_words.h"
#include "decoder/support/address.h"
#include "decoder/support/uuid.h"

namespace objc_isa::crash {

constexpr size_t kMaxFrames = 32;
constexpr size_t kMaxImages = 4096;
constexpr size_t kMaxRegisters = 128;
constexpr size_t kMostReports = 10000;  // In one file.
// The name of a frame that optimized Swift makes up, to say why it trapped.
constexpr std::string_view kSwiftTrapLead = "Swift runtime failure";
constexpr Range kArm64SharedRegion{Address(0x180000000), 0x180000000};

struct RuntimeMessage;

enum class Exception : uint8_t {
  Unstated,
  BadAccess,
  NonCanonical,    // x86's general-protection fault, which has no fault address.
  Authentication,  // The CPU or the code trapped on a bad signature.
  Trap,
  Abort,
  Killed,  // From outside: a watchdog, a resource limit, a signal.
};

struct Frame {
  std::string image;
  std::string symbol;
  std::optional<uint64_t> offset;  // From the symbol.
  Address address;
  std::optional<uint64_t> imageOffset;  // Where the report gives it.
  std::string source;                   // "Feed.swift:42"
};

struct ReportedImage {
  std::string name;
  Range text;
  Uuid uuid;
  std::optional<bool> isSystem;
};

struct Register {
  uint64_t value = 0;
  // What the crash reporter saw it point to.
  std::string selector;
  std::string symbol;
  std::string freedClass;  // Of the last object that was deallocated there.
};

// One of the last words of libobjc, CoreFoundation or Swift.
struct FatalMessage {
  enum class Kind : uint8_t {
    UnrecognizedSelector,
    Zombie,
    BadCache,
    UnknownClass,
    WeakRefused,
    DeadUnowned,
    SwiftFailure,
    Listed
  };

  explicit FatalMessage(Kind said, const RuntimeMessage* row = nullptr) : kind(said), listed(row) {}

  Kind kind;
  const RuntimeMessage* listed;  // For that kind alone.
  std::optional<uint64_t> receiver;
  std::optional<uint64_t> cls;
  std::string className;
  std::string selector;
  bool isClassMessage = false;
  bool hasOldWording = false;  // OS X 10.7's.
  std::string line;
};

// libobjc's warning that two images have a class of one name.
struct DuplicateClass {
  std::string name;
  std::string firstImage, secondImage;
};

struct CrashRecord {
  std::optional<Cpu> cpu;
  bool isDevice = false;
  std::optional<uint64_t> thread;

  Exception exception = Exception::Unstated;
  std::optional<uint64_t> faultAddress;
  bool hasAuthenticationNote = false;
  bool failedTagCheck = false;  // The memory is there, but its tag is not the pointer's.

  std::map<std::string, Register, std::less<>> registers;
  std::map<std::string, Register, std::less<>> lowHalves;  // Where the reporter kept no more of them.
  std::vector<uint8_t> instruction;                        // The bytes from pc on.
  std::vector<Frame> frames;
  std::vector<Frame> exceptionFrames;
  std::vector<ReportedImage> images;

  std::string selector;  // As the crash reporter named it.
  std::string message;   // The abort message or the exception's reason, for display.
  std::optional<FatalMessage> fatal;
  std::vector<DuplicateClass> duplicates;
  Annotations annotations;  // The program's own, in a minidump.

  bool isCutShort = false;
  bool isRuntimeAbort = false;  // The system says that libobjc ended the process.
  bool isForkChild = false;
  bool isStackOverflow = false;        // The reporter says so.
  bool isPaused = false;               // A debugger stopped the thread.
  bool hasSwallowedException = false;  // AppKit caught one earlier, and went on.
  bool hasHalvedAddresses = false;

  Cpu likelyCpu() const { return cpu.value_or(Cpu::Arm64); }
  unsigned wordSize() const { return Variant{likelyCpu()}.wordSize(); }
  bool isMemoryFault() const {
    return exception == Exception::BadAccess || exception == Exception::NonCanonical ||
           exception == Exception::Authentication;
  }
  bool mayBeHang() const { return exception == Exception::Killed || exception == Exception::Unstated; }
  bool isUncaught() const { return message.find("uncaught exception '") != std::string::npos; }

  const Register* find(std::string_view name) const {
    const auto found = registers.find(name);
    return found == registers.end() ? nullptr : &found->second;
  }
  std::optional<uint64_t> value(std::string_view name) const {
    const Register* found = find(name);
    return found != nullptr ? std::optional(found->value) : std::nullopt;
  }
  const ReportedImage* imageContaining(Address address) const {
    for (const ReportedImage& image : images) {
      if (image.text.contains(address)) return &image;
    }
    return nullptr;
  }
};

// "objc_object::release" for _ZN11objc_object7releaseEv. Any other symbol comes back as it is.
std::string withoutMangling(std::string symbol);

}  // namespace objc_isa::crash
