#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/detection.h"
#include "runtime-model/process/sources/core_file.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  auto core = objc_isa::openCore(argv[argc - 1]);
  if (!core) return 2;
  const objc_isa::Process process(std::move(*core), {});
  const auto found = objc_isa::detectRuntime(process, {});
  if (found) fmt::print("{} classes\n", objc_isa::Runtime(process, found->abi).classes().all().classes.size());
}
