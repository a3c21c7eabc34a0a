"""Counts round trips to a process of 10,000 classes that is served as a device, with 1 ms added to each.

CABLE_SEED chooses another process of the same shape.
"""

import os
import time
from collections import Counter
from statistics import median_high
from types import SimpleNamespace

from measure import FOLDER, Generated, laps, stamp, table, usual_process

from support.core import Core
from support.debugger import NATIVE, PYTHON, attached, phase
from support.product import MAIN, ask, snapshot
from support.stub import Stub

SENDS, WALKS = 100, 3


class SlowStub(Stub):
    """It stops again as soon as it is resumed, which makes LLDB forget what it has read."""

    def __init__(self, core):
        super().__init__(core)
        self.bytes = Counter()

    def count_and_answer(self, packet):
        if packet.startswith("m"):
            self.bytes[self.phase] += int(packet.split(",")[1], 16)
        time.sleep(0.001)
        return self.answer("?") if packet == "c" else super().count_and_answer(packet)


def served(process):
    """In the shape of a snapshot, with the main fixture's registers."""
    runtime = {**snapshot(MAIN).truth["runtime"], "images": ask(process.core, "info")["images"]}
    registers = {**snapshot(MAIN).truth["thread"], "pc": runtime["images"][0]["address"]}
    truth = {"runtime": runtime, "thread": registers}
    return Core(SimpleNamespace(core=process.core, truth=truth))


def stops(process):
    """The commands of each stop, by their rows in the table."""
    for send in process.answers["sends"][:SENDS]:
        yield {
            "The first `object`": f"object {send['receiver']}",
            "Then `dispatch` to it": f"dispatch {send['receiver']} {send['selector']}",
        }
    for _ in range(WALKS):
        yield {"`classes PATTERN`": "classes Controller", "Then `verify`": "verify"}


def measure(process, load, options):
    """For each row, the round trips, kilobytes and milliseconds of its commands."""
    stub, stamps, script, rows = SlowStub(served(process)), FOLDER / "stamps.txt", [], []
    for commands in stops(process):
        script += [phase("resume"), "continue"]
        for row, command in commands.items():
            script += [phase(len(rows)), stamp(stamps), f"objc-isa {command} {options}", stamp(stamps)]
            rows.append(row)
    output = attached(stub, load, *script)
    assert "\nerror:" not in output, output
    figures = {}
    for number, (row, lap) in enumerate(zip(rows, laps(stamps)[::2], strict=True)):
        figures.setdefault(row, []).append((stub.packets[str(number)], stub.bytes[str(number)] // 1024, lap))
    return {row: list(zip(*pairs, strict=True)) for row, pairs in figures.items()}


def spread(counts):
    return median_high(counts), sorted(counts)[len(counts) * 95 // 100], max(counts)


def rows(process):
    for files, options in (("yes", f"--images {process.folder / 'files'}"), ("no", "")):
        native, python = (measure(process, load, options) for load in (NATIVE, PYTHON))
        for row, (trips, kilobytes, times) in native.items():
            durations = (f"{median_high(each):.0f} ms" for each in (times, python[row][2]))
            yield row, files, *map(str, spread(trips) + spread(kilobytes)[:2]), *durations


def main():
    seed = os.environ.get("CABLE_SEED")
    shape = "--classes=10000", "--images=100", "--gigabytes=0"
    table(
        "Round trips and time over a cable",
        [
            "Command",
            "Local files",
            "Round trips, median",
            "95th percentile",
            "Most",
            "KB, median",
            "95th percentile",
            "Plugin",
            "Python",
        ],
        rows(Generated(f"cable-{seed}", f"--seed={seed}", *shape) if seed else usual_process()),
    )
