"""Runs the benchmarks that are named, or all of them."""

import importlib
import sys

from measure import FOLDER

FOLDER.mkdir(exist_ok=True)
(FOLDER / "stamps.txt").unlink(missing_ok=True)
for name in sys.argv[1:] or (
    "cores",
    "every_command",
    "extremes",
    "cable",
    "heap",
    "leaks",
    "malloc",
    "dump",
    "crashes",
    "names",
    "swift",
    "baseline",
):
    importlib.import_module(name).main()
