"""What `crash` may take from a report's binaries, a minidump and malloc's records."""

import json

from support.core import Core
from support.minidumps import minidump
from support.product import ask, run
from support.reports import APP, crash_of, recorded
from support.zones import ZoneCore, objects
from support.zones import recorded as with_malloc

from . import test_crash_memory
from .test_crash_cores import ESR, FAR, arm_core, set_state
from .test_crash_memory import MemoryCase, crash_field

CORRUPT = "951.1-arm64e-macos-crash-corrupt-cache"


class Binaries(MemoryCase):
    def explain(self, reported_selector):
        s = recorded(CORRUPT)
        app, crash = s.truth["runtime"]["images"][0], crash_of(s)
        start = int(app["address"], 16)
        crash.images = {"Lower": (start - (1 << 20), "1" * 32), APP: (start, app["uuid"])}
        crash.selector = reported_selector
        return json.loads(run("crash", "--json", "--images", s.folder, stdin=crash.ips().encode()).stdout)

    def test_a_register_is_named_by_the_nearest_image_below_it(self):
        self.assertEqual(self.explain("")["selector"], recorded(CORRUPT).truth["crash"]["selector"])

    def test_the_reporters_own_name_stands(self):
        self.assertEqual(self.explain("reported")["selector"], "reported")


class Minidumps(MemoryCase):
    def test_the_programs_annotations_are_not_the_runtimes_words(self):
        path = self.folder / "a.dmp"
        said = {"last log line": "autorelease pool page 0x7000 corrupted"}
        path.write_bytes(minidump(recorded(CORRUPT), exception=(5, 0x10002), annotations=said))
        self.assertNotEqual(ask(path, "crash")["cause"], "corrupt-pool")

    def test_the_thread_is_the_one_that_the_dump_names_whatever_its_exception(self):
        path = self.folder / "a.dmp"
        path.write_bytes(minidump(recorded(CORRUPT), exception=(7, 0)))  # EXC_SYSCALL
        self.assertEqual(ask(path, "crash")["thread"], 2)

    def test_without_headers_only_a_return_to_another_image_is_a_caller(self):
        s, path = recorded(CORRUPT), self.folder / "a.dmp"
        thread = s.truth["thread"]
        in_app, in_libobjc = int(thread["lr"], 16), int(thread["pc"], 16)
        for lr, count in ((in_libobjc, 2), (in_app + 8, 1)):
            thread.update(pc=hex(in_app), lr=hex(lr), fp="0")
            path.write_bytes(minidump(s))
            self.assertEqual(len(ask(path, "bt", "--thread", "2")["frames"]), count)


class Memory(MemoryCase):
    reused_core_saying = test_crash_memory.Messages.reused_core_saying

    def test_a_block_that_holds_no_object_is_not_said_to_fit_another_class(self):
        s = with_malloc("arm64-ios-malloc-nano-374-crash-reused-by-object")
        core = self.reused_core_saying("speak", s.truth["crash"]["receiver"])
        core.write_word(crash_field(core, "receiver"), 0)
        self.assertNotIn("block", self.assert_says(core, cause="unrecognized-selector"))

    def test_a_misaligned_pointer_into_a_free_block(self):
        s = with_malloc("arm64-macos-malloc-xzone-792-crash-freed-small")
        core = ZoneCore(s)
        core.set_registers(x0=int(objects(s, freed=True)[0]["address"], 16) + 4)
        self.assertNotIn("cookie", str(self.assert_says(core, cause="bad-pointer")))

    def test_without_its_code_or_its_exception_only_a_send_under_way_has_crashed(self):
        core = arm_core("freed-scribbled")
        set_state(core, FAR, 0)
        set_state(core, ESR, 0)
        truth = core.snapshot.truth["crash"]
        self.assert_says(core, cause="freed-object")
        core.set_registers(pc=int(truth["pc"], 16) - int(truth["pc_symbol"].split("+")[1]))
        self.assert_says(core, cause="unknown")

    def test_a_32_bit_receiver_is_not_sought_among_the_registers(self):
        core = Core(recorded("951.1-arm64_32-watchos-crash-freed-zeroed"))
        release = int(core.snapshot.truth["runtime"]["libobjc"]["symbols"]["objc_release"], 16)
        core.set_registers(pc=release + 4, x19=core.allocate((0x51515150).to_bytes(16, "little")))
        set_state(core, FAR, 0x51515160)
        self.assert_says(core, receiver=hex(crash_field(core, "receiver")))
