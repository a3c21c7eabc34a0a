"""Saves a recorded crash again as a minidump, laid out as Breakpad's headers and Crashpad's documents say."""

import struct
import uuid

from .core import Core

INTEL = ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", *(f"r{n}" for n in range(8, 16)), "rip"]
ARM = [*(f"x{n}" for n in range(29)), "fp", "lr", "sp", "pc"]
STREAMS = 6


class Writer:
    def __init__(self):
        self.bytes = bytearray(32 + 12 * STREAMS)

    def add(self, data):
        """Gives its size and offset."""
        self.bytes += bytes(-len(self.bytes) % 8) + data
        return struct.pack("<II", len(data), len(self.bytes) - len(data))

    def text(self, value, encoding):
        data = value.encode(encoding)
        return self.add(struct.pack("<I", len(data)) + data + bytes(2))[4:]

    def module(self, image):
        start, end = int(image["address"], 16), int(image["end"], 16)
        identity = self.add(b"RSDS" + uuid.UUID(image["uuid"]).bytes_le + bytes(5))
        return (
            struct.pack("<QI8x", start, end - start)
            + self.text(image["path"], "utf-16-le")
            + bytes(52)
            + identity
            + bytes(24)
        )

    def crashpad_info(self, annotations, messages):
        typed = [
            self.text(key, "utf-8") + b"\1\0\0\0" + self.text(value, "utf-8")
            for key, value in annotations.items()
        ]
        said = self.add(listed([self.text(message, "utf-8") for message in messages]))
        module = self.add(b"\1\0\0\0" + said + bytes(8) + self.add(listed(typed)))
        return struct.pack("<I32x8x", 1) + self.add(listed([bytes(4) + module]))


def listed(items, padding=0):
    return struct.pack("<I", len(items)) + bytes(padding) + b"".join(items)


def minidump(
    snapshot, *, whole=False, breakpad=False, exception=None, annotations=None, messages=(), platform=None
):
    """`exception` is Mach's type and code. The crashed thread is listed as in its handler."""
    truth, core, out = snapshot.truth, Core(snapshot), Writer()
    is_intel = "rip" in truth["thread"]
    values = [int(truth["thread"][name], 16) for name in (INTEL if is_intel else ARM)]
    layout, flags = ("<48xI68x17Q", 0x100003) if is_intel else ("<Q33Q", 0x80000006 if breakpad else 0x400003)
    context, idle = out.add(struct.pack(layout, flags, *values)), out.add(bytes(struct.calcsize(layout)))
    sp = values[4 if is_intel else 31]
    regions = sorted((r for r in core.regions if r[1]), key=lambda r: not r[0] <= sp < r[0] + r[1])
    ranges = [
        struct.pack("<Q", start) + out.add(core.read(start, size))
        for start, size, _ in regions[: None if whole else 1]
    ]
    fault = int(truth["crash"]["fault_address"] or "0", 16)
    kind, code = exception or (1, 1 if fault else 13)
    platform = platform or (0x8101 if truth["runtime"]["platform"] == "macos" else 0x8102)
    padding = 4 * breakpad
    streams = {
        7: struct.pack("<H18xI32x", 9 if is_intel else 0x8003 if breakpad else 12, platform),
        3: listed([struct.pack("<I20x16x", 70) + idle, struct.pack("<I20x", 71) + ranges[0] + idle], padding),
        4: listed([out.module(image) for image in truth["runtime"]["images"]], padding),
        5: listed(ranges, padding),
        6: struct.pack("<I4xII8xQ128x", 71, kind, code, fault) + context,
        0x43500001: out.crashpad_info(annotations or {}, messages),
    }
    directory = b"".join(struct.pack("<I", kind) + out.add(data) for kind, data in streams.items())
    out.bytes[: 32 + len(directory)] = struct.pack("<4s3I16x", b"MDMP", 0xA793, STREAMS, 32) + directory
    return bytes(out.bytes)
