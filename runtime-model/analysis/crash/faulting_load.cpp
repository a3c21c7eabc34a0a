#include "runtime-model/analysis/crash/faulting_load.h"

#include "decoder/arch/architecture.h"
#include "decoder/arch/registers.h"
#include "decoder/objc/releases.h"

namespace objc_isa::crash {
namespace {

using LoadKind = FaultingLoad::Kind;

// In a 64-bit struct objc_class, which Swift's flags follow.
constexpr uint64_t kCacheField = 0x10, kCacheMaskField = 0x18, kBitsField = 0x20, kLastClassField = 0x28;

bool isCanonical(uint64_t word) { return (word >> 47) == 0 || (word >> 47) == lowBits(17); }

bool isOnStack(uint64_t address, uint64_t stackPointer) {
  constexpr uint64_t kReach = uint64_t{1} << 15;
  return address - stackPointer + kReach < 2 * kReach;
}

// Low halves will do: those of a heap block and of the stack pointer are as near once in 65,536 times.
bool holdsStackAddress(const CrashRecord& record, std::string_view name) {
  const auto& registers = record.hasHalvedAddresses ? record.lowHalves : record.registers;
  const auto held = registers.find(name);
  const auto pointer = registers.find(canonicalRegister(record.likelyCpu(), "sp"));
  return held != registers.end() && pointer != registers.end() && isOnStack(held->second.value, pointer->second.value);
}

class LoadFinder {
public:
  LoadFinder(const CrashRecord& record, Site site, const Architecture& arch)
      : record_(record), site_(site), arch_(arch), use_(site == Site::FastPath ? arch.fastPath : arch.messenger) {
    if (site != Site::FastPath) buckets_ = arch.buckets;
  }

