"""The names of Swift's types, from metadata as ABI/Metadata.h has it, and from damaged descriptors."""

import struct

from support.swift import APP, words
from support.swift_shapes import ShapesCase


class Metadata(ShapesCase):
    def names(self, types):
        """As a variable that holds each type is shown."""
        contexts = [self.process.capturing(["ypXp"], words(metadata)) for metadata in types]
        values = [got["ivars"][0] for got in self.show_all(contexts)]
        return [value.get("reason") or value["description"].removesuffix(".self") for value in values]

    def made(self, *values):
        return self.process.constant(words(*values))

    def test_each_kind_is_spelled_as_swift_prints_it(self):
        process, made = self.process, self.made
        number, item = process.symbols["_$sSiN"], process.shape("Item", "CN")
        named, owner = process.shape("Named", "Mp"), process.shape("Owner", "Mp")
        not_a_class, has_superclass, one = 1 << 31, 1 << 30, 1 << 32
        nested = process.symbols["_$s6Shapes5FixedVAASiRszrlE6NestedVMn"]
        rows = {
            "NSObject": made(0x305, process.symbols["_OBJC_CLASS_$_NSObject"]),
            "(x: Int, Item)": made(0x301, 2, process.text("x  "), number, 0, item, 8),
            "(Int) async throws -> Item": made(0x302, 1 << 29 | 1 << 24 | 1, item, number),
            "@Sendable () -> Int": made(0x302, 1 << 30, number),
            "Any": made(0x303, not_a_class),
            "AnyObject": made(0x303, 0),
            "Named": made(0x303, not_a_class | one, named),
            "Owner": made(0x303, one, owner),
            "Named & AnyObject": made(0x303, one, named),
            "Item & Named": made(0x303, has_superclass | one, item, named),
            "NSCoding": made(0x303, one, made(0, process.text("NSCoding")) | 1),
            "Int.Type": made(0x304, number),
            "Any.Type": made(0x306, made(0x303, not_a_class)),
            "Fixed<Int, Item>.Nested": made(0x200, nested, item),
            "Pack<A>": made(0x200, process.shape("Pack", "VMn"), 1, number),
        }
        self.assertEqual(self.names(rows.values()), list(rows))

    def test_metadata_that_cannot_be_read_gives_the_reason(self):
        process, made = self.process, self.made
        number = deep = process.symbols["_$sSiN"]
        for _ in range(60):
            deep = made(0x304, deep)
        no_class = process.constant(
            process.read(process.shape("Item", "CN"), 64) + words(process.shape("Mixed", "VMn"))
        )
        rows = (
            (made(0x301, 1025, 0, *[number, 0] * 1025), "size that is not read"),
            (made(0x302, 1025, *[number] * 1026), "size that is not read"),
            (made(0x303, 1025 << 32, *[process.shape("Named", "Mp")] * 1025), "size that is not read"),
            (made(0x200, process.module), "size that is not read"),
            (made(0x200, process.descriptor(19, process.module, "Future")), "size that is not read"),
            (made(0x200, process.module + 2), "misaligned"),
            (no_class, "describes no class"),
            (deep, "nested too deeply"),
        )
        for name, (_, reason) in zip(self.names(metadata for metadata, _ in rows), rows, strict=True):
            self.assertIn(reason, name)

    def test_a_parent_may_lie_behind_a_pointer(self):
        inner = self.process.descriptor(17, self.made(self.process.shape("Item", "CMn")) | 1, "Inner")
        self.assertEqual(self.names([self.made(0x200, inner)]), ["Item.Inner"])

    def test_a_type_that_is_its_own_parent(self):
        endless = self.process.descriptor(17, 0, "Endless")
        self.process.set_link(endless + 4, endless)
        self.assertIn("nested too deeply", self.names([self.made(0x200, endless)])[0])

    def test_too_many_generic_parameters(self):
        generic = self.process.descriptor(0x91, self.process.module, "Wide")
        self.process.write(generic + 36, struct.pack("<H", 300))
        self.assertIn("too many generic parameters", self.names([self.made(0x200, generic)])[0])


class Records(ShapesCase):
    def slot_reason(self):
        return self.fields(self.process.node())["slot"]["reason"]

    def test_a_field_whose_type_cannot_be_read(self):
        for parts, reason in (
            (["Si" * 5000], "size that is not read"),
            ([self.process.module + 2, "Sg"], "misaligned"),
        ):
            self.process.set_link(
                self.process.link(self.process.declared("Slot", "VMn") + 16) + 20,
                self.process.mangling(*parts),
            )
            self.assertIn(reason, self.slot_reason())

    def test_an_impossible_count_of_fields(self):
        self.process.write(self.process.link(self.process.declared("Slot", "VMn") + 16) + 12, b"\0\0\2\0")
        self.assertIn("impossible count", self.slot_reason())


class BuiltAtRunTime(ShapesCase):
    def test_an_instantiation_is_told_from_the_classes_in_its_key(self):
        item = self.process.shape("Item", "CN")
        cls = self.process.instantiate(self.process.declared("Box", "CMn"), [item], 34)
        self.process.write(self.process.generics[-1][1], item)
        self.assertEqual(self.ask("class", "Box<Item>")["address"], hex(cls))

    def test_a_cache_with_an_impossible_count(self):
        box = self.process.declared("Box", "CMn")
        self.process.instantiate(box, [self.process.shape("Item", "CN")], 34)
        self.process.write(self.process.link(box + 44), 1 << 52)
        self.assert_noted(self.ask("classes"), "impossible count")

    def test_a_subclass_of_a_resilient_class_is_listed_once_it_is_built(self):
        process = self.process
        draft = process.declared("Draft", "CMn")
        built = process.constant(process.read(process.declared("UnusedModel", "CN"), 64) + words(draft))
        process.write(process.link(draft + 48), built)
        process.write(built + 32, process.class_ro(0, 16, 16, process.text("_TtC8Scenario5Draft")) | 2)
        self.assertEqual(self.ask("class", "Scenario.Draft")["address"], hex(built))

    def test_an_unbuilt_class_is_known_by_the_stub_that_the_compiler_made(self):
        for name in ("UnusedView", "AvatarView"):
            self.assertEqual(self.ask("class", name)["address"], hex(self.process.declared(name, "CMs")))

    def test_a_type_that_another_image_declares_is_no_damage(self):
        before, file = self.ask("classes")["notes"], APP.read_bytes()
        (first,) = struct.unpack_from("<Q", file, file.index(b"__swift5_types") + 32)
        self.process.set_link(first, self.process.link(first) + 1)
        self.assertEqual(self.ask("classes")["notes"], before)
