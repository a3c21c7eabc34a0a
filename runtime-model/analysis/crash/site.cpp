#include "runtime-model/analysis/crash/site.h"

#include <array>

#include "decoder/reports/scanner.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa::crash {
namespace {

// Further in, these functions have reused their argument's register.
constexpr uint64_t kFastPathSize = 96;

bool startsWithAny(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool isPoolPop(const Frame& frame) {
  return has(frame.symbol, "releaseUntil") || has(frame.symbol, "utoreleasePoolPop") ||
         has(frame.symbol, "AutoreleasePoolPage::pop") || has(frame.symbol, "AutoreleasePoolPage3pop");
}

}  // namespace

std::string_view bareSymbol(const Frame& frame) {
  const std::string_view symbol = frame.symbol;
  return symbol.substr(std::min(symbol.find_first_not_of('_'), symbol.size()));
}

Site siteOf(const Frame& frame) {
  const std::string_view name = bareSymbol(frame);
  const bool hasImage = !frame.image.empty() && frame.image != "???";
  if (hasImage && !frame.image.starts_with("libobjc")) return Site::Outside;
  if (name.empty()) return hasImage ? Site::Unnamed : Site::Nowhere;
  if (name.starts_with("objc_msgSendSuper")) return Site::SuperMessenger;
  if (startsWithAny(name, {"objc_msgSend", "objc_msgLookup"}) && !has(name, "uncached") && !has(name, "$"))
    return Site::Messenger;
  if (isPoolPop(frame)) return Site::PoolPop;
  const bool takesObject = startsWithAny(
      name, {"objc_retain", "objc_release", "objc_opt_", "objc_autorelease", "objc_unsafeClaim", "objc_claim",
             "object_getClass", "object_isClass", "objc_object::release", "objc_object::retain"});
  if (takesObject && !has(name, "Pool") && frame.offset.value_or(0) <= kFastPathSize) return Site::FastPath;
  if (hasImage || startsWithAny(name, {"objc_", "object_", "class_", "cache_getImp", "lookUpImp", "realizeClass"}))
    return Site::OtherRuntime;
  return Site::Nowhere;
}

bool isInRuntime(Site site) { return site != Site::Outside && site != Site::Nowhere; }

bool anySymbolHas(std::span<const Frame> frames, std::string_view part, size_t depth) {
  return std::ranges::any_of(frames.first(std::min(depth, frames.size())),
                             [&](const Frame& frame) { return has(frame.symbol, part); });
}

// Deeper than this, the pool released a live object, and it is that object's dealloc that crashed.
bool isDrainingPool(std::span<const Frame> frames) {
  return std::ranges::any_of(frames.first(std::min<size_t>(2, frames.size())), isPoolPop);
}

bool isAborting(const Frame& frame) {
  const std::string_view name = bareSymbol(frame);
  return name == "abort" || name == "raise" || name == "kill" || name == "pthread_kill" ||
         startsWithAny(name, {"abort_with_", "abort_message"});
}

const Frame* firstCaller(std::span<const Frame> frames) {
  const auto found = std::ranges::find_if(frames, [](const Frame& frame) {
    return !isInRuntime(siteOf(frame)) && !isAborting(frame) && !isPoolPop(frame) &&
           (!frame.image.empty() || !frame.symbol.empty()) && frame.image != "???" &&
           !startsWithAny(frame.image, {"libsystem_kernel", "libsystem_pthread", "libsystem_c.", "libc++abi"}) &&
           !startsWithAny(bareSymbol(frame), {"exceptionPreprocess", "forwarding__", "CF_forwarding"}) &&
           !has(frame.symbol, "(NSObject)");
  });
  return found == frames.end() ? nullptr : &*found;
}

std::string describe(const Frame& frame) {
  std::string text = frame.symbol.empty() ? frame.address.text() : readableSymbol(frame.symbol);
  if (!frame.symbol.empty() && frame.offset) text += fmt::format(" + {}", *frame.offset);
  return frame.image.empty() ? text : fmt::format("{} ({})", text, frame.image);
}

}  // namespace objc_isa::crash
