// One image's file, opened by itself as any file is: at the addresses that it was linked with, and as it was compiled.
#pragma once

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

class OpenedBinary {
public:
  // With the symbols of its dSYM, if that is found too. Null if neither is.
  static std::unique_ptr<OpenedBinary> find(const FileFinder& files, Uuid uuid, std::string_view recordedPath);

  OpenedBinary(std::unique_ptr<Source> source, SearchPaths paths) : process_(std::move(source), std::move(paths)) {}

  const Runtime& runtime() const { return *runtime_; }
  const Image& image() const { return *process_.images().begin(); }

private:
  Process process_;
  std::optional<Runtime> runtime_;
};

}  // namespace objc_isa
