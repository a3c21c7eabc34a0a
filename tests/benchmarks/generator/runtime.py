"""Does what objc4 does while a program runs: realizes classes, looks methods up and caches them."""

import struct
from dataclasses import dataclass, field
from zlib import crc32

from .libobjc import Libobjc
from .memory import Memory, Region, pack_words
from .method_cache import MethodCache
from .model import Class, Selector

MALLOC_ALIGNMENT = 16
ISA_NONPOINTER = 0x1
ISA_RC_ONE = 1 << 56

RW_META = 1 << 0
RW_REALIZING = 1 << 19  # never cleared
RW_INITIALIZED = 1 << 29
RW_REALIZED = 1 << 31
RW_EXT_TAG = 0x1
LIST_ARRAY_TAG = 0x1

FAST_HAS_DEFAULT_RR = 1 << 2
FAST_IS_RW_POINTER = 1 << 63
FAST_CACHE_META = 1 << 2
FAST_CACHE_ALLOC_DELTA16 = 8
FAST_CACHE_REQUIRES_RAW_ISA = 1 << 13
FAST_CACHE_HAS_DEFAULT_AWZ = 1 << 14
FAST_CACHE_HAS_DEFAULT_CORE = 1 << 15
CLASS_CACHE_OFFSET = 16

NX_MAPNOTAKEY = (1 << 64) - 1


@dataclass(slots=True)
class _Realized:
    imps: dict[Selector, int]
    cache: MethodCache = field(default_factory=MethodCache)
    first_subclass: int = 0
    next_sibling_class: int = 0


class Runtime:
    """Classes and caches reach memory only at `stop`, so no outgrown buckets litter the heap."""

    def __init__(self, memory: Memory, heap: Region, libobjc: Libobjc, selectors: list[Selector]) -> None:
        self._memory = memory
        self._heap = heap
        self._libobjc = libobjc
        self._realized: dict[Class, _Realized] = {}
        resolvers = {selector.name: selector for selector in selectors if selector.name.startswith("resolve")}
        self._resolve_instance_method = resolvers["resolveInstanceMethod:"]
        self._resolve_class_method = resolvers["resolveClassMethod:"]

    @property
    def realized_count(self) -> int:
        """Not counting metaclasses."""
        return len(self._realized) // 2

    def is_realized(self, cls: Class) -> bool:
        return cls in self._realized

    def is_cached(self, cls: Class, selector: Selector) -> bool:
        return selector.address in self._realized[cls].cache

    def realize(self, cls: Class) -> None:
        """Also initializes, and does both for the superclasses and metaclasses."""
        if cls in self._realized:
            return
        imps: dict[Selector, int] = {}
        for methods in reversed(cls.method_lists()):
            if methods.image.loaded:
                imps.update(methods.imps())
        state = self._realized[cls] = _Realized(imps)

        if cls.superclass:
            self.realize(cls.superclass)
            parent = self._realized[cls.superclass]
            state.next_sibling_class, parent.first_subclass = parent.first_subclass, cls.address
        self.realize(cls.isa)

    def look_up(self, cls: Class, selector: Selector) -> int | None:
        """The IMP, or None if the message would be forwarded. Changes nothing."""
        for ancestor in cls.ancestry():
            if imp := self._realized[ancestor].imps.get(selector):
                return imp
        return None

    def send(self, cls: Class, selector: Selector) -> None:
        """Fills the caches as a message to an instance of `cls` would."""
        if self.is_cached(cls, selector):
            return
        if imp := self.look_up(cls, selector):
            self._fill_cache(cls, selector, imp)
            return
        # NSObject's resolvers add nothing, but asking one is a message too, and is followed by a look-up.
        resolvers = [(cls, self._resolve_class_method)] if cls.is_meta else []
        for metaclass, resolver in [*resolvers, (cls.isa, self._resolve_instance_method)]:
            self.send(metaclass, resolver)
            self._fill_cache(cls, selector, self._libobjc.msg_forward_impcache)

    def create_instance(self, cls: Class, ivars: list[int]) -> int:
        return self._malloc(pack_words([cls.address | ISA_NONPOINTER | ISA_RC_ONE, *ivars]))

    def add_named_classes(self, classes: list[Class], names: dict[str, int]) -> None:
        """Makes gdb_objc_realized_classes. The real hash uses a signing key, so any other will do."""
        mask = (1 << (len(classes) * 4 // 3).bit_length()) - 1
        pairs = [(NX_MAPNOTAKEY, 0)] * (mask + 1)
        for cls in classes:
            slot = crc32(cls.name.encode()) & mask
            while pairs[slot][0] != NX_MAPNOTAKEY:
                slot = (slot + 1) & mask
            pairs[slot] = (names[cls.name], cls.address)
        buckets = self._malloc(b"".join(map(pack_words, pairs)))
        table = struct.pack("<QIIQ", self._libobjc.map_table_prototype, len(classes), mask, buckets)
        self._memory.write_word(self._libobjc.realized_classes, self._malloc(table))

    def stop(self) -> None:
        for cls, state in self._realized.items():
            bits = self._class_rw(cls, state) | FAST_IS_RW_POINTER | FAST_HAS_DEFAULT_RR
            self._memory.write(cls.address + CLASS_CACHE_OFFSET, self._cache(cls, state) + pack_words([bits]))
        self._memory.write_word(self._libobjc.generation_count, len(self._realized))

    def _fill_cache(self, cls: Class, selector: Selector, imp: int) -> None:
        if not self.is_cached(cls, selector):
            self._realized[cls].cache.insert(selector.address, imp)

    def _malloc(self, contents: bytes) -> int:
        return self._heap.append(contents, MALLOC_ALIGNMENT)

    def _cache(self, cls: Class, state: _Realized) -> bytes:
        cache = state.cache
        buckets_and_mask = self._libobjc.empty_cache
        if cache.capacity:
            buckets_and_mask = self._malloc(cache.buckets()) | (cache.capacity - 1) << 48
        flags = cls.instance_size + FAST_CACHE_ALLOC_DELTA16
        flags |= FAST_CACHE_HAS_DEFAULT_AWZ | FAST_CACHE_HAS_DEFAULT_CORE
        if cls.is_meta:
            flags |= FAST_CACHE_META | FAST_CACHE_REQUIRES_RAW_ISA
        return struct.pack("<Q4xHH", buckets_and_mask, cache.occupied, flags)

    def _class_rw(self, cls: Class, state: _Realized) -> int:
        flags = RW_REALIZED | RW_REALIZING | (RW_META | RW_INITIALIZED if cls.is_meta else 0)
        ro_or_rw_ext = self._class_rw_ext(cls) | RW_EXT_TAG if cls.attached else cls.ro
        return self._malloc(pack_words([flags, ro_or_rw_ext, state.first_subclass, state.next_sibling_class]))

    def _class_rw_ext(self, cls: Class) -> int:
        lists = [methods.address for methods in cls.method_lists() if methods.image.loaded]
        array = self._malloc(pack_words([len(lists), *lists]))
        return self._malloc(pack_words([cls.ro, array | LIST_ARRAY_TAG, cls.base_properties, 0, 0, 0]))
