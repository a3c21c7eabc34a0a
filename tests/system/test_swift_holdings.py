"""What each kind of Swift value holds, how, and by what name."""

import struct

from support.swift import FRESH, small_string, words
from support.swift_shapes import ShapesCase

START = "closure #1 in Ticker.start()"


class Holdings(ShapesCase):
    def setUp(self):
        super().setUp()
        self.held, self.node = self.process.node(), self.process.declared("Node", "CMn")

    def array_of(self, parts, body):
        """Of one struct, whose only field is `part`."""
        process = self.process
        element = process.constant(words(0x200, process.struct_of(process.mangling(*parts))))
        cls = process.buffer_class("_ContiguousArrayStorage", element)
        return process.allocate(words(cls, FRESH, 1, 2) + body)

    def assert_hold(self, *rows):
        """Each row is a mangling, a value, and the rest of the name and the ownership of each reference."""
        answers = self.show_all([self.array_of(parts, body) for parts, body, _ in rows])
        for (parts, _, want), got in zip(rows, answers, strict=True):
            self.assertEqual(got["notes"], [], parts)
            self.assertEqual(
                [(each["name"], each["value"], each["ownership"]) for each in got["contents"]],
                [("[0].part" + name, hex(self.held), ownership) for name, ownership in want],
                parts,
            )

    def test_each_kind_of_reference(self):
        held, node = self.held, self.node
        self.assert_hold(
            ([node, "Sg"], words(held), [("", "strong")]),
            ([node, "Sg"], words(0), []),
            ([node, "SgSg"], words(1), []),
            ([node, "Sg"], words(5), []),
            ([node, "SgXw"], words(self.process.side_table(held, 1)), [("", "weak")]),
            ([node, "Xo"], words(held), [("", "unowned")]),
            ([node, "Xu"], words(held), [("", "unretained")]),
        )

    def test_a_string_holds_its_storage_unless_it_is_small_or_a_literal(self):
        self.assert_hold(
            (["SS"], words(0xF << 60 | 20, self.held), [("", "strong")]),
            (["SS"], words(0xD << 60 | 20, 1 << 63 | self.held), []),
            (["SS"], small_string("fifteen letters"), []),
        )

    def test_a_closure_numbers_its_captures_only_if_it_has_several(self):
        process, node = self.process, self.process.mangling(self.node)
        one, two = (
            process.capturing([node], words(self.held)),
            process.capturing(["Si", node], words(1, self.held)),
        )
        thunk = process.symbols["_$sSiIegd_SiIeyBd_TR"]
        self.assert_hold(
            (["yyc"], process.closure(0), []),
            (["yyc"], process.closure(one), [(f" → {START}", "strong")]),
            (["yyc"], process.closure(two), [(f" → {START} → capture 1", "strong")]),
            (["yyc"], words(thunk, self.held), [("", "strong")]),
        )

    def test_a_number_that_the_core_cuts_off_hides_no_reference(self):
        process, page = self.process, 0x6000_2000_0000
        process.memory[page] = bytearray(0x4000 - 16)
        context = process.allocate(process.read(process.capturing(["Si"], b""), 16), page)
        self.assert_hold((["yyc"], process.closure(context), []))

    def test_a_tuples_elements_go_by_label_or_number_and_a_long_path_is_cut(self):
        long = "a" * 250
        self.assert_hold(
            (
                [self.node, "4left_", self.node, "t"],
                words(self.held) * 2,
                [(".left", "strong"), (".1", "strong")],
            ),
            ([self.node, f"1c_t1b_t250{long}_t"], words(self.held), [(f".{long}.…", "strong")]),
        )

    def test_an_unowned_reference_to_what_has_no_counts_is_unknown(self):
        got = self.fields(self.process.node(owner=self.process.node(counts=0)))["owner"]
        self.assertIn("are not valid", got["reason"])

    def test_an_array_of_numbers_holds_nothing_however_little_of_it_was_saved(self):
        array = self.array_of(["Si"], words(7))
        self.process.write(array + 16, words(1 << 20, 2 << 20))
        got = self.ask("object", hex(array))
        self.assertEqual((got["count"], got["contents"], got["notes"]), (1 << 20, [], []))

    def test_a_raw_pointer_is_named_by_its_offset_though_the_array_has_such_an_index(self):
        process = self.process
        array = self.array_of(["SV"], words(self.held, *[0] * 39))
        process.write(array + 16, words(40, 80))
        ro = process.number(process.number(array) + 32) - 2
        process.write(ro + 8, struct.pack("<I", 352))  # In place of malloc's size.
        self.assertEqual(self.holders(self.held), [(array, "+32", "unknown")])
