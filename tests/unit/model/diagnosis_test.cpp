// Which load faulted, and what that means, from reports. The registers are those of objc4's messengers.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

constexpr Word kReceiver = 0x600003a04560;
constexpr Word kClassWord = 0x5a3b8e07c810;
constexpr Word kBucket = 0x7ead00001230;

struct Fault {
  std::string symbol;  // In libobjc.
  Word offset = 0;
  std::optional<Word> address;  // Or else it is a general-protection fault, or a failed authentication.
  Registers registers;
  std::string fields;
  std::string instruction = {};  // NOLINT(readability-redundant-member-init): lets a row leave it out.
};

void expectDiagnoses(const std::string& cpu, const std::vector<Fault>& faults) {
  for (const Fault& fault : faults) {
    std::string state;
    for (const auto& [name, value] : fault.registers) state += fmt::format(R"("{}":{{"value":{}}},)", name, value);
    const char* addressless = cpu == "X86-64" ? "EXC_I386_GPFLT" : "EXC_ARM_PAC_FAIL";
    const std::string report = fmt::format(
        R"({{"cpuType":"{}","instructionByteStream":{{"atPC":"{}"}},"faultingThread":0,)"
        R"("exception":{{"type":"EXC_BAD_ACCESS","signal":"SIGSEGV","subtype":"{}"}},"threads":[{{"threadState":)"
        R"({{{}"flavor":""}},"frames":[{{"imageIndex":0,"imageOffset":9000,"symbol":"{}","symbolLocation":{}}}]}}],)"
        R"("usedImages":[{{"name":"libobjc.A.dylib","base":6442450944,"size":65536}}]}})",
        cpu, fault.instruction, fault.address ? "KERN_INVALID_ADDRESS at " + hex(*fault.address) : addressless, state,
        fault.symbol, fault.offset);
    SCOPED_TRACE(report);
    expectAnswer(nullptr, "crash -", report, fault.fields);
  }
}

const char* const kSend = "objc_msgSend";

TEST(FaultingLoad, ByTheRegisterThatAddsUpOnArm) {
  const std::string freed = "cause=freed-object; confidence=likely; load=class; class_word=" + hex(kClassWord);
  expectDiagnoses(
      "ARM-64",
      {
          {kSend, 8, kReceiver, {{"x0", kReceiver}}, "cause=bad-pointer; confidence=likely; load=isa"},
          {kSend, 32, kClassWord + 0x10, {{"x0", kReceiver}, {"x16", kClassWord}}, freed},
          {kSend, 16, kClassWord + 0x10, {{"x0", kReceiver}, {"x9", kClassWord}}, freed},
          // A failed authentication marks the top of the address.
          {kSend, 32, (kClassWord + 0x10) | (Word{1} << 53), {{"x0", kReceiver}, {"x16", kClassWord}}, freed},
          {"objc_retain", 16, kClassWord + 0x20, {{"x0", kReceiver}, {"x17", kClassWord}}, freed + "; evidence~bits"},
          {"objc_opt_class", 20, kClassWord + 0x1f, {{"x0", kReceiver}, {"x8", kClassWord}}, freed + "; evidence~0x1f"},
          {kSend,
           52,
           kBucket,
           {{"x0", kReceiver}, {"x13", kBucket}, {"x16", kClassWord}},
           "cause=freed-object; confidence=possible; load=bucket; class_word=" + hex(kClassWord)},
          {kSend,
           52,
           kBucket,
           {{"x0", kReceiver}, {"x13", kBucket}, {"x14", kClassWord | 1}, {"x16", kClassWord}},
           "cause=corrupt-cache; load=bucket; isa_word=" + hex(kClassWord | 1)},
          // objc4-680 keeps the class in x9.
          {kSend,
           28,
           kBucket,
           {{"x0", kReceiver}, {"x12", kBucket}, {"x13", kClassWord | 1}, {"x9", kClassWord}, {"x16", 8}},
           "load=bucket; class_word=" + hex(kClassWord)},
          {kSend, 32, 0x7770, {{"x0", kReceiver}, {"x16", kClassWord}}, "load=class-or-bucket; class_word!~0x"},
      });
}

