"""Swift's objects against as many of Objective-C's: the time for a million, and the round trips for one."""

import random
import struct
from statistics import median
from types import SimpleNamespace

from measure import FOLDER, milliseconds, table

from support.core import Core
from support.debugger import NATIVE, attached, phase
from support.heaps import linked_nodes, save_with_heap
from support.product import CLI, MAIN, ask, snapshot
from support.stub import Stub
from support.swift import FOLDER as BINARIES
from support.swift import FRESH, HEAP, SwiftProcess, small_string

COUNT = 1_000_000


def rings():
    """Two heaps of 32-byte objects, each with one strong reference, in shuffled rings of ten."""
    order = random.Random(COUNT).sample(range(COUNT), COUNT)
    successors = [0] * COUNT
    for place, node in enumerate(order):
        successors[node] = order[place - place % 10 + (place + 1) % 10]
    objc = save_with_heap(snapshot(MAIN), FOLDER / "objc.core", [linked_nodes(snapshot(MAIN), successors)])
    process = SwiftProcess()
    cls = next(address for name, address in process.symbols.items() if name.endswith("4UndoL_CN"))
    start = HEAP + len(process.memory[HEAP])
    process.allocate(b"".join(struct.pack("<4Q", cls, FRESH, 2, start + 32 * each) for each in successors))
    return objc, process.save(FOLDER / "swift.core")


def timings():
    cores = rings()
    assert all(len(ask(core, "leaks", "--limit", "0")["leaks"]) >= COUNT for core in cores)
    for command in ("heap", "cycles", "leaks"):
        turns = [[milliseconds(CLI, command, "-t", core, runs=2) for core in cores] for _ in range(3)]
        objc, swift = map(median, zip(*turns, strict=True))
        yield f"`{command}`", f"{objc:.0f} ms", f"{swift:.0f} ms", f"{swift / objc:.2f}"


def round_trips():
    process, main = SwiftProcess(), snapshot(MAIN)
    friend = process.new("User", name=small_string("Bob"))
    user = process.new("User", name=small_string("Alice"), bestFriend=process.side_table(friend, 1))
    message = process.new("Message", author=user, link=friend)
    core = process.save(FOLDER / "swift-small.core")
    runtime = {**main.truth["runtime"], "images": ask(core, "info")["images"]}
    served = SimpleNamespace(core=core, truth={**main.truth, "runtime": runtime})
    for name, address in (
        ("Objective-C's `Person`", main.objects["person"]),
        ("Swift's `User`", hex(user)),
        ("Swift's `Message`", hex(message)),
    ):
        stub = Stub(Core(served))
        files = f"--images {BINARIES} --images {main.folder}"
        output = attached(stub, NATIVE, phase("object"), f"objc-isa object {address} {files}", phase("end"))
        assert "is an instance of" in output, output
        yield name, str(stub.packets["object"])


def main():
    table("A million objects", ["Command", "Objective-C", "Swift", "Ratio"], timings())
    table("The first `object` over a cable", ["Object", "Round trips"], round_trips())
