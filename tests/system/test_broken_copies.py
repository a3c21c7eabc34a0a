"""A copy that fails is not a process that is broken: files that change, and cores that lack a part."""

import json
import os
import shutil
import struct
import subprocess

from support.case import Case
from support.core import Core, segments
from support.product import CLI, MAIN, ask, ask_all, dispatch_command, expected_outcome, snapshot

S = snapshot(MAIN)
MODIFIED = snapshot("951.1-arm64e-ios-sharedcache-modified")
INTEL, OLD_INTEL = snapshot("951.1-x86_64-macos"), snapshot("680-x86_64-macos")


class ChangingFiles(Case):
    def converse(self, target, first, change, second):
        """The lines that `batch` gives for the second command, after the change."""
        words, pipe = [CLI, "batch", "--json", "-t", target], subprocess.PIPE
        with subprocess.Popen(words, stdin=pipe, stdout=pipe, text=True) as batch:
            print(first, file=batch.stdin, flush=True)
            self.assertNotIn("error", json.loads(batch.stdout.readline()))
            change()
            output, _ = batch.communicate(second + "\n", timeout=60)
        return batch.returncode, json.loads(output)

    def test_a_file_that_is_cut_or_overwritten_ends_the_batch(self):
        def overwrite(path):
            with open(path, "r+b") as file:
                file.write(INTEL.core.read_bytes())

        cases = [
            ("process.core", "process.core", lambda path: os.truncate(path, 0)),
            ("process.core", "process.core", overwrite),
            ("process.core", "Scenario", lambda path: os.truncate(path, 100)),
            ("Scenario", "Scenario", overwrite),
        ]
        for index, (target, changed, change) in enumerate(cases):
            folder = shutil.copytree(MODIFIED.folder, self.folder / str(index))
            path = folder / changed
            got = self.converse(folder / target, "class Son", lambda c=change, p=path: c(p), "classes")
            self.assertEqual(got, (2, {"error": f"{path} changed while it was being read; open it again"}))

    def test_a_core_that_only_loses_its_name_is_still_read(self):
        core, other = shutil.copy(S.core, self.folder / "a"), shutil.copy(INTEL.core, self.folder / "b")
        question = f"object {S.objects['son']}"
        status, got = self.converse(core, "info", lambda: os.replace(other, core), question)
        self.assertEqual((status, got["class"]), (0, "Son"))


def without_page(core, page, size):
    """Cuts the page out of its segment. What follows it takes the place of the first read-only segment."""
    found = list(segments(core.bytes))
    at, _, start, length, offset, _, _ = next(s for s in found if s[2] <= page < s[2] + s[3])
    spare = next(s[0] for s in found if not s[6] & 2)
    core.bytes[spare : spare + 72] = core.bytes[at : at + 72]
    after = page + size - start
    struct.pack_into("<4Q", core.bytes, at + 24, start, page - start, offset, page - start)
    struct.pack_into(
        "<4Q", core.bytes, spare + 24, start + after, length - after, offset + after, length - after
    )
    return core


class MissingParts(Case):
    def assert_right_or_unknown(self, s, path, *options):
        """Gives how many sends are unknown."""
        sends = s.answerable("sends")[::8]
        got = ask_all(path, [dispatch_command(send) for send in sends], *options)
        for send, answer in zip(sends, got, strict=True):
            self.assertIn(
                answer.get("outcome", "unknown"), ("unknown", expected_outcome(send)), (send, answer)
            )
            self.assertIn(answer.get("cache_hit"), (None, send["cache_hit"]), (send, answer))
        return sum(answer.get("outcome", "unknown") == "unknown" for answer in got)

    def test_a_missed_page_of_classes_is_not_taken_from_the_file(self):
        for s in (INTEL, OLD_INTEL):  # Chained fixups, and opcodes.
            with self.subTest(s.name):
                path = self.save(without_page(Core(s), s.address("Son") & ~0xFFF, 0x1000))
                self.assertIn("modified", ask(path, "info")["target"])
                self.assertGreater(self.assert_right_or_unknown(s, path, "--images", s.folder), 0)
                self.assertEqual(ask(path, "verify", "--images", s.folder)["problems"], [])

    def test_a_missed_page_of_the_shared_cache_is_not_taken_from_the_file(self):
        for lost, _, _ in [r for r in Core(MODIFIED).regions if 0x180000000 <= r[0] < 0x200000000]:
            core = Core(MODIFIED)
            core.drop_segments(lambda start, _, lost=lost: start == lost)
            path, images = self.save(core), ["--images", MODIFIED.folder]
            self.assertGreater(self.assert_right_or_unknown(MODIFIED, path, *images), 0)
            self.assert_noted(ask(path, "classes", *images), "lacks memory that the process wrote to")

    def test_a_truncated_core_is_right_or_unknown(self):
        for s in (INTEL, OLD_INTEL):
            whole, path = s.core.read_bytes(), self.folder / "cut.core"
            for length in (len(whole) // 5, len(whole) * 29 // 41, len(whole) - 0x1000):
                with self.subTest(s.name, length=length):
                    path.write_bytes(whole[:length])
                    self.assert_right_or_unknown(s, path, "--images", s.folder)
