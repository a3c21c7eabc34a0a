"""An exact `heap` of 2 GiB in each allocator's format, and what a verdict adds to `object`."""

import json
from types import SimpleNamespace

from heap import plain_reader
from measure import FOLDER, in_turns, table

from support.debugger import NATIVE, attached, phase
from support.product import CLI, ask
from support.zones import GROWERS, NANO, XZONE, ZoneCore, ZoneStub, objects, recorded

SHAPES = {"All 256-byte objects": (2048, 0), "Nine tenths in 1 MB buffers": (204, 1844)}


def without_zones(core):
    """With no libmalloc to be found, `object` does what it would without the records."""
    core.bytes = core.bytes.replace(b"libsystem_malloc.dylib", b"libsystem_nalloc.dylib")
    runtime = json.loads(
        json.dumps(core.snapshot.truth["runtime"]).replace("libsystem_malloc", "libsystem_nalloc")
    )
    core.snapshot = SimpleNamespace(truth={**core.snapshot.truth, "runtime": runtime})
    return core


def counts():
    reader, path = plain_reader(), FOLDER / "zones.core"
    for allocator, (name, grow) in GROWERS.items():
        for shape, megabytes in SHAPES.items():
            core = ZoneCore(recorded(name))
            blocks = grow(core, *megabytes) + len(core.snapshot.malloc["blocks"])
            assert ask(core.save(path), "heap")["blocks"] == blocks
            plain, ours = in_turns([reader, path], [CLI, "heap", "-t", path], 2)
            yield allocator, shape, f"{ours:.0f} ms", f"{plain:.0f} ms", f"{plain / ours:.2f}"
    path.unlink()


def samples():
    """For each kind of memory, live objects in it."""
    for name, label, zone, sizes in (
        (XZONE, "xzone", "DefaultMallocZone", range(16, 32769)),
        (XZONE, "xzone, large", "DefaultMallocZone", range(32769, 1 << 30)),
        (NANO, "nano", "DefaultMallocZone", range(16, 257)),
        (NANO, "magazine, tiny", "MallocHelperZone", range(16, 1009)),
        (NANO, "magazine, small and up", "MallocHelperZone", range(1024, 1 << 30)),
        (NANO, "A program's own zone", "SecondZone", range(1 << 30)),
    ):
        blocks = {
            b["address"] for b in recorded(name).malloc["blocks"] if b["zone"] == zone and b["size"] in sizes
        }
        found = [o["address"] for o in objects(recorded(name), freed=False) if o["address"] in blocks]
        yield label, recorded(name), found[len(found) // 2 :: max(len(found) // 40, 1)]


def round_trips(core, addresses):
    stub = ZoneStub(core)
    attached(
        stub,
        NATIVE,
        *(line for n, each in enumerate(addresses) for line in (phase(n), f"objc-isa object {each}")),
    )
    return [stub.packets[str(n)] for n in range(len(addresses))]


def verdicts():
    for label, snapshot, addresses in samples():
        cores = [ZoneCore(snapshot), without_zones(ZoneCore(snapshot))]
        paths = [core.save(FOLDER / f"verdict-{n}.core") for n, core in enumerate(cores)]
        ours, before = in_turns(*([CLI, "object", addresses[0], "-t", path] for path in paths), 20)
        added = [a - b for a, b in zip(*(round_trips(core, addresses) for core in cores), strict=True)]
        yield label, f"{ours / before:.2f}", str(added[0]), str(max(added[1:]))


def main():
    table(
        "An exact `heap` of 2 GiB",
        ["Allocator", "Heap", "objc-isa", "Plain read", "Times its speed"],
        counts(),
    )
    table(
        "What the verdict adds to `object`",
        ["Block", "Time, over that without", "Round trips, the first time", "Most, after"],
        verdicts(),
    )
