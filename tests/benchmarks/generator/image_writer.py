"""Lays out Mach-O images, section by section, in the regions of the file that holds them."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from . import load_commands as lc
from .linkedit import Linkedit, Symbols, Tables
from .load_commands import LC, Extent
from .memory import Protection, Region
from .model import FUNCTION_SIZE, FileType, Image

HEADER_ROOM = 0x1000  # also the alignment: debuggers look for dyld's header on such boundaries
PAGEZERO_SIZE = 1 << 32
MH_NOUNDEFS_DYLDLINK_TWOLEVEL = 0x85
MH_PIE = 0x200000
MH_DYLIB_IN_CACHE = 0x80000000
FUNCTION_BODY = struct.pack("<4I", 0xD503237F, 0xD503201F, 0xD503201F, 0xD65F0FFF)  # pacibsp nop nop retab
SECTION_FLAGS = {
    "__text": 0x80000400,  # instructions only
    "__cstring": 0x2,  # C strings
    "__objc_classname": 0x2,
    "__objc_methname": 0x2,
    "__objc_methtype": 0x2,
    "__objc_classlist": 0x10000000,  # never dead-stripped
    "__objc_catlist": 0x10000000,
    "__objc_selrefs": 0x10000005,  # the same, and pointers to literals
}


@dataclass(frozen=True, slots=True)
class MappedFile:
    """An executable or a shared cache. Each image takes the next stretch of every region."""

    regions: dict[str, Region]  # by segment name, in address order
    linkedit: Linkedit
    slide: int
    segment_alignment: int


@dataclass(slots=True)
class _Segment:
    region: Region
    start: int
    sections: dict[str, range] = field(default_factory=dict)


class ImageWriter:
    """Add sections, `close` before the file's next image, and `write_header` when the file is complete."""

    def __init__(self, image: Image, file: MappedFile) -> None:
        self.image = image
        self.symbols = Symbols()
        self._file = file
        self._tables: Tables | None = None
        text = file.regions["__TEXT"]
        image.address = text.align(HEADER_ROOM)
        self._segments = {name: _Segment(region, region.end) for name, region in file.regions.items()}
        text.reserve(HEADER_ROOM)

    @contextmanager
    def section(self, segment_name: str, name: str) -> Iterator[Region]:
        """Whatever is appended to the region joins the section. A segment's last section may be reopened."""
        segment = self._segments[segment_name]
        start = segment.region.align(8)
        if name in segment.sections:
            assert segment.sections[name].stop == start
            start = segment.sections[name].start
        yield segment.region
        if segment.region.end > start:
            segment.sections[name] = range(start, segment.region.end)

    def functions(self, names: list[str], symbols: list[tuple[str, int]]) -> int:
        """Adds a function for each name and returns the address of the first."""
        with self.section("__TEXT", "__text") as text:
            first = text.append(FUNCTION_BODY * len(names))
        symbols.extend(zip(names, range(first, text.end, FUNCTION_SIZE), strict=True))
        return first

    def close(self) -> None:
        for name, segment in self._segments.items():
            end = segment.region.align(self._file.segment_alignment)
            self.image.segments[name] = range(segment.start, end)
        starts = [span.start for segment in self._segments.values() for span in segment.sections.values()]
        code = self._segments["__TEXT"].sections.get("__text", range(0))
        self._tables = self._file.linkedit.add(self.image.address, starts, code, self.symbols)
        self.symbols = Symbols()

    def write_header(self) -> None:
        assert self._tables
        linkedit = self._file.linkedit.region
        self.image.segments["__LINKEDIT"] = range(linkedit.address, linkedit.address + linkedit.size)
        commands = [
            *self._segment_commands(),
            *self._identity_commands(),
            *self._file.linkedit.commands(self._tables),
            lc.command(LC.UUID, self.image.uuid),
            lc.build_version_command(),
            lc.command(LC.SOURCE_VERSION, struct.pack("<Q", self.image.source_version)),
        ]
        flags = MH_NOUNDEFS_DYLDLINK_TWOLEVEL | (MH_DYLIB_IN_CACHE if self.image.in_cache else MH_PIE)
        subtype = lc.CPU_SUBTYPE_ARM64E | lc.CPU_SUBTYPE_PTRAUTH_ABI
        header = lc.mach_header(self.image.file_type, subtype, flags, commands)
        assert len(header) <= HEADER_ROOM
        self._file.regions["__TEXT"].write(self.image.address, header)

    def _extent(self, region: Region, span: range) -> Extent:
        return Extent(span.start - self._file.slide, len(span), region.file_offset_of(span.start))

    def _segment_commands(self) -> Iterator[bytes]:
        if not self.image.in_cache:
            yield lc.segment_command("__PAGEZERO", Extent(0, PAGEZERO_SIZE, 0), Protection.NONE, [])
        for segment_name, segment in self._segments.items():
            region = segment.region
            sections = [
                lc.section_record(segment_name, name, self._extent(region, span), SECTION_FLAGS.get(name, 0))
                for name, span in segment.sections.items()
            ]
            # __DATA_CONST is declared writable; dyld takes that away after the fixups.
            protection = Protection.READ_EXECUTE if segment_name == "__TEXT" else Protection.READ_WRITE
            extent = self._extent(region, self.image.segments[segment_name])
            yield lc.segment_command(segment_name, extent, protection, sections)
        extent = self._extent(self._file.linkedit.region, self.image.segments["__LINKEDIT"])
        yield lc.segment_command("__LINKEDIT", extent, Protection.READ, [])

    def _identity_commands(self) -> Iterator[bytes]:
        match self.image.file_type:
            case FileType.DYLIB:
                yield lc.dylib_command(LC.ID_DYLIB, self.image.path)
            case FileType.DYLINKER:
                yield lc.dylinker_command(LC.ID_DYLINKER, self.image.path)
            case _:
                yield lc.dylinker_command(LC.LOAD_DYLINKER, "/usr/lib/dyld")
                yield lc.dylib_command(LC.LOAD_DYLIB, "/usr/lib/libobjc.A.dylib")
