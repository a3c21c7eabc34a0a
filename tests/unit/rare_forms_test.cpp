// Forms that no snapshot has. The instructions were checked with llvm-mc.
#include <gtest/gtest.h>

#include "decoder/arch/architecture.h"
#include "decoder/macho/cache_header.h"
#include "decoder/macho/core_notes.h"
#include "decoder/objc/cache_words.h"

namespace objc_isa {
namespace {

std::vector<uint8_t> bytesOfWords(std::initializer_list<uint32_t> words) {
  std::vector<uint8_t> bytes;
  for (const uint32_t word : words) append(bytes, word);
  return bytes;
}

std::string operandText(Cpu cpu, const std::vector<uint8_t>& code) {
  const auto operand = architectureOf(cpu)->memoryOperand(code);
  return operand ? fmt::format("{}{:+}", operand->base, operand->displacement) : "";
}

TEST(MemoryOperands, Arm) {
  const std::vector<std::pair<uint32_t, std::string>> loads{
      {0xf9400a0a, "x16+16"},  // ldr x10, [x16, #16]
      {0x79403e0b, "x16+30"},  // ldrh w11, [x16, #30]
      {0xf85f81a9, "x13-8"},   // ldur x9, [x13, #-8]
      {0xf85f05a9, "x13+0"},   // ldr x9, [x13], #-16
      {0xf85f0da9, "x13-16"},  // ldr x9, [x13, #-16]!
      {0xa9412e0a, "x16+16"},  // ldp x10, x11, [x16, #16]
      {0x29412e0a, "x16+8"},   // ldp w10, w11, [x16, #8]
      {0xa8ff25b1, "x13+0"},   // ldp x17, x9, [x13], #-16
      {0xa9ff2591, "x12-16"},  // ldp x17, x9, [x12, #-16]!
      {0xc85f7c10, "x0+0"},    // ldxr x16, [x0]
      {0x8b0c114d, ""},        // add x13, x10, x12, lsl #4
  };
  for (const auto& [word, text] : loads) EXPECT_EQ(operandText(Cpu::Arm64, bytesOfWords({word})), text) << word;
}

TEST(MemoryOperands, Intel) {
  const std::vector<std::pair<std::vector<uint8_t>, std::string>> loads{
      {{0x4c, 0x23, 0x17}, "rdi+0"},                // and r10, [rdi]
      {{0x45, 0x23, 0x5a, 0x18}, "r10+24"},         // and r11d, [r10 + 24]
      {{0x66, 0x83, 0x78, 0xf8, 0x00}, "rax-8"},    // cmp word ptr [rax - 8], 0
      {{0x0f, 0xb7, 0x48, 0x1c}, "rax+28"},         // movzx ecx, word ptr [rax + 28]
      {{0x48, 0x8b, 0x81, 0, 1, 0, 0}, "rcx+256"},  // mov rax, [rcx + 256]
      {{0x49, 0x8b, 0x04, 0x24}, "r12+0"},          // mov rax, [r12]
      {{0x48, 0x8b, 0x45, 0x00}, "rbp+0"},          // mov rax, [rbp]
      {{0x4a, 0x8b, 0x04, 0x24}, ""},               // mov rax, [rsp + r12]
      {{0x48, 0x8b, 0x04, 0xc8}, ""},               // mov rax, [rax + 8*rcx]
      {{0x48, 0x8b, 0x05, 0, 0, 0, 0}, ""},         // mov rax, [rip]
      {{0x48, 0x23, 0xc1}, ""},                     // and rax, rcx
      {{0x48, 0x8d, 0x47, 0x08}, ""},               // lea rax, [rdi + 8]
      {{0x45, 0x23, 0x5a}, ""},                     // Cut short.
  };
  for (const auto& [code, text] : loads)
    EXPECT_EQ(operandText(Cpu::X86_64, code), text) << testing::PrintToString(code);
}

TEST(Headers, ThePlatformOfEachLoadCommand) {
  constexpr uint32_t kIntel = 0x1000007;
  constexpr uint32_t kArm = 0x100000c;
  // LC_BUILD_VERSION, then LC_VERSION_MIN_ for macOS, iOS, tvOS and watchOS.
  const std::vector<std::tuple<uint32_t, uint32_t, uint32_t, std::optional<Platform>>> rows{
      {kArm, 0x32, 6, Platform::MacOS},        {kArm, 0x32, 3, Platform::OtherDevice},
      {kArm, 0x32, 11, Platform::OtherDevice}, {kArm, 0x32, 9, Platform::Simulator},
      {kArm, 0x32, 12, Platform::Simulator},   {kArm, 0x32, 99, std::nullopt},
      {kIntel, 0x24, 0, Platform::MacOS},      {kIntel, 0x25, 0, Platform::Simulator},
      {kArm, 0x25, 0, Platform::IOS},          {kArm, 0x2f, 0, Platform::OtherDevice},
      {kArm, 0x30, 0, Platform::OtherDevice},
  };
  for (const auto& [cpu, command, number, platform] : rows) {
    const auto bytes = bytesOfWords({0xfeedfacf, cpu, 0, 6, 1, 24, 0, 0, command, 24, number, 0, 0, 0});
    EXPECT_EQ(macho::parseHeader(bytes).value_or(macho::Header{}).platform, platform) << command << " " << number;
  }
}

TEST(Headers, TheNameOfEachSlice) {
  const std::vector<std::tuple<uint32_t, uint32_t, std::string_view>> rows{
      {0x1000007, 8, "x86_64h"}, {0x1000007, 3, "x86_64"}, {12, 6, "armv6"},
      {12, 9, "armv7"},          {12, 11, "armv7s"},       {12, 12, "armv7k"},
  };
  for (const auto& [cpu, subtype, name] : rows) {
    const auto bytes = bytesOfWords({0xfeedface, cpu, subtype, 6, 0, 0, 0, 0});
    EXPECT_EQ(macho::parsePrefix(bytes).value_or(macho::Prefix{}).arch, name);
  }
}

macho::CoreNotes notesOf(std::string_view owner, const std::vector<uint8_t>& payload) {
  macho::Header header;
  header.notes.push_back({owner, {0, payload.size()}});
  return macho::parseCoreNotes(payload, header);
}

TEST(CoreNotes, OnlyAUserProcessNamesDyld) {
  EXPECT_EQ(notesOf("main bin spec", bytesOfWords({2, 2, 0x4000, 1})).dyld, Address(0x100004000));
  EXPECT_EQ(notesOf("main bin spec", bytesOfWords({2, 1, 0x4000, 1})).dyld, Address());
  EXPECT_EQ(notesOf("main bin spec", bytesOfWords({2, 2, ~0U, ~0U})).dyld, Address());
}

TEST(CoreNotes, AnImplausibleCountOfAddressBitsIsIgnored) {
  const std::vector<std::tuple<uint32_t, uint32_t, std::optional<unsigned>>> rows{
      {3, 32, 32}, {4, 63, 63}, {4, 31, std::nullopt}, {4, 64, std::nullopt}, {5, 47, std::nullopt}};
  for (const auto& [version, bits, read] : rows)
    EXPECT_EQ(notesOf("addrable bits", bytesOfWords({version, bits, bits, 0})).addressableBits, read);
}

TEST(CoreNotes, ACaptureNoteThatIsCutOrNewerGivesNoRanges) {
  const auto whole = macho::parseCaptureNote(bytesOfWords({1, 1, 1, 0, 0, 0x4000, 0, 0x8000, 0}));
  ASSERT_TRUE(whole && whole->hasWholeHeap && whole->mapped.size() == 1);
  EXPECT_FALSE(macho::parseCaptureNote(bytesOfWords({1, 1, 1, 0, 0, 0x4000, 0, 0x8000})));
  const auto newer = macho::parseCaptureNote(bytesOfWords({2, 1, 1, 0, 0, 0x4000, 0, 0x8000, 0}));
  EXPECT_TRUE(newer && !newer->hasWholeHeap && newer->mapped.empty());
}

// dyld_cache_format.h of OS X 10.11: the data lies below the header, and one slide info serves it.
TEST(CacheHeaders, ACacheInOneFile) {
  std::vector<uint8_t> bytes(0x68);
  std::ranges::copy(asBytes("dyld_v1  x86_64"), bytes.begin());
  std::ranges::copy(bytesOfWords({0x68, 3}), bytes.begin() + 0x10);
  std::ranges::copy(bytesOfWords({0x9000, 0, 0x200, 0}), bytes.begin() + 0x38);
  append(bytes, std::array<uint64_t, 12>{0x80000, 0x4000, 0, 0x500000005, 0x70000, 0x1000, 0x4000, 0x300000003, 0x84000,
                                         0x2000, 0x5000, 0x100000001});
  const auto header = macho::CacheHeader::parse(bytes);
  if (!header) FAIL();
  EXPECT_EQ(header->region().start, Address(0x70000));
  EXPECT_EQ(header->region().end(), Address(0x86000));
  std::vector<std::pair<bool, uint64_t>> mappings;
  for (const macho::CacheMapping& each : header->mappings())
    mappings.emplace_back(each.writable, each.slideInfo.offset);
  EXPECT_EQ(mappings, (std::vector<std::pair<bool, uint64_t>>{{false, 0}, {true, 0x9000}, {false, 0}}));
}

// objc4-818.2's preopt_cache_t.
TEST(ConstantCaches, TheFirstFormat) {
  CacheLayout layout;
  layout.constantVersion = 1;
  const ConstantHeader header = decodeConstantHeader(layout, bytesOfWords({0xffffffd8, 3 | (7 << 5) | (0x4005 << 16)}));
  EXPECT_EQ(constantHeaderSize(layout), 8U);
  EXPECT_EQ(std::tuple(header.fallbackOffset, header.shift, header.mask, header.occupied), std::tuple(-40, 3U, 7U, 5U));
  const auto entry = decodeConstantEntry(layout, 0x0000100000000234, Address(0x9000)).value_or(ConstantEntry{});
  EXPECT_EQ(std::pair(entry.selectorOffset, entry.imp), std::pair(0x234U, Address(0x8000)));
  EXPECT_FALSE(decodeConstantEntry(layout, 0xffffffff, Address(0x9000)));
}

}  // namespace
}  // namespace objc_isa
