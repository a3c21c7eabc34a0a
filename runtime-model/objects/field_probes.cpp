#include "runtime-model/objects/field_probes.h"

#include <algorithm>

#include "decoder/objc/tagged.h"
#include "runtime-model/objc/lineage.h"
#include "runtime-model/objc/members.h"
#include "runtime-model/swift/storage.h"

namespace objc_isa {
namespace {

using ProbedForm = swift::Layout::Form;

constexpr size_t kMostProbes = 4;
constexpr uint64_t kLowestPointer = uint64_t{1} << 32;
constexpr uint64_t kLongestString = uint64_t{1} << 40;

// Zeros pass every probe, so these Optionals do, and so does an object that is still being initialized.
std::optional<ProbedForm> probeFor(const swift::Layout& layout) {
  const ProbedForm form = layout.wrapped != nullptr ? layout.wrapped->form : layout.form;
  if (form == ProbedForm::Object || form == ProbedForm::Collection || form == ProbedForm::String) return form;
  return layout.form == ProbedForm::Bool ? std::optional(form) : std::nullopt;
}

}  // namespace

const std::vector<FieldProbes::Probe>& FieldProbes::make(uint32_t cls) const {
  const std::scoped_lock held(lock_);
  std::vector<Probe>& probes = made_.emplace_back();
  for (const Class& owner : Lineage::of(runtime_, classes_[cls].ref.address).classes) {
    for (const Ivar& ivar : layoutOf(owner).ivars.rows) {
      if (probes.size() == kMostProbes) break;
      const swift::Layout* layout = runtime_.memo<swift::Layouts>().of(ivar.swiftType).valueOr(nullptr);
      const auto form = layout != nullptr && layout->size == ivar.size ? probeFor(*layout) : std::nullopt;
      if (form) probes.push_back({ivar.offset, *form});
    }
  }
  probes_[cls] = &probes;
  return probes;
}

bool FieldProbes::accept(uint32_t cls, Bytes object) const {
  const std::vector<Probe>* known = probes_[cls];
  const Abi& abi = runtime_.abi();
  return std::ranges::all_of(known != nullptr ? *known : make(cls), [&](const Probe& probe) {
    if (uint64_t{probe.offset} + 16 > object.size()) return true;
    if (probe.form == ProbedForm::Bool) return object[probe.offset] <= 1;
    if (probe.form == ProbedForm::String)
      return swift::StringWords::in(object.subspan(probe.offset)).length() < kLongestString;
    const auto word = load<uint64_t>(object, probe.offset);
    return word == 0 || abi.strip(word).value() >= kLowestPointer || isTagged(abi.tags, word);
  });
}

}  // namespace objc_isa
