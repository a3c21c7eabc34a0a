"""`threads`, and the sends that would block, against the roles that the recorded threads had."""

import struct

from support.case import Case
from support.core import Core
from support.graphs import graph, graphs
from support.product import ask, snapshot, text

G = graph("arm64-ios-graph")


def key(thread, number):
    return int(thread["pthread"], 16) + 224 + 8 * number


class Threads(Case):
    def test_holders_and_waiters(self):
        for g in graphs():
            answer = ask(g.core, "threads")
            for want, got in zip(g.truth["threads"], answer["threads"], strict=True):
                self.assertEqual(got["holds_locks_on"], [want[k] for k in want if k == "holds_lock_on"])
                self.assertEqual(got["waits_for_lock_on"], want.get("waits_for_lock_on"))
                self.assertEqual(got["initializes"], ["Sluggard"] * ("initializes" in want))
                self.assertEqual(
                    got["waits_for_initialize_of"], want.get("waits_for_initialize_of") and "Sluggard"
                )
            self.assertEqual(
                [t["waits_for_thread"] for t in answer["threads"]], [None, None, None, 3, None, 5]
            )
            self.assertEqual(answer["deadlocks"], [])

    def test_a_deadlock_is_named(self):
        """Each of the two holders takes the other's lock second, which the runtime lists in a SyncCache."""
        core, holder, initializer = Core(G), G.thread("holds_lock_on"), G.thread("initializes")
        for thread, other in ((holder, initializer), (initializer, holder)):
            cache = core.allocate(struct.pack("<IIQQ", 4, 1, core.word(key(other, 41)), 1))
            data = core.word(key(thread, 40)) or core.allocate(b"\0" * 15 + b"\1")
            core.write_word(key(thread, 40), data)
            core.write_word(data + 8, cache)
        self.assertEqual(ask(self.save(core), "threads")["deadlocks"], [{"threads": [3, 5]}])
        self.assertTrue(
            text(self.save(core), "threads").startswith("Deadlock: thread 3 waits for thread 5, which")
        )

    def test_what_does_not_add_up_is_unknown(self):
        holder = G.thread("holds_lock_on")
        for address, value in ((key(holder, 0), 0), (Core(G).word(key(holder, 41)) + 16, 7)):
            core = Core(G)
            core.write_word(address, value)
            got = ask(self.save(core), "threads")["threads"][holder["thread"] - 1]
            self.assertIsNone(got["holds_locks_on"])
            self.assertTrue(got["reason"])

    def test_a_send_waits_for_another_threads_initialize(self):
        for g in graphs():
            self.assertEqual(ask(g.core, "dispatch", "Sluggard", "wake")["waits_for_thread"], 5)
            self.assertIsNone(
                ask(g.core, "dispatch", "Sluggard", "wake", "--thread", "5")["waits_for_thread"]
            )
            self.assertIsNone(ask(g.core, "dispatch", "Desk", "legs")["waits_for_thread"])

    def test_a_forwarded_send_names_who_is_asked(self):
        s = snapshot("680-x86_64-macos")
        core = Core(s)
        methods = core.word(s.address("Person", "ro") + 32)
        self.assertEqual(ask(s.core, "dispatch", s.objects["person"], "noSuchSelector")["forwarders"], [])
        core.write_word(methods + 8, core.allocate(b"forwardInvocation:\0"))
        answer = ask(self.save(core), "dispatch", s.objects["person"], "noSuchSelector")
        self.assertEqual([f["method"] for f in answer["forwarders"]], ["-[Person forwardInvocation:]"])
