#include <objc-isa/process.h>

#include <iostream>

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  const auto process = objc_isa::api::Process::open(argv[argc - 1]);
  std::cout << process.classes().size() << " classes\n";
}
