"""Writing files from inside LLDB."""

import shutil

from support.case import Case
from support.debugger import both_ways, lldb
from support.product import MAIN, snapshot

S = snapshot(MAIN)


class InLldb(Case):
    def test_its_core_is_an_input(self):
        core = shutil.copy(S.core, self.folder / "open.core")
        commands = f"isa capture --force {core}", f"isa classes --dot --force -o {core}"
        self.assertEqual(lldb(self.load, *commands, arguments=["--core", core]).count("never replaced"), 2)
        self.assertEqual(core.read_bytes(), S.core.read_bytes())


InLldb, InLldbInPython = both_ways(InLldb)
