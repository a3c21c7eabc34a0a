// The program's own code that a slow look-up runs first. Memory tells that it will run, not what it will do.
#include "runtime-model/analysis/dispatch/dispatch.h"

namespace objc_isa {
namespace {

Result<void> addResolver(const Class& cls, Address metaclass, std::string_view selector,
                         std::vector<Prelude>& resolvers) {
  const Runtime& runtime = cls.runtime();
  const auto search = MethodSearch::run(Lineage::of(runtime, metaclass), runtime.selectors().named(selector),
                                        MethodSearch::Shadows::Cheap);
  const Implementation* resolver = TRY(search.winnerFrom());
  if (resolver == nullptr) return {};
  const Image* libobjc = runtime.libobjc().image();
  if (libobjc == nullptr || !libobjc->contains(resolver->method.imp)) resolvers.push_back({cls.ref(), *resolver});
  return {};
}

}  // namespace

std::vector<Prelude> pendingInitializers(const Class& cls) {
  const Runtime& runtime = cls.runtime();
  const Lineage metaclasses = Lineage::of(runtime, cls.isMeta() ? cls.address() : cls.isa());
  const auto search = MethodSearch::run(metaclasses, runtime.selectors().named("initialize"));
  std::vector<Prelude> initializers;
  for (size_t depth = metaclasses.classes.size(); depth-- > 0;) {
    const Class& metaclass = metaclasses.classes[depth];
    if (!metaclass.isMeta() || (metaclass.rw().flags & (kRwInitialized | kRwInitializing)) != 0) continue;
    if (const Implementation* method = search.winnerFrom(depth).valueOr(nullptr)) {
      initializers.push_back({metaclass.ref(), *method});
    }
  }
  return initializers;
}

// A class message tries +resolveClassMethod:, then +resolveInstanceMethod: as the root metaclass has it.
Result<std::vector<Prelude>> resolversOf(const Class& cls) {
  std::vector<Prelude> resolvers;
  auto added = cls.isMeta() ? addResolver(cls, cls.address(), "resolveClassMethod:", resolvers) : Result<void>();
  if (added) added = addResolver(cls, cls.isa(), "resolveInstanceMethod:", resolvers);
  if (resolvers.empty()) TRY(added);
  return resolvers;
}

}  // namespace objc_isa
