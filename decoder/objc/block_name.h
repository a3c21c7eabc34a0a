#pragma once

#include <optional>
#include <string_view>

namespace objc_isa {

// "-[Feed load]" from clang's name for a block's code, "__12-[Feed load]_block_invoke_2".
inline std::optional<std::string_view> functionAroundBlock(std::string_view symbol) {
  const size_t suffix = symbol.rfind("_block_invoke");
  if (suffix == std::string_view::npos) return std::nullopt;
  std::string_view name = symbol.substr(0, suffix);
  if (name.starts_with("__")) name.remove_prefix(2);
  const size_t start = name.find_first_not_of("0123456789");
  return start != std::string_view::npos ? std::optional(name.substr(start)) : std::nullopt;
}

}  // namespace objc_isa
