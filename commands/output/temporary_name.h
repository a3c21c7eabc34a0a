// The hidden name under which a file is written. It is removed on the way out, even if a signal ends the process.
#pragma once

#include <filesystem>
#include <mutex>

namespace objc_isa {

// There is one at a time: another thread's waits for it.
class TemporaryName {
public:
  explicit TemporaryName(const std::filesystem::path& folder);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  const char* path() const { return path_.c_str(); }

private:
  std::scoped_lock<std::mutex> turn_;
  std::string path_;
};

}  // namespace objc_isa
