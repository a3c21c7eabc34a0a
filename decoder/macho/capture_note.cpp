#include "decoder/macho/capture_note.h"

#include <llvm/BinaryFormat/MachO.h>

namespace objc_isa::macho {
namespace {

struct CaptureHead {
  uint32_t version, flags, rangeCount, symbolCount, namesSize;
};

}  // namespace

std::optional<CaptureNote> parseCaptureNote(Bytes note) {
  Cursor cursor(note);
  const auto head = cursor.read<CaptureHead>();
  if (!head) return std::nullopt;
  CaptureNote parsed;
  parsed.version = head->version;
  if (head->version != kCaptureVersion) return parsed;

  parsed.hasWholeHeap = (head->flags & 1) != 0;
  const auto ranges = cursor.take(head->rangeCount * sizeof(Range));
  const auto entries = cursor.take(head->symbolCount * sizeof(llvm::MachO::nlist_64));
  const auto names = cursor.take(head->namesSize);
  if (!ranges || !entries || !names) return std::nullopt;
  for (size_t at = 0; at < ranges->size(); at += sizeof(Range)) parsed.mapped.push_back(load<Range>(*ranges, at));
  parsed.symbols.emplace(*entries, 8, [pool = *names](uint32_t offset) { return textAt(pool, offset); });
  return parsed;
}

std::vector<uint8_t> buildCaptureNote(bool hasWholeHeap, const std::vector<Range>& mapped,
                                      const std::multimap<Address, std::string>& symbols) {
  std::vector<uint8_t> entries;
  std::string names;
  for (const auto& [address, name] : symbols) {
    append(entries,
           llvm::MachO::nlist_64{static_cast<uint32_t>(names.size()), llvm::MachO::N_SECT, 1, 0, address.value()});
    names.append(name).push_back('\0');
  }
  std::vector<uint8_t> note;
  append(note, CaptureHead{kCaptureVersion, hasWholeHeap ? 1U : 0U, static_cast<uint32_t>(mapped.size()),
                           static_cast<uint32_t>(symbols.size()), static_cast<uint32_t>(names.size())});
  for (const Range& range : mapped) append(note, range);
  note.insert(note.end(), entries.begin(), entries.end());
  note.insert(note.end(), names.begin(), names.end());
  return note;
}

}  // namespace objc_isa::macho
