#include "runtime-model/objc/selectors.h"

#include "runtime-model/objc/shared_tables.h"

namespace objc_isa {

Selector& Selectors::named(std::string_view name) const {
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  Selector selector;
  selector.name = names_.emplace_back(name);
  if (runtime_.sharedTables().hasSelectors()) {
    const auto cached = runtime_.sharedTables().findSelector(name);
    selector.address = cached.valueOr(Address());
    selector.isPrebuilt = cached && *cached;
    selector.isNotPrebuilt = cached && !*cached;
  }
  return known_.emplace(selector.name, selector).first->second;
}

bool Selectors::isPrebuilt(Address sel) const {
  const Image* libobjc = runtime_.libobjc().image();
  return runtime_.sharedTables().hasSelectors() && libobjc != nullptr && libobjc->contains(sel);
}

Address Selectors::referenced(std::string_view name) const {
  const Process& process = runtime_.process();
  if (!process.hasRun()) return {};
  if (!referenced_) {
    referenced_.emplace();
    for (const Image& image : process.images()) {
      if (process.inSharedCache(image.address())) continue;
      for (const Address address : runtime_.pointersIn(image, "__objc_selrefs", "").valueOr({})) {
        if (isPrebuilt(address)) continue;
        if (const auto text = process.string(address, "")) referenced_->emplace(*text, address);
      }
    }
  }
  const auto found = referenced_->find(name);
  return found != referenced_->end() ? found->second : Address();
}

}  // namespace objc_isa
