"""Lays out the dyld shared cache, already slid: a main file that holds only lists, and its sub-caches."""

from dataclasses import dataclass
from random import Random

from .cache_header import MAX_SLIDE, SHARED_REGION_START, CacheHeader, SubCache
from .dyld import write_dyld
from .image_writer import ImageWriter, MappedFile
from .libobjc import Libobjc, write_libobjc
from .linkedit import Linkedit
from .memory import PAGE_SIZE, Memory, Protection, Region, assign_file_offsets
from .model import Image, Plan
from .objc_metadata import write_objc_metadata
from .objc_optimizations import OPTIMIZATION_HEADER, ObjCOptimizer

# Far enough apart for the largest plan, and close enough for the 32-bit offsets between them.
MAPPINGS = (
    (0x00000000, Protection.READ_EXECUTE),
    (0x01000000, Protection.READ_EXECUTE),
    (0x2FFFC000, Protection.READ),
    (0x30000000, Protection.READ),
    (0x48000000, Protection.READ_WRITE),
    (0x58000000, Protection.READ),
    (0x70000000, Protection.READ),
)


@dataclass(frozen=True, slots=True)
class SharedCache:
    libobjc: Libobjc
    selector_base: int
    all_image_infos: int
    paths: dict[Image, int]
    files: dict[str, list[Region]]


def write_shared_cache(rng: Random, plan: Plan, memory: Memory) -> SharedCache:
    slide = rng.randrange(PAGE_SIZE, MAX_SLIDE, PAGE_SIZE)
    mappings = [
        memory.map(SHARED_REGION_START + slide + offset, protection) for offset, protection in MAPPINGS
    ]
    main, text, data_header, data_const, data, read_only, linkedit = mappings
    sub_caches = [
        SubCache(".01", rng.randbytes(16), [text]),
        SubCache(".02.dylddata", rng.randbytes(16), [data_header, data_const, data]),
        SubCache(".03.dyldreadonly", rng.randbytes(16), [read_only]),
        SubCache(".04.dyldlinkedit", rng.randbytes(16), [linkedit]),
    ]
    images = [plan.libobjc, plan.dyld, *plan.frameworks]
    header = CacheHeader(rng.randbytes(16), main, sub_caches, data_const, images)

    segments = {"__TEXT": text, "__DATA_CONST": data_const, "__DATA": data}
    file = MappedFile(segments, Linkedit(linkedit, slide), slide, segment_alignment=8)
    optimizer = ObjCOptimizer(plan, memory, header.address, read_only, data)
    optimizer.write_selectors()

    writers = []
    class_names: dict[str, int] = {}
    for image in header.images:
        writer = ImageWriter(image, file)
        if image is plan.libobjc:
            libobjc = write_libobjc(writer, rng)
        if image is plan.dyld:
            all_image_infos = write_dyld(writer, header)
        else:
            class_names |= write_objc_metadata(writer, optimizer.selector_base, libobjc.empty_cache)
        writer.close()
        writers.append(writer)
    optimizations = optimizer.write_tables(rng, libobjc, class_names)

    file.linkedit.close()
    for regions in header.files.values():
        assign_file_offsets(regions)
    for writer in writers:
        writer.write_header()
    header.write(plan.dyld, range(optimizations, optimizations + OPTIMIZATION_HEADER.size))
    files = {f"dyld_shared_cache_arm64e{suffix}": regions for suffix, regions in header.files.items()}
    return SharedCache(libobjc, optimizer.selector_base, all_image_infos, header.paths, files)
