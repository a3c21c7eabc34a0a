"""Operands in a real Swift frame, which takes Apple's fork of LLDB: see scripts/test-apple-lldb."""

import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from support.debugger import answers, both_ways, lldb

SOURCE = Path(__file__).parents[1] / "native" / "operands.swift"
CONTROLLER = ("self", "self!", "self.parent", "self?.parent!.parent")
VIEW = (
    *("self.outlet", "self?.weakView", "self.delegate", "self.owner", "self.strongOutlet", "self.inherited"),
    *("self.parent.outlet", "view", "object", "any", "speaker", "delegate", "maybeAny", "maybeObject"),
    *("maybeDelegate", "cell.view", "views[0]", "integer", "pointer"),
)
NIL = ("none", "noAny", "self.neverSet", "self.gone", "self.goneDelegate", "self.gone?.owner")
NO_INSTANCE = ("number", "point", "boxed", "cell", "choice", "text", "maybeInteger")


class InASwiftFrame(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        if not shutil.which("swiftc") or "Swift version" not in lldb("version"):
            raise unittest.SkipTest("this LLDB knows no Swift")
        program = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "operands"
        subprocess.run(["swiftc", "-g", "-Onone", SOURCE, "-o", program], check=True)
        operands = (*CONTROLLER, *VIEW, *NIL, *NO_INSTANCE, "self.missing")
        output = lldb(
            cls.load,
            f"breakpoint set --source-pattern-regexp 'Stop here' --file {SOURCE.name}",
            "run",
            *(f"objc-isa object {operand} --variant x86_64 --json" for operand in operands),
            "continue",
            arguments=[program],
        )
        cls.controller, cls.view = map(int, re.search(r"addresses (\d+) (\d+)", output).groups())
        cls.answers = dict(zip(operands, answers(output), strict=True))

    def assert_all_are(self, operands, address):
        got = {name: self.answers[name].get("error") or self.answers[name]["address"] for name in operands}
        self.assertEqual(got, dict.fromkeys(operands, hex(address)))

    def test_an_instance_is_found_however_it_is_held(self):
        self.assert_all_are(CONTROLLER, self.controller)
        self.assert_all_are(VIEW, self.view)

    def test_a_weak_reference_to_a_dead_object_is_nil(self):
        self.assert_all_are(NIL, 0)

    def test_a_value_is_never_taken_for_its_first_field(self):
        for operand in NO_INSTANCE:
            self.assertIn("holds a value", self.answers[operand].get("error", ""), operand)
        self.assertIn("self.missing", self.answers["self.missing"]["error"])


InASwiftFrame, InASwiftFrameInPython = both_ways(InASwiftFrame)
