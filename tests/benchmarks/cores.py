"""Times the main job on large cores, beside LLDB."""

import os
import shlex
import struct
import subprocess

from measure import FOLDER, Generated, large_process, milliseconds, table

from support.core import segments
from support.product import CLI, LLDB, MAIN, dispatch_command, snapshot

SMALL = snapshot("951.1-arm64e-ios-sharedcache")
SENDS = 200_000


def resident_megabytes(*words):
    """Asked of the running tool, since rusage would count the interpreter that forked it."""
    with subprocess.Popen(
        [CLI, "batch", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as tool:
        print(shlex.join(map(str, words)), file=tool.stdin, flush=True)
        tool.stdout.readline()
        kilobytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(tool.pid)])
        return int(kilobytes) / 1024


def padded_fixture():
    """The main fixture with its heap grown to 2 GiB: the 2 GiB core that LLDB opens fastest."""
    path, contents = FOLDER / "padded" / "process.core", bytearray(snapshot(MAIN).core.read_bytes())
    path.parent.mkdir(exist_ok=True)  # Or the other benchmarks' files would be searched for its binaries.
    *_, (at, _, start, _, offset, _, _) = segments(contents)
    struct.pack_into("<4Q", contents, at + 24, start, 2 << 30, offset, 2 << 30)
    path.write_bytes(contents)
    os.truncate(path, offset + (2 << 30))
    return path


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


def main():
    large = large_process()
    kernel = Generated("kernel", "--seed=2", "--style=kernel", "--gigabytes=40")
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
