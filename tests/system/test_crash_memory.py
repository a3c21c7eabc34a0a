"""What memory adds to a crash, and what it must not: recorded faults, each with one thing changed."""

import struct

from support.case import Case
from support.core import Core, load_commands
from support.graphs import graph
from support.product import MAIN, ask, snapshot
from support.zones import ZoneCore, objects, recorded

from . import test_crash_cores
from .test_crash_cores import ESR, FAR, LC_THREAD, arm_core, class_named, set_state
from .test_crash_mistakes import mistakes
from .test_stopped_send import assemble, symbol
from .test_threads import key

NOWHERE = 0x51515150
ISA_MASK = 0x7FFFFFFFFFF8
CACHE, BITS = 16, 32  # In objc_class.
CLEARED = {f"x{n}": 0 for n in range(29)}


def crash_field(core, name):
    return int(core.snapshot.truth["crash"][name], 16)


def address_of(core, name):
    return int(class_named(core, name)["address"], 16)


def object_named(core, label):
    return next(int(o["address"], 16) for o in core.snapshot.truth["objects"] if o["label"] == label)


class MemoryCase(Case):
    def assert_says(self, core, **fields):
        answer = ask(self.save(core), "crash")
        self.assertEqual({name: answer[name] for name in fields}, fields, answer)
        return {clue["subject"]: clue["meaning"] for clue in answer["evidence"]}


class Receivers(MemoryCase):
    def test_a_free_lists_cookie_is_shown_as_the_mark_of_free(self):
        core = arm_core("freed-zeroed")
        blocks, cookie = core.allocate(bytes(256)) + 128 & -64, 0x9A3C5E71D2B48F06
        for block in range(blocks, blocks + 64, 16):
            core.write_word(block, block ^ cookie)
        core.set_registers(x0=blocks, x14=blocks ^ cookie, x16=(blocks ^ cookie) & ISA_MASK)
        set_state(core, FAR, ((blocks ^ cookie) & ISA_MASK) + CACHE)
        self.assertIn("cookie", self.assert_says(core, cause="freed-object")["isa word"])

    def test_a_free_block_that_keeps_its_isa_gives_the_class(self):
        s = recorded("arm64-macos-malloc-xzone-792-crash-freed-small")
        core, model = ZoneCore(s), objects(s, freed=False)[0]
        core.write_word(crash_field(core, "receiver"), int(model["isa_word"], 16))
        self.assert_says(core, cause="freed-object", confidence="certain", **{"class": model["class"]})

    def test_a_sound_isa_to_a_broken_class_is_no_freed_object(self):
        core = arm_core("corrupt-cache")
        core.write_word(address_of(core, "Son") + BITS, NOWHERE)
        self.assertIn("broken", self.assert_says(core, cause="corrupt-cache", confidence="likely"))

    def test_a_receiver_that_is_being_deallocated_is_said_to_be(self):
        core = arm_core("corrupt-cache")
        self.assertNotIn("deallocated", self.assert_says(core)["receiver"])
        core.write(crash_field(core, "receiver") + 7, b"\0")  # extra_rc
        self.assertIn("being deallocated", self.assert_says(core)["receiver"])

    def test_a_fault_that_fits_no_load_of_an_unreadable_class_is_left_open(self):
        s = snapshot(MAIN)
        core, pc = ZoneCore(s), symbol(s, "objc_release")
        code = assemble("arm64-apple-macos", "ldr x10, [x5, #48]")
        core.add_segment(pc & -4096, (bytes(pc % 4096) + code).ljust(4096, b"\0"))
        of_nsobject = core.allocate(struct.pack("<QQ", s.address("NSObject"), 0))
        core.set_registers(pc=pc, x0=of_nsobject, x5=NOWHERE)
        self.assert_says(core, cause="unknown", receiver=hex(of_nsobject))

    def test_a_jump_to_nowhere_is_the_caches_only_if_the_cache_has_it(self):
        core = arm_core("garbage-receiver")
        selector = int(class_named(core, "Son")["cache"]["entries"][0]["selector_address"], 16)
        set_state(core, FAR, NOWHERE)
        set_state(core, ESR, 0x82000006)  # An instruction abort.
        for receiver in (object_named(core, "son"), 0):
            core.set_registers(pc=NOWHERE, x0=receiver, x1=selector)
            self.assert_says(core, cause="unknown", load=None)


