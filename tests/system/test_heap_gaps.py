"""What a census says of a heap that is damaged or partly saved, and whose weak variables lie in it."""

import struct

from support.case import Case
from support.core import Core, segments
from support.graphs import graph
from support.product import MAIN, ask, snapshot, text
from support.zones import NANO, XZONE, ZoneCore, objects, recorded

X, N = recorded(XZONE), recorded(NANO)
LIBSYSTEM = next(int(i["address"], 16) for i in X.truth["runtime"]["images"] if "libSystem" in i["path"])
LARGE = int(objects(X, freed=False, malloc_size=1 << 20)[0]["address"], 16)


def address(record):
    return int(record["address"], 16)


class Gaps(Case):
    def test_a_block_that_is_not_mapped_is_no_instance(self):
        core = ZoneCore(X)
        core.drop_segments(lambda start, _: start == LARGE)
        got = ask(self.save(core), "heap")
        self.assertEqual((got["basis"], got["count"]), ("allocator", ask(X.core, "heap")["count"] - 1))

    def test_a_block_that_the_file_has_lost_may_be_one(self):
        core = ZoneCore(X)
        command = core.segment_at(LARGE)[0]
        struct.pack_into("<Q", core.bytes, command + 40, 1 << 40)
        got = ask(self.save(core), "heap")
        self.assertEqual(got["basis"], "scan")
        self.assert_noted(got, "blocks are not in the target")
        self.assert_noted(got, f"{1 << 20} bytes")

    def test_a_block_in_use_that_starts_with_zero_is_not_called_freed(self):
        core = ZoneCore(X)
        core.write_word(LARGE, 0)
        got = ask(self.save(core), "object", LARGE)
        self.assertEqual((got["kind"], "freed" in got["reason"]), ("invalid", False))

    def test_a_core_of_modified_pages_may_lack_records(self):
        core = ZoneCore(X)
        for command, *_, saved, _ in segments(core.bytes):
            struct.pack_into("<Q", core.bytes, command + 32, saved)
        core.drop_segments(lambda start, _: start == LIBSYSTEM)
        got = ask(self.save(core), "heap")
        self.assertEqual(got["basis"], "scan")
        self.assert_noted(got, "may lack some of malloc's records")
        self.assert_noted(got, "classes may be missed")

    def test_only_the_first_damage_is_spelled_out(self):
        core = ZoneCore(X)
        for victim in objects(X, place="free-list")[:13]:
            core.write_word(address(victim), 0x4141)
        self.assert_noted(ask(self.save(core), "heap"), "3 more places")

    def test_instances_stay_in_order_around_a_damaged_chunk(self):
        core = ZoneCore(N)
        for victim in objects(N, place="nano-free-list")[::40]:
            core.write_word(address(victim) + 8, 0x7F1)
        listed = [
            address(each) for each in ask(self.save(core), "instances", "Root", "--limit", "0")["instances"]
        ]
        self.assertGreater(len(listed), 1000)
        self.assertEqual(listed, sorted(listed))

    def test_a_target_without_a_heap_says_so(self):
        core = Core(snapshot(MAIN))
        for command, *_ in segments(core.bytes):
            struct.pack_into("<2I", core.bytes, command + 56, 1, 1)  # Read-only.
        self.assert_noted(ask(self.save(core), "swizzles"), "no heap was found")


class Verdicts(Case):
    PARTIAL = "only part of the heap could be read"

    def verdict(self, core, *words):
        return text(core, *words).splitlines()[0]

    def cut(self, core, size):
        path = self.folder / "cut.core"
        path.write_bytes(core.read_bytes()[:size])
        return path

    def test_a_heap_that_cannot_be_read_gets_no_all_clear(self):
        whole = graph("arm64-ios-graph").core
        core = self.cut(whole, 300_000)
        for words in (["leaks"], ["cycles"], ["heap"], ["refs", "0x12345670"]):
            self.assertRegex(self.verdict(core, *words), "^Unknown: .*truncated")
            self.assertFalse(ask(core, *words)["complete"])
            self.assertTrue(ask(whole, *words)["complete"])
        self.assertRegex(self.verdict(whole, "heap", "--diff", core), "^Unknown: .*cut.core, .*truncated")

    def test_a_heap_that_is_read_in_part_says_so_first(self):
        lost_block, lost_classes = ZoneCore(X), ZoneCore(X)
        struct.pack_into("<Q", lost_block.bytes, lost_block.segment_at(LARGE)[0] + 40, 1 << 40)
        lost_classes.write_word(LIBSYSTEM, 0)
        for core in (lost_block, lost_classes):
            path = self.save(core)
            for words in (["leaks"], ["cycles"], ["heap"], ["instances", "Root"]):
                self.assertIn(self.PARTIAL, self.verdict(path, *words))

    def test_a_cut_that_spares_all_of_mallocs_blocks_costs_nothing(self):
        core = ZoneCore(X)
        stack = core.segment_at(int(X.truth["thread"]["sp"], 16))[0]
        struct.pack_into("<Q", core.bytes, stack + 40, 1 << 40)
        got = ask(self.save(core), "heap")
        self.assert_noted(got, "truncated")
        self.assertTrue(got["complete"])

    def test_what_holds_for_both_cores_is_said_once(self):
        core = snapshot(MAIN).core
        self.assertEqual(ask(core, "heap", "--diff", core)["notes"], ask(core, "heap")["notes"])


class WeakVariables(Case):
    def test_only_a_variable_in_a_block_in_use_has_a_holder(self):
        core, (target, holder) = ZoneCore(X), objects(X, freed=False, **{"class": "Size32"})[:2]
        cls = next(address(c) for c in X.truth["classes"] if c["name"] == "Size32")
        ro = core.word((core.word(cls + 32) & 0xF_FFFF_FFF8) + 8)
        spare, stack = LARGE + 64, int(X.truth["thread"]["sp"], 16)
        core.write(spare + 48, b"@\0")
        core.write_word(core.word(ro + 48) + 24, spare + 48)
        for start in (address(holder), stack):
            core.put(start, "3Q", int(holder["isa_word"], 16), 0, address(target))
        # objc-weak.h: an entry has its object and four variables, each negated. iOS has eight side tables.
        core.put(spare, "5q", -address(target), -address(holder) - 16, -stack - 16, 0, 0)
        tables = int(X.truth["runtime"]["libobjc"]["symbols"]["_ZN12_GLOBAL__N_113SideTablesMapE"], 16)
        for stripe in range(8):
            core.put(tables + 64 * stripe + 32, "4Q", spare, 1, 0, 0)
        core.write_word(address(target), int(target["isa_word"], 16) | 1 << 42)
        got = {
            v["slot"]: v["name"] for v in ask(self.save(core), "object", target["address"])["weak_variables"]
        }
        self.assertIn(f"body of the Size32 at {holder['address']}", got[hex(address(holder) + 16)])
        self.assertIsNone(got[hex(stack + 16)])
