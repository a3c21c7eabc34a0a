"""Chooses the heap segments that hold nothing and are there for their size and number."""

from itertools import pairwise
from random import Random

from .memory import PAGE_SIZE

SEGMENT_COUNT = 1200
# malloc's regions lie on both sides of the shared cache, so a scan for dyld has to cross some.
BELOW_CACHE = range(0x110000000, 0x168000000)
ABOVE_CACHE = 0x300000000


def heap_filler(rng: Random, size: int) -> list[range]:
    pages = size // PAGE_SIZE
    if pages <= 0:
        return []
    cuts = sorted(rng.sample(range(1, pages), min(SEGMENT_COUNT, pages) - 1))

    segments = []
    address = BELOW_CACHE.start
    for index, (first, last) in enumerate(pairwise([0, *cuts, pages])):
        length = (last - first) * PAGE_SIZE
        if index >= SEGMENT_COUNT // 2 or address + length not in BELOW_CACHE:
            address = max(address, ABOVE_CACHE)
        segments.append(range(address, address + length))
        address += length + PAGE_SIZE  # the gap keeps readers from merging neighbours
    return segments
