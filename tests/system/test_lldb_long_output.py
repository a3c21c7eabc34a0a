"""A long answer goes straight to the output only from the prompt. Whoever asks gets it whole, once."""

import json
import re
import subprocess
import unittest

from support.case import Case
from support.debugger import answers, both_ways, lldb
from support.product import LLDB, MAIN, snapshot
from system import test_lldb_native as native

S = snapshot(MAIN)
DUMP = "isa dump --json"

CAPTURER = """
import lldb

def capture(debugger, line, result, _):
    inner = lldb.SBCommandReturnObject()
    debugger.GetCommandInterpreter().HandleCommand(line, inner, True)
    result.PutCString("captured " + inner.GetOutput())
"""


class LongOutput(Case):
    def setUp(self):
        super().setUp()
        # As LLDB itself prints it: LLDB 18 reads a core otherwise than the shell does.
        capturer = f"command script import {self.script('capturer.py', CAPTURER)}"
        self.capturing = capturer, "command script add -f capturer.capture capture", f"capture {DUMP}"
        output = lldb(self.load, *self.capturing, arguments=["--core", S.core])
        self.text = re.search(r"^captured (.*\n)", output, re.MULTILINE)[1]
        self.assertIn("Son", [each["name"] for each in json.loads(self.text)["classes"]])
        self.assertGreater(len(self.text), 1 << 16)

    def typed(self, *commands, target=("--core", S.core)):
        """What reaches the standard output, with the answer cut down to a mark."""
        words = [word for each in (self.load, *commands, "version") for word in ("-o", each)]
        words = [LLDB, "--no-lldbinit", "--no-use-colors", "--batch", *words, *target]
        output = subprocess.check_output(words, stdin=subprocess.DEVNULL, text=True, timeout=120)
        self.assertIn("(lldb) version\nlldb version", output)
        return output.replace(self.text, "ANSWER\n")

    def script(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def test_at_the_prompt_and_in_a_file_it_is_printed_at_once_and_in_order(self):
        script = self.script("commands", f"{DUMP}\n{DUMP}\n")
        output = self.typed(DUMP, f"command source {script}")
        self.assertEqual(output.count("ANSWER"), 3)
        if "lldb version 18" in output:
            self.skipTest("this LLDB always keeps a transcript, and so is left to print the answer")
        self.assertEqual(output.count(f"{DUMP}\nANSWER\n(lldb) "), 3)

    def test_a_script_gets_all_of_it_and_nothing_is_printed(self):
        output = self.typed(
            *self.capturing,
            "script r = lldb.SBCommandReturnObject()",
            f"script _ = lldb.debugger.GetCommandInterpreter().HandleCommand('{DUMP}', r)",
            "script print('captured', r.GetOutput(), flush=True)",
        )
        self.assertEqual((output.count("captured ANSWER"), output.count("ANSWER")), (2, 2))

    def test_a_transcript_has_it(self):
        saved = self.folder / "transcript"
        setting = "settings set --exists interpreter.save-transcript true"
        output = self.typed(setting, "settings list interpreter", DUMP, f"session save {saved}")
        self.assertEqual(output.count("ANSWER"), 1)
        if "  save-transcript" not in output and ".save-transcript" not in output:
            self.skipTest("this LLDB cannot be told that a transcript is wanted")
        self.assertEqual(saved.read_text().count(self.text), 1)

    @unittest.skipUnless(native.HOST.exists(), "fixture-host runs on x86_64 Linux")
    def test_a_stop_hook_shows_it_once(self):
        hook = f"target stop-hook add -o '{DUMP}'"
        target = "--", native.HOST, *native.OnAProcess.host_arguments(self)
        output = self.typed("breakpoint set -n callSite", hook, "run", target=target)
        # LLDB 21 runs the hook at launch too, when there are no classes yet.
        names = [each["name"] for answer in answers(output) for each in answer.get("classes", [])]
        self.assertEqual(names.count("Son"), 1)


LongOutput, LongOutputInPython = both_ways(LongOutput)
