"""What new systems do and no snapshot does, imitated by patching: CPU subtypes, and real caches' files."""

import shutil
import struct

from support.case import Case
from support.core import Core
from support.product import MAIN, ask, snapshot

MODIFIED = snapshot("951.1-arm64e-ios-sharedcache-modified")
CACHE_FILES = sorted(MODIFIED.folder.glob("dyld_shared_cache_*"))
ARM64 = struct.pack("<II", 0xFEEDFACF, 0x100000C)
SUB_CACHE_TABLE, SUB_CACHE_ENTRY = 0x188, 56


class NewSystems(Case):
    def with_subtype(self, s, subtype, magic=b"dyld_v1  arm64e"):
        """A copy of the snapshot's folder in which every header has it."""
        folder = shutil.copytree(s.folder, self.folder / f"{s.name}-{subtype}")
        for path in folder.iterdir():
            contents = path.read_bytes().replace(b"dyld_v1  arm64e", magic)
            for old in (b"\0\0\0", b"\2\0\0"):
                contents = contents.replace(ARM64 + old, ARM64 + bytes([subtype, 0, 0]))
            path.write_bytes(contents)
        return folder

    def test_arm64e_x1_is_arm64e(self):
        for s in (snapshot(MAIN), MODIFIED):
            folder = self.with_subtype(s, 12, b"dyld_v1arm64ex1")
            self.assert_predicts_every_send(s, folder / "process.core")
            self.assertEqual(ask(folder / "process.core", "verify"), ask(s.core, "verify"))
            self.assertEqual(ask(folder / "process.core", "info"), ask(s.core, "info"))
        cache = folder / CACHE_FILES[0].name
        self.assertEqual(ask(cache, "class", "Father", "--arch", "arm64e.x1")["name"], "Father")

    def test_an_unknown_subtype_gets_the_self_test(self):
        for s, variant in ((snapshot(MAIN), "arm64e"), (snapshot("818.2-arm64-ios"), "arm64")):
            core = self.with_subtype(s, 19) / "process.core"
            self.assert_predicts_every_send(s, core)
            finding = next(each for each in ask(core, "info")["evidence"] if each["subject"] == "variant")
            self.assertEqual(finding["value"], variant)
            self.assertNotEqual(finding["standing"], "read")

    def test_the_table_of_sub_caches_may_lie_far_in(self):
        base = int(MODIFIED.truth["shared_cache"]["address"], 16)
        main = bytearray(CACHE_FILES[0].read_bytes())
        offset, count = struct.unpack_from("<II", main, SUB_CACHE_TABLE)
        table, far = main[offset : offset + count * SUB_CACHE_ENTRY], 300_000
        main[offset : offset + len(table)] = bytes(len(table))
        struct.pack_into("<I", main, SUB_CACHE_TABLE, far)

        def missing_files(core):
            return ask(self.save(core), "info", "--images", MODIFIED.folder / "Scenario")["missing_files"]

        # The process's own table names the files that are missing.
        core = Core(snapshot("951.1-arm64e-ios-sharedcache"))
        core.write(base, main[: offset + len(table)])
        core.write(base + far, table)
        core.drop_segments(lambda start, is_writable: not is_writable and not base <= start < base + far)
        self.assertIn(".05.dyldlinkedit file", " ".join(missing_files(core)))

        # The main file's leads to the others.
        core.write(base + far, bytes(len(table)))
        for path in CACHE_FILES[1:]:
            shutil.copy(path, self.folder)
        (self.folder / CACHE_FILES[0].name).write_bytes(main.ljust(far, b"\0") + table)
        self.assertEqual(ask(self.save(core), "class", "Father")["name"], "Father")

    def test_a_cache_is_found_where_xcode_keeps_it(self):
        core = shutil.copy(MODIFIED.core, self.folder)
        runtime = "Library/Developer/CoreSimulator/Profiles/Runtimes/iOS 27.0.simruntime/Contents/Resources"
        for number, root in enumerate(
            (
                "Library/Developer/Xcode/iOS DeviceSupport/iPhone17,1 26.2 (23B87)/arm64e/Symbols",
                f"{runtime}/RuntimeRoot",
                f"Library/Developer/CoreSimulator/Volumes/iOS_24A434/{runtime}/RuntimeRoot",
            )
        ):
            home = self.folder / str(number)
            caches = home / root / "System/Library/Caches/com.apple.dyld"
            caches.mkdir(parents=True)
            self.assertIn("error", ask(core, "class", "Quiet", env={"HOME": str(home)}))
            for path in CACHE_FILES:
                shutil.copy(path, caches)
            answer = ask(core, "class", "Quiet", env={"HOME": str(home)})
            self.assertEqual(answer.get("address"), MODIFIED.classes["Quiet"]["address"], root)
