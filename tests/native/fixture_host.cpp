// A real process for LLDB to debug. It maps an x86_64 core at its addresses, stands in for
// objc_msgSend, whose code the fixtures lack, and changes the core's memory as it runs.
//
//   fixture-host CORE MESSENGER RECEIVER SELECTOR IMP NEW_ISA
#include <sys/mman.h>

#include <array>

#include "decoder/support/bit_field.h"
#include "decoder/support/number.h"
#include "runtime-model/process/sources/formats.h"

extern "C" {

struct Controller {
  void* view;
};

void* mainView = nullptr;
// Defined below, and so without debug information.
extern void* undescribedView;

// Where the stand-in messenger jumps.
void* nextImplementation = nullptr;

__attribute__((noinline)) void anotherMethod() { asm volatile(""); }
__attribute__((noinline)) void method(Controller* self) { asm volatile("" ::"r"(self)); }

// The test stops at the label.
void sendMessage(void* receiver, void* selector, void* messenger);
asm(R"(
  .text
  .globl sendMessage, callSite
sendMessage:
  push %rbp
callSite:
  call *%rdx
  pop %rbp
  ret

  .data
  .globl undescribedView
  .type undescribedView, @object
undescribedView:
  .quad 0
  .text
)");
}

namespace {

using namespace objc_isa;

// NOLINTNEXTLINE(performance-no-int-to-ptr)
void* pointerTo(uint64_t address) { return reinterpret_cast<void*>(address); }

void place(Address address, Bytes bytes) {
  const Address page = address.alignedDown(kSmallestPage);
  const int protection = PROT_READ | PROT_WRITE | PROT_EXEC;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
  if (mmap(pointerTo(page.value()), (address - page) + bytes.size(), protection, flags, -1, 0) == MAP_FAILED)
    std::abort();
  std::memcpy(pointerTo(address.value()), bytes.data(), bytes.size());
}

// movabs $nextImplementation, %r11; jmp *(%r11)
std::vector<uint8_t> messengerCode() {
  std::vector<uint8_t> code{0x49, 0xbb};
  append(code, reinterpret_cast<uintptr_t>(&nextImplementation));
  append(code, std::array<uint8_t, 3>{0x41, 0xff, 0x23});
  return code;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 7) return 2;
  const auto argument = [&](int index) { return parseNumber(argv[index]).value_or(0); };
  const auto core = openCore(argv[1]);
  if (!core) return 2;
  for (const Region& region : (*core)->regions())
    place(region.range.start, (*core)->chunkAt(region.range.start, UINT64_MAX).bytes);
  place(Address(argument(2)), messengerCode());

  Controller controller{pointerTo(argument(3))};
  mainView = undescribedView = controller.view;
  method(&controller);
  for (void* implementation : {reinterpret_cast<void*>(anotherMethod), pointerTo(argument(5))}) {
    // The second time, the debugger stops in the fixture's method and goes no further.
    nextImplementation = implementation;
    sendMessage(controller.view, pointerTo(argument(4)), pointerTo(argument(2)));
    *static_cast<uint64_t*>(controller.view) = argument(6);
  }
  return 0;
}
