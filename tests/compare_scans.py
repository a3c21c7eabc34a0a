"""Checks that another build of the CLI, given as the arguments, scans each heap exactly as this one does."""

import subprocess
import sys
import tempfile
from pathlib import Path

from support.heaps import dense_block, save_with_heap
from support.product import CLI, MAIN, snapshot, snapshots


def answers(program, core, s):
    commands = ["heap", "instances Root --limit 0", "cycles", "pools", "swizzles"]
    commands += [f"refs {s.objects[label]}" for label in ("father", "cycle_a", "association_value")]
    words = [*program, "batch", "--json", "-t", core]
    return subprocess.run(words, input="\n".join(commands), capture_output=True, text=True, check=True).stdout


def main():
    with tempfile.TemporaryDirectory() as folder:
        cores = [(s.core, s) for s in snapshots()]
        for s in map(snapshot, (MAIN, "951.1-x86_64-iossim")):
            block, _ = dense_block(s, 1 << 20, seed=3)
            cores.append((save_with_heap(s, Path(folder) / f"{s.name}.core", [block] * 20), s))
        for core, s in cores:
            if answers(sys.argv[1:], core, s) != answers([CLI], core, s):
                sys.exit(f"the two builds disagree about {core}")
    print(f"The two builds agree about {len(cores)} cores.")


if __name__ == "__main__":
    main()