  FaultingLoad run() {
    const Cpu cpu = record_.likelyCpu();
    const bool returnsStruct = has(record_.frames.front().symbol, "stret");
    load_.receiverRegister = canonicalRegister(cpu, returnsStruct ? "arg2" : "arg1");
    load_.selectorRegister = canonicalRegister(cpu, returnsStruct ? "arg3" : "arg2");
    load_.receiver = record_.value(load_.receiverRegister);
    // A super send starts with the address of an objc_super in that register.
    if (holdsStackAddress(record_, load_.receiverRegister)) {
      if (site_ == Site::SuperMessenger) load_.receiver.reset();
      load_.isReceiverOnStack = site_ != Site::SuperMessenger;
    }

    fromReusedReceiver();
    if (isOpen()) fromInstruction();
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
  bool isSame(uint64_t one, uint64_t other) const { return ((one ^ other) & lowBits(arch_.unsignedBits)) == 0; }

  void takeClass(LoadKind kind, std::string_view name, uint64_t offset) {
    load_.kind = kind;
    load_.fieldOffset = offset;
    if (const auto word = record_.value(name)) {
      load_.classRegister = name;
      load_.classWord = stripped(record_, *word);
    }
  }

  // Null unless the messenger keeps a bucket in that register.
  const Architecture::BucketUse* bucketIn(std::string_view name) const {
    const auto found = std::ranges::find_if(buckets_, [&](const auto& use) {
      return use.bucket == name && (use.isa.empty() || findsIsaIn(use.isa, use.cls));
    });
    return found != buckets_.end() ? &*found : nullptr;
  }

  void takeBucket(std::string_view name) { takeClass(LoadKind::Bucket, bucketIn(name)->cls, 0); }

  bool findsIsaIn(std::string_view isa, std::string_view cls) const {
    const uint64_t word = record_.value(cls).value_or(0);
    return word != 0 && ((record_.value(isa).value_or(0) ^ word) & lowBits(33) & ~uint64_t{7}) == 0;
  }

  // The autorelease helpers put the class where their argument was.
  void fromReusedReceiver() {
    if (site_ != Site::FastPath || !load_.receiver || !record_.faultAddress) return;
    const uint64_t offset = *record_.faultAddress - *load_.receiver;
    if (offset < kCacheMaskField || offset > kLastClassField || !has(record_.frames.front().symbol, "utorelease"))
      return;
    takeClass(LoadKind::ClassField, load_.receiverRegister, offset);
    load_.receiver.reset();
    load_.isReceiverOnStack = false;
  }

  void fromInstruction() {
    const auto operand = arch_.memoryOperand(record_.instruction);
    const auto base = operand ? record_.value(operand->base) : std::nullopt;
    if (!base || record_.exception == Exception::Authentication) return;
    const auto offset = static_cast<uint64_t>(operand->displacement);
    if (record_.faultAddress && !isSame(*base + offset, *record_.faultAddress)) return;
    if (offset == 0 && base == load_.receiver) {
      load_.kind = LoadKind::Isa;
    } else if (bucketIn(operand->base) != nullptr && (offset == 0 || offset > kLastClassField)) {
      if (site_ != Site::Unnamed) takeBucket(operand->base);
    } else if (offset >= 8 && offset <= kLastClassField && base != load_.receiver) {
      if (site_ != Site::Unnamed) takeClass(LoadKind::ClassField, operand->base, offset);
    }
  }

  // A class is aligned, so the address's low bits are those of the field's offset.
  std::vector<uint64_t> fieldOffsets(uint64_t fault) const {
    if (record_.wordSize() == 4) return {0x8, 0xc, 0xe, 0x10};
    if (site_ == Site::FastPath)
      return {kBitsField + (fault % 8), kCacheMaskField + (fault % 8), kBitsField, kCacheField};
    // Without a symbol, this may be a retain or a release.
    if (site_ == Site::Unnamed) return {kCacheField, kCacheMaskField, kBitsField};
    return {kCacheField, kCacheMaskField, kCacheMaskField + (fault % 8)};
  }

  void fromArithmetic(uint64_t fault) {
    if (load_.receiver && isSame(*load_.receiver, fault)) {
      load_.kind = LoadKind::Isa;
      return;
    }
    for (const uint64_t offset : fieldOffsets(fault)) {
      const bool isBits = site_ == Site::Unnamed && offset == kBitsField;
      for (const std::string_view name : isBits ? arch_.fastPath.classes : use_.classes) {
        const auto word = record_.value(name);
        if (word && isSame(*word + offset, fault)) return takeClass(LoadKind::ClassField, name, offset);
      }
    }
    for (const Architecture::BucketUse& use : buckets_) {
      const auto word = record_.value(use.bucket);
      if (word && isSame(*word, fault) && (site_ != Site::Unnamed || hasMessengerShape()))
        return takeBucket(use.bucket);
    }
  }

  bool hasMessengerShape() const {
    return std::ranges::any_of(arch_.isaCopies,
                               [&](std::string_view isa) { return findsIsaIn(isa, use_.classes.front()); });
  }

  // There is no fault address, but only one register can have held an address that the CPU refuses.
  void fromNonCanonical() {
    if (!load_.receiver || site_ == Site::Unnamed) return;
    load_.kind = isCanonical(*load_.receiver) ? LoadKind::PastIsa : LoadKind::Isa;
    if (load_.kind == LoadKind::Isa || site_ == Site::FastPath) return;
    for (const std::string_view name : use_.classes) {
      if (bucketIn(name) == nullptr || isCanonical(record_.value(name).value_or(0))) continue;
      const uint64_t other = record_.value(bucketIn(name)->cls).value_or(0);
      const bool otherIsClass =
          other != record_.value(load_.selectorRegister) && other % 8 == 0 && (other >> 32) != 0 && isCanonical(other);
      return otherIsClass ? takeBucket(name) : takeClass(LoadKind::ClassField, name, 0);
    }
  }

  void fromAuthentication() {
    const auto offset = record_.frames.front().offset;
    if (site_ == Site::Unnamed || !offset) return;
    load_.isByOffset = true;
    if (site_ == Site::FastPath) {
      load_.kind = LoadKind::PastIsa;
    } else {
      takeClass(*offset <= arch_.isaAuthenticatedBy ? LoadKind::ClassField : LoadKind::Bucket, use_.classes.front(), 0);
    }
  }

  // The last resort: offsets that have held in every published messenger.
  void fromOffset(uint64_t fault) {
    if (site_ == Site::Unnamed) return;
    if (load_.receiver) load_.kind = LoadKind::PastIsa;
    const auto offset = record_.frames.front().offset;
    // Where the class's register is there and does not fit, neither does the table.
    const auto& loads = site_ == Site::FastPath ? arch_.fastPathLoads : arch_.messengerLoads;
    if (!record_.cpu || !offset || arch_.messengerLoads.empty() || record_.value(use_.classes.front())) return;
    const auto known = std::ranges::find(loads, *offset, &Architecture::KnownLoad::offset);
    const bool hasThoseLoads = site_ != Site::SuperMessenger && !has(record_.frames.front().symbol, "opt_");
    if (known != loads.end() && known->field == 0 && !load_.receiver) {
      load_.kind = LoadKind::Isa;
      load_.receiverRegister = {};
      load_.receiver = fault;
    } else if (known != loads.end() && known->field != 0 && hasThoseLoads && fault >= known->field && fault % 8 == 0) {
      load_.kind = LoadKind::ClassField;
      load_.fieldOffset = known->field;
      load_.classWord = stripped(record_, fault) - known->field;
    }
    load_.isByOffset = true;
  }

  // A register that masks down to the class. Of several, the one with bits that the mask removed.
  void findIsaWord(uint64_t classWord) {
    for (const std::string_view name : use_.isas) {
      const auto word = record_.value(name);
      if (!word || name == load_.classRegister || (classWord == 0 && *word != 0 && *word < 8)) continue;
      const auto masksDown = [&](unsigned bits) { return (*word & lowBits(bits) & ~uint64_t{7}) == classWord; };
      if (std::ranges::none_of(arch_.isaWidths, masksDown)) continue;
      if (load_.isaWord && load_.isaWord != classWord) return;
      load_.isaRegister = name;
      load_.isaWord = word;
    }
  }

  const CrashRecord& record_;
  Site site_;
  const Architecture& arch_;
  const Architecture::RegisterUse& use_;
  std::span<const Architecture::BucketUse> buckets_;
  FaultingLoad load_;
};

// 32-bit ARM's messenger keeps its first two arguments too. Nothing else is known of it here.
FaultingLoad armv7Load(const CrashRecord& record) {
  FaultingLoad load;
  load.receiverRegister = "r0";
  load.selectorRegister = "r1";
  load.receiver = record.value("r0");
  load.isReceiverOnStack = holdsStackAddress(record, "r0");
  if (load.receiver && record.faultAddress)
    load.kind = load.receiver == record.faultAddress ? LoadKind::Isa : LoadKind::PastIsa;
  return load;
}

}  // namespace

FaultingLoad findFaultingLoad(const CrashRecord& record, Site site) {
  const Architecture* arch = architectureOf(record.likelyCpu());
  if (record.cpu == Cpu::Armv7 && bareSymbol(record.frames.front()) == "objc_msgSend") return armv7Load(record);
  return arch != nullptr ? LoadFinder(record, site, *arch).run() : FaultingLoad{};
}

uint64_t stripped(const CrashRecord& record, uint64_t word) {
  const Architecture* arch = architectureOf(record.likelyCpu());
  if (arch != nullptr && arch->unsignedBits == 64) return word;
  return makeAbi({Cpu::Arm64e, record.isDevice ? Platform::IOS : Platform::MacOS}, newestVersion()).strip(word).value();
}

bool isNearStackPointer(const CrashRecord& record, uint64_t address) {
  const auto pointer = record.value(canonicalRegister(record.likelyCpu(), "sp"));
  return pointer && isOnStack(address, *pointer);
}

}  // namespace objc_isa::crash
