"""Writes each fuzz target's seeds, from the project's own fixtures: `seeds.py FOLDER`."""

import random
import sys
from pathlib import Path

from support.binaries import FORMS, build
from support.core import Core
from support.product import BUILD, MAIN, snapshot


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


def reports():
    return (path.read_bytes() for path in sorted((BUILD / "fixtures" / "reports").iterdir()))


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
    "pipe": conversations,
    "mach-o": binaries,
    "report": reports,
}


def write_seeds(root):
    for target, make in SEEDS.items():
        (root / target).mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(dict.fromkeys(make())):
            (root / target / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
