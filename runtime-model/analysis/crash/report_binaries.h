// The binaries and dSYMs that --images offers for reports. Not thread-safe.
#pragma once

#include "decoder/reports/record.h"
#include "runtime-model/objc/opened_runtime.h"

namespace objc_isa::crash {

class ReportBinaries {
public:
  explicit ReportBinaries(const std::vector<std::string>& paths) : finder_({{paths.begin(), paths.end()}, {}, {}}) {}

  // Names frames, and the selectors and classes that registers point to.
  void addNames(CrashRecord& record);
  // The given files that are other builds of the report's images, of those that addNames wanted.
  std::vector<std::string> mismatches(const CrashRecord& record) const;

private:
  const OpenedRuntime* binaryOf(const ReportedImage* image);
  void nameFrames(const CrashRecord& record, std::vector<Frame>& frames);
  void nameRegister(const CrashRecord& record, Register& held);

  FileFinder finder_;
  std::map<Uuid, std::unique_ptr<OpenedRuntime>> binaries_;
};

}  // namespace objc_isa::crash
