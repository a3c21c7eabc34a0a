#include "runtime-model/process/images/image.h"

#include <algorithm>

#include "decoder/macho/export_trie.h"

namespace objc_isa {
namespace {

constexpr uint64_t kMaxHeaderSize = 1 << 20;
constexpr const char* kHeader = "the Mach-O header";

}  // namespace

Uuid Image::uuid() const { return listed_.uuid || header() == nullptr ? listed_.uuid : header()->uuid; }

// A failure is not remembered: while a Process opens, it has yet to find the files that fill its gaps.
const macho::Header* Image::header() const {
  if (header_) return header_.get();
  Bytes bytes = listed_.header;
  if (bytes.empty()) {
    const auto prefix = macho::parsePrefix(memory_->bytes(address(), macho::Prefix::kSize, kHeader).valueOr({}));
    if (!prefix || prefix->totalSize > kMaxHeaderSize) return nullptr;
    bytes = memory_->bytes(address(), prefix->totalSize, kHeader).valueOr({});
  }
  auto parsed = macho::parseHeader(bytes);
  if (!parsed) return nullptr;
  slide_ = address() - parsed->base();
  header_ = std::make_unique<macho::Header>(std::move(*parsed));
  return header_.get();
}

// __LINKEDIT is left out because every image of a shared cache claims the same one.
bool Image::contains(Address address) const {
  const Address linked = address - slide();
  return header() != nullptr && std::ranges::any_of(header()->segments, [&](const macho::Segment& segment) {
           return segment.range.contains(linked) && segment.name != "__PAGEZERO" && segment.name != "__LINKEDIT";
         });
}

Result<Range> Image::section(std::string_view name) const {
  if (header() == nullptr) {
    TRY(memory_->bytes(address(), macho::Prefix::kSize, kHeader));
    return Fault::corrupt(address(), kHeader, "is not valid");
  }
  const macho::Section* found = header()->section(name);
  return found != nullptr ? Range{found->range.start + slide(), found->range.size} : Range{};
}

std::optional<Address> Image::linkeditAddress(uint64_t fileOffset) const {
  const macho::Segment* linkedit = header() != nullptr ? header()->segment("__LINKEDIT") : nullptr;
  if (linkedit == nullptr) return std::nullopt;
  return linkedit->range.start + slide() + (fileOffset - linkedit->file.offset);
}

std::optional<Address> Image::exported(std::string_view symbol) const {
  const auto trie = header() != nullptr ? linkeditAddress(header()->exportTrie.offset) : std::nullopt;
  if (!trie) return std::nullopt;
  const auto offset =
      macho::findExport(memory_->bytes(*trie, header()->exportTrie.size, "the export trie").valueOr({}), symbol);
  return offset ? std::optional(address() + *offset) : std::nullopt;
}

}  // namespace objc_isa
