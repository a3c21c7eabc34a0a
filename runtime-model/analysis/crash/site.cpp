#include "runtime-model/analysis/crash/site.h"

#include "runtime-model/symbols/symbols.h"

namespace objc_isa::crash {
namespace {

// Further in, these functions have reused their argument's register.
constexpr uint64_t kFastPathSize = 96;

constexpr Range kIntelSharedRegion{Address(0x7ff800000000), 0x800000000};

bool isPoolPop(const Frame& frame) {
  return hasAny(frame.symbol, {"releaseUntil", "utoreleasePoolPop", "AutoreleasePoolPage::pop",
                               "AutoreleasePoolPage3pop", "releaseReturnAutoreleaseTLS"});
}

std::string placeOf(const Frame& frame) {
  if (frame.symbol.empty() && !frame.image.empty() && frame.image != "???" && (frame.imageOffset || !frame.address))
    return frame.imageOffset ? fmt::format("{} + {:#x}", frame.image, *frame.imageOffset) : frame.image;
  std::string text = frame.symbol.empty() ? frame.address.text() : readableSymbol(frame.symbol);
  if (!frame.symbol.empty() && frame.offset) text += fmt::format(" + {}", *frame.offset);
  return frame.image.empty() ? text : fmt::format("{} ({})", text, frame.image);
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
  if (startsWithAny(name, {"objc_msgSend", "objc_msgLookup"}) && !hasAny(name, {"uncached", "$"}))
    return Site::Messenger;
  if (isPoolPop(frame)) return Site::PoolPop;
  const bool isFast = startsWithAny(
      name, {"objc_retain", "objc_release", "objc_opt_", "objc_autorelease", "objc_unsafeClaim", "objc_claim",
             "object_getClass", "object_isClass", "objc_object::release", "objc_object::retain"});
  if (isFast && !has(name, "Pool") && frame.offset.value_or(0) <= kFastPathSize) return Site::FastPath;
  if (hasImage || startsWithAny(name, {"objc_", "object_", "class_", "cache_", "lookUpImp", "realizeClass", "weak_",
                                       "getMethodNoSuper", "AutoreleasePoolPage", "initializeNonMeta"}))
    return Site::OtherRuntime;
  // libobjc has no methods but NSObject's.
  return startsWithAny(name, {"-[", "+["}) && !has(name, "[NSObject") ? Site::Outside : Site::Nowhere;
}

bool followsIsa(const Frame& frame) {
  return startsWithAny(bareSymbol(frame), {"objc_retain",           "objc_release",     "objc_autoreleaseReturn",
                                           "objc_storeWeak",        "objc_initWeak",    "objc_loadWeak",
                                           "objc_storeStrong",      "objc_getProperty", "objc_setProperty",
                                           "objc_unsafeClaim",      "objc_claim",       "objc_opt_",
                                           "objc_object::",         "objc_rootRe",      "objc_rootAutorelease",
                                           "objc_destructInstance", "object_dispose",   "object_cxxDestruct",
                                           "weak_register_no_lock", "weak_read_no_lock"});
}

bool isInRuntime(Site site) { return site != Site::Outside && site != Site::Nowhere; }

bool takesObject(Site site) {
  return site == Site::Messenger || site == Site::SuperMessenger || site == Site::FastPath || site == Site::Unnamed;
}

bool anySymbolHas(std::span<const Frame> frames, Phrases parts, size_t depth) {
  return std::ranges::any_of(frames.first(std::min(depth, frames.size())),
                             [&](const Frame& frame) { return hasAny(frame.symbol, parts); });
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

bool isReportingForSwift(const Frame& frame) {
  return hasAny(frame.symbol,
                {"swift_runtime_on_report", "swift_stdlib_reportFatalError", "_assertionFailure", kSwiftTrapLead});
}

const Frame* firstCaller(std::span<const Frame> frames) {
  const auto found = std::ranges::find_if(frames, [](const Frame& frame) {
    return !isInRuntime(siteOf(frame)) && !isAborting(frame) && !isPoolPop(frame) && !isReportingForSwift(frame) &&
           !hasAny(frame.symbol, {"swift::fatalError", "swift_abort"}) &&
           (!frame.image.empty() || !frame.symbol.empty()) && frame.image != "???" &&
           !startsWithAny(frame.image, {"libsystem_kernel", "libsystem_pthread", "libsystem_platform", "libsystem_c.",
                                        "libc++abi"}) &&
           !startsWithAny(bareSymbol(frame), {"exceptionPreprocess", "forwarding__", "CF_forwarding"}) &&
           !has(frame.symbol, "(NSObject)");
  });
  return found == frames.end() ? nullptr : &*found;
}

size_t depthOfCaller(std::span<const Frame> frames) {
  const Frame* caller = firstCaller(frames);
  return caller != nullptr ? static_cast<size_t>(caller - frames.data()) : frames.size();
}

bool isInApp(const CrashRecord& record, const Frame& frame) {
  if (isInRuntime(siteOf(frame)) || isReportingForSwift(frame)) return false;
  const auto image = std::ranges::find(record.images, frame.image, &ReportedImage::name);
  if (image != record.images.end() && image->isSystem) return !*image->isSystem;
  if (frame.image.empty()) {
    return siteOf(frame) == Site::Outside &&
           !startsWithAny(std::string_view(frame.symbol).substr(2), {"NS", "UI", "CA", "AV", "_"});
  }
  const bool isSystem = startsWithAny(
      frame.image,
      {"libobjc",        "libsystem_",       "libSystem", "libdispatch", "libdyld",        "dyld",
       "libc++",         "libswift",         "libxpc",    "com.apple.",  "CoreFoundation", "Foundation",
       "UIKit",          "AppKit",           "SwiftUI",   "QuartzCore",  "CoreGraphics",   "CoreData",
       "CFNetwork",      "GraphicsServices", "HIToolbox", "WebKit",      "WebCore",        "FrontBoardServices",
       "AttributeGraph", "Combine",          "???"});
  return !isSystem && !kArm64SharedRegion.contains(frame.address) && !kIntelSharedRegion.contains(frame.address);
}

const Frame* firstAppFrame(const CrashRecord& record, std::span<const Frame> frames) {
  const auto frame = std::ranges::find_if(frames, [&](const Frame& each) { return isInApp(record, each); });
  return frame == frames.end() ? nullptr : &*frame;
}

std::string functionOf(const CrashRecord& record, const Frame& frame) {
  if (!frame.symbol.empty()) return readableSymbol(frame.symbol);
  const ReportedImage* image = record.imageContaining(frame.address);
  const auto offset = image != nullptr ? frame.address - image->text.start : frame.imageOffset;
  return offset ? fmt::format("{} + {:#x}", frame.image, *offset) : frame.image;
}

std::string describe(const Frame& frame) {
  return frame.source.empty() ? placeOf(frame) : fmt::format("{} at {}", placeOf(frame), frame.source);
}

}  // namespace objc_isa::crash
