#include "runtime-model/analysis/names/word_meaning.h"

#include <algorithm>

#include "decoder/malloc/malloc_marks.h"
#include "runtime-model/analysis/crash/backtrace.h"
#include "runtime-model/analysis/names/runtime_structures.h"
#include "runtime-model/analysis/names/senders.h"
#include "runtime-model/objc/shared_tables.h"
#include "runtime-model/objc/tables/block_imps.h"
#include "runtime-model/objc/tables/pool_page.h"
#include "runtime-model/objects/liveness.h"
#include "runtime-model/objects/readers/shape.h"

namespace objc_isa {
namespace {

using What = WordMeaning::What;
using MaybeMeaning = std::optional<WordMeaning>;

constexpr size_t kLongestTextShown = 200;
// Outside a section of strings, fewer letters than this are as likely to be a number or a pointer.
constexpr size_t kShortestText = 7;
constexpr std::string_view kScribbleAsText = "UUUU";
constexpr uint64_t kLargestStack = uint64_t{64} << 20;
constexpr size_t kDeepestFrame = 4096;
// Without malloc's records, how far back an object's start is looked for.
constexpr uint64_t kObjectReach = 4096;

class WordReader {
public:
  WordReader(const Runtime& runtime, Address address)
      : runtime_(runtime), process_(runtime.process()), address_(address) {}

  MaybeMeaning inImage() const {
    const Image* image = process_.imageContaining(address_);
    const macho::Section* found = image != nullptr ? sectionAt(*image, address_) : nullptr;
    const std::string_view section = found != nullptr ? found->name : "";
    if (auto meaning = selector(section)) return meaning;
    if (image == nullptr) return std::nullopt;
    if (section == "__text" || section.find("stub") != std::string_view::npos) return codeOrGlobal(What::Code, section);
    const bool holdsText = section.ends_with("string") || section.ends_with("name") || section == "__objc_methtype";
    if (auto meaning = holdsText && section != "__cfstring" ? text(0) : std::nullopt) return meaning;
    if (auto meaning = section.starts_with("__objc_") ? structure() : std::nullopt) return meaning;
    return codeOrGlobal(What::Global, section);
  }

  MaybeMeaning elsewhere(bool looksFreed) const {
    if (process_.readSome(address_).empty()) return std::nullopt;
    if (auto meaning = stackSlot()) return meaning;
    const Allocation block = blockAt(runtime_, address_, Marks::Ignored);
    if (block.isFree()) return std::nullopt;
    const bool isInUse = block.state == Allocation::State::InUse;
    if (auto meaning = isInUse ? inside(block.range.start) : std::nullopt) return meaning;
    if (auto meaning = poolPage()) return meaning;
    if (auto meaning = structure(); meaning || looksFreed) return meaning;
    if (auto meaning = block.state == Allocation::State::Unknown ? insideNearestObject() : std::nullopt) return meaning;
    if (auto meaning = text(kShortestText)) return meaning;
    if (!isInUse) return std::nullopt;
    WordMeaning meaning = within(What::Buffer, block.range.start,
                                 fmt::format("a block of {} bytes from malloc, in use", block.range.size));
    meaning.size = block.range.size;
    return meaning;
  }

  // Any word may lie some pages above a pointer to a block, so only libobjc's own list of trampolines counts.
  MaybeMeaning trampoline() const {
    const auto imp = process_.isDistant(address_) ? std::nullopt : blockImpAt(runtime_, address_);
    if (!imp || std::ranges::count(allBlockImps(runtime_), address_, &BlockImp::imp) == 0) return std::nullopt;
    return make(What::Code, fmt::format("code: the IMP that calls the block {}, {}", imp->block,
                                        runtime_.symbols().containing(imp->code).place()));
  }

private:
  WordMeaning make(What what, std::string description, std::string_view name = {}) const {
    WordMeaning meaning;
    meaning.what = what;
    meaning.description = std::move(description);
    meaning.address = address_;
    meaning.name = name;
    return meaning;
  }

  WordMeaning within(What what, Address start, std::string_view thing, std::string_view name = {}) const {
    const uint64_t offset = address_ - start;
    const std::string lead = offset == 0 ? "" : fmt::format("{} byte{} into ", offset, offset == 1 ? "" : "s");
    WordMeaning meaning = make(what, lead + std::string(thing), name);
    meaning.start = start;
    return meaning;
  }

