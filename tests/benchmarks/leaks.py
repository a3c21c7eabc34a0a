"""Times `leaks` on up to 8 million linked objects in 2 GiB, against a plain read of the same file."""

import os
import random
import subprocess
from array import array
from statistics import median

from heap import plain_reader
from measure import FOLDER, milliseconds, table

from support.core import Core
from support.heaps import NEXT, heap_end, isa_of, save_with_heap
from support.product import CLI, MAIN, ask, snapshot

STRIDE = 256
PART = 1 << 16


def linked_heap(path, count, reach):
    """Each successor is among `reach` neighbours. A global holds a list of the first nine tenths, and
    the rest are leaked rings."""
    main, rng, order = snapshot(MAIN), random.Random(count), array("I")
    for first in range(0, count, reach):
        order.extend(rng.sample(range(first, min(first + reach, count)), min(reach, count - first)))
    kept, end = count * 9 // 10, heap_end(main)
    successors = array("Q", bytes(8 * count))
    for place, node in enumerate(order):
        following = place + 1 if place < kept or (place - kept) % 4 != 3 else place - 3
        if place != kept - 1 and following < count:
            successors[node] = end + STRIDE * order[following]

    def parts():
        for first in range(0, count, PART):
            some = successors[first : first + PART]
            words = array("Q", [isa_of(main, "cycle_b")] + [0] * (STRIDE // 8 - 1)) * len(some)
            words[NEXT :: STRIDE // 8] = some
            yield words.tobytes()

    core = Core(main)
    slot = next(
        r["slot"] for r in ask(main.core, "refs", main.objects["son"])["references"] if r["kind"] == "global"
    )
    core.write_word(int(slot, 16), end + STRIDE * order[0])
    return save_with_heap(main, path, parts(), core)


def peak_allocated(*words):
    """In bytes: resident memory less the mapped core, sampled as it runs."""
    child, peak = subprocess.Popen([CLI, *words], stdout=subprocess.DEVNULL), 0
    while child.poll() is None:
        with open(f"/proc/{child.pid}/status") as status:
            peak = max(
                [peak, *(1024 * int(line.split()[1]) for line in status if line.startswith("RssAnon"))]
            )
    return peak


def rows():
    reader = plain_reader()
    for count, reach in ((1 << 20, 4096), (1 << 23, 4096), (1 << 23, 1 << 23)):
        core = linked_heap(FOLDER / "linked.core", count, reach)
        turns = [
            (milliseconds(reader, core, runs=2), milliseconds(CLI, "leaks", "-t", core, runs=2))
            for _ in range(3)
        ]
        plain, ours = map(median, zip(*turns, strict=True))
        memory = f"{peak_allocated('leaks', '-t', core) / count:.0f}" if os.path.exists("/proc") else ""
        links = "anywhere" if reach == count else "within 1 MB"
        yield f"{count:,}", links, f"{ours:.0f} ms", f"{ours / plain:.1f}", memory
        core.unlink()


def main():
    table(
        "`leaks`, with a tenth of the objects leaked",
        ["Objects", "Links", "Time", "Plain reads", "Bytes an object"],
        rows(),
    )
