// explain-send CORE RECEIVER SELECTOR
#include <objc-isa/process.h>

#include <iostream>

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 4) return 2;
  const auto process = objc_isa::api::Process::open(argv[1]);
  const uint64_t receiver = std::stoull(argv[2], nullptr, 0);
  std::cout << std::hex << std::showbase << process.identify(receiver).description << " runs "
            << process.dispatch(receiver, argv[3]).imp.value_or(0) << " from "
            << process.registerValue(0, "pc").value_or(0) << "\n";
  const objc_isa::api::Image app = process.images().front();
  return process.read(app.address, 4) && !process.read(0, 4) && process.caveats().empty() ? 0 : 1;
}
