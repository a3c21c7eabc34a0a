"""What people really type and paste gets the answer, or the way to it."""

import json
import os
from unittest import mock

from support.case import Case
from support.core import Core
from support.debugger import NATIVE, PYTHON, attached, lldb
from support.product import BUILD, MAIN, ask, run, snapshot, text
from support.reports import recorded
from support.stub import Stub

S = snapshot(MAIN)
FREED = recorded("951.1-arm64e-macos-crash-freed-scribbled")
REPORTS = sorted((BUILD / "fixtures" / "reports").iterdir())


class Slips(Case):
    def test_a_file_without_its_option(self):
        for meant, *typed in (
            (["verify", "-t", S.core], "verify", S.core),
            (["class", "Son", "--json", "-t", S.core], "class", "Son", S.core, "--json"),
            (["chain", "Son", "-t", S.core], S.core, "chain", "Son"),
            (["crash", REPORTS[0]], "crash", "-t", REPORTS[0]),
            (["crash", *REPORTS], *REPORTS),
        ):
            done = run(*typed)
            self.assertEqual((done.returncode, done.stdout), (0, run(*meant).stdout), typed)

    def test_operands(self):
        son = S.objects["son"]
        for pasted in (f"<Son: {son}>", f"<Son: {son}; frame = (0 0; 1 1)>"):
            self.assertEqual(ask(S.core, "object", pasted)["address"], son)
        self.assertIn("write $x0", ask(S.core, "object", "x0")["error"])
        self.assertIn("-[Class selector]", ask(S.core, "dispatch", "[Son", "speak]")["error"])
        self.assertIn("--thread 'abc'", ask(S.core, "info", "--thread", "abc")["error"])
        self.assert_noted(ask(S.folder / "Scenario", "object", son), "never run")

    def test_what_cannot_be_done_names_the_way(self):
        self.assertIn("objc-isa crash", run(REPORTS[0].parent).stderr)
        self.assertIn("Graphviz", ask(S.core, "chain", "Son", "--svg", "-o", self.folder / "a.png")["error"])

    def test_near_misses(self):
        self.assertIn("there is -[Son speak]", text(S.core, "dispatch", "Son", "speak"))
        self.assertIn("did you mean sleep?", text(S.core, "dispatch", "$arg1", "slep"))

    def test_verify_does_not_pass_what_it_could_not_read(self):
        (self.folder / "cut.core").write_bytes(S.core.read_bytes()[:100_000])
        done = run("verify", "-t", self.folder / "cut.core")
        self.assertEqual((done.returncode, done.stdout.split(":")[0]), (1, "Nothing was checked"))

    def test_a_paste_from_lldb_on_a_core(self):
        paste = lldb("bt", "register read", arguments=["--core", FREED.core, FREED.folder / "Scenario"])
        answer = json.loads(run("crash", "--json", stdin=paste.encode()).stdout)
        self.assertEqual((answer["cause"], answer["selector"]), ("freed-object", "speak"))

    def test_a_capture_explains_its_crash_and_its_heap_as_the_core_did(self):
        saved = self.folder / "saved.core"
        run("capture", saved, "--heap", "-t", FREED.core)
        for command in ("crash", "heap"):
            self.assertEqual(text(saved, command), text(FREED.core, command))

    def test_a_small_capture_cannot_give_the_whole_heap(self):
        run("capture", self.folder / "small.core", "-t", S.core)
        answer = ask(self.folder / "small.core", "capture", self.folder / "large.core", "--heap")
        self.assertIn("leave out --heap", answer["error"])

    def test_help_and_the_home_folder_in_lldb(self):
        for load in (NATIVE, PYTHON):
            commands = (
                "help dispatch",
                "capture ~/a.core --heap --force",
                "heap --diff ~/a.core",
                "crash ~/a.core",
            )
            with mock.patch.dict(os.environ, HOME=str(self.folder)):
                output = attached(Stub(Core(S)), load, *(f"isa {each}" for each in commands))
            self.assertIn("--super", output)
            self.assertNotIn("error:", output[output.index("isa help") :])
