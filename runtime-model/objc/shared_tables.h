// What dyld's cache builder worked out for the runtime: perfect hashes of every selector, class and protocol
// in the shared cache, and the list of its Objective-C images. Empty for a process without a cache.
#pragma once

#include <vector>

#include "runtime-model/objc/self_test.h"

namespace objc_isa {

class SharedTables {
public:
  struct LoadedClass {
    Address address;
    const Image* image = nullptr;
  };

  struct LoadedImage {
    const Image* image = nullptr;
    Address imageInfo;
  };

  explicit SharedTables(const Runtime& runtime);

  bool hasSelectors() const { return static_cast<bool>(selectors_); }
  bool hasClasses() const { return static_cast<bool>(classes_); }
  bool hasImages() const { return headersRo_ && !hasOldHeaders_; }

  // Nil if the cache has no such selector.
  Result<Address> findSelector(std::string_view name) const;
  // All that findSelector reads but the names, for one that would ask about most of them.
  Result<void> readSelectorTable() const;
  // The table also holds the classes of images that are not loaded; those are left out.
  Result<std::vector<LoadedClass>> findClasses(std::string_view name) const { return findIn(classes_, name); }
  Result<std::vector<LoadedClass>> findProtocols(std::string_view name) const { return findIn(protocols_, name); }
  Result<std::vector<LoadedImage>> loadedImages() const;

  // Whether names in the hash tables hash to their own slots. Tables that fail on an untried version are not used.
  Result<Tally> test() const;

  Result<Address> selectorBase() const;
  // By the runtime's own flag. The index counts only the cache's images that have Objective-C.
  Result<bool> isImageLoaded(uint32_t index) const;

private:
  struct Slot {
    Address name;
    uint32_t index = 0;
    uint32_t capacity = 0;
    Address values;  // The array that follows the names.
  };

  struct Entry {
    Address cls;
    Address headerInfo;
    // Where a name has several classes, the entry points to a run of others instead.
    uint64_t firstDuplicate = 0;
    uint64_t duplicates = 0;
  };

  void openOptimizationHeader(Address cache, uint64_t offset);
  void openObjcOpt(Address start);
  Result<std::optional<Slot>> findSlot(Address table, std::string_view name) const;
  Result<std::vector<LoadedClass>> findIn(Address table, std::string_view name) const;
  Result<Entry> readEntry(Address table, Address address) const;
  Result<Address> headerInfoAt(uint32_t index) const;
  Result<const Image*> imageOf(Address headerInfo) const;

  const Runtime& runtime_;
  Address selectors_, classes_, protocols_, headersRo_, headersRw_, selectorBase_;
  std::optional<Result<Tally>> failedTest_;
  bool hasVersionedTables_ = false;  // objc_opt_t 16 and later.
  bool hasOldHeaders_ = false;       // Before objc_opt_t 15, a header_info holds plain pointers.
};

}  // namespace objc_isa
