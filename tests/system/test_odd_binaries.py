"""Files that only look like binaries, and binaries and shared caches with one field out of place."""

import shutil
import struct

from support.binaries import SOURCES, build, clang, link, tool, universal
from support.case import Case
from support.core import LC_IGNORED, load_commands, segments
from support.llvm import llvm_tool
from support.product import ask, ask_all, snapshot

MADE = build("arm64", "chained")
CACHED = snapshot("951.1-arm64e-ios-sharedcache-modified")
LC_DYLD_INFO_ONLY, LC_DYLD_CHAINED_FIXUPS, MH_DYLIB_IN_CACHE = 0x80000022, 0x80000034, 1 << 31


def patched(data, at, layout, *values):
    data = bytearray(data)
    struct.pack_into(layout, data, at, *values)
    return data


def fixups_command(image):
    return next(at for kind, at in load_commands(image) if kind == LC_DYLD_CHAINED_FIXUPS)


class OddBinaries(Case):
    def write(self, data):
        (self.folder / "file").write_bytes(data)
        return self.folder / "file"

    def library(self, source):
        clang("arm64", "-c", source, "-o", self.folder / "file.o")
        return link("arm64", "chained", self.folder / "file", "-dylib", self.folder / "file.o", MADE.libobjc)

    def test_each_is_refused_for_what_it_is(self):
        app, library = MADE.executable.read_bytes(), MADE.library.read_bytes()
        text, data = (at for at, name, *_ in segments(app) if name in ("__TEXT", "__DATA_CONST"))
        # __TEXT loses its sections, and the command after it its size.
        damaged = patched(patched(app, text + 64, "<I", 0), data + 4, "<I", 0)
        for phrase, contents in (
            ("an ELF file", b"\x7fELF\2\1\1" + bytes(57)),
            ("a text stub", b"--- !tapi-tbd\ntbd-version: 4\ninstall-name: '/usr/lib/libobjc.A.dylib'\n"),
            ("for PowerPC", struct.pack(">7I", 0xFEEDFACE, 18, 0, 2, 0, 0, 0)),
            ("may be truncated", universal(MADE.library)[:4096]),
            ("extracted from a shared cache", patched(library, 24, "<I", MH_DYLIB_IN_CACHE)),
            ("damaged load commands, and no Objective-C", damaged),
            ("no __TEXT segment", patched(app, text + 8, "6s", b"__NEXT")),
            ("ends inside its load commands", app[:200]),
            ("neither fixup opcodes nor chained", patched(app, fixups_command(app), "<I", LC_IGNORED)),
        ):
            self.assertIn(phrase, ask(self.write(contents), "classes")["error"])

    def test_pointers_of_an_unknown_format_are_unreadable_and_no_fault_of_the_classes(self):
        image = bytearray(MADE.library.read_bytes())
        fixups = struct.unpack_from("<I", image, fixups_command(image) + 8)[0]
        starts = fixups + struct.unpack_from("<I", image, fixups + 4)[0]
        data = [name for _, name, *_ in segments(image)].index("__DATA")
        offset = struct.unpack_from("<I", image, starts + 4 + 4 * data)[0]
        answer = ask(self.write(patched(image, starts + offset + 6, "<H", 99)), "verify")
        self.assertEqual((answer["problems"], answer["incomplete"]), ([], 2))

    def test_what_is_left_is_read_with_a_warning(self):
        whole = MADE.library.read_bytes()
        *_, (_, last) = load_commands(whole)
        for contents, phrase in ((whole[:-8], "truncated"), (patched(whole, last + 4, "<I", 0), "damaged")):
            answer = ask(self.write(contents), "class", "Animal")
            self.assertEqual(answer["name"], "Animal")
            self.assert_noted(answer, phrase)
        self.assertEqual(ask(self.write(whole), "class", "Twin", "--images", MADE.libobjc)["notes"], [])

    def test_data_whose_fixups_are_lost_is_not_read_as_it_stands(self):
        opcodes = build("arm64", "opcodes").library.read_bytes()
        info = next(at for kind, at in load_commands(opcodes) if kind == LC_DYLD_INFO_ONLY)
        chained = MADE.library.read_bytes()
        for contents in (
            patched(opcodes, info + 8, "<I", 1 << 30),
            patched(opcodes, info + 16, "<I", 0),  # The magic is no bind opcode.
            patched(chained, fixups_command(chained) + 8, "<I", 1 << 30),
        ):
            answer = ask(self.write(contents), "classes")
            self.assertEqual(answer["classes"], [])
            self.assert_noted(answer, "cut off or damaged")

    def test_zero_fill_reads_as_zeros(self):
        (self.folder / "file.m").write_text(f'#import "{SOURCES}/Zoo.m"\nchar zeros[1 << 17];')
        library = self.library(self.folder / "file.m")
        rows = map(str.split, tool(llvm_tool("llvm-nm"), "--defined-only", library).splitlines())
        zeros = next(int(row[0], 16) for row in rows if row[2] == "_zeros")
        answer = ask(library, "object", hex((zeros + 100_000) & -16))
        self.assertIn("first word is zero", answer["reason"])

    def test_a_superclass_that_is_bound_to_a_metaclass(self):
        source = clang("arm64", "-S", SOURCES / "Zoo.m", "-o", "-")
        (self.folder / "file.s").write_text(source.replace("_CLASS_$_NSObject", "_METACLASS_$_NSObject"))
        problems = ask(self.library(self.folder / "file.s"), "verify")["problems"]
        self.assertEqual(
            [(each["name"], each["rule"]) for each in problems],
            [("Animal", "superclass-is-class"), ("Twin", "superclass-is-class")],
        )

    def test_what_only_a_running_runtime_has_is_not_claimed_or_missed(self):
        root, protocol = ask_all(MADE.app, [["dispatch", "+[Loner initialize]"], ["protocol", "Absent"]])
        # realizeClass adds an empty +initialize to every root metaclass.
        self.assertEqual(root["outcome"], "unknown")
        self.assertIn("+initialize", root["reason"])
        self.assertNotIn("run time", protocol["error"])


