"""Cores whose header, notes or lists of images are out of the ordinary, and captures of partial cores."""

import shutil
import struct

from support.binaries import tool
from support.case import Case
from support.core import Core, load_commands, segments
from support.libobjc import LC_SYMTAB
from support.llvm import llvm_tool
from support.product import MAIN, ask, ask_all, snapshot

S, WATCH = snapshot(MAIN), snapshot("951.1-arm64_32-watchos")
MODIFIED = snapshot("951.1-arm64e-ios-sharedcache-modified")
NOWHERE = "0x7ff00000"


def image_address(s, name):
    return next(int(i["address"], 16) for i in s.truth["runtime"]["images"] if i["path"].endswith("/" + name))


def with_field(s, at, *values):
    core = Core(s)
    struct.pack_into(f"<{len(values)}I", core.bytes, at, *values)
    return core


class Headers(Case):
    def test_what_cannot_be_read_is_refused(self):
        *_, (_, last) = load_commands(S.core.read_bytes())
        for phrase, core in (
            ("gcore conv", with_field(S, last, 0x142)),  # proto_LC_COREDATA
            ("CPU that has no Objective-C 2 runtime", with_field(S, 4, 18)),  # PowerPC
        ):
            self.assertIn(phrase, ask(self.save(core), "info")["error"])

    def test_past_a_damaged_command_nothing_is_called_unmapped(self):
        self.assertEqual(ask(S.core, "object", NOWHERE)["kind"], "invalid")
        count = struct.unpack_from("<I", S.core.read_bytes(), 16)[0]
        son, stray = ask_all(
            self.save(with_field(S, 16, count + 1)), [["object", S.objects["son"]], ["object", NOWHERE]]
        )
        self.assertEqual((son["class"], stray["kind"]), ("Son", "unknown"))
        self.assert_noted(son, "load commands are damaged")

    def test_zero_fill_is_believed_for_a_gigabyte(self):
        core = Core(S)
        at, _, start, size, *_ = max(segments(core.bytes), key=lambda segment: segment[2])
        struct.pack_into("<Q", core.bytes, at + 32, 1 << 40)
        near, far = ask_all(self.save(core), [["object", hex(start + size + gap)] for gap in (4096, 2 << 30)])
        self.assertEqual((near["kind"], far["kind"]), ("invalid", "unknown"))

    def test_a_32_bit_arm_has_classes_but_no_registers(self):
        core = with_field(WATCH, 4, 12, 12)  # armv7k, whose isa is arm64_32's.
        core.write(image_address(WATCH, "libobjc.A.dylib"), bytes(4))
        son, capture = ask_all(self.save(core), [["class", "Son"], ["capture", str(self.folder / "saved")]])
        self.assertEqual(son["address"], WATCH.classes["Son"]["address"])
        self.assertIn("cannot hold the threads", capture["error"])
        # A debugger has a pc for it, as this core does.
        core = Core(WATCH)
        core.write(image_address(WATCH, "libobjc.A.dylib") + 4, struct.pack("<2I", 12, 12))
        self.assertIn("no registers", ask(self.save(core), "dispatch")["error"])


class Images(Case):
    def test_an_image_whose_commands_run_out_of_memory_is_not_counted(self):
        core = Core(S)
        core.write(image_address(S, "libScenario.dylib") + 20, struct.pack("<I", 0xF0000))
        answer = ask(self.save(core), "summary")
        self.assertEqual(answer["class_count"], sum(c["image"] == "Scenario" for c in S.truth["classes"]))
        self.assert_noted(answer, "not counted")

    def test_dylds_list_ends_where_its_memory_does(self):
        s = snapshot("951.1-arm64e-ios-sharedcache-kernel")
        core, infos = Core(s), int(s.truth["shared_cache"]["dyld_all_image_infos"], 16)
        count = core.word(infos) >> 32
        array = core.spare - 24 * count
        core.write(array, core.read(core.word(infos + 8), 24 * count))
        core.write(infos + 4, struct.pack("<IQ", 0xFFFFFFFF, array))
        self.assertCountEqual(
            [image["path"] for image in ask(self.save(core), "info")["images"]],
            [image["path"] for image in s.truth["runtime"]["images"]],
        )

    def test_without_dyld_a_shared_cache_must_explain_every_image_with_one_slide(self):
        stack, kit = int(MODIFIED.truth["thread"]["sp"], 16), image_address(MODIFIED, "libScenarioKit.dylib")
        for moved, address in ((0, MODIFIED.truth["shared_cache"]["address"]), (0x4000, None)):
            core = Core(MODIFIED)
            core.drop_segments(lambda start, _: not 0 <= stack - start < 0x10000)
            core.bytes = core.bytes.replace(struct.pack("<Q", kit), struct.pack("<Q", kit + moved))
            found = ask(self.save(core), "info", "--images", MODIFIED.folder).get("shared_cache")
            self.assertEqual(found and found["address"], address)

    def test_files_of_another_build_are_counted(self):
        core, other = Core(S), snapshot("951.1-x86_64-macos").folder
        headers = [image_address(S, name) for name in ("Scenario", "libScenario.dylib")]
        core.drop_segments(lambda start, _: start in headers)
        self.assert_noted(ask(self.save(core), "classes", "--images", other), "2 files differ")

    def test_a_stripped_method_is_named_from_its_file_and_not_from_a_swizzled_list(self):
        s = snapshot("680-x86_64-macos")
        core, app = Core(s), image_address(s, "Scenario")
        table = next(at for kind, at in load_commands(core.read(app, 4096)) if kind == LC_SYMTAB)
        core.write(app + table + 12, bytes(4))
        tool(llvm_tool("llvm-strip"), s.folder / "Scenario", "-o", self.folder / "Scenario")
        swapped = next(m for m in s.classes["Swizzled"]["methods"] if m["selector"] == "first")
        answer = ask(self.save(core), "object", swapped["imp"])
        self.assertEqual((answer["symbol"], answer["symbol_origin"]), ("-[Swizzled second]", "method-list"))


class Captures(Case):
    def capture(self, core, name="saved.core"):
        self.assertNotIn("error", ask(core, "capture", self.folder / name))
        return self.folder / name

    def test_only_a_copy_of_a_whole_process_says_what_was_unmapped(self):
        cut = self.folder / "cut.core"
        cut.write_bytes(S.core.read_bytes()[:-4096])
        whole = self.capture(S.core, "whole.core")
        self.assertEqual(ask(whole, "object", NOWHERE)["kind"], "invalid")
        # The first lacks its images' headers too.
        for index, core in enumerate((shutil.copy(MODIFIED.core, self.folder), cut, whole)):
            self.assertEqual(ask(self.capture(core, f"{index}.core"), "object", NOWHERE)["kind"], "unknown")

    def test_its_header_names_the_cpu_as_the_cores_did(self):
        for s in (S, WATCH, snapshot("680-x86_64-macos"), snapshot("779.1-arm64-ios")):
            got, want = (path.read_bytes() for path in (self.capture(s.core, s.name), s.core))
            self.assertEqual(got[:11], want[:11], s.name)
            self.assertEqual(b"addrable bits" in got, s is S)

    def test_a_newer_format_still_has_its_memory(self):
        saved = self.capture(S.core)
        data = bytearray(saved.read_bytes())
        struct.pack_into(
            "<I", data, struct.unpack_from("<Q", data, data.index(b"objc-isa capture") + 16)[0], 99
        )
        saved.write_bytes(data)
        answer = ask(saved, "object", S.objects["son"])
        self.assertEqual(answer["class"], "Son")
        self.assert_noted(answer, "newer objc-isa")
