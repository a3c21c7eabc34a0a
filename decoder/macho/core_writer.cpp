#include "decoder/macho/core_writer.h"

#include <llvm/BinaryFormat/MachO.h>

#include "decoder/arch/registers.h"
#include "decoder/macho/capture_note.h"
#include "decoder/support/bit_field.h"

namespace objc_isa::macho {
namespace {

using Blob = std::vector<uint8_t>;

void appendBytes(Blob& blob, Bytes bytes) { blob.insert(blob.end(), bytes.begin(), bytes.end()); }

void appendName(Blob& blob, std::string_view name) {
  std::array<char, 16> padded{};
  name.copy(padded.data(), padded.size());
  append(blob, padded);
}

void appendAll(Blob& blob, auto... values) { (append(blob, values), ...); }

// Its offsets count from the start of the file, where the note will lie at `at`.
Blob imageInfosNote(const std::vector<CorePlan::Image>& images, uint64_t at) {
  constexpr uint32_t kHeadSize = 24;
  constexpr uint32_t kEntrySize = 48;
  Blob note;
  Blob tail;
  const uint64_t tailAt = at + kHeadSize + (images.size() * kEntrySize);
  appendAll(note, uint32_t{1}, static_cast<uint32_t>(images.size()), at + kHeadSize, kEntrySize, uint32_t{0});
  for (const CorePlan::Image& image : images) {
    const uint64_t segmentsAt = tailAt + tail.size();
    for (const Section& segment : image.segments) {
      appendName(tail, segment.name);
      appendAll(tail, segment.range.start, uint64_t{0});
    }
    appendAll(note, uint64_t{tailAt + tail.size()}, image.uuid, image.address, segmentsAt,
              static_cast<uint32_t>(image.segments.size()), uint32_t{1});
    appendBytes(tail, asBytes(image.path));
    tail.resize(alignUp(tail.size() + 1, 8));
  }
  appendBytes(note, tail);
  return note;
}

Blob threadCommand(Cpu cpu, std::span<const uint64_t> values) {
  using namespace llvm::MachO;
  const bool isIntel = cpu == Cpu::X86_64;
  const size_t count = generalRegisters(cpu).size();
  const std::span<const uint64_t> exception = values.subspan(count);
  Blob states;
  appendAll(states, isIntel ? uint32_t{x86_THREAD_STATE64} : uint32_t{ARM_THREAD_STATE64},
            static_cast<uint32_t>(2 * count));
  for (const uint64_t value : values.first(count)) append(states, value);
  appendAll(states, isIntel ? uint32_t{x86_EXCEPTION_STATE64} : uint32_t{ARM_EXCEPTION_STATE64}, uint32_t{4});
  const uint64_t codes = (exception[1] & UINT32_MAX) | (exception[2] << 32);
  appendAll(states, isIntel ? codes : exception[0], isIntel ? exception[0] : codes);

  Blob command;
  append(command, thread_command{LC_THREAD, static_cast<uint32_t>(sizeof(thread_command) + states.size())});
  appendBytes(command, states);
  return command;
}

template <class Command>
void appendSegments(Blob& commands, uint32_t kind, const std::vector<Segment>& memory, uint64_t offset) {
  using namespace llvm::MachO;
  using Word = decltype(Command::vmaddr);
  for (const Segment& segment : memory) {
    const uint32_t protection =
        VM_PROT_READ | (segment.writable ? VM_PROT_WRITE : 0) | (segment.executable ? VM_PROT_EXECUTE : 0);
    const auto size = static_cast<Word>(segment.range.size);
    append(commands, Command{kind,
                             sizeof(Command),
                             {},
                             static_cast<Word>(segment.range.start.value()),
                             size,
                             static_cast<Word>(offset),
                             size,
                             protection,
                             protection,
                             0,
                             0});
    offset += size;
  }
}

Blob coreHeader(Cpu cpu, size_t commandCount, size_t commandsSize) {
  using namespace llvm::MachO;
  mach_header header{MH_MAGIC_64,
                     CPU_TYPE_ARM64,
                     0,
                     MH_CORE,
                     static_cast<uint32_t>(commandCount),
                     static_cast<uint32_t>(commandsSize),
                     0};
  if (cpu == Cpu::Arm64e) header.cpusubtype = CPU_SUBTYPE_ARM64E;
  if (cpu == Cpu::X86_64)
    std::tie(header.cputype, header.cpusubtype) = std::pair(CPU_TYPE_X86_64, CPU_SUBTYPE_X86_64_ALL);
  if (cpu == Cpu::Arm64_32)
    std::tie(header.magic, header.cputype, header.cpusubtype) =
        std::tuple(MH_MAGIC, CPU_TYPE_ARM64_32, CPU_SUBTYPE_ARM64_32_V8);
  Blob bytes;
  append(bytes, header);
  if (header.magic == MH_MAGIC_64) append(bytes, uint32_t{0});
  return bytes;
}

}  // namespace

// The address that faulted, then the two codes.
std::span<const std::string_view> exceptionRegisters(Cpu cpu) {
  static constexpr std::array<std::string_view, 3> kIntelNames{"faultvaddr", "trapno", "err"};
  static constexpr std::array<std::string_view, 3> kArmNames{"far", "esr", "exception"};
  return cpu == Cpu::X86_64 ? kIntelNames : kArmNames;
}

std::vector<uint8_t> buildCoreFront(const CorePlan& plan) {
  using namespace llvm::MachO;
  Blob threads;
  for (const std::vector<uint64_t>& values : plan.threads) appendBytes(threads, threadCommand(plan.cpu, values));
  const bool is64Bit = Variant{plan.cpu}.wordSize() == 8;
  const size_t noteCount = plan.addressableBits != 0 ? 3 : 2;
  const size_t commandsSize = (plan.memory.size() * (is64Bit ? sizeof(segment_command_64) : sizeof(segment_command))) +
                              threads.size() + (noteCount * sizeof(note_command));
  Blob front = coreHeader(plan.cpu, plan.memory.size() + plan.threads.size() + noteCount, commandsSize);

  const uint64_t notesAt = front.size() + commandsSize;
  Blob noteCommands;
  Blob notes;
  const auto addNote = [&](std::string_view owner, Bytes payload) {
    appendAll(noteCommands, uint32_t{LC_NOTE}, uint32_t{sizeof(note_command)});
    appendName(noteCommands, owner);
    appendAll(noteCommands, uint64_t{notesAt + notes.size()}, uint64_t{payload.size()});
    appendBytes(notes, payload);
  };
  addNote("all image infos", imageInfosNote(plan.images, notesAt));
  addNote(kCaptureNoteOwner, plan.captureNote);
  if (plan.addressableBits != 0)
    addNote("addrable bits", std::bit_cast<std::array<uint8_t, 16>>(
                                 std::array<uint32_t, 4>{4, plan.addressableBits, plan.addressableBits, 0}));

  const uint64_t memoryAt = alignUp(notesAt + notes.size(), kSmallestPage);
  if (is64Bit) {
    appendSegments<segment_command_64>(front, LC_SEGMENT_64, plan.memory, memoryAt);
  } else {
    appendSegments<segment_command>(front, LC_SEGMENT, plan.memory, memoryAt);
  }
  for (const Blob* part : {&threads, &noteCommands, &notes}) appendBytes(front, *part);
  front.resize(memoryAt);
  return front;
}

}  // namespace objc_isa::macho