TEST(FaultingLoad, TheIsaIsTheRegisterThatMasksDownToTheClass) {
  constexpr Word kOnDevice = 0x1a2b3c4d0;
  const auto with = [](Word cls, Word x14, Word x13, const std::string& isa) {
    return Fault{
        kSend, 32, cls + 0x10, {{"x0", kReceiver}, {"x16", cls}, {"x14", x14}, {"x13", x13}}, "isa_word" + isa};
  };
  expectDiagnoses("ARM-64", {
                                with(kClassWord, kClassWord | 5, kClassWord | 3, "=" + hex(kClassWord | 5)),
                                with(kClassWord, kClassWord, kClassWord | 3, "=" + hex(kClassWord | 3)),
                                with(kClassWord, kClassWord + 8, 0x70, "!~0x"),
                                with(kOnDevice, kOnDevice | (Word{0x5} << 36), 0x70, "=0x51a2b3c4d0"),
                                with(0, 1, 0, "=0x0"),
                            });
}

TEST(FaultingLoad, ByTheInstruction) {
  const Registers registers{{"x0", kReceiver}, {"x5", kClassWord}, {"x13", kBucket}, {"x16", kClassWord}};
  const Registers twins{{"x0", kReceiver}, {"x5", kReceiver}};
  const std::string ldrX10X5Plus16 = "qghA+Q==";
  const std::string ldrX10X5Plus48 = "qhhA+Q==";
  const std::string ldrX10X5 = "qgBA+Q==";
  const std::string ldpX17X9X13PostMinus16 = "sSX/qA==";
  expectDiagnoses(
      "ARM-64", {
                    {kSend, 4, kClassWord + 16, registers, "load=class; evidence~register:x5", ldrX10X5Plus16},
                    {kSend, 4, kBucket, registers, "load=bucket", ldpX17X9X13PostMinus16},
                    // The fault is not this instruction's.
                    {kSend, 4, kBucket, registers, "load=bucket", ldrX10X5Plus16},
                    {kSend, 4, kClassWord + 48, registers, "load=class-or-bucket", ldrX10X5Plus48},
                    {kSend, 4, kClassWord, registers, "load=class-or-bucket", ldrX10X5},
                    {kSend, 4, kReceiver + 16, twins, "load=class-or-bucket", ldrX10X5Plus16},
                    {kSend, 56, {}, registers, "load=bucket; evidence~failed authentication", ldrX10X5Plus16},
                    {"", 4, kBucket, {{"x0", kReceiver}, {"x13", kBucket}}, "cause=unknown", ldpX17X9X13PostMinus16},
                    {"", 4, kClassWord + 16, {{"x0", kReceiver}, {"x5", kClassWord}}, "cause=unknown", ldrX10X5Plus16},
                });
}

TEST(FaultingLoad, WithoutASymbolOnlyTheMessengersShapeShowsABucket) {
  const Registers bare{{"x0", kReceiver}, {"x13", kBucket}, {"x16", kClassWord}};
  Registers shaped = bare;
  shaped["x15"] = kClassWord;
  expectDiagnoses("ARM-64", {
                                {"", 0, kBucket, bare, "cause=unknown"},
                                {"", 0, kBucket, shaped, "load=bucket"},
                                {"", 0, kReceiver, bare, "cause=bad-pointer; confidence=possible"},
                                {"", 0, kClassWord + 0x20, {{"x0", kReceiver}, {"x17", kClassWord}}, "load=class"},
                                {"", 0, kClassWord + 0x10, {{"x0", kReceiver}, {"x17", kClassWord}}, "cause=unknown"},
                                {"", 0, {}, bare, "cause=unknown"},
                            });
}

