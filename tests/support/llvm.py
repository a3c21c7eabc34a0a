"""Finds LLVM's programs, which neither Debian nor Homebrew puts on the PATH under their own names."""

import os
import shutil
from pathlib import Path

DEBIAN = sorted(Path("/usr/lib").glob("llvm-[0-9][0-9]/bin"), reverse=True)
HOMEBREW = [
    Path(prefix, "opt", formula, "bin")
    for prefix in (os.environ.get("HOMEBREW_PREFIX", "/opt/homebrew"), "/usr/local")
    for formula in ("lldb", "lld", "llvm")
]


def llvm_tool(name):
    """The newest, or else the bare name for the PATH to settle."""
    return shutil.which(name, path=os.pathsep.join(map(str, DEBIAN + HOMEBREW))) or name
