"""Changes what a core's stand-in libobjc says about itself. 64-bit only."""

import struct

from .core import load_commands, segments

LC_SYMTAB = 0x2
SIDE_TABLES = "_ZN12_GLOBAL__N_113SideTablesMapE"
ASSOCIATIONS = "_ZN4objc19AssociationsManager11_mapStorageE"
REPLACED_IMPS = "_ZN4objcL17smallMethodIMPMapE"


def symbol(core, name):
    return int(core.snapshot.truth["runtime"]["libobjc"]["symbols"][name], 16)


def symbol_entries(core, image=None):
    """By name: the address of the nlist and of its string, and the slide."""
    image = image or int(core.snapshot.truth["runtime"]["libobjc"]["address"], 16)
    header = core.read(image, 4096)
    text, *_, linkedit = segments(header)
    slide = image - text[2]
    base = linkedit[2] + slide - linkedit[4]
    command = next(at for kind, at in load_commands(header) if kind == LC_SYMTAB)
    first, count, strings = struct.unpack_from("<3I", header, command + 8)
    found = {}
    for entry in range(base + first, base + first + 16 * count, 16):
        name = base + strings + (core.word(entry) & 0xFFFFFFFF)
        found[core.read(name, 128).split(b"\0")[0].decode()[1:]] = entry, name, slide
    return found


def address_of(core, name):
    entry, _, slide = symbol_entries(core)[name]
    return core.word(entry + 8) + slide


def replace_symbol(core, old, new, address=None, image=None):
    """Gives a symbol a name that is no longer, and perhaps another address."""
    entry, name, slide = symbol_entries(core, image)[old]
    assert len(new) <= len(old)
    core.write(name, f"_{new}\0".encode())
    if address:
        core.write_word(entry + 8, (address - slide) % (1 << 64))
