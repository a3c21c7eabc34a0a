"""Drives a real LLDB, with objc-isa loaded either way."""

import json
import subprocess
import tempfile

from .product import LLDB, PLUGIN

NATIVE, PYTHON = f"plugin load {PLUGIN}", f"command script import {PLUGIN.with_name('objc_isa.py')}"


def both_ways(cls):
    """Makes a test case of each way in. The class reads which from `self.load`."""
    cls.load = NATIVE
    return cls, type(f"{cls.__name__}InPython", (cls,), {"load": PYTHON})


def lldb(*commands, arguments=()):
    """Its output and errors together. A command that fails does not stop the rest."""
    with tempfile.NamedTemporaryFile("w") as script:
        print(*commands, sep="\n", file=script, flush=True)
        source = f"command source --stop-on-error false --stop-on-continue false {script.name}"
        words = [LLDB, "--no-lldbinit", "--no-use-colors", "--batch", "-o", source, *arguments]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(words, **pipes, text=True, timeout=120)
    assert done.returncode in (0, 1), done.stdout
    return done.stdout


def answers(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith('{"')]


def phase(name):
    return f"process plugin packet send qPhase:{name}"


def attached(stub, load, *commands):
    stub.start()
    return lldb(
        load, f"gdb-remote 127.0.0.1:{stub.port}", phase("commands"), *commands, phase("end"), "detach"
    )
