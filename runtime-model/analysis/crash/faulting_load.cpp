#include "runtime-model/analysis/crash/faulting_load.h"

#include "decoder/arch/memory_operand.h"
#include "decoder/arch/registers.h"
#include "decoder/objc/releases.h"
#include "decoder/reports/scanner.h"

namespace objc_isa::crash {
namespace {

using LoadKind = FaultingLoad::Kind;
using Names = std::vector<std::string_view>;

// struct objc_class is five words, and Swift's flags follow it.
constexpr uint64_t kLastClassField = 0x28;

bool isCanonical(uint64_t word) { return (word >> 47) == 0 || (word >> 47) == lowBits(17); }

// Where each function keeps things, the newest runtime's choice first.
struct RegisterUse {
  Names classes, buckets, isas;
};

RegisterUse registerUse(bool isIntel, Site site) {
  if (site == Site::FastPath && isIntel)
    return {{"rdx", "rcx", "rax", "rsi", "r8", "r9", "r10", "r11"}, {}, {"rax", "rcx"}};
  if (site == Site::FastPath) return {{"x17", "x2", "x3", "x16", "x8", "x9", "x10", "x11"}, {}, {"x16", "x8", "x9"}};
  if (isIntel) return {{"r10", "r11"}, {"r11", "r10"}, {}};
  return {{"x16", "x9"}, {"x13", "x12"}, {"x14", "x13"}};
}

class LoadFinder {
public:
  LoadFinder(const CrashRecord& record, Site site)
      : record_(record),
        site_(site),
        cpu_(record.cpu.value_or(Cpu::Arm64)),
        isIntel_(cpu_ == Cpu::X86_64),
        use_(registerUse(isIntel_, site)) {}

  FaultingLoad run() {
    if (generalRegisters(cpu_).empty()) return load_;
    const bool returnsStruct = isIntel_ && has(record_.frames.front().symbol, "stret");
    load_.receiverRegister = canonicalRegister(cpu_, returnsStruct ? "arg2" : "arg1");
    load_.selectorRegister = canonicalRegister(cpu_, returnsStruct ? "arg3" : "arg2");
    load_.receiver = record_.value(load_.receiverRegister);
    // A super send starts with the address of an objc_super in that register.
    if (site_ == Site::SuperMessenger && load_.receiver && isNearStackPointer(record_, *load_.receiver))
      load_.receiver.reset();

    fromInstruction();
    if (isOpen() && record_.faultAddress) fromArithmetic(*record_.faultAddress);
    if (isOpen() && record_.exception == Exception::NonCanonical) fromNonCanonical();
    if (isOpen() && record_.exception == Exception::Authentication) fromAuthentication();
    if (isOpen() && record_.faultAddress) fromOffset(*record_.faultAddress);
    if (load_.classWord) findIsaWord(*load_.classWord);
    return load_;
  }

private:
  bool isOpen() const { return load_.kind == LoadKind::Unknown; }
  // The kernel may or may not have removed a signature from the address that it reports.
  bool isSame(uint64_t one, uint64_t other) const { return ((one ^ other) & lowBits(isIntel_ ? 64 : 39)) == 0; }

  void takeClass(LoadKind kind, std::string_view name, uint64_t offset) {
    load_.kind = kind;
    load_.fieldOffset = offset;
    if (const auto word = record_.value(name)) {
      load_.classRegister = name;
      load_.classWord = stripped(record_, *word);
    }
  }

  // The bucket's register is paired with the class's, but x12 served two generations.
  void takeBucket(std::string_view name) {
    std::string_view cls = name == "r10" ? "r11" : "r10";
    if (!isIntel_) cls = findsIsaIn("x13", "x9") && name == "x12" ? "x9" : "x16";
    takeClass(LoadKind::Bucket, cls, 0);
  }

  bool findsIsaIn(std::string_view isa, std::string_view cls) const {
    const uint64_t word = record_.value(cls).value_or(0);
    return word != 0 && ((record_.value(isa).value_or(0) ^ word) & lowBits(33) & ~uint64_t{7}) == 0;
  }

  void fromInstruction() {
    const auto operand = memoryOperand(cpu_, record_.instruction);
    const auto base = operand ? record_.value(operand->base) : std::nullopt;
    if (!base || record_.exception == Exception::Authentication) return;
    const auto offset = static_cast<uint64_t>(operand->displacement);
    if (record_.faultAddress && !isSame(*base + offset, *record_.faultAddress)) return;
    if (offset == 0 && base == load_.receiver) {
      load_.kind = LoadKind::Isa;
    } else if (std::ranges::count(use_.buckets, operand->base) != 0 && (offset == 0 || offset > kLastClassField)) {
      if (site_ != Site::Unnamed) takeBucket(operand->base);
    } else if (offset >= 8 && offset <= kLastClassField && base != load_.receiver) {
      if (site_ != Site::Unnamed) takeClass(LoadKind::ClassField, operand->base, offset);
    }
    if (!isOpen()) load_.basis = FaultingLoad::Basis::Instruction;
  }

  // A class is aligned, so the address's low bits are those of the field's offset.
  std::vector<uint64_t> fieldOffsets(uint64_t fault) const {
    if (cpu_ == Cpu::Arm64_32) return {0x8, 0xc, 0xe, 0x10};
    if (site_ == Site::FastPath) return {0x20 + (fault % 8), 0x18 + (fault % 8), 0x20, 0x10};
    // Without a symbol, this may be a retain or a release.
    if (site_ == Site::Unnamed) return {0x10, 0x18, 0x20};
    return {0x10, 0x18, 0x18 + (fault % 8)};
  }

