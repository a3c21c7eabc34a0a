"""In a real LLDB that debugs a real process: fixture-host, which maps a fixture and then changes it."""

import struct
import unittest

from support.case import Case
from support.core import Core
from support.dap import Ide
from support.debugger import answers, both_ways, lldb
from support.product import BUILD, snapshot

S = snapshot("951.1-x86_64-macos")
HOST = BUILD / "bin" / "fixture-host"
MESSENGER = S.truth["runtime"]["libobjc"]["symbols"]["objc_msgSend"]


def add_dyld(core):
    """LLDB knows no Mach-O image in a Linux process, so objc-isa has to find dyld's list by itself."""
    images = S.truth["runtime"]["images"]
    entries = [
        struct.pack("<3Q", int(i["address"], 16), core.allocate(i["path"].encode() + b"\0"), 0)
        for i in images
    ]
    infos = core.allocate(struct.pack("<IIQ", 17, len(images), core.allocate(b"".join(entries))) + bytes(400))
    header = (core.spare - 4096) & ~4095
    text = struct.pack("<II16s4Q4I", 0x19, 152, b"__TEXT", header, 4096, 0, 4096, 5, 5, 1, 0)
    section = struct.pack("<16s16sQQ32x", b"__all_image_info", b"__TEXT", infos, 416)
    core.write(header, struct.pack("<8I", 0xFEEDFACF, 0x1000007, 3, 7, 1, 152, 0, 0) + text + section)


@unittest.skipUnless(HOST.exists(), "fixture-host runs on x86_64 Linux")
class OnAProcess(Case):
    def host_arguments(self):
        """The host sends `walk` to a Son twice, and makes it a Father in between."""
        core = Core(S)
        add_dyld(core)
        walk = next(s for s in S.truth["sends"] if s["receiver_name"] == "son" and s["selector"] == "walk")
        father = next(o["isa_word"] for o in S.truth["objects"] if o["label"] == "father")
        self.imp = walk["imp"]
        words = [self.save(core), MESSENGER, walk["receiver"], walk["selector_address"], self.imp, father]
        return list(map(str, words))

    def debug(self, *commands):
        commands = [f"objc-isa {c[1:]} --json" if c.startswith(":") else c for c in commands]
        self.output = lldb(
            self.load, *commands, "process kill", arguments=[HOST, "--", *self.host_arguments()]
        )
        return answers(self.output)

    def test_variable_paths_and_self(self):
        view, default = self.debug("breakpoint set -n method", "run", ":object self->view", ":object")
        self.assertEqual(view["class"], "Son")
        self.assertNotEqual(default["address"], view["address"])
        self.assertEqual(default["kind"], "invalid")

    def test_results_globals_and_pasted_descriptions(self):
        son = S.objects["son"]
        *found, refused, after = self.debug(
            "breakpoint set -n method",
            "run",
            "expression self->view",
            ":object $0",
            ":object mainView",
            ":object undescribedView",
            f":object <Son: {son}>",
            f":object <Son: {son}; frame = (0 0; 1 1); layer = <CALayer: 0x10>>",
            ":object mainView=0",
            ":object mainView",
        )
        self.assertEqual([answer.get("address") for answer in (*found, after)], [son] * 6)
        self.assertIn("error", refused)

    def test_an_ide_hears_where_step_stopped(self):
        ide = Ide()
        self.addCleanup(ide.close)
        ide.launch(HOST, self.host_arguments(), self.load, "breakpoint set -n callSite")
        _, call_site = ide.next_stop()
        self.assertIn("did not hold", ide.type("isa step"))
        thread, returned_to = ide.next_stop()
        self.assertEqual(returned_to, call_site + 2)

        ide.request("continue", threadId=thread)
        self.assertEqual(ide.next_stop()[1], call_site)
        self.assertIn("prediction held", ide.type("isa step"))
        self.assertEqual(ide.next_stop()[1], int(self.imp, 16))

    def test_an_ide_hears_that_the_process_ended_during_step(self):
        ide = Ide()
        self.addCleanup(ide.close)
        ide.launch(HOST, self.host_arguments(), self.load, "breakpoint set -n callSite")
        _, call_site = ide.next_stop()
        ide.type("breakpoint disable")
        ide.type(f"memory write -s 2 {call_site} 0x9090")  # Nothing is sent now.
        self.assertIn("the process ended", ide.type("isa step -[Son walk]"))
        self.assertEqual(ide.wait_for(event="exited")["exitCode"], 0)

    def test_the_stop_is_explained_and_is_never_stale(self):
        at_call, inside, later = self.debug(
            "breakpoint set -n callSite",
            "run",
            ":dispatch",
            "thread step-inst",
            ":dispatch",
            "continue",
            ":object",
        )
        self.assertEqual(
            (at_call["stopped"], inside["stopped"]), ("at a call to objc_msgSend", "inside objc_msgSend")
        )
        self.assertEqual((at_call["selector"], at_call["imp"], inside["imp"]), ("walk", self.imp, self.imp))
        self.assertEqual(at_call["trace"][0]["name"], "Son")
        self.assertEqual((later["address"], later["class"]), (S.objects["son"], "Father"))

    def test_step_says_whether_the_prediction_held(self):
        for way_in in ([], ["thread step-inst"]):
            wrong, right = self.debug(
                "breakpoint set -n callSite",
                "run",
                *way_in,
                ":step",
                "continue",
                *way_in,
                ":step",
                "register read pc",
                "breakpoint list",
            )
            self.assertEqual((wrong["held"], right["held"], right["pc"]), (False, True, self.imp))
            self.assertIn(f"rip = 0x{int(self.imp, 16):016x}", self.output)
            self.assertNotIn("\n2: ", self.output.split("Current breakpoints:")[1])

    def test_step_yields_to_the_users_breakpoints_and_needs_a_method(self):
        refused, stopped, named = self.debug(
            "breakpoint set -n method",
            "breakpoint set -n anotherMethod",
            "run",
            ":step self->view missingTwo",
            ":step self->view walk",
            ":step -[Son walk]",
        )
        self.assertIn("stays where it is", refused["error"])
        self.assertEqual((stopped["held"], named["held"]), (None, True))


OnAProcess, OnAProcessInPython = both_ways(OnAProcess)
