// The values inside Foundation's tagged pointers. Foundation is closed, so these encodings are
// the ones that LLDB's formatters read, checked against words printed on devices.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "decoder/objc/abi.h"
#include "decoder/objc/tagged.h"

namespace objc_isa {

struct FoundationValue {
  // A date is its seconds since 2001-01-01 UTC.
  std::variant<int64_t, double, std::string> value;
  std::string description;  // (int) 42, "abc", 2019-06-03 17:00:00 UTC
};

// Absent unless the seconds are finite.
std::optional<FoundationValue> dateValue(double seconds);

// Where the constant ASCII of an indirect tagged string lies. Absent for any other class.
std::optional<Range> indirectString(std::string_view className, const TaggedPointer& pointer);

// Absent for any other class, and for a payload that is none of the known encodings.
std::optional<FoundationValue> decodePayload(const Abi& abi, std::string_view className, const TaggedPointer& pointer);

}  // namespace objc_isa
