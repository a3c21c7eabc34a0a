"""What Swift's objects show and hold in rarer states. Flags follow RefCount.h and StringObject.swift."""

import struct
from array import array

from support.product import text
from support.swift import DEINITED, FRESH, HEAP, small_string, words
from support.swift_shapes import ShapesCase

IMMORTAL = 1 << 63 | 0xFFFFFFFF
BRIDGED = 1 << 62


class Counts(ShapesCase):
    def test_an_immortal_object_has_no_count(self):
        got = self.ask("object", hex(self.process.node(counts=IMMORTAL)))
        self.assertEqual((got["kind"], got["retain_count"]), ("instance", None))
        self.assert_noted(got, "immortal")

    def test_counts_that_no_object_has(self):
        owner = self.process.node()
        self.process.side_table(owner, 1)
        for counts, reason in ((0, "not valid"), (self.process.number(owner + 8), "another object's")):
            got = self.ask("object", hex(self.process.node(counts=counts)))
            self.assertEqual(got["kind"], "invalid")
            self.assertIn(reason, got["reason"])

    def test_a_side_table_that_cannot_be_read_costs_only_the_counts(self):
        got = self.ask("object", hex(self.process.node(counts=3 << 62 | 0x7000_0000_0000 >> 3)))
        self.assertEqual((got["kind"], got["retain_count"]), ("instance", None))
        self.assert_noted(got, "counts are unknown")

    def test_a_deinited_object_still_shows_its_fields(self):
        user = self.process.new("User", counts=DEINITED | 2, name=small_string("Alice"))
        self.assertIn("Alice", text(self.core(), "object", hex(user)))

    def test_an_unowned_reference_to_an_nsobject_is_a_weak_variable_in_a_block(self):
        target = self.process.allocate(words(self.process.symbols["_OBJC_CLASS_$_NSObject"]))
        alive, gone = (
            self.process.node(owner=self.process.allocate(words(each)) | 1) for each in (target, 0)
        )
        self.assertEqual(self.fields(alive)["owner"]["value"], hex(target))
        self.assertIn("dangling", self.fields(gone)["owner"]["description"])


