"""The address space, as regions that grow upward from fixed addresses."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum

PAGE_SIZE = 0x4000


class Protection(IntEnum):
    NONE = 0
    READ = 1
    READ_WRITE = 3
    READ_EXECUTE = 5


def align_up(value: int, alignment: int) -> int:
    return value + -value % alignment


def pack_words(words: Iterable[int]) -> bytes:
    values = tuple(words)
    return struct.pack(f"<{len(values)}Q", *values)


def c_string(text: str) -> bytes:
    return text.encode() + b"\0"


@dataclass(slots=True, eq=False)
class Region:
    address: int
    protection: Protection
    data: bytearray = field(default_factory=bytearray, repr=False)
    file_offset: int = 0  # in the executable or cache that it is mapped from

    @property
    def end(self) -> int:
        """Where the next byte goes."""
        return self.address + len(self.data)

    @property
    def size(self) -> int:
        """As mapped, in whole pages."""
        return align_up(len(self.data), PAGE_SIZE)

    def align(self, alignment: int) -> int:
        self.data += bytes(-self.end % alignment)
        return self.end

    def append(self, data: bytes | bytearray, alignment: int = 8) -> int:
        address = self.align(alignment)
        self.data += data
        return address

    def reserve(self, size: int, alignment: int = 8) -> int:
        return self.append(bytes(size), alignment)

    def string(self, text: str) -> int:
        return self.append(c_string(text), 1)

    def write(self, address: int, data: bytes) -> None:
        assert self.address <= address <= self.end - len(data)
        offset = address - self.address
        self.data[offset : offset + len(data)] = data

    def file_offset_of(self, address: int) -> int:
        return self.file_offset + address - self.address


def assign_file_offsets(regions: Iterable[Region]) -> None:
    offset = 0
    for region in regions:
        region.file_offset = offset
        offset += region.size


def file_of(regions: Iterable[Region]) -> bytes:
    """With the regions' bytes as they are now. Its pointers are slid already, so it needs no slide info."""
    return b"".join(region.data.ljust(region.size, b"\0") for region in regions)


class Memory:
    def __init__(self) -> None:
        self.regions: list[Region] = []

    def map(self, address: int, protection: Protection) -> Region:
        self.regions.append(Region(address, protection))
        return self.regions[-1]

    def write(self, address: int, data: bytes) -> None:
        next(region for region in self.regions if region.address <= address < region.end).write(address, data)

    def write_word(self, address: int, value: int) -> None:
        self.write(address, pack_words([value]))
