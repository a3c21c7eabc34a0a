"""A sound process raises no alarm, a broken one is never passed, and a changing one is said to be so."""

import shutil
import struct

from support import libobjc
from support.case import Case
from support.core import Core
from support.product import MAIN, ask, ask_all, dispatch_command, snapshot, text

S = snapshot("951.1-x86_64-macos")  # Nothing in it is signed.
UNMAPPED = 0xDEAD0000
RO_METHODS = 32


class Patched(Case):
    def setUp(self):
        super().setUp()
        self.core = Core(S)

    def ask(self, *words):
        return ask(self.save(self.core), *words)

    def methods(self, name):
        return self.core.word(S.address(name, "ro") + RO_METHODS)

    def entry(self, name, selector):
        """In a pointer-based list."""
        first = self.methods(name) + 8
        entries = range(first, first + 24 * (self.core.word(first - 8) >> 32), 24)
        wanted = selector.encode() + b"\0"
        return next(at for at in entries if self.core.read(self.core.word(at), len(wanted)) == wanted)

    def bucket(self, name, selector):
        cache = S.classes[name]["cache"]
        slot = next(entry["slot"] for entry in cache["entries"] if entry["selector"] == selector)
        return int(cache["buckets"], 16) + 16 * slot

    def rules(self):
        return [(problem["name"], problem["rule"]) for problem in self.ask("verify")["problems"]]


class FatalDamage(Patched):
    def test_verify_blames_what_dispatch_says_will_crash(self):
        bucket, methods = self.bucket("Father", "name"), self.methods("Father")
        for selector, address, value, rule in (
            ("name", bucket + 8, 0, "imp-mapped"),
            ("name", bucket + 8, UNMAPPED ^ S.address("Father"), "imp-mapped"),
            ("height", self.entry("Father", "height") + 16, UNMAPPED, "imp-mapped"),
            ("height", methods, self.core.word(methods) | 1_000_000 << 32, "methods-readable"),
        ):
            with self.subTest(address=address, value=value):
                self.core = Core(S)
                self.core.write_word(address, value)
                self.assertEqual(self.ask("dispatch", f"-[Father {selector}]")["outcome"], "crash")
                self.assertEqual(self.rules(), [("Father", rule)])

    def test_a_bad_name_is_damage_but_stops_no_send(self):
        self.core.write_word(self.entry("Father", "height"), UNMAPPED)
        self.assertEqual(self.ask("dispatch", "-[Son noSuchThing]")["outcome"], "resolver")
        self.assertEqual(self.rules(), [("Father", "methods-readable")])

    def test_a_trampoline_whose_code_was_not_saved_is_no_crash(self):
        start, size, _ = next(r for r in reversed(self.core.regions) if r[0] <= self.core.spare - 1)
        self.core.rename("Son", b"__NSMallocBlock__")
        slot = self.core.allocate(struct.pack("<Q", int(S.objects["son"], 16)))
        self.assertGreaterEqual(slot + 0x8000, start + size)
        self.core.write_word(self.entry("Father", "height") + 16, slot + 0x8000)
        self.assertEqual(self.ask("dispatch", "-[Father height]")["outcome"], "method")
        # The metaclass was not renamed, which is rightly a problem.
        self.assertEqual(self.rules(), [("__NSMallocBlock__", "isa-is-metaclass")])


