"""What shipped libobjc does and no published source does, imitated by patching a snapshot."""

import struct

from support import libobjc
from support.case import Case
from support.core import Core
from support.product import MAIN, ask, ask_all, snapshot

S = snapshot(MAIN)
WORD, POINTER = (1 << 64) - 1, (1 << 47) - 1
LIVE = [
    each
    for each in S.truth["objects"]
    if each.get("nonpointer") and not each.get("needs_libobjc") and not each["freed"]
]
TABLES = ("side tables", "weak tables", "associations", "swizzled small methods", "pool pages")


def ptr_hash(key):
    key = (key ^ key >> 4) * 0x8A970BE7488FDA55 & WORD
    return (key ^ int.from_bytes(key.to_bytes(8, "little"), "big")) & 0xFFFFFFFF


def standings(path):
    return {each["subject"]: each["standing"] for each in ask(path, "doctor")["evidence"]}


class ShippedRuntimes(Case):
    def setUp(self):
        super().setUp()
        self.core = Core(S)
        self.owners = libobjc.symbol(self.core, libobjc.ASSOCIATIONS)

    def rebuild(self, table, size, change, is_weak=False):
        """Hashes a DenseMap or a weak table again, with `change(key, value)` in place of each entry."""
        first = self.core.word(table) & POINTER
        slots = (self.core.word(table + 16) & 0xFFFFFFFF) + is_weak if first else 0
        placed = {}
        for at in range(first, first + slots * size, size):
            if self.core.word(at) > 2:
                key, value = change(-self.core.word(at) & WORD, self.core.read(at + 8, size - 8))
                probes = (
                    (ptr_hash(key) + (n if is_weak else n * (n + 1) // 2)) % slots for n in range(slots)
                )
                placed[next(s for s in probes if s not in placed)] = struct.pack("<Q", -key & WORD) + value
        if placed:
            empty = struct.pack("<Q", not is_weak).ljust(len(next(iter(placed.values()))), b"\0")
            buckets = b"".join(placed.get(slot, empty) for slot in range(slots))
            if len(empty) != size:
                first = self.core.allocate(buckets)
                self.core.write_word(table, first)
            self.core.write(first, buckets)
            if is_weak:
                self.core.write_word(table + 24, len(placed))

    def assert_tables_read(self, *fields):
        answers = ask_all(self.save(self.core), [["object", each["address"]] for each in LIVE])
        for want, got in zip(LIVE, answers, strict=True):
            values = [each["value"] for each in got["associations"]]
            self.assertEqual(values, [each["value"] for each in want["associations"]])
            for field in fields:
                self.assertEqual(got[field], want[field], want["label"])

    def test_keys_with_memory_tags(self):
        def tag(key, value):
            return key | (1 + (key >> 4) % 15) << 56, value

        self.rebuild(self.owners, 32, tag)
        stripes = libobjc.symbol(self.core, libobjc.SIDE_TABLES)
        for stripe in range(stripes, stripes + 64 * 64, 64):
            self.rebuild(stripe + 8, 16, tag)
            self.rebuild(stripe + 32, 40, tag, is_weak=True)
        self.assert_tables_read("retain_count", "weak_referrers")

    def test_associations_in_small_maps(self):
        def shrink(key, value):
            buckets, count, tombstones, slots = struct.unpack("<Q3I4x", value)
            if count != 1:
                return key, struct.pack("<IIQI12x", count << 1, tombstones, buckets, slots)
            entries = (self.core.read((buckets & POINTER) + 24 * slot, 24) for slot in range(slots))
            return key, struct.pack("<II", 3, 0) + next(entry for entry in entries if entry[7] != 0xFF)

        self.rebuild(self.owners, 32, shrink)
        self.core.set_version(973)
        self.assert_tables_read("retain_count", "weak_referrers")
        found = standings(self.save(self.core))
        self.assertEqual([found[table] for table in TABLES], ["confirmed"] * len(TABLES))

    def test_a_table_in_another_layout_is_unknown(self):
        self.core.set_version(973)
        stripes = libobjc.symbol(self.core, libobjc.SIDE_TABLES)
        self.core.write(stripes, self.core.read(stripes + 64, 63 * 64))
        path = self.save(self.core)
        for label, field in (
            ("person", "associations"),
            ("father", "weak_referrers"),
            ("retained_300", "retain_count"),
        ):
            answer = ask(path, "object", S.objects[label])
            self.assertIsNone(answer[field])
            self.assert_noted(answer, "does not add up")
        found = standings(path)
        self.assertEqual([found[table] for table in TABLES[:3]], ["contradicted"] * 3)

    def test_every_table_passes_where_only_the_number_is_new(self):
        for name in (MAIN, "951.1-arm64e-ios-sharedcache", "951.1-x86_64-macos"):
            core = Core(snapshot(name))
            core.set_version(952)
            self.assertNotIn("contradicted", standings(self.save(core)).values())

    def test_subclass_links_in_metaclasses(self):
        self.core.set_version(973)
        self.assert_noted(ask(self.save(self.core), "classes"), "no subclass links")
        hidden = self.core.allocate(self.core.read(S.address("DynamicSon"), 40))
        self.core.write_word((self.core.word(S.address("Son", "metaclass") + 32) & POINTER - 7) + 16, hidden)
        self.assertIn(
            hex(hidden), [each["address"] for each in ask(self.save(self.core), "classes")["classes"]]
        )

    def test_a_pool_entrys_count_is_split_around_its_tag(self):
        entry = next(each for each in ask(S.core, "pools")["entries"] if each["count"] == 3)
        mask = libobjc.address_of(self.core, "objc_debug_autoreleasepoolpage_ptr_mask")
        self.core.write_word(mask, 0x0F00FFFFFFFFFFFF)
        self.core.write_word(int(entry["slot"], 16), 0x2701 << 48 | int(entry["object"], 16))
        entries = ask(self.save(self.core), "pools")["entries"]
        self.assertEqual([each["count"] for each in entries if each["object"] == entry["object"]], [0x12 + 1])

    def test_an_indirect_tagged_string(self):
        recorded = next(each for each in S.truth["tagged"] if each["class"] == "TaggedString")
        word = int(recorded.get("pointer") or recorded["word"], 16)
        payload = int(ask(S.core, "object", hex(word))["payload"])
        self.core.rename("TaggedString", b"NSIndirectTaggedPointerString")
        text = self.core.allocate(b"far too long to be held in a pointer\0")
        for length, value in ((36, "far too long to be held in a pointer"), (35, None)):
            pointer = word ^ (payload ^ (length << 47 | text)) << 3
            self.assertEqual(ask(self.save(self.core), "object", hex(pointer))["value"], value)
