// @synchronized and +initialize, from each thread's own data: objc-sync.mm, objc-initialize.mm and libpthread's keys.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

constexpr Word kSynchronizedKind = 1;
constexpr Word kInitializeKind = 2;

// Two threads, each with its pthread_t at the top of its stack.
struct Contended : Process {
  Contended() : cls(addClass("Son", &root)), object(addObject(cls)) {
    for (const size_t thread : {0, 1}) {
      threads.push_back({{"sp", pthread(thread) - 16}});
      put(key(thread, 0), pthread(thread));
      put(key(thread, 3), port(thread));
    }
  }

  Word pthread(size_t thread) const { return stack.start + (0x1000 * (thread + 1)); }
  Word key(size_t thread, Word number) const { return pthread(thread) + 224 + (8 * number); }
  static Word port(size_t thread) { return 0x103 + (0x100 * thread); }

  // SyncData: next, the object negated, u32 kind, u32 threads, the owner.
  Word addLock(Word locked, Word kind, Word owner, Word users = 1) {
    return heap.add({0, 0 - locked, kind | (users << 32), owner});
  }
  void take(size_t thread, Word lock) { put(key(thread, 41), lock); }

  void initialize(size_t thread, const Class& which) {
    put<uint32_t>(which.meta.rw, (1U << 31) | (1U << 28) | 1);
    put(key(thread, 40), heap.add({heap.add({2, heap.add({0, which.meta.address})}), 0}));
  }

  Class cls;
  Word object;
};

TEST(SyncLocks, AThreadThatListsAnothersLockWaitsForIt) {
  Contended process;
  const Word lock = process.addLock(process.object, kSynchronizedKind, Contended::port(0), 2);
  process.take(0, lock);
  process.take(1, lock);
  const std::string waits = "; threads/1/holds_locks_on=[]; threads/1/waits_for_lock_on=" + hex(process.object);
  process.expect("threads", "notes=[]; deadlocks=[]; threads/1/waits_for_thread=1; threads/0/holds_locks_on/0=" +
                                hex(process.object) + waits);
  process.put(lock + 24, 0x903);
  process.expect("threads", "threads/1/waits_for_thread=null" + waits);
}

TEST(SyncLocks, TheLockOfAnInitializeIsNoSynchronized) {
  Contended process;
  process.initialize(0, process.cls);
  const Word lock = process.addLock(process.cls.meta.address, kInitializeKind, Contended::port(0), 2);
  process.take(0, lock);
  process.take(1, lock);
  process.expect("threads",
                 "threads/0/holds_locks_on=[]; threads/0/initializes/0=Son; threads/0/initializes/1=absent; "
                 "threads/1/waits_for_initialize_of=Son; threads/1/waits_for_lock_on=null");
}

TEST(SyncLocks, ALockOfAnUnknownShapeIsNotBelieved) {
  const std::vector<std::pair<Word, Word>> kindsAndUsers{{0, 1}, {3, 1}, {1, 0}, {1, 0x10001}};
  for (const auto& [kind, users] : kindsAndUsers) {
    Contended process;
    process.take(0, process.addLock(process.object, kind, Contended::port(0), users));
    process.expect("threads", "threads/0/reason~not laid out as expected; threads/1/reason=absent");
  }
}

TEST(SyncLocks, AThreadWithoutAPortCannotBeToldFromTheOwner) {
  Contended process;
  process.put(process.key(0, 3), 0);
  process.take(0, process.addLock(process.object, kSynchronizedKind, Contended::port(0)));
  process.expect("threads", "threads/0/waits_for_lock_on=null; threads/0/reason~records no port");
}

TEST(SyncLocks, AnOlderRuntimeDoesNotRecordWhoWaitsForInitialize) {
  Contended process;
  process.expect("threads --objc4 876", "notes~before objc4-906");
}

TEST(SyncLocks, ASendWaitsForTheHighestInitializeOfAnotherThread) {
  Contended process;
  const Class child = process.addClass("Child", &process.cls);
  const std::string send = "dispatch " + hex(process.addObject(child)) + " work";
  process.setMethods(process.cls, "Son", {"work"});
  process.initialize(1, process.cls);
  process.expect(send, "waits_for_thread=null; notes=[]");  // Child's own has returned, from inside Son's.
  process.initialize(0, child);
  process.expect(send, "waits_for_thread=2; notes!~is running");
  process.expect("dispatch Child work", "waits_for_thread=2");
  process.expect(send + " --thread 2", "waits_for_thread=null; notes!~is running");
  process.setCache(child, {{"work", process.imp("Son work")}});
  process.expect(send, "cache_hit=true; waits_for_thread=null");
}

TEST(SyncLocks, AClassMessageWaitsForItsRootsInitializeToo) {
  Contended process;
  process.initialize(1, process.root);
  process.put<uint32_t>(process.cls.meta.rw, (1U << 31) | 1);
  process.put(process.key(1, 40), 0);
  process.expect("dispatch Son work", "notes~+[Root initialize] is running");
}

}  // namespace
}  // namespace fake
