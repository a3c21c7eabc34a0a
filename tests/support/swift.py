"""A process that runs the Swift fixture: its real binaries in a snapshot, beside objects built here.

The standard library is a stand-in, with little but names. Fields lie where Swift's runtime put them.
"""

import json
import re
import struct
from functools import cache

from .binaries import tool
from .core import LC_SEGMENT_64, Core, load_commands, segments
from .llvm import llvm_tool
from .product import BUILD, MAIN, snapshot

FOLDER = BUILD / "fixtures" / "swift"
APP, KIT = FOLDER / "SwiftApp", FOLDER / "libScenarioKit.dylib"
LC_NOTE, LC_UUID = 0x31, 0x1B
LIBRARY, HEAP = 0x1_0200_0000, 0x6000_1000_0000
LIBRARY_UUID = bytes(range(16))
FRESH = 0x3  # One strong reference, and the runtime's own unowned one.
DEINITED = 1 << 32
SIGNATURE = 0x5A << 48


def words(*values):
    return struct.pack(f"<{len(values)}Q", *(value % 2**64 for value in values))


def small_string(text):
    data = text.encode()
    return data.ljust(15, b"\0") + bytes([0xE0 | len(data)])


@cache
def recorded_classes():
    return {c["plain_name"]: c for c in json.loads((FOLDER / "classes.json").read_text())}


@cache
def linked(path):
    """A binary's symbols, and its fixups as an address, a symbol or None, and a number."""
    rows = (line.split() for line in tool(llvm_tool("llvm-nm"), "--defined-only", path).splitlines())
    symbols = {row[2]: int(row[0], 16) for row in rows if len(row) == 3}
    fixups = []
    for row in map(
        str.split, tool(llvm_tool("llvm-objdump"), "--macho", "--dyld-info", path).splitlines()[3:]
    ):
        target = (row[7], int(row[5], 16)) if row[4] == "bind" else (None, int(row[5], 16))
        fixups.append((int(row[2], 16), *target))
    return symbols, fixups


