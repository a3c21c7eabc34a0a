"""What only one writer of minidumps puts in them."""

import struct

from support.case import Case
from support.minidumps import minidump
from support.product import ask
from support.reports import recorded

FREED = recorded("951.1-arm64e-macos-crash-freed-scribbled")
EXCEPTION, SYSTEM, CRASHPAD_INFO, MOZ_MACOS_CRASH_INFO = 6, 7, 0x43500001, 0x4D7A0001
EXC_SOFTWARE, EXC_CRASH, EXC_SOFT_SIGNAL, SIGABRT = 5, 10, 0x10003, 6


def entry_of(dump, stream):
    """Where the directory has its kind, size and offset."""
    return dump.index(struct.pack("<I", stream), 32)


def patch(dump, stream, at, data):
    start = struct.unpack_from("<I", dump, entry_of(dump, stream) + 8)[0] + at
    return dump[:start] + data + dump[start + len(data) :]


class Writers(Case):
    def explain(self, dump):
        (self.folder / "crash.dmp").write_bytes(dump)
        return ask(self.folder / "crash.dmp", "crash")

    def test_each_writers_way_to_give_a_signal(self):
        crashpad = patch(
            minidump(FREED, exception=(0, 0)),
            EXCEPTION,
            32,
            struct.pack("<I4x2Q", 3, EXC_CRASH, SIGABRT << 24),
        )
        self.assertNotIn("stopped the process", self.explain(minidump(FREED, exception=(0, 0)))["verdict"])
        for dump in (crashpad, minidump(FREED, exception=(EXC_SOFT_SIGNAL, SIGABRT))):
            self.assertIn("stopped the process", self.explain(dump)["verdict"])

    def test_mozilla_gives_the_abort_messages_among_five_strings(self):
        dump = bytearray(minidump(FREED, exception=(EXC_SOFTWARE, 0x10002)))
        strings = (
            b"/usr/lib/libobjc.A.dylib\0\0signature\0backtrace\0autorelease pool page 0x7000 corrupted\0"
        )
        record = struct.pack("<4Q", 5, 0, 0, 0) + strings
        stream = struct.pack("<5I152x", MOZ_MACOS_CRASH_INFO, 1, 32, len(record), len(dump))
        entry = entry_of(dump, CRASHPAD_INFO)
        struct.pack_into("<3I", dump, entry, MOZ_MACOS_CRASH_INFO, len(stream), len(dump) + len(record))
        answer = self.explain(dump + record + stream)
        self.assertEqual(answer["cause"], "corrupt-pool")
        self.assertNotIn("signature", str(answer))

    def test_an_exception_in_a_thread_that_is_not_listed(self):
        answer = self.explain(patch(minidump(FREED), EXCEPTION, 0, b"\xff"))
        self.assertEqual((answer["thread"], answer["cause"]), (3, "freed-object"))

    def test_ios_on_intel_is_a_simulator(self):
        intel = recorded("951.1-x86_64-iossim-crash-freed-scribbled")
        for platform, variant in ((0x8101, "x86_64"), (0x8102, "x86_64-simulator")):
            self.explain(minidump(intel, platform=platform))
            self.assertEqual(ask(self.folder / "crash.dmp", "info")["variant"], variant)

    def test_only_a_pdb70_record_has_a_uuid(self):
        self.explain(minidump(FREED).replace(b"RSDS", b"NB10"))
        self.assertIsNone(ask(self.folder / "crash.dmp", "crash", "--images", FREED.folder)["selector"])

    def test_a_cut_stream_is_noted(self):
        dump = bytearray(minidump(FREED))
        self.assertNotIn("cut short", str(self.explain(dump)["notes"]))
        struct.pack_into("<I", dump, entry_of(dump, CRASHPAD_INFO) + 4, 1 << 20)
        self.assert_noted(self.explain(dump), "cut short")

    def test_powerpc_is_refused(self):
        self.assertIn(
            "no Objective-C 2 runtime", self.explain(patch(minidump(FREED), SYSTEM, 0, b"\3"))["error"]
        )
