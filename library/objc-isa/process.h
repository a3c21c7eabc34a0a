// The library's public interface. It needs only the standard library, and defines no macro.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace objc_isa::api {

struct Image {
  std::string path;
  uint64_t address = 0;
};

struct Class {
  std::string name;  // As the runtime spells it. Empty if it cannot be read.
  uint64_t address = 0;
};

struct Object {
  std::string description;  // "an instance of Son", "a freed object", "unknown"
  std::string reason;       // Why, for any but a sound object.
  std::optional<Class> cls;
};

struct Dispatch {
  std::optional<uint64_t> imp;  // Absent unless a method is sure to run.
  std::string reason;           // For a crash, nil, or an answer that memory cannot give.
  std::vector<std::string> notes;
};

// A core, a binary, a bundle or a shared cache. One thread may use it: the one that opened it.
// Each call throws std::runtime_error, worded for the user, if the file cannot be opened or has changed since.
class Process {
public:
  // `images` and `arch` are as the tool's --images and --arch.
  static Process open(const std::filesystem::path& path, const std::vector<std::filesystem::path>& images = {},
                      const std::string& arch = {});

  // Absent unless all of it is there.
  std::optional<std::vector<uint8_t>> read(uint64_t address, uint64_t size) const;
  std::vector<Image> images() const;
  size_t threadCount() const;
  // By LLDB's name, in a thread counted from 0.
  std::optional<uint64_t> registerValue(size_t thread, std::string_view name) const;

  std::vector<Class> classes() const;
  Object identify(uint64_t word) const;
  Dispatch dispatch(uint64_t receiver, std::string_view selector) const;
  // What every answer so far should be read with, such as that the core is truncated.
  std::vector<std::string> caveats() const;

private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace objc_isa::api
