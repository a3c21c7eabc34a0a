#include "commands/framework/progress_meter.h"

#include <fmt/format.h>

#include <utility>

namespace objc_isa {

void ProgressMeter::update(std::string_view task, uint64_t done, uint64_t total) {
  const Clock::time_point now = Clock::now();
  if (now < next_ || display_ == Display::None) return;
  isShown_ = display_ == Display::Terminal;
  next_ = now + std::chrono::milliseconds(isShown_ ? 100 : 5000);
  const double percent = total == 0 ? 0 : 100 * static_cast<double>(done) / static_cast<double>(total);
  write_(fmt::format("{}{}: {:.0f}%{}", isShown_ ? "\r" : "", task, percent, isShown_ ? "\x1b[K" : "\n"));
}

void ProgressMeter::clear() {
  if (std::exchange(isShown_, false)) write_("\r\x1b[K");
}

}  // namespace objc_isa
