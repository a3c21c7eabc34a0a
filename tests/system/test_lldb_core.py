"""In a real LLDB that has a core open, or nothing."""

from support.case import Case
from support.debugger import both_ways, lldb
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
            "verify",
        ]
        output = lldb(
            self.load, *(f"objc-isa {command}" for command in commands), arguments=["--core", S.core]
        )
        for command in commands:
            self.assertIn(text(S.core, *command.split()), output)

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


OnACore, OnACoreInPython = both_ways(OnACore)
