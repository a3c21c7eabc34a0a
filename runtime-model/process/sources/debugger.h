// What we ask of a debugger. Nothing here writes to the process or calls into it, and only runTo resumes it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime-model/process/memory/source.h"

namespace objc_isa {

struct DebuggerState {
  enum class Process : uint8_t { None, Running, Stopped };

  Process process = Process::None;
  std::string triple;
  std::string identity;  // Differs for each process or core that the debugger opens.
  // Differs once the process has run, or the debugger has learnt of another image.
  std::string stop;
  size_t threadCount = 0;
  size_t selectedThread = 0;
  bool isCore = false;
  std::string coreFile;  // Empty where the debugger will not say.
  std::string binary;    // The target's file, if there is no process.
};

struct DebuggedImage {
  std::string path;
  std::string localPath;
  Uuid uuid;
  Address address;
};

struct Extent {
  Range range;
  bool isReadable = false;
};

// As the debugger finds it, before any read of ours.
struct Variable {
  enum class Form : uint8_t {
    Word,
    Indirect,     // `word` is its address.
    Weak,         // Swift's weak storage.
    Existential,  // Swift's container, with the `metadata` of what it holds.
    Value,        // A Swift struct or enum.
  };

  Form form = Form::Word;
  uint64_t word = 0;
  uint64_t metadata = 0;
};

struct ReceiverFilter;

class Debugger {
public:
  Debugger() = default;
  Debugger(const Debugger&) = delete;
  Debugger& operator=(const Debugger&) = delete;
  virtual ~Debugger() = default;

  virtual DebuggerState state() = 0;
  virtual std::vector<DebuggedImage> images() = 0;
  // Absent outside the images, and in __LINKEDIT, which every image of a shared cache claims.
  virtual std::optional<KnownPlace> placeOf(Address address) = 0;
  // Where a symbol that it knows by that name starts, in the image with that header. Names are as in KnownPlace.
  virtual std::optional<Address> findSymbol(Address image, std::string_view name) = 0;
  // Each region may be a round trip to a device, as may each read.
  virtual std::vector<Region> regions() = 0;
  // The region or the hole that holds `address`. Absent if the debugger cannot say.
  virtual std::optional<Extent> extentAt(Address address) = 0;
  // How many bytes from `address` on could be read. Absent if the request never reached the process.
  virtual std::optional<size_t> read(Address address, std::span<uint8_t> into) = 0;

  // In a thread's newest frame, or else in the selected frame. Absent if there is no such value.
  virtual std::optional<uint64_t> registerValue(std::optional<size_t> thread, std::string_view name) = 0;
  virtual std::optional<Variable> variable(std::string_view path) = 0;

  // Resumes with a one-shot breakpoint for the selected thread at each address, until the process
  // stops for any reason, and removes them. Gives what went wrong, or else nothing.
  virtual std::string runTo(std::span<const Address> addresses) = 0;

  // Sets a breakpoint that stays, and gives its number. Absent if none can be set there. `filter` may be null.
  virtual std::optional<uint64_t> breakAt(Address address, const ReceiverFilter* filter) = 0;

  virtual bool isInterrupted() = 0;
  // Goes to the user at once.
  virtual void showStatus(std::string_view text) = 0;
};

}  // namespace objc_isa
