"""The shared cache's string tables: a perfect hash on top of Bob Jenkins's lookup8.

slot  = (h >> shift) ^ scramble[tab[h & mask]],  where h = lookup8(key, salt)
table = u32(version, capacity, occupied, shift, mask, padding) u64(salt) u32(scramble)[256]
        u8(tab)[mask + 1] u8(check byte)[capacity] i32(offset of the key from the table)[capacity]
"""

import struct
from collections import defaultdict
from dataclasses import dataclass
from random import Random

U64 = (1 << 64) - 1
GOLDEN_RATIO = 0x9E3779B97F4A7C13
BLOCK = struct.Struct("<3Q")
MIX_SHIFTS = ((43, 9, 8), (38, 23, 5), (35, 49, 11), (12, 18, 22))
SCRAMBLE_SIZE = 256


def lookup8(key: bytes, salt: int) -> int:
    # The last block is always a partial one, and leaves its third word's low byte to the length.
    whole = len(key) - len(key) % BLOCK.size
    x, y, z = BLOCK.unpack(key[whole:].ljust(BLOCK.size, b"\0"))
    blocks = [*BLOCK.iter_unpack(key[:whole]), (x, y, (z << 8) + len(key))]

    a, b, c = salt, salt, GOLDEN_RATIO
    for x, y, z in blocks:
        a, b, c = a + x, b + y, (c + z) & U64
        for first, second, third in MIX_SHIFTS:
            a = ((a - b - c) ^ (c >> first)) & U64
            b = ((b - c - a) ^ (a << second)) & U64
            c = ((c - a - b) ^ (b >> third)) & U64
    return c


@dataclass(frozen=True, slots=True)
class PerfectHash:
    keys: list[bytes]
    slots: list[int]  # of each key
    capacity: int
    shift: int
    salt: int
    scramble: list[int]
    tab: bytes

    def string_table(self, key_offsets: list[int]) -> bytes:
        check_bytes = bytearray(self.capacity)
        offsets = [0] * self.capacity
        for key, slot, offset in zip(self.keys, self.slots, key_offsets, strict=True):
            check_bytes[slot] = (key[0] & 0x7) << 5 | len(key) & 0x1F
            offsets[slot] = offset
        counts = self.capacity, len(self.keys), self.shift, len(self.tab) - 1
        head = struct.pack(f"<5I4xQ{SCRAMBLE_SIZE}I", 0, *counts, self.salt, *self.scramble)
        return head + self.tab + check_bytes + struct.pack(f"<{self.capacity}i", *offsets)


def make_perfect(rng: Random, keys: list[bytes]) -> PerfectHash:
    """The keys must all differ."""
    bits = max(3, (len(keys) * 5 // 4).bit_length())
    while not (found := _try_salt(rng, keys, bits)):
        pass
    return found


def _try_salt(rng: Random, keys: list[bytes], bits: int) -> PerfectHash | None:
    capacity, shift, salt = 1 << bits, 64 - bits, rng.getrandbits(64)
    scramble = [rng.getrandbits(bits) for _ in range(SCRAMBLE_SIZE)]
    # dyld's tab is smaller. One entry a slot makes groups small enough to place without backtracking.
    tab = bytearray(capacity)
    mask = len(tab) - 1

    hashes = [lookup8(key, salt) for key in keys]
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for value in hashes:
        groups[value & mask].append(value >> shift)

    taken: set[int] = set()
    for index, group in sorted(groups.items(), key=lambda item: -len(item[1])):
        for choice, displacement in enumerate(scramble):
            slots = {top ^ displacement for top in group}
            if len(slots) == len(group) and taken.isdisjoint(slots):
                tab[index] = choice
                taken |= slots
                break
        else:
            return None
    key_slots = [(value >> shift) ^ scramble[tab[value & mask]] for value in hashes]
    return PerfectHash(keys, key_slots, capacity, shift, salt, scramble, bytes(tab))
