"""Foundation's objects. No snapshot has them, so a class is renamed and its instances are laid out as the
public class dumps, and the source of Core Foundation and libdispatch, have them."""

import struct

from support import libobjc
from support.case import Case
from support.core import Core
from support.heaps import NEXT, isa_of
from support.product import MAIN, ask, ask_all, snapshot

S = snapshot(MAIN)
NODE, KEY, STALE = (int(S.objects[label], 16) for label in ("weak_loop_tail", "root", "cycle_a"))
IN_AN_IMAGE = S.address("Son")


def words(*values):
    return struct.pack(f"<{len(values)}Q", *(value % (1 << 64) for value in values))


class Foundation(Case):
    def setUp(self):
        super().setUp()
        self.core = Core(S)

    def put(self, *values):
        return self.core.allocate(words(*values))

    def make(self, name, body, model="Leaf", ivars=()):
        """`ivars` rename the model's own, in order."""
        self.core.rename(model, name.encode())
        first = self.core.word(S.address(model, "ro") + 48) % (1 << 47) + 8
        for index, ivar in enumerate(ivars):
            self.core.write_word(first + 32 * index + 8, self.core.allocate(ivar.encode() + b"\0"))
        label = next(
            o["label"] for o in S.truth["objects"] if o["class"] == model and not o["has_sidetable_rc"]
        )
        isa = isa_of(S, label) & ~2
        return self.core.allocate(words(isa) + body)

    def string(self, text):
        return self.make("__NSCFString", words(0x78C) + bytes([len(text)]) + text + b"\0", model="Father")

    def call_the_library_foundation(self):
        self.core.bytes = self.core.bytes.replace(b"/libScenario.dylib\0", b"/123456/Foundation\0")

    def name_in_library(self, name, address):
        image = next(
            int(i["address"], 16) for i in ask(S.core, "info")["images"] if "libScenario" in i["path"]
        )
        longest = max(libobjc.symbol_entries(self.core, image), key=len)
        libobjc.replace_symbol(self.core, longest, name, address, image)

    def show(self, address):
        return ask(self.save(self.core), "object", address)

    def held(self, address):
        contents = self.show(address)["contents"]
        return contents and [(int(c["value"], 16), c["ownership"]) for c in contents]

    def test_each_collection_lists_its_items_and_closes_a_cycle(self):
        pair = self.put(KEY, NODE)
        slots = self.put(KEY, 0, NODE)
        for name, body in (
            ("NSConstantArray", words(2, pair)),
            ("__NSArrayI_Transfer", words(2, pair)),
            ("__NSFrozenArrayM", words(0, pair, 2 << 32, 2 << 32)),
            ("__NSOrderedSetI", words(1 << 58 | 2, KEY, NODE)),
            ("__NSSingleEntryDictionaryI", words(NODE, KEY)),
            ("NSConstantDictionary", words(0, 1, pair, pair + 8)),
            ("__NSFrozenDictionaryM", words(self.put(IN_AN_IMAGE, KEY, 0, 0, NODE, 0), (1 << 26 | 1) << 32)),
            ("__NSSetI", words(1 << 58 | 2, KEY, 0, NODE)),
            ("__NSSetM", words(0, slots, (1 << 26 | 2) << 32)),
            ("__NSFrozenSetM", words(self.put(KEY, IN_AN_IMAGE, NODE), (1 << 26 | 2) << 32)),
            ("__NSCFArray", words(1 << 32 | 4, 2, 0, 0, 0, KEY, NODE)),
            ("__NSCFArray", words(1 << 32 | 6, 2, 0, 0, self.put(1, 4, STALE, KEY, NODE, STALE))),
            ("CALayerArray", words(pair, 2, 0, 0, 1)),
        ):
            address = self.make(name, body)
            self.core.write_word(NODE + 8 * NEXT, address)
            self.assertEqual(self.held(address), [(KEY, "strong"), (NODE, "strong")], name)
            self.assertEqual(ask(self.save(self.core), "cycles", address)["count"], 1, name)

    def test_a_cf_hash_has_unknown_ownership_and_its_own_retain_count(self):
        header = words(3 << 32) + struct.pack("<HHIHB5xQ", 0, 4, 1, 1, 1, 0)
        address = self.make(
            "__NSCFDictionary", header + words(self.put(-1, NODE, 0), self.put(STALE, KEY, 0))
        )
        self.assertEqual(self.held(address), [(KEY, "unknown"), (NODE, "unknown")])
        self.assertEqual(self.show(address)["retain_count"], 3)

    def test_counts_that_disagree_with_the_slots_are_not_shown(self):
        for count in (1, 3):
            self.assertIsNone(self.held(self.make("__NSSetI", words(1 << 58 | count, KEY, 0, NODE))), count)

    def test_a_table_goes_by_its_own_ivars(self):
        body = words(3, 2, self.put(KEY, 0, NODE))
        address = self.make("NSConcreteHashTable", body, "Node", ["capacity", "count", "slice"])
        self.assertEqual(self.held(address), [(KEY, "unknown"), (NODE, "unknown")])
        self.assertIsNone(self.held(self.make("NSConcreteHashTable", body, "Node", ["other"])))

    def test_a_map_table_and_a_pointer_array_go_by_theirs(self):
        ivars = ["capacity", "a", "b", "c", "count", "d", "keys", "values"]
        body = words(3, 1, self.put(0, KEY, 0), self.put(0, NODE, 0))
        table = self.make("NSConcreteMapTable", body, "Person", ivars)
        self.assertEqual(self.held(table), [(KEY, "unknown"), (NODE, "unknown")])
        body = words(4, 3, self.put(KEY, 0, NODE, STALE))
        array = self.make("NSConcretePointerArray", body, "Node", ["capacity", "count", "slice"])
        self.assertEqual([value for value, _ in self.held(array)], [KEY, 0, NODE])

    def test_key_value_observers_are_found_through_foundations_table(self):
        def record(*values):
            return self.make("Record", words(*values), "Node", ["_observer", "_property", "_keyPath"])

        observed = self.make("NSKVONotifying_Leaf", words(0))
        self.assert_noted(self.show(observed), "Foundation's local symbols")
        observance = record(KEY, record(0, 0, self.string(b"title")), 0)
        observances = self.make("NSConstantArray", words(1, self.put(observance)), "Son")
        info = self.make("Info", words(0, 0, observances), "Person", [*"abcdef", "_observances"])
        table = self.make("__NSSingleEntryDictionaryI", words(info, ~observed), "Root")
        root = self.put(table)
        self.name_in_library("NSKeyValueObservationInfoPerObject", root)
        self.call_the_library_foundation()
        found = [(o["name"], int(o["value"], 16), o["ownership"]) for o in self.show(observed)["observers"]]
        self.assertEqual(found, [('"title"', KEY, "unretained")])
        self.assertEqual(self.show(self.make("NSKVONotifying_Leaf", words(0)))["observers"], [])
        self.core.write_word(root, IN_AN_IMAGE)
        self.assertIsNone(self.show(observed)["observers"])

    def root_and_find_leaks(self, address):
        slot = next(
            r["slot"] for r in ask(S.core, "refs", S.objects["son"])["references"] if r["kind"] == "global"
        )
        self.core.write_word(int(slot, 16), address)
        return {
            int(leak["address"], 16) for leak in ask(self.save(self.core), "leaks", "--limit", "0")["leaks"]
        }

    def test_a_stale_slot_hides_no_leak_but_a_layout_that_fails_invents_none(self):
        orphan = self.put(isa_of(S, "cycle_b"), 0, 0, 0)
        ring = self.put(KEY, orphan)
        array = self.make("__NSArrayM", words(0, ring, 2 << 32, 1 << 32))
        self.assertIn(orphan, self.root_and_find_leaks(array))
        self.core.write_word(array + 32, 9 << 32)
        self.assertNotIn(orphan, self.root_and_find_leaks(array))

    def test_a_timer_holds_its_target(self):
        code = int(S.imp("-[LibSwizzled first]"), 16)
        info = self.put(1, NODE, self.core.allocate(b"fire:\0"), 0)
        timer = self.make("__NSCFTimer", words(1 << 32, *[0] * 16, code, 0, info, code, 0, 0))
        self.assertEqual(self.held(timer), [(info, "unknown")])
        self.call_the_library_foundation()
        self.assertEqual(self.held(timer), [(NODE, "strong")])
        got = self.show(timer)
        self.assertEqual((got["description"], got["contents"][0]["name"]), ("sends fire:", "target"))

    def test_a_running_dispatch_source_keeps_its_handler(self):
        handler = self.put(isa_of(S, "cycle_b"), 0, 0, 0)
        record = self.put(1, 0, 0, 0, 0, self.put(0x110, 0, 0, 0, 1, handler), 0, 0)
        source = self.make("OS_dispatch_source", words(*[0] * 10, record))
        self.assertIsNone(self.held(source))
        self.core.write_word(record + 8, ~source % (1 << 64))
        self.assertEqual(self.held(source), [(handler, "strong")])
        self.assertLessEqual({source, handler}, self.root_and_find_leaks(0))
        self.core.write_word(record + 16, 1)
        self.assertFalse({source, handler} & self.root_and_find_leaks(0))

    def test_values_are_described(self):
        domain, link = self.string(b"NSCocoaErrorDomain"), self.string(b"file:///a")
        for name, body, description in (
            ("NSURL", words(0, 0, link, 0, 0, 0), "file:///a"),
            ("NSError", words(0, -4, domain, 0), "NSCocoaErrorDomain -4"),
            ("NSException", words(domain, link, 0, 0), "NSCocoaErrorDomain: file:///a"),
            ("NSConcreteData", words(3, self.core.allocate(b"abc")), "3 bytes <616263>"),
            ("__NSCFData", words(4, 2, 0, 0, 0) + b"hi", "2 bytes <6869>"),
            ("NSPathStore2", struct.pack("<I", 2 << 20) + "/a".encode("utf-16-le"), '"/a"'),
            ("__NSCFNumber", words(0x1682, -7), "(int) -7"),
        ):
            self.assertEqual(self.show(self.make(name, body))["description"], description, name)

    def test_a_notification_observer_holds_its_block_without_arc(self):
        flags = S.address("Node", "ro")
        self.core.write(flags, struct.pack("<I", self.core.word(flags) & 0xFFFFFD7F))
        observer = self.make("__NSObserver", words(KEY, NODE, 0), "Node", ["nc", "_block"])
        owners = {i["name"]: i.get("ownership") for i in self.show(observer)["ivars"]}
        self.assertEqual((owners["nc"], owners["_block"]), ("unretained", "strong"))

    def test_an_object_that_does_not_add_up_has_unknown_contents(self):
        code = int(S.imp("-[LibSwizzled first]"), 16)
        for name, body in (
            ("__NSCFTimer", words(1 << 32, *[0] * 16, code, 1, NODE, code, 0, 0)),
            ("__NSCFTimer", words(1 << 32, *[0] * 16, KEY, 0, NODE, code, 0, 0)),
            ("__NSCFArray", words(1 << 32 | 6, 2, 0, 0, self.put(1, 2, KEY, NODE))),
            ("__NSCFArray", words(1 << 32 | 7, 0, 0, 0, 0)),
            ("__NSSetI", words(1 << 58 | 1, IN_AN_IMAGE, S.address("Father"), 0)),
            ("__NSDictionaryI", words(1 << 58 | 1, KEY, NODE, NODE, IN_AN_IMAGE, 0, 0)),
            ("NSConstantArray", words(2, self.put(KEY, 0))),
            ("__NSCFSet", words(0) + struct.pack("<HHIHB5xQQ", 0, 0, 4, 0, 1, 0, self.put(KEY, 0, 0))),
            ("__NSCFNumber", words(0x1686, 1)),
            ("NSConcreteData", words(1 << 50, KEY)),
            ("NSURL", words(0, 0, KEY, 0, 0, 0)),
        ):
            got = self.show(self.make(name, body))
            self.assertEqual((got.get("contents"), got.get("description")), (None, None), name)
            self.assert_noted(got, "not laid out as expected")

    def test_half_of_a_layout_that_fails_holds_nothing_strongly(self):
        array = self.make("NSConstantArray", words(2, self.put(NODE, 0)))
        self.core.write_word(NODE + 8 * NEXT, array)
        self.assertEqual(ask(self.save(self.core), "cycles", array)["count"], 0)

    def test_a_cf_array_may_have_no_deque_yet(self):
        self.assertEqual(self.held(self.make("__NSCFArray", words(1 << 32 | 6, 0, 0, 0, 0))), [])

    def test_a_stale_half_of_a_pair_hides_no_leak(self):
        key, value = (self.put(isa_of(S, "cycle_b"), 0, 0, 0) for _ in range(2))
        slots = self.put(KEY, key, 0, NODE, 0, value)
        table = self.make("__NSDictionaryM", words(slots, (1 << 26 | 1) << 32))
        self.assertLessEqual({key, value}, self.root_and_find_leaks(table))

    def test_a_map_table_holds_a_key_whose_value_is_nil(self):
        key = self.put(isa_of(S, "cycle_b"), 0, 0, 0)
        ivars = ["capacity", "a", "b", "c", "count", "d", "keys", "values"]
        table = self.make(
            "NSConcreteMapTable", words(3, 1, self.put(0, key, 0), self.put(0, 0, 0)), "Person", ivars
        )
        self.assertNotIn(key, self.root_and_find_leaks(table))

    def test_a_dispatch_source_whose_handler_is_no_continuation(self):
        record = self.put(1, 0, 0, 0, 0, self.put(KEY, 0, 0, 0, 1, NODE), 0, 0)
        source = self.make("OS_dispatch_source", words(*[0] * 10, record))
        self.core.write_word(record + 8, ~source % (1 << 64))
        self.assertIsNone(self.held(source))

    def test_a_set_of_constants_tells_its_deleted_marker_by_name(self):
        marker = S.address("LibSwizzled") + 8
        self.name_in_library("__NSSetM_DeletedMarker", marker)
        address = self.make("__NSSetM", words(0, self.put(IN_AN_IMAGE, marker, 0), (1 << 26 | 1) << 32))
        self.assertEqual(self.held(address), [(IN_AN_IMAGE, "strong")])

    def test_an_older_table_says_how_it_holds_its_items(self):
        ivars = self.core.word(S.address("Node", "ro") + 48) % (1 << 47) + 8
        encoding = b'{NSSlice="items"^^v"usesStrong"B"usesWeak"B}\0'
        self.core.write(ivars + 2 * 32 + 16, words(self.core.allocate(encoding), 16 << 32 | 3))
        for flags, ownership in ((0, "unknown"), (1, "strong"), (0x100, "weak")):
            body = words(3, 1, self.put(0, KEY, 0), flags)
            table = self.make("NSConcreteHashTable", body, "Node", ["capacity", "count", "slice"])
            self.assertEqual(self.held(table), [(KEY, ownership)])

    def test_a_subclass_of_nserror_is_described_and_holds_its_ivars(self):
        self.core.rename("Root", b"NSError")
        error = self.make("AppError", words(0, 7, self.string(b"App")), "Node")
        self.core.write_word(error + 8 * NEXT, error)
        self.assertEqual(self.show(error)["description"], "App 7")
        self.assertEqual(ask(self.save(self.core), "cycles", error)["count"], 1)

    def test_core_foundations_count_is_not_read_where_a_type_keeps_its_own(self):
        for info, count in ((3 << 32, 3), (3 << 32 | 1 << 23, None), (0, None)):
            self.assertEqual(self.show(self.make("__NSCFType", words(info)))["retain_count"], count)
        self.assertEqual(self.show(self.make("__NSArray0", words(3 << 32)))["retain_count"], 1)

    def test_the_holder_of_a_weak_variable_is_named(self):
        shown, refs = ask_all(S.core, [["object", S.objects["cycle_a"]], ["refs", S.objects["cycle_a"]]])
        holder = next(r["holder"] for r in refs["references"] if r["ownership"] == "weak")
        self.assertEqual([v["name"] for v in shown["weak_variables"]], [f"observer of the Node at {holder}"])

    def test_a_bit_field_that_follows_an_unnamed_one_is_unknown(self):
        person = next(o for o in S.truth["objects"] if o["label"] == "person")
        self.assert_noted(self.show(person["address"]), "no unnamed one")
        # As if an unnamed field of two bits came first: two bits at the end are then set, and are no field's.
        self.core.bytes = self.core.bytes.replace(b"\0b12\0", b"\0b10\0")
        values = {i["name"]: i["value"] for i in self.show(person["address"])["ivars"] if "value" in i}
        self.assertIsNone(values["bitC"])
        self.assert_noted(self.show(person["address"]), "bit-fields are unknown")
