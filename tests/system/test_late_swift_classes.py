"""The classes that Swift builds on first use, before and after it has."""

import struct

from support.case import Case
from support.core import Core
from support.product import ask, ask_all
from support.swift import APP, SwiftProcess, words


class BeforeTheyAreBuilt(Case):
    def test_each_has_a_metaclass_with_its_name(self):
        # The second's superclass is in another library, so the links of its metaclass are only placeholders.
        for name in ("Scenario.Box<A>", "Scenario.UnusedView"):
            shown, chain = ask_all(APP, [["class", name], ["chain", name]])
            self.assertEqual((shown["class_methods"], shown["instance_size"]), ([], None))
            metaclass = next(each for each in chain["nodes"] if each["kind"] == "metaclass")
            self.assertEqual([metaclass[key] for key in ("name", "isa", "superclass")], [name, "0x0", "0x0"])


class InProcess(Case):
    def setUp(self):
        super().setUp()
        self.process = SwiftProcess()
        self.box = self.process.declared("Box", "CMn")
        self.number = self.process.standard_struct("Int")

    def ask_all(self, *commands):
        return ask_all(self.process.save(self.folder / "swift.core"), commands)

    def test_each_is_listed_once_and_none_is_at_nil(self):
        built = self.process.instantiate(self.box, [self.number], 34)
        self.process.write(self.process.declared("Receipt", "CN"), 0xDEAD0000)
        listed, shown, root = self.ask_all(
            ["classes"], ["class", hex(built)], ["class", hex(self.process.symbols["_OBJC_CLASS_$_NSError"])]
        )
        addresses = [each["address"] for each in listed["classes"]]
        self.assertEqual(len(addresses), len(set(addresses)))
        self.assertIn(hex(built), addresses)
        self.assertNotIn("0x0", addresses)
        self.assertEqual(shown["image"], "SwiftApp")
        self.assertEqual((root["superclass"], root["superclass_name"]), ("0x0", None))

    def test_one_in_the_name_table_belongs_to_the_image_that_declares_it(self):
        built = self.process.instantiate(self.box, [self.number], 34)
        core = Core(self.process.base)
        core.bytes = bytearray(self.process.save(self.folder / "swift.core").read_bytes())
        # NXMapTable: its buckets are at 16, and an empty one's name is -1.
        table = int(core.snapshot.truth["runtime"]["debug"]["gdb_objc_realized_classes"], 16)
        bucket = core.word(table + 16) & (1 << 47) - 1
        while core.word(bucket) != (1 << 64) - 1:
            bucket += 16
        core.write(bucket, words(core.allocate(b"_TtGC8Scenario3BoxSi_\0"), built))
        listed = ask(self.save(core), "classes")["classes"]
        self.assertEqual([each["image"] for each in listed if each["address"] == hex(built)], ["SwiftApp"])

    def test_a_generic_class_has_its_own_offsets_though_its_ivar_list_is_shared(self):
        process = self.process
        name, offset = process.constant(b"value\0"), process.constant(words(16))
        ivars = process.constant(struct.pack("<2I3Q2I", 32, 1, offset, name, 0, 3, 8))
        built = process.instantiate(self.box, [self.number], 40, offsets=[32], ivars=ivars)
        (shown,) = self.ask_all(["class", hex(built)])
        self.assertEqual([each["offset"] for each in shown["ivars"]], [32])
