"""Writes each file's dyld_cache_header, and the arrays that follow it."""

import struct
from dataclasses import dataclass, field

from .load_commands import MACOS_VERSION, PLATFORM_MACOS
from .memory import Protection, Region
from .model import Image

SHARED_REGION_START = 0x180000000
MAX_SLIDE = 0x10000000
HEADER_SIZE = 0x228
MAPPING = struct.Struct("<3Q2I")
MAPPING_WITH_SLIDE = struct.Struct("<3Q24x2I")
IMAGE_INFO = struct.Struct("<Q16xI4x")
IMAGE_TEXT_INFO = struct.Struct("<16sQII")
SUB_CACHE = struct.Struct("<16sQ32s")
# What the lists and paths of a real cache's thousands of images take, before the table of sub-caches.
REAL_IMAGE_LISTS_SIZE = 300_000


@dataclass(frozen=True, slots=True)
class SubCache:
    suffix: str
    uuid: bytes
    mappings: list[Region]


@dataclass(slots=True)
class CacheHeader:
    """Takes its room at the start of each file at once; `write` fills it in at the end."""

    uuid: bytes
    main: Region
    sub_caches: list[SubCache]
    data_const: Region
    images: list[Image]
    paths: dict[Image, int] = field(init=False)
    sub_cache_table: int = field(init=False)

    def __post_init__(self) -> None:
        for mappings in self.files.values():
            mappings[0].reserve(HEADER_SIZE + len(mappings) * (MAPPING.size + MAPPING_WITH_SLIDE.size))
        self.main.reserve(len(self.images) * (IMAGE_INFO.size + IMAGE_TEXT_INFO.size))
        self.paths = {image: self.main.string(image.path) for image in self.images}
        self.main.reserve(max(0, REAL_IMAGE_LISTS_SIZE - len(self.main.data)))
        entries = (
            SUB_CACHE.pack(part.uuid, part.mappings[0].address - self.address, part.suffix.encode())
            for part in self.sub_caches
        )
        self.sub_cache_table = self.main.append(b"".join(entries))

    @property
    def files(self) -> dict[str, list[Region]]:
        """The mappings of each, by its suffix."""
        return {"": [self.main]} | {part.suffix: part.mappings for part in self.sub_caches}

    @property
    def address(self) -> int:
        return self.main.address

    @property
    def slide(self) -> int:
        return self.address - SHARED_REGION_START

    def write(self, dyld: Image, objc_optimizations: range) -> None:
        for part in self.sub_caches:
            part.mappings[0].write(part.mappings[0].address, bytes(self._header(part.uuid, part.mappings)))

        header, last = self._header(self.uuid, [self.main]), self.sub_caches[-1].mappings[-1]
        _put(header, 0x078, "Q", dyld.address - self.slide)  # dyldInCacheMH
        _put(header, 0x0E0, "3Q", SHARED_REGION_START, last.address + last.size - self.address, MAX_SLIDE)
        _put(header, 0x188, "2I", self.sub_cache_table - self.address, len(self.sub_caches))
        _put(header, 0x1D0, "2Q", objc_optimizations.start - self.address, len(objc_optimizations))
        _put_array(header, 0x1C0, "2I", [self._image_info(image) for image in self.images])
        _put_array(header, 0x088, "2Q", [self._image_text_info(image) for image in self.images])
        self.main.write(self.address, bytes(header))

    def _header(self, uuid: bytes, mappings: list[Region]) -> bytearray:
        header = bytearray(HEADER_SIZE)
        _put(header, 0x000, "16s", b"dyld_v1  arm64e")
        _put(header, 0x058, "16s", uuid)
        _put(header, 0x0D8, "I", PLATFORM_MACOS)
        _put(header, 0x16C, "I", MACOS_VERSION)
        # The mappings come first: their offset doubles as the size of the header.
        _put_array(header, 0x010, "2I", [self._mapping(MAPPING, region) for region in mappings])
        _put_array(header, 0x138, "2I", [self._mapping(MAPPING_WITH_SLIDE, region) for region in mappings])
        return header

    def _mapping(self, layout: struct.Struct, region: Region) -> bytes:
        place = region.address - self.slide, region.size, region.file_offset
        # dyld may make __DATA_CONST writable, so no file can stand in for it.
        most = Protection.READ_WRITE if region is self.data_const else region.protection
        return layout.pack(*place, most, region.protection)

    def _image_info(self, image: Image) -> bytes:
        return IMAGE_INFO.pack(image.address - self.slide, self.paths[image] - self.address)

    def _image_text_info(self, image: Image) -> bytes:
        path = self.paths[image] - self.address
        return IMAGE_TEXT_INFO.pack(
            image.uuid, image.address - self.slide, len(image.segments["__TEXT"]), path
        )


def _put(header: bytearray, offset: int, layout: str, *values: int | bytes) -> None:
    struct.pack_into(f"<{layout}", header, offset, *values)


def _put_array(header: bytearray, offset: int, layout: str, records: list[bytes]) -> None:
    _put(header, offset, layout, len(header), len(records))
    header.extend(b"".join(records))
