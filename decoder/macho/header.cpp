#include "decoder/macho/header.h"

#include <llvm/BinaryFormat/MachO.h>

#include <algorithm>
#include <array>

namespace objc_isa::macho {
namespace {

using namespace llvm::MachO;

// gcore's own commands for file references and compressed data.
constexpr uint32_t kGcoreFileReference = 0x141;
constexpr uint32_t kGcoreData = 0x142;

constexpr uint32_t kAnySubtype = UINT32_MAX;

struct Arch {
  uint32_t type;
  uint32_t subtype;
  Cpu cpu;
  std::string_view name;
};

// The first that fits counts. LLVM has no names for the x1 subtypes.
constexpr std::array kArches{
    Arch{CPU_TYPE_ARM64, CPU_SUBTYPE_ARM64_ALL, Cpu::Arm64, "arm64"},
    Arch{CPU_TYPE_ARM64, CPU_SUBTYPE_ARM64_V8, Cpu::Arm64, "arm64"},
    Arch{CPU_TYPE_ARM64, CPU_SUBTYPE_ARM64E, Cpu::Arm64e, "arm64e"},
    Arch{CPU_TYPE_ARM64, 3, Cpu::Arm64, "arm64.x1"},
    Arch{CPU_TYPE_ARM64, 12, Cpu::Arm64e, "arm64e.x1"},
    Arch{CPU_TYPE_ARM64, kAnySubtype, Cpu::Arm64, "arm64.unknown"},
    Arch{CPU_TYPE_X86_64, CPU_SUBTYPE_X86_64_H, Cpu::X86_64, "x86_64h"},
    Arch{CPU_TYPE_X86_64, kAnySubtype, Cpu::X86_64, "x86_64"},
    Arch{CPU_TYPE_I386, kAnySubtype, Cpu::I386, "i386"},
    Arch{CPU_TYPE_ARM64_32, kAnySubtype, Cpu::Arm64_32, "arm64_32"},
    Arch{CPU_TYPE_ARM, CPU_SUBTYPE_ARM_V7K, Cpu::Armv7k, "armv7k"},
    Arch{CPU_TYPE_ARM, CPU_SUBTYPE_ARM_V7S, Cpu::Armv7, "armv7s"},
    Arch{CPU_TYPE_ARM, CPU_SUBTYPE_ARM_V6, Cpu::Armv7, "armv6"},
    Arch{CPU_TYPE_ARM, kAnySubtype, Cpu::Armv7, "armv7"},
};

const Arch* archOf(const mach_header& header) {
  const uint32_t subtype = header.cpusubtype & ~CPU_SUBTYPE_MASK;
  for (const Arch& arch : kArches) {
    if (arch.type == header.cputype && (arch.subtype == subtype || arch.subtype == kAnySubtype)) return &arch;
  }
  return nullptr;
}

FileKind decodeKind(uint32_t type) {
  switch (type) {
  case MH_EXECUTE: return FileKind::Executable;
  case MH_DYLIB:
  case MH_BUNDLE: return FileKind::Library;
  case MH_DYLINKER: return FileKind::Dylinker;
  case MH_CORE: return FileKind::Core;
  case MH_OBJECT: return FileKind::Object;
  case MH_DSYM: return FileKind::Dsym;
  default: return FileKind::Other;
  }
}

// Before LC_BUILD_VERSION, only the CPU tells a simulator from the device it imitates.
Platform minimumVersionPlatform(uint32_t command, const Header& header) {
  if (command == LC_VERSION_MIN_MACOSX) return Platform::MacOS;
  if (header.cpu == Cpu::X86_64 || header.cpu == Cpu::I386) return Platform::Simulator;
  return command == LC_VERSION_MIN_IPHONEOS ? Platform::IOS : Platform::OtherDevice;
}

template <class Command, class Action>
void with(Bytes bytes, Header& header, Action action) {
  if (const auto command = tryLoad<Command>(bytes)) {
    action(*command);
  } else {
    header.damaged = true;
  }
}

template <class Command, class SectionRecord>
void addSegment(Bytes bytes, Header& header) {
  with<Command>(bytes, header, [&](const Command& command) {
    header.segments.push_back({.name = textAt(bytes, offsetof(Command, segname), 16),
                               .range = {Address(command.vmaddr), command.vmsize},
                               .file = {command.fileoff, command.filesize},
                               .writable = (command.initprot & VM_PROT_WRITE) != 0,
                               .executable = (command.initprot & VM_PROT_EXECUTE) != 0});
    Cursor cursor(bytes, sizeof command);
    for (uint32_t index = 0; index < command.nsects; ++index) {
      const auto record = cursor.take(sizeof(SectionRecord));
      if (!record) break;
      const auto section = load<SectionRecord>(*record);
      header.sections.push_back({textAt(*record, 0, 16), {Address(section.addr), section.size}});
    }
  });
}

void addLinkeditCommand(uint32_t kind, Bytes bytes, Header& header) {
  switch (kind) {
  case LC_SYMTAB:
    with<symtab_command>(bytes, header, [&](const auto& command) {
      const uint64_t entrySize = header.wordSize == 8 ? sizeof(nlist_64) : sizeof(nlist);
      header.symbols = {command.symoff, command.nsyms * entrySize};
      header.strings = {command.stroff, command.strsize};
    });
    break;
  case LC_DYLD_INFO:
  case LC_DYLD_INFO_ONLY:
    with<dyld_info_command>(bytes, header, [&](const auto& command) {
      header.hasDyldInfo = true;
      header.exportTrie = {command.export_off, command.export_size};
      header.rebaseOpcodes = {command.rebase_off, command.rebase_size};
      header.bindOpcodes = {command.bind_off, command.bind_size};
    });
    break;
  case LC_ENCRYPTION_INFO:
  case LC_ENCRYPTION_INFO_64:
    with<encryption_info_command>(bytes, header,
                                  [&](const auto& command) { header.isEncrypted = command.cryptid != 0; });
    break;
  case LC_FUNCTION_STARTS:
    with<linkedit_data_command>(
        bytes, header, [&](const auto& command) { header.functionStarts = {command.dataoff, command.datasize}; });
    break;
  case LC_DYLD_EXPORTS_TRIE:
  case LC_DYLD_CHAINED_FIXUPS:
    with<linkedit_data_command>(bytes, header, [&](const auto& command) {
      (kind == LC_DYLD_EXPORTS_TRIE ? header.exportTrie : header.chainedFixups) = {command.dataoff, command.datasize};
    });
    break;
  default: break;
  }
}

void addCommand(uint32_t kind, Bytes bytes, Header& header) {
  switch (kind) {
  case LC_SEGMENT: addSegment<segment_command, section>(bytes, header); break;
  case LC_SEGMENT_64: addSegment<segment_command_64, section_64>(bytes, header); break;
  case LC_UUID: header.uuid = tryLoad<Uuid>(bytes, offsetof(uuid_command, uuid)).value_or(Uuid{}); break;
  case LC_SOURCE_VERSION:
    with<source_version_command>(bytes, header, [&](const auto& command) { header.sourceVersion = command.version; });
    break;
  case LC_BUILD_VERSION:
    with<build_version_command>(bytes, header,
                                [&](const auto& command) { header.platform = decodePlatform(command.platform); });
    break;
  case LC_VERSION_MIN_MACOSX:
  case LC_VERSION_MIN_IPHONEOS:
  case LC_VERSION_MIN_TVOS:
  case LC_VERSION_MIN_WATCHOS: header.platform = minimumVersionPlatform(kind, header); break;
  case LC_ID_DYLIB:
    with<dylib_command>(bytes, header,
                        [&](const auto& command) { header.installName = textAt(bytes, command.dylib.name); });
    break;
  case LC_LOAD_DYLIB:
  case LC_LAZY_LOAD_DYLIB:
  case LC_LOAD_WEAK_DYLIB:
  case LC_LOAD_UPWARD_DYLIB:
  case LC_REEXPORT_DYLIB:
    with<dylib_command>(bytes, header, [&](const auto& command) {
      header.dylibs.push_back({textAt(bytes, command.dylib.name), kind == LC_REEXPORT_DYLIB});
    });
    break;
  case LC_NOTE:
    with<note_command>(bytes, header, [&](const auto& command) {
      header.notes.push_back({textAt(bytes, offsetof(note_command, data_owner), 16), {command.offset, command.size}});
    });
    break;
  case LC_THREAD: header.threads.push_back(bytes.subspan(sizeof(thread_command))); break;
  case kGcoreFileReference:
  case kGcoreData: header.hasGcoreCommands = true; break;
  default: addLinkeditCommand(kind, bytes, header);
  }
}

template <class FatArch>
std::vector<Bytes> fatSlices(Bytes file, fat_header header) {
  std::vector<Bytes> found;
  Cursor cursor(file, sizeof header);
  // A Java class file has the same magic, and its version where the count would be.
  for (uint32_t index = 0; index < header.nfat_arch && header.nfat_arch < 32; ++index) {
    auto arch = cursor.read<FatArch>();
    if (!arch) break;
    swapStruct(*arch);
    found.push_back(clamp(file, arch->offset, arch->size));
  }
  return found;
}

}  // namespace

const Segment* Header::segment(std::string_view name) const {
  const auto found = std::ranges::find(segments, name, &Segment::name);
  return found == segments.end() ? nullptr : &*found;
}

const Section* Header::section(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, &Section::name);
  return found == sections.end() ? nullptr : &*found;
}

