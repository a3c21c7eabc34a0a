#include "decoder/objc/string_hash.h"

#include <array>
#include <cstring>

namespace objc_isa {
namespace {

using State = std::array<uint64_t, 3>;

void absorb(State& state, const State& block) {
  constexpr std::array<std::array<unsigned, 3>, 4> kShifts{{{43, 9, 8}, {38, 23, 5}, {35, 49, 11}, {12, 18, 22}}};
  auto& [a, b, c] = state;
  a += block[0];
  b += block[1];
  c += block[2];
  for (const auto& shifts : kShifts) {
    a = (a - b - c) ^ (c >> shifts[0]);
    b = (b - c - a) ^ (a << shifts[1]);
    c = (c - a - b) ^ (b >> shifts[2]);
  }
}

}  // namespace

uint64_t lookup8(std::string_view key, uint64_t salt) {
  const uint64_t length = key.size();
  State state{salt, salt, 0x9e3779b97f4a7c13};
  State block{};
  for (; key.size() >= sizeof block; key.remove_prefix(sizeof block)) {
    std::memcpy(block.data(), key.data(), sizeof block);
    absorb(state, block);
  }
  block = {};
  key.copy(reinterpret_cast<char*>(block.data()), key.size());
  // The last block's third word moves up a byte to make room for the length.
  block[2] = (block[2] << 8) + length;
  absorb(state, block);
  return state[2];
}

}  // namespace objc_isa
