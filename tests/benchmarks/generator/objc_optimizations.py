"""Writes what the cache builder works out for the runtime: header tables, name tables, lists of lists."""

import struct
from dataclasses import dataclass
from random import Random

from .libobjc import Libobjc
from .memory import Memory, Region, pack_words
from .model import Class, Image, Plan
from .objc_metadata import RO_BASE_METHODS_OFFSET
from .perfect_hash import PerfectHash, make_perfect

SELECTOR_BASE = "\U0001f92f"
OPTIMIZATION_HEADER = struct.Struct("<II6Q")
OBJC_OPT = struct.Struct("<II8iq")
OBJC_OPT_FLAGS = 0x6  # no missing weak superclasses; large shared cache
HEADER_INFO = struct.Struct("<3q")
HEADER_LOADED = 0x1
LIST_OF_LISTS_TAG = 0x1
EMPTY_METHOD_LIST = struct.pack("<II", 0x3, 0)


@dataclass(slots=True)
class ObjCOptimizer:
    """Call `write_selectors` before the images are laid out and `write_tables` after."""

    plan: Plan
    memory: Memory
    cache_base: int
    read_only: Region
    read_write: Region
    selector_base: int = 0

    def write_selectors(self) -> None:
        self.selector_base = self.read_only.string(SELECTOR_BASE)
        for selector in self.plan.cache_selectors:
            selector.address = self.read_only.string(selector.name)

    def write_tables(self, rng: Random, libobjc: Libobjc, class_names: dict[str, int]) -> int:
        """Returns the address of the ObjCOptimizationHeader."""
        self._write_lists_of_lists()
        header_ro, header_rw = self._write_header_tables()
        self.memory.write_word(libobjc.header_info_rws, header_rw)

        selector_names = {selector.name: selector.address for selector in self.plan.cache_selectors}
        selectors, _ = self._write_string_table(rng, {SELECTOR_BASE: self.selector_base, **selector_names})
        objects = {
            cls.name: (cls.address - self.cache_base) << 1 | index << 48
            for index, image in enumerate(self.plan.objc_dylibs)
            for cls in image.classes
        }
        classes = self._write_object_table(rng, class_names, objects)
        protocols = self._write_object_table(rng, {}, {})

        # libobjc's objc_opt_t repeats the offsets, with zeros where older versions kept tables.
        legacy = selectors, header_ro, 0, 0, header_rw, 0, classes, protocols, self.selector_base
        offsets = [address and address - libobjc.objc_opt for address in legacy]
        self.memory.write(libobjc.objc_opt, OBJC_OPT.pack(16, OBJC_OPT_FLAGS, *offsets))

        tables = header_ro, header_rw, selectors, classes, protocols, self.selector_base
        offsets = [address - self.cache_base for address in tables]
        return self.read_only.append(OPTIMIZATION_HEADER.pack(1, OBJC_OPT_FLAGS, *offsets))

    def _write_header_tables(self) -> tuple[int, int]:
        images = self.plan.objc_dylibs
        header_ro = self.read_only.append(struct.pack("<II", len(images), HEADER_INFO.size))
        header_infos = []
        for image in images:
            at = self.read_only.end
            fields = image.address - at, image.image_info - (at + 8), 0
            header_infos.append(self.read_only.append(HEADER_INFO.pack(*fields)))

        # Each loaded image's word also links to the next loaded header_info.
        words = [0] * len(images)
        following = 0
        for index in reversed(range(len(images))):
            if images[index].loaded:
                words[index] = following | HEADER_LOADED
                following = header_infos[index]
        return header_ro, self.read_write.append(struct.pack("<II", len(images), 8) + pack_words(words))

    def _write_lists_of_lists(self) -> None:
        indexes = {image: index for index, image in enumerate(self.plan.objc_dylibs)}
        empty_list = self.read_only.append(EMPTY_METHOD_LIST)
        for image in self.plan.objc_dylibs:
            for cls in image.classes:
                for half in (cls, cls.isa):
                    if half.preattached:
                        self._write_list_of_lists(half, indexes, empty_list)

    def _write_list_of_lists(self, cls: Class, indexes: dict[Image, int], empty_list: int) -> None:
        lists = [*cls.preattached, cls.base_methods]
        address = self.read_only.append(struct.pack("<II", 8, len(lists)))
        for methods in lists:
            offset = (methods.address or empty_list) - self.read_only.end
            self.read_only.append(struct.pack("<q", offset << 16 | indexes[methods.image]))
        self.memory.write_word(cls.ro + RO_BASE_METHODS_OFFSET, address | LIST_OF_LISTS_TAG)

    def _write_string_table(self, rng: Random, strings: dict[str, int]) -> tuple[int, PerfectHash]:
        perfect = make_perfect(rng, [text.encode() for text in strings])
        table = self.read_only.align(8)
        self.read_only.append(perfect.string_table([address - table for address in strings.values()]))
        return table, perfect

    def _write_object_table(self, rng: Random, names: dict[str, int], objects: dict[str, int]) -> int:
        table, perfect = self._write_string_table(rng, names)
        entries = [0] * perfect.capacity
        for name, slot in zip(names, perfect.slots, strict=True):
            entries[slot] = objects[name]
        duplicate_count = struct.pack("<I", 0)
        self.read_only.append(pack_words(entries) + duplicate_count, 1)
        return table
