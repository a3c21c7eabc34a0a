"""The plugin, in a real LLDB that has a core open."""

import subprocess

from support.case import Case
from support.product import LLDB, MAIN, PLUGIN, snapshot, text

S = snapshot(MAIN)


def lldb(*commands, core=None):
    words = [LLDB, "--no-lldbinit", "--no-use-colors", *(["--core", core] if core else [])]
    script = "\n".join([f"plugin load {PLUGIN}", *commands, "quit\n"])
    done = subprocess.run(
        words, input=script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


class LldbCore(Case):
    def test_the_plugin_gives_the_shells_answers(self):
        commands = [
            "chain 0x6000012058a0",
            "dispatch 0x6000012058a0 sleep",
            "dispatch $arg1 $arg2 --json",
            "dispatch -[Son sleep]",
            "class Person",
            "verify",
        ]
        output = lldb(*(f"objc-isa {command}" for command in commands), core=S.core)
        for command in commands:
            self.assertIn(text(S.core, *command.split()), output)

    def test_help_and_errors_leave_lldb_running(self):
        output = lldb(
            "help objc-isa",
            "help objc-isa dispatch",
            "objc-isa class --help",
            "objc-isa class",
            "objc-isa object 1",
            "objc-isa decode 0x2a27 --variant x86_64 --obfuscator 0",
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
