"""A link that fails, and a core that changes, under a real LLDB."""

import contextlib
import re
import shutil

from support.case import Case
from support.core import Core
from support.debugger import answers, attached, both_ways, lldb, phase
from support.product import BUILD, MAIN, ask, snapshot
from support.stub import Stub

S = snapshot(MAIN)
SON = S.objects["son"]
ABOUT_SON, VERIFY = f"objc-isa object {SON} --json", "objc-isa verify --json"
PAGE = 0x4000


class FailingStub(Stub):
    """In the first phase, `fails(address, count of reads so far)` says which reads are refused."""

    def __init__(self, fails, hangs_up=False, knows_regions=True):
        super().__init__(Core(S))
        self.fails, self.hangs_up, self.knows_regions, self.reads = fails, hangs_up, knows_regions, 0

    def run(self):
        with contextlib.suppress(ConnectionError):
            super().run()

    def answer(self, packet):
        if packet.startswith("qMemoryRegionInfo") and not self.knows_regions:
            return ""
        if packet.startswith("m") and self.phase == "commands":
            self.reads += 1
            if self.fails(int(packet[1:].split(",")[0], 16), self.reads):
                if self.hangs_up:
                    raise ConnectionAbortedError
                return "E08"
        return super().answer(packet)


class DeviceStub(Stub):
    """Lists dirty pages as debugserver does, and has 8 GiB mapped that it never touched."""

    RESERVED = range(0x700000000000, 0x700200000000)

    def answer(self, packet):
        if packet.startswith("m") and int(packet[1:].split(",")[0], 16) in self.RESERVED:
            self.intrusions[self.phase].append(packet)
            return "E08"
        return super().answer(packet) + (f"vm-page-size:{PAGE};" if packet == "qHostInfo" else "")

    def region_info(self, address):
        if address in self.RESERVED:
            return f"start:{self.RESERVED.start:x};size:{len(self.RESERVED):x};permissions:rw;dirty-pages:;"
        if sum(self.core.regions[-1][:2]) <= address < self.RESERVED.start:
            return f"start:{address:x};size:{self.RESERVED.start - address:x};"
        for start, length, _ in self.core.regions:
            if start <= address < start + length:
                pages = (p for p in range(start, start + length, PAGE) if any(self.core.read(p, PAGE)))
                return super().region_info(address) + f"dirty-pages:{','.join(f'{p:x}' for p in pages)};"
        return super().region_info(address)


def in_sons_page(address, _):
    return address // PAGE == int(SON, 16) // PAGE


class Mishaps(Case):
    def test_a_lost_link_is_an_error_and_capture_leaves_no_file(self):
        for command in (VERIFY, f"objc-isa capture {self.folder}/saved.core --json"):
            stub = FailingStub(lambda _, reads: reads > 6, hangs_up=True)
            (got,) = answers(attached(stub, self.load, command))
            self.assertEqual(got, {"error": "the debugger has lost its link to the process"})
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_reads_that_keep_failing_are_an_error_for_that_command_alone(self):
        stub = FailingStub(lambda _, reads: reads > 3)
        first, second = answers(attached(stub, self.load, VERIFY, phase("later"), VERIFY))
        self.assertIn("reads are failing", first["error"])
        self.assertEqual(second["problems"], [])

    def test_a_read_that_fails_once_is_tried_again(self):
        failures = [True]
        stub = FailingStub(lambda *read: in_sons_page(*read) and failures and failures.pop())
        (got,) = answers(attached(stub, self.load, ABOUT_SON))
        self.assertEqual((got["kind"], failures), ("instance", []))

    def test_only_the_region_list_can_say_that_nothing_is_mapped(self):
        nowhere = "objc-isa object 0x5000000000 --json"
        stub = FailingStub(in_sons_page)
        son, hole, later = answers(attached(stub, self.load, ABOUT_SON, nowhere, phase("later"), ABOUT_SON))
        self.assertEqual((son["kind"], hole["kind"], later["kind"]), ("unknown", "invalid", "instance"))
        self.assert_noted(son, "could not read")
        (hole,) = answers(attached(FailingStub(lambda *_: False, knows_regions=False), self.load, nowhere))
        self.assertEqual(hole["kind"], "unknown")

    def test_a_capture_counts_the_pages_that_it_could_not_read(self):
        command = f"objc-isa capture {self.folder}/saved.core --json"
        (got,) = answers(attached(FailingStub(in_sons_page), self.load, command))
        self.assertGreater(got["unreadable_bytes"], 0)

    def test_a_scan_reads_only_dirty_pages_and_says_so(self):
        stub = DeviceStub(Core(S))
        (got,) = answers(attached(stub, self.load, "objc-isa heap --limit 0 --json"))
        self.assertEqual(got["classes"], ask(S.core, "heap", "--limit", "0")["classes"])
        self.assertEqual(stub.intrusions["commands"], [])
        self.assert_noted(got, "lower bound")

    def test_a_core_that_changes_is_refused(self):
        ours, theirs = sorted((BUILD / "fixtures" / "crashes").glob(f"*{MAIN}*/process.core"))[:2]
        core, crash = self.folder / "open.core", "objc-isa crash --json"
        replace = f"shell mv {core}.new {core}"
        if int(re.search(r"lldb version (\d+)", lldb("version"))[1]) < 19:
            # It does not name the file, so the core is read through it, as it was opened.
            shutil.copy(ours, core)
            shutil.copy(theirs, f"{core}.new")
            (got,) = answers(lldb(self.load, f"target create --core {core}", replace, crash))
            self.assertEqual(got["receiver"], ask(ours, "crash")["receiver"])
            return
        for steps in ([replace], [crash, replace], [crash, f"shell cp {theirs} {core}"]):
            shutil.copy(ours, core)
            shutil.copy(theirs, f"{core}.new")
            *before, last = answers(lldb(self.load, f"target create --core {core}", *steps, crash))
            self.assertTrue(all("cause" in answer for answer in before), before)
            self.assertIn("has changed since the debugger opened it", last.get("error", ""), (steps, last))


Mishaps, MishapsInPython = both_ways(Mishaps)
