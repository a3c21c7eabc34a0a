"""Objects that the target has only in part, blocks in their rarer forms, and the limits on what is shown."""

import struct

from support.case import Case
from support.core import Core, segments
from support.heaps import NEXT, heap_end, isa_of, linked_nodes, save_with_heap
from support.product import MAIN, ask, snapshot

S = snapshot(MAIN)
NODE = int(S.objects["cycle_b"], 16)
# Block_private.h
SMALL_DESCRIPTOR, NEEDS_FREE, HAS_COPY_DISPOSE, HAS_SIGNATURE, HAS_EXTENDED_LAYOUT = (
    1 << n for n in (22, 24, 25, 30, 31)
)
DESCRIBED = NEEDS_FREE | HAS_COPY_DISPOSE | HAS_SIGNATURE | HAS_EXTENDED_LAYOUT


class Edges(Case):
    def setUp(self):
        super().setUp()
        self.core = Core(S)

    def put(self, *values):
        return self.core.allocate(struct.pack(f"<{len(values)}Q", *values))

    def show(self, address):
        return ask(self.save(self.core), "object", address)

    def test_ivars_past_the_end_of_memory_are_unknown(self):
        got = self.show(self.put(isa_of(S, "person") & ~6, 0))
        values = {ivar["name"]: ivar.get("value", "has parts") for ivar in got["ivars"]}
        self.assertEqual((got["kind"], values["bitC"]), ("instance", None))
        self.assert_noted(got, "bytes cannot be read")

    def retype_next(self, encoding):
        """Takes Node's `next` out of ARC's layout."""
        ro = S.address("Node", "ro")
        self.core.write_word(ro + 16, 0)
        self.core.write_word(self.core.word(ro + 48) % (1 << 47) + 24, self.core.allocate(encoding + b"\0"))

    def keeps(self, root, held):
        self.core.set_registers(x0=root)
        leaks = ask(self.save(self.core), "leaks", "--limit", "0")["leaks"]
        return hex(held) not in [each["address"] for each in leaks]

    def test_an_ivar_may_hide_a_pointer_unless_its_type_rules_that_out(self):
        held = self.put(isa_of(S, "cycle_b"), 0, 0, 0)
        holder = self.put(isa_of(S, "cycle_b"), held, 0, 0)
        for encoding, keeps in ((b"^v", True), (b"", True), (b"d", False)):
            self.retype_next(encoding)
            self.assertEqual(self.keeps(holder, held), keeps, encoding)

    def test_a_cycle_may_run_through_an_ivar_without_a_type(self):
        self.retype_next(b"")
        core = self.save(self.core)
        self.assertEqual(
            [ask(core, "cycles", NODE, *option)["count"] for option in ([], ["--unmanaged"])], [0, 1]
        )

    def test_why_a_word_is_no_object(self):
        number = int(S.truth["tagged"][0]["word"], 16)
        self.assertIn("no class is registered", str([self.show(number ^ tag) for tag in range(8)]))
        got = self.show(self.put(S.address("Son", "metaclass"), 0, 0, 0, 0))
        self.assertEqual(got["kind"], "invalid")
        self.assertIn("first word points to", got["reason"])

    def test_a_row_of_words_is_a_free_list_only_if_they_lead_nowhere_and_start_blocks(self):
        row = self.put(*[0] * 16)
        for cookie, offset, kind in (
            (0x5A << 56, 0, "freed"),
            (0x5A << 56, 8, "invalid"),
            (0x400, 0, "invalid"),
        ):
            for at in range(row, row + 128, 8):
                self.core.write_word(at, at ^ cookie)
            self.assertEqual(self.show(row + offset)["kind"], kind, hex(cookie))

    def test_the_isa_ivar_is_the_class(self):
        isa = self.show(NODE)["ivars"][0]
        self.assertEqual((isa["name"], isa["value"]), ("isa", hex(S.address("Node"))))

    def test_a_deallocating_object_hides_nothing_that_was_put_over_it(self):
        dead = self.put(isa_of(S, "person") & (1 << 55) - 1, 0, isa_of(S, "cycle_b"), *[0] * 29)
        found = ask(self.save(self.core), "instances", "Root", "--limit", "0")["instances"]
        self.assertEqual({dead, dead + 16} & {int(each["address"], 16) for each in found}, {dead + 16})

    def test_read_only_memory_is_no_heap(self):
        before = ask(S.core, "heap")["count"]
        for command, _, start, size, *_ in segments(self.core.bytes):
            if start <= NODE < start + size:
                struct.pack_into("<2I", self.core.bytes, command + 56, 1, 1)
        self.assertLess(ask(self.save(self.core), "heap").get("count", 0), before)

    def test_what_lies_between_a_blocks_captures_may_be_a_pointer(self):
        self.core.rename("Leaf", b"__NSMallocBlock__")
        leaf = next(o["label"] for o in S.truth["objects"] if o["class"] == "Leaf")
        self.core.write(S.address("Leaf", "ro") + 8, struct.pack("<I", 48))
        held = self.put(isa_of(S, "cycle_b"), 0, 0, 0)
        block = self.put(isa_of(S, leaf) & ~6, DESCRIBED, 0, self.put(0, 48, 0, 0, 0, 0x100), 0, held)
        self.assertTrue(self.keeps(block, held))

    def test_a_tagged_value_is_described_by_its_holder(self):
        number = next(t for t in S.truth["tagged"] if (t["class"], t["payload"]) == ("TaggedNumber", "0x0"))
        self.core.rename("TaggedNumber", b"__NSCFNumber")
        self.core.write_word(NODE + 8 * NEXT, int(number["word"], 16))
        described = [ivar.get("description") for ivar in self.show(NODE)["ivars"]]
        self.assertIn("__NSCFNumber (char) 0", described)

    def test_depth_shows_only_the_nearest_objects(self):
        core = save_with_heap(S, self.folder / "list.core", [linked_nodes(S, [*range(1, 1100), None])])
        got = ask(core, "object", heap_end(S), "--depth", 2000)
        self.assertEqual(len(got["referenced"]), 999)
        self.assert_noted(got, "nearest 1000")

    def test_a_list_of_ivars_that_cannot_be_read_is_noted(self):
        self.core.write_word(S.address("Node", "ro") + 48, 0x7000_0000_0000)
        self.assert_noted(self.show(NODE), "ivars may be missing")

    def block(self, flags, layout, capture, size=40, code=0):
        self.core.rename("Leaf", b"__NSMallocBlock__")
        return self.put(S.address("Leaf"), flags, code, self.put(0, size, 0, 0, 0, layout), capture)

    def test_a_block_that_cannot_be_read_gives_the_reason(self):
        boxes = [self.put(0, 0, size << 32 | 3 << 28, NODE) for size in (16, 2 << 20)]
        for box in boxes:
            self.core.write_word(box + 8, box)
        for flags, layout, capture, reason in (
            (DESCRIBED | SMALL_DESCRIPTOR, 0x100, NODE, "small descriptor"),
            (DESCRIBED ^ HAS_EXTENDED_LAYOUT, 0x100, NODE, "does not describe its captures"),
            (DESCRIBED, 0x010, boxes[0], "impossible size"),
            (DESCRIBED, 0x010, boxes[1], "impossible size"),
        ):
            got = self.show(self.block(flags, layout, capture))
            self.assertIsNone(got["contents"])
            self.assert_noted(got, reason)

    def test_a_block_of_an_impossible_size(self):
        for size in (24, 2 << 20):
            self.assert_noted(self.show(self.block(DESCRIBED, 0, 0, size)), "impossible size")

    def test_a_block_whose_code_has_another_name_is_called_by_it(self):
        code = int(S.imp("-[LibSwizzled first]"), 16)
        self.core.write_word(NODE + 8 * NEXT, self.block(DESCRIBED, 0x100, NODE, code=code))
        self.assertIn("block at -[LibSwizzled first]", str(self.show(NODE)["ivars"]))

    def test_a_block_whose_code_is_in_no_image_is_just_a_block(self):
        self.core.write_word(NODE + 8 * NEXT, self.block(DESCRIBED, 0x100, NODE))
        self.assertIn("block", [ivar.get("description") for ivar in self.show(NODE)["ivars"]])
