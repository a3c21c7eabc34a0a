// The "objc-isa capture" LC_NOTE, which lets a core of a few pages answer as the whole process did.
//
//   u32 version, u32 flags (1: it has the whole heap), u32 range count, u32 symbol count, u32 size of the names
//   ranges   {u64 address, u64 size}: all that the process had mapped, ascending
//   symbols  nlist_64, at their loaded addresses
//   names
#pragma once

#include <map>
#include <string>
#include <vector>

#include "decoder/macho/symbol_table.h"

namespace objc_isa::macho {

constexpr std::string_view kCaptureNoteOwner = "objc-isa capture";
constexpr uint32_t kCaptureVersion = 1;

struct CaptureNote {
  uint32_t version = 0;
  bool hasWholeHeap = false;
  // Both are empty for a version that is newer than this code.
  std::vector<Range> mapped;
  std::optional<SymbolTable> symbols;
};

std::optional<CaptureNote> parseCaptureNote(Bytes note);
std::vector<uint8_t> buildCaptureNote(bool hasWholeHeap, const std::vector<Range>& mapped,
                                      const std::multimap<Address, std::string>& symbols);

}  // namespace objc_isa::macho