  void fromArithmetic(uint64_t fault) {
    if (load_.receiver && isSame(*load_.receiver, fault)) {
      load_.kind = LoadKind::Isa;
      return;
    }
    for (const uint64_t offset : fieldOffsets(fault)) {
      const bool isBits = site_ == Site::Unnamed && offset == 0x20;
      for (const std::string_view name : isBits ? registerUse(isIntel_, Site::FastPath).classes : use_.classes) {
        const auto word = record_.value(name);
        if (word && isSame(*word + offset, fault)) return takeClass(LoadKind::ClassField, name, offset);
      }
    }
    for (const std::string_view name : use_.buckets) {
      const auto word = record_.value(name);
      if (word && isSame(*word, fault) && (site_ != Site::Unnamed || hasMessengerShape())) return takeBucket(name);
    }
  }

  bool hasMessengerShape() const {
    return !isIntel_ && (findsIsaIn("x15", "x16") || findsIsaIn("x13", "x16") || findsIsaIn("x14", "x16"));
  }

  // There is no fault address, but only one register can have held an address that the CPU refuses.
  void fromNonCanonical() {
    if (!load_.receiver || site_ == Site::Unnamed) return;
    load_.kind = isCanonical(*load_.receiver) ? LoadKind::PastIsa : LoadKind::Isa;
    if (load_.kind == LoadKind::Isa || site_ == Site::FastPath) return;
    for (const auto& [name, otherName] : {std::pair("r10", "r11"), std::pair("r11", "r10")}) {
      const uint64_t other = record_.value(otherName).value_or(0);
      if (isCanonical(record_.value(name).value_or(0))) continue;
      const bool otherIsClass =
          other != record_.value(load_.selectorRegister) && other % 8 == 0 && (other >> 32) != 0 && isCanonical(other);
      return otherIsClass ? takeBucket(name) : takeClass(LoadKind::ClassField, name, 0);
    }
  }

  // The messenger authenticates the isa in its first few instructions, and the cached IMP when it jumps.
  void fromAuthentication() {
    const auto offset = record_.frames.front().offset;
    if (site_ == Site::Unnamed || !offset) return;
    load_.basis = FaultingLoad::Basis::Offset;
    if (site_ == Site::FastPath) {
      load_.kind = LoadKind::PastIsa;
    } else {
      takeClass(*offset <= 32 ? LoadKind::ClassField : LoadKind::Bucket, "x16", 0);
    }
  }

  // The last resort: offsets that have held in every published messenger.
  void fromOffset(uint64_t fault) {
    if (site_ == Site::Unnamed) return;
    if (load_.receiver) load_.kind = LoadKind::PastIsa;
    const auto offset = record_.frames.front().offset;
    // Where the class's register is there and does not fit, neither does the table.
    if (!record_.cpu || !offset || cpu_ == Cpu::Arm64_32 || record_.value(use_.classes.front())) return;
    const bool isMessenger = site_ == Site::Messenger;
    const auto is = [&](std::initializer_list<uint64_t> known) { return std::ranges::count(known, *offset) != 0; };
    uint64_t field = 0;
    if (isIntel_ && isMessenger && is({29})) field = 0x18;
    if (!isIntel_ && isMessenger && is({16, 20, 32})) field = 0x10;
    if (!isIntel_ && site_ == Site::FastPath && is({16})) field = has(record_.frames.front().symbol, "opt_") ? 0 : 0x20;
    if (field != 0 && fault >= field && fault % 8 == 0) {
      load_.kind = LoadKind::ClassField;
      load_.fieldOffset = field;
      load_.classWord = stripped(record_, fault) - field;
    } else if (!isIntel_ && !load_.receiver && is({8})) {
      load_.kind = LoadKind::Isa;
      load_.receiverRegister = {};
      load_.receiver = fault;
    }
    load_.basis = FaultingLoad::Basis::Offset;
  }

  // A register that masks down to the class. Of several, the one with bits that the mask removed.
  void findIsaWord(uint64_t classWord) {
    for (const std::string_view name : use_.isas) {
      const auto word = record_.value(name);
      if (!word || name == load_.classRegister || (classWord == 0 && *word != 0 && *word < 8)) continue;
      const auto masksDown = [&](unsigned bits) { return (*word & lowBits(bits) & ~uint64_t{7}) == classWord; };
      const bool fitsDevice = !isIntel_ && (masksDown(36) || masksDown(39));
      if (!masksDown(47) && !fitsDevice) continue;
      if (load_.isaWord && load_.isaWord != classWord) return;
      load_.isaRegister = name;
      load_.isaWord = word;
    }
  }

  const CrashRecord& record_;
  Site site_;
  Cpu cpu_;
  bool isIntel_;
  RegisterUse use_;
  FaultingLoad load_;
};

}  // namespace

FaultingLoad findFaultingLoad(const CrashRecord& record, Site site) { return LoadFinder(record, site).run(); }

uint64_t stripped(const CrashRecord& record, uint64_t word) {
  if (record.cpu == Cpu::X86_64) return word;
  return makeAbi({Cpu::Arm64e, record.isDevice ? Platform::IOS : Platform::MacOS}, newestVersion()).strip(word).value();
}

bool isNearStackPointer(const CrashRecord& record, uint64_t address) {
  constexpr uint64_t kReach = uint64_t{1} << 15;
  const auto pointer = record.value(canonicalRegister(record.cpu.value_or(Cpu::Arm64), "sp"));
  return pointer && address - *pointer + kReach < 2 * kReach;
}

}  // namespace objc_isa::crash
