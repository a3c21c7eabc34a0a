#include "runtime-model/analysis/capture/needed_reads.h"

#include <algorithm>

#include "runtime-model/analysis/classes/class_view.h"
#include "runtime-model/analysis/verify/layout_findings.h"
#include "runtime-model/analysis/verify/verify.h"
#include "runtime-model/objc/cache.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/protocol.h"
#include "runtime-model/objc/shared_tables.h"
#include "runtime-model/objc/tables/block_imps.h"
#include "runtime-model/objc/tagged_classes.h"

namespace objc_isa {
namespace {

// A symbol for each method of the shared cache's unrealized classes could be most of the file.
constexpr size_t kMostIdleSymbols = 100'000;

// Not through Selectors, which would keep a million names.
void rehearseSelector(const Runtime& runtime, std::string_view name) {
  if (runtime.sharedTables().hasSelectors()) static_cast<void>(runtime.sharedTables().findSelector(name));
}

void rehearseCache(const Class& cls, std::vector<Address>& imps) {
  const Runtime& runtime = cls.runtime();
  const auto cache = Cache::read(cls);
  if (!cache) return;
  for (const CacheEntry& entry : cache->entries().valueOr({})) {
    rehearseSelector(runtime, runtime.process().string(entry.selector, "").valueOr(""));
    imps.push_back(entry.imp);
  }
}

void rehearseClass(const Class& cls, const Runtime& original, std::vector<Address>& imps,
                   std::vector<Address>& idleImps) {
  const Runtime& runtime = cls.runtime();
  ClassView view = viewClass(cls);
  if (cls.isRealized()) markSwizzles(original, view);
  runtime.classes().isRegistered(cls);
  const bool isIdle = !cls.isRealized() && runtime.process().inSharedCache(cls.address());
  for (const auto* methods : {&view.methods, &view.classMethods}) {
    for (const ViewedMethod& viewed : methods->rows) {
      rehearseSelector(runtime, viewed.method.selector.value_or(""));
      (isIdle && viewed.list.origin == ListRef::Origin::Base ? idleImps : imps).push_back(viewed.method.imp);
      if (viewed.compiled.original) imps.push_back(*viewed.compiled.original);
    }
  }
  rehearseCache(cls, imps);
  if (const auto metaclass = Class::read(runtime, cls.isa())) rehearseCache(*metaclass, imps);
}

}  // namespace

std::vector<Address> rehearseRuntime(const Runtime& runtime, const Runtime& original) {
  const Process& process = runtime.process();
  if (const auto detection = detectRuntime(process, {})) gatherEvidence(runtime, *detection);
  runtime.taggedClasses();
  runtime.selectors().referenced("");
  for (const ListedProtocol& listed : listProtocols(runtime).rows) {
    for (const ListedProtocol& copy : {listed, chosenCopy(runtime, listed)})
      static_cast<void>(readProtocol(runtime, copy.address));
  }

  std::vector<Address> imps;
  std::vector<Address> idleImps;
  Verifier verifier(runtime);
  const std::vector<ListedClass>& classes = runtime.classes().all().classes;
  for (size_t index = 0; index < classes.size(); ++index) {
    if (index % 64 == 0) process.progress("Reading classes", index, classes.size());
    verifier.checkPair(classes[index].address);
    if (const auto cls = Class::read(runtime, classes[index].address)) rehearseClass(*cls, original, imps, idleImps);
  }
  if (idleImps.size() <= kMostIdleSymbols) imps.insert(imps.end(), idleImps.begin(), idleImps.end());
  for (const BlockImp& block : allBlockImps(runtime)) imps.push_back(block.code);
  std::ranges::sort(imps);
  imps.erase(std::ranges::unique(imps).begin(), imps.end());
  return imps;
}

}  // namespace objc_isa