  MaybeMeaning selector(std::string_view section) const {
    const bool mayBePrebuilt =
        section != "__text" && process_.inSharedCache(address_) && runtime_.sharedTables().hasSelectors();
    if (section != "__objc_methname" && !mayBePrebuilt) return std::nullopt;
    const std::string_view name = process_.string(address_, "").valueOr("");
    const Range names = mayBePrebuilt ? Range() : process_.imageContaining(address_)->section(section).valueOr({});
    const bool isSelector = mayBePrebuilt
                                ? runtime_.sharedTables().findSelector(name).valueOr({}) == address_
                                : address_ == names.start || process_.read<uint8_t>(address_ - 1, "").valueOr(0) == 0;
    if (name.empty() || !isSelector) return std::nullopt;
    return make(What::Selector, fmt::format("the selector {}", name), name);
  }

  WordMeaning codeOrGlobal(What what, std::string_view section) const {
    const Symbol symbol = runtime_.symbols().containing(address_);
    WordMeaning meaning = make(what, describePlace(what, section, symbol), what == What::Global ? section : "");
    meaning.symbol = symbol;
    meaning.start = symbol.start;
    return meaning;
  }

  std::string describePlace(What what, std::string_view section, const Symbol& symbol) const {
    const std::string_view sent = section == "__objc_stubs" ? selectorOfStub(runtime_, address_) : "";
    if (!sent.empty()) return fmt::format("code: the stub that sends {}, in {}", sent, symbol.image->name());
    if (what == What::Code) return "code: " + symbol.place();
    if (address_ == symbol.image->address()) return fmt::format("the Mach-O header of {}", symbol.image->name());
    return fmt::format("a global{}{}: {}", section.empty() ? "" : " in ", section, symbol.place());
  }

  // Where nothing else says that it is text, only ASCII counts.
  MaybeMeaning text(size_t shortest) const {
    const auto whole = process_.string(address_, "");
    const auto isPlain = [](char letter) {
      return (letter >= ' ' && letter <= '~') || letter == '\n' || letter == '\t';
    };
    if (!whole || whole->size() < shortest) return std::nullopt;
    if (shortest != 0 && (!std::ranges::all_of(*whole, isPlain) || whole->starts_with(kScribbleAsText)))
      return std::nullopt;
    const std::string_view shown = whole->substr(0, kLongestTextShown);
    return make(What::CString, fmt::format("the C string \"{}\"{}", shown, shown == *whole ? "" : "…"), shown);
  }

  MaybeMeaning structure() const {
    const auto found = structureContaining(runtime_, address_);
    if (!found) return std::nullopt;
    WordMeaning meaning = within(found->type == kMethodCache ? What::Cache : What::Structure, found->range.start,
                                 fmt::format("the {} of {}", found->type, found->owner.label()), found->type);
    meaning.cls = found->owner;
    meaning.size = found->range.size;
    return meaning;
  }

  MaybeMeaning poolPage() const {
    const Address page = address_.alignedDown(kSmallestPage);
    if (!PoolPage::startsAt(runtime_.abi(), page, process_.readSome(page))) return std::nullopt;
    return within(What::PoolPage, page, "a page of an autorelease pool");
  }

  MaybeMeaning stackSlot() const {
    for (const Thread& thread : process_.threads()) {
      const Address top = runtime_.abi().strip(thread.registerValue("sp").value_or(0));
      if (!top || address_ - top >= kLargestStack) continue;
      const std::vector<crash::StackFrame> frames = crash::backtrace(runtime_, thread, kDeepestFrame);
      const auto frame = std::ranges::find_if(frames, [&](const auto& each) { return address_ < each.end; });
      if (frame == frames.end() || frame->end - top >= kLargestStack) continue;
      WordMeaning meaning =
          make(What::Stack, fmt::format("on the stack of thread {}, in frame {}: {}", thread.index + 1,
                                        frame - frames.begin(), frame->code.place()));
      meaning.symbol = frame->code;
      meaning.thread = thread.index;
      return meaning;
    }
    return std::nullopt;
  }

