// SyncData:            next, the object negated, [u32 kind], u32 threads, u32 the owner's port
// _objc_pthread_data:  the classes that the thread is initializing, its SyncCache
// SyncCache:           u32 allocated, u32 used, then pairs of a SyncData and a count
#include "runtime-model/analysis/dispatch/thread_locks.h"

#include <algorithm>

#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/lineage.h"
#include "runtime-model/objc/tables/thread_data.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {
namespace {

constexpr const char* kLocks = "the thread's list of locks";
constexpr uint32_t kMostLocks = 1 << 16;

enum SyncKind : uint8_t { AtSynchronize = 1, ClassInitialize };

// The lowest bit of a lock's word says whether anyone waits.
uint32_t portIn(uint64_t word) { return static_cast<uint32_t>(word) | 1; }

// Of the metaclasses in a list whose length is its first field.
Result<std::vector<Address>> initializingMetaclasses(const Runtime& runtime, size_t thread) {
  const Address data = runtime.abi().strip(TRY(runtime.memo<ThreadData>().specific(thread, ThreadData::ObjcData)));
  const Address list = data ? TRY(runtime.pointer(data, kLocks)) : Address();
  std::vector<Address> metaclasses;
  if (!list) return metaclasses;
  const Record header = TRY(runtime.record(list, 16, kLocks));
  if (header.u32(0) > kMostLocks) return Fault::corrupt(list, kLocks, "has an impossible count");
  const Record slots = TRY(runtime.record(runtime.abi().strip(header.wordAt(1)), uint64_t{8} * header.u32(0), kLocks));
  for (uint32_t index = 0; index < header.u32(0); ++index) {
    if (slots.wordAt(index) != 0) metaclasses.push_back(runtime.abi().strip(slots.wordAt(index)));
  }
  return metaclasses;
}

Result<std::vector<Address>> listedLocks(const Runtime& runtime, size_t thread) {
  const Abi& abi = runtime.abi();
  const ThreadData& threads = runtime.memo<ThreadData>();
  std::vector<Address> locks;
  if (const uint64_t first = TRY(threads.specific(thread, ThreadData::SyncData)); first != 0)
    locks.push_back(abi.strip(first));
  const Address data = abi.strip(TRY(threads.specific(thread, ThreadData::ObjcData)));
  const Address cache = data ? TRY(runtime.pointer(data + 8, kLocks)) : Address();
  if (!cache) return locks;
  const Record counts = TRY(runtime.record(cache, 8, kLocks));
  if (counts.u32(4) > std::min(counts.u32(0), kMostLocks))
    return Fault::corrupt(cache, kLocks, "has an impossible count");
  for (uint64_t index = 0; index < counts.u32(4); ++index)
    locks.push_back(TRY(runtime.pointer(cache + 8 + (16 * index), kLocks)));
  return locks;
}

class LockReader {
public:
  explicit LockReader(const Runtime& runtime) : runtime_(runtime), layout_(runtime.abi().locks) {
    for (const Thread& thread : runtime.process().threads()) {
      const uint64_t port = runtime.memo<ThreadData>().specific(thread.index, ThreadData::MachPort).valueOr(0);
      if (port != 0) threadByPort_.emplace(portIn(port), thread.index);
    }
  }

  Result<ThreadLocks> read(size_t thread) const {
    ThreadLocks locks;
    locks.thread = thread;
    for (const Address metaclass : TRY(initializingMetaclasses(runtime_, thread)))
      locks.initializes.push_back(classOf(metaclass));
    for (const Address lock : TRY(listedLocks(runtime_, thread))) TRY(addLock(lock, locks));
    return locks;
  }

private:
  Locked classOf(Address metaclass) const {
    const Address cls = nonMetaClass(runtime_, metaclass);
    return {cls, ClassRef{cls, refTo(runtime_, cls).name}.label()};
  }

