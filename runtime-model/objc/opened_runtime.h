#pragma once

#include "runtime-model/objc/detection.h"

namespace objc_isa {

// A process together with the runtime that was found in it.
struct OpenedRuntime {
  static OrError<std::unique_ptr<OpenedRuntime>> in(std::unique_ptr<Process> process, const Overrides& overrides) {
    Detection detection = TRY(detectRuntime(*process, overrides));
    return std::make_unique<OpenedRuntime>(std::move(process), std::move(detection));
  }

  OpenedRuntime(std::unique_ptr<Process> opened, Detection detected)
      : process(std::move(opened)), detection(std::move(detected)), runtime(*process, detection.abi) {}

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
