"""What `objc-isa install-lldb` has LLDB import: the native plugin if LLDB takes it, else the Python one."""

import sys
from pathlib import Path

import lldb


def __lldb_init_module(debugger: lldb.SBDebugger, _: object) -> None:
    folder, result = Path(__file__).parent, lldb.SBCommandReturnObject()
    plugin = folder / ("libobjc-isa.dylib" if sys.platform == "darwin" else "libobjc-isa.so")
    debugger.GetCommandInterpreter().HandleCommand(f'plugin load "{plugin}"', result)
    if not result.Succeeded():
        debugger.HandleCommand(f'command script import "{folder / "objc_isa.py"}"')
