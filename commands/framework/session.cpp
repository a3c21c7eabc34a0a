#include "commands/framework/session.h"

#include <cstdlib>

#include "runtime-model/process/sources/file_source.h"

namespace objc_isa {
namespace {

OrError<OpenedSource> openFileAt(const std::filesystem::path& path, const FileOptions& options) {
  return OpenedSource{TRY(openAnyFile(path, options)), path.has_parent_path() ? path.parent_path() : "."};
}

}  // namespace

OrError<OpenedSource> openCoreAt(const std::filesystem::path& path) { return openFileAt(path, {}); }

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
  opened_.reset();
}

void Session::checkIntact() {
  const OrError<void> unchanged = checkFilesUnchanged();
  if (!unchanged) throw SourceFailure(unchanged.failure().message);
}

OrError<void> Session::open(Opened& opened) {
  TRY(options_.checkImages());
  SearchPaths paths;
  paths.given.assign(options_.images.begin(), options_.images.end());
  OpenedSource source =
      TRY(options_.path.empty() ? host_.openOwnTarget() : openFileAt(options_.path, {options_.arch, paths.given}));
  paths.beside = source.folder;
  if (const char* home = std::getenv("HOME")) paths.home = home;  // NOLINT(concurrency-mt-unsafe): never set by us.

  const Process& process =
      opened.process.emplace(std::move(source.source), std::move(paths), std::bind_front(&Host::progress, &host_));
  opened.runtime.emplace(process, opened.detection.emplace(TRY(detectRuntime(process, options_.overrides))).abi);
  return {};
}

OrError<const Runtime*> Session::runtime() {
  if (!opened_) {
    opened_ = std::make_unique<Opened>();
    opened_->error = open(*opened_).failureIfAny();
  }
  if (const auto& runtime = opened_->runtime) return &*runtime;
  return opened_->error.value_or(Error{});
}

std::vector<std::string> Session::caveats() const {
  if (!opened_ || !opened_->process || !opened_->detection) return {};
  std::vector<std::string> caveats = opened_->process->caveats();
  if (const auto& caveat = opened_->detection->caveat) caveats.push_back(*caveat);
  return caveats;
}

}  // namespace objc_isa
