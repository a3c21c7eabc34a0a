"""A thread's own records, overwritten or caught in mid-change."""

import struct

from support.case import Case
from support.core import Core
from support.graphs import graph
from support.product import ask

G = graph("arm64-ios-graph")
HOLDER, INITIALIZER = G.thread("holds_lock_on"), G.thread("initializes")
OBJC_DATA, SYNC_DATA = 40, 41  # __PTK_FRAMEWORK_OBJC_KEY0 and 1.


def specific(core, thread, key):
    return core.word(int(thread["pthread"], 16) + 224 + 8 * key)


class Locks(Case):
    def row(self, core, thread, *options):
        return ask(self.save(core), "threads", *options)["threads"][thread["thread"] - 1]

    def test_an_impossible_count_makes_that_thread_unknown(self):
        """_objc_pthread_data: the classes being initialized, then the SyncCache, each sized first."""
        for field, head in ((0, struct.pack("<I", 1 << 17)), (8, struct.pack("<II", 1, 2))):
            core = Core(G)
            core.write_word(specific(core, INITIALIZER, OBJC_DATA) + field, core.allocate(head + bytes(48)))
            row = self.row(core, INITIALIZER)
            self.assertIsNone(row["initializes"])
            self.assertIn("impossible count", row["reason"])

    def test_a_lock_without_an_owner_is_neither_held_nor_waited_for(self):
        core = Core(G)
        core.write(specific(core, HOLDER, SYNC_DATA) + 24, bytes(4))
        row = self.row(core, HOLDER)
        self.assertEqual((row["holds_locks_on"], row["waits_for_lock_on"]), ([], None))

    def test_the_pthread_mutexes_of_an_old_runtime_are_not_read(self):
        self.assertIn("before objc4-750", self.row(Core(G), HOLDER, "--objc4", "723")["reason"])

    def test_a_send_may_wait_for_an_initialize_that_no_thread_owns_to(self):
        core = Core(G)
        core.write_word(specific(core, INITIALIZER, OBJC_DATA), 0)
        answer = ask(self.save(core), "dispatch", "Sluggard", "wake")
        self.assertIsNone(answer["waits_for_thread"])
        self.assert_noted(answer, "+[Sluggard initialize] is running")


class ThreadLocals(Case):
    def setUp(self):
        super().setUp()
        self.core, app = Core(G), int(G.truth["runtime"]["images"][0]["address"], 16)
        header = self.core.read(app, 4096)
        self.section = app + header.index(b"__thread_vars\0")
        self.descriptor = app + (self.core.word(self.section + 32) & 0xFFFFFFFF)
        self.local = G.reference(kind="thread_local")

    def slots(self):
        answer = ask(self.save(self.core), "refs", self.local["target"])
        return [each["slot"] for each in answer["references"] if each["kind"] == "thread-local"]

    def test_a_key_past_the_last_reads_nothing(self):
        self.assertEqual(self.slots(), [self.local["slot"]])
        key = self.core.word(self.descriptor + 8) & 0xFFFFFFFF
        main = G.truth["threads"][0]
        self.core.write_word(int(main["pthread"], 16) + 224 + 8 * 768, specific(self.core, main, key))
        self.core.write(self.descriptor + 8, struct.pack("<I", 768))
        self.assertEqual(self.slots(), [])

    def test_a_section_ends_where_its_memory_does(self):
        self.core.write_word(self.section + 40, 1 << 62)
        self.assertIn(self.local["slot"], self.slots())
