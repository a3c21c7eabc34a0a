// node = terminal size, [flags, offset], edge count, edges; edge = label, offset of its node
#include "decoder/macho/export_trie.h"

namespace objc_isa::macho {
namespace {

// Of the flags, only "weak definition" leaves the offset meaning what it says.
constexpr uint64_t kWeakDefinition = 4;

std::optional<uint64_t> terminalOffset(Bytes terminal) {
  Cursor cursor(terminal);
  const auto flags = cursor.uleb128();
  return flags && (*flags & ~kWeakDefinition) == 0 ? cursor.uleb128() : std::nullopt;
}

// Takes the matching edge's label off `name`.
std::optional<uint64_t> followEdge(Cursor& node, std::string_view& name) {
  for (unsigned edges = node.read<uint8_t>().value_or(0); edges > 0; --edges) {
    const auto label = node.cString();
    const auto child = node.uleb128();
    // An empty label would let a cycle go round without using up the name.
    if (!label || !child || label->empty()) break;
    if (name.starts_with(*label)) {
      name.remove_prefix(label->size());
      return child;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<uint64_t> findExport(Bytes trie, std::string_view name) {
  std::optional<uint64_t> offset = 0;
  while (offset) {
    Cursor node(trie, *offset);
    const auto size = node.uleb128();
    const auto terminal = size ? node.take(*size) : std::nullopt;
    if (!terminal) break;
    if (name.empty()) return terminalOffset(*terminal);
    offset = followEdge(node, name);
  }
  return std::nullopt;
}

}  // namespace objc_isa::macho
