"""Malloc's records in the states that no snapshot has: locked, overwritten, or laid out further afield.

The offsets are those of libmalloc's magazine_zone.h, nanov2_zone.h, xzone_malloc.h and pgm_malloc.c.
"""

import re
import struct

from support.case import Case
from support.core import Core
from support.libobjc import address_of
from support.product import ask, ask_all, snapshot
from support.zones import MEGABYTE, PAGE, XZONE, ZoneCore, add_large_blocks, objects, recorded, zone_of

from .test_malloc import address

X = recorded(XZONE)
MAC = recorded("arm64-macos-malloc-xzone-792-crash-freed-small")
GUARDED = recorded("arm64-ios-malloc-xzone-792-pgm-crash-freed-guarded")
NANO = recorded("x86_64-macos-malloc-nano-792-crash-reused-by-buffer")
QUARANTINED = recorded("x86_64-macos-malloc-magazine-792-quarantine-crash-freed-quarantined")
NOWHERE, SPARE = 0x7000000000, 0x7100000000
TINY_RACK = zone_of(NANO, "magazine") + 16512
LARGE = TINY_RACK + 3 * 768
NANO_FIELDS = zone_of(NANO, "nanov2") + 28704


def variable(s, name):
    return address(s.malloc["image"]["symbols"][name])


def add_zone(core, zone):
    count = core.u32(variable(core.snapshot, "malloc_num_zones"))
    core.write_word(core.word(variable(core.snapshot, "malloc_zones")) + 8 * count, zone)
    core.put(variable(core.snapshot, "malloc_num_zones"), "I", count + 1)


