"""Encodes Mach headers and load commands."""

import struct
from dataclasses import dataclass
from enum import IntEnum

from .memory import Protection, align_up, c_string
from .model import FileType

MH_MAGIC_64 = 0xFEEDFACF
CPU_TYPE_ARM64 = 0x0100000C
CPU_SUBTYPE_ARM64_ALL = 0
CPU_SUBTYPE_ARM64E = 2
CPU_SUBTYPE_PTRAUTH_ABI = 0x80000000
PLATFORM_MACOS = 1
MACOS_VERSION = 26 << 16 | 1 << 8


class LC(IntEnum):
    SYMTAB = 0x2
    THREAD = 0x4
    DYSYMTAB = 0xB
    LOAD_DYLIB = 0xC
    ID_DYLIB = 0xD
    LOAD_DYLINKER = 0xE
    ID_DYLINKER = 0xF
    SEGMENT_64 = 0x19
    UUID = 0x1B
    FUNCTION_STARTS = 0x26
    SOURCE_VERSION = 0x2A
    NOTE = 0x31
    BUILD_VERSION = 0x32
    DYLD_EXPORTS_TRIE = 0x80000033


@dataclass(frozen=True, slots=True)
class Extent:
    """An address range and the place in a file that fills it."""

    address: int
    size: int
    file_offset: int


def mach_header(file_type: FileType, cpu_subtype: int, flags: int, commands: list[bytes]) -> bytes:
    body = b"".join(commands)
    fields = (MH_MAGIC_64, CPU_TYPE_ARM64, cpu_subtype, file_type, len(commands), len(body), flags)
    return struct.pack("<7I4x", *fields) + body


def command(kind: LC, payload: bytes) -> bytes:
    size = align_up(8 + len(payload), 8)
    return (struct.pack("<II", kind, size) + payload).ljust(size, b"\0")


def segment_command(name: str, extent: Extent, protection: Protection, sections: list[bytes]) -> bytes:
    file_size = 0 if protection == Protection.NONE else extent.size
    place = struct.pack("<16s4Q", name.encode(), extent.address, extent.size, extent.file_offset, file_size)
    rest = struct.pack("<4I", protection, protection, len(sections), 0)
    return command(LC.SEGMENT_64, place + rest + b"".join(sections))


def section_record(segment: str, name: str, extent: Extent, flags: int) -> bytes:
    names = struct.pack("<16s16s", name.encode(), segment.encode())
    return names + struct.pack("<QQII8xI12x", extent.address, extent.size, extent.file_offset, 3, flags)


def dylib_command(kind: LC, path: str) -> bytes:
    return command(kind, struct.pack("<4I", 24, 2, 1 << 16, 1 << 16) + c_string(path))


def dylinker_command(kind: LC, path: str) -> bytes:
    return command(kind, struct.pack("<I", 12) + c_string(path))


def build_version_command() -> bytes:
    return command(LC.BUILD_VERSION, struct.pack("<4I", PLATFORM_MACOS, MACOS_VERSION, MACOS_VERSION, 0))
