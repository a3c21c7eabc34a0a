// A cache's entries, each set beside what the method lists say.
#pragma once

#include "runtime-model/analysis/dispatch/method_search.h"
#include "runtime-model/objc/cache.h"

namespace objc_isa {

struct ViewedEntry {
  CacheEntry entry;
  std::optional<std::string_view> selector;
  std::optional<Implementation> listed;
  // Absent where the target lacks what it takes to tell.
  std::optional<bool> forwards;
  std::optional<bool> agrees;
  std::string listedName, swizzle;
  std::string code;  // What its IMP is called, where the lists do not settle it.
};

struct CacheView {
  Cache cache;
  std::vector<ViewedEntry> entries;
  std::vector<std::string> notes;
  ClassRef cls;
  std::optional<ClassRef> fallback;  // Of a constant cache.
};

// Only the entries and their names. Setting them beside the lists reads every method of the lineage.
Result<CacheView> listCache(const Class& cls);
Result<CacheView> viewCache(const Class& cls);

}  // namespace objc_isa
