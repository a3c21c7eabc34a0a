"""What a capture holds, what it leaves out, and that files of the first format still open."""

import struct
import tarfile
from pathlib import Path

from support.case import Case
from support.core import Core
from support.product import MAIN, ask, ask_all, dispatch_command, snapshot
from support.reports import all_recorded, recorded

S = snapshot(MAIN)
SON = int(S.objects["son"], 16)
SECRET = b"FREED AND SECRET"


class Capturing(Case):
    def capture(self, core, *options):
        saved = self.folder / "saved.core"
        self.assertNotIn("error", ask(core, "capture", saved, "--force", *options))
        return saved


class Privacy(Capturing):
    def test_freed_neighbours_are_left_out_and_read_as_unknown(self):
        core, freed = Core(S), bytes(16) + SECRET
        block = core.allocate(freed + core.read(SON, 16) + b"IN USE.." + bytes(8) + freed)
        core.set_registers(x19=block + 32)
        saved = self.capture(self.save(core))
        self.assertIn(b"IN USE..", saved.read_bytes())
        self.assertNotIn(SECRET, saved.read_bytes())
        kinds = [ask(saved, "object", hex(block + offset))["kind"] for offset in (0, 32, 64)]
        self.assertEqual(kinds, ["unknown", "instance", "unknown"])

    def test_a_stale_pointer_saves_only_the_start_of_a_freed_block(self):
        core = Core(S)
        following = core.allocate(bytes(16) + SECRET * 2)
        linked = core.allocate(struct.pack("<QQ", following, 0) + SECRET * 2)
        scribbled = core.allocate(b"\x55" * 16 + SECRET * 2)
        core.set_registers(x19=linked, x20=scribbled)
        saved = self.capture(self.save(core))
        self.assertNotIn(SECRET, saved.read_bytes())
        self.assertEqual(ask(saved, "object", hex(scribbled))["kind"], "freed")

    def test_a_dangling_ivar_saves_only_the_start_of_a_freed_block(self):
        core, node = Core(S), int(S.objects["cycle_a"], 16)
        core.write_word(node + 8, core.allocate(bytes(16) + SECRET * 2))
        core.set_registers(x19=node)
        saved = self.capture(self.save(core))
        self.assertNotIn(SECRET, saved.read_bytes())
        ivars = {ivar["name"]: ivar for ivar in ask(saved, "object", hex(node))["ivars"]}
        self.assertEqual(ivars["next"]["description"], "not an object")

    def test_a_free_list_cookie_is_still_seen_without_the_rest_of_its_page(self):
        core = Core(S)
        blocks = [core.allocate(bytes(96)) for _ in range(4)]
        for block in blocks:
            core.write(block, struct.pack("<QQ", block ^ 0x9E3779B97F4A7C10, 0) + SECRET * 3)
        core.set_registers(x19=blocks[1])
        saved = self.capture(self.save(core))
        self.assertNotIn(SECRET, saved.read_bytes())
        self.assertEqual(ask(saved, "object", hex(blocks[1]))["kind"], "freed")

    def test_explaining_a_crash_does_not_sweep_the_heap_in(self):
        core = Core(recorded("951.1-arm64e-macos-crash-freed-zeroed"))
        core.allocate(SECRET)
        self.assertNotIn(SECRET, self.capture(self.save(core)).read_bytes())

    def test_the_dead_part_of_a_stack_is_left_out(self):
        core = Core(S)
        core.write(int(S.truth["thread"]["sp"], 16) - 256, SECRET)
        self.assertNotIn(SECRET, self.capture(self.save(core)).read_bytes())


class Answers(Capturing):
    def test_each_crash_is_explained_as_in_its_core(self):
        for crash in all_recorded():
            with self.subTest(crash.name):
                got, want = (ask(core, "crash") for core in (self.capture(crash.core), crash.core))
                for field in ("cause", "confidence", "receiver", "selector", "candidates"):
                    self.assertEqual(got[field], want[field], field)

    def test_an_object_is_shown_as_in_the_process_or_is_unknown(self):
        commands = [["object", address] for address in S.objects.values()]
        answers = zip(ask_all(self.capture(S.core), commands), ask_all(S.core, commands), strict=True)
        known = [(got, want) for got, want in answers if got["kind"] != "unknown"]
        self.assertGreater(len(known), 50)
        for got, want in known:
            self.assertEqual(got, want)

    def test_a_saved_symbol_counts_only_inside_its_image(self):
        core, host = Core(S), S.objects["association_host"]
        zeros = core.allocate(bytes(32))
        saved = self.capture(S.core, "--heap")
        data = bytearray(saved.read_bytes())
        note = struct.unpack_from("<Q", data, data.index(b"objc-isa capture") + 16)[0]
        ranges, symbols = struct.unpack_from("<II", data, note + 8)
        entries = range(note + 20 + 16 * ranges, note + 20 + 16 * (ranges + symbols), 16)
        name = data.index(b"__ZN4objc19AssociationsManager", entries.stop) - entries.stop
        entry = next(at for at in entries if struct.unpack_from("<I", data, at)[0] == name)
        struct.pack_into("<Q", data, entry + 8, zeros)
        saved.write_bytes(data)
        self.assertNotEqual(ask(saved, "object", host)["associations"], [])

    def test_the_pools_that_a_stack_has_open_are_kept(self):
        got, want = (ask(core, "pools")["entries"] for core in (self.capture(S.core), S.core))
        self.assertTrue(want)
        self.assertEqual(got, want)


class FormatOne(Case):
    """Files that release 0.1.0 wrote, alone in a folder, against what the runtime itself answered."""

    def unpack(self, name):
        with tarfile.open(Path(__file__).parents[2] / "fixtures" / "captures-1.tar.xz") as archive:
            path = self.folder / f"{name}.core"
            path.write_bytes(archive.extractfile(path.name).read())
        return path

    def test_sends_symbols_and_unmapped_memory(self):
        for name, stray in (
            ("951.1-arm64_32-watchos", "invalid"),
            ("951.1-arm64e-ios-sharedcache-modified", "unknown"),
        ):
            s, path = snapshot(name), self.unpack(name)
            sends = [
                send
                for send in s.answerable("sends")
                if send["receiver_kind"] != "instance" or send["receiver"] == s.objects["son"]
            ]
            for send, got in zip(sends, ask_all(path, [dispatch_command(x) for x in sends]), strict=True):
                self.assert_predicts(send, got)
                if send["outcome"] == "method" and send["imp_symbol"] and "imp_source" not in send:
                    self.assertEqual(got["symbol"], send["imp_symbol"], send)
            self.assertEqual(ask(path, "object", "$arg1")["class"], "Son")
            self.assertEqual(ask(path, "object", "0x7ff00000")["kind"], stray)

    def test_a_crash_and_its_whole_heap(self):
        name = "951.1-arm64e-macos-crash-freed-freelist"
        crash, path = recorded(name), self.unpack(name)
        answer, truth = ask(path, "crash"), crash.truth["crash"]
        self.assertEqual(
            [answer["cause"], answer["receiver"], answer["selector"]],
            ["freed-object", truth["receiver"], truth["selector"]],
        )
        self.assertEqual(ask(path, "heap"), ask(crash.core, "heap"))
