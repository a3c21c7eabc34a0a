"""No command loses a file: not an input, not someone else's work, and not to a signal."""

import os
import resource
import shutil
import signal
import subprocess

from support.binaries import build
from support.case import Case
from support.product import CLI, MAIN, run, snapshot, text

S = snapshot(MAIN)
WRITERS = (["chain", "Son", "--svg"], ["classes", "--dot"], ["cycles", "--dot"], ["dump", "Son"])


class Replacing(Case):
    def setUp(self):
        super().setUp()
        self.file = self.folder / "Son.h"

    def write(self, words, *more, core=S.core):
        place = {"dump": ["-o", self.folder], "capture": [self.file]}.get(words[0], ["-o", self.file])
        return run(*words, *place, *more, "-t", core)

    def test_only_its_own_unedited_output_is_replaced_without_force(self):
        for words in WRITERS:
            self.file.write_bytes(b"")
            self.assertEqual([self.write(words).returncode for _ in range(2)], [0, 0], words)
            ours = self.file.read_bytes()
            for theirs in (b"// Mine.\n", b"// A note.\n" + ours, ours + b"\n"):
                self.file.write_bytes(theirs)
                self.assertIn("add --force", self.write(words).stderr)
                self.assertEqual(self.file.read_bytes(), theirs)
            self.assertEqual((self.write(words, "--force").returncode, self.file.read_bytes()), (0, ours))

    def test_an_input_is_kept_under_any_name(self):
        core = shutil.copy(S.core, self.folder / "input")
        for words in (*WRITERS, ["capture"]):
            for link in (os.symlink, os.link):
                link(core, self.file)
                self.assertIn("never replaced", self.write(words, "--force", core=core).stderr, words)
                self.assertIn("never replaced", self.write(words, "--force", "--images", core).stderr)
                self.file.unlink()
        self.assertEqual(core.read_bytes(), S.core.read_bytes())

    def test_a_binary_in_a_bundle_is_an_input(self):
        app = shutil.copytree(build("arm64", "chained").app, self.folder / "App.app")
        done = run("classes", "--dot", "--force", "-o", app / "Frameworks/Zoo.framework/Zoo", app)
        self.assertIn("never replaced", done.stderr)

    def test_any_code_could_be_an_input(self):
        cache = b"dyld_v1  arm64e\0" + (0x200).to_bytes(4, "little")
        for start, is_kept in (
            (cache, True),
            (b"\xca\xfe\xba\xbe", True),
            (b"MDMP", False),
            (b"Mine", False),
        ):
            self.file.write_bytes(start + bytes(0x200))
            self.assertEqual("never replaced" in self.write(WRITERS[1], "--force").stderr, is_kept, start)

    def test_a_link_and_a_mode_are_kept(self):
        real = self.folder / "real"
        self.file.symlink_to("real")
        for words in WRITERS:
            self.write(words)
            real.chmod(0o640)
            self.assertEqual(self.write(words).returncode, 0)
            self.assertEqual((self.file.is_symlink(), real.stat().st_mode & 0o777), (True, 0o640))

    def test_the_output_and_devices(self):
        for words in WRITERS:
            for name in ("-", "/dev/stdout"):
                self.assertEqual(text(S.core, *words, "-o", name), text(S.core, *words))
        self.assertIn(f"Wrote {os.devnull}\n", text(S.core, *WRITERS[0], "-o", os.devnull))
        self.assertIn("name a file", run("capture", "-", "-t", S.core).stderr)

    def test_an_ending_stands_for_the_format(self):
        for name, start in (("a.svg", "<svg"), ("a.dot", "digraph")):
            run("chain", "Son", "-o", self.folder / name, S.core)
            self.assertTrue((self.folder / name).read_text().startswith(start))
        self.assertIn("add --dot", run("classes", "-o", self.folder / "b.svg", S.core).stderr)

    def test_install_lldb_keeps_a_hard_link(self):
        self.file.write_text("mine\n")
        os.link(self.file, other := self.folder / "other")
        run("install-lldb", "--file", self.file)
        self.assertRegex(other.read_text(), "^mine\nscript .*\n$")
        run("install-lldb", "--file", self.file, "--undo")
        self.assertEqual((other.read_text(), other.samefile(self.file)), ("mine\n", True))


class Signals(Case):
    def test_one_that_ends_a_capture_leaves_no_hidden_file(self):
        def be_ended_while_writing():
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

        words = [CLI, "capture", self.folder / "saved", "-t", S.core]
        done = subprocess.run(words, preexec_fn=be_ended_while_writing)
        self.assertEqual((done.returncode, os.listdir(self.folder)), (-signal.SIGXFSZ, []))
