"""Reads, patches and cuts down a Mach-O core, to make the cases that no snapshot has."""

import struct

LC_SEGMENT, LC_SEGMENT_64, LC_THREAD, LC_SOURCE_VERSION = 0x1, 0x19, 0x4, 0x2A
LC_IGNORED = 0x8  # LC_IDENT, long obsolete.
SEGMENT_FORMATS = {LC_SEGMENT: "<8x16s5I", LC_SEGMENT_64: "<8x16s4QI"}


def load_commands(image):
    """The kind and offset of each."""
    magic, count = struct.unpack_from("<I12xI", image)
    at = 32 if magic == 0xFEEDFACF else 28
    for _ in range(count):
        kind, size = struct.unpack_from("<II", image, at)
        yield kind, at
        at += size


def segments(image):
    """The offset of each segment's command, then its name, vmaddr, vmsize, fileoff, filesize and maxprot."""
    for kind, at in load_commands(image):
        if kind in SEGMENT_FORMATS:
            name, *values = struct.unpack_from(SEGMENT_FORMATS[kind], image, at)
            yield at, name.rstrip(b"\0").decode(), *values


class Core:
    def __init__(self, snapshot):
        self.snapshot = snapshot
        self.bytes = bytearray(snapshot.core.read_bytes())
        self.word_size = 8 if self.bytes[0] == 0xCF else 4
        self.regions = sorted(
            (start, size, offset) for _, _, start, _, offset, size, _ in segments(self.bytes)
        )
        heap_end = int(snapshot.truth["runtime"]["heap"]["end"], 16)
        self.spare = heap_end

    def read(self, address, size):
        """The readable prefix of the range."""
        for start, length, offset in self.regions:
            if size and start <= address < start + length:
                taken = min(size, start + length - address)
                at = offset + address - start
                return bytes(self.bytes[at : at + taken]) + self.read(address + taken, size - taken)
        return b""

    def word(self, address):
        return int.from_bytes(self.read(address, self.word_size), "little")

    def write(self, address, data):
        start, _, offset = next(r for r in self.regions if r[0] <= address < r[0] + r[1])
        at = offset + address - start
        self.bytes[at : at + len(data)] = data

    def write_word(self, address, value):
        self.write(address, value.to_bytes(self.word_size, "little"))

    def allocate(self, data):
        """Puts data in the unused end of the heap."""
        self.spare = (self.spare - len(data)) & ~15
        assert not any(self.read(self.spare, len(data))), "the heap has no room"
        self.write(self.spare, data)
        return self.spare

    def rename(self, name, new_name):
        """64-bit only."""
        self.write_word(
            self.snapshot.address(name, "ro") + 24, self.allocate(new_name + b"\0") if new_name else 0
        )

    def set_version(self, release):
        header = int(self.snapshot.truth["runtime"]["libobjc"]["address"], 16)
        at = next(at for kind, at in load_commands(self.read(header, 4096)) if kind == LC_SOURCE_VERSION)
        self.write(header + at + 8, struct.pack("<Q", release << 40))

    def set_registers(self, **values):
        """Those of arm64's x0 to x28, fp, lr, sp and pc, or of x86_64."""
        names = [f"x{n}" for n in range(29)] + ["fp", "lr", "sp", "pc"]
        if "rip" in self.snapshot.truth["thread"]:
            names = [
                "rax",
                "rbx",
                "rcx",
                "rdx",
                "rdi",
                "rsi",
                "rbp",
                "rsp",
                *(f"r{n}" for n in range(8, 16)),
                "pc",
            ]
        state = next(at for kind, at in load_commands(self.bytes) if kind == LC_THREAD) + 16
        for name, value in values.items():
            struct.pack_into("<Q", self.bytes, state + 8 * names.index(name), value)

    def drop_segments(self, unwanted):
        """Leaves out each segment for which `unwanted(address, is_writable)` holds."""
        for at, _, start, _, _, _, protection in list(segments(self.bytes)):
            if unwanted(start, bool(protection & 2)):
                struct.pack_into("<I", self.bytes, at, LC_IGNORED)

    def save(self, path):
        path.write_bytes(self.bytes)
        return path
