"""What is stale or absent in malloc's records, and the fields by which a zone is known."""

import struct

from support.product import ask, ask_all
from support.zones import MEGABYTE, PAGE, ZoneCore, add_large_blocks, grow_magazine, objects, zone_of

from .test_malloc import address
from .test_malloc_records import (
    LARGE,
    MAC,
    NANO,
    NANO_FIELDS,
    NOWHERE,
    SPARE,
    TINY_RACK,
    RecordsCase,
    X,
    add_zone,
    chunk_record,
)

MAGAZINE_SIZE = 2560


def tiny_region(core):
    generation = core.word(TINY_RACK + 24)
    entries = memoryview(core.read(core.word(generation + 16), 8 * core.word(generation))).cast("Q")
    return next(region for region in entries if 0 < region < 1 << 47)


class Magazines(RecordsCase):
    def test_a_region_must_belong_to_a_magazine_that_holds_something(self):
        core = ZoneCore(NANO)
        region = tiny_region(core)
        magazine = core.word(TINY_RACK + 624) + MAGAZINE_SIZE * core.u32(region + 24)
        self.assert_estimates(NANO, [(magazine + 2160, "Q", 0, "belongs to no magazine")])

    def test_a_last_freed_pointer_that_starts_no_block_frees_none(self):
        core = ZoneCore(NANO)
        blocks = [b for b in NANO.malloc["blocks"] if 0 <= address(b) - tiny_region(core) < MEGABYTE]
        depot = core.word(TINY_RACK + 624) - MAGAZINE_SIZE
        core.write_word(depot + 8, min(map(address, blocks)) + 8)
        self.assert_exact(core)

    def test_a_build_may_have_no_ring_of_cached_blocks(self):
        # In its place are other fields, which are read as its depth and its two ends.
        for depth, oldest, newest in ((0, 0, 1), (16, 20, 0)):
            core = ZoneCore(NANO)
            core.put(LARGE + 1576, "I", depth)
            core.put(LARGE + 32, "2I", oldest, newest)
            core.put(LARGE + 40 + 24 * oldest, "2Q", NOWHERE, PAGE)
            self.assertEqual(ask(self.save(core), "object", NOWHERE)["allocation"]["state"], "not-heap")

    def test_a_region_that_does_not_add_up_gives_none_of_its_blocks(self):
        core = ZoneCore(NANO)
        region = tiny_region(core)
        core.put(region + 16, "I", core.u32(region + 16) + 16)
        elsewhere = [b for b in NANO.malloc["blocks"] if not 0 <= address(b) - region < MEGABYTE]
        self.assertEqual(self.assert_estimate(core, "does not add up")["blocks_at_least"], len(elsewhere))

    def test_a_block_in_use_may_start_where_a_longer_cached_one_did(self):
        core, start = ZoneCore(NANO), 0x500000000
        add_large_blocks(core, 1)
        core.put(LARGE + 40 + 24 * core.u32(LARGE + 32), "QQ", start, 2 * MEGABYTE)
        answers = ask_all(self.save(core), [["object", hex(start + MEGABYTE)], ["object", hex(start)]])
        self.assertEqual([answer["allocation"]["state"] for answer in answers], ["free", "in-use"])

    def test_a_table_of_regions_that_has_outgrown_its_rack_is_the_zones_own(self):
        core = ZoneCore(NANO)
        grow_magazine(core, 0, 0)
        table = core.word(core.word(TINY_RACK + 24) + 16)
        core.drop_segments(lambda start, _: start == address(NANO.truth["runtime"]["images"][-1]))
        answers = ask_all(self.save(core), [["object", hex(table)], ["object", hex(NOWHERE)]])
        self.assertEqual([answer["allocation"]["state"] for answer in answers], ["not-heap", "unknown"])


class Nano(RecordsCase):
    def test_a_zone_whose_fields_disagree_is_not_taken_for_nano(self):
        first = ZoneCore(NANO).word(NANO_FIELDS + 16)
        rows = [(NANO_FIELDS - 16, "Q", 8), (NANO_FIELDS + 24, "Q", first + PAGE)]
        self.assert_estimates(NANO, [(*row, "no kind that we know") for row in rows])

    def test_the_last_page_of_an_arena_may_be_in_use(self):
        core, region = ZoneCore(NANO), 0x500000000000
        zone, arena = bytearray(core.read(zone_of(NANO, "nanov2"), 32768)), bytearray(PAGE)
        struct.pack_into("<2Q", zone, 28704 - 24, 0, 0)
        struct.pack_into("<2Q", zone, 28704 + 16, region, region + 64 * MEGABYTE)
        struct.pack_into("<I", arena, PAGE - 4, 0x7FC)  # It is full, of 256-byte blocks.
        core.add_segment(SPARE, zone)
        core.add_segment(region, arena)
        add_zone(core, SPARE)
        self.assert_exact(core, PAGE // 256)


class Xzone(RecordsCase):
    def test_a_free_slice_may_still_name_its_last_owner(self):
        core, block = ZoneCore(X), address(objects(X, freed=False, malloc_size=1 << 20)[0])
        record = chunk_record(core, block)
        core.put(record + 32, "B", 9)  # It is now a guard, which is no chunk.
        self.assertNotEqual(core.read(record + 34, 2), b"\0\0")
        self.assert_exact(core, -1)

    def test_a_size_of_block_that_cannot_be(self):
        core = ZoneCore(X)
        index = core.read(chunk_record(core, address(objects(X, place="free-list")[0])) + 33, 1)[0]
        size = zone_of(X, "xzone") + 576 + 96 * index + 48
        self.assert_estimates(X, [(size, "Q", 0, "no size of block")])

    def test_a_threads_cache_may_still_name_a_chunk_that_it_has_given_up(self):
        core, zone = ZoneCore(X), zone_of(X, "xzone")
        cache = core.word(zone + 560)
        while cache:
            for index in range(core.read(zone + 212, 1)[0]):
                core.put(cache + 40 + 24 * index + 16, "H", 0xFFFF)
            cache = core.word(cache)
        self.assertEqual(self.assert_estimate(core, "passing to or from")["damage"], [])


class ListOfZones(RecordsCase):
    def test_a_listed_zone_that_is_not_mapped_is_damage(self):
        core = ZoneCore(MAC)
        add_zone(core, NOWHERE)
        self.assert_estimate(core, f"the malloc zone at {NOWHERE:#x} is in unmapped memory")

    def test_a_quarantine_withholds_nothing_of_the_zones_before_it(self):
        core = ZoneCore(MAC)
        wrapper = struct.pack("<200xQ16456xQ", zone_of(MAC, "xzone"), 1 << 40)
        core.add_segment(SPARE, wrapper.ljust(2 * PAGE, b"\0"))
        add_zone(core, SPARE)
        self.assert_exact(core)
