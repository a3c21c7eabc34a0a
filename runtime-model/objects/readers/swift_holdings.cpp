#include "runtime-model/objects/readers/swift_holdings.h"

#include "runtime-model/reflection/metadata.h"
#include "runtime-model/swift/counts.h"

namespace objc_isa {
namespace {

using SwiftForm = swift::Layout::Form;

constexpr size_t kMostContexts = size_t{1} << 20;  // Behind one object.
constexpr size_t kLongestPath = 240;
constexpr unsigned kDeepestWalk = 128;

}  // namespace

void SwiftHoldings::add(const swift::Layout& layout, Address address, const Reference& as, std::string_view name) {
  as_ = as;
  as_.closure = {};
  if (names_ != nullptr) path_ = name;
  walkAt(layout, address);
  while (!pending_.empty()) {
    const Pending next = std::move(pending_.back());
    pending_.pop_back();
    path_ = next.path;
    as_.closure = next.closure;
    if (const auto read = open(next); !read) giveUp({next.slot, 8}, read.failure());
  }
}

void SwiftHoldings::giveUp(Range range, const Fault& fault) {
  holdings_.opaque.push_back(range);
  if (result_) result_ = fault;
}

void SwiftHoldings::extendPath(std::string_view separator, std::string_view step) {
  if (names_ == nullptr || step.empty() || path_.ends_with("…")) return;
  path_.append(path_.empty() ? "" : separator).append(path_.size() > kLongestPath ? "…" : step);
}

// An Optional's nil, and an enum's other empty cases, are small numbers.
void SwiftHoldings::refer(Ownership ownership, Address slot, uint64_t word) {
  if (word < kSmallestPage) return;
  holdings_.references.push_back({as_.kind, ownership, slot, word, as_.position, nullptr, as_.closure});
  if (names_ != nullptr) names_->push_back(path_);
}

void SwiftHoldings::defer(Address slot, uint64_t word, const swift::Layout* boxed) {
  if (word >= kSmallestPage)
    pending_.push_back({slot, layouts_.runtime().abi().strip(word), boxed, path_, as_.closure});
}

void SwiftHoldings::walkClosure(Address address, Bytes bytes) {
  const Runtime& runtime = layouts_.runtime();
  const Address code = runtime.abi().strip(load<uint64_t>(bytes));
  const std::string name = names_ != nullptr ? swift::closureName(runtime, code) : "";
  if (!name.starts_with("thunk for ")) extendPath(" → ", name);
  const Address outer = std::exchange(as_.closure, code);
  defer(address + 8, load<uint64_t>(bytes, 8), nullptr);
  as_.closure = outer;
}

// NOLINTBEGIN(misc-no-recursion): bounded by kDeepestWalk.
void SwiftHoldings::walkAt(const swift::Layout& layout, Address address) {
  if (layout.isPlain) return;
  const auto bytes = layouts_.runtime().process().bytes(address, layout.size, "the value");
  bytes ? walk(layout, address, *bytes) : giveUp({address, layout.size}, bytes.failure());
}

void SwiftHoldings::walk(const swift::Layout& layout, Address address, Bytes bytes) {
  if (layout.isPlain) return;
  if (depth_ == kDeepestWalk)
    return giveUp({address, layout.size}, Fault::unsupported(address, "the value", "is nested too deeply"));
  ++depth_;
  if (const auto read = tryWalk(layout, address, bytes); !read) giveUp({address, layout.size}, read.failure());
  --depth_;
}

Result<void> SwiftHoldings::tryWalk(const swift::Layout& layout, Address address, Bytes bytes) {
  const uint64_t word = tryLoad<uint64_t>(bytes).value_or(0);
  const auto referent = [&] { return swift::referentOf(layouts_, layout.form, word); };
  switch (layout.form) {
  case SwiftForm::Object:
  case SwiftForm::Error: refer(Ownership::Strong, address, word); break;
  case SwiftForm::Bridge:
  case SwiftForm::Collection: refer(Ownership::Strong, address, TRY(referent()).word); break;
  case SwiftForm::Weak: refer(Ownership::Weak, address, TRY(referent()).word); break;
  case SwiftForm::Unowned: refer(Ownership::Unowned, address, TRY(referent()).word); break;
  case SwiftForm::Unmanaged: refer(Ownership::Unretained, address, word); break;
  case SwiftForm::Native: defer(address, word, nullptr); break;
  case SwiftForm::String:
    if (const auto words = swift::StringWords::in(bytes); words.isCounted())
      refer(Ownership::Strong, address + 8, words.object());
    break;
  case SwiftForm::Closure: walkClosure(address, bytes); break;
  case SwiftForm::Existential: return walkExistential(address, bytes);
  case SwiftForm::Enum: return walkEnum(layout, address, bytes);
  case SwiftForm::Record:
    for (const swift::Member& member : layout.members) {
      const size_t pathSize = path_.size();
      if (names_ != nullptr && layout.type->kind == swift::Node::Kind::Tuple && member.name.empty())
        extendPath(".", std::to_string(&member - layout.members.data()));
      extendPath(".", member.name);
      walk(*member.layout, address + member.offset, bytes.subspan(member.offset));
      if (names_ != nullptr) path_.resize(pathSize);
    }
    break;
  default: holdings_.opaque.push_back({address, layout.size});  // A pointer, or a struct from C.
  }
  return {};
}

Result<void> SwiftHoldings::walkEnum(const swift::Layout& layout, Address address, Bytes bytes) {
  if (layout.wrapped != nullptr && layout.wrapped->form == SwiftForm::Object) {
    refer(Ownership::Strong, address, load<uint64_t>(bytes));
    return {};
  }
  const auto index = swift::caseOf(layout, bytes);
  if (!index) return Fault::corrupt(address, "the enum", "is none of its cases");
  const swift::Member& member = layout.members[*index];
  if (member.layout == nullptr) return {};
  if (layout.wrapped == nullptr) extendPath(".", member.name);
  std::vector<uint8_t> scratch;
  const Bytes payload = swift::payloadOf(layout, bytes, scratch);
  if (member.boxed == nullptr) {
    walk(*member.layout, address, payload);
  } else {
    // Where the payload's type is not known, the box's own metadata may tell.
    defer(address, load<uint64_t>(payload), layouts_.of(member.boxed).valueOr(nullptr));
  }
  return {};
}

Result<void> SwiftHoldings::walkExistential(Address address, Bytes bytes) {
  const swift::PlacedValue held = TRY(swift::valueInExistential(layouts_, address, bytes));
  held.box ? defer(address, held.box.value(), held.layout) : walk(*held.layout, address, bytes);
  return {};
}
// NOLINTEND(misc-no-recursion)

Result<void> SwiftHoldings::open(const Pending& pending) {
  const Runtime& runtime = layouts_.runtime();
  const Address metadata = pending.boxed == nullptr ? TRY(runtime.pointer(pending.target, "the object")) : Address();
  if (metadata && TRY(runtime.word(metadata, "the object's metadata")) > swift::LastMetadataKind) {
    refer(Ownership::Strong, pending.slot, pending.target.value());
    return {};
  }
  if (!opened_) opened_.emplace();
  if (!opened_->insert(pending.target).second) return {};
  ++holdings_.slotsRead;
  if (opened_->size() > kMostContexts)
    return Fault::unsupported(pending.target, "the box", "is past the limit on boxes behind one object");
  if (pending.boxed != nullptr) {
    const Address value = swift::valueInBox(*pending.boxed, pending.target).address;
    holdings_.explained.push_back({pending.target, value + pending.boxed->size - pending.target});
    walkAt(*pending.boxed, value);
    return {};
  }
  const swift::Captures& captures = *TRY(runtime.memo<swift::Contexts>().capturesOf(pending.target, metadata));
  holdings_.explained.push_back({pending.target, captures.size});
  for (const swift::Member& member : captures.members) {
    if (names_ != nullptr && captures.members.size() > 1) {
      path_ = pending.path;
      extendPath(" → ", fmt::format("capture {}", &member - captures.members.data()));
    }
    walkAt(*member.layout, pending.target + member.offset);
  }
  return {};
}

// It is 48 bytes, and a block of C's would not have code at +32 and something that Swift counts at +40.
bool addSwiftBlockHoldings(const Runtime& runtime, Address block, Holdings& holdings, std::vector<std::string>* names) {
  const auto words = runtime.abi().wordSize == 8 ? runtime.record(block, 48, "") : Fault();
  if (!words || runtime.word(runtime.abi().strip(words->word(24)) + 8, "").valueOr(0) != 48) return false;
  const Address code = runtime.abi().strip(words->word(32));
  const Image* image = runtime.process().imageContaining(code);
  if (image == nullptr || !image->section("__text").valueOr({}).contains(code)) return false;
  const Address context = runtime.abi().strip(words->word(40));
  if (context && !swift::countsOf(runtime, context)) return false;

  auto& layouts = runtime.memo<swift::Layouts>();
  const auto closure = layouts.of(swift::demangleType(layouts.types().forest(), "yyc"));
  if (closure)
    SwiftHoldings(layouts, holdings, names)
        .add(**closure, block + 32, {.kind = Reference::Kind::Capture, .slot = {}, .position = 40});
  return static_cast<bool>(closure);
}

}  // namespace objc_isa
