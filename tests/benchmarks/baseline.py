"""Times this build against the one that OBJC_ISA_BASELINE names, in turns, on what both can do."""

import os
import shlex

from dump import generated
from measure import FOLDER, in_turns, large_process, table, usual_process

from support.heaps import dense_block, linked_nodes, save_with_heap
from support.product import CLI, MAIN, dispatch_command, snapshot

QUICK = ("object $x0", "dispatch $x0 $x1", "chain $x0", "class $x0", "cache $x0", "crash", "info")
LONG = (
    "classes",
    "verify",
    "swizzles",
    "dump",
    "heap",
    "refs $x0",
    "cycles",
    f"capture {FOLDER}/saved.core --force",
)


def jobs():
    """A title, the words, how many runs a turn has, and the standard input."""
    large, main = large_process(), snapshot(MAIN)
    for command in QUICK:
        yield f"`{command.split()[0]}`, 100,000 classes", [*command.split(), "-t", large.core], 30, None
    for classes, process in (("10,000", usual_process()), ("100,000", large)):
        for command in LONG:
            yield (
                f"`{command.split()[0]}`, {classes} classes",
                [*command.split(), "-t", process.core],
                1,
                None,
            )
    script = FOLDER / "sends.txt"
    script.write_text(
        "".join(shlex.join(dispatch_command(send)) + "\n" for send in large.answers["sends"]) * 10
    )
    for form in ([], ["--json"]):
        yield f"`{' '.join(['batch', *form])}` of sends", ["batch", "-t", large.core, *form], 1, script
    dense = save_with_heap(main, FOLDER / "dense.core", [dense_block(main, 8 << 20, 1)[0]] * 128)
    yield "`heap`, 1 GiB of objects", ["heap", "-t", dense], 1, None
    yield "`refs`, the same", ["refs", "$x0", "--no-path", "-t", dense], 1, None
    pairs = save_with_heap(main, FOLDER / "pairs.core", [linked_nodes(main, [n ^ 1 for n in range(1 << 20)])])
    yield "`cycles`, a million objects", ["cycles", "-t", pairs], 1, None
    yield "`dump` of a binary", ["dump", "-t", generated("opcodes")], 1, None


def rows(baseline):
    for title, words, runs, stdin in jobs():
        ours, before = in_turns([CLI, *words], [baseline, *words], runs, stdin=stdin)
        yield title, f"{ours:.1f}", f"{before:.1f}", f"{ours / before:.2f}"


def main():
    if baseline := os.environ.get("OBJC_ISA_BASELINE"):
        table("Against the baseline", ["Work", "This build, ms", "The baseline, ms", "Ratio"], rows(baseline))
