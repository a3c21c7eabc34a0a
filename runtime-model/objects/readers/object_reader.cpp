#include "runtime-model/objects/readers/object_reader.h"

#include <algorithm>
#include <unordered_map>

#include "runtime-model/objects/readers/reader_table.h"

namespace objc_isa {
namespace {

struct ReadersByClass {
  explicit ReadersByClass(const Runtime& /*runtime*/) {}

  std::unordered_map<Address, std::unique_ptr<ObjectReader>> readers;
};

}  // namespace

const ObjectReader& readerFor(const Class& cls) {
  // A class as it was compiled must not stand in for the realized one.
  const Address key = cls.address() + (cls.isRealized() ? 0 : 1);
  std::unique_ptr<ObjectReader>& reader = cls.runtime().memo<ReadersByClass>().readers[key];
  for (const auto make : kReaderTable) {
    if (!reader) reader = make(cls);
  }
  return *reader;
}

bool isPlainClass(const Class& cls) {
  return std::ranges::all_of(kReaderTable, [&](const auto make) { return make == ivarReaderFor || !make(cls); });
}

}  // namespace objc_isa
