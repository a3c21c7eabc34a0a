#include "runtime-model/objects/observers.h"

#include <algorithm>

#include "decoder/malloc/malloc_marks.h"
#include "runtime-model/objc/selectors.h"
#include "runtime-model/objects/readers/object_reader.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

constexpr const char* kObservances = "Foundation's table of observers";
constexpr uint64_t kFurthestHolder = 2048;

Result<Holdings> holdingsOf(const Runtime& runtime, const Result<uint64_t>& word) {
  const Identity object = identify(runtime, TRY(word));
  if (object.kind != ObjectKind::Instance)
    return Fault::unsupported(object.address, kObservances, "is not laid out as expected");
  Holdings holdings;
  TRY(readerFor(*object.cls).addHoldings(object.address, UINT64_MAX, holdings));
  return holdings;
}

// Empty unless an instance starts there and has that slot among its own references.
std::string nameIn(const Runtime& runtime, Address start, Address slot) {
  const Identity holder = identify(runtime, start.value());
  if (holder.kind != ObjectKind::Instance) return "";
  const ObjectReader& reader = readerFor(*holder.cls);
  Holdings holdings;
  std::ignore = reader.addHoldings(start, 0, holdings);
  const auto reference = std::ranges::find(holdings.references, slot, &Reference::slot);
  if (reference == holdings.references.end()) return "";
  return fmt::format("{} of the {} at {}", reader.nameOf(start, *reference), reader.label(start), start);
}

// Most words that are no isa are ruled out without a read.
bool mayBeIsa(const Runtime& runtime, uint64_t word) {
  const Isa isa = decodeIsa(runtime.abi().isa, word);
  return word != 0 && isa.defect == nullptr &&
         (isa.nonpointer || runtime.process().imagePlacedAt(isa.classAddress) != nullptr);
}

Result<uint64_t> ivarOf(const Runtime& runtime, uint64_t word, std::string_view name) {
  const Identity object = identify(runtime, word);
  for (const Field& field : object.kind == ObjectKind::Instance ? readerFor(*object.cls).fields(object.address).rows
                                                                : std::vector<Field>()) {
    if (field.name == name && field.value) return field.value->bits;
  }
  return Fault::unsupported(object.address, kObservances, "is not laid out as expected");
}

}  // namespace

std::string nameWeakVariable(const Runtime& runtime, Address slot) {
  if (std::string global = runtime.symbols().containing(slot).place(); !global.empty()) return global;
  const Allocation block = blockAt(runtime, slot, Marks::Ignored);
  if (block.state == Allocation::State::InUse) return nameIn(runtime, block.range.start, slot);
  if (block.state != Allocation::State::Unknown) return "";
  for (Address start = slot.alignedDown(kMallocQuantum); slot - start < kFurthestHolder;
       start = start - kMallocQuantum) {
    const auto word = runtime.word(start, "");
    if (!word) break;
    if (!mayBeIsa(runtime, *word)) continue;
    if (std::string name = nameIn(runtime, start, slot); !name.empty()) return name;
  }
  return "";
}

std::string nameAssociationKey(const Runtime& runtime, Address key) {
  const Image* image = runtime.process().imageContaining(key);
  const bool isSelector = runtime.selectors().isPrebuilt(key) ||
                          (image != nullptr && image->section("__objc_methname").valueOr({}).contains(key));
  const std::string_view selector = isSelector ? runtime.process().string(key, "").valueOr("") : "";
  if (!selector.empty()) return fmt::format("@selector({})", selector);
  const std::string_view symbol = image != nullptr ? runtime.symbols().nameAt(*image, key) : "";
  return symbol.empty() ? key.text() : std::string(symbol);
}

// The table's keys are the complements of addresses.
Result<std::vector<Observance>> observancesOf(const Runtime& runtime, uint64_t pointer) {
  const Image* foundation = runtime.process().images().named("Foundation");
  const auto root =
      foundation != nullptr ? runtime.symbols().find(*foundation, "_NSKeyValueObservationInfoPerObject") : std::nullopt;
  if (!root) return Fault::unsupported(Address(), kObservances, "cannot be found without Foundation's local symbols");
  const std::vector<Reference> pairs = TRY(holdingsOf(runtime, runtime.word(*root, kObservances))).references;
  const auto key = std::ranges::find_if(pairs, [&](const Reference& each) {
    return each.kind == Reference::Kind::Key && runtime.abi().strip(~each.word) == runtime.abi().strip(pointer);
  });
  std::vector<Observance> observances;
  if (key == pairs.end()) return observances;
  for (const Reference& each : TRY(holdingsOf(runtime, ivarOf(runtime, (key + 1)->word, "_observances"))).references) {
    const uint64_t property = ivarOf(runtime, each.word, "_property").valueOr(0);
    observances.push_back(
        {TRY(ivarOf(runtime, each.word, "_observer")), ivarOf(runtime, property, "_keyPath").valueOr(0)});
  }
  return observances;
}

}  // namespace objc_isa
