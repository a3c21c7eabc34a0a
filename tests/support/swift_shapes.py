"""The Swift process with fixtures/swift in it too, and ways to give it any type."""

import struct
from pathlib import Path

from .case import Case
from .product import ask, ask_all
from .swift import FOLDER, FRESH, SwiftProcess, words

SOURCE = Path(__file__).parents[2] / "fixtures" / "swift" / "Shapes.swift"
LIBRARY, SLIDE = FOLDER / "libShapes.dylib", 0x1_0140_0000


class ShapesProcess(SwiftProcess):
    def __init__(self):
        super().__init__()
        self.load(LIBRARY, SLIDE)

    def number(self, address, size=8):
        return int.from_bytes(self.read(address, size), "little")

    def text(self, text):
        return self.constant(text.encode() + b"\0")

    def shape(self, name, suffix):
        return self.symbols[f"_$s6Shapes{len(name)}{name}{suffix}"]

    def new_shape(self, name, /, **values):
        """Its fields lie where the compiler's symbols for their offsets say."""
        cls = self.shape(name, "CN")
        address = self.allocate(words(cls, FRESH).ljust(self.number(cls + 48, 4), b"\0"))
        ivars = self.symbols[f"__IVARS__TtC6Shapes{len(name)}{name}"] if values else 0
        for ivar in range(ivars + 8, ivars + 8 + 32 * self.number(ivars + 4, 4), 32) if values else ():
            field = self.read(self.number(ivar + 8), 40).split(b"\0")[0].decode()
            if field in values:
                self.write(address + self.number(self.number(ivar), 4), values.pop(field))
        assert not values
        return address

    def mangling(self, *parts):
        """Text, and the addresses of descriptors."""
        pieces = [b"\1...." if isinstance(part, int) else part.encode() for part in parts]
        at = address = self.constant(b"".join(pieces) + b"\0")
        for part, piece in zip(parts, pieces, strict=True):
            if isinstance(part, int):
                self.set_link(at + 1, part)
            at += len(piece)
        return address

    def links(self, header, *targets):
        address = self.constant(header + bytes(4 * len(targets)))
        for index, target in enumerate(targets):
            self.set_link(address + len(header) + 4 * index, target)
        return address

    def struct_of(self, *fields, name="Made"):
        """The descriptor of a struct with fields of these manglings."""
        descriptor = self.descriptor(17, self.module, name)
        records = [link for field in fields for link in (0, field, self.text("part"))]
        self.set_link(descriptor + 16, self.links(struct.pack("<10xHI", 12, len(fields)), *records))
        return descriptor

    def retype(self, name, field, mangling):
        """Changes the recorded type of one of the app's fields, which is given by its place."""
        self.set_link(self.link(self.declared(name, "CMn") + 16) + 20 + 12 * field, mangling)

    def capturing(self, types, body, sources=(), bindings=0):
        """A closure's context. Each source is a generic parameter and where its type is to be had."""
        links = [
            self.mangling(each) if isinstance(each, str) else each for each in (*types, *sum(sources, ()))
        ]
        described = self.links(struct.pack("<3I", len(types), len(sources), bindings), *links)
        return self.allocate(words(self.constant(words(0x400, 16, described)), FRESH) + body)

    def box(self, metadata, body):
        return self.allocate(words(self.constant(words(0x500, 16, metadata)), FRESH) + body)


class ShapesCase(Case):
    def setUp(self):
        super().setUp()
        self.process = ShapesProcess()

    def core(self):
        return self.process.save(self.folder / "swift.core")

    def ask(self, *words):
        return ask(self.core(), *words)

    def show_all(self, addresses):
        return ask_all(self.core(), [["object", hex(address)] for address in addresses])

    def fields(self, address):
        return {ivar["name"]: ivar for ivar in self.ask("object", hex(address))["ivars"]}

    def holders(self, address):
        return [
            (int(r["holder"], 16), r["name"], r["ownership"])
            for r in self.ask("refs", hex(address))["references"]
        ]
