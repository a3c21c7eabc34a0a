#include "runtime-model/objc/frame_records.h"

namespace objc_isa {

std::vector<FrameRecord> frameRecordsOf(const Runtime& runtime, const Thread& thread, size_t limit) {
  std::vector<FrameRecord> records;
  for (Address at = runtime.abi().strip(thread.registerValue("fp").value_or(0)); at && records.size() < limit;) {
    const Address caller = runtime.pointer(at + 8, "").valueOr({});
    if (!caller) break;
    records.push_back({at, caller});
    if (records.size() % 1024 == 0) runtime.process().progress("Walking the stack", records.size(), limit);
    const Address next = runtime.pointer(at, "").valueOr({});
    at = next > at ? next : Address();
  }
  return records;
}

}  // namespace objc_isa
