"""Objects that the target has only in part, blocks in their rarer forms, and the limits on what is shown."""

import struct

from support.case import Case
from support.core import Core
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

    def test_an_ivar_without_a_type_may_hold_an_object(self):
        ro = S.address("Node", "ro")
        self.core.write(ro, struct.pack("<I", self.core.word(ro) & 0xFFFFFD7F))
        first = self.core.word(ro + 48) % (1 << 47) + 8
        self.core.write_word(first + 16, self.core.allocate(b"\0"))
        held = self.core.word(NODE + 8 * NEXT)
        found = ask(self.save(self.core), "refs", held)["references"]
        self.assertIn(("ivar", "next", "unknown"), [(r["kind"], r["name"], r["ownership"]) for r in found])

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

    def block(self, flags, layout, capture):
        self.core.rename("Leaf", b"__NSMallocBlock__")
        return self.put(S.address("Leaf"), flags, 0, self.put(0, 40, 0, 0, 0, layout), capture)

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

    def test_a_block_whose_code_is_in_no_image_is_just_a_block(self):
        self.core.write_word(NODE + 8 * NEXT, self.block(DESCRIBED, 0x100, NODE))
        self.assertIn("block", [ivar.get("description") for ivar in self.show(NODE)["ivars"]])
