"""The cores of Apple's allocators, and ways to patch them and to grow their heaps."""

import json
import struct
from collections import defaultdict
from functools import cache
from types import SimpleNamespace

from .core import LC_SEGMENT_64, Core, load_commands, segments
from .product import BUILD
from .stub import Stub

LC_NOTE = 0x31
PAGE, MEGABYTE = 16384, 1 << 20
XZONE, NANO = "arm64-ios-malloc-xzone-792-hardened", "arm64-macos-malloc-nano-521"


@cache
def recorded(name):
    folder = BUILD / "fixtures" / "malloc" / f"objc4-951.1-{name}"
    truth = json.loads((folder / "truth.json").read_text())
    return SimpleNamespace(name=name, core=folder / "process.core", truth=truth, malloc=truth["malloc"])


def every_recorded():
    folders = sorted((BUILD / "fixtures" / "malloc").glob("objc4-*"))
    assert folders, "the build has unpacked no fixtures"
    return [recorded(folder.name.removeprefix("objc4-951.1-")) for folder in folders]


def zone_of(snapshot, allocator):
    return next(int(z["address"], 16) for z in snapshot.malloc["zones"] if z["allocator"] == allocator)


def objects(snapshot, **fields):
    return [o for o in snapshot.truth["objects"] if fields.items() <= o.items()]


class ZoneCore(Core):
    """A core whose segments may end in zero-fill, and to which segments can be added."""

    def __init__(self, snapshot):
        super().__init__(snapshot)
        self.regions = sorted((start, size, at) for at, _, start, size, *_ in segments(self.bytes))
        self.added = []

    def segment_at(self, address):
        """The offset of its command, then its address, size, offset in the file and size there."""
        at = next((at for start, size, at in self.regions if start <= address < start + size), None)
        return at and (at, *struct.unpack_from("<4Q", self.bytes, at + 24))

    def read(self, address, size):
        found = b""
        while len(found) < size and (segment := self.segment_at(address + len(found))):
            _, start, length, offset, saved = segment
            skipped = address + len(found) - start
            taken = min(size - len(found), length - skipped)
            found += self.bytes[offset + skipped : offset + min(saved, skipped + taken)].ljust(taken, b"\0")
        return found

    def write(self, address, data):
        at, start, length, offset, saved = self.segment_at(address)
        if address + len(data) > start + saved:
            moved = self.read(start, min(length, (address + len(data) - start + 4095) & -4096))
            offset = len(self.bytes)
            self.bytes += moved
            struct.pack_into("<2Q", self.bytes, at + 40, offset, len(moved))
        inside = min(len(data), start + length - address)
        self.bytes[offset + address - start : offset + address - start + inside] = data[:inside]
        if inside < len(data):
            self.write(address + inside, data[inside:])

    def u32(self, address):
        return int.from_bytes(self.read(address, 4), "little")

    def put(self, address, layout, *values):
        self.write(address, struct.pack(f"<{layout}", *values))

    def add_segment(self, address, *parts):
        self.added.append((address, parts))

    def save(self, path):
        """Longer load commands go in front of the whole of the old file."""
        old = bytearray(self.bytes)
        count, size = struct.unpack_from("<II", old, 16)
        shift = (32 + size + 72 * len(self.added) + PAGE) & -PAGE

        def move(at):
            struct.pack_into("<Q", old, at, (offset := struct.unpack_from("<Q", old, at)[0]) + shift)
            return offset

        for kind, at in load_commands(self.bytes):
            if kind == LC_SEGMENT_64:
                move(at + 40)
            elif kind == LC_NOTE and (note := move(at + 24)) and old[at + 8 :].startswith(b"all image infos"):
                images, stride = struct.unpack_from("<4xI8xI", old, note)
                first = move(note + 8)
                for entry in range(first, first + images * stride, stride):
                    move(entry), move(entry + 32)
        front, offset = old[: 32 + size], (shift + len(old) + PAGE) & -PAGE
        with path.open("wb") as file:
            file.seek(offset)
            for address, parts in self.added:
                length = sum(map(file.write, parts))
                front += struct.pack(
                    "<2I16x4Q4I", LC_SEGMENT_64, 72, address, length, offset, length, 3, 3, 0, 0
                )
                offset += length
            struct.pack_into("<II", front, 16, count + len(self.added), len(front) - 32)
            file.seek(0)
            file.write(front.ljust(shift, b"\0") + old)
        return path


class ZoneStub(Stub):
    """Notes each read, by phase. It fills out the fragments of libmalloc's image to a device's pages."""

    def __init__(self, core):
        super().__init__(core)
        self.reads = defaultdict(list)
        self.image = {key: int(core.snapshot.truth["malloc"]["image"][key], 16) for key in ("address", "end")}

    def answer(self, packet):
        if packet.startswith("m"):
            start, size = (int(part, 16) for part in packet[1:].split(","))
            self.reads[self.phase].append((start, size))
            if self.image["address"] <= start < self.image["end"]:
                whole = bytearray(size)
                for first, length, _ in self.core.regions:
                    if part := self.core.read(
                        at := max(first, start), min(first + length, start + size) - at
                    ):
                        whole[at - start : at - start + len(part)] = part
                return whole.hex()
        return super().answer(packet)