class MidChange(Patched):
    def hold_lock(self, owner):
        lock = self.core.allocate(struct.pack("<I", owner))
        libobjc.replace_symbol(self.core, libobjc.ASSOCIATIONS, "runtimeLock", lock)

    def publish_an_unfilled_array(self):
        """As attachLists does, which stores the array before its count and its lists."""
        extension = self.core.word(S.address("Father", "rw") + 8) - 1
        self.core.write_word(extension + 8, self.core.allocate(struct.pack("<3Q", 2, UNMAPPED, 0)) | 1)

    def assert_unsettled(self, phrase, rule):
        predicted = self.ask("dispatch", "-[Son noSuchThing]")
        self.assertEqual((predicted["outcome"], predicted["imp"]), ("unknown", None))
        self.assertIn(phrase, predicted["reason"])
        for words in (["verify"], ["chain", "Son"]):
            answer = self.ask(*words)
            self.assertEqual(answer["problems"], [])
            self.assertIn(phrase, answer["mid_change"])
            self.assertEqual([each["rule"] for each in answer["unsettled"]], [rule])
            self.assertNotRegex(text(self.save(self.core), *words), "No problems|is whole")

    def test_lists_that_are_being_attached(self):
        self.publish_an_unfilled_array()
        self.hold_lock(0x103)
        self.assert_unsettled("holds the runtime's lock", "methods-readable")
        self.assert_noted(self.ask("class", "Father"), "half changed")

    def test_the_same_bytes_are_damage_when_the_lock_is_free(self):
        self.publish_an_unfilled_array()
        self.hold_lock(0)
        self.assertEqual(self.ask("dispatch", "-[Son noSuchThing]")["outcome"], "crash")
        self.assertEqual(self.rules(), [("Father", "methods-readable")])

    def test_a_superclass_that_is_half_set(self):
        self.core.write_word(S.address("Son") + 8, S.address("Root"))
        self.hold_lock(0x103)
        self.assert_unsettled("holds the runtime's lock", "metaclass-superclass-is-parallel")

    def stop_in(self, name, frames=0):
        """In malloc, if that many frames of libobjc's lie between it and the program."""
        start = libobjc.address_of(self.core, "objc_release")
        entries = libobjc.symbol_entries(self.core)
        libobjc.replace_symbol(self.core, libobjc.SIDE_TABLES, name)
        self.core.write(entries["objc_release"][0], self.core.read(entries[libobjc.SIDE_TABLES][0], 4))
        frame = self.core.allocate(struct.pack("<QQ", 0, int(S.imp("-[Son speak]"), 16) + 4))
        for _ in range(frames):
            frame = self.core.allocate(struct.pack("<QQ", frame, start + 8))
        system = next(i for i in S.truth["runtime"]["images"] if "/usr/lib/system/" in i["path"])
        self.core.set_registers(pc=int(system["address"], 16) + 64 if frames else start + 8, rbp=frame)

    def test_frames_tell_where_the_lock_cannot_be_found(self):
        for frames in (0, 2):
            self.core = Core(S)
            self.publish_an_unfilled_array()
            self.stop_in("class_addMethod", frames)
            self.assert_unsettled("thread 1 is in the middle of class_addMethod", "methods-readable")

    def test_a_look_up_holds_the_lock_and_changes_nothing(self):
        self.publish_an_unfilled_array()
        self.hold_lock(0x103)
        self.stop_in("lookUpImpOrForward")
        self.assertEqual(self.rules(), [("Father", "methods-readable")])

    def test_a_hit_stands_unless_it_is_about_to_be_flushed(self):
        self.hold_lock(0x103)
        self.assertEqual(self.ask("dispatch", "-[Son work]")["method"], "-[Father work]")
        self.core.write_word(
            self.bucket("Son", "work") + 8, int(S.imp("-[Son speak]"), 16) ^ S.address("Son")
        )
        self.assertEqual(self.ask("dispatch", "-[Son work]")["outcome"], "unknown")
        entries = {e["selector"]: e["agrees_with_lists"] for e in self.ask("cache", "Son")["entries"]}
        self.assertEqual((entries["work"], entries["init"]), (None, True))

    def test_flags_show_a_class_that_is_being_realized(self):
        rw = self.core.allocate(
            struct.pack("<IIQ16x", 1 << 31 | 1 << 19, 0, S.address("UntouchedChild", "ro"))
        )
        self.core.write_word(S.address("UntouchedChild") + 32, rw | 1 << 63)
        self.assertIn("is being realized", self.ask("dispatch", "-[UntouchedChild init]")["reason"])


class SoundOddities(Patched):
    def test_a_subclass_caches_that_it_has_no_destructor(self):
        forwarding = libobjc.symbol(self.core, "_objc_msgForward_impcache")
        destructor = int(self.ask("dispatch", "-[Person .cxx_destruct]")["selector_address"], 16)
        self.core.write_word(S.address("Son") + 8, S.address("Person"))
        self.core.write(
            self.bucket("Son", "work"), struct.pack("<QQ", destructor, forwarding ^ S.address("Son"))
        )
        entries = {entry["selector"]: entry for entry in self.ask("cache", "Son")["entries"]}
        cached = entries[".cxx_destruct"]
        self.assertEqual(
            (cached["agrees_with_lists"], cached["forward"], cached["method"]), (True, True, None)
        )

    def test_methods_with_no_types_contradict_nothing(self):
        empty = self.core.allocate(b"\0")
        for cls in S.truth["classes"]:
            for ro in [] if cls.get("needs_libobjc") or not cls["realized"] else [int(cls["ro"], 16)]:
                head = self.core.word(ro + RO_METHODS)
                if head and self.core.word(head) & 0x8000FFFC == 24:
                    for index in range(self.core.word(head) >> 32):
                        self.core.write_word(head + 16 + 24 * index, empty)
        found = {each["subject"]: each["basis"] for each in self.ask("doctor")["evidence"]}
        passed, _, tried, *_ = found["type encodings"].split()
        self.assertEqual(passed, tried)

    def test_a_class_that_was_moved_under_another_root(self):
        self.core.write_word(S.address("Son") + 8, S.address("OtherRoot"))
        self.core.write_word(S.address("Son", "metaclass") + 8, S.address("OtherRoot", "metaclass"))
        answer = self.ask("verify", "Son")
        self.assertEqual((answer["problems"], answer["incomplete"]), ([], 1))
        self.assert_noted(answer, "class_setSuperclass")

    def test_a_proxy_forwards_the_question_of_its_kind(self):
        self.core.rename("Root", b"NSProxy")
        answer = self.ask("kind", S.objects["son"], "Father")
        self.assertEqual((answer["is_kind_of"], answer["is_kind_of_by_isa"]), (None, True))

    def test_any_instance_is_not_nil(self):
        answer = self.ask("dispatch", "-[Son speak]")
        self.assertEqual((answer["receiver"], answer["receiver_kind"]), (None, "instance"))


