"""Counts round trips to a process of 10,000 classes that is served as a device, with 1 ms added to each."""

import time
from types import SimpleNamespace

from measure import FOLDER, laps, stamp, table, usual_process

from support.core import Core
from support.debugger import NATIVE, PYTHON, attached, phase
from support.product import MAIN, ask, snapshot
from support.stub import Stub


class SlowStub(Stub):
    def count_and_answer(self, packet):
        time.sleep(0.001)
        return super().count_and_answer(packet)


def served(process):
    """In the shape of a snapshot, with the main fixture's registers."""
    runtime = {**snapshot(MAIN).truth["runtime"], "images": ask(process.core, "info")["images"]}
    registers = {**snapshot(MAIN).truth["thread"], "pc": runtime["images"][0]["address"]}
    truth = {"runtime": runtime, "thread": registers}
    return Core(SimpleNamespace(core=process.core, truth=truth))


def main():
    process, stamps = usual_process(), FOLDER / "stamps.txt"
    receiver = process.examples["app_instance"]
    send = next(s for s in process.answers["sends"] if s["imp"] and not s["cache_hit"])
    selector = ask(process.core, "dispatch", "$x0", "$x1")["selector"]
    commands = {
        "The first `object`": f"object {receiver}",
        "Then `dispatch` to it": f"dispatch {receiver} {selector}",
        "`dispatch` to a system object, a miss": f"dispatch {send['receiver']} {send['selector']}",
        "`classes PATTERN`": "classes Controller",
        "`verify`": "verify",
    }
    columns = []
    for load in (NATIVE, PYTHON):
        stub, script = SlowStub(served(process)), [stamp(stamps)]
        for number, command in enumerate(commands.values()):
            script += [phase(number), f"objc-isa {command}", stamp(stamps)]
        output = attached(stub, load, *script)
        assert "error:" not in output, output
        columns.append([f"{stub.packets[str(n)]}, {lap:.0f} ms" for n, lap in enumerate(laps(stamps))])
    table(
        "Round trips and time over a cable",
        ["Command", "Plugin", "Python"],
        zip(commands, *columns, strict=True),
    )
