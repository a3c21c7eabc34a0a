#include "commands/framework/session.h"

namespace objc_isa {

OrError<void> TargetOptions::checkImages() const {
  for (const std::string& image : images) {
    if (std::error_code error; !std::filesystem::exists(image, error))
      return Error::badInput("--images {}: no such file or folder", image);
  }
  return {};
}

void Session::use(const TargetOptions& options) {
  if (options == options_) return;
  checkIntact();
  options_ = options;
  close();
}

void Session::close() {
  opened_.reset();
  error_.reset();
}

void Session::checkIntact() {
  const OrError<void> unchanged = checkFilesUnchanged();
  if (!unchanged) throw SourceFailure(unchanged.failure().message);
}

OrError<void> Session::open() {
  TRY(options_.checkImages());
  FileOptions files = options_.files();
  if (const auto* usual = host_.usualImages()) files.images.insert(files.images.end(), usual->begin(), usual->end());
  auto process =
      TRY(options_.path.empty() ? host_.openOwnTarget(files)
                                : Process::open(options_.path, files, std::bind_front(&Host::progress, &host_)));
  opened_ = TRY(OpenedRuntime::in(std::move(process), options_.overrides));
  return {};
}

// A debugger's core is read directly, so its process does not know.
std::optional<size_t> Session::selectedThread() const {
  const std::optional<size_t> selected = opened_->process->selectedThread();
  return selected || host_.debugger() == nullptr ? selected : host_.debugger()->state().selectedThread;
}

OrError<const Runtime*> Session::runtime() {
  if (!opened_ && !error_) error_ = open().failureIfAny();
  if (error_) return *error_;
  return &opened_->runtime;
}

}  // namespace objc_isa