class Swizzles(Patched):
    def test_a_pointer_based_method_is_marked_by_its_file_or_its_symbol(self):
        compiled, other = S.imp("-[Father height]"), S.imp("-[Father work]")
        self.core.write_word(self.entry("Father", "height") + 16, int(other, 16))
        for has_file in (False, True):
            if has_file:
                shutil.copy(S.folder / "libScenario.dylib", self.folder)
            marked = [m for m in self.ask("class", "Father")["methods"] if "swizzled" in m]
            for answer in (*marked, self.ask("dispatch", "-[Father height]")):
                self.assertEqual((answer["imp"], answer["swizzled"]), (other, True))
                self.assertEqual(answer["original_imp"], compiled)
            self.assertEqual(len(marked), 1)

    def test_no_table_is_not_no_swizzles(self):
        self.assertTrue(self.ask("swizzles", "Swizzle[d]")["complete"])
        libobjc.replace_symbol(self.core, libobjc.REPLACED_IMPS, "gone")
        self.assertFalse(self.ask("swizzles", "Swizzle[d]")["complete"])
        self.assertRegex(
            text(self.save(self.core), "swizzles", "Swizzle[d]"),
            "^No change in the methods that could be checked",
        )
        self.assertIsNone(self.ask("dispatch", "-[Swizzled third]")["swizzled"])


class Protocols(Patched):
    def test_the_runtimes_own_copy_is_shown(self):
        for name in (S.name, MAIN, "680-x86_64-macos", "951.1-arm64e-ios-sharedcache"):
            s = snapshot(name)
            for protocol in s.answerable("protocols"):
                self.assertEqual(ask(s.core, "protocol", protocol["name"])["address"], protocol["address"])

    def test_the_copy_with_an_isa_wins(self):
        winner = int(self.ask("protocol", "Greeter")["address"], 16)
        app = S.truth["runtime"]["images"][0]
        words = range(int(app["address"], 16), int(app["end"], 16), 8)
        loser = next(at for at in words if self.core.read(self.core.word(at), 8) == b"Greeter\0") - 8
        self.assertNotEqual(loser, winner)
        self.core.write_word(loser, self.core.word(winner))
        self.core.write_word(winner, 0)
        self.assertEqual(self.ask("protocol", "Greeter")["address"], hex(loser))

    def test_one_made_at_run_time(self):
        self.assertIn("made at run time would be missed", self.ask("protocol", "Fresh")["error"])
        name = self.core.allocate(b"Fresh\0")
        protocol = self.core.allocate(struct.pack("<QQ48xII", 8, name, 72, 0))
        buckets = self.core.allocate(struct.pack("<qQQQ", -1, 0, name, protocol))
        variable = self.core.allocate(
            struct.pack("<Q", self.core.allocate(struct.pack("<QIIQ", 0, 1, 1, buckets)))
        )
        libobjc.replace_symbol(self.core, libobjc.ASSOCIATIONS, "_ZZL9protocolsvE12protocol_map", variable)
        answer = self.ask("protocol", "Fresh")
        self.assertEqual((answer["address"], answer["image"]), (hex(protocol), None))


class BatchOrder(Case):
    def test_no_line_changes_anothers_answer(self):
        selectors = sorted({m["selector"] for c in S.truth["classes"] for m in c.get("methods", [])})
        lines = [["dispatch", f"-[Son {selector}]"] for selector in selectors]
        lines += [dispatch_command(send) for send in S.answerable("sends")]
        self.assertEqual(ask_all(S.core, lines), ask_all(S.core, lines[::-1])[::-1])
