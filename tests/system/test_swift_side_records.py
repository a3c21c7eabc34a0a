"""What the compiler records beside a type's fields: sizes, spare bits and associated types."""

import struct

from support.swift import words
from support.swift_shapes import LIBRARY, SLIDE, ShapesCase


class SideRecords(ShapesCase):
    def value(self, descriptor, body):
        """Or else why it is unknown."""
        got = self.ask("object", hex(self.process.capturing([self.process.mangling(descriptor)], body)))
        return got["ivars"][0] if got["ivars"] else got["notes"][0]

    def mask_record(self, descriptor):
        process, file = self.process, LIBRARY.read_bytes()
        record = SLIDE + struct.unpack_from("<Q", file, file.index(b"__swift5_mpenum") + 32)[0]
        while process.link(process.link(record) + 1) != descriptor:
            record += 4 + 4 * process.number(record + 6, 2)
        return record

    def test_only_a_recorded_mask_tells_the_spare_bits_of_a_struct_from_c(self):
        process, flags = self.process, self.process.shape("Flags", "OMn")
        toggle = process.mangling(process.symbols["_$sSo6ToggleVMn"])
        for case in range(2):
            process.set_link(process.link(flags + 16) + 20 + 12 * case, toggle)
        self.assertEqual(self.value(flags, b"\x41")["description"], "two({on = true})")
        process.write(self.mask_record(flags) + 4, b"\0")
        self.assertIn("does not come to its recorded size", self.value(flags, b"\x41"))

    def test_a_record_may_name_its_type_through_a_pointer(self):
        process, pair = self.process, self.process.symbols["_$sSo4PairVMn"]
        mangling = process.mangling(process.constant(words(pair)))
        process.write(mangling, b"\2")
        process.set_link(process.symbols["_$sSo4PairVMB"], mangling)
        self.assertEqual(
            [each["value"] for each in self.value(pair, struct.pack("<2i", 3, -4))["members"]], [3, -4]
        )

    def test_a_struct_from_c_without_usable_fields_still_has_its_size(self):
        self.process.write(self.process.symbols["_$sSo4PairVMn"] + 16, bytes(4))
        got = self.fields(self.process.new_shape("Kinds", pair=b"\1\2", packed=b"\3"))
        for name, data in (("pair", "0102000000000000"), ("packed", "03000000")):
            self.assertEqual(
                (got[name]["bytes"], got[name]["reason"]), (data, "its type does not describe its parts")
            )

    def test_an_associated_type_is_found_by_its_name(self):
        process = self.process
        process.set_link(process.shape("Rows", "VAA9ContainerAAMA") + 16, process.text("Index"))
        self.assertIn("does not record", self.fields(process.new_shape("Kinds"))["cell"]["reason"])

    def test_a_field_may_have_no_recorded_type(self):
        self.process.retype("Node", 0, 0)
        self.assertEqual(self.fields(self.process.node())["next"]["reason"], "its type is not recorded")

    def test_only_apples_cgfloat_is_a_double(self):
        process = self.process
        for module, want in (("CoreFoundation", 1.5), ("App", None)):
            own = process.struct_of(process.mangling("Si"), name="CGFloat")
            process.set_link(own + 4, process.descriptor(0, 0, module))
            self.assertEqual(self.value(own, struct.pack("<d", 1.5)).get("value"), want)

    def test_an_enum_in_an_any_must_be_the_size_that_its_witnesses_give(self):
        process, flags = self.process, self.process.shape("Flags", "ON")
        node = process.node(any=words(0x41, 0, 0, flags))
        self.assertEqual(self.fields(node)["any"]["description"], "two(true)")
        process.write(process.number(flags - 8) + 64, 2)
        self.assertIn("recorded size", self.fields(node)["any"]["reason"])


class Ivars(ShapesCase):
    """Objective-C's list of a Swift class's ivars gives their places and sizes."""

    def test_a_subclass_of_nsobject_lists_each_property_once(self):
        got = self.ask("object", hex(self.process.new("Presenter", counts=0)))["ivars"]
        self.assertEqual(
            [each["name"] for each in got], ["peer", "node", "action", "weakPeer", "unownedPeer"]
        )

    def test_a_list_that_cannot_be_read_is_noted(self):
        self.process.write(self.process.symbols["__DATA__TtC8Scenario4Node"] + 48, 0x7000_0000_0000)
        self.assert_noted(self.ask("object", hex(self.process.node())), "properties may be missing")

    def test_a_field_of_an_unknown_type_shows_its_own_bytes_and_no_padding(self):
        self.process.retype("User", 6, self.process.mangling("Sim"))
        self.assertEqual(self.fields(self.process.new("User", presence=b"\2"))["presence"]["bytes"], "02")

    def test_a_field_that_has_no_place_yet_shows_no_bytes(self):
        got = self.fields(self.process.new("ChatModel"))["screen"]
        self.assertEqual((got["reason"], got["bytes"]), ("its class has not been built yet", ""))
