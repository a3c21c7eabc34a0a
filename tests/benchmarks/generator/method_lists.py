"""Writes an image's small method lists and the functions they point to.

list  = u32(entsize and flags) u32(count) entry...
entry = i32(name) i32(types) i32(imp)

Each offset counts from its own field, except for names in the shared cache, which count from the
selector base. Elsewhere a name leads to a selref.
"""

import struct
from collections.abc import Iterator
from operator import attrgetter

from .image_writer import ImageWriter
from .model import Image, MethodList, Selector

ENTRY_SIZE = 12
SMALL = 0x80000000
DIRECT_SELECTORS = 0x40000000
UNIQUED_AND_SORTED = 0x3
TYPES_BY_ARITY = ["@16@0:8", "v24@0:8@16", "v32@0:8@16@24", "v40@0:8@16@24@32"]


def write_method_lists(writer: ImageWriter, selector_base: int) -> None:
    """Every selector must have its address already."""
    in_cache = writer.image.in_cache
    lists = []
    for owner, methods in _named_lists(writer.image):
        if not methods.selectors:
            continue
        if in_cache:
            methods.selectors.sort(key=attrgetter("address"))
        names = [f"{owner} {selector.name}]" for selector in methods.selectors]
        methods.first_imp = writer.functions(names, writer.symbols.local)
        lists.append(methods)

    with writer.section("__TEXT", "__objc_methtype") as text:
        types = [text.string(encoding) for encoding in TYPES_BY_ARITY]
    selrefs = {} if in_cache else _write_selrefs(writer, lists)
    flags = SMALL | DIRECT_SELECTORS | UNIQUED_AND_SORTED if in_cache else SMALL

    with writer.section("__TEXT", "__objc_methlist") as text:
        for methods in lists:
            methods.address = text.append(struct.pack("<II", flags | ENTRY_SIZE, len(methods.selectors)))
            entry = text.end
            fields: list[int] = []
            for selector, imp in methods.imps():
                name = selector.address - selector_base if in_cache else selrefs[selector] - entry
                fields += name, types[selector.name.count(":")] - (entry + 4), imp - (entry + 8)
                entry += ENTRY_SIZE
            text.append(struct.pack(f"<{len(fields)}i", *fields))


def _named_lists(image: Image) -> Iterator[tuple[str, MethodList]]:
    """Each list, with the start of its methods' symbols."""
    for cls in image.classes:
        yield f"-[{cls.name}", cls.base_methods
        yield f"+[{cls.name}", cls.isa.base_methods
    for category in image.categories:
        yield f"-[{category.cls.name}({category.name})", category.instance_methods
        yield f"+[{category.cls.name}({category.name})", category.class_methods


def _write_selrefs(writer: ImageWriter, lists: list[MethodList]) -> dict[Selector, int]:
    used = dict.fromkeys(selector for methods in lists for selector in methods.selectors)
    with writer.section("__DATA", "__objc_selrefs") as data:
        return {selector: data.append(struct.pack("<Q", selector.address)) for selector in used}