TEST(FaultingLoad, ByTheOffsetAlone) {
  const std::string bySymbol = "cause=freed-object; confidence=possible; class_word!~0x; receiver!~0x";
  const std::string guess = "load=class; confidence=possible; evidence~offset alone; class_word=" + hex(kClassWord);
  expectDiagnoses("ARM-64", {
                                {kSend, 16, kClassWord + 0x10, {}, guess},
                                {kSend, 20, kClassWord + 0x10, {}, guess},
                                {kSend, 32, kClassWord + 0x10, {}, guess},
                                {"objc_release", 16, kClassWord + 0x20, {}, guess},
                                {kSend, 8, kReceiver, {}, "load=isa; receiver=" + hex(kReceiver)},
                                {kSend, 8, kClassWord, {{"x0", kReceiver}}, "load=class-or-bucket"},
                                {kSend, 24, kClassWord + 0x10, {}, bySymbol},
                                {kSend, 32, kClassWord + 0x14, {}, bySymbol},
                                {kSend, 32, 8, {}, "cause=bad-pointer; confidence=possible"},
                                {"objc_opt_class", 16, kClassWord + 0x20, {}, bySymbol},
                            });
  expectDiagnoses("X86-64", {{kSend, 29, kClassWord + 0x18, {}, guess},
                             {kSend, 32, kClassWord + 0x10, {}, bySymbol},
                             {kSend, 8, kReceiver, {}, bySymbol}});
}

TEST(FaultingLoad, ByWhereAuthenticationFailed) {
  const Registers registers{{"x0", kReceiver}, {"x16", kClassWord}};
  expectDiagnoses("ARM-64", {
                                {kSend, 32, {}, registers, "cause=freed-object; load=class"},
                                {kSend, 36, {}, registers, "cause=corrupt-cache; load=bucket"},
                                {"objc_retain", 16, {}, registers, "load=class-or-bucket"},
                            });
}

TEST(FaultingLoad, OnIntel) {
  constexpr Word kWild = 0x4000a3b8e07c810;
  const std::string cls = "; class_word=" + hex(kClassWord);
  expectDiagnoses(
      "X86-64",
      {
          {kSend, 29, kClassWord + 0x18, {{"rdi", kReceiver}, {"r10", kClassWord}}, "load=class" + cls},
          {kSend, 41, kBucket, {{"rdi", kReceiver}, {"r10", kClassWord}, {"r11", kBucket}}, "load=bucket" + cls},
          {kSend, 41, kBucket, {{"rdi", kReceiver}, {"r11", kClassWord}, {"r10", kBucket}}, "load=bucket" + cls},
          {"objc_msgSend_stret", 23, kReceiver, {{"rdi", 0x7ff7b000}, {"rsi", kReceiver}}, "load=isa"},
          // No signature explains a difference in the high bits.
          {kSend, 23, kReceiver & 0xffffffffff, {{"rdi", kReceiver}, {"r10", 8}}, "load=class-or-bucket"},
          {kSend, 23, {}, {{"rdi", kWild}}, "cause=bad-pointer; load=isa"},
          {kSend, 29, {}, {{"rdi", kReceiver}, {"r10", kWild}}, "load=class; class_word=" + hex(kWild)},
          {kSend, 41, {}, {{"rdi", kReceiver}, {"r10", kClassWord}, {"r11", kWild}}, "load=bucket" + cls},
          {kSend, 29, {}, {{"rdi", kReceiver}, {"rsi", kClassWord}, {"r10", kWild}, {"r11", kClassWord}}, "load=class"},
          {kSend, 29, {}, {{"rdi", kReceiver}, {"r10", kWild}, {"r11", kClassWord + 4}}, "load=class"},
          {kSend, 29, {}, {{"rdi", kReceiver}, {"r10", kWild}, {"r11", 0xfff0}}, "load=class"},
          {"objc_release", 20, {}, {{"rdi", kReceiver}, {"r10", kWild}}, "load=class-or-bucket"},
          {"", 0, {}, {{"rdi", kWild}}, "cause=unknown"},
      });
}

