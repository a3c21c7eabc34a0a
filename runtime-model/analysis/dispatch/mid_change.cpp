#include "runtime-model/analysis/dispatch/mid_change.h"

#include <algorithm>

#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/local_symbols.h"

namespace objc_isa {
namespace {

// An os_unfair_lock holds its owner's port, or zero.
std::optional<bool> isRuntimeLockHeld(const Runtime& runtime) {
  const auto lock = findTable(runtime, kRuntimeLockSymbol, "");
  if (!runtime.abi().dispatch.hasUnfairRuntimeLock || !lock) return std::nullopt;
  const auto owner = runtime.process().read<uint32_t>(*lock, "");
  return owner ? std::optional(*owner != 0) : std::nullopt;
}

struct MidChange {
  explicit MidChange(const Runtime& runtime) {
    if (runtime.process().hasRun() && isRuntimeLockHeld(runtime) == true)
      clause = "a thread holds the runtime's lock, and may be changing classes";
  }

  std::optional<std::string> clause;
};

}  // namespace

const std::optional<std::string>& midChange(const Runtime& runtime) { return runtime.memo<MidChange>().clause; }

// Realizing a class marks it first, then realizes its superclass, and attaches its categories last.
std::optional<std::string> midChange(const Lineage& lineage) {
  if (const auto& change = midChange(lineage.classes.front().runtime())) return change;
  const auto early = std::ranges::adjacent_find(lineage.classes, [](const Class& cls, const Class& superclass) {
    return cls.isRealized() && !superclass.isRealized() && !superclass.ref().name.empty();
  });
  if (early == lineage.classes.end()) return std::nullopt;
  return fmt::format("{} is being realized, and its superclass is not yet", early->ref().label());
}

}  // namespace objc_isa
