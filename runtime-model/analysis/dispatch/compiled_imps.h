// What the IMP of a pointer-based method was before anything overwrote it. Memory keeps no trace, so the
// answer comes from the image's file, or failing that from its symbols.
#pragma once

#include "runtime-model/analysis/dispatch/method_search.h"
#include "runtime-model/process/images/image_files.h"

namespace objc_isa {

struct CompiledImp {
  bool isChanged = false;
  std::optional<Address> original;
  std::string_view basis;
};

class CompiledImps {
public:
  explicit CompiledImps(const Runtime& runtime)
      : runtime_(runtime), files_(runtime.process().images(), runtime.process().files()) {}

  // Absent if nothing tells. Quickest when asked about one list at a time.
  std::optional<CompiledImp> of(const Implementation& method);

private:
  std::optional<Address> pointerInFile(const Image* image, Address address) const;
  void readList(const Image* image, Address list);
  std::optional<CompiledImp> fromSymbols(const Image& image, const Implementation& method) const;

  const Runtime& runtime_;
  ImageFiles files_;
  Address list_;
  std::unordered_multimap<std::string_view, Address> compiled_;
};

}  // namespace objc_isa
