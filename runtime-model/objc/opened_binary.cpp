#include "runtime-model/objc/opened_binary.h"

#include "runtime-model/objc/detection.h"
#include "runtime-model/process/sources/file_source.h"

namespace objc_isa {

std::unique_ptr<OpenedBinary> OpenedBinary::find(const FileFinder& files, Uuid uuid, std::string_view recordedPath) {
  const auto symbols = files.binary(uuid, recordedPath, FileFinder::Use::Symbols);
  if (!symbols) return nullptr;
  auto source = openAlone(files.binary(uuid, recordedPath, FileFinder::Use::Memory).value_or(*symbols));
  if (!source) return nullptr;
  auto opened = std::make_unique<OpenedBinary>(std::move(*source), SearchPaths{{symbols->file.path()}, {}, {}});
  const auto detection = detectRuntime(opened->process_, {});
  if (!detection) return nullptr;
  opened->runtime_.emplace(opened->process_, detection->abi);
  return opened;
}

}  // namespace objc_isa
