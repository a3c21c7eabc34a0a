"""`crash` on cores of real faults, and on the same cores changed into crashes that no snapshot has."""

import re
import struct

from support.case import Case
from support.core import Core, load_commands
from support.product import MAIN, ask, snapshots
from support.reports import all_recorded, recorded

LC_THREAD = 0x4
X0, X1, PC, FAR, ESR = 16, 24, 16 + 32 * 8, 296, 304
CAUSES = {
    "freed": "freed-object",
    "garbage": "bad-pointer",
    "corrupt": "corrupt-cache",
    "unrecognized": "unrecognized-selector",
}


def arm_core(scenario):
    return Core(recorded(f"951.1-arm64e-macos-crash-{scenario}"))


def set_state(core, offset, value):
    thread = next(at for kind, at in load_commands(core.bytes) if kind == LC_THREAD)
    struct.pack_into("<Q", core.bytes, thread + offset, value)


def class_named(core, name):
    return next(cls for cls in core.snapshot.truth["classes"] if cls["name"] == name)


class Cores(Case):
    def explain(self, core):
        return ask(self.save(core), "crash", "--images", core.snapshot.folder)

    def abort_saying(self, message):
        core = arm_core("unrecognized-selector")
        at = core.bytes.index(b"Person does not recognize neverImplemented (receiver 0x")
        message = message.format(core.snapshot.truth["crash"]["receiver"]).encode() + b"\0"
        address = next(
            start + at - offset for start, size, offset in core.regions if offset <= at < offset + size
        )
        core.bytes[:] = core.bytes.replace(
            struct.pack("<Q", address), struct.pack("<Q", core.allocate(message))
        )
        return core

    def test_recorded_faults(self):
        for snapshot in all_recorded():
            truth, answer = snapshot.truth["crash"], ask(snapshot.core, "crash")
            want = [CAUSES[truth["cause"].split("-")[0]], truth["receiver"], truth["selector"]]
            self.assertEqual([answer["cause"], answer["receiver"], answer["selector"]], want, snapshot.name)
            if answer["cause"] == "freed-object":
                self.assertIn("Son", answer["candidates"])
            if answer["cause"] == "corrupt-cache":
                self.assertIn("cache-readable", str(answer["evidence"]))

    def test_a_pool_that_still_holds_the_freed_receiver(self):
        core = arm_core("freed-zeroed")
        self.assertNotIn("over-released", str(self.explain(core)))
        slot = ask(core.snapshot.core, "pools")["entries"][-1]["slot"]
        core.write_word(int(slot, 16), int(core.snapshot.truth["crash"]["receiver"], 16))
        self.assertIn("over-released", str(self.explain(core)["evidence"]))

    def test_no_crash_is_invented(self):
        for snapshot in snapshots():
            self.assertEqual(ask(snapshot.core, "crash")["cause"], "unknown", snapshot.name)

    def test_a_fault_in_the_app_blames_no_object(self):
        core = arm_core("freed-zeroed")
        set_state(core, PC, int(class_named(core, "Son")["methods"][0]["imp"], 16))
        self.assertEqual(self.explain(core)["cause"], "not-objc")

    def test_a_plain_abort(self):
        self.assertEqual(self.explain(self.abort_saying("out of disk space for {}"))["cause"], "not-objc")

    def test_near_spellings_and_class_methods(self):
        person = class_named(arm_core("unrecognized-selector"), "Person")
        name = max((method["selector"] for method in person["methods"]), key=len)
        answer = self.explain(
            self.abort_saying(f"-[Person {name}x]: unrecognized selector sent to instance {{}}")
        )
        self.assertEqual(answer["near_selectors"][0], name)
        answer = self.explain(
            self.abort_saying("-[Person rootClassOnly]: unrecognized selector sent to instance {}")
        )
        self.assertIn("exists as a class method", str(answer["evidence"]))

    def test_memory_tells_a_class_that_forbids_weak_references_from_a_dying_object(self):
        core = self.abort_saying("Cannot form weak reference to instance ({}) of class Person.")
        self.assertEqual(
            [self.explain(core)[name] for name in ("cause", "confidence")], ["freed-object", "likely"]
        )
        # One of Person's selectors is renamed where it stands, over the names that follow it.
        core.bytes[:] = core.bytes.replace(b"allowsWeakReference", b"formerWeakReference")
        for name in re.finditer(b"\0greet\0", bytes(core.bytes)):
            core.bytes[name.start() : name.start() + 21] = b"\0allowsWeakReference\0"
        self.assertEqual(self.explain(core)["cause"], "weak-unavailable")

    def test_a_class_of_the_same_name_in_another_image_has_the_method(self):
        core = self.abort_saying("-[Person walk]: unrecognized selector sent to instance {}")
        self.assertEqual(self.explain(core)["cause"], "unrecognized-selector")
        core.write_word(int(class_named(core, "LibUntouched")["ro"], 16) + 24, core.allocate(b"Person\0"))
        self.assertEqual(self.explain(core)["cause"], "duplicate-class")

    def test_without_an_exception_state(self):
        core = arm_core("freed-scribbled")
        set_state(core, FAR, 0)
        set_state(core, ESR, 0)
        answer = self.explain(core)
        self.assertEqual([answer["cause"], answer["confidence"]], ["freed-object", "possible"])

    def test_a_thread_paused_in_the_messenger_has_not_crashed(self):
        s = next(each for each in snapshots() if each.name == MAIN)
        entry = int(s.truth["runtime"]["libobjc"]["symbols"]["objc_msgSend"], 16)
        for receiver in ("0", s.truth["tagged"][0]["word"], s.objects["son"], s.classes["Son"]["address"]):
            for offset in (0, 32):
                core = Core(s)
                core.set_registers(pc=entry + offset, x0=int(receiver, 16))
                self.assertEqual(ask(self.save(core), "crash")["cause"], "unknown", (receiver, offset))

    def test_an_earlier_exception_is_not_put_down_to_a_send_to_nil(self):
        core = arm_core("garbage-receiver")
        set_state(core, X0, 0)
        self.assertEqual(self.explain(core)["cause"], "unknown")

    def test_a_failed_tag_check_on_a_readable_receiver(self):
        core = arm_core("garbage-receiver")
        son = next(each["address"] for each in core.snapshot.truth["objects"] if each["label"] == "son")
        for offset, value in {
            X0: int(son, 16) | 5 << 56,
            FAR: int(son, 16) | 5 << 56,
            ESR: 0x92000011,
        }.items():
            set_state(core, offset, value)
        answer = self.explain(core)
        self.assertEqual([answer["cause"], answer["class"]], ["freed-object", None])

    def test_a_zombie(self):
        core = arm_core("corrupt-cache")
        core.write_word(int(class_named(core, "Son")["ro"], 16) + 24, core.allocate(b"_NSZombie_Son\0"))
        answer = self.explain(core)
        self.assertEqual([answer["cause"], answer["class"]], ["freed-object", "_NSZombie_Son"])

    def test_a_jump_to_a_bad_imp(self):
        core = arm_core("garbage-receiver")
        cache = class_named(core, "Son")["cache"]
        entry = cache["entries"][0]
        son = next(each["address"] for each in core.snapshot.truth["objects"] if each["label"] == "son")
        core.write_word(int(cache["buckets"], 16) + 16 * entry["slot"], 0xDEAD0000)
        selector = int(entry["selector_address"], 16)
        for offset, value in {
            X0: int(son, 16),
            X1: selector,
            PC: 0xDEAD0000,
            FAR: 0xDEAD0000,
            ESR: 0x82000006,
        }.items():
            set_state(core, offset, value)
        answer = self.explain(core)
        self.assertEqual(
            [answer["cause"], answer["load"], answer["selector"]],
            ["corrupt-cache", "jump", entry["selector"]],
        )

    def test_a_served_page_fault_is_no_crash(self):
        core = arm_core("corrupt-cache")
        set_state(core, PC, int(class_named(core, "Son")["methods"][0]["imp"], 16))
        set_state(core, FAR, int(core.snapshot.truth["crash"]["receiver"], 16))
        self.assertEqual(self.explain(core)["cause"], "unknown")
