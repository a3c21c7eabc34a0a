// The target that commands work on, opened when the first one needs it.
#pragma once

#include "commands/framework/host.h"
#include "runtime-model/objc/opened_runtime.h"

namespace objc_isa {

struct TargetOptions {
  std::string path;
  std::vector<std::string> images;
  std::string arch;
  Overrides overrides;

  OrError<void> checkImages() const;
  FileOptions files() const { return {arch, {images.begin(), images.end()}}; }
  bool operator==(const TargetOptions&) const = default;
};

class Session {
public:
  explicit Session(Host& host) : host_(host) {}

  Host& host() { return host_; }
  const TargetOptions& options() const { return options_; }
  // The open target is kept for as long as the options stay the same.
  void use(const TargetOptions& options);

  // Throws SourceFailure if a file has changed since it was opened.
  static void checkIntact();
  void close();

  bool hasTarget() const { return !options_.path.empty() || host_.hasOwnTarget(); }
  OrError<const Runtime*> runtime();
  // Null until runtime() has succeeded.
  const Detection* detection() const { return opened_ ? &opened_->detection : nullptr; }
  // From 0, where a debugger has selected one. Only after runtime() has succeeded.
  std::optional<size_t> selectedThread() const;
  // What every answer from this target should be read with.
  std::vector<std::string> caveats() const { return opened_ ? opened_->caveats() : std::vector<std::string>(); }

private:
  OrError<void> open();

  Host& host_;
  TargetOptions options_;
  std::unique_ptr<OpenedRuntime> opened_;
  std::optional<Error> error_;
};

}  // namespace objc_isa
