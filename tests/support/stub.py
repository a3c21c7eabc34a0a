"""Serves a snapshot over the GDB remote protocol on loopback, as a device's debugserver does."""

import json
import socket
import struct
import threading
import uuid
from collections import Counter, defaultdict

from .core import load_commands, segments

SEGMENT_FIELDS = ("name", "vmaddr", "vmsize", "fileoff", "filesize", "maxprot")
LC_UUID = 0x1B
CPU = {"arm64": (0x100000C, 0), "arm64e": (0x100000C, 2), "arm64_32": (0x200000C, 1)}
CPU |= {"x86_64": (0x1000007, 3)}
SYSTEM = {"macos": "macosx", "ios": "ios", "iossim": "iossimulator", "watchos": "watchos"}
GENERIC = {"pc": "pc", "sp": "sp", "fp": "fp", "lr": "ra", "x0": "arg1", "x1": "arg2"}
GENERIC |= {"rip": "pc", "rsp": "sp", "rbp": "fp", "rdi": "arg1", "rsi": "arg2"}
INTRUSIVE = ("M", "X", "P", "G", "Z", "c", "s", "vCont;", "_M")


class Stub(threading.Thread):
    """Counts packets by phase; the client starts a phase by sending `qPhase:NAME`.

    Only in the phase "write" may the client write to memory.
    """

    def __init__(self, core):
        super().__init__(daemon=True)
        self.core, snapshot = core, core.snapshot
        self.runtime = snapshot.truth["runtime"]
        self.registers = {name: int(value, 16) for name, value in snapshot.truth["thread"].items()}
        self.packets = Counter()
        self.intrusions = defaultdict(list)
        self.phase = "attach"
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]

    def run(self):
        self.listener.settimeout(30)
        with self.listener, self.listener.accept()[0] as peer:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            pending, ack = b"", b"+"
            while chunk := peer.recv(1 << 16):
                pending += chunk
                while 0 <= (end := pending.find(b"#")) <= len(pending) - 3:
                    packet = pending[pending.index(b"$") + 1 : end].decode("latin-1")
                    pending = pending[end + 3 :]
                    reply = self.count_and_answer(packet).encode()
                    peer.sendall(ack + b"$%b#%02x" % (reply, sum(reply) % 256))
                    if packet == "QStartNoAckMode":
                        ack = b""

    def count_and_answer(self, packet):
        if packet.startswith("qPhase:"):
            self.phase = packet.removeprefix("qPhase:")
            return "OK"
        self.packets[self.phase] += 1
        if packet.startswith("M") and self.phase == "write":
            place, data = packet[1:].split(":")
            self.core.write(int(place.split(",")[0], 16), bytes.fromhex(data))
            return "OK"
        if packet.startswith(INTRUSIVE):
            self.intrusions[self.phase].append(packet[:40])
            return "E01"
        return self.answer(packet)

    def answer(self, packet):
        cpu, subtype = CPU[self.runtime["arch"]]
        system = SYSTEM[self.runtime["platform"]]
        common = f"ostype:{system};vendor:apple;endian:little;ptrsize:{self.core.word};"
        if packet.startswith("m"):
            address, size = (int(part, 16) for part in packet[1:].split(","))
            return self.core.read(address, size).hex() or "E08"
        if packet.startswith("p"):
            index = int(packet[1:].split(";")[0], 16)
            return struct.pack("<Q", list(self.registers.values())[index]).hex()
        if packet.startswith("qRegisterInfo"):
            return self.register_info(int(packet.removeprefix("qRegisterInfo"), 16))
        if packet.startswith("qMemoryRegionInfo:"):
            return self.region_info(int(packet.split(":")[1], 16))
        if packet.startswith("jGetLoadedDynamicLibrariesInfos"):
            images = {"images": [self.image_info(image) for image in self.runtime["images"]]}
            return "OK" if packet.endswith(":") else json.dumps(images).replace("}", "}]")
        replies = {
            "qSupported": "PacketSize=20000",
            "qHostInfo": f"cputype:{cpu};cpusubtype:{subtype};os_version:26.0.0;addressing_bits:47;{common}",
            "qProcessInfo": f"pid:64;cputype:{cpu:x};cpusubtype:{subtype:x};{common}",
            "?": "T05thread:1;threads:1;",
            "qThreadStopInfo": "T05thread:1;threads:1;",
            "qC": "QC1",
            "qfThreadInfo": "m1",
            "qsThreadInfo": "l",
            "k": "X09",
            **dict.fromkeys(("QStartNoAckMode", "QThreadSuffixSupported", "H", "D"), "OK"),
        }
        return next((reply for start, reply in replies.items() if packet.startswith(start)), "")

    def register_info(self, index):
        if index >= len(self.registers):
            return "E45"
        name = list(self.registers)[index]
        generic = f"generic:{GENERIC[name]};" if name in GENERIC else ""
        return f"name:{name};bitsize:64;offset:{8 * index};encoding:uint;format:hex;set:General;{generic}"

    def region_info(self, address):
        for start, length, _ in self.core.regions:
            if address < start:
                return f"start:{address:x};size:{start - address:x};"
            if address < start + length:
                return f"start:{start:x};size:{length:x};permissions:rw;"
        return f"start:{address:x};size:{(1 << 64) - 1 - address:x};"

    def image_info(self, image):
        base = int(image["address"], 16)
        magic, cpu, subtype, kind, _, size, flags = struct.unpack("<7I", self.core.read(base, 28))
        head = self.core.read(base, 32 + size)
        identity = next(head[at + 8 : at + 24] for kind, at in load_commands(head) if kind == LC_UUID)
        return {
            "load_address": base,
            "mod_date": 0,
            "pathname": image["path"],
            "uuid": str(uuid.UUID(bytes=identity)).upper(),
            "mach_header": dict(magic=magic, cputype=cpu, cpusubtype=subtype, filetype=kind, flags=flags),
            "segments": [dict(zip(SEGMENT_FIELDS, segment[1:], strict=True)) for segment in segments(head)],
        }