TEST(Diagnosis, AReceiverThatIsNoHeapBlockIsABadPointer) {
  const auto sent = [](const char* symbol, Word receiver, const std::string& fields) {
    return Fault{symbol, 32, kClassWord + 0x10, {{"x0", receiver}, {"x16", kClassWord}, {"sp", 0x16f000000}}, fields};
  };
  expectDiagnoses("ARM-64", {
                                sent(kSend, kReceiver + 8, "cause=bad-pointer; confidence=possible"),
                                sent(kSend, 0x16f000100, "cause=bad-pointer; confidence=possible"),
                                sent(kSend, 0x16f008000, "cause=freed-object"),
                                sent(kSend, 0x8000000000001510, "cause=bad-pointer; verdict~tagged"),
                                sent("objc_msgSendSuper2", kReceiver, "cause=unknown; receiver=" + hex(kReceiver)),
                                // That is the objc_super, and not yet the receiver.
                                sent("objc_msgSendSuper2", 0x16f000100, "cause=unknown; receiver!~0x"),
                            });
}

struct Stack {
  std::string exception;
  std::vector<std::string> frames;  // "IMAGE SYMBOL"
  std::string fields;
  std::string before = {};  // NOLINT(readability-redundant-member-init): lets a row leave it out.
};

void expectDiagnoses(const std::vector<Stack>& stacks) {
  for (const Stack& stack : stacks) {
    std::string report = "Code Type: ARM-64 (Native)\nException Type: " + stack.exception + "\n\n" + stack.before;
    report += "\n\nThread 0 Crashed:\n";
    for (size_t index = 0; index < stack.frames.size(); ++index) {
      const std::string& frame = stack.frames[index];
      const size_t space = frame.find(' ');
      report += fmt::format("{}   {}  \t{:#018x}{} + 24\n", index, frame.substr(0, space), 0x190000000 + (index << 8),
                            frame.substr(space));
    }
    SCOPED_TRACE(report);
    expectAnswer(nullptr, "crash -", report + "\n", stack.fields);
  }
}

const char* const kAbort = "EXC_CRASH (SIGABRT)";
const char* const kBadAccess =
    "EXC_BAD_ACCESS (SIGSEGV)\nException Subtype: KERN_INVALID_ADDRESS at 0x0000000000000020";
const char* const kKill = "libsystem_kernel.dylib __pthread_kill";
const char* const kFatal = "libobjc.A.dylib _objc_fatal(char const*, ...)";
const char* const kCaller = "Notes -[Importer run]";

TEST(Diagnosis, AStackImpliesTheMessageThatAReportLacks) {
  expectDiagnoses({
      {kAbort,
       {kKill, kFatal, "libobjc.A.dylib lookUpImpOrForward", kCaller},
       "cause=unknown-class; confidence=likely"},
      {kAbort, {kKill, kFatal, "libobjc.A.dylib weak_register_no_lock", kCaller}, "cause=freed-object; verdict~dying"},
      {kAbort, {kKill, kFatal, "libobjc.A.dylib class_addIvar", kCaller}, "cause=unknown"},
      {kAbort, {kKill, "libobjc.A.dylib lookUpImpOrForward", kCaller}, "cause=unknown"},
      {kAbort, {kKill, "libobjc.A.dylib objc_defaultForwardHandler", kCaller}, "cause=unrecognized-selector"},
      {kAbort,
       {kKill, "CoreFoundation -[NSObject(NSObject) doesNotRecognizeSelector:]", kCaller},
       "cause=unrecognized-selector; confidence=likely; evidence~Importer"},
      {kBadAccess, {"libobjc.A.dylib cache_t::bad_cache", kCaller}, "cause=corrupt-cache; confidence=possible"},
      {kBadAccess, {kCaller, "CoreFoundation doesNotRecognizeSelector"}, "cause=not-objc"},
  });
}

