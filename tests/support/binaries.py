"""Compiles fixtures/binaries with clang and ld64.lld, once for each CPU and fixup style."""

import atexit
import os
import shutil
import struct
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from .llvm import llvm_tool

SOURCES = Path(__file__).parents[2] / "fixtures" / "binaries"
# Tests run side by side, so each process has its own.
FOLDER = Path(tempfile.mkdtemp(prefix="objc-isa-"))
atexit.register(shutil.rmtree, FOLDER)
CLANG = os.environ.get("CLANG") or llvm_tool("clang")
LINKER = os.environ.get("LD64") or llvm_tool("ld64.lld")
PLATFORMS = {"x86_64": ("macos", "12.0"), "arm64": ("ios", "15.0"), "arm64_32": ("watchos", "8.0")}
STYLES = {
    "opcodes": ["-no_fixup_chains"],
    "chained": ["-fixup_chains"],
    "relative": ["-fixup_chains", "-objc_relative_method_lists"],
}
# ld64.lld 19 makes chained fixups for 64 bits only, and crashes on relative lists for x86_64.
FORMS = [
    *(("arm64", style) for style in STYLES),
    ("x86_64", "opcodes"),
    ("x86_64", "chained"),
    ("arm64_32", "opcodes"),
]


def tool(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def clang(arch, *words):
    platform, version = PLATFORMS[arch]
    triple = f"{arch}-apple-{platform}{version}"
    return tool(CLANG, "-target", triple, "-nostdinc", "-I", SOURCES / "sdk", "-fblocks", "-w", *words)


def link(arch, style, output, *words):
    platform, version = PLATFORMS[arch]
    output.parent.mkdir(parents=True, exist_ok=True)
    target = ["-arch", arch, "-platform_version", platform, version, version]
    tool(LINKER, *target, *STYLES[style], "-o", output, *words)
    return output


def universal(*paths, wide=False):
    """A fat header, then each slice at a multiple of 16 KiB."""
    magic, entry = (0xCAFEBABF, ">2I2QI4x") if wide else (0xCAFEBABE, ">5I")
    header, body = struct.pack(">2I", magic, len(paths)), b""
    for path in paths:
        contents = path.read_bytes()
        header += struct.pack(
            entry, *struct.unpack_from("<2I", contents, 4), 0x4000 + len(body), len(contents), 14
        )
        body += contents + bytes(-len(contents) % 0x4000)
    return header.ljust(0x4000, b"\0") + body


@cache
def compiled(arch, name):
    output = FOLDER / f"{name}-{arch}.o"
    clang(arch, "-c", SOURCES / f"{name}.m", "-o", output)
    return output


class Build:
    """App.app, with Zoo.framework inside it, and the libobjc that they link in a folder of its own."""

    def __init__(self, arch, style):
        folder = FOLDER / f"{arch}-{style}"
        self.system = folder / "system"
        self.app = folder / "App.app"
        self.framework = self.app / "Frameworks" / "Zoo.framework"

        def library(output, source, install_name, *others):
            return link(
                arch, style, output, "-dylib", "-install_name", install_name, compiled(arch, source), *others
            )

        self.libobjc = library(self.system / "libobjc.A.dylib", "objc", "/usr/lib/libobjc.A.dylib")
        self.library = library(self.framework / "Zoo", "Zoo", "@rpath/Zoo.framework/Zoo", self.libobjc)
        self.executable = link(
            arch, style, self.app / "App", compiled(arch, "App"), self.library, self.libobjc
        )


build = cache(Build)
