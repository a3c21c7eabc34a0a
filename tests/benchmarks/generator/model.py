"""What the process holds. Addresses are zero until the thing is laid out, and slid from then on."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum

WORD_SIZE = 8
CLASS_SIZE = 40
FUNCTION_SIZE = 16


class FileType(IntEnum):
    EXECUTE = 2
    CORE = 4
    DYLIB = 6
    DYLINKER = 7


@dataclass(slots=True, eq=False)
class Selector:
    name: str
    address: int = 0


@dataclass(slots=True, eq=False)
class MethodList:
    """The methods' functions lie side by side from `first_imp`, in the order of `selectors`."""

    image: "Image"
    selectors: list[Selector]
    address: int = 0
    first_imp: int = 0

    def imps(self) -> Iterator[tuple[Selector, int]]:
        for index, selector in enumerate(self.selectors):
            yield selector, self.first_imp + index * FUNCTION_SIZE


@dataclass(slots=True, eq=False)
class Ivar:
    """One word wide."""

    name: str
    type: str
    offset: int
    has_property: bool = False


@dataclass(slots=True, eq=False)
class Class:
    """A class or a metaclass."""

    name: str
    superclass: "Class | None" = field(repr=False)
    base_methods: MethodList = field(repr=False)
    instance_size: int
    is_meta: bool = False
    isa: "Class" = field(init=False, repr=False)
    ivars: list[Ivar] = field(default_factory=list)
    # Lists from categories: those the cache builder attached, by image index, and the app's.
    preattached: list[MethodList] = field(default_factory=list, repr=False)
    attached: list[MethodList] = field(default_factory=list, repr=False)
    address: int = 0
    ro: int = 0
    base_properties: int = 0

    @property
    def image(self) -> "Image":
        return self.base_methods.image

    def ancestry(self) -> Iterator["Class"]:
        """This class, then its superclasses."""
        cls: Class | None = self
        while cls:
            yield cls
            cls = cls.superclass

    def method_lists(self) -> list[MethodList]:
        """In the order they are searched, counting those of images that are not loaded."""
        return [*self.attached, *self.preattached, self.base_methods]


@dataclass(slots=True, eq=False)
class Category:
    name: str
    cls: Class
    instance_methods: MethodList
    class_methods: MethodList


@dataclass(slots=True, eq=False)
class Image:
    path: str
    uuid: bytes
    file_type: FileType = FileType.DYLIB
    loaded: bool = True
    source_version: int = 0
    classes: list[Class] = field(default_factory=list, repr=False)
    categories: list[Category] = field(default_factory=list, repr=False)
    address: int = 0
    image_info: int = 0
    segments: dict[str, range] = field(default_factory=dict)

    @property
    def in_cache(self) -> bool:
        return self.file_type != FileType.EXECUTE


@dataclass(slots=True, eq=False)
class Plan:
    app: Image
    dyld: Image
    libobjc: Image
    frameworks: list[Image]
    cache_selectors: list[Selector]
    app_selectors: list[Selector]

    @property
    def objc_dylibs(self) -> list[Image]:
        """In the order of the cache's header tables, so a position here is an image index."""
        return [self.libobjc, *self.frameworks]

    @property
    def loaded_images(self) -> list[Image]:
        return [self.app, *(image for image in self.objc_dylibs if image.loaded), self.dyld]

    @property
    def loaded_classes(self) -> list[Class]:
        return [cls for image in self.loaded_images for cls in image.classes]
