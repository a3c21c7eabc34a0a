#include "runtime-model/objects/readers/object_reader.h"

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
  std::unique_ptr<ObjectReader>& reader = cls.runtime().memo<ReadersByClass>().readers[cls.address()];
  for (const auto make : kReaderTable) {
    if (!reader) reader = make(cls);
  }
  return *reader;
}

}  // namespace objc_isa