Address Header::base() const {
  const Segment* text = segment("__TEXT");
  return text != nullptr ? text->range.start : Address();
}

std::optional<Prefix> parsePrefix(Bytes bytes) {
  const auto header = tryLoad<mach_header>(bytes);
  if (!header || (header->magic != MH_MAGIC && header->magic != MH_MAGIC_64)) return std::nullopt;
  const bool is64Bit = header->magic == MH_MAGIC_64;
  const uint32_t size = is64Bit ? sizeof(mach_header_64) : sizeof(mach_header);
  const Arch* arch = archOf(*header);
  return Prefix{.kind = decodeKind(header->filetype),
                .cpu = arch != nullptr ? std::optional(arch->cpu) : std::nullopt,
                .arch = arch != nullptr ? arch->name : "",
                .isUnknownArm64 = arch != nullptr && arch->cpu == Cpu::Arm64 && arch->subtype == kAnySubtype,
                .wordSize = is64Bit ? 8U : 4U,
                .inSharedCache = (header->flags & MH_DYLIB_IN_CACHE) != 0,
                .commandCount = header->ncmds,
                .commandsOffset = size,
                .totalSize = uint64_t{size} + header->sizeofcmds};
}

std::optional<Header> parseHeader(Bytes bytes) {
  const auto prefix = parsePrefix(bytes);
  if (!prefix) return std::nullopt;
  Header header;
  static_cast<Prefix&>(header) = *prefix;
  Bytes rest = clamp(clamp(bytes, 0, header.totalSize), header.commandsOffset);
  // Nearly all of a core's thousands of commands are segments.
  if (header.kind == FileKind::Core) header.segments.reserve(rest.size() / sizeof(segment_command_64));
  for (uint32_t index = 0; index < header.commandCount; ++index) {
    const auto command = tryLoad<load_command>(rest);
    if (!command || command->cmdsize < sizeof(load_command) || command->cmdsize > rest.size()) {
      header.damaged = true;
      break;
    }
    addCommand(command->cmd, rest.first(command->cmdsize), header);
    rest = rest.subspan(command->cmdsize);
  }
  return header;
}

std::vector<Bytes> slices(Bytes file) {
  auto header = tryLoad<fat_header>(file).value_or(fat_header{});
  swapStruct(header);
  if (header.magic == FAT_MAGIC) return fatSlices<fat_arch>(file, header);
  if (header.magic == FAT_MAGIC_64) return fatSlices<fat_arch_64>(file, header);
  return {file};
}

std::optional<Platform> decodePlatform(uint32_t platform) {
  switch (platform) {
  case PLATFORM_MACOS:
  case PLATFORM_MACCATALYST: return Platform::MacOS;
  case PLATFORM_IOS: return Platform::IOS;
  case PLATFORM_TVOS:
  case PLATFORM_WATCHOS:
  case PLATFORM_BRIDGEOS:
  case PLATFORM_XROS: return Platform::OtherDevice;
  case PLATFORM_IOSSIMULATOR:
  case PLATFORM_TVOSSIMULATOR:
  case PLATFORM_WATCHOSSIMULATOR:
  case PLATFORM_XROS_SIMULATOR: return Platform::Simulator;
  default: return std::nullopt;
  }
}

}  // namespace objc_isa::macho
