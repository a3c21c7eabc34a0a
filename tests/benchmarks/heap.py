"""Times the scan of a dense 2 GiB heap against a plain read of the same file, and `cycles` on long chains."""

import os
import random
import resource
import subprocess
from itertools import repeat
from pathlib import Path
from statistics import median
from types import SimpleNamespace

from measure import FOLDER, Generated, milliseconds, table

from support.core import segments
from support.heaps import dense_block, heap_end, linked_nodes, save_with_heap
from support.product import CLI, MAIN, ask_all, snapshot

BLOCK = 8 << 20
ALLOWED_MEGABYTES = 64


def dense_core(name, process, models=None):
    path = FOLDER / f"dense-{name}.core"
    if not path.exists():
        block, _ = dense_block(process, BLOCK, seed=1, models=models)
        save_with_heap(process, path, repeat(block, (2 << 30) // BLOCK))
    return path


def dense_cores():
    """A name, a core and one of its objects."""
    for name in (MAIN, "951.1-x86_64-macos", "951.1-x86_64-iossim"):
        yield name, dense_core(name, snapshot(name)), snapshot(name).objects["son"]

    generated = Generated("unpadded", "--seed=4", "--gigabytes=0")
    end = max(start + size for _, _, start, size, *_ in segments(generated.core.read_bytes()))
    process = SimpleNamespace(core=generated.core, truth={"runtime": {"heap": {"end": hex(end)}}})
    objects = ask_all(generated.core, [["object", send["receiver"]] for send in generated.answers["sends"]])
    models = [{"isa_word": o["isa"], "class": o["class"]} for o in objects if o["kind"] == "instance"]
    yield "100,000 classes", dense_core("generated", process, models), generated.examples["app_instance"]


def plain_reader():
    program = FOLDER / "heap_read"
    source = Path(__file__).with_name("heap_read.cpp")
    compiler = os.environ.get("CXX", "c++")
    subprocess.run(
        [compiler, "-std=c++20", "-O3", "-march=native", "-pthread", source, "-o", program], check=True
    )
    return program


def fits_in_memory_limit(*words):
    """RLIMIT_DATA counts what is allocated and the threads' stacks, but not the mapped core."""

    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (256 << 10,) * 2)
        resource.setrlimit(resource.RLIMIT_DATA, (ALLOWED_MEGABYTES << 20,) * 2)

    return subprocess.run([CLI, *words], preexec_fn=limit, capture_output=True).returncode == 0


def scans():
    reader = plain_reader()
    for name, core, instance in dense_cores():
        # A path takes a graph of every object, which graphs() times.
        for words in (["heap"], ["refs", instance, "--no-path"]):
            # In turns, since a shared machine's bandwidth drifts.
            turns = [
                (milliseconds(reader, core, runs=2), milliseconds(CLI, *words, "-t", core, runs=2))
                for _ in range(7)
            ]
            plain, ours = map(median, zip(*turns, strict=True))
            fits = "yes" if fits_in_memory_limit(*words, "-t", core) else "no"
            yield name, f"`{words[0]}`", f"{ours:.0f} ms", f"{plain:.0f} ms", f"{plain / ours:.2f}", fits


def graphs():
    main = snapshot(MAIN)
    for count in (250_000, 1_000_000):
        order = random.Random(count).sample(range(count), count)
        ring = [0] * count
        for node, successor in zip(order, order[1:] + order[:1], strict=True):
            ring[node] = successor
        for shape, successors in (("One shuffled ring", ring), ("Pairs", [n ^ 1 for n in range(count)])):
            core = save_with_heap(main, FOLDER / "graph.core", [linked_nodes(main, successors)])
            commands = (["cycles"], ["refs", hex(heap_end(main))])
            yield (
                shape,
                f"{count:,}",
                *(f"{milliseconds(CLI, *c, '-t', core, runs=3):.0f} ms" for c in commands),
            )


def main():
    table(
        "A scan of 2 GiB with an object every 256 bytes",
        [
            "Runtime",
            "Command",
            "objc-isa",
            "Plain read",
            "Share of its speed",
            f"Within {ALLOWED_MEGABYTES} MB",
        ],
        scans(),
    )
    table("The object graph", ["Shape", "Objects", "`cycles`", "`refs`, with its path"], graphs())
