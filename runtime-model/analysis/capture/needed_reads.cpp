#include "runtime-model/analysis/capture/needed_reads.h"

#include <algorithm>

#include "runtime-model/analysis/classes/class_view.h"
#include "runtime-model/analysis/dispatch/cache_view.h"
#include "runtime-model/analysis/verify/layout_findings.h"
#include "runtime-model/analysis/verify/verify.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/protocol.h"
#include "runtime-model/objc/shared_tables.h"
#include "runtime-model/objc/tables/block_imps.h"
#include "runtime-model/objc/tagged_classes.h"

namespace objc_isa {
namespace {

// A symbol for each method of the shared cache's unrealized classes could be most of the file.
constexpr size_t kMostIdleSymbols = 100'000;

class Rehearsal {
public:
  Rehearsal(const Runtime& runtime, const Runtime& original)
      : runtime_(runtime),
        original_(original),
        tables_(runtime.sharedTables()),
        hasSelectorTable_(tables_.hasSelectors() && tables_.readSelectorTable()) {}

  void addClass(const Class& cls) {
    ClassView view = viewClass(cls);
    if (cls.isRealized()) markSwizzles(original_, view);
    runtime_.classes().isRegistered(cls);
    for (const auto* methods : {&view.methods, &view.classMethods}) {
      for (const ViewedMethod& viewed : methods->rows) {
        // A cached list's names are the table's own, and have just been read.
        if (!hasSelectorTable_ || !runtime_.process().inSharedCache(viewed.list.address))
          addSelector(viewed.method.selector);
        (cls.isIdle() && viewed.list.origin == ListRef::Origin::Base ? idleImps_ : imps_).push_back(viewed.method.imp);
        if (viewed.compiled.original) imps_.push_back(*viewed.compiled.original);
      }
    }
    addCache(cls);
    if (const auto metaclass = Class::read(runtime_, cls.isa())) addCache(*metaclass);
  }

  std::vector<Address> imps() && {
    if (idleImps_.size() <= kMostIdleSymbols) imps_.insert(imps_.end(), idleImps_.begin(), idleImps_.end());
    for (const BlockImp& block : allBlockImps(runtime_)) imps_.push_back(block.code);
    std::ranges::sort(imps_);
    imps_.erase(std::ranges::unique(imps_).begin(), imps_.end());
    return std::move(imps_);
  }

private:
  // Not through Selectors, which would keep a million names.
  void addSelector(std::optional<std::string_view> name) const {
    if (name && tables_.hasSelectors()) static_cast<void>(tables_.findSelector(*name));
  }

  void addCache(const Class& cls) {
    const auto view = listCache(cls);
    if (!view) return;
    for (const ViewedEntry& viewed : view->entries) {
      addSelector(viewed.selector);
      imps_.push_back(viewed.entry.imp);
    }
  }

  const Runtime& runtime_;
  const Runtime& original_;
  const SharedTables& tables_;
  bool hasSelectorTable_;
  std::vector<Address> imps_, idleImps_;
};

}  // namespace

std::vector<Address> rehearseRuntime(const Runtime& recording, const Runtime& original) {
  const Process& process = recording.process();
  if (const auto detection = detectRuntime(process, {})) gatherEvidence(recording, *detection);
  recording.taggedClasses();
  recording.selectors().referenced("");
  for (const ListedProtocol& listed : listProtocols(recording).rows) {
    for (const ListedProtocol& copy : {listed, chosenCopy(recording, listed)})
      static_cast<void>(readProtocol(recording, copy.address));
  }

  Rehearsal rehearsal(recording, original);
  Verifier verifier(recording);
  const std::vector<ListedClass>& classes = recording.classes().all().classes;
  for (size_t index = 0; index < classes.size(); ++index) {
    if (index % 64 == 0) process.progress("Reading classes", index, classes.size());
    verifier.checkPair(classes[index].address);
    if (const auto cls = Class::read(recording, classes[index].address)) rehearsal.addClass(*cls);
  }
  return std::move(rehearsal).imps();
}

}  // namespace objc_isa
