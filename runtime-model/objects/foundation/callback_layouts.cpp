// Timers and dispatch sources, which keep their targets in C structures that no ivar describes.
#include "runtime-model/objects/foundation/reading.h"

namespace objc_isa::foundation {
namespace {

// CFRunLoop.c: the callout, then a context of version 0, info, retain, release. NSTimer's callout is Foundation's, and
// its info is a count, the target, the selector and the user info.
Result<void> timer(const Reading& it) {
  constexpr uint64_t kCallout = 144;
  constexpr uint64_t kTimerSize = 192;
  const Record context = TRY(it.runtime.record(it.object + kCallout, 32, kContents));
  const Abi& abi = it.runtime.abi();
  const Image* home = it.runtime.process().imageContaining(abi.strip(context.wordAt(0)));
  if (context.wordAt(1) != 0 || (home == nullptr && context.wordAt(0) != 0)) return it.unexpected();
  it.holdings.explained.push_back({it.object, kTimerSize});
  it.holdings.opaque.push_back({it.object + 16, kCallout - 16});
  const Address info = abi.strip(context.wordAt(2));
  if (!info || home == nullptr || home->name() != "Foundation")
    return it.addMember("info", it.object + kCallout + 16, Ownership::Unknown);

  const Address selector = TRY(it.runtime.pointer(info + 16, kContents));
  it.describe(fmt::format("sends {}", TRY(it.runtime.process().string(selector, kContents))));
  it.holdings.explained.push_back({info, 32});
  TRY(it.addMember("target", info + 8, Ownership::Strong));
  return it.addMember("userInfo", info + 24, Ownership::Strong);
}

// event_internal.h: the source's record has its owner's address, inverted, at +8, its state at +16, and three
// continuations from +40. queue_internal.h: a continuation has its flags first and its context at +40.
Result<void> dispatchSource(const Reading& it) {
  constexpr uint64_t kSourceRecord = 88;
  constexpr uint64_t kContextIsBlock = 0x10;
  const Abi& abi = it.runtime.abi();
  const Address address = TRY(it.pointer(kSourceRecord));
  const Record record = TRY(it.runtime.record(address, 64, kContents));
  if (abi.strip(~record.wordAt(1)) != abi.strip(it.object.value())) return it.unexpected();
  it.holdings.isKeptByKernel = record.wordAt(2) != 0;
  it.holdings.explained.push_back({it.object, kSourceRecord + 8});
  it.holdings.opaque.push_back({it.object + 16, kSourceRecord - 16});
  it.holdings.explained.push_back({address, 64});
  it.holdings.opaque.push_back({address + 40, 24});
  uint64_t offset = 40;
  for (const char* name : {"event handler", "cancel handler", "registration handler"}) {
    const Address continuation = abi.strip(record.word(std::exchange(offset, offset + 8)));
    if (!continuation) continue;
    const uint64_t flags = TRY(it.runtime.word(continuation, kContents));
    if (flags > 0xfff) return it.unexpected();
    it.holdings.explained.push_back({continuation, 48});
    TRY(it.addMember(name, continuation + 40, (flags & kContextIsBlock) != 0 ? Ownership::Strong : Ownership::Unknown));
  }
  return {};
}

constexpr auto kCallbackLayouts = std::to_array<KnownLayout>({
    {"__NSCFTimer", timer, KnownLayout::CoreFoundation},
    {"OS_dispatch_source", dispatchSource},
});

}  // namespace

std::span<const KnownLayout> callbackLayouts() { return kCallbackLayouts; }

}  // namespace objc_isa::foundation