  Result<void> addLock(Address lock, ThreadLocks& locks) const {
    if (layout_.ownerOffset == 0) return Fault::unsupported(lock, "the lock", "is not read before objc4-750");
    const Record data = TRY(runtime_.record(lock, layout_.ownerOffset + 4, kLocks));
    const uint32_t kind = layout_.hasKinds ? data.u32(16) : uint32_t{AtSynchronize};
    const uint32_t users = data.u32(layout_.ownerOffset - 4);
    if (kind < AtSynchronize || kind > ClassInitialize || users == 0 || users > kMostLocks)
      return Fault::unsupported(lock, "the lock", "is not laid out as expected");
    const uint64_t object = disguised(runtime_.abi(), data.wordAt(1));
    const Address address = runtime_.abi().strip(object);
    const Locked locked =
        kind == ClassInitialize ? classOf(address) : Locked{address, labelOf(identify(runtime_, object))};

    // A lock with no owner is being taken or given up this instant.
    if (data.u32(layout_.ownerOffset) == 0) return {};
    const auto owner = threadByPort_.find(portIn(data.u32(layout_.ownerOffset)));
    if (owner != threadByPort_.end() && owner->second == locks.thread) {
      if (kind == AtSynchronize) locks.holds.push_back(locked);
      return {};
    }
    if (TRY(runtime_.memo<ThreadData>().specific(locks.thread, ThreadData::MachPort)) == 0)
      return Fault::unsupported(lock, "the lock's owner", "cannot be compared with this thread, which records no port");
    (kind == AtSynchronize ? locks.waitsForLock : locks.waitsForInitialize) = locked;
    if (owner != threadByPort_.end()) locks.waitsForThread = owner->second;
    return {};
  }

  const Runtime& runtime_;
  const LockLayout& layout_;
  std::map<uint32_t, size_t> threadByPort_;
};

// A thread waits for at most one other, so each walk either ends or closes a ring.
std::vector<std::vector<size_t>> deadlocksAmong(const std::vector<ThreadLocks>& threads) {
  std::vector<std::vector<size_t>> rings;
  std::vector<bool> isSeen(threads.size());
  for (size_t first = 0; first < threads.size(); ++first) {
    std::vector<size_t> walk;
    std::optional<size_t> next = first;
    for (; next && !isSeen[*next]; next = threads[*next].waitsForThread) {
      isSeen[*next] = true;
      walk.push_back(*next);
    }
    if (const auto start = std::ranges::find(walk, next); start != walk.end()) rings.emplace_back(start, walk.end());
  }
  return rings;
}

}  // namespace

Locks readLocks(const Runtime& runtime) {
  const Process& process = runtime.process();
  const LockReader reader(runtime);
  Locks locks;
  for (const Thread& thread : process.threads()) {
    process.progress("Reading threads", thread.index, process.threads().size());
    const auto read = reader.read(thread.index);
    locks.threads.push_back(read ? *read
                                 : ThreadLocks{thread.index, process.explain(read.failure()), {}, {}, {}, {}, {}});
  }
  locks.deadlocks = deadlocksAmong(locks.threads);
  if (!runtime.abi().locks.hasKinds)
    locks.notes.emplace_back("before objc4-906, memory does not record that a thread waits for +initialize");
  return locks;
}

std::optional<PendingInitialize> initializeInProgress(const Class& cls) {
  const Runtime& runtime = cls.runtime();
  if (cls.isInitialized().valueOr(true)) return std::nullopt;
  // The runtime waits for the superclass first.
  const Lineage lineage = Lineage::of(cls, kDeepestInheritance);
  for (size_t depth = lineage.classes.size(); depth-- != 0;) {
    const Class& each = lineage.classes[depth];
    const auto metaclass = each.isMeta() ? each : Class::read(runtime, each.isa());
    if (!metaclass || (metaclass->rw().flags & kRwInitializing) == 0) continue;
    PendingInitialize pending{{each.address(), each.ref().name}, std::nullopt};
    for (const Thread& thread : runtime.process().threads()) {
      const auto listed = initializingMetaclasses(runtime, thread.index).valueOr({});
      if (std::ranges::find(listed, metaclass->address()) != listed.end()) pending.thread = thread.index;
    }
    return pending;
  }
  return std::nullopt;
}

}  // namespace objc_isa
