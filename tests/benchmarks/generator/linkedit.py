"""Writes __LINKEDIT: symbol tables, export tries and function starts."""

import struct
from bisect import bisect_right
from dataclasses import dataclass, field

from .export_trie import export_trie, uleb128
from .load_commands import LC, command
from .memory import Region, c_string
from .model import FUNCTION_SIZE

N_SECT = 0xE
N_EXT = 0x1
NLIST = struct.Struct("<IBBHQ")


@dataclass(slots=True)
class Symbols:
    """Names, spelled as in the file, and their slid addresses."""

    local: list[tuple[str, int]] = field(default_factory=list)
    exported: list[tuple[str, int]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Tables:
    """Where one image's tables went."""

    nlists: int
    local_count: int
    exported_count: int
    exports: range
    function_starts: range


class Linkedit:
    """The images of a shared cache have one __LINKEDIT between them, and one string pool."""

    def __init__(self, region: Region, slide: int) -> None:
        self.region = region
        self._slide = slide
        self._strings = bytearray(b"\0")
        self._strings_address = 0

    def add(self, header: int, section_starts: list[int], code: range, symbols: Symbols) -> Tables:
        exports = export_trie([(name.encode(), address - header) for name, address in symbols.exported])
        starts = b""
        if code:
            starts = uleb128(code.start - header) + uleb128(FUNCTION_SIZE) * (len(code) // FUNCTION_SIZE - 1)
        nlists = self._nlists(symbols.local, N_SECT, section_starts)
        nlists += self._nlists(sorted(symbols.exported), N_SECT | N_EXT, section_starts)
        return Tables(
            nlists=self.region.append(nlists),
            local_count=len(symbols.local),
            exported_count=len(symbols.exported),
            exports=self._append(exports),
            function_starts=self._append(starts + b"\0"),
        )

    def close(self) -> None:
        self._strings_address = self.region.append(self._strings)

    def commands(self, tables: Tables) -> list[bytes]:
        """Valid once the string pool is closed and the region has its file offset."""
        offset_of = self.region.file_offset_of
        local, exported = tables.local_count, tables.exported_count
        symtab = (
            offset_of(tables.nlists),
            local + exported,
            offset_of(self._strings_address),
            len(self._strings),
        )
        return [
            self._data_command(LC.DYLD_EXPORTS_TRIE, tables.exports),
            command(LC.SYMTAB, struct.pack("<4I", *symtab)),
            command(LC.DYSYMTAB, struct.pack("<6I48x", 0, local, local, exported, local + exported, 0)),
            self._data_command(LC.FUNCTION_STARTS, tables.function_starts),
        ]

    def _data_command(self, kind: LC, data: range) -> bytes:
        return command(kind, struct.pack("<II", self.region.file_offset_of(data.start), len(data)))

    def _append(self, data: bytes) -> range:
        return range(self.region.append(data), self.region.end)

    def _nlists(self, symbols: list[tuple[str, int]], n_type: int, section_starts: list[int]) -> bytearray:
        nlists = bytearray()
        for name, address in symbols:
            n_sect = bisect_right(section_starts, address)
            nlists += NLIST.pack(len(self._strings), n_type, n_sect, 0, address - self._slide)
            self._strings += c_string(name)
        return nlists
