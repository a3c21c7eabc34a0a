"""How Swift's values lie in memory, against the sizes and bits that its compiler gave them."""

import re
import struct

from support.swift import FRESH, small_string, words
from support.swift_shapes import LIBRARY, SLIDE, SOURCE, ShapesCase


def shown(value):
    """In few words."""
    if "members" in value and "description" not in value:
        return [shown(member) for member in value["members"]]
    return value.get("description", value["value"])


class Compiled(ShapesCase):
    def test_each_enum_is_shown_as_its_source_wrote_it(self):
        written = re.findall(r"^  var (\w+): .* = (.*)", SOURCE.read_text(), flags=re.M)
        metadata = self.process.shape("Enums", "VN")
        size = self.process.number(self.process.number(metadata - 8) + 64)
        box = self.process.box(metadata, self.process.read(self.process.shape("enums", "AA5EnumsVvp"), size))
        self.assertGreater(len(written), 40)
        self.assertEqual(
            {member["name"]: shown(member) for member in self.fields(box)[""]["members"]},
            {name: source.replace(".", "") for name, source in written},
        )

    def test_each_enum_is_the_same_without_the_masks_that_newer_compilers_leave_out(self):
        self.process.write(SLIDE + LIBRARY.read_bytes().index(b"__swift5_mpenum"), b"__hidden")
        self.test_each_enum_is_shown_as_its_source_wrote_it()

    def test_a_struct_from_c_lends_an_optional_only_the_values_that_its_record_counts(self):
        toggle = self.process.mangling(self.process.symbols["_$sSo6ToggleVMn"], "Sg")
        self.process.write(self.process.symbols["_$sSo6ToggleVMB"] + 16, bytes(4))
        self.assertEqual(shown(self.fields(self.process.capturing([toggle], b"\0\1"))[""]), "nil")

    def test_built_in_types(self):
        item = self.process.new_shape("Item")
        numbers = {"float": struct.pack("<f", 1.5), "double": struct.pack("<d", -2.25), "short": b"\1\2"}
        holder = self.process.new_shape(
            "Builtins", bit=b"\1", word=9, native=item, bridge=item | 2, pointer=item, **numbers
        )
        got = self.fields(holder)
        self.assertEqual([shown(got[name]) for name in ("bit", "word", *numbers)], [1, "9", 1.5, -2.25, 513])
        self.assertEqual(
            [(got[name]["value"], got[name].get("ownership")) for name in ("native", "bridge", "pointer")],
            [(hex(item), "strong"), (hex(item), "strong"), (hex(item), None)],
        )
        for name in ("wide", "vector", "actor"):
            self.assertIn("does not describe its parts", got[name]["reason"])
        self.assertIn("built-in type that is not read", got["odd"]["reason"])
        self.assertEqual(
            [(name, ownership) for _, name, ownership in self.holders(item)],
            [("native", "strong"), ("bridge", "strong"), ("pointer", "unknown")],
        )

    def test_generics_existentials_and_structs_from_c(self):
        process = self.process
        item, number = process.new_shape("Item"), process.symbols["_$sSiN"]
        rows = (
            ("width", struct.pack("<d", 320.5), 320.5),
            ("list", process.allocate(words(0, FRESH, 2, 4, 5, 6)), ["5", "6"]),
            ("sendable", words(7, 0, 0, number), "7"),
            ("owner", item, "Shapes.Item"),
            ("subclass", item, "Shapes.Item"),
            ("kind", number, ["Int.self"]),
            ("anyKind", process.shape("Bytes", "VN"), "Bytes.self"),
            ("cell", b"\xc8", [200]),
            ("inner", b"\1\2", [[], 513]),
            ("pair", struct.pack("<2i", 3, -4), [3, -4]),
            ("packed", b"\1", None),
            ("function", item, hex(item)),
        )
        got = self.fields(process.new_shape("Kinds", **{name: value for name, value, _ in rows}))
        for name, _, want in rows:
            self.assertEqual(shown(got[name]), want, got[name])
        self.assertEqual(got["inner"]["type"], "Shapes.Outer<Shapes.Bytes>.Inner<Swift.UInt16>")
        self.assertEqual((got["callback"]["type"], got["callback"]["members"]), ("@Sendable () -> ()", []))

    def test_a_capture_takes_the_room_that_its_type_needs(self):
        """The sizes are MemoryLayout's."""
        named, owner = (self.process.shape(name, "Mp") for name in ("Named", "Owner"))
        rows = (
            (["SiXMt"], 0),
            (["SiXMT"], 8),
            ([self.process.symbols["_$ss5NeverOMn"]], 0),
            ([self.process.shape("Item", "CMn"), "m"], 8),
            (["BO"], 8),
            (["yyXB"], 8),
            (["s8Sendable_p"], 32),
            ([named, "_s8Sendablep"], 40),
            ([owner, "_", named, "p"], 24),
            (["So8NSCoding_p"], 8),
            (["ScA_p"], 16),
            (["s5Error_p"], 8),
            (["s5Error_pXp"], 16),
            (["xSgXw"], 8),
        )
        contexts = [
            self.process.capturing([self.process.mangling(*parts), "Sb"], bytes(48)) for parts, _ in rows
        ]
        for (parts, size), got in zip(rows, self.show_all(contexts), strict=True):
            self.assertEqual([ivar["offset"] for ivar in got["ivars"]], [16, 16 + size], parts)

    def test_an_apps_own_type_may_have_a_standard_name(self):
        own = self.process.struct_of(self.process.mangling("Sb"), name="Int")
        self.process.set_link(own + 4, self.process.descriptor(0, 0, "App"))
        self.assertEqual(
            shown(self.fields(self.process.capturing([self.process.mangling(own)], b"\1"))[""]), [1]
        )

    def test_a_generic_enum_of_a_size_unknown_when_compiled_has_its_tag_after_it(self):
        either = self.process.mangling(self.process.shape("Either", "OMn"), "yS2bG")
        contexts = [self.process.capturing([either], bits) for bits in (b"\1\0", b"\0\1", b"\0\2", b"\0\3")]
        got = [answer["ivars"][0] for answer in self.show_all(contexts)]
        self.assertEqual([shown(each) for each in got], ["left(true)", "right(false)", "neither", None])
        self.assertIn("none of its cases", got[3]["reason"])

    def test_the_parameters_of_a_closure_are_found_from_each_source(self):
        process = self.process
        small = process.symbols["_$ss6UInt16VN"]
        box = process.declared("Box", "CMn")
        instance = process.allocate(words(process.instantiate(box, [small], 24), FRESH, 0))
        rows = (
            ("B0", small, 513),
            ("M0", small, 513),
            ("G0R0_", instance, 513),
            ("G1R0_", instance, None),
            ("R1", instance, None),
            ("G0S0_", instance, None),
            ("B", small, None),
            ("M" + "0" * 70, small, None),
        )
        for source, first, want in rows:
            bindings = int(source[0] == "B")
            context = process.capturing(["Bp", "x"][bindings:], words(first, 513), [("x", source)], bindings)
            got = self.ask("object", hex(context))
            self.assertEqual(got["ivars"] and got["ivars"][-1]["value"], want or [], source)
            if not want:
                self.assert_noted(got, "a type that is not recorded")

    def test_closures_that_share_their_code_have_their_own_parameters(self):
        first = self.process.capturing(
            ["x"], words(self.process.symbols["_$ss5UInt8VN"], 513), [("x", "B0")], 1
        )
        second = self.process.allocate(
            self.process.read(first, 16) + words(self.process.symbols["_$sSiN"], 513)
        )
        self.assertEqual([got["ivars"][0]["value"] for got in self.show_all([first, second])], [1, "513"])


