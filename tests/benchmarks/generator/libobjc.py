"""Writes the part of libobjc that debuggers know by name: messengers, variables and table roots."""

import struct
from dataclasses import dataclass
from random import Random

from .image_writer import ImageWriter

ADDRESS_MASK = 0x00007FFFFFFFFFF8
TAG_MASK = 1 << 63
# The obfuscator spares the marker, the no-obfuscation bit and the basic tag.
UNOBFUSCATED_BITS = 0xC000000000000007
SIDE_TABLES = "__ZN12_GLOBAL__N_113SideTablesMapE"
POOL_PAGE_OFFSETS = {
    "magic": 0,
    "next": 16,
    "thread": 24,
    "parent": 32,
    "child": 40,
    "depth": 48,
    "hiwat": 52,
    "begin": 56,
}

EXPORTED_FUNCTIONS = [
    "_objc_msgSend",
    "_objc_msgSendSuper2",
    "__objc_msgForward",
    "_objc_retain",
    "_objc_release",
]
LOCAL_FUNCTIONS = ["__objc_msgSend_uncached", "__objc_msgForward_impcache"]
# Zeroed memory is an empty DenseMap, and an empty side table.
LOCAL_TABLE_SIZES = {
    SIDE_TABLES: 64 * 64,
    "__ZN4objcL17smallMethodIMPMapE": 32,
    "__ZN4objc19AssociationsManager11_mapStorageE": 32,
}


@dataclass(frozen=True, slots=True)
class Libobjc:
    """The addresses that the rest of the process refers to, or fills in later."""

    msg_send: int
    msg_forward_impcache: int
    empty_cache: int
    objc_opt: int
    header_info_rws: int
    realized_classes: int
    generation_count: int
    map_table_prototype: int


def write_libobjc(writer: ImageWriter, rng: Random) -> Libobjc:
    exported, local = writer.symbols.exported, writer.symbols.local
    with writer.section("__TEXT", "__const") as text:
        exported += ((name, text.append(value, 16)) for name, value in _constants().items())
    with writer.section("__TEXT", "__objc_opt_ro") as text:
        objc_opt = text.reserve(48)
    with writer.section("__DATA_CONST", "__const") as const:
        exported.append(("_NXStrValueMapPrototype", const.reserve(32)))
    with writer.section("__DATA", "__data") as data:
        local += ((name, data.reserve(size, 64)) for name, size in LOCAL_TABLE_SIZES.items())
        variables = _variables(rng, side_tables=dict(local)[SIDE_TABLES])
        exported += ((name, data.append(value)) for name, value in variables.items())
    # Last, so that NSObject's methods can extend the section.
    writer.functions(EXPORTED_FUNCTIONS, exported)
    writer.functions(LOCAL_FUNCTIONS, local)

    address = dict(exported + local)
    return Libobjc(
        msg_send=address["_objc_msgSend"],
        msg_forward_impcache=address["__objc_msgForward_impcache"],
        empty_cache=address["__objc_empty_cache"],
        objc_opt=objc_opt,
        header_info_rws=address["_objc_debug_headerInfoRWs"],
        realized_classes=address["_gdb_objc_realized_classes"],
        generation_count=address["_objc_debug_realized_class_generation_count"],
        map_table_prototype=address["_NXStrValueMapPrototype"],
    )


def _u32(value: int) -> bytes:
    return struct.pack("<I", value)


def _u64(value: int) -> bytes:
    return struct.pack("<Q", value)


def _constants() -> dict[str, bytes]:
    return {
        "__objc_empty_cache": bytes(16),
        "_objc_class_abi_version": _u32(1),
        "_objc_debug_class_rw_data_mask": _u64(ADDRESS_MASK),
        "_objc_debug_isa_class_mask": _u64(ADDRESS_MASK),
        "_objc_debug_isa_magic_mask": _u64(1),
        "_objc_debug_isa_magic_value": _u64(1),
        "_objc_debug_indexed_isa_magic_mask": _u64(0),
        "_objc_debug_indexed_isa_magic_value": _u64(0),
        "_objc_debug_indexed_isa_index_mask": _u64(0),
        "_objc_debug_indexed_isa_index_shift": _u64(0),
        "_objc_debug_swift_stable_abi_bit": _u64(2),
        "_objc_debug_autoreleasepoolpage_ptr_mask": _u64((1 << 48) - 1),
        **{
            f"_objc_debug_autoreleasepoolpage_{name}_offset": _u32(at)
            for name, at in POOL_PAGE_OFFSETS.items()
        },
    }


def _variables(rng: Random, side_tables: int) -> dict[str, bytes]:
    return {
        "_gdb_objc_realized_classes": _u64(0),
        "_objc_indexed_classes": _u64(0),
        "_objc_indexed_classes_count": _u64(0),
        "_objc_debug_headerInfoRWs": _u64(0),
        "_objc_debug_realized_class_generation_count": _u64(0),
        "_objc_debug_side_tables_map": _u64(side_tables),
        "_objc_debug_constant_cfstring_tag_bits": _u64(UNOBFUSCATED_BITS),
        "_objc_debug_tag60_permutations": bytes([*rng.sample(range(7), 7), 7]),
        "_objc_debug_taggedpointer_obfuscator": _u64(rng.getrandbits(64) & ~UNOBFUSCATED_BITS),
        "_objc_debug_taggedpointer_mask": _u64(TAG_MASK),
        "_objc_debug_taggedpointer_slot_shift": _u32(0),
        "_objc_debug_taggedpointer_slot_mask": _u64(7),
        "_objc_debug_taggedpointer_payload_lshift": _u32(1),
        "_objc_debug_taggedpointer_payload_rshift": _u32(4),
        "_objc_debug_taggedpointer_classes": _u64(0) * 16,
        "_objc_debug_taggedpointer_ext_mask": _u64(TAG_MASK | 7),
        "_objc_debug_taggedpointer_ext_slot_shift": _u32(55),
        "_objc_debug_taggedpointer_ext_slot_mask": _u64(0xFF),
        "_objc_debug_taggedpointer_ext_payload_lshift": _u32(9),
        "_objc_debug_taggedpointer_ext_payload_rshift": _u32(12),
        "_objc_debug_taggedpointer_ext_classes": _u64(0) * 256,
    }
