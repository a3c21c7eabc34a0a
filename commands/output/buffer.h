#pragma once

#include <fmt/format.h>

#include <functional>
#include <string_view>

namespace objc_isa {

// Output on its way to a sink, in pieces big enough to be cheap and small enough to stream.
class Buffer {
public:
  using Sink = std::function<void(std::string_view)>;

  explicit Buffer(Sink sink) : sink_(std::move(sink)) {}

  fmt::memory_buffer& bytes() { return bytes_; }
  void append(std::string_view text) { bytes_.append(text); }

  void flushIfFull() {
    if (bytes_.size() >= kPieceSize) flush();
  }
  void flush() {
    if (bytes_.size() != 0) sink_({bytes_.data(), bytes_.size()});
    bytes_.clear();
  }

private:
  static constexpr size_t kPieceSize = size_t{1} << 16;

  Sink sink_;
  fmt::memory_buffer bytes_;
};

}  // namespace objc_isa
