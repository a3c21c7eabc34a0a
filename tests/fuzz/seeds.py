"""Writes each fuzz target's seeds, from the project's own fixtures: `seeds.py FOLDER`."""

import random
import struct
import sys
from pathlib import Path

from support import reporters
from support.binaries import FORMS, build
from support.core import Core
from support.minidumps import minidump
from support.product import BUILD, MAIN, snapshot
from support.reports import crash_of, recorded
from support.swift import APP, SwiftProcess, linked


def patch_lists(most):
    rng = random.Random(most)
    for command in range(64):
        yield bytes([command // 2 + command, command]) + rng.randbytes(12 * rng.randint(0, most))


def encodings():
    for cls in snapshot(MAIN).answerable("classes"):
        yield from (ivar["type"].encode() for ivar in cls["ivars"])
        yield from (each["attributes"].encode() for each in cls["properties"])
        yield from (method["types"].encode() for method in cls["methods"])
    yield from (
        b"_TtGC3App3BoxCS_3Dog_",
        b"_TtC3AppP33_0123456789ABCDEF0123456789ABCDEF6Hidden",
        b'@?<v@?@"Son">',
    )


def binaries():
    for command, form in enumerate(FORMS):
        yield bytes([2 * command]) + build(*form).library.read_bytes()
        yield bytes([command]) + build(*form).executable.read_bytes()


def swift_patches():
    """Also writes the core that they patch, without the code and the symbols that would take most patches."""
    process = SwiftProcess()
    root = process.one_of_everything()
    start, size = struct.unpack_from("<2Q", APP.read_bytes(), APP.read_bytes().index(b"__text") + 32)
    process.write(start, bytes(size))
    process.memory = {at: data for at, data in process.memory.items() if b"_$s8Scenario4NodeCN" not in data}
    folder = BUILD / "fixtures" / "swift-process"
    folder.mkdir(exist_ok=True)
    process.save(folder / "process.core", x0=root)
    return patch_lists(300)


def manglings():
    symbols = sorted(name for name in linked(APP)[0] if name.startswith("_$s"))
    return (name[start:].encode() for name in symbols[::40] for start in (0, 3))


def reports():
    yield from (path.read_bytes() for path in sorted((BUILD / "fixtures" / "reports").iterdir()))
    crash = crash_of(recorded("951.1-arm64e-macos-crash-freed-freelist"))
    forms = [
        write(crash)
        for write in (*reporters.WHOLE_FORMS.values(), reporters.metrickit, reporters.crashlytics)
    ]
    forms += [reporters.lines(crash, form) for form in reporters.FRAME_FORMS]
    forms += [
        crash.text() + crash.ips() + crash.text(),
        "objc[1]: Class A is implemented in both /a (0x8) and /b (0x10). ",
    ]
    yield from (form.encode() for form in forms)


def minidumps():
    for command, name in enumerate(
        ("951.1-arm64e-macos-crash-freed-freelist", "680-x86_64-macos-crash-freed-freelist") * 8
    ):
        options = {
            "breakpad": command % 3 == 0,
            "annotations": {"exceptionName": "A"},
            "messages": ["bad weak table at"],
        }
        yield bytes([command]) + minidump(recorded(name), whole=command < 2, **options)


def message(verb, *fields):
    payloads = [field if isinstance(field, bytes) else str(field).encode() for field in fields]
    return " ".join([verb, *(str(len(each)) for each in payloads)]).encode() + b"\n" + b"".join(payloads)


def conversations():
    s = snapshot(MAIN)
    libobjc = int(s.truth["runtime"]["libobjc"]["address"], 16)
    state = message("answer", "stopped", "arm64e-apple-macosx", "1 1 1", 1, 0, 0, "")
    images = message("answer", "/usr/lib/libobjc.A.dylib", "", "0" * 32, libobjc)
    reads = (
        message("answer", 0)
        + message("answer", Core(s).read(libobjc, 1024))
        + (message("answer", 0) + message("answer", "")) * 20
    )
    yield message("describe")
    yield message("run", 0, 0, 0, "decode", "0x2a27") + message("answer", "none", "", "", 0, 0, 0, "")
    for request in (
        message("run", 1, 1, 80, "object", "$x0"),
        message("run", 0, 0, 0, "step"),
        message("complete", "S"),
    ):
        yield request + state + images + reads


SEEDS = {
    "runtime": lambda: patch_lists(300),
    "core": lambda: patch_lists(4),
    "shared-cache": lambda: patch_lists(100),
    "malloc": lambda: patch_lists(200),
    "encoding": encodings,
    "swift": swift_patches,
    "swift-mangling": manglings,
    "pipe": conversations,
    "mach-o": binaries,
    "report": reports,
    "minidump": minidumps,
}


def write_seeds(root):
    for target, make in SEEDS.items():
        (root / target).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(dict.fromkeys(make())):
            (root / target / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
