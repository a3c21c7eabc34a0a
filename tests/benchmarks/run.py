"""Times the product beside its peers, in one run. Each figure is a median."""

import json
import os
import shlex
import struct
import subprocess
import sys
import tempfile

from support.core import segments
from support.product import BUILD, CLI, LLDB, MAIN, PLUGIN, dispatch_command, snapshot

FOLDER = BUILD / "benchmarks"
SMALL = snapshot("951.1-arm64e-ios-sharedcache")
SENDS = 200_000


def milliseconds(*words, runs=40, stdin=None):
    with tempfile.NamedTemporaryFile() as report:
        command = shlex.join(map(str, words))
        how = [f"{command} < {stdin}"] if stdin else ["--shell=none", command]
        options = ["--warmup=1", f"--runs={runs}", f"--export-json={report.name}"]
        subprocess.run(["hyperfine", *options, *how], check=True, capture_output=True)
        return 1000 * json.load(report)["results"][0]["median"]


def resident_megabytes(*words):
    """Asked of the running tool, since rusage would count the interpreter that forked it."""
    with subprocess.Popen(
        [CLI, "batch", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as tool:
        print(shlex.join(map(str, words)), file=tool.stdin, flush=True)
        tool.stdout.readline()
        kilobytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(tool.pid)])
        return int(kilobytes) / 1024


class Generated:
    def __init__(self, name, *options):
        self.folder = FOLDER / name
        if not (self.folder / "answers.json").exists():
            subprocess.run(
                [sys.executable, "-B", "-m", "generator", self.folder, *options],
                check=True,
                stdout=subprocess.DEVNULL,
            )
        self.core = self.folder / "process.core"
        self.answers = json.loads((self.folder / "answers.json").read_text())
        self.examples = self.answers["examples"]


def padded_fixture():
    """The main fixture with its heap grown to 2 GiB: the 2 GiB core that LLDB opens fastest."""
    path, contents = FOLDER / "padded.core", bytearray(snapshot(MAIN).core.read_bytes())
    *_, (at, _, start, _, offset, _, _) = segments(contents)
    struct.pack_into("<4Q", contents, at + 24, start, 2 << 30, offset, 2 << 30)
    path.write_bytes(contents)
    os.truncate(path, offset + (2 << 30))
    return path


def table(title, headings, rows):
    print(f"\n## {title}\n\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def cold_start(large):
    for name, core, receiver in (
        ("the fixture, padded", padded_fixture(), snapshot(MAIN).objects["son"]),
        ("generated", large.core, large.examples["app_instance"]),
    ):
        words = ["dispatch", "$x0", "$x1", "-t", core]
        ours = milliseconds(CLI, *words)
        peer = milliseconds(LLDB, "--no-lldbinit", "-b", "-c", core, "-o", f"memory read {receiver}", runs=5)
        yield (
            name,
            f"{ours:.1f} ms",
            f"{peer:.0f} ms",
            f"{peer / ours:.0f}×",
            f"{resident_megabytes(*words):.0f} MB",
        )


def batch(large):
    for name, core, sends in (
        ("fixture", snapshot(MAIN).core, snapshot(MAIN).truth["sends"]),
        ("generated", large.core, large.answers["sends"]),
    ):
        script = FOLDER / "sends.txt"
        script.write_text(
            "".join(shlex.join(dispatch_command(sends[n % len(sends)])) + "\n" for n in range(SENDS))
        )
        times = [
            milliseconds(CLI, "batch", "-t", core, *form, runs=3, stdin=script) for form in (["--json"], [])
        ]
        yield name, *(f"{round(SENDS / time):,},000" for time in times)


def one_question(large, kernel):
    examples = large.examples
    for name, small, big in (
        ("`object`", ["object", "$x0"], ["object", examples["cache_instance"]]),
        ("`class`, realized", ["class", "Widget"], ["class", examples["realized_cache_class"]]),
        ("`class`, unrealized", ["class", "Sleeper"], ["class", examples["unrealized_cache_class"]]),
        ("`class`, the app's", ["class", "Son"], ["class", examples["app_class"]]),
        ("`dispatch`", ["dispatch", "$x0", "$x1"], ["dispatch", "$x0", "$x1"]),
        (
            "`dispatch`, unrealized",
            ["dispatch", "Sleeper", "class"],
            ["dispatch", examples["unrealized_cache_class"], "class"],
        ),
    ):
        base = milliseconds(CLI, *small, "-t", SMALL.core, runs=100)
        times = [milliseconds(CLI, *big, "-t", each.core, runs=100) for each in (large, kernel)]
        yield name, f"{base:.1f} ms", *(f"{time:.1f} ms, {time / base:.1f}×" for time in times)


def every_class(quarter, large):
    for words in (["classes"], ["classes", "--json"], ["classes", "--tree"], ["verify"]):
        times = [milliseconds(CLI, *words, "-t", each.core, runs=7) for each in (quarter, large)]
        growth = (times[1] / large.answers["classes"]) / (times[0] / quarter.answers["classes"])
        yield f"`{' '.join(words)}`", *(f"{time:.0f} ms" for time in times), f"{growth:.2f}×"


def in_lldb(large):
    repeats = 500
    for name, core in (("fixture", snapshot(MAIN).core), ("generated", large.core)):
        times = []
        for count in (0, repeats):
            script = FOLDER / "commands.lldb"
            script.write_text(f"plugin load {PLUGIN}\n" + "objc-isa dispatch $x0 $x1\n" * count)
            times.append(milliseconds(LLDB, "--no-lldbinit", "-b", "-c", core, "-s", script, runs=3))
        yield name, f"{(times[1] - times[0]) / repeats:.2f} ms"


def main():
    FOLDER.mkdir(exist_ok=True)
    large = Generated("large", "--seed=2")
    kernel = Generated("kernel", "--seed=2", "--style=kernel", "--gigabytes=40")
    quarter = Generated("quarter", "--seed=2", "--classes=25000", "--images=250")
    table(
        "One `dispatch` from a cold start, on a 2 GiB core",
        ["Core", "objc-isa", "`lldb` reading a word", "Faster by", "Resident"],
        cold_start(large),
    )
    table("`batch`, in sends a second", ["Core", "JSON", "Text"], batch(large))
    table(
        "One question, small and large",
        ["Command", "Fixture", "Generated, 2 GiB", "Kernel layout, 40 GiB"],
        one_question(large, kernel),
    )
    table(
        "Every class",
        ["Command", "25,000 classes", "100,000 classes", "Growth in time per class"],
        every_class(quarter, large),
    )
    table("One `dispatch` inside LLDB, on a core", ["Core", "Plugin"], in_lldb(large))


if __name__ == "__main__":
    main()
