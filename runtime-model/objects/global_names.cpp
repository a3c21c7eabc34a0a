#include "runtime-model/objects/global_names.h"

#include "runtime-model/objc/selectors.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

// A symbol has no size, so a word further on than this is not put down to it.
constexpr uint64_t kGlobalReach = 64;

}  // namespace

std::string nameGlobal(const Runtime& runtime, Address address) {
  const Image* image = runtime.process().imageContaining(address);
  if (image == nullptr) return "";
  for (uint64_t back = 0; back < kGlobalReach; back += runtime.abi().wordSize) {
    const std::string_view symbol = runtime.symbols().nameAt(*image, address - back);
    if (!symbol.empty())
      return fmt::format("{}{} in {}", symbol, back == 0 ? "" : fmt::format("+{}", back), image->name());
  }
  return fmt::format("{}+{:#x}", image->name(), address - image->address());
}

std::string nameAssociationKey(const Runtime& runtime, Address key) {
  const Image* image = runtime.process().imageContaining(key);
  const bool isSelector = runtime.selectors().isPrebuilt(key) ||
                          (image != nullptr && image->section("__objc_methname").valueOr({}).contains(key));
  const std::string_view selector = isSelector ? runtime.process().string(key, "").valueOr("") : "";
  if (!selector.empty()) return fmt::format("@selector({})", selector);
  const std::string_view symbol = image != nullptr ? runtime.symbols().nameAt(*image, key) : "";
  return symbol.empty() ? key.text() : std::string(symbol);
}

}  // namespace objc_isa
