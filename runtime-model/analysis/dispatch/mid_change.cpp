#include "runtime-model/analysis/dispatch/mid_change.h"

#include <algorithm>
#include <array>

#include "runtime-model/objc/frame_records.h"
#include "runtime-model/objc/local_symbols.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

// An os_unfair_lock holds its owner's port, or zero.
std::optional<bool> isRuntimeLockHeld(const Runtime& runtime) {
  const auto lock = runtime.localSymbol(kRuntimeLockSymbol);
  if (!runtime.abi().dispatch.hasUnfairRuntimeLock || !lock) return std::nullopt;
  const auto owner = runtime.process().read<uint32_t>(*lock, "");
  return owner ? std::optional(*owner != 0) : std::nullopt;
}

// Parts of the names, mangled or not, of the functions that change classes under the lock.
constexpr std::array<std::string_view, 18> kChangers{"addMethod",
                                                     "class_replace",
                                                     "class_addProtocol",
                                                     "class_addProperty",
                                                     "class_addIvar",
                                                     "setSuperclass",
                                                     "setImplementation",
                                                     "exchangeImplementations",
                                                     "ClassPair",
                                                     "objc_duplicateClass",
                                                     "realizeClassWithoutSwift",
                                                     "methodizeClass",
                                                     "attachCategories",
                                                     "attachLists",
                                                     "flushCaches",
                                                     "load_categories_nolock",
                                                     "map_image",
                                                     "_read_images"};

// A thread's newest frames in libobjc, passing over those of malloc and the like, and up to the code that called it.
std::vector<Symbol> framesInLibobjc(const Runtime& runtime, const Thread& thread) {
  constexpr size_t kFramesRead = 64;
  std::vector<Symbol> frames;
  const auto goesOn = [&](Address address) {
    const Image* image = runtime.process().imageContaining(address);
    if (image == nullptr) return false;
    if (image == runtime.libobjc().image()) frames.push_back(runtime.symbols().containing(address));
    return image == runtime.libobjc().image() ||
           (frames.empty() && image->path().find("/usr/lib/system/") != std::string_view::npos);
  };
  const auto value = [&](std::string_view name) { return runtime.abi().strip(thread.registerValue(name).value_or(0)); };
  if (!goesOn(value("pc"))) return frames;
  // Only a leaf's caller is in the link register alone.
  if (const Address caller = value("lr")) goesOn(caller - 1);
  for (const FrameRecord& record : frameRecordsOf(runtime, thread, kFramesRead)) {
    if (!goesOn(record.returnAddress - 1)) break;
  }
  return frames;
}

// The messengers are assembled together, and change nothing.
bool isUnexplained(const Runtime& runtime, const Symbol& entry) {
  const auto messenger = runtime.libobjc().exported("_objc_msgSend");
  return entry.name.empty() && (!messenger || entry.address - *messenger >= kSmallestPage);
}

struct MidChange {
  explicit MidChange(const Runtime& runtime) {
    const auto isHeld = runtime.process().hasRun() ? isRuntimeLockHeld(runtime) : false;
    if (isHeld == false) return;
    // Most often the lock is held for a look-up, and then some thread's frames show nothing worse.
    bool isAnyInside = false;
    for (const Thread& thread : runtime.process().threads()) {
      std::vector<Symbol> frames = framesInLibobjc(runtime, thread);
      if (frames.empty()) continue;
      isAnyInside = true;
      std::ranges::reverse(frames);
      const auto changer = std::ranges::find_if(frames, [](const Symbol& frame) {
        const auto isIn = [&](std::string_view part) { return frame.name.find(part) != std::string_view::npos; };
        return frame.offset() != 0 && std::ranges::any_of(kChangers, isIn);
      });
      if (changer != frames.end()) {
        clause = fmt::format("thread {} is in the middle of {}", thread.index + 1, readableSymbol(changer->name));
        return;
      }
      if (isUnexplained(runtime, frames.front()))
        clause = fmt::format("thread {} is in code of libobjc's that has no name, and may be changing classes",
                             thread.index + 1);
    }
    if (isHeld == true && !isAnyInside) clause = "a thread holds the runtime's lock, and may be changing classes";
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
