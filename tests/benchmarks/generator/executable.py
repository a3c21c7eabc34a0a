"""Lays out the main executable, with its fixups applied."""

from random import Random

from .image_writer import PAGEZERO_SIZE, ImageWriter, MappedFile
from .linkedit import Linkedit
from .memory import Memory, Protection, assign_file_offsets
from .model import Plan
from .objc_metadata import write_objc_metadata
from .shared_cache import SharedCache

# The segments are filled side by side, so each is given the same ample room and padded to it.
SEGMENT_SIZE = 0x100000
PROTECTIONS = (Protection.READ_EXECUTE, Protection.READ, Protection.READ_WRITE, Protection.READ)


def write_executable(rng: Random, plan: Plan, memory: Memory, cache: SharedCache) -> dict[str, int]:
    """Returns where each class name is spelled."""
    slide = rng.randrange(1, 64) * SEGMENT_SIZE
    regions = [
        memory.map(PAGEZERO_SIZE + slide + index * SEGMENT_SIZE, protection)
        for index, protection in enumerate(PROTECTIONS)
    ]
    text, data_const, data, linkedit = regions
    segments = {"__TEXT": text, "__DATA_CONST": data_const, "__DATA": data}
    file = MappedFile(segments, Linkedit(linkedit, slide), slide, SEGMENT_SIZE)

    writer = ImageWriter(plan.app, file)
    with writer.section("__TEXT", "__objc_methname"):
        for selector in plan.app_selectors:
            selector.address = text.string(selector.name)
    class_names = write_objc_metadata(writer, cache.selector_base, cache.libobjc.empty_cache)
    writer.close()

    file.linkedit.close()
    assign_file_offsets(regions)
    writer.write_header()
    return class_names