class OddCaches(Case):
    def setUp(self):
        super().setUp()
        self.files = shutil.copytree(CACHED.folder, self.folder / "files")
        self.cache = self.files / "dyld_shared_cache_arm64e"

    def test_another_cpu_is_refused(self):
        self.assertIn("for arm64e, not x86_64", ask(self.cache, "classes", "--arch", "x86_64")["error"])

    def test_a_missing_part_is_named(self):
        (self.files / "dyld_shared_cache_arm64e.05.dyldlinkedit").unlink()
        self.assert_noted(ask(self.cache, "summary"), ".05.dyldlinkedit file")

    def test_a_page_that_cannot_be_slid_is_unknown(self):
        """dyld_cache_mapping_and_slide_info, then dyld_cache_slide_info5's version and count of pages."""
        father = CACHED.address("Father") - int(CACHED.truth["shared_cache"]["slide"], 16)
        for path in self.files.glob("dyld_shared_cache_arm64e.0*"):
            whole = path.read_bytes()
            first, count = struct.unpack_from("<2I", whole, 0x138)
            for start, size, _, info in struct.iter_unpack("<4Q24x", whole[first : first + 56 * count]):
                if start <= father < start + size:
                    found = path, whole, info
        path, whole, info = found
        self.assertEqual(ask(self.cache, "object", hex(father))["kind"], "class")
        for field, value in ((info, 9), (info + 8, 0)):
            path.write_bytes(patched(whole, field, "<I", value))
            answer = ask(self.cache, "object", hex(father))
            self.assertEqual(answer["kind"], "unknown")
            self.assertIn(f"at {father:#x}", answer["reason"])

    def test_a_cache_without_a_uuid_stands_for_no_process(self):
        identity = bytes.fromhex(CACHED.truth["shared_cache"]["uuid"].replace("-", ""))
        for path in (self.cache, self.files / "process.core"):
            path.write_bytes(path.read_bytes().replace(identity, bytes(16)))
        self.assertIn("error", ask(self.files / "process.core", "class", "Quiet"))
