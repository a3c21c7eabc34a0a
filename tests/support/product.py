"""Runs the built product, and finds the snapshots that the build unpacked."""

import json
import os
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

from .llvm import llvm_tool

BUILD = Path(os.environ.get("OBJC_ISA_BUILD", Path(__file__).parents[2] / "build")).resolve()
CLI = BUILD / "bin" / "objc-isa"
PLUGIN = BUILD / "lib" / ("libobjc-isa.dylib" if sys.platform == "darwin" else "libobjc-isa.so")
LLDB = os.environ.get("LLDB") or llvm_tool("lldb")
MAIN = "951.1-arm64e-macos"


class Snapshot:
    def __init__(self, name):
        self.name = name
        self.folder = BUILD / "fixtures" / f"objc4-{name}"
        self.core = self.folder / "process.core"
        self.truth = json.loads((self.folder / "truth.json").read_text())
        self.classes = {c["name"]: c for c in self.truth["classes"]}
        self.objects = {o["label"]: o["address"] for o in self.truth["objects"]}

    def answerable(self, kind):
        """The records whose answers do not need the part of libobjc that was left out."""
        return [record for record in self.truth[kind] if not record.get("needs_libobjc")]

    def address(self, name, part="address"):
        return int(self.classes[name][part], 16)

    def imp(self, symbol):
        methods = (
            m for c in self.truth["classes"] for m in c.get("methods", []) + c.get("class_methods", [])
        )
        return next(m["imp"] for m in methods if m.get("imp_symbol") == symbol)


snapshot = cache(Snapshot)


def snapshots():
    folders = sorted((BUILD / "fixtures").glob("objc4-*"))
    assert folders, "the build has unpacked no fixtures"
    return [snapshot(folder.name.removeprefix("objc4-")) for folder in folders]


def run(*words, stdin=b"", env=None):
    command = [CLI, *map(str, words)]
    done = subprocess.run(command, input=stdin, capture_output=True, timeout=60, env=env)
    assert done.returncode in (0, 1, 2), done.stderr.decode(errors="replace")
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done


def text(core, *words):
    return run(*words, "-t", core).stdout


def ask(core, *words, env=None):
    return json.loads(run(*words, "-t", core, "--json", env=env).stdout)


def ask_all(core, commands, *options):
    script = "".join(shlex.join(command) + "\n" for command in commands)
    lines = run("batch", "-t", core, "--json", *options, stdin=script.encode()).stdout.splitlines()
    assert len(lines) == len(commands)
    return [json.loads(line) for line in lines]


def dispatch_command(send):
    start = ["--super", send["super_of"]] if "super_of" in send else []
    return ["dispatch", send["receiver"], send["selector"], *start]


def expected_outcome(send):
    """Memory tells that a resolver will be asked, not what it will do."""
    asks_resolver = any(" resolve" in call for call in send.get("ran_first", []))
    return "resolver" if asks_resolver and send["outcome"] != "method" else send["outcome"]
