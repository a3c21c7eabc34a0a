"""Real faults, saved again as minidumps."""

import json
import random
import shutil
import struct

from support.case import Case
from support.minidumps import minidump
from support.product import ask, run
from support.reports import all_recorded, recorded

FREED = recorded("951.1-arm64e-macos-crash-freed-scribbled")


class Minidumps(Case):
    def write(self, data):
        (self.folder / "crash.dmp").write_bytes(data)
        return self.folder / "crash.dmp"

    def explain(self, snapshot=FREED, **options):
        return ask(self.write(minidump(snapshot, **options)), "crash")

    def test_all_memory_gives_the_answer_of_the_core(self):
        for index, snapshot in enumerate(all_recorded()):
            if snapshot.truth["crash"]["signal"] == "SIGSEGV" and "arm64_32" not in snapshot.name:
                got, want = (
                    self.explain(snapshot, whole=True, breakpad=index % 2),
                    ask(snapshot.core, "crash"),
                )
                for field in ("cause", "receiver", "selector", "candidates"):
                    self.assertEqual(got[field], want[field], snapshot.name)
                self.assertEqual(got["thread"], 2)

    def test_the_stack_alone(self):
        answer = self.explain()
        self.assertEqual(
            [answer["cause"], answer["receiver"]], ["freed-object", FREED.truth["crash"]["receiver"]]
        )
        self.assertTrue(answer["app_frame"].startswith("Scenario + 0x"))
        self.assertEqual(
            ask(self.folder / "crash.dmp", "bt", "--thread=2")["frames"][0]["image"], "libobjc.A.dylib"
        )

    def test_images_are_found_by_their_uuids(self):
        path = self.write(minidump(FREED))
        self.assertIsNone(ask(path, "crash")["selector"])
        self.assertEqual(ask(path, "crash", "--images", FREED.folder)["selector"], "speak")

    def test_many_share_one_search_for_files(self):
        other = recorded("951.1-x86_64-iossim-crash-freed-scribbled")
        for n, snapshot in enumerate([other, FREED] * 2):
            (self.folder / str(n)).write_bytes(minidump(snapshot))
        lines = run("crash", "--json", "--jobs=1", "--images", FREED.folder, self.folder).stdout.splitlines()
        answers = [json.loads(line) for line in lines]
        self.assertEqual([each["selector"] for each in answers], [None, "speak"] * 2)
        self.assertEqual(["does not match" in str(each["notes"]) for each in answers], [True, False] * 2)

    def test_files_are_sought_beside_one_but_not_beside_many(self):
        path = self.write(minidump(FREED))
        shutil.copy(FREED.folder / "Scenario", self.folder)
        self.assertEqual(
            [ask(path, "crash", *each)["selector"] for each in ([], [path, "--each"])], ["speak", None]
        )

    def test_other_commands(self):
        path = self.write(minidump(FREED, whole=True))
        for words, field in (
            (["class", "Son"], "methods"),
            (["dispatch", "-[Son speak]"], "imp"),
            (["instances", "Son"], "instances"),
        ):
            self.assertEqual(ask(path, *words)[field], ask(FREED.core, *words)[field])
        self.assertIn("use after free", run(path).stdout)
        path = self.write(minidump(FREED))
        self.assertEqual(ask(path, "object", FREED.truth["crash"]["receiver"])["kind"], "unknown")

    def test_annotations(self):
        reason = "-[NSNull length]: unrecognized selector sent to instance 0x206db76c0"
        thrown = {"exceptionName": "NSInvalidArgumentException", "exceptionReason": reason}
        answer = self.explain(exception=(0x43506E78, 0), annotations=thrown)
        self.assertEqual([answer["cause"], answer["selector"]], ["unrecognized-selector", "length"])
        self.assertEqual({each["key"]: each["value"] for each in answer["annotations"]}, thrown)
        answer = self.explain(exception=(5, 0x10002), messages=["autorelease pool page 0x7000 corrupted"])
        self.assertEqual(answer["cause"], "corrupt-pool")

    def test_a_dump_that_was_asked_for_is_no_crash(self):
        self.assertEqual(self.explain(exception=(0x43507378, 0))["cause"], "unknown")

    def test_other_systems_are_refused(self):
        self.assertIn("from Windows", self.explain(platform=2)["error"])
        self.assertIn("cut short", ask(self.write(minidump(FREED)[:40]), "crash")["error"])

    def test_lists_past_their_limits_are_refused(self):
        whole = minidump(FREED)
        for entry, stride, most, items in (
            (1, 48, 16384, "threads"),
            (2, 108, 8192, "images"),
            (3, 16, 1 << 20, "ranges"),
        ):
            for count, held in ((most, most), (most + 1, most + 1), (most + 1, 1))[items == "ranges" :]:
                data = bytearray(whole + struct.pack("<I", count) + bytes(stride * held))
                struct.pack_into("<II", data, 36 + 12 * entry, len(data) - len(whole), len(whole))
                error = ask(self.write(data), "crash").get("error", "")
                self.assertEqual(f"over the {most} {items}" in error, held > most, error)

    def test_an_empty_file_is_called_so(self):
        self.assertIn("is empty", run("crash", self.write(b"")).stderr)

    def test_damaged_dumps_get_one_line_each(self):
        chance, whole = random.Random(20), minidump(FREED, annotations={"a": "b"}, messages=["c"])
        for n in range(200):
            data = bytearray(whole)
            for _ in range(chance.randrange(1, 9)):
                at = chance.choice([chance.randrange(8, 104), len(data) - chance.randrange(4, 1500)]) & ~3
                data[at : at + 4] = chance.choice(
                    [b"\xff\xff\xff\xff", bytes(4), chance.randbytes(2) + bytes(2)]
                )
            (self.folder / str(n)).write_bytes(data[: None if n % 4 else -chance.randrange(1, 400)])
        answers = [json.loads(line) for line in run("crash", "--json", self.folder).stdout.splitlines()]
        self.assertEqual(len(answers), 200)
        self.assertTrue(any("damaged" in str(answer["notes"]) for answer in answers))