class SwiftProcess:
    def __init__(self):
        self.base = snapshot(MAIN)
        self.empty_cache = int(self.base.truth["runtime"]["libobjc"]["symbols"]["_objc_empty_cache"], 16)
        self.memory = {LIBRARY: bytearray(0x1000), HEAP: bytearray(16)}
        self.images, self.symbols, self.generics = [], {}, []
        self.module = self.descriptor(0, 0, "Swift")
        for name in ("_TtCs12_SwiftObject", "NSObject", "NSError", "__SwiftNativeNSError"):
            self.add_root_class(name)
        self.write(
            self.symbols["_OBJC_CLASS_$___SwiftNativeNSError"] + 8, self.symbols["_OBJC_CLASS_$_NSError"]
        )
        self.empty_collection = self.constant(words(0, 2**63 | 0xFFFFFFFF, 0, 0))
        self.load(KIT, 0x1_0100_0000)
        self.load(APP, 0)

    def region_of(self, address):
        start = max(start for start in self.memory if start <= address)
        return self.memory[start], address - start

    def read(self, address, size):
        data, at = self.region_of(address)
        return bytes(data[at : at + size])

    def write(self, address, value):
        data, at = self.region_of(address)
        value = words(value) if isinstance(value, int) else value
        data[at : at + len(value)] = value

    def link(self, address):
        return address + struct.unpack("<i", self.read(address, 4))[0]

    def set_link(self, address, target):
        self.write(address, struct.pack("<i", target - address if target else 0))

    def allocate(self, data, region=HEAP):
        address = region + len(self.memory[region])
        self.memory[region] += data + bytes(-len(data) % 16)
        return address

    def constant(self, data):
        return self.allocate(data, LIBRARY)

    def descriptor(self, flags, parent, name):
        address = self.constant(struct.pack("<I60x", flags) + bytes(16))
        self.set_link(address + 4, parent)
        self.set_link(address + 8, self.constant(name.encode() + b"\0"))
        return address

    def class_ro(self, flags, start, size, name=0, ivars=0, owner=0):
        return self.constant(
            struct.pack("<4I", flags, start, size, 0) + words(owner, name, 0, 0, ivars, 0, 0)
        )

    def add_root_class(self, name):
        text, size = self.constant(name.encode() + b"\0"), 16 if "SwiftObject" in name else 8
        meta = self.constant(words(0, 0, self.empty_cache, 0, self.class_ro(3, 40, 40, text)))
        cls = self.constant(words(meta, 0, self.empty_cache, 0, self.class_ro(2, 0, size, text)))
        self.write(meta, words(meta, cls))
        self.symbols |= {f"_OBJC_CLASS_$_{name}": cls, f"_OBJC_METACLASS_$_{name}": meta}

    def imported(self, symbol):
        if symbol not in self.symbols:
            declared = re.fullmatch(r"_\$ss\d+(\w+?)(VMn|OMn|Mp)", symbol)
            flags = declared and {"VMn": 17, "OMn": 18, "Mp": 0x10003}[declared[2]]
            made = self.descriptor(flags, self.module, declared[1]) if declared else self.constant(bytes(16))
            self.symbols[symbol] = self.empty_cache if symbol == "__objc_empty_cache" else made
        return self.symbols[symbol]

    def load(self, path, slide):
        file = path.read_bytes()
        loaded = [s for s in segments(file) if s[1] != "__PAGEZERO"]
        for _, _, start, size, offset, file_size, _ in loaded:
            self.memory[start + slide] = bytearray(file[offset : offset + file_size].ljust(size, b"\0"))
        symbols, fixups = linked(path)
        self.symbols |= {name: address + slide for name, address in symbols.items()}
        for address, symbol, number in fixups:
            self.write(address + slide, number + (self.imported(symbol) if symbol else slide))
        uuid = next(file[at + 8 : at + 24] for kind, at in load_commands(file) if kind == LC_UUID)
        self.images.append((f"/App/{path.name}", uuid, loaded[0][2] + slide))

    def declared(self, name, suffix):
        """The symbol of one of the app's top-level types."""
        return self.symbols[f"_$s8Scenario{len(name)}{name}{suffix}"]

    def standard_struct(self, name):
        return self.constant(words(0x200, self.descriptor(17, self.module, name)))

    def instantiate(self, descriptor, arguments, size, offsets=(), ivars=0):
        """A generic class as the runtime makes it: unnamed, unrealized, and only in its own cache."""
        bounds, members, _, vector = struct.unpack("<4I", self.read(descriptor + 28, 16))
        cls = self.allocate(bytes(8 * bounds))
        root, root_meta = (
            self.symbols[f"_OBJC_{kind}_$__TtCs12_SwiftObject"] for kind in ("CLASS", "METACLASS")
        )
        meta = self.constant(
            words(root_meta, root_meta, self.empty_cache, 0, self.class_ro(1, 40, 40, owner=cls))
        )
        ro = self.class_ro(0, 16, size, ivars=ivars)
        self.write(cls, words(meta, root, self.empty_cache, 0, ro | 2, 2, size, 0, descriptor | SIGNATURE))
        self.write(cls + 8 * (bounds - members), words(*arguments))
        self.write(cls + 8 * vector, words(*offsets))
        self.generics.append((descriptor, self.allocate(words(0, 0, 0, cls))))
        entries = [entry for each, entry in self.generics if each == descriptor]
        self.write(self.link(descriptor + 44), words(len(entries) << 32, self.allocate(words(8, *entries))))
        return cls

    def buffer_class(self, name, *arguments):
        descriptor = self.descriptor(0x90, self.module, name)
        self.write(descriptor + 28, struct.pack("<2I", 10 + len(arguments), len(arguments)))
        self.set_link(descriptor + 44, self.constant(bytes(16)))
        self.write(descriptor + 52, struct.pack("<H6x", len(arguments)) + b"\x80" * len(arguments))
        return self.instantiate(descriptor, arguments, 32)

    def context_metadata(self, *captures):
        """The app's metadata for a closure with captures of these manglings, where @ is any one type."""
        for address, symbol, _ in linked(APP)[1]:
            described = struct.unpack("<Q", self.read(address, 8))[0]
            if symbol or self.read(address - 16, 8) != words(0x400):
                continue
            links = range(described + 12, described + 12 + 4 * self.read(described, 1)[0], 4)
            texts = (re.sub(rb"[\1\2]....", b"@", self.read(self.link(at), 99), flags=re.S) for at in links)
            if tuple(text.split(b"\0")[0].decode() for text in texts) == captures:
                return address - 16
        raise LookupError(captures)

    def new(self, name, /, counts=FRESH, **values):
        recorded = recorded_classes()[f"Scenario.{name}"]
        isa = self.declared(name, "CN") | SIGNATURE
        address = self.allocate(words(isa, counts).ljust(recorded["instance_size"], b"\0"))
        self.set(address, name, **values)
        return address

    def set(self, address, name, /, **values):
        recorded = recorded_classes().get(f"Scenario.{name}")
        while recorded:
            for field in recorded["fields"]:
                if field["name"] in values:
                    self.write(address + field["offset"], values.pop(field["name"]))
            recorded = recorded_classes().get(recorded["superclass"])
        assert not values

    def side_table(self, address, weak, counts=FRESH):
        """Gives what a weak variable holds."""
        table = self.allocate(words(address, 0, counts, weak + 1))
        self.write(address + 8, 3 << 62 | table >> 3)
        return table | 1

    def node(self, **values):
        empty = dict.fromkeys(("children", "table", "keyed", "peers", "actions"), self.empty_collection)
        return self.new("Node", **empty | values)

    def array(self, *objects, stale=()):
        cls = self.buffer_class("_ContiguousArrayStorage", self.declared("Node", "CN"))
        return self.allocate(
            words(cls, FRESH, len(objects), 2 * (len(objects) + len(stale)), *objects, *stale)
        )

    def dictionary(self, key, value, stale):
        """Of two buckets, with a String for the key of the second."""
        cls = self.buffer_class(
            "_DictionaryStorage", self.standard_struct("String"), self.declared("Node", "CN")
        )
        address = self.allocate(bytes(72) + small_string("stale") + small_string(key) + words(stale, value))
        self.write(address, words(cls, FRESH, 1, 1, 1, 0, address + 72, address + 104, 0b10))
        return address

    def closure(self, context):
        return words(self.declared("Ticker", "C5startyyFySicfU_TA") | SIGNATURE, context)

    def context(self, first, number, last):
        return self.allocate(words(self.context_metadata("@", "Si", "@"), FRESH, first, number, last))

    def one_of_everything(self):
        """A node that leads to each kind of value."""
        user = self.new("User", name=small_string("Alice"))
        leaf = self.node(object=self.new("Message", author=user, link=user), owner=user)
        return self.node(
            children=self.array(leaf),
            table=self.dictionary("leaf", leaf, 0),
            chain=self.allocate(words(0, FRESH, leaf, 0)),
            any=words(1, leaf, 0, self.declared("Slot", "VN")),
            action=self.closure(self.context(leaf, 3, leaf)),
            parent=self.side_table(leaf, 1),
        )

    def library_header(self):
        descriptors = list(dict.fromkeys(d for d, _ in self.generics if LIBRARY <= d < HEAP))
        types = self.constant(bytes(4 * len(descriptors) + 4))
        for index, descriptor in enumerate(descriptors):
            self.set_link(types + 4 * index, descriptor)
        size = len(self.memory[LIBRARY])
        segment = struct.pack("<2I16s4Q4I", LC_SEGMENT_64, 152, b"__TEXT", LIBRARY, size, 0, size, 3, 3, 1, 0)
        section = struct.pack("<16s16s2Q32x", b"__swift5_types", b"__TEXT", types, 4 * len(descriptors))
        uuid = struct.pack("<2I", LC_UUID, 24) + LIBRARY_UUID
        return struct.pack("<8I", 0xFEEDFACF, 0x100000C, 0, 6, 2, 176, 0, 0) + segment + section + uuid

    def save(self, path, **registers):
        self.write(LIBRARY, self.library_header())
        core = Core(self.base)
        core.set_registers(**registers)
        file = core.bytes
        commands = [
            file[at : at + struct.unpack_from("<I", file, at + 4)[0]] for _, at in load_commands(file)
        ]

        def append(data):
            file.extend(bytes(-len(file) % 0x4000) + data)
            return len(file) - len(data)

        for start, data in self.memory.items():
            data = data + bytes(-len(data) % 0x1000)
            protection = 5 if data[:4] == file[:4] and start != LIBRARY else 3
            where = (start, len(data), append(data), len(data), protection, protection)
            commands.append(struct.pack("<2I16x4Q2I8x", LC_SEGMENT_64, 72, *where))
        known = self.base.truth["runtime"]["images"]
        images = [
            (i["path"], bytes.fromhex(i["uuid"].replace("-", "")), int(i["address"], 16)) for i in known
        ]
        images += [*self.images, ("/usr/lib/swift/libswiftCore.dylib", LIBRARY_UUID, LIBRARY)]
        entries = b"".join(struct.pack("<Q16sQ16x", append(p.encode() + b"\0"), u, a) for p, u, a in images)
        listing = struct.pack("<2IQ2I", 1, len(images), append(entries), 48, 0)
        for command in commands:
            if command[0] == LC_NOTE:
                offset, size = struct.unpack_from("<2Q", command, 24)
                note = listing if b"all image infos" in command else file[offset : offset + size]
                struct.pack_into("<2Q", command, 24, append(note), len(note))
        joined = b"".join(commands)
        struct.pack_into("<2I", file, 16, len(commands), len(joined))
        file[32 : 32 + len(joined)] = joined
        path.write_bytes(file)
        return path
