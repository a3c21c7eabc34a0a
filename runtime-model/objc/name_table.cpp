#include "runtime-model/objc/name_table.h"

namespace objc_isa {

// NXMapTable: prototype, u32 count, u32 bucket count - 1, buckets of {name, class}.
Result<std::vector<NameTableEntry>> readNameTable(const Runtime& runtime) {
  constexpr const char* kTable = "the table of class names";
  const Abi& abi = runtime.abi();
  if (!runtime.process().hasRun()) return std::vector<NameTableEntry>();
  const auto variable = runtime.libobjc().exported("_gdb_objc_realized_classes");
  if (!variable) return Fault::unsupported(Address(), kTable, "cannot be found without libobjc");

  std::vector<NameTableEntry> entries;
  const Address address = TRY(runtime.pointer(*variable, kTable));
  if (!address) return entries;
  const Record table = TRY(runtime.record(address, abi.words(2) + 8, kTable));
  const uint64_t bucketCount = uint64_t{table.u32(abi.wordSize + 4)} + 1;
  const Record buckets =
      TRY(runtime.record(abi.strip(table.word(abi.wordSize + 8)), abi.words(2 * bucketCount), kTable));
  for (uint64_t index = 0; index < bucketCount; ++index) {
    const uint64_t name = buckets.wordAt(2 * index);
    if (name != lowBits(abi.wordSize * 8))
      entries.push_back({abi.strip(name), abi.strip(buckets.wordAt((2 * index) + 1))});
  }
  return entries;
}

}  // namespace objc_isa
