"""Encodes the trie of LC_DYLD_EXPORTS_TRIE.

node = uleb(size of info) info u8(edge count) edge...
info = uleb(flags) uleb(offset from the Mach header)      empty if no name ends here
edge = label NUL uleb(offset of the child in the trie)
"""

from itertools import groupby
from os.path import commonprefix

Export = tuple[bytes, int]

# Every name starts with "_", so the root has one edge at most and this much always holds its numbers.
ROOT_OVERHEAD = 8


def uleb128(value: int) -> bytes:
    encoded = bytearray()
    while value > 0x7F:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def export_trie(exports: list[Export]) -> bytes:
    """Children are written before their parents, so one pass knows every offset. Only the root is first."""
    if not exports:
        return b""
    root_room = ROOT_OVERHEAD + len(exports[0][0])
    trie = bytearray(root_room)
    root = _node(trie, sorted(exports), 0)
    assert len(root) <= root_room
    trie[: len(root)] = root
    return bytes(trie)


def _node(trie: bytearray, exports: list[Export], depth: int) -> bytes:
    """Appends the descendants of the node for `exports`, which agree on their first `depth` bytes."""
    info = b""
    if len(exports[0][0]) == depth:
        info = uleb128(0) + uleb128(exports[0][1])
        exports = exports[1:]

    edges = []
    for _, group in groupby(exports, lambda export: export[0][depth]):
        members = list(group)
        first, last = members[0][0], members[-1][0]
        shared = len(commonprefix([first, last]))
        child = _node(trie, members, shared)
        edges.append(first[depth:shared] + b"\0" + uleb128(len(trie)))
        trie += child
    return uleb128(len(info)) + info + bytes([len(edges)]) + b"".join(edges)