def chunk_record(core, block):
    entry = core.u32(core.word(zone_of(core.snapshot, "xzone") + 488) + 4 * (block >> 22))
    return ((entry & 0x7FFFFFFF) << 14) + 2104 + 48 * (block % (4 * MEGABYTE) // PAGE)


class RecordsCase(Case):
    def assert_exact(self, core, more_blocks=0):
        answer = ask(self.save(core), "heap")
        want = ["allocator", len(core.snapshot.malloc["blocks"]) + more_blocks, []]
        self.assertEqual([answer["basis"], answer["blocks"], answer["damage"]], want, answer["notes"])

    def assert_estimate(self, core, reason):
        answer = ask(self.save(core), "heap")
        self.assertEqual([answer["basis"], answer["blocks"]], ["scan", None], reason)
        self.assert_noted(answer, reason)
        return answer

    def assert_estimates(self, s, rows):
        for field, layout, value, reason in rows:
            with self.subTest(reason):
                core = ZoneCore(s)
                core.put(field, layout, value)
                self.assert_estimate(core, reason)


class Magazines(RecordsCase):
    def test_impossible_racks_and_tables(self):
        generation = ZoneCore(NANO).word(TINY_RACK + 24)
        regions = ZoneCore(NANO).word(generation + 16)
        self.assert_estimates(
            NANO,
            [
                (TINY_RACK + 2 * 768 + 4, "I", 7, "impossible header"),
                (generation, "Q", 1 << 61, "impossible header"),
                (regions, "Q", NOWHERE + PAGE, "impossible region"),
                (regions, "Q", 1 << 50, "impossible region"),
                (TINY_RACK + 608, "I", 0xFFFFFFFF, "too many magazines"),
                (LARGE, "I", 0x103, "locked"),
                (LARGE + 8, "I", 1 << 21, "impossibly large"),
            ],
        )

    def test_memory_that_is_listed_twice_is_not_counted_twice(self):
        core = ZoneCore(NANO)
        add_large_blocks(core, 2)
        table, (entries,) = core.added[0]
        second = struct.pack("<Q", 0x500000000 + MEGABYTE)
        core.added[0] = table, [entries.replace(second, struct.pack("<Q", 0x500000000 + PAGE))]
        answer = self.assert_estimate(core, "twice")
        self.assertEqual(answer["blocks_at_least"], len(NANO.malloc["blocks"]))

    def test_the_pages_of_a_cached_block_may_have_gone_to_a_new_one(self):
        core = ZoneCore(NANO)
        add_large_blocks(core, 1)
        core.put(LARGE + 40 + 24 * core.u32(LARGE + 32), "QQ", 0x500000000 - PAGE, MEGABYTE)
        self.assert_exact(core, 1)


class Nano(RecordsCase):
    def record_of(self, core, page):
        """Of a page of the first arena."""
        records = core.word(NANO_FIELDS + 16) + core.word(NANO_FIELDS - 24) * PAGE
        return records + 4 * ((page >> 6 | page << 6) & 0xFFF)

    def test_arenas_that_cannot_be_there(self):
        core = ZoneCore(NANO)
        core.write_word(NANO_FIELDS + 24, core.word(NANO_FIELDS + 16) + 576 * MEGABYTE)
        self.assert_estimate(core, "next region")
        core = ZoneCore(NANO)
        core.write(self.record_of(core, 0), bytes(PAGE))
        self.assert_estimate(core, "blank")

    def test_a_free_list_must_fit_its_count(self):
        core, block = ZoneCore(NANO), address(objects(NANO, place="nano-free-list")[0])
        size = ask(NANO.core, "object", block)["allocation"]["size"]
        page, capacity = block & -PAGE, PAGE // size
        core.write_word(page + 8, capacity)
        core.write_word(page + (capacity - 1) * size + 8, 0x7FB)
        # The first block and the last are listed, so none at the end can be unused.
        for count, reason in ((1, "longer than its count"), (3, "impossible count")):
            core.put(self.record_of(core, page // PAGE % 4096), "I", 1 | count - 1 << 11)
            self.assert_estimate(core, reason)

    def test_a_later_zone_may_lie_below_an_earlier_one(self):
        core, region = ZoneCore(NANO), 0x500000000000
        zone, records = bytearray(core.read(zone_of(NANO, "nanov2"), 32768)), bytearray(PAGE)
        struct.pack_into("<2Q", zone, 28704 - 24, 0, 0)
        struct.pack_into("<2Q", zone, 28704 + 16, region, region + 64 * MEGABYTE)
        struct.pack_into("<I", records, 4 * 64, 0x7FC)  # Page 1, of 16-byte blocks, is full.
        core.add_segment(SPARE, zone)
        core.add_segment(region, records, bytes(PAGE))
        add_zone(core, SPARE)
        self.assert_exact(core, PAGE // 16)

    def test_an_odd_address_in_a_free_block_is_not_read_as_text(self):
        core, block = ZoneCore(NANO), address(objects(NANO, place="small-free-list")[0])
        core.put(
            address_of(core, "objc_debug_taggedpointer_classes"),
            "16Q",
            *[address(NANO.truth["classes"][0])] * 16,
        )
        core.write(block + 64, b"stale words of text\0")
        answer = ask(self.save(core), "object", block + 65)
        self.assertEqual([answer["kind"], answer.get("what")], ["tagged", None])


class Xzone(RecordsCase):
    def test_impossible_fields_of_the_main_zone(self):
        core, zone = ZoneCore(MAC), zone_of(MAC, "xzone")
        groups = range(core.word(zone + 472), core.word(zone + 472) + 496 * core.read(zone + 413, 1)[0], 496)
        cached = next(filter(None, (core.word(group + 464) for group in groups)))
        self.assert_estimates(
            MAC,
            [
                (zone + 384, "Q", 4096, "no kind that we know"),
                (zone + 416, "Q", 1 << 50, "impossible early arena"),
                (core.word(zone + 416), "I", 0x103, "locked"),
                (zone + 488, "Q", NOWHERE, "table of segments"),
                (zone + 488, "Q", core.word(zone + 416) + 3 * MEGABYTE, "does not hold its table"),
                (zone + 496, "Q", 1 << 20, "too many tables"),
                (cached + 24, "Q", cached, "no end"),
            ],
        )

    def test_chunks_and_caches_that_do_not_add_up(self):
        core, zone = ZoneCore(X), zone_of(X, "xzone")
        held = chunk_record(core, address(objects(X, place="thread-cache")[0]))
        mapped = chunk_record(core, address(objects(X, place="bitmap")[0]))
        while core.u32(mapped + 32) & 15 != 5:  # Back to the chunk's first slice.
            mapped -= 48
        self.assert_estimates(
            X,
            [
                (held, "I", core.u32(held) + (1 << 11), "ends early"),
                (mapped + 4, "I", core.u32(mapped + 4) + 1, "does not bear out"),
                (zone + 560, "Q", NOWHERE, "cache for a thread"),
                (core.word(zone + 560), "Q", core.word(zone + 560), "no end"),
            ],
        )

    def test_a_zone_need_not_have_an_early_arena(self):
        core, field = ZoneCore(MAC), zone_of(MAC, "xzone") + 416
        early = [b for b in MAC.malloc["blocks"] if 0 <= address(b) - core.word(field) < 4 * MEGABYTE]
        core.write_word(field, 0)
        self.assert_exact(core, -len(early))

    def test_a_segment_beyond_the_first_64_gigabytes(self):
        core, body, table, record = ZoneCore(MAC), 3 << 36, SPARE, SPARE + 65536
        core.put(core.word(zone_of(MAC, "xzone") + 504) + 4 * 3, "I", table >> 16)
        head = struct.pack("<8x3I20xQ", 1, 256, 256, body).ljust(2104, b"\0")
        one_large_block = struct.pack("<32xBBH4xI4x", 7, 0, 1, 256)
        entries = struct.pack("<I", 1 << 31 | record >> 14).ljust(65536, b"\0")
        core.add_segment(table, entries, (head + one_large_block).ljust(PAGE, b"\0"))
        core.add_segment(body, bytes(PAGE))
        self.assert_exact(core, 1)
        block = ask(self.save(core), "object", body + 64)["allocation"]
        self.assertEqual([block["state"], block["start"], block["size"]], ["in-use", hex(body), 4 * MEGABYTE])


class Wrappers(RecordsCase):
    def test_impossible_slots_and_counts(self):
        slots = ZoneCore(GUARDED).word(zone_of(GUARDED, "pgm") + 280)
        # A slot has its state, and then its block's size and offset in the page.
        impossible = (3 | 16 << 32, 1, 1 | 64 << 32 | PAGE - 16 << 48)
        self.assert_estimates(GUARDED, [(slots, "Q", slot, "slot at") for slot in impossible])
        count = zone_of(QUARANTINED, "quarantine") + 16664
        self.assert_estimates(QUARANTINED, [(count, "Q", 1 << 40, "impossible count")])

    def test_the_pages_between_guarded_blocks_are_the_zones_own(self):
        page = ZoneCore(GUARDED).word(zone_of(GUARDED, "pgm") + 248)
        block = ask(GUARDED.core, "object", page + 2 * PAGE + 64)["allocation"]
        self.assertEqual([block["state"], block["start"]], ["free", hex(page + 2 * PAGE)])

    def test_records_that_list_too_much_hide_no_instance(self):
        core, zone, slots = ZoneCore(GUARDED), zone_of(GUARDED, "pgm"), 1 << 17
        core.put(zone + 208, "I", slots)
        core.put(zone + 248, "2Q", SPARE, SPARE + (2 * slots + 1) * PAGE)
        core.write_word(zone + 280, NOWHERE)
        listed = {each["address"] for each in ask(self.save(core), "instances", "Size1024")["instances"]}
        live = {o["address"] for o in objects(GUARDED, freed=False, **{"class": "Size1024"})}
        self.assertLessEqual(live, listed)
        self.assertTrue(live)


class ListOfZones(RecordsCase):
    def test_doctor_checks_the_chunks(self):
        core, block = ZoneCore(X), address(objects(X, place="free-list")[0])
        core.write_word(block + 8, 0x7F1)
        for path, broken in ((X.core, 0), (self.save(core), 1)):
            sound, checked = map(int, re.search(r"(\d+) of (\d+) chunks", str(ask(path, "doctor"))).groups())
            self.assertGreater(sound, 50)
            self.assertEqual(checked - sound, broken)

    def test_an_impossible_count(self):
        count = variable(NANO, "malloc_num_zones")
        self.assert_estimates(NANO, [(count, "I", value, "impossible count") for value in (0, 1 << 20)])

    def test_a_chain_of_zones_that_has_no_end(self):
        core, zones = ZoneCore(MAC), range(SPARE, SPARE + 4096 * 512, 512)
        # Each is a further xzone, whose main zone is the next.
        core.add_segment(SPARE, *(struct.pack("<216xQ16xQ264x", zone + 384, zone + 512) for zone in zones))
        add_zone(core, SPARE)
        self.assert_estimate(core, "no end")

    def test_a_core_of_the_modified_pages_may_lack_the_zone_of_an_address(self):
        core, images = ZoneCore(MAC), MAC.truth["runtime"]["images"]
        core.drop_segments(lambda start, _: start == address(images[-1]))
        commands = [["object", hex(NOWHERE)], ["object", hex(address(images[0]) + 64)]]
        for path, states in ((MAC.core, ["not-heap"] * 2), (self.save(core), ["unknown", "not-heap"])):
            self.assertEqual([answer["allocation"]["state"] for answer in ask_all(path, commands)], states)

    def test_a_32_bit_process_is_scanned(self):
        core = Core(snapshot("951.1-arm64_32-watchos"))
        core.bytes[:] = core.bytes.replace(b"libsystem_platform.dylib", b"libsystem_malloc.dylib\0\0")
        self.assert_noted(ask(self.save(core), "heap"), "32-bit")
