"""The build keeps includes from going up a layer. This keeps them from going in a circle within one."""

import graphlib
import re
import unittest
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[2]


def includes_between_folders():
    """For each folder, the folders that it includes, each with one line that does so."""
    found = defaultdict(dict)
    for top in ("decoder", "runtime-model", "commands"):
        for path in (ROOT / top).rglob("*"):
            text = path.read_text() if path.suffix in (".h", ".cpp") else ""
            source = path.relative_to(ROOT)
            for header in map(Path, re.findall(r'^#include "(.+/.+)"', text, re.MULTILINE)):
                if header.parent != source.parent:
                    found[source.parent][header.parent] = f"{source} includes {header}"
    return found


class Folders(unittest.TestCase):
    def test_no_folders_include_each_other(self):
        includes = includes_between_folders()
        self.assertIn(Path("decoder/support"), includes[Path("decoder/macho")])
        try:
            graphlib.TopologicalSorter(includes).prepare()
        except graphlib.CycleError as error:
            cycle = error.args[1]
            steps = (includes[user][used] for used, user in zip(cycle, cycle[1:], strict=False))
            self.fail("\n".join(["a cycle:", *steps]))
