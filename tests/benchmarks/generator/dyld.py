"""Writes dyld, which here is little more than its dyld_all_image_infos."""

import struct

from .cache_header import CacheHeader
from .image_writer import ImageWriter
from .load_commands import PLATFORM_MACOS
from .memory import Memory, Region, pack_words
from .model import FileType, Image

ALL_IMAGE_INFOS_VERSION = 17
ALL_IMAGE_INFOS_SIZE = 0x170


def write_dyld(writer: ImageWriter, cache: CacheHeader) -> int:
    """Returns the address of dyld_all_image_infos, whose image array is still empty."""
    notifier = writer.functions(["_lldb_image_notifier"], writer.symbols.exported)
    with writer.section("__DATA", "__all_image_info") as data:
        address = data.end
        infos = bytearray(ALL_IMAGE_INFOS_SIZE)
        struct.pack_into("<I", infos, 0, ALL_IMAGE_INFOS_VERSION)
        struct.pack_into("<Qx?6xQ", infos, 16, notifier, True, writer.image.address)  # libSystemInitialized
        struct.pack_into("<Q", infos, 104, address)
        struct.pack_into("<Q16sQ", infos, 152, cache.slide, cache.uuid, cache.address)
        struct.pack_into("<Q", infos, 192, cache.paths[writer.image])
        struct.pack_into("<I", infos, 320, PLATFORM_MACOS)
        data.append(infos)
    writer.symbols.exported.append(("_dyld_all_image_infos", address))
    return address


def publish_images(memory: Memory, heap: Region, all_image_infos: int, paths: dict[Image, int]) -> None:
    """Fills infoArray, in which dyld does not list itself."""
    images = [image for image in paths if image.loaded and image.file_type != FileType.DYLINKER]
    array = heap.append(b"".join(pack_words([image.address, paths[image], 0]) for image in images), 16)
    memory.write(all_image_infos + 4, struct.pack("<IQ", len(images), array))
