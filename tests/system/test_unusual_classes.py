"""Kinds of class that the snapshots lack, made by patching one as the runtime or Swift would leave it."""

import struct

from support.case import Case
from support.core import Core
from support.product import MAIN, ask, snapshot, text

S = snapshot(MAIN)
POINTER = (1 << 47) - 8


class UnusualClasses(Case):
    def setUp(self):
        super().setUp()
        self.core = Core(S)

    def ask(self, *words):
        return ask(self.save(self.core), *words)

    def metaclass_ro(self, name):
        """Of an unrealized class."""
        return self.core.word(S.address(name, "metaclass") + 32) & POINTER

    def rename_pair(self, name, new_name):
        self.core.rename(name, new_name)
        self.core.write_word(self.metaclass_ro(name) + 24, self.core.word(S.address(name, "ro") + 24))

    def test_a_swift_class_goes_by_either_name(self):
        self.rename_pair("Untouched", b"_TtCV3App5Outer5Model")
        bits = S.address("Untouched") + 32
        self.core.write_word(bits, self.core.word(bits) | 2)
        for name in ("App.Outer.Model", "_TtCV3App5Outer5Model"):
            answer = self.ask("class", name)
            self.assertEqual((answer["name"], answer["swift"]), ("App.Outer.Model", True))
        self.assertEqual(
            self.ask("dispatch", "App.Outer.Model", "shared")["method"], "+[App.Outer.Model shared]"
        )
        self.assertEqual(self.ask("class", "Model")["name"], "App.Outer.Model")
        self.assertEqual(self.ask("verify")["problems"], [])

    def test_a_layout_that_swift_has_yet_to_compute_is_unknown(self):
        ro = S.address("Untouched", "ro")
        self.core.write(ro, bytes([self.core.read(ro, 1)[0] | 0x40]))
        for name in ("Untouched", "UntouchedChild"):
            answer = self.ask("class", name)
            self.assertEqual((answer["ivars"], answer["instance_size"]), (None, None))
            self.assert_noted(answer, "Swift code that has yet to run")

    def test_a_stub_is_neither_a_class_nor_damage(self):
        self.core.write_word(S.address("UntouchedChild"), 1)
        answer = self.ask("object", S.classes["UntouchedChild"]["address"])
        self.assertEqual(answer["kind"], "unknown")
        self.assertIn("stub", answer["reason"])
        self.assertEqual(self.ask("verify")["problems"], [])

    def test_a_class_that_only_the_subclass_tree_knows(self):
        """As Swift's generic classes are. This one is also lazily named."""
        table = int(S.truth["runtime"]["debug"]["gdb_objc_realized_classes"], 16)
        buckets = self.core.word(table + 16)
        entry = next(
            at
            for at in range(buckets, buckets + 16 * 1024, 16)
            if self.core.word(at + 8) & POINTER == S.address("DynamicSon")
        )
        self.core.write_word(entry, (1 << 64) - 1)
        self.assertEqual(self.ask("class", "DynamicSon")["address"], S.classes["DynamicSon"]["address"])

        self.core.rename("DynamicSon", None)
        listed = {c["address"]: c["name"] for c in self.ask("classes")["classes"]}
        self.assertIsNone(listed[S.classes["DynamicSon"]["address"]])
        self.assertEqual(self.ask("object", S.objects["dynamic_son"])["kind"], "instance")
        self.assert_noted(self.ask("class", S.objects["dynamic_son"]), "makes its name on demand")
        self.assertEqual(self.ask("verify")["problems"], [])

    def test_a_missing_weak_superclass_disables_a_class(self):
        for part in ("address", "metaclass"):
            self.core.write_word(S.address("Untouched", part) + 8, 0)
        self.assertTrue(self.ask("class", "Untouched")["disabled"])
        self.assertEqual(self.ask("dispatch", "UntouchedChild", "family")["outcome"], "nil")
        self.assertEqual(self.ask("verify")["problems"], [])

    def test_a_future_class_takes_its_twins_place(self):
        twin = S.address("Untouched")
        rw = self.core.allocate(struct.pack("<IIQQQ", 1 << 31, 0, S.address("Untouched", "ro"), 0, 0))
        future = self.core.allocate(self.core.read(twin, 32) + struct.pack("<Q", rw | 1 << 63))
        buckets = self.core.word(int(S.truth["runtime"]["debug"]["gdb_objc_realized_classes"], 16) + 16)
        entry = next(
            at for at in range(buckets + 8, buckets + 16 * 1024, 16) if self.core.word(at) & POINTER == twin
        )
        self.core.write_word(entry, future)
        self.assertEqual([c["address"] for c in self.ask("classes", "Untouche?")["classes"]], [hex(future)])
        self.assertEqual(self.ask("class", "UntouchedChild")["superclass"], hex(future))

        self.core.write(rw, struct.pack("<I", 1 << 30))
        self.assertTrue(self.ask("class", hex(future))["future"])

    def test_two_classes_with_one_name_are_both_shown(self):
        self.rename_pair("LibUntouched", b"Untouched")
        answer = self.ask("class", "Untouched")
        self.assertEqual(
            (answer["image"], answer["duplicates"][0]["image"]), ("Scenario", "libScenario.dylib")
        )
        self.assertEqual(text(self.save(self.core), "class", "Untouched").count("Untouched : "), 2)
        self.assert_noted(self.ask("dispatch", "Untouched", "shared"), "2 classes are named Untouched")

    def test_type_offsets_count_from_the_selector_base(self):
        s = snapshot("951.1-arm64e-ios-sharedcache")
        self.core = Core(s)
        methods = int(s.classes["Shunned"]["lists_of_lists"]["methods"][-1]["address"], 16)
        flags, count = struct.unpack("<II", self.core.read(methods, 8))
        self.core.write(methods, struct.pack("<I", flags | 0x20000000))
        for entry in range(methods + 8, methods + 8 + 12 * count, 12):
            self.core.write(entry + 4, self.core.read(entry, 4))
        # Each entry's types now have its name's offset.
        shown = self.ask("class", "Shunned")["methods"]
        self.assertEqual([m["types"] for m in shown], [m["selector"] for m in shown])
        self.assertEqual(len(shown), count)

    def test_a_generic_class_can_have_instances_before_it_is_named_or_realized(self):
        ro = self.core.allocate(self.core.read(S.address("Untouched", "ro"), 72))
        meta_ro = self.core.allocate(self.core.read(self.metaclass_ro("Untouched"), 72))
        meta = self.core.allocate(
            self.core.read(S.address("Untouched", "metaclass"), 32) + struct.pack("<Q", meta_ro)
        )
        cls = self.core.allocate(
            struct.pack("<Q24sQ", meta, self.core.read(S.address("Untouched") + 8, 24), ro | 2)
        )
        self.core.write_word(ro + 24, 0)
        self.core.write(meta_ro + 16, struct.pack("<QQ", cls, 0))
        instance = hex(self.core.allocate(struct.pack("<Q", cls)))
        kinds = [self.ask("object", word)["kind"] for word in (instance, hex(cls), hex(meta))]
        self.assertEqual(kinds, ["instance", "class", "metaclass"])
        self.assertEqual(self.ask("dispatch", instance, "work")["imp"], S.imp("-[Untouched work]"))
        self.assertEqual(self.ask("chain", hex(meta))["nodes"][0]["address"], hex(cls))

    def test_a_zombie_class_is_a_duplicate_of_a_root(self):
        empty_cache = int(S.truth["runtime"]["libobjc"]["symbols"]["_objc_empty_cache"], 16)
        ro = self.core.allocate(self.core.read(S.address("OtherRoot", "ro"), 72))
        self.core.write_word(ro + 24, self.core.allocate(b"_NSZombie_Son\0"))
        rw = self.core.allocate(struct.pack("<IIQQQ", 1 << 31, 0, ro, 0, 0))
        zombie = self.core.allocate(
            struct.pack("<5Q", S.address("OtherRoot", "metaclass"), 0, empty_cache, 0, rw)
        )
        self.assertEqual(self.ask("verify", hex(zombie))["problems"], [])

    def test_a_selector_can_be_a_constant_string_of_the_shared_cache(self):
        s = snapshot("951.1-arm64e-ios-sharedcache")
        self.core = Core(s)
        sel, imp = self.core.word(s.address("Father", "ro") + 24) & (1 << 47) - 1, s.imp("-[Son speak]")
        added = self.core.allocate(struct.pack("<II3Q", 24 | 3, 1, sel, sel, int(imp, 16)))
        self.core.write_word((self.core.word(s.address("Son", "rw") + 8) & POINTER) + 8, added)
        self.assertEqual(self.ask("dispatch", "-[Son Father]")["imp"], imp)