class Values(ShapesCase):
    def test_a_bridged_value_is_its_object(self):
        held = self.process.allocate(words(self.process.symbols["_OBJC_CLASS_$_NSObject"], 0, 0, 0))
        node = self.fields(self.process.node(children=held | BRIDGED, error=held))
        user = self.fields(self.process.new("User", name=words(5, held | BRIDGED)))
        for got in (node["children"], node["error"], user["name"]):
            self.assertEqual((got["value"], got["description"]), (hex(held), "NSObject"))

    def test_a_substring_outside_its_string(self):
        texts = self.process.new("Texts", slice=words(9 << 16, 12 << 16) + small_string("abc"))
        self.assertIn("outside its string", self.fields(texts)["slice"]["reason"])

    def test_a_dictionary_shows_the_pairs_in_its_used_buckets(self):
        held = self.process.node()
        (pair,) = self.fields(self.process.node(table=self.process.dictionary("b", held, 0)))["table"][
            "members"
        ]
        self.assertEqual((pair["members"][0]["description"], pair["members"][1]["value"]), ("b", hex(held)))

    def test_an_empty_collection_needs_no_type_for_its_items(self):
        got = self.fields(self.process.capturing(["SayxG"], words(self.process.empty_collection)))[""]
        self.assertEqual((got["count"], got["members"]), (0, []))

    def test_nil_is_zero_for_each_kind_of_reference(self):
        got = self.fields(self.process.node())
        self.assertEqual([got[name]["value"] for name in ("next", "parent", "owner")], ["0x0"] * 3)

    def test_a_field_of_an_unknown_type_shows_its_bytes_and_may_hold_anything(self):
        held = self.process.node()
        self.process.retype("Node", 0, self.process.mangling("Sim"))
        holder = self.process.node(next=held)
        self.assertEqual(self.fields(holder)["next"]["bytes"], words(held).hex())
        self.assertEqual([(by, ownership) for by, _, ownership in self.holders(held)], [(holder, "unknown")])
        self.assert_noted(self.ask("refs", hex(held)), "may or may not be stored")

    def test_a_long_array_shows_its_start(self):
        got = self.fields(self.process.node(children=self.process.array(*[self.process.node()] * 20)))[
            "children"
        ]
        self.assertEqual((got["count"], len(got["members"]), got["truncated"]), (20, 8, True))

    def test_a_collection_with_impossible_counts(self):
        array, table = self.process.array(0), self.process.dictionary("a", 0, 0)
        self.process.write(array + 16, 3)
        self.process.write(table + 16, words(3, 3))
        got = self.fields(self.process.node(children=array, table=table))
        self.assertIn("impossible count", got["children"]["reason"])
        self.assertIn("impossible count", got["table"]["members"][0]["reason"])

    def test_an_array_that_does_not_name_its_elements(self):
        got = self.fields(self.process.capturing(["Sa"], words(self.process.array(0))))[""]
        self.assertIn("elements of a type", got["members"][0]["reason"])

    def endless_list(self):
        box = self.process.allocate(words(0, FRESH, 0, 0))
        node = self.process.node(chain=box)
        self.process.write(box + 16, words(node, box))
        return node

    def test_a_case_that_is_too_deep_to_show_still_has_a_payload(self):
        self.assertIn("link(…", self.fields(self.endless_list())["chain"]["description"])

    def test_a_box_that_leads_back_to_itself_is_opened_once(self):
        node = self.endless_list()
        self.assertEqual(self.holders(node), [(node, "chain.link.0", "strong")])

    def test_a_context_that_captures_itself_is_shown_to_a_depth(self):
        context = self.process.capturing(["yyc"], bytes(16))
        self.process.write(context + 16, self.process.closure(context))
        self.assertIn("…", str(self.fields(context)))

    def test_a_record_of_thousands_of_parts_is_cut(self):
        row = self.process.mangling(self.process.struct_of(*[self.process.mangling("Sb")] * 2000))
        got = self.fields(self.process.capturing([row], bytes(2000)))[""]
        self.assertTrue(got["truncated"])
        self.assertLess(len(got["members"]), 2000)

    def test_a_closure_shows_how_it_holds_each_capture(self):
        process = self.process
        held, node = process.node(), process.declared("Node", "CMn")
        weak = process.capturing([process.mangling(node, "SgXw")], words(process.side_table(held, 1)))
        types = [process.mangling(node, suffix) for suffix in ("SgXwz_Xx", "Xo", "")]
        context = process.capturing(types, words(weak, held, held))
        got = self.fields(process.node(action=process.closure(context)))["action"]["members"]
        self.assertEqual(
            [(each.get("held_as"), each["value"]) for each in got],
            [("weak", hex(held)), ("unowned", hex(held)), (None, hex(held))],
        )

    def test_a_closure_that_captures_one_object_has_it_for_its_context(self):
        held = self.process.node()
        got = self.fields(self.process.node(action=self.process.closure(held)))["action"]
        self.assertEqual([each["value"] for each in got["members"]], [hex(held)])

    def test_an_attribute_stays_with_a_function_and_no_other_type(self):
        context = self.process.capturing(["yyYbc", "Sin"], words(0, 0, 5))
        got = self.ask("object", hex(context))["ivars"]
        self.assertEqual([each["type"] for each in got], ["@Sendable () -> ()", "Swift.Int"])

    def test_a_managed_buffer_may_hold_more_than_it_shows(self):
        process = self.process
        cls = process.buffer_class("ManagedBuffer", process.symbols["_$sSiN"], process.shape("Item", "CN"))
        self.assert_noted(self.ask("object", hex(process.allocate(words(cls, FRESH, 0, 0)))), "ManagedBuffer")


