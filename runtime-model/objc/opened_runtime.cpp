#include "runtime-model/objc/opened_runtime.h"

#include "runtime-model/process/sources/formats.h"

namespace objc_isa {

std::unique_ptr<OpenedRuntime> OpenedRuntime::ofBinary(const FileFinder& files, Uuid uuid,
                                                       std::string_view recordedPath) {
  const auto symbols = files.binary(uuid, recordedPath, FileFinder::Use::Symbols);
  if (!symbols) return nullptr;
  auto source = openAlone(files.binary(uuid, recordedPath, FileFinder::Use::Memory).value_or(*symbols));
  if (!source) return nullptr;
  auto opened = in(std::make_unique<Process>(std::move(*source), SearchPaths{{symbols->file.path()}, {}, {}}), {});
  return opened ? std::move(*opened) : nullptr;
}

}  // namespace objc_isa
