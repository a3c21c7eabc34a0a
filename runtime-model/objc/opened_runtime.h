#pragma once

#include "runtime-model/objc/detection.h"

namespace objc_isa {

// A process together with the runtime that was found in it.
struct OpenedRuntime {
  static OrError<std::unique_ptr<OpenedRuntime>> in(std::unique_ptr<Process> process, const Overrides& overrides) {
    Detection detection = TRY(detectRuntime(*process, overrides));
    return std::make_unique<OpenedRuntime>(std::move(process), std::move(detection));
  }
  // One image's file by itself, at the addresses that it was linked with, and with the symbols of its dSYM if that is
  // found too. Null if neither is.
  static std::unique_ptr<OpenedRuntime> ofBinary(const FileFinder& files, Uuid uuid, std::string_view recordedPath);

  OpenedRuntime(std::unique_ptr<Process> opened, Detection detected)
      : process(std::move(opened)), detection(std::move(detected)), runtime(*process, detection.abi) {}

  const Image& firstImage() const { return *process->images().begin(); }
  // What every answer from it should be read with.
  std::vector<std::string> caveats() const {
    std::vector<std::string> all = process->caveats();
    if (detection.caveat) all.push_back(*detection.caveat);
    return all;
  }

  std::unique_ptr<Process> process;
  Detection detection;
  Runtime runtime;
};

}  // namespace objc_isa
