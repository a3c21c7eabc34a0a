#include "runtime-model/objects/global_names.h"

#include "runtime-model/objc/selectors.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {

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
