"""In a real LLDB that has a core open, or nothing."""

import re

from support.case import Case
from support.debugger import PYTHON, both_ways, lldb
from support.product import MAIN, snapshot, text

S = snapshot(MAIN)


class OnACore(Case):
    def test_it_gives_the_shells_answers(self):
        commands = [
            "chain 0x6000012058a0",
            "dispatch 0x6000012058a0 sleep",
            "dispatch $arg1 $arg2 --json",
            "dispatch -[Son sleep]",
            "dispatch +[Son family] --super Son",
            "class Person",
            "verify Son",
        ]
        output = lldb(
            self.load, *(f"objc-isa {command}" for command in commands), arguments=["--core", S.core]
        )
        for command in commands:
            self.assertIn(text(S.core, *command.split()), output)

    def test_help_fits_a_narrow_terminal(self):
        output = lldb(self.load, "settings set term-width 60", "help objc-isa leaks")
        page = output[output.index("Arguments") : output.index("Example")]
        self.assertIn("--variant NAME", page)
        self.assertEqual([line for line in page.splitlines() if len(line) > 60], [])

    def test_help_and_errors_leave_lldb_running(self):
        output = lldb(
            self.load,
            "help objc-isa",
            "help objc-isa dispatch",
            "objc-isa class --help",
            "objc-isa class",
            "objc-isa object 1",
            "objc-isa step",
            "isa decode 0x2a27 --variant x86_64 --obfuscator 0",
        )
        for phrase in (
            "Predict which code",
            "Sends    dispatch, ",
            "--super CLASS",
            "--raw",
            "CLASS is required",
            "there is no process",
            "(int) 42",
        ):
            self.assertIn(phrase, output)
        self.assertNotIn("batch", output)

    def test_the_users_own_alias_is_kept(self):
        self.assertIn("lldb version", lldb("command alias isa version", self.load, "isa"))


class Completion(Case):
    def test_options_and_class_names_as_far_as_this_lldb_asks(self):
        def complete(line):
            found = "found = lldb.SBStringList()"
            handle = (
                f"lldb.debugger.GetCommandInterpreter().HandleCompletion({line!r}, {len(line)}, 0, -1, found)"
            )
            return f"script {found}; _ = {handle}; print('found:', *found)"

        lines = [
            "objc-isa disp",
            "objc-isa class --r",
            "objc-isa class Untouched",
            "objc-isa dispatch -[Fa",
            "isa info ",
        ]
        output = lldb(PYTHON, "version", *map(complete, lines), arguments=["--core", S.core])
        version = int(re.search(r"lldb version (\d+)", output)[1])
        commands, options, classes, *rest = (
            line for line in output.splitlines() if line.startswith("found:")
        )
        self.assertIn("dispatch", commands)
        self.assertEqual("--raw" in options, version >= 19 or "Swift version" in output)
        self.assertEqual("UntouchedChild" in classes, version >= 20)
        self.assertEqual(len(rest), 2)


OnACore, OnACoreInPython = both_ways(OnACore)
