"""Writes crash reports in Apple's two forms, from a description of a crash."""

import base64
import json
import random
import uuid
from dataclasses import dataclass, field
from types import SimpleNamespace

from .product import BUILD

LIBOBJC, APP = "libobjc.A.dylib", "Notes"
CRASHES = BUILD / "fixtures" / "crashes"
CALLER = (APP, "-[Importer run]", 212)


def path_of(image):
    return f"/Applications/{APP}.app/{APP}" if image == APP else f"/usr/lib/{image}"


def recorded(name):
    """A snapshot of a real fault."""
    snapshot = SimpleNamespace(name=name, folder=CRASHES / f"objc4-{name}")
    snapshot.core = snapshot.folder / "process.core"
    snapshot.truth = json.loads((snapshot.folder / "truth.json").read_text())
    return snapshot


def all_recorded():
    return [recorded(folder.name.removeprefix("objc4-")) for folder in sorted(CRASHES.iterdir())]


@dataclass
class Crash:
    """A frame is an image, a symbol and an offset. Without a symbol, the offset is from the image."""

    frames: list
    registers: dict = field(default_factory=dict)
    fault: int | None = None
    exception: str = "EXC_BAD_ACCESS"
    signal: str = "SIGSEGV"
    subtype: str = ""
    cpu: str = "ARM-64"
    message: str = ""
    selector: str = ""
    thrown: list = field(default_factory=list)
    instruction: bytes = b""
    images: dict = field(default_factory=dict)
    other_threads: list = field(default_factory=list)

    def all_images(self):
        frames = [frame for stack in [self.frames, self.thrown, *self.other_threads] for frame in stack]
        names = dict.fromkeys(image for image, _, _ in frames)
        made = {name: (0x190000000 + (n << 20), uuid.UUID(int=n + 1)) for n, name in enumerate(names)}
        app = {APP: (0x102000000, made[APP][1])} if APP in made else {}
        return made | app | self.images

    def described_fault(self):
        return self.subtype if self.fault is None else f"KERN_INVALID_ADDRESS at {self.fault:#018x}"

    def text(self):
        images = self.all_images()

        def stack(frames):
            for n, (image, symbol, offset) in enumerate(frames):
                base = images[image][0]
                yield f"{n:<4}{image:<30}\t{base + offset:#018x} {symbol or hex(base)} + {offset}"
            yield ""

        lines = [f"Code Type:             {self.cpu} (Native)", ""]
        lines += [f"Exception Type:        {self.exception} ({self.signal})"]
        lines += [f"Exception Codes:       {self.described_fault()}", ""]
        if self.message or self.selector:
            note = self.message or f"objc_msgSend() selector name: {self.selector}"
            lines += ["Application Specific Information:", note, ""]
        if self.thrown:
            lines += ["Last Exception Backtrace:", *stack(self.thrown)]
        for n, frames in enumerate(self.other_threads):
            lines += [f"Thread {n}:", *stack(frames)]
        crashed = len(self.other_threads)
        lines += [f"Thread {crashed} Crashed:", *stack(self.frames)]
        cells = [f"{name:>6}: {value:#018x}" for name, value in self.registers.items()]
        lines += [f"Thread {crashed} crashed with {self.cpu} Thread State (64-bit):"]
        lines += [" ".join(cells[n : n + 4]) for n in range(0, len(cells), 4)]
        lines += ["", "Binary Images:"]
        for name, (base, identity) in images.items():
            lines += [f"{base:#x} - {base + 0xFFFF:#x} {name} (1.0) <{identity}> {path_of(name)}"]
        return "\n".join(lines) + "\n"

    def ips(self, **style):
        images = self.all_images()
        index = {name: n for n, name in enumerate(images)}

        def stack(frames):
            return [
                {"imageOffset": offset, "imageIndex": index[image]}
                | ({"symbol": symbol, "symbolLocation": offset} if symbol else {})
                for image, symbol, offset in frames
            ]

        state = {name: {"value": value} for name, value in self.registers.items() if name[0] != "x"}
        if "x0" in self.registers:
            state["x"] = [{"value": self.registers.get(f"x{n}", 1)} for n in range(29)]
        if self.selector:
            (state["x"][1] if "x" in state else state["rsi"])["objc-selector"] = self.selector
        body = {
            "cpuType": self.cpu,
            "instructionByteStream": {"atPC": base64.b64encode(self.instruction).decode()},
            "exception": {"type": self.exception, "signal": self.signal, "subtype": self.described_fault()},
            "asi": {"CoreFoundation": [self.message]},
            "lastExceptionBacktrace": stack(self.thrown),
            "faultingThread": len(self.other_threads),
            "threads": [{"threadState": state, "frames": stack(frames)} for frames in self.other_threads]
            + [{"triggered": True, "threadState": state, "frames": stack(self.frames)}],
            "usedImages": [
                {"base": base, "size": 0x10000, "uuid": str(identity), "name": name, "path": path_of(name)}
                for name, (base, identity) in images.items()
            ],
        }
        header = json.dumps({"app_name": APP, "bug_type": "309"})
        return f"{header}\n{json.dumps(body, **({'separators': (',', ':')} | style))}\n"


def crash_of(snapshot):
    """The registers of a real fault, as a crash reporter would have them."""
    truth = snapshot.truth["crash"]
    thread = snapshot.truth["thread"]
    registers = {name: int(value, 16) for name, value in thread.items() if str(value).startswith("0x")}
    symbol, offset = truth["pc_symbol"].split("+")
    fault = int(truth["fault_address"], 16)
    return Crash(
        [(LIBOBJC, symbol, int(offset)), CALLER],
        registers,
        fault or None,
        subtype="EXC_I386_GPFLT",
        cpu="X86-64" if "rdi" in registers else "ARM64_32" if "arm64_32" in snapshot.name else "ARM-64",
        selector=truth["selector"],
    )


def fill_out(crash, seed, threads, images):
    """Adds the idle threads and loaded images that make up most of a real report."""
    chance = random.Random(seed)
    names = [f"Framework{n}" for n in range(images)]
    crash.images = {
        name: (0x1A0000000 + (n << 20), uuid.UUID(int=chance.getrandbits(128)))
        for n, name in enumerate(names)
    }
    crash.other_threads = [
        [
            (
                chance.choice(names),
                f"-[Worker{chance.randrange(999)} performTask:withOptions:]",
                chance.randrange(4000),
            )
            for _ in range(chance.randrange(4, 30))
        ]
        for _ in range(threads)
    ]
    return crash
