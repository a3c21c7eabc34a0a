// What we ask of a debugger. Nothing here can write to the process or run code in it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "decoder/support/result.h"
#include "decoder/support/uuid.h"

namespace objc_isa {

struct DebuggedImage {
  std::string path;
  Uuid uuid;
  Address address;
};

struct DebuggedProcess {
  std::string coreFile;  // Empty for a live process, and where the debugger will not say.
  bool isCore = false;
  std::vector<DebuggedImage> images;
};

class Debugger {
public:
  Debugger() = default;
  Debugger(const Debugger&) = delete;
  Debugger& operator=(const Debugger&) = delete;
  virtual ~Debugger() = default;

  virtual bool hasProcess() = 0;
  virtual std::string triple() = 0;
  // Fails unless there is a process and it is stopped.
  virtual OrError<DebuggedProcess> process() = 0;
  // How many bytes from `address` on could be read. Each call may be a round trip to a device.
  virtual size_t read(Address address, std::span<uint8_t> into) = 0;
  // A register, by any of its names, or a variable path, in the selected frame. Absent if there is no such thing.
  virtual std::optional<uint64_t> registerValue(std::string_view name) = 0;
  virtual std::optional<uint64_t> variableValue(std::string_view path) = 0;
  virtual bool isInterrupted() = 0;
};

}  // namespace objc_isa
