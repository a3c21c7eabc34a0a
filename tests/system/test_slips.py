"""The ordinary slips of a command line, and the notes that a person should not have to read twice."""

import json
import os
import pty
import subprocess

from support.case import Case
from support.core import Core
from support.product import CLI, MAIN, ask, run, snapshot

S = snapshot(MAIN)


class Slips(Case):
    def test_an_option_and_the_target_may_stand_anywhere(self):
        wanted = run("classes", "Son", "--limit", "1", "-t", S.core).stdout
        self.assertIn("only the first", wanted)
        self.assertEqual(run("--limit", "1", "classes", "Son", S.core).stdout, wanted)
        self.assertEqual(run("classes", S.core, "Son", "--limit", "1").stdout, wanted)

    def test_each_is_named(self):
        for words, phrase in (
            (["leaks", S.core, "Knot"], "Knot was not expected"),
            (["leaks", "--limt", "1", S.core], "did you mean --limit?"),
            (["object", "self", S.core], "$arg1"),
            (["object", "$x0", "-t", S.folder.parent / "reports" / "swift-trap.ips"], "is a crash report"),
        ):
            self.assertIn(phrase, run(*words).stderr)

    def test_a_thread_that_did_not_crash_leads_to_the_one_that_did(self):
        folder = S.folder.parent / "malloc" / "objc4-951.1-arm64-macos-malloc-xzone-792-crash-freed-small"
        answer = ask(folder / "process.core", "crash", "--thread", "2")
        self.assertIn("thread 2 shows no sign of a crash, but thread 1 does", answer["verdict"])

    def test_a_terminal_is_told_that_a_paste_is_awaited(self):
        ours, theirs = pty.openpty()
        os.write(ours, b"\x04")
        done = subprocess.run([CLI, "crash"], stdin=theirs, capture_output=True, text=True, timeout=60)
        for end in (ours, theirs):
            os.close(end)
        self.assertIn("Ctrl-D", done.stderr)
        self.assertNotIn("Ctrl-D", run("crash").stderr)

    def test_a_place_in_an_image_is_an_operand(self):
        for image in S.truth["runtime"]["images"][:2]:
            answer = ask(S.core, "object", image["path"].rsplit("/", 1)[-1] + "+0x40")
            self.assertEqual(int(answer["address"], 16), int(image["address"], 16) + 0x40)
        self.assertIn("error", ask(S.core, "object", "Nowhere+0x40"))

    def test_a_newer_runtime_is_noted_once_in_text(self):
        core = Core(S)
        core.set_version(1200)
        batch, script = ["batch", "-t", self.save(core)], b"class Son\nclass Father\n"
        self.assertEqual(run(*batch, stdin=script).stdout.count("is newer than"), 1)
        for line in run(*batch, "--json", stdin=script).stdout.splitlines():
            self.assert_noted(json.loads(line), "is newer than")

    def test_what_the_target_lacks_is_noted_on_each_answer(self):
        cut = self.folder / "cut.core"
        cut.write_bytes(S.core.read_bytes()[:-50000])
        self.assertEqual(run("batch", "-t", cut, stdin=b"pools\npools\n").stdout.count("truncated"), 2)

    def test_a_file_has_no_initialize_to_warn_of(self):
        self.assert_noted(ask(S.core, "dispatch", "+[LibLazy shared]"), "not initialized")
        answer = ask(
            S.folder.parent / "objc4-951.1-arm64-ios-sharedcache-modified" / "Scenario",
            "dispatch",
            "-[Son speak]",
        )
        self.assertEqual(answer["outcome"], "method")
        self.assertFalse([note for note in answer["notes"] if "not initialized" in note])
