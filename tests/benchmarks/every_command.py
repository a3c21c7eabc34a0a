"""Times each command on each kind of target by each way in, as text and as JSON, and ranks the gaps."""

import shlex
import subprocess

from measure import FOLDER, laps, milliseconds, stamp, table
from targets import every_target

from support.debugger import NATIVE, PYTHON
from support.product import CLI, LLDB

FORMS = ([], ["--json"])
WAYS = ("Shell", "`batch`", "Plugin", "Python")
NOTICEABLE_MS = 10


def in_batch(target, words, repeats):
    script = FOLDER / "batch.txt"
    script.write_text((shlex.join(words) + "\n") * repeats)
    return milliseconds(CLI, "batch", "-t", target.path, runs=1, stdin=script) / repeats


def in_lldb(target, load, jobs):
    script, stamps = FOLDER / "commands.lldb", FOLDER / "stamps.txt"
    lines = [load, "objc-isa info", stamp(stamps)]
    for words, repeats in jobs:
        lines += [f"objc-isa {' '.join(words)}"] * repeats + [stamp(stamps)]
    script.write_text("\n".join(lines) + "\n")
    source = f"command source --stop-on-error false {script}"
    words = [LLDB, "--no-lldbinit", "-b", target.lldb_option, target.path, "-o", source]
    done = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=True)
    print(*dict.fromkeys(line for line in done.stderr.splitlines() if "error" in line), sep="\n", end="")
    return [lap / repeats for lap, (_, repeats) in zip(laps(stamps), jobs, strict=True)]


def timed(target):
    """For each line, its time by each way in."""
    lines = [[*command.split(), *form] for command in target.commands for form in FORMS]
    shell = [milliseconds(CLI, *words, "-t", target.path, runs=2) for words in lines]
    jobs = [(words, max(1, int(50 / time))) for words, time in zip(lines, shell, strict=True)]
    ways = [shell]
    if target.lldb_option:
        ways += [
            [in_batch(target, *job) for job in jobs],
            *(in_lldb(target, load, jobs) for load in (NATIVE, PYTHON)),
        ]
    return list(zip(map(name_of, lines), zip(*ways, strict=True), strict=True))


def name_of(words):
    return f"`{' '.join([words[0], *(word for word in words if word in ('--tree', '--json'))])}`"


def shown(time):
    return f"{time:,.{2 if time < 10 else 0}f}"


def main():
    gaps = []
    for target in every_target():
        times = timed(target)
        rows = (
            (name, *(f"{shown(a)}, {shown(b)}" for a, b in zip(text, json, strict=True)))
            for (name, text), (_, json) in zip(times[::2], times[1::2], strict=True)
        )
        table(f"{target.title}, in ms as text and as JSON", ["Command", *WAYS[: len(times[0][1])]], rows)
        gaps += [
            (time / ways[0], target.title, name, way, shown(time))
            for name, ways in times
            for way, time in zip(WAYS, ways, strict=False)
            if time > NOTICEABLE_MS
        ]
    rows = ((*gap, f"{ratio:.1f}") for ratio, *gap in sorted(gaps, reverse=True)[:10])
    table("The furthest behind the shell", ["Target", "Command", "Way in", "ms", "Over the shell's"], rows)
