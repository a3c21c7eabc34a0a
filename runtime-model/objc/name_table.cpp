#include "runtime-model/objc/name_table.h"

#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/local_symbols.h"

namespace objc_isa {
namespace {

// NXMapTable: prototype, u32 count, u32 bucket count - 1, buckets of {name, value}.
Result<std::vector<NameTableEntry>> readMapTable(const Runtime& runtime, Address variable, const char* subject) {
  const Abi& abi = runtime.abi();
  std::vector<NameTableEntry> entries;
  const Address address = TRY(runtime.pointer(variable, subject));
  if (!address) return entries;
  const Record table = TRY(runtime.record(address, abi.words(2) + 8, subject));
  const uint64_t bucketCount = uint64_t{table.u32(abi.wordSize + 4)} + 1;
  const Record buckets =
      TRY(runtime.record(abi.strip(table.word(abi.wordSize + 8)), abi.words(2 * bucketCount), subject));
  for (uint64_t index = 0; index < bucketCount; ++index) {
    const uint64_t name = buckets.wordAt(2 * index);
    if (name != lowBits(abi.wordSize * 8))
      entries.push_back({abi.strip(name), abi.strip(buckets.wordAt((2 * index) + 1))});
  }
  // An entry is stored just before it is counted. While the table grows, the two are far apart.
  const uint64_t count = table.u32(abi.wordSize);
  if (entries.size() <= count + 1 && count <= entries.size() + 1) return entries;
  return Fault::corrupt(address, subject, "does not hold as many names as it says");
}

}  // namespace

Result<std::vector<NameTableEntry>> readNameTable(const Runtime& runtime) {
  constexpr const char* kTable = "the table of class names";
  if (!runtime.process().hasRun()) return std::vector<NameTableEntry>();
  const auto variable = runtime.libobjc().exported("_gdb_objc_realized_classes");
  if (!variable) return Fault::unsupported(Address(), kTable, "cannot be found without libobjc");
  return readMapTable(runtime, *variable, kTable);
}

Result<std::vector<NameTableEntry>> readProtocolTable(const Runtime& runtime) {
  constexpr const char* kTable = "the table of protocols";
  if (!runtime.process().hasRun()) return std::vector<NameTableEntry>();
  return readMapTable(runtime, TRY(findTable(runtime, kProtocolMapSymbol, kTable)), kTable);
}

}  // namespace objc_isa
