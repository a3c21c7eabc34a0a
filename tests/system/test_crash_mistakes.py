"""`crash` on cores of ordinary mistakes outside the messenger, and what memory says of the culprit."""

import json
import struct
from types import SimpleNamespace

from support.case import Case
from support.core import Core, load_commands
from support.graphs import graph
from support.product import BUILD, ask, run, text

from .test_crash_cores import ESR, FAR, LC_THREAD
from .test_threads import key

G = graph("arm64-ios-graph")


def mistakes(ending=""):
    folders = sorted((BUILD / "fixtures" / "mistakes").glob(f"objc4-*{ending}"))
    assert folders
    return [
        SimpleNamespace(
            name=each.name, core=each / "process.core", truth=json.loads((each / "truth.json").read_text())
        )
        for each in folders
    ]


class Mistakes(Case):
    def test_recorded_mistakes(self):
        for snapshot in mistakes():
            truth, answer = snapshot.truth["crash"], ask(snapshot.core, "crash")
            self.assertIn(answer["cause"], truth["causes"], snapshot.name)
            for field in ("receiver", "selector"):
                allowed = [truth[field]] + [None] * (field not in truth["knowable"])
                self.assertIn(answer[field], allowed, snapshot.name)
            if "damaged_class" in truth and "overwritten" in snapshot.name:
                self.assertEqual(answer["class"], truth["damaged_class"])
            self.assertNotIn("_ZN", str(answer))

    def test_a_pool_that_drains_is_named_by_crash_and_by_bt(self):
        for snapshot in mistakes("pool-over-release"):
            self.assertIn("over-release", text(snapshot.core, "crash").splitlines()[0], snapshot.name)
            self.assertIn("AutoreleasePoolPage::", text(snapshot.core, "bt"), snapshot.name)

    def test_the_newest_autorelease_is_in_no_page(self):
        for snapshot in mistakes("pool-over-release"):
            is_held_back = "releaseReturnAutoreleaseTLS" in text(snapshot.core, "bt")
            answer = text(snapshot.core, "crash")
            self.assertIn("was releasing this object", answer, snapshot.name)
            self.assertEqual("thread-specific data" in answer, is_held_back, snapshot.name)

    def test_a_core_that_did_not_crash_is_not_counted(self):
        lines = run("crash", G.core, mistakes()[0].core).stdout.splitlines()
        self.assertEqual((lines[0], len(lines)), ("1 crash in 1 group; 1 file shows no sign of a crash", 3))

    def test_the_receiver_is_found_in_whatever_register_holds_it(self):
        for snapshot in mistakes("ios-crash-weak-to-freed") + mistakes("returned-after-free"):
            self.assertEqual(ask(snapshot.core, "crash")["receiver"], snapshot.truth["crash"]["receiver"])

    def test_a_capture_keeps_the_abort_message_of_ios(self):
        (snapshot,) = mistakes("ios-crash-no-forward-handler")
        text(snapshot.core, "capture", self.folder / "saved.core")
        self.assertEqual(ask(self.folder / "saved.core", "crash")["selector"], "bloom")

    def test_the_unretained_ivar_is_named(self):
        core, link = Core(G), G.reference(kind="ivar", ownership="unretained")
        receiver = int(link["target"], 16)
        core.write_word(receiver, 0)
        core.set_registers(
            pc=int(G.truth["runtime"]["libobjc"]["symbols"]["objc_msgSend"], 16) + 32, x0=receiver, x16=0
        )
        at = next(at for kind, at in load_commands(core.bytes) if kind == LC_THREAD)
        struct.pack_into("<Q", core.bytes, at + FAR, 0x10)
        struct.pack_into("<I", core.bytes, at + ESR, 0x92000006)
        answer = ask(self.save(core), "crash")
        first = answer["culprits"][0]
        self.assertEqual(
            [first["holder"], first["ivar"], first["ownership"]], [link["holder"], link["name"], "unretained"]
        )
        self.assertIn(f"{link['name']} weak", answer["next"])

    def test_a_deadlock_in_initialize(self):
        """The thread in +initialize wants a lock whose holder waits for that class."""
        self.assertEqual(ask(G.core, "crash")["cause"], "unknown")
        core, holder, initializer = Core(G), G.thread("holds_lock_on"), G.thread("initializes")
        for thread, other in ((holder, initializer), (initializer, holder)):
            cache = core.allocate(struct.pack("<IIQQ", 4, 1, core.word(key(other, 41)), 1))
            data = core.word(key(thread, 40)) or core.allocate(b"\0" * 15 + b"\1")
            core.write_word(key(thread, 40), data)
            core.write_word(data + 8, cache)
        answer = ask(self.save(core), "crash")
        self.assertEqual([answer["cause"], answer["class"]], ["initialize-deadlock", "Sluggard"])
