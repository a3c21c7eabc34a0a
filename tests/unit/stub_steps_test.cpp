// Stepping through the instructions that calls and stubs are made of. They were assembled with llvm-mc.
#include "decoder/arch/architecture.h"
#include "made_files.h"

namespace objc_isa::made {
namespace {

// What an instruction at 0x1000 does, if every register holds 0x100.
std::string effectOf(Cpu cpu, const Blob& code) {
  std::string written;
  const BranchMachine machine{[](std::string_view /*name*/) { return BranchMachine::Word(0x100); },
                              [&](std::string_view name, BranchMachine::Word value) {
                                written = fmt::format(" {}={:#x}", name, value.value_or(0));
                              },
                              [](Address /*address*/) { return BranchMachine::Word(); }};
  const auto step = architectureOf(cpu)->stepBranch(Address(0x1000), code, machine);
  if (!step) return "unknown";
  return fmt::format("{} {:#x}{}", step->returnAddress ? "call" : "go", step->next, written);
}

TEST(StubSteps, OnArm) {
  const std::vector<std::pair<uint32_t, std::string>> rows{
      {0xd503201f, "go 0x1004"},            // nop
      {0x8b110610, "go 0x1004 x16=0x300"},  // add x16, x16, x17, lsl #1
      {0xcb110210, "go 0x1004 x16=0x0"},    // sub x16, x16, x17
      {0x8b1103f0, "unknown"},              // add x16, xzr, x17
      {0x8b1f0210, "unknown"},              // add x16, x16, xzr
      {0x8b11021f, "unknown"},              // add xzr, x16, x17
      {0xca110210, "unknown"},              // eor x16, x16, x17
  };
  for (const auto& [word, effect] : rows) EXPECT_EQ(effectOf(Cpu::Arm64, blobOf(word)), effect) << std::hex << word;
}

TEST(StubSteps, OnIntel) {
  const std::vector<std::pair<Blob, std::string>> rows{
      {{0xff, 0xd0}, "call 0x100"},      // call rax
      {{0x41, 0xff, 0xe3}, "go 0x100"},  // jmp r11
      {{0xff, 0xc0}, "unknown"},         // inc eax
      {{0x89, 0xd0}, "unknown"},         // mov eax, edx
  };
  for (const auto& [code, effect] : rows) EXPECT_EQ(effectOf(Cpu::X86_64, code), effect);
}

// bl +0x100, a word that is no branch though it has the same low bits, and b +0x1000.
TEST(StubSteps, OnlyABranchIntoTheRangeIsFound) {
  const auto found =
      architectureOf(Cpu::Arm64)
          ->findBranches(Address(0x1000), blobOf(0x94000040, 0x58000040, 0x14000400), {Address(0x1100), 0x100});
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(std::pair(found[0].from, found[0].to), std::pair(Address(0x1000), Address(0x1100)));
}

// objc-msg-arm64.s: arm64e loads the class into x17, so that it can authenticate its superclass into x16.
TEST(Messengers, EachArmCpuHasItsOwnRegistersAndOffsets) {
  EXPECT_EQ(architectureOf(Cpu::Arm64)->superStages.at(0).holder, "x16");
  EXPECT_EQ(architectureOf(Cpu::Arm64e)->superStages.at(0).holder, "x17");
  EXPECT_FALSE(architectureOf(Cpu::Arm64)->messengerLoads.empty());
  EXPECT_TRUE(architectureOf(Cpu::Arm64_32)->messengerLoads.empty());
}

TEST(Triples, EachSpellingOfACpu) {
  for (const char* name : {"arm64e-apple-ios26.0.0", "arm64e.x1", "arm64ex1"})
    EXPECT_EQ(cpuOfTriple(name), Cpu::Arm64e);
}

}  // namespace
}  // namespace objc_isa::made
