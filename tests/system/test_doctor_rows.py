"""Each row of `doctor` and `info`, against how the recorded runtimes were built and what they exported."""

import struct

from support.case import Case
from support.core import Core
from support.product import MAIN, ask, snapshot

CACHED = snapshot("951.1-arm64e-ios-sharedcache")
SUBJECTS = ("isa", "retain count", "tagged pointers", "class_rw_t", "cached IMPs", "constant caches")
# From objc-config.h and objc-runtime-new.h of each release: a word of each row, or None for no row.
LAYOUTS = {
    "680-x86_64-macos": ("packed", "+ 1", "LSB", "one piece", "plain", None),
    "779.1-arm64-ios": ("packed", "+ 1", "MSB, obfuscated", "one piece", "XOR", None),
    "818.2-arm64-ios": ("packed", "extra_rc", "split", "class_rw_ext_t", "XOR", "1"),
    "951.1-arm64_32-watchos": ("indexed", "extra_rc", "none", "class_rw_ext_t", "XOR", None),
    "951.1-x86_64-iossim": ("raw", None, "MSB", "class_rw_ext_t", "XOR", None),
    MAIN: ("packed", "extra_rc", "split", "class_rw_ext_t", "signed", None),
    CACHED.name: ("packed", "extra_rc", "split", "class_rw_ext_t", "signed", "3"),
}
ALWAYS_TESTED = {"class_rw_t", "cache count", "cached IMPs", "table of class names", "class tables"}
ALWAYS_TESTED |= {"method lists", "type encodings", "ivars", "dispatch", "class graph"}


def rows(core, *options, command="doctor"):
    return {row["subject"]: row for row in ask(core, command, *options)["evidence"]}


def having(found, standing):
    return {subject for subject, row in found.items() if row["standing"] == standing}


class SoundRuntimes(Case):
    def test_layouts_and_what_confirms_them(self):
        for name, values in LAYOUTS.items():
            with self.subTest(name):
                s, is_new = snapshot(name), float(name.split("-")[0]) > 800
                found = rows(s.core)
                for subject, value in zip(SUBJECTS, values, strict=True):
                    self.assertIn(value, found[subject]["value"]) if value else self.assertNotIn(
                        subject, found
                    )
                self.assertLessEqual(
                    ALWAYS_TESTED | {"side tables", "weak tables"}, having(found, "confirmed")
                )
                self.assertEqual(having(found, "contradicted"), set())
                self.assertEqual("swizzled small methods" in found, is_new)
                self.assertNotIn("subclass links", found)
                for subject in ("shared cache's tables", "constant dispatch"):
                    self.assertEqual(subject in having(found, "confirmed"), s is CACHED)
                    self.assertEqual(subject in found, s is CACHED)
                # The stand-in for libobjc has no symbol for it.
                self.assertIn("cannot be found", found["table of protocols"]["basis"])

    def test_what_libobjc_exports_is_read_and_agrees_with_our_tables(self):
        for name in LAYOUTS:
            with self.subTest(name):
                s = snapshot(name)
                read = rows(s.core, command="info")
                given = rows(s.core, "--variant", read["variant"]["value"], command="info")
                exports = {
                    "isa": "packed" in read["isa"]["value"] or "indexed" in read["isa"]["value"],
                    "tagged pointers": True,
                    "class bits": "objc_debug_class_rw_data_mask" in s.truth["runtime"]["debug"],
                }
                self.assertEqual({each: each in having(read, "read") for each in exports}, exports)
                self.assertEqual((having(given, "given"), having(given, "read")), ({"variant"}, {"layouts"}))
                self.assertEqual(
                    [given[each]["value"] for each in exports], [read[each]["value"] for each in exports]
                )

    def test_a_file_has_no_tables_to_test(self):
        found = rows(snapshot(MAIN).folder / "Scenario")
        self.assertIn("type encodings", having(found, "confirmed"))
        self.assertFalse({"side tables", "dispatch"} & found.keys())

    def test_what_each_kind_of_core_lacks(self):
        modified = snapshot("951.1-arm64e-ios-sharedcache-modified")
        stacks, stack = Core(modified), int(modified.truth["thread"]["sp"], 16)
        stacks.drop_segments(lambda start, _: not 0 <= stack - start < 0x10000)
        phrases = ("libobjc's header", "the heap", "unmodified", "swizzled small methods")
        for core, lacks in (
            (CACHED.core, []),
            (modified.core, ["unmodified"]),
            (Core(CACHED).save(self.folder / "alone.core"), ["swizzled small methods"]),
            (self.save(stacks), ["libobjc's header", "the heap"]),
        ):
            found = " ".join(ask(core, "info")["lacks"])
            self.assertEqual([p for p in phrases[: 3 if "the heap" in lacks else 4] if p in found], lacks)

    def test_dyld_says_that_a_process_is_translated(self):
        """dyld_all_image_infos has aotInfoCount at 324, from version 17."""
        infos = int(CACHED.truth["shared_cache"]["dyld_all_image_infos"], 16)
        for version, count, is_translated in ((17, 0, False), (17, 1, True), (16, 1, False)):
            core = Core(CACHED)
            core.write(infos, struct.pack("<I", version))
            core.write(infos + 324, struct.pack("<I", count))
            self.assertEqual(ask(self.save(core), "info")["rosetta"], is_translated)
