#include "commands/framework/session.h"

#include <cstdlib>

#include "runtime-model/target/core_file.h"

namespace objc_isa {

OrError<OpenedSource> openCoreAt(const std::filesystem::path& path) {
  return OpenedSource{TRY(openCore(path)), path.has_parent_path() ? path.parent_path() : "."};
}

void Session::use(const TargetOptions& options) {
  if (options == options_) return;
  options_ = options;
  opened_.reset();
}

std::optional<Error> Session::open(Opened& opened) {
  SearchPaths paths;
  for (const std::string& path : options_.images) {
    std::error_code error;
    if (!std::filesystem::exists(path, error)) return Error::badInput("--images {}: no such file or folder", path);
    paths.given.emplace_back(path);
  }
  OpenedSource source = TRY(host_.openSource(options_.path));
  paths.beside = source.folder;
  if (const char* home = std::getenv("HOME")) paths.home = home;  // NOLINT(concurrency-mt-unsafe): never set by us.

  const Target& target =
      opened.target.emplace(std::move(source.source), std::move(paths), std::bind_front(&Host::progress, &host_));
  opened.runtime.emplace(target, opened.detection.emplace(TRY(detectRuntime(target, options_.overrides))).abi);
  return std::nullopt;
}

OrError<const Runtime*> Session::runtime() {
  if (!opened_) {
    opened_ = std::make_unique<Opened>();
    opened_->error = open(*opened_);
  }
  if (const auto& runtime = opened_->runtime) return &*runtime;
  return opened_->error.value_or(Error{});
}

std::vector<std::string> Session::caveats() const {
  if (!opened_ || !opened_->target || !opened_->detection) return {};
  std::vector<std::string> caveats = opened_->target->source().info().warnings;
  if (const auto& caveat = opened_->detection->caveat) caveats.push_back(*caveat);
  return caveats;
}

}  // namespace objc_isa
