"""Writes an image's classes and categories as they are once loaded, before any is realized."""

import struct

from .image_writer import ImageWriter
from .memory import Region, pack_words
from .method_lists import write_method_lists
from .model import CLASS_SIZE, WORD_SIZE, Category, Class, Ivar

RO_META = 0x1
RO_ROOT = 0x2
RO_BASE_METHODS_OFFSET = 32
CLASS_RO = struct.Struct("<3I4x7Q")
IVAR = struct.Struct("<3Q2I")
PROPERTY = struct.Struct("<2Q")
CATEGORY = struct.Struct("<4Q24xI4x")

CATEGORIES_PREATTACHED = 0x1
OPTIMIZED_BY_DYLD = 0x8
HAS_CATEGORY_CLASS_PROPERTIES = 0x40


def write_objc_metadata(writer: ImageWriter, selector_base: int, empty_cache: int) -> dict[str, int]:
    """Superclasses from other images must be laid out already. Returns where each name is spelled."""
    image = writer.image
    write_method_lists(writer, selector_base)
    strings = _write_strings(writer)

    with writer.section("__DATA", "__objc_ivar") as data:
        offsets = {
            ivar: data.append(struct.pack("<I", ivar.offset), 4)
            for cls in image.classes
            for ivar in cls.ivars
        }
    with writer.section("__DATA_CONST", "__objc_const") as const:
        for cls in image.classes:
            _write_class_ro(const, cls.isa, strings, offsets)
            _write_class_ro(const, cls, strings, offsets)
        categories = [_write_category(const, category, strings) for category in image.categories]
    _write_class_objects(writer, empty_cache)

    with writer.section("__DATA_CONST", "__objc_classlist") as const:
        const.append(pack_words(cls.address for cls in image.classes))
    with writer.section("__DATA_CONST", "__objc_catlist") as const:
        const.append(pack_words(categories))
    with writer.section("__DATA_CONST", "__objc_imageinfo") as const:
        optimized = CATEGORIES_PREATTACHED | OPTIMIZED_BY_DYLD if image.in_cache else 0
        image.image_info = const.append(struct.pack("<II", 0, HAS_CATEGORY_CLASS_PROPERTIES | optimized))
    return {cls.name: strings[cls.name] for cls in image.classes}


def _property_strings(ivar: Ivar) -> tuple[str, str]:
    ownership = "&," if ivar.type == "@" else ""
    return ivar.name.removeprefix("_"), f"T{ivar.type},{ownership}N,V{ivar.name}"


def _write_strings(writer: ImageWriter) -> dict[str, int]:
    image = writer.image
    names = [*(cls.name for cls in image.classes), *(category.name for category in image.categories)]
    others: list[str] = []
    for cls in image.classes:
        for ivar in cls.ivars:
            others += ivar.name, ivar.type, *(_property_strings(ivar) if ivar.has_property else ())

    strings: dict[str, int] = {}
    for section, texts in (("__objc_classname", names), ("__cstring", others)):
        with writer.section("__TEXT", section) as region:
            strings |= {text: region.string(text) for text in dict.fromkeys(texts)}
    return strings


def _write_list(const: Region, entries: list[bytes]) -> int:
    if not entries:
        return 0
    return const.append(struct.pack("<II", len(entries[0]), len(entries)) + b"".join(entries))


def _write_class_ro(const: Region, cls: Class, strings: dict[str, int], offsets: dict[Ivar, int]) -> None:
    ivars = [
        IVAR.pack(offsets[ivar], strings[ivar.name], strings[ivar.type], 3, WORD_SIZE) for ivar in cls.ivars
    ]
    properties = [
        PROPERTY.pack(*(strings[text] for text in _property_strings(ivar)))
        for ivar in cls.ivars
        if ivar.has_property
    ]
    ivar_list = _write_list(const, ivars)
    cls.base_properties = _write_list(const, properties)

    # Only the root class and its metaclass have no superclass of their own kind.
    is_root = not cls.superclass or cls.superclass.is_meta != cls.is_meta
    flags = (RO_META if cls.is_meta else 0) | (RO_ROOT if is_root else 0)
    instance_start = cls.ivars[0].offset if cls.ivars else cls.instance_size
    pointers = 0, strings[cls.name], cls.base_methods.address, 0, ivar_list, 0, cls.base_properties
    cls.ro = const.append(CLASS_RO.pack(flags, instance_start, cls.instance_size, *pointers))


def _write_category(const: Region, category: Category, strings: dict[str, int]) -> int:
    lists = category.instance_methods.address, category.class_methods.address
    return const.append(CATEGORY.pack(strings[category.name], category.cls.address, *lists, CATEGORY.size))


def _write_class_objects(writer: ImageWriter, empty_cache: int) -> None:
    with writer.section("__DATA", "__objc_data") as data:
        for cls in writer.image.classes:
            cls.isa.address, cls.address = data.end, data.end + CLASS_SIZE
            for prefix, half in (("_OBJC_METACLASS_$_", cls.isa), ("_OBJC_CLASS_$_", cls)):
                superclass = half.superclass.address if half.superclass else 0
                data.append(pack_words([half.isa.address, superclass, empty_cache, 0, half.ro]))
                writer.symbols.exported.append((prefix + cls.name, half.address))
