// A line that says how far long work has come. Work that ends soon shows nothing.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string_view>

namespace objc_isa {

class ProgressMeter {
public:
  // A terminal's line is redrawn and then wiped. Anywhere else, a new one comes now and then.
  enum class Display : uint8_t { None, Log, Terminal };

  ProgressMeter(Display display, std::function<void(std::string_view)> write)
      : display_(display), write_(std::move(write)) {}

  void update(std::string_view task, uint64_t done, uint64_t total);
  // Before anything else is written.
  void clear();

private:
  using Clock = std::chrono::steady_clock;

  Display display_;
  std::function<void(std::string_view)> write_;
  Clock::time_point next_ = Clock::now() + std::chrono::milliseconds(500);
  bool isShown_ = false;
};

}  // namespace objc_isa