class DeepInTheRuntime(MemoryCase):
    def mistake(self, name):
        (recording,) = mistakes(f"ios-crash-{name}")
        return Core(recording)

    def test_no_receiver_is_named_where_two_would_fit(self):
        core = self.mistake("weak-to-freed")
        receiver = crash_field(core, "receiver")
        core.set_registers(x28=core.allocate(core.read(receiver, 16)))
        self.assert_says(core, cause="freed-object", receiver=None)

    def test_memory_that_starts_with_zero_is_not_taken_for_the_receiver(self):
        core = self.mistake("weak-to-freed")
        core.set_registers(**CLEARED | {"x19": core.allocate(bytes(16))})
        set_state(core, FAR, BITS)
        self.assert_says(core, cause="freed-object", confidence="possible", receiver=None)

    def test_a_damaged_class_that_no_register_holds_is_not_blamed(self):
        core = self.mistake("superclass-overwritten")
        core.set_registers(**CLEARED)
        self.assert_says(core, confidence="possible", **{"class": None})

    def test_a_broken_cache_is_not_taken_for_a_broken_superclass(self):
        core = self.mistake("superclass-overwritten")
        classes = {c["name"]: int(c["address"], 16) for c in ask(core.snapshot.core, "classes")["classes"]}
        core.write_word(classes["Root"] + CACHE, NOWHERE | 3 << 48)
        core.set_registers(**CLEARED | {"x0": classes["Root"], "x9": classes["Tree"]})
        self.assert_says(core, cause="corrupt-cache", **{"class": "Tree"})

    def test_a_deadlock_of_plain_locks_is_not_one_of_initialize(self):
        g = graph("arm64-ios-graph")
        core, holder, other = Core(g), g.thread("holds_lock_on"), g.thread("initializes")
        core.write(core.word(key(other, 41)) + 16, b"\1")  # SyncKind::atSynchronize
        for thread, wanted in ((holder, other), (other, holder)):
            cache = core.allocate(struct.pack("<IIQQ", 4, 1, core.word(key(wanted, 41)), 1))
            data = core.word(key(thread, 40)) or core.allocate(b"\0" * 15 + b"\1")
            core.write_word(key(thread, 40), data)
            core.write_word(data + 8, cache)
        self.assertEqual(ask(self.save(core), "threads")["deadlocks"], [{"threads": [3, 5]}])
        self.assert_says(core, cause="unknown")

    def test_a_thread_whose_state_ends_before_its_pc_has_no_frames(self):
        core = Core(snapshot(MAIN))
        thread = next(at for kind, at in load_commands(core.bytes) if kind == LC_THREAD)
        struct.pack_into("<I", core.bytes, thread + 12, 64)  # x0 to sp, in words of 32 bits.
        self.assert_says(core, cause="unknown")
        self.assertNotIn("what", ask(self.save(core), "object", core.snapshot.truth["thread"]["sp"]))


class Messages(MemoryCase):
    abort_saying = test_crash_cores.Cores.abort_saying

    def test_other_addresses_in_a_handlers_message_are_passed_over(self):
        father = object_named(arm_core("unrecognized-selector"), "father")
        core = self.abort_saying(f"0x10, {father:#x}: Person does not recognize neverImplemented ({{}})")
        core.write_word(address_of(core, "Father") + CACHE, NOWHERE | 3 << 48)
        self.assert_says(core, receiver=hex(crash_field(core, "receiver")), selector="neverImplemented")

    def test_a_class_of_the_same_name_is_blamed_only_if_it_alone_has_the_method(self):
        for selector in ("neverImplemented", "foo"):
            core = self.abort_saying(f"-[Person {selector}]: unrecognized selector sent to instance {{}}")
            core.write_word(int(class_named(core, "LibUntouched")["ro"], 16) + 24, core.allocate(b"Person\0"))
            self.assert_says(core, cause="unrecognized-selector")

    def test_the_cache_that_the_runtime_gave_up_on_is_checked(self):
        person = address_of(arm_core("unrecognized-selector"), "Person")
        core = self.abort_saying(
            f"Method cache corrupted.\nreceiver {{}}, SEL 0x0, isa {person:#x}, cache 0x0"
        )
        self.assertNotIn("broken", self.assert_says(core, cause="corrupt-cache", class_word=hex(person)))
        core.write_word(person + CACHE, NOWHERE | 3 << 48)
        self.assertIn("Person", self.assert_says(core, cause="corrupt-cache")["broken"])

    def reused_core_saying(self, selector, receiver):
        core = ZoneCore(recorded("arm64-ios-malloc-nano-374-crash-reused-by-object"))
        message = f"-[Mute64 {selector}]: unrecognized selector sent to instance {receiver}\0".encode()
        at = core.bytes.index(b"-[Mute64 speak]: unrecognized")
        core.bytes[at : at + len(message)] = message
        return core

    def test_an_unrecognized_selector_and_its_receivers_block(self):
        s = recorded("arm64-ios-malloc-nano-374-crash-reused-by-object")
        reused, free = s.truth["crash"]["receiver"], objects(s, place="nano-free-list")[0]["address"]
        for selector, receiver, cause, may_be_reused in (
            ("speak", reused, "unrecognized-selector", True),
            ("spook", reused, "unrecognized-selector", False),
            ("speak", free, "freed-object", False),
        ):
            clues = self.assert_says(self.reused_core_saying(selector, receiver), cause=cause)
            self.assertEqual("block" in clues, may_be_reused, clues)
