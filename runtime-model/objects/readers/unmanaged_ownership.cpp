#include "runtime-model/objects/readers/unmanaged_ownership.h"

#include <algorithm>

namespace objc_isa {
namespace {

struct KnownIvar {
  std::string_view className;
  std::string_view ivar;
  Ownership ownership = Ownership::Strong;
};

// Those that real leaks run through, from public class dumps of iOS 14 to 17 and macOS 12 to 26.
constexpr auto kKnownIvars = std::to_array<KnownIvar>({
    {"__NSObserver", "_block"},
    {"__NSObserver", "block"},
    {"__NSObserver", "nc", Ownership::Unretained},
    {"_NSTimerBlockTarget", "_block"},
    {"NSKeyValueObservationInfo", "_observances"},
    {"NSKeyValueObservance", "_observer", Ownership::Unretained},
    {"NSKeyValueObservance", "_property"},
    {"__NSArrayReversed", "_array"},
    {"__NSOrderedSetReversed", "_orderedSet"},
    {"__NSOrderedSetArrayProxy", "_orderedSet"},
    {"__NSOrderedSetSetProxy", "_orderedSet"},
    {"NSSharedKeyDictionary", "_sideDic"},
    {"NSSubrangeData", "_data"},
    {"NSError", "_userInfo"},
    {"NSException", "userInfo"},
    {"UIViewController", "_childViewControllers"},
    {"UIViewController", "_view"},
    {"UIViewController", "_parentViewController", Ownership::Unretained},
    {"NSView", "_subviews"},
    {"NSWindow", "_contentView"},
});

// T@"NSString",C,N,V_name
bool retainsIn(const Property& property, std::string_view ivar) {
  const std::string_view attributes = property.attributes;
  const size_t backing = attributes.rfind(",V");
  const auto has = [&](std::string_view part) { return attributes.find(part) != std::string_view::npos; };
  // A read-only property has no setter to keep its word.
  return backing != std::string_view::npos && attributes.substr(backing + 2) == ivar && (has(",&,") || has(",C,")) &&
         !has(",R,");
}

}  // namespace

Ownership unmanagedOwnership(std::string_view className, std::string_view ivar, std::span<const Property> properties) {
  for (const KnownIvar& known : kKnownIvars) {
    if (known.className == className && known.ivar == ivar) return known.ownership;
  }
  const bool isRetained = std::ranges::any_of(properties, [&](const Property& each) { return retainsIn(each, ivar); });
  return isRetained ? Ownership::Strong : Ownership::Unknown;
}

}  // namespace objc_isa