class Unusable(ShapesCase):
    """A type that cannot be laid out costs its own value, with the reason."""

    def assert_unknown(self, mangling, reason):
        got = self.ask("object", hex(self.process.capturing([mangling], bytes(64))))
        self.assertEqual(got["ivars"], [])
        self.assert_noted(got, reason)

    def fixed_layout(self, name):
        return self.process.symbols[f"_$s{name}MB"]

    def test_manglings_that_have_no_layout(self):
        for mangling, reason in (
            ("SiXw", "refers to no object"),
            ("Sim", "may or may not be stored"),
            ("Bi1024_", "built-in type"),
            ("Bi24_", "built-in type"),
            ("Si" + "Sg" * 60, "past the limits"),
        ):
            self.assert_unknown(mangling, reason)

    def test_a_value_of_over_a_megabyte(self):
        inner = self.process.mangling("SS")
        for _ in range(3):
            inner = self.process.mangling(self.process.struct_of(*[inner] * 41))
        self.assert_unknown(inner, "past the limits")

    def test_an_enum_with_megabytes_of_payloads(self):
        huge = self.process.mangling("SS")
        for count in (250, 250):
            huge = self.process.mangling(self.process.struct_of(*[huge] * count))
        link = self.process.declared("Link", "OMn")
        self.process.write(link + 20, struct.pack("<2I", 5, 0))
        for case in range(5):
            self.process.set_link(self.process.link(link + 16) + 20 + 12 * case, huge)
        self.assert_unknown(self.process.mangling(link), "past the limits")

    def test_a_recorded_size_that_is_impossible(self):
        pair = self.process.mangling(self.process.symbols["_$sSo4PairVMn"])
        self.process.write(self.fixed_layout("So4PairV") + 4, struct.pack("<I", 1 << 21))
        self.assert_unknown(pair, "past the limits")
        self.process.write(self.fixed_layout("So4PairV") + 4, struct.pack("<IH", 8, 3))
        self.assert_unknown(pair, "no recorded size")

    def test_an_enum_that_disagrees_with_its_records(self):
        flags = self.process.shape("Flags", "OMn")
        self.process.write(self.fixed_layout("6Shapes5FlagsO") + 4, b"\x09")
        self.assert_unknown(self.process.mangling(flags), "does not come to its recorded size")
        self.process.write(flags + 24, b"\x09")
        self.assert_unknown(self.process.mangling(flags), "no recorded fields")

    def test_a_mask_without_its_size_costs_no_other_enum(self):
        self.process.write(self.fixed_layout("8Scenario4LinkO") + 8, b"\3")
        message = self.process.new("Message", content=small_string("Lunch?"))
        self.assertEqual(self.fields(message)["content"]["description"], 'text("Lunch?")')

    def test_an_enum_outside_every_image(self):
        self.process.memory[0x1_0300_0000] = bytearray()
        original = self.process.shape("Flags", "OMn")
        copy = self.process.allocate(self.process.read(original, 28), 0x1_0300_0000)
        for offset in (4, 8, 16):
            self.process.set_link(copy + offset, self.process.link(original + offset))
        self.assert_unknown(self.process.mangling(copy), "in no image")

    def test_a_size_that_the_value_witnesses_deny(self):
        slot = self.process.declared("Slot", "VN")
        self.process.write(self.process.number(slot - 8) + 64, 24)
        node = self.process.node(any=words(1, 0, 0, slot))
        self.assertIn("recorded size", self.fields(node)["any"]["reason"])

    def test_contexts_that_do_not_describe_themselves(self):
        process = self.process
        for described, reason in (
            (0, "does not describe what it holds"),
            (process.constant(struct.pack("<3I", 5000, 0, 0)), "impossible count"),
            (process.constant(struct.pack("<3I", 0, 5000, 0)), "impossible count"),
        ):
            context = process.allocate(words(process.constant(words(0x400, 16, described)), FRESH))
            self.assert_noted(self.ask("object", hex(context)), reason)
