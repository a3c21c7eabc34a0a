"""What is particular to arm64_32: the table behind an indexed isa, and variables of four bytes."""

from support.case import Case
from support.core import Core
from support.product import ask, snapshot

S = snapshot("951.1-arm64_32-watchos")
DEBUG = S.truth["runtime"]["debug"]
FATHER = S.objects["father"]


class WatchRuntime(Case):
    def test_an_index_must_be_in_the_table(self):
        mask = int(DEBUG["objc_debug_indexed_isa_index_mask"], 16)
        core, count = Core(S), int(DEBUG["objc_indexed_classes_count"], 16)
        core.write_word(int(FATHER, 16), core.word(int(FATHER, 16)) & ~mask | count << 2)
        got = ask(self.save(core), "object", FATHER)
        self.assertEqual(got["kind"], "invalid")
        self.assertIn("has no class at that index", got["reason"])

    def test_a_table_without_its_count_is_not_used(self):
        core = Core(S)
        core.bytes = core.bytes.replace(b"_count\0", b"_other\0")
        got = ask(self.save(core), "object", FATHER)
        self.assertEqual(got["kind"], "unknown")
        self.assertIn("objc_indexed_classes cannot be found", got["reason"])

    def test_a_variable_ends_after_four_bytes(self):
        core, mask = Core(S), DEBUG["objc_debug_class_rw_data_mask"]
        stored = int(mask, 16).to_bytes(4, "little")
        start = int(S.truth["runtime"]["libobjc"]["end"], 16)
        start, size, _ = next(region for region in core.regions if region[0] + region[1] > start)
        core.write(start, core.read(start, size).replace(stored + bytes(4), stored + b"next"))
        found = {each["subject"]: each for each in ask(self.save(core), "info")["evidence"]}["class bits"]
        self.assertEqual((found["value"], found["standing"]), (f"data mask {mask}", "read"))

    def test_a_threads_own_data_is_not_read(self):
        self.assertIn("not read in a 32-bit process", ask(S.core, "threads")["threads"][0]["reason"])
