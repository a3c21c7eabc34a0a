"""What `doctor` makes of allocators and tables that do not add up."""

import struct

from support.case import Case
from support.core import Core
from support.product import ask, snapshot
from support.zones import XZONE, ZoneCore, objects, recorded, zone_of

X, CACHED = recorded(XZONE), snapshot("951.1-arm64e-ios-sharedcache")


class Doctor(Case):
    def finding(self, core, subject):
        found = next(
            each for each in ask(self.save(core), "doctor")["evidence"] if each["subject"] == subject
        )
        return found["standing"], found["basis"]

    def test_one_broken_chunk_is_the_programs_bug(self):
        core = ZoneCore(X)
        core.write_word(int(objects(X, place="free-list")[0]["address"], 16) + 8, 0x7F1)
        standing, basis = self.finding(core, "malloc")
        self.assertEqual(standing, "confirmed")
        self.assertIn("the rest is scanned", basis)

    def test_a_zone_that_is_not_recognised_confirms_nothing(self):
        core, zone = ZoneCore(X), zone_of(X, "xzone")
        core.write_word(zone + 216, zone + 592)
        self.assertEqual(self.finding(core, "malloc")[0], "assumed")

    def test_a_thread_inside_malloc_makes_counts_estimates(self):
        core = ZoneCore(X)
        core.set_registers(pc=int(X.malloc["image"]["address"], 16) + 0x2000)
        self.assertIn("inside malloc", self.finding(core, "malloc")[1])

    def test_a_newer_runtimes_tables_with_another_hash_are_contradicted(self):
        core = Core(CACHED)
        core.set_version(1200)
        self.assertEqual(self.finding(core, "shared cache's tables")[0], "confirmed")
        for table in ("selector_table", "class_table", "protocol_table"):
            core.write(
                int(CACHED.truth["shared_cache"][table], 16) + 24, struct.pack("<Q", 12345)
            )  # The salt.
        self.assertEqual(self.finding(core, "shared cache's tables")[0], "contradicted")