def megabyte_of_objects(snapshot):
    """Blocks of 256 bytes, each an instance of one of the recorded classes that fit."""
    isas = [int(o["isa_word"], 16) for o in objects(snapshot, freed=False) if o["malloc_size"] <= 256]
    return b"".join(struct.pack("<Q", isas[n * 7 % len(isas)]).ljust(256, b"\x11") for n in range(4096))


BUFFER = b"a buffer" * (MEGABYTE // 8)


def grow_xzone(core, small, large):
    """Each of these adds so many megabytes of objects and of buffers, and gives how many blocks that is."""
    zone, body, records = zone_of(core.snapshot, "xzone"), 0x300000000, 0x2F0000000
    sizes = range(core.read(zone + 210, 1)[0])
    size = next(n for n in sizes if core.word(zone + 576 + 96 * n + 48) == 256)
    tiny = struct.pack("<Q24xBBH4xI4x", 0x400, 2, size, 1, 1)
    buffer = struct.pack("<32xBBH4xI4x", 7, 0, 1, 64).ljust(64 * 48, b"\0")
    filling = megabyte_of_objects(core.snapshot)
    kinds = [(256, tiny * 256, filling)] * (small // 4) + [(4, buffer * 4, BUFFER)] * (large // 4)
    pages = []
    for index, (chunks, slices, megabyte) in enumerate(kinds):
        start = body + index * 4 * MEGABYTE
        head = struct.pack("<8x3I20xQ", chunks, 256, 256, start).ljust(2104, b"\0")
        pages.append((head + slices).ljust(PAGE, b"\0"))
        core.put(core.word(zone + 488) + 4 * (start >> 22), "I", 1 << 31 | (records + index * PAGE) >> 14)
        core.add_segment(start, *[megabyte] * 4)
    core.add_segment(records, *pages)
    return 4096 * (small & -4) + (large & -4)


def add_large_blocks(core, count):
    records, first, table = zone_of(core.snapshot, "magazine") + 16512 + 3 * 768, 0x500000000, 0x4F0000000
    used, capacity, old, total = struct.unpack("<4xII4xQQ", core.read(records, 32))
    entries = core.read(old, 24 * capacity)
    entries += b"".join(struct.pack("<QQ8x", first + n * MEGABYTE, MEGABYTE) for n in range(count))
    core.put(records + 4, "II4xQQ", used + count, capacity + count, table, total + count * MEGABYTE)
    core.add_segment(table, entries.ljust((len(entries) + PAGE) & -PAGE, b"\0"))
    core.add_segment(first, *[BUFFER] * count)
    return count


def grow_magazine(core, small, large):
    rack, first, table = zone_of(core.snapshot, "magazine") + 16512, 0x300000000, 0x2F0000000
    generation = core.word(rack + 24)
    entries = core.read(core.word(generation + 16), 8 * core.word(generation))
    magazine = core.u32(next(r for r in memoryview(entries).cast("Q") if 0 < r < 1 << 47) + 24)
    # 4,031 blocks of 16 units, and a free run of 8.
    pairs = struct.pack("<2I", 0x10001, 0x10001) * 2015 + struct.pack("<2I", 0x10001, 1)
    head = (struct.pack("<16x3I12x", 4031 * 256, 4031, magazine) + pairs).ljust(16512, b"\0")
    core.add_segment(first, *[head + megabyte_of_objects(core.snapshot)[: MEGABYTE - 16512]] * small)
    entries += b"".join(struct.pack("<Q", first + n * MEGABYTE) for n in range(small))
    core.add_segment(table, entries.ljust((len(entries) + PAGE) & -PAGE, b"\0"))
    core.put(generation, "Q", len(entries) // 8)
    core.put(generation + 16, "Q", table)
    core.put(rack + 8, "Q", core.word(rack + 8) + small)
    return 4031 * small + add_large_blocks(core, large)


def grow_nano(core, small, large):
    """An arena has room for only two megabytes of these blocks, so they need many further regions."""
    fields = zone_of(core.snapshot, "nanov2") + 28704
    shuffle, region = core.word(fields - 24), core.word(fields + 16)

    def record_of(page):
        return 4 * ((page >> 6 | page << 6) & 0xFFF)

    records = bytearray(PAGE)
    for page in range(62 * 64, 64 * 64):
        struct.pack_into("<I", records, record_of(page ^ shuffle), 0x7FC)
    struct.pack_into("<H", records, record_of(shuffle), 1)
    filling = megabyte_of_objects(core.snapshot)
    core.put(region + shuffle * PAGE + record_of(shuffle), "H", 1)
    at, start, *_ = core.segment_at(region + (1 << 26) - 1)
    struct.pack_into("<Q", core.bytes, at + 32, region + (1 << 26) - start)
    for index in range(1, 1 + small // 2):
        arena = region + (index << 26)
        core.add_segment(arena + shuffle * PAGE, records)
        core.add_segment(arena + ((62 * 64 ^ shuffle) & -128) * PAGE, filling, filling)
    core.put(fields + 24, "Q", region + (1 + small // 2 << 26))
    return 4096 * (small & -2) + add_large_blocks(core, large)


GROWERS = {"xzone": (XZONE, grow_xzone), "nano": (NANO, grow_nano), "magazine": (NANO, grow_magazine)}