class Holders(ShapesCase):
    def test_a_value_is_named_by_its_number_key(self):
        process = self.process
        held = process.node()
        cls = process.buffer_class(
            "_DictionaryStorage", process.symbols["_$sSiN"], process.declared("Node", "CN")
        )
        table = process.allocate(bytes(72) + words(-7, held))
        process.write(table, words(cls, FRESH, 1, 1, 0, 0, table + 72, table + 80, 1))
        self.assertEqual(self.holders(held), [(table, "[-7]", "strong")])

    def test_a_number_beside_a_reference_hides_no_leak(self):
        lost = self.process.node()
        buffer = self.process.array(self.process.node(slot=words(lost, 0)))
        self.process.write(self.process.symbols["_$s8Scenario10keptCyclesSayyXlGvp"], buffer)
        self.assertIn(hex(lost), [each["address"] for each in self.ask("leaks", "--limit", "0")["leaks"]])

    def test_a_pointer_in_a_buffer_is_a_mere_word(self):
        process = self.process
        held, cls = process.node(), process.buffer_class("_ContiguousArrayStorage", process.symbols["_$sSVN"])
        process.write(process.number(cls + 32) - 2 + 8, struct.pack("<I", 48))  # In place of malloc's size.
        buffer = process.allocate(words(cls, FRESH, 1, 2, held))
        self.assertEqual(self.holders(held), [(buffer, "+32", "unknown")])

    def test_an_error_holds_its_value_and_what_nserror_does(self):
        process = self.process
        info, held = process.node(), process.node()
        ro = process.number(process.symbols["_OBJC_CLASS_$_NSError"] + 32)
        ivar = words(process.constant(words(32)), process.text("_userInfo"), process.text("@"), 8 << 32 | 3)
        process.write(ro + 48, process.constant(words(1 << 32 | 32) + ivar))
        process.write(ro + 8, struct.pack("<I", 40))
        cls, kind = process.symbols["_OBJC_CLASS_$___SwiftNativeNSError"], process.declared("Slot", "VN")
        got = self.ask("object", hex(process.allocate(words(cls, 0, 0, 0, info, kind, 0, 0, 0, 1, held))))
        self.assertEqual(
            [(each["name"], each["value"]) for each in got["contents"]],
            [("_userInfo", hex(info)), ("value.node", hex(held))],
        )

    def test_an_enum_that_is_no_case_may_hold_anything(self):
        process = self.process
        held = process.node()
        either = process.mangling(process.shape("Either", "OMn"), "y", process.declared("Node", "CMn"), "SbG")
        process.node(action=process.closure(process.capturing([either], words(held, 9))))
        got = self.ask("refs", hex(held))
        self.assertEqual([each["ownership"] for each in got["references"]], ["unknown"])
        self.assert_noted(got, "none of its cases")

    def test_a_list_of_over_a_million_boxes_is_not_walked_to_its_end(self):
        process, count = self.process, 2**20 + 1
        cls = process.buffer_class("_ContiguousArrayStorage", process.declared("Chain", "ON"))
        first, boxes = process.allocate(b""), array("Q", [0, FRESH, 0, 0]) * count
        boxes[3::4] = array("Q", range(first + 32, first + 32 * count + 1, 32))
        process.allocate(boxes.tobytes() + bytes(32))
        got = self.ask("object", hex(process.allocate(words(cls, FRESH, 1, 2, first))))
        self.assert_noted(got, "limit on boxes")

    def test_a_value_nested_past_the_limit_is_not_walked(self):
        process = self.process
        inner = process.mangling(process.declared("Node", "CMn"))
        for field in range(4):  # Each layout starts from the last, so none is too deep to make.
            for _ in range(35):
                inner = process.mangling(process.struct_of(inner))
            process.retype("Node", field, inner)
        held = process.node(children=0, table=0, keyed=0)
        process.node(children=0, table=held, keyed=held)
        self.assertEqual([ownership for _, _, ownership in self.holders(held)], ["strong", "unknown"])


class Blocks(ShapesCase):
    """A closure that is passed to Objective-C is wrapped in a block of 48 bytes with no layout."""

    def block(self, closure, size=48):
        self.process.add_root_class("__NSMallocBlock__")
        cls, descriptor = (
            self.process.symbols["_OBJC_CLASS_$___NSMallocBlock__"],
            self.process.constant(words(0, size)),
        )
        return self.ask("object", hex(self.process.allocate(words(cls, 0x43000002, 0, descriptor) + closure)))

    def test_its_captures_are_the_closures(self):
        held = self.process.node()
        got = self.block(self.process.closure(self.process.context(0, 3, held)))["contents"]
        self.assertEqual(
            [(each["name"], each["value"], each["ownership"]) for each in got],
            [("closure #1 in Ticker.start() → capture 2", hex(held), "strong")],
        )

    def test_a_block_that_only_looks_like_one_is_not_read(self):
        held, uncounted = self.process.node(), self.process.constant(bytes(16))
        for captures, size in (
            (self.process.closure(uncounted), 48),
            (self.process.closure(held), 56),
            (words(self.process.declared("Node", "CN"), held), 48),
        ):
            self.assert_noted(self.block(captures, size), "does not describe")

    def test_why_a_context_cannot_be_read_is_given(self):
        process = self.process
        closure = process.closure(process.capturing(["Sim"], bytes(8)))
        cls = process.buffer_class(
            "_ContiguousArrayStorage", process.constant(words(0x302, 0, process.symbols["_$sSiN"]))
        )
        got = self.ask("object", hex(process.allocate(words(cls, FRESH, 1, 2) + closure)))
        self.assert_noted(got, "may or may not be stored")


class Census(ShapesCase):
    def found(self, name):
        return [int(each["address"], 16) for each in self.ask("instances", name)["instances"]]

    def test_a_class_pointer_before_impossible_fields_is_no_instance(self):
        entity, _ = (self.process.new("Entity", dirty=flag) for flag in (b"\1", b"\2"))
        user, _ = (self.process.new("User", name=words(length, HEAP)) for length in (40, 1 << 44))
        self.assertEqual(self.found("Scenario.Entity"), [entity, user])

    def test_an_object_that_the_core_cuts_off_still_counts(self):
        self.process.allocate(bytes(-(len(self.process.memory[HEAP]) + 16) % 0x4000))
        user = self.process.allocate(words(self.process.declared("User", "CN"), FRESH))
        self.assertEqual(self.found("Scenario.User"), [user])
