#include "runtime-model/analysis/verify/verify_methods.h"

#include "runtime-model/analysis/dispatch/wild_pointers.h"
#include "runtime-model/objc/method_list.h"

namespace objc_isa {
namespace {

Result<std::optional<Problem>> checkLists(const Class& cls) {
  const Runtime& runtime = cls.runtime();
  auto& wild = runtime.memo<WildPointers>();
  uint64_t methods = 0;
  for (const Result<ListRef>& ref : listsOf(cls, &ListWords::methods)) {
    const MethodList list = TRY(ref ? MethodList::read(runtime, *ref) : ref.failure());
    methods += list.size();
    if (methods > kMaxListEntries) return tooManyMembers(cls);
    for (uint32_t index = 0; index < list.size(); ++index) {
      if (const auto name = list.nameAt(index); name && wild.includes(*name))
        return Fault::unreadable(*name, "a method's name");
      if (!wild.includes(list.impAt(index))) continue;
      const Method method = list.at(index);
      return std::optional(Problem{cls.ref(), Link::Bits, "imp-mapped",
                                   fmt::format("its method {} jumps to {}, which is unmapped",
                                               method.selector.value_or("with no name"), method.imp)});
    }
  }
  return std::optional<Problem>();
}

}  // namespace

Result<std::optional<Problem>> verifyMethods(const Class& cls) {
  const Process& process = cls.runtime().process();
  // An idle class of the shared cache has only read-only lists, and they are most of all there are.
  if (!process.hasRun() || (!cls.isRealized() && process.inSharedCache(cls.address()))) return std::optional<Problem>();
  auto finding = checkLists(cls);
  if (finding || !process.isDamage(finding.failure())) return finding;
  return std::optional(Problem{cls.ref(), Link::Bits, "methods-readable", process.explain(finding.failure())});
}

}  // namespace objc_isa
