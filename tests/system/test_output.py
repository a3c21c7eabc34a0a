"""Where the output goes: pipes, full disks, terminals, pictures and bug reports."""

import os
import pty
import resource
import signal
import subprocess
import termios
import unittest
from xml.etree import ElementTree

from support.case import Case
from support.core import Core
from support.product import CLI, MAIN, ask, run, snapshot, snapshots, text

S = snapshot(MAIN)
SVG = "{http://www.w3.org/2000/svg}"


class Streams(Case):
    def test_a_closed_pipe_is_quiet(self):
        for handler in (signal.SIG_DFL, signal.SIG_IGN):
            reader, writer = os.pipe()
            os.close(reader)
            done = subprocess.run(
                [CLI, "classes", "-t", S.core],
                stdout=writer,
                stderr=subprocess.PIPE,
                preexec_fn=lambda handler=handler: signal.signal(signal.SIGPIPE, handler),
            )
            os.close(writer)
            self.assertEqual(done.stderr, b"")

    @unittest.skipUnless(os.path.exists("/dev/full"), "Linux only")
    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([CLI, "classes", "-t", S.core], stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"No space left", done.stderr)

    def test_a_file_that_cannot_be_finished_leaves_the_old_one(self):
        def small_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        old = self.folder / "Son.h"
        old.write_text("old")
        for words in (
            ["capture", old, "--force"],
            ["chain", "Son", "--svg", "-o", self.folder / "new.svg"],
            ["dump", "Son*", "-o", self.folder, "--force"],
        ):
            done = subprocess.run([CLI, *words, "-t", S.core], capture_output=True, preexec_fn=small_disk)
            self.assertIn(b"cannot write", done.stderr)
            self.assertEqual(
                (done.returncode, list(self.folder.iterdir()), old.read_text()), (2, [old], "old")
            )

    def on_terminal(self, columns, **env):
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, columns))
        subprocess.run([CLI, "cache", "Son", "-t", S.core], stdout=theirs, env={"TERM": "xterm", **env})
        shown = os.read(ours, 1 << 16).decode()
        for end in (ours, theirs):
            os.close(end)
        return shown

    def test_colour_and_width(self):
        self.assertIn("\x1b[", self.on_terminal(100))
        self.assertNotIn("\x1b[", text(S.core, "cache", "Son"))
        narrow = self.on_terminal(46, NO_COLOR="1")
        self.assertNotIn("\x1b[", narrow)
        self.assertLessEqual(max(map(len, narrow.splitlines())), 46)


class Pictures(Case):
    def drawn(self, core, *words):
        picture = text(core, *words).encode()
        if "--dot" in words:
            picture = subprocess.run(["dot", "-Tsvg"], input=picture, capture_output=True, check=True).stdout
        return ElementTree.fromstring(picture)

    def labels(self, core, *words):
        return {each.text for each in self.drawn(core, *words).iter(f"{SVG}text")}

    def test_each_picture_has_its_names(self):
        for command, names in {
            "chain $arg1 --svg": {"Son", "Root (meta)", S.objects["son"]},
            "chain $arg1 --dot": {"Son", "Root (meta)", S.objects["son"]},
            "classes --tree --dot": {"Father", "DynamicSon"},
            "refs $arg1 --dot": {"Son", "Node", S.objects["son"]},
            "cycles --dot": {"next", S.objects["cycle_a"], S.objects["cycle_b"]},
        }.items():
            self.assertLessEqual(names, self.labels(S.core, *command.split()), command)

    def test_hostile_names_stay_text(self):
        core = Core(S)
        core.rename("Son", b'"];<b>&lt;\\N\x1b\xff')
        for command in ("chain $arg1 --svg", "chain $arg1 --dot", "classes --dot", "refs $arg1 --dot"):
            self.assertIn(r'"];<b>&lt;\N\x1b\xff', self.labels(self.save(core), *command.split()), command)

    def test_only_a_broken_link_is_red(self):
        core = Core(S)
        core.write_word(S.address("Son", "metaclass"), S.address("Father", "metaclass"))
        for form in ("--svg", "--dot"):
            self.assertNotRegex(text(S.core, "chain", "Son", form), r'(stroke="|color=)red')
            self.assertRegex(text(self.save(core), "chain", "Son", form), r'(stroke="|color=)red')


class Doctor(Case):
    def test_it_says_nothing_of_the_users(self):
        for s in snapshots():
            report = run("doctor", "-t", s.core)
            self.assertIn("objc4", report.stdout)
            for private in ("Scenario", "Father", "speak", str(s.folder), s.objects["son"]):
                self.assertNotIn(private, report.stdout + report.stderr + str(ask(s.core, "doctor")), s.name)

    def test_a_wrong_layout_is_contradicted(self):
        self.assertEqual(ask(S.core, "doctor")["contradicted"], 0)
        self.assertGreater(ask(S.core, "doctor", "--objc4", "940.4")["contradicted"], 0)
