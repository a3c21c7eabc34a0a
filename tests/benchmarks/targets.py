"""Each kind of target at a usual and at a tenfold size, with the commands that it answers."""

import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

from dump import generated
from measure import FOLDER, large_process, usual_process

from support import reports, zones
from support.binaries import build
from support.minidumps import minidump
from support.product import CLI, MAIN, snapshot
from support.swift import FRESH, SwiftProcess, words

ABOUT_A_STOP = ("object $x0", "dispatch $x0 $x1", "chain $x0", "class $x0", "cache $x0", "kind $x0 $x0")
ABOUT_THREADS = ("crash", "bt", "registers", "threads", "pools")
ABOUT_CLASSES = ("summary", "classes", "classes --tree", "methods *view*", "senders init", "verify", "dump")
ABOUT_THE_HEAP = ("heap", "instances $x0", "refs $x0", "cycles", "leaks")
EVERY_COMMAND = (
    *ABOUT_A_STOP,
    *ABOUT_THREADS,
    *ABOUT_CLASSES,
    *ABOUT_THE_HEAP,
    *("decode 0x1", "protocol *", "info", "doctor", "swizzles", f"capture {FOLDER}/saved.core --force"),
)


@dataclass
class Target:
    title: str
    path: Path
    commands: tuple
    lldb_option: str | None = "--core"  # None for a report, which neither LLDB nor `batch` opens.


def with_malloc(megabytes):
    name, grow = zones.GROWERS["xzone"]
    core = zones.ZoneCore(zones.recorded(name))
    grow(core, megabytes // 2, megabytes // 2)
    core.set_registers(x0=int(zones.objects(core.snapshot, freed=False)[0]["address"], 16))
    return core.save(FOLDER / f"malloc-{megabytes}.core")


def with_swift(count):
    """A tree of nodes, each held by its parent's `next` or by a closure. Some hold themselves too."""
    process, rng = SwiftProcess(), random.Random(count)
    metadata, nodes = process.context_metadata("@", "Si", "@"), []
    for _ in range(count):
        node = process.node(next=rng.choice(nodes or [0]))
        held = node if rng.random() < 0.01 else rng.choice(nodes or [0])
        process.set(
            node, "Node", action=process.closure(process.allocate(words(metadata, FRESH, held, 3, 0)))
        )
        nodes.append(node)
    return process.save(FOLDER / f"swift-{count}.core", x0=nodes[-1])


def captured(core):
    path = FOLDER / f"captured-{core.parent.name}.core"
    subprocess.run([CLI, "capture", path, "--force", "-t", core], check=True, capture_output=True)
    return path


def crashed(threads):
    path = FOLDER / f"crash-{threads}.ips"
    crash = reports.crash_of(reports.recorded("951.1-arm64e-macos-crash-freed-freelist"))
    reports.fill_out(crash, 1, threads, 20 * threads)
    path.write_text(crash.ips())
    return path


def dumped(whole):
    path = FOLDER / f"crash-{whole}.dmp"
    path.write_bytes(minidump(reports.recorded("951.1-arm64e-macos-crash-freed-freelist"), whole=whole))
    return path


def every_target():
    yield Target("A core of 190 classes", snapshot(MAIN).core, EVERY_COMMAND)
    for classes, process in (("10,000", usual_process()), ("100,000", large_process())):
        yield Target(f"A core of {classes} classes", process.core, EVERY_COMMAND)
        yield Target(
            f"A capture of {classes} classes", captured(process.core), ("dispatch $x0 $x1", "verify")
        )
    for megabytes in (100, 1000):
        yield Target(f"xzone, {megabytes:,} MB", with_malloc(megabytes), ("object $x0", *ABOUT_THE_HEAP))
    for count in (10_000, 100_000):
        yield Target(f"Swift, {count:,} objects", with_swift(count), ("object $x0", *ABOUT_THE_HEAP))
    yield Target("A small binary", build("arm64", "opcodes").library, ABOUT_CLASSES, "--file")
    yield Target("A binary of 20,000 classes", generated("opcodes"), ABOUT_CLASSES, "--file")
    for threads in (30, 300):
        yield Target(f"A report of {threads} threads", crashed(threads), ("crash",), None)
    for holds, whole in (("stacks", False), ("all memory", True)):
        yield Target(f"A minidump of {holds}", dumped(whole), ("crash", "bt", "registers"))