TEST(Diagnosis, AMessageThatWasSurvivedDoesNotExplainALaterFault) {
  const std::string lead = "Application Specific Information:\n";
  const std::string unrecognized = lead + "+[Son speak]: unrecognized selector sent to class 0x102a619f0";
  expectDiagnoses({
      {kAbort, {kKill, kCaller}, "confidence=certain; verdict~+speak; receiver=0x102a619f0", unrecognized},
      {kBadAccess, {kCaller}, "cause=not-objc", unrecognized},
      {"EXC_CRASH (SIGKILL)", {kCaller}, "cause=not-objc; confidence=certain", unrecognized},
      {kBadAccess, {kCaller}, "cause=freed-object", lead + "-[Son speak]: message sent to deallocated instance 0x6000"},
      {kAbort,
       {kKill, kCaller},
       "cause=corrupt-pool; verdict~popped",
       lead + "Invalid or prematurely-freed autorelease pool 0x7000."},
      {kAbort, {kKill, kCaller}, "verdict~pool damaged", lead + "autorelease pool page 0x7000 corrupted"},
  });
}

TEST(Diagnosis, DeepInTheRuntimeOnlyTheStackSpeaks) {
  const std::string possiblyFreed = "cause=freed-object; confidence=possible";
  expectDiagnoses({
      {kBadAccess, {"libobjc.A.dylib AutoreleasePoolPage::releaseUntil(objc_object**)", kCaller}, possiblyFreed},
      {kBadAccess, {"libobjc.A.dylib (anonymous namespace)::AutoreleasePoolPage::pop(void*)", kCaller}, possiblyFreed},
      {kBadAccess, {"libobjc.A.dylib realizeClass", "libobjc.A.dylib _objc_msgSend_uncached", kCaller}, possiblyFreed},
      {kBadAccess, {"libobjc.A.dylib _objc_msgSend_uncached", kCaller}, possiblyFreed},
      {kBadAccess, {"libobjc.A.dylib class_addIvar", kCaller}, "cause=unknown"},
      {"EXC_BREAKPOINT (SIGTRAP)", {"CoreFoundation ___forwarding___", kCaller}, possiblyFreed},
      {kBadAccess, {"CoreFoundation CFRelease", kCaller}, "next~over-release"},
      {kBadAccess, {"libswiftCore.dylib swift_retain", kCaller}, "next~over-release"},
      {kBadAccess, {"libswiftCore.dylib swift_getWitnessTable", kCaller}, "next!~over-release"},
      {kAbort, {kKill, "libc++abi.dylib __cxa_throw", kCaller}, "cause=not-objc; verdict~C++"},
      {kAbort, {kKill, "libc++abi.dylib __cxa_throw", "libobjc.A.dylib objc_exception_throw"}, "cause=unknown"},
      {kAbort, {kKill, "libsystem_c.dylib abort"}, "cause=unknown"},
  });
}

TEST(Diagnosis, AClassWordCanBearTheMarkOfFree) {
  const auto marked = [](Word cls, const std::string& mark) {
    return Fault{kSend, 32, cls + 0x10, {{"x0", kReceiver}, {"x16", cls}}, "cause=freed-object; evidence~" + mark};
  };
  expectDiagnoses("ARM-64", {marked(0x555555555550, "over freed memory"), marked(0x5dddddddddd8, "given back")});
}

TEST(Diagnosis, AReceiverThatNeverWasAnObject) {
  const auto sent = [](Word receiver, const std::string& verdict) {
    return Fault{kSend, 8, receiver, {{"x0", receiver}}, "cause=bad-pointer; verdict~" + verdict};
  };
  expectDiagnoses("ARM-64", {sent(0x5555555555555555, "0x55"), sent(0xaaaaaaaaaaaaaaaa, "0xaa"),
                             sent(0xa3a3a3a3a3a3a3a3, "already been popped"), sent(0xfff8, "small integer"),
                             sent(0x10000, "no readable memory"), sent(0x180000100, "constants of libobjc")});
}

}  // namespace
}  // namespace fake
