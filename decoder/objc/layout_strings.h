// The strings in which the compiler says which words of an object or a block hold references.
//
//   ivars   skip:4 | references:4      in words, from the class's own first aligned word
//   blocks  operator:4 | count - 1:4   or, below 0x1000, the number 0xXYZ: strong, __block, weak
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace objc_isa {

// Unknown: code without ARC, which may or may not have retained it. Unowned is Swift's.
enum class Ownership : uint8_t { Strong, Weak, Unretained, Unknown, Unowned };

std::string_view nameOf(Ownership ownership);

// The indexes of the words, ascending.
std::vector<uint32_t> ivarLayoutWords(std::string_view layout);

struct BlockCapture {
  uint32_t offset = 0;  // From the end of the header.
  Ownership ownership = Ownership::Strong;
  bool isByref = false;  // It points to the box of a __block variable.

  bool operator==(const BlockCapture&) const = default;
};

constexpr uint64_t kInlineBlockLayoutLimit = 0x1000;

std::vector<BlockCapture> inlineBlockLayout(uint64_t layout, unsigned wordSize);
// Absent if it has a reserved operator.
std::optional<std::vector<BlockCapture>> blockLayout(std::string_view layout, unsigned wordSize);

// What libclosure's generic helpers go by, where a block has no helpers of its own and no layout.
//   inline       weak:4 | __block:4 | blocks:4 | strong:4 | reserved:8
//   out of line  as above, but with an operator for blocks after the one for strong words, and none for unretained ones
std::vector<BlockCapture> inlineGenericHelperLayout(uint64_t info, unsigned wordSize);
std::optional<std::vector<BlockCapture>> genericHelperLayout(std::string_view layout, unsigned wordSize);

}  // namespace objc_isa
