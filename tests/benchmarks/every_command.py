"""Times each command by each way in, as text and as JSON, on a small, a usual and a tenfold process."""

import shlex
import subprocess

from measure import FOLDER, laps, large_process, milliseconds, stamp, table, usual_process

from support.debugger import NATIVE, PYTHON
from support.product import CLI, LLDB, MAIN, snapshot

FORMS = ([], ["--json"])
COMMANDS = (
    *("object $x0", "dispatch $x0 $x1", "chain $x0", "class $x0", "cache $x0", "kind $x0 $x0", "decode 0x1"),
    *("crash", "info", "summary", "classes", "classes --tree", "verify", "doctor", "dump", "swizzles"),
    *("heap", "instances $x0", "refs $x0", "cycles", "pools", f"capture {FOLDER}/saved.core --force"),
)


def in_batch(core, words, repeats):
    script = FOLDER / "batch.txt"
    script.write_text((shlex.join(words) + "\n") * repeats)
    return milliseconds(CLI, "batch", "-t", core, runs=1, stdin=script) / repeats


def in_lldb(core, load, jobs):
    script, stamps = FOLDER / "commands.lldb", FOLDER / "stamps.txt"
    lines = [load, "objc-isa info", stamp(stamps)]
    for words, repeats in jobs:
        lines += [f"objc-isa {' '.join(words)}"] * repeats + [stamp(stamps)]
    script.write_text("\n".join(lines) + "\n")
    subprocess.run(
        [LLDB, "--no-lldbinit", "-b", "-c", core, "-s", script], stdout=subprocess.DEVNULL, check=True
    )
    return [lap / repeats for lap, (_, repeats) in zip(laps(stamps), jobs, strict=True)]


def rows(core):
    lines = [[*command.split(), *form] for command in COMMANDS for form in FORMS]
    shell = [milliseconds(CLI, *words, "-t", core, runs=2) for words in lines]
    jobs = [(words, max(1, int(50 / time))) for words, time in zip(lines, shell, strict=True)]
    ways = [
        shell,
        [in_batch(core, *job) for job in jobs],
        *(in_lldb(core, load, jobs) for load in (NATIVE, PYTHON)),
    ]
    for index, command in enumerate(COMMANDS):
        name = " ".join(word for word in command.split() if word.isalpha() or word == "--tree")
        pairs = (way[2 * index : 2 * index + 2] for way in ways)
        yield (
            f"`{name}`",
            *(", ".join(f"{time:.{2 if time < 10 else 0}f}" for time in pair) for pair in pairs),
        )


def main():
    for title, core in (
        ("190 classes", snapshot(MAIN).core),
        ("10,000 classes in 0.2 GiB", usual_process().core),
        ("100,000 classes in 2 GiB", large_process().core),
    ):
        headings = ["Command", "Shell", "`batch`", "Plugin", "Python"]
        table(f"Every command, in ms as text and as JSON: {title}", headings, rows(core))
