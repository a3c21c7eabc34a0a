// Which receivers a breakpoint in an inherited method stops for. It is plain numbers, because it outlives the stop at
// which it was made, and objc_isa.py has to apply it with no help from the tool.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace objc_isa {

class Runtime;
struct Prediction;
struct Send;

struct ReceiverFilter {
  struct Tag {
    uint64_t mask = 0;
    uint64_t value = 0;
  };

  std::array<std::string, 3> arguments;  // The first three registers.
  uint64_t selector = 0;                 // 0 if it is not known.
  uint64_t ancestor = 0;                 // The class, or for a class method its metaclass.
  uint64_t wordSize = 8;
  uint64_t addressMask = 0;
  uint64_t classMask = 0;
  uint64_t indexMask = 0;  // 0 unless an isa may be an index into the next.
  uint64_t indexedClasses = 0;
  uint64_t taggedMask = 0;
  std::vector<Tag> otherTags;  // Those known to be of other classes.

  static ReceiverFilter of(const Runtime& runtime, const Send& send, const Prediction& prediction);

  using ReadRegister = std::function<std::optional<uint64_t>(const std::string&)>;
  using ReadWord = std::function<std::optional<uint64_t>(uint64_t)>;
  // At a method's first instruction. False only if the receiver is certainly of another class.
  bool admits(const ReadRegister& readRegister, const ReadWord& readWord) const;
};

}  // namespace objc_isa
