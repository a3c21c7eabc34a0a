"""cache_t as objc4-951.1 keeps it on arm64e macOS."""

from .memory import pack_words

INIT_CACHE_SIZE = 2
FULL_UTILIZATION_CACHE_SIZE = 8
MAX_CACHE_SIZE = 1 << 16


class MethodCache:
    def __init__(self) -> None:
        self._buckets: list[tuple[int, int] | None] = []
        self._sels: set[int] = set()

    def __contains__(self, sel: int) -> bool:
        return sel in self._sels

    @property
    def capacity(self) -> int:
        return len(self._buckets)

    @property
    def occupied(self) -> int:
        return len(self._sels)

    def insert(self, sel: int, imp: int) -> None:
        """The selector must not be cached yet."""
        capacity = self.capacity
        room = capacity if capacity <= FULL_UTILIZATION_CACHE_SIZE else capacity * 7 // 8
        if self.occupied >= room:
            # Growing forgets every entry instead of rehashing.
            self._buckets = [None] * min(capacity * 2 or INIT_CACHE_SIZE, MAX_CACHE_SIZE)
            self._sels.clear()

        mask = self.capacity - 1
        slot = (sel ^ sel >> 7) & mask
        while self._buckets[slot]:
            slot = (slot - 1) & mask
        self._buckets[slot] = (imp, sel)
        self._sels.add(sel)

    def buckets(self) -> bytes:
        """arm64e signs a cached IMP and does not XOR it with the class, so unsigned it is the plain IMP."""
        return pack_words(word for bucket in self._buckets for word in bucket or (0, 0))