  MaybeMeaning inside(Address start, bool mustFitClass = false) const {
    const Identity object = identify(runtime_, start.value());
    if (object.kind != ObjectKind::Instance || !object.cls) return std::nullopt;
    const uint64_t offset = address_ - start;
    const bool isInIvars = offset < object.cls->ro().instanceSize;
    if (mustFitClass && !isInIvars) return std::nullopt;
    const std::string ivar = isInIvars ? Shape::of(*object.cls).nameAt(offset) : "+";
    const std::string_view name = ivar.starts_with('+') ? "" : std::string_view(ivar);
    WordMeaning meaning =
        within(What::Interior, start,
               fmt::format("{}, {}{}{}", start, describe(object), name.empty() ? "" : ", at ", name), name);
    meaning.cls = object.cls->ref();
    return meaning;
  }

  // A raw isa may be just an ivar that holds a class, so only a packed one ends the search. Without malloc's
  // records the object may have been freed, so this is a guess.
  MaybeMeaning insideNearestObject() const {
    MaybeMeaning found;
    for (Address at = address_.alignedDown(kMallocQuantum); address_ - at < kObjectReach; at = at - kMallocQuantum) {
      const auto word = runtime_.word(at, "");
      if (!word) break;
      const Isa isa = decodeIsa(runtime_.abi().isa, *word);
      if (*word == 0 || isa.defect != nullptr ||
          (!isa.nonpointer && process_.isDistant(at) && process_.imagePlacedAt(isa.classAddress) == nullptr))
        continue;
      if (auto meaning = inside(at, true)) found = std::move(meaning);
      const ObjectKind kind = identify(runtime_, at.value()).kind;
      // An object whose class cannot be read may start here, and what lies before it may be stale.
      if (kind == ObjectKind::Unknown && (isa.nonpointer || at == address_)) break;
      if (isa.nonpointer && kind == ObjectKind::Instance) break;
    }
    if (found) found->description.insert(0, "probably ");
    return found;
  }

  const Runtime& runtime_;
  const Process& process_;
  Address address_;
};

MaybeMeaning asIsa(const Runtime& runtime, uint64_t word) {
  const Isa isa = decodeIsa(runtime.abi().isa, word);
  if (!isa.nonpointer || isa.defect != nullptr) return std::nullopt;
  const Address address = runtime.classOf(isa).valueOr({});
  // With none of an isa's upper bits, it is an address in the class.
  const Identity cls = Address(word).alignedDown(8) != address ? identify(runtime, address.value()) : Identity{};
  if (!cls.self) return std::nullopt;
  WordMeaning meaning;
  meaning.what = What::Isa;
  meaning.description = fmt::format("an isa word, of an instance of {}", cls.self->ref().label());
  meaning.address = address;
  meaning.cls = cls.self->ref();
  return meaning;
}

}  // namespace

std::string_view nameOf(WordMeaning::What what) {
  switch (what) {
  case What::Selector: return "selector";
  case What::Code: return "code";
  case What::Isa: return "isa";
  case What::CString: return "c-string";
  case What::Global: return "global";
  case What::Stack: return "stack";
  case What::Interior: return "interior";
  case What::Buffer: return "buffer";
  case What::Cache: return "cache";
  case What::Structure: return "structure";
  case What::PoolPage: break;
  }
  return "pool-page";
}

std::optional<WordMeaning> meaningOf(const Runtime& runtime, const Identity& identity) {
  const bool isObject = identity.kind == ObjectKind::Instance || identity.self;
  // A library that has never been loaded starts at 0.
  if (isObject || identity.word < (runtime.process().hasRun() ? kSmallestPage : 1)) return std::nullopt;
  const Address address = runtime.abi().strip(identity.word);
  // Where the lowest bit marks a tagged pointer, half of all selectors and return addresses have it.
  const bool isPlain = address.value() == identity.word;
  if (identity.kind == ObjectKind::Tagged && !isPlain) return std::nullopt;
  if (auto meaning = asIsa(runtime, identity.word)) return meaning;
  const WordReader reader(runtime, address);
  auto meaning = reader.inImage();
  if (!meaning && (isPlain || address == identity.address))
    meaning = reader.elsewhere(identity.kind == ObjectKind::Freed);
  if (!meaning) meaning = reader.trampoline();
  if (meaning && !isPlain && address != identity.address)
    meaning->description += fmt::format(" (signed; the address is {})", address);
  return meaning;
}

}  // namespace objc_isa
