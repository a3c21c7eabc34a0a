#include "runtime-model/analysis/names/senders.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "decoder/arch/architecture.h"
#include "decoder/arch/registers.h"
#include "runtime-model/objc/selectors.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

// A class stub, which is the longest, has set both registers by then.
constexpr unsigned kStubInstructions = 8;
// A linker leaves one reference for each selector, or at worst one for each source file. Each costs a pass.
constexpr size_t kMostReferences = 1024;

// In the shared cache, code may take the selector's own address instead.
Result<std::vector<Address>> referencesTo(const Runtime& runtime, const Image& image, std::string_view selector) {
  const Process& process = runtime.process();
  const Address prebuilt =
      process.inSharedCache(image.address()) ? runtime.selectors().named(selector).address : Address();
  std::vector<Address> references;
  Address slot = TRY(image.section("__objc_selrefs")).start;
  for (const Address name : TRY(runtime.pointersIn(image, "__objc_selrefs", "the selector references"))) {
    if (prebuilt ? name == prebuilt : TRY(process.string(name, "a selector")) == selector) references.push_back(slot);
    slot = slot + runtime.abi().wordSize;
  }
  if (references.size() > kMostReferences) return Fault::corrupt(slot, "the selector references", "are all the same");
  if (prebuilt) references.push_back(prebuilt);
  return references;
}

}  // namespace

std::string_view selectorOfStub(const Runtime& runtime, Address address) {
  const Architecture* arch = architectureOf(runtime.abi().variant.cpu);
  if (arch == nullptr) return {};
  std::map<std::string_view, BranchMachine::Word> registers;
  const BranchMachine machine{[&](std::string_view name) { return registers[name]; },
                              [&](std::string_view name, BranchMachine::Word word) { registers[name] = word; },
                              [&](Address at) -> BranchMachine::Word {
                                const auto word = runtime.word(at, "");
                                return word ? std::optional(*word) : std::nullopt;
                              }};
  const Process& process = runtime.process();
  bool hasLeft = false;
  for (unsigned steps = 0; steps < kStubInstructions && !hasLeft; ++steps) {
    const auto step = arch->stepBranch(
        address, process.bytes(address, kLongestBranch, "").valueOr(process.readSome(address)), machine);
    if (!step || step->returnAddress) return {};
    hasLeft = Address(step->next) - address > kLongestBranch;
    address = Address(step->next);
  }
  const auto selector = registers[canonicalRegister(runtime.abi().variant.cpu, "arg2")];
  return hasLeft && selector ? process.string(runtime.abi().strip(*selector), "").valueOr("") : "";
}

Result<std::vector<Sender>> findSenders(const Runtime& runtime, const Image& image, std::string_view selector) {
  const Process& process = runtime.process();
  const Architecture& arch = *architectureOf(runtime.abi().variant.cpu);
  const std::vector<Address> references = TRY(referencesTo(runtime, image, selector));
  std::vector<Sender> senders;
  if (references.empty()) return senders;
  const Range text = TRY(image.section("__text"));
  const Bytes code = TRY(process.bytes(text.start, text.size, "the code"));

  // The shared cache's builder replaces an image's stubs with shared ones, which can be anywhere in it.
  const Range stubs =
      process.inSharedCache(image.address()) ? process.sharedCache()->range() : TRY(image.section("__objc_stubs"));
  std::unordered_map<Address, bool> sends;
  for (const Branch& branch : stubs.size != 0 ? arch.findBranches(text.start, code, stubs) : std::vector<Branch>()) {
    if (text.contains(branch.to)) continue;
    const auto [entry, isNew] = sends.try_emplace(branch.to);
    if (isNew) entry->second = selectorOfStub(runtime, branch.to) == selector;
    if (entry->second) senders.push_back({branch.from, Sender::Through::Stub});
  }

  const Symbols& symbols = runtime.symbols();
  for (const Address& reference : references) {
    process.progress("Searching code", &reference - references.data(), references.size());
    for (const AddressUse& use : arch.findUses(text.start, code, reference)) {
      if (symbols.containing(use.at).start <= use.since) senders.push_back({use.at, Sender::Through::Reference});
    }
  }
  std::ranges::sort(senders, {}, &Sender::address);
  return senders;
}

bool isUsuallyInlined(std::string_view selector) {
  constexpr auto kInlined =
      std::to_array<std::string_view>({"alloc", "allocWithZone:", "autorelease", "class", "init",
                                       "isKindOfClass:", "new", "release", "respondsToSelector:", "retain", "self"});
  return std::ranges::count(kInlined, selector) != 0;
}

}  // namespace objc_isa
