"""Times `senders`, `methods` and the naming of an address. BINARIES names real frameworks for `senders`."""

import json
import os
import subprocess
from pathlib import Path

from dump import generated
from measure import FOLDER, large_process, milliseconds, table

from support.llvm import llvm_tool
from support.product import CLI


def ask(*words):
    return json.loads(subprocess.run([CLI, *map(str, words), "--json"], capture_output=True).stdout)


def senders(path):
    arch = ["--arch", "arm64"]
    ours = milliseconds(CLI, "senders", "init", *arch, "-t", path)
    peer = milliseconds(llvm_tool("llvm-objdump"), "-d", "--arch=arm64", path, runs=3)
    return path.name, f"{ours:.1f} ms", f"{peer:.0f} ms", f"{peer / ours:.0f}×"


def methods(large):
    count = ask("methods", "*", "--limit", "1", "-t", large.core)["count"]
    base = milliseconds(CLI, "classes", "--limit", "0", "-t", large.core, runs=10)
    for pattern in ("-[* description]", "setframe", "-[UI* layout*]"):
        time = milliseconds(CLI, "methods", pattern, "-t", large.core, runs=10)
        yield f"`{pattern}`", f"{count:,}", f"{time:.0f} ms", f"{base:.0f} ms", f"{time / base:.1f}×"


def naming(large):
    """The last method is the worst case."""
    stripped = FOLDER / "stripped" / "libBig.dylib"  # Away from its twin, whose symbols would be found.
    stripped.parent.mkdir(exist_ok=True)
    subprocess.run([llvm_tool("llvm-strip"), "-x", generated("relative"), "-o", stripped], check=True)
    app = large.examples["app_class"]
    for name, target, cls, instance in (
        ("A 2 GiB core, in the app", large.core, app, large.examples["app_instance"]),
        ("A stripped library of 400,000 methods", stripped, "Class19999", None),
    ):
        imp = int(ask("methods", f"-[{cls} *]", "-t", target)["methods"][0]["imp"], 16)
        assert ask("object", hex(imp), "-t", target)["symbol"]
        time = milliseconds(CLI, "object", hex(imp), "-t", target)
        base = milliseconds(CLI, "object", instance or cls, "-t", target)
        yield name, f"{time:.1f} ms", f"{base:.1f} ms", f"{time / base:.1f}×"


def main():
    large = large_process()
    paths = map(Path, os.environ.get("BINARIES", "").split())
    table("`senders init`", ["Framework", "objc-isa", "`llvm-objdump -d`", "Faster by"], map(senders, paths))
    table("`methods`", ["Pattern", "Methods searched", "Time", "`classes`", "Ratio"], methods(large))
    table("Naming one address", ["Target", "Time", "One `object`", "Ratio"], naming(large))
