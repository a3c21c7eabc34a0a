"""objc-isa for an LLDB that refuses native plugins: `command script import objc_isa.py`.

This only carries the user's words to the objc-isa tool, and the tool's reads to LLDB. The messages are
described in commands/debugger/pipe_channel.h.
"""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import lldb

Fields = Sequence[object]


def _word(value: lldb.SBValue) -> Fields:
    error = lldb.SBError()
    word = value.GetValueAsUnsigned(error)
    return [word if value.IsValid() and error.Success() else ""]


def _first_field(value: lldb.SBValue) -> lldb.SBValue:
    return value.GetChildAtIndex(0, lldb.eNoDynamicValues, False).GetNonSyntheticValue()


def _property(owner: lldb.SBValue, name: str) -> lldb.SBValue:
    for _ in range(64):
        found = owner.GetChildMemberWithName(name, lldb.eNoDynamicValues)
        owner = owner.GetChildAtIndex(0, lldb.eNoDynamicValues, False)
        if found.IsValid() or "." not in (owner.GetName() or ""):
            break
    return found


def _swift_variable(shown: lldb.SBValue) -> Fields:
    value, error = shown.GetNonSyntheticValue(), lldb.SBError()
    data = value.GetData()
    if not data.GetByteSize():
        return []
    word = data.GetAddress(error, 0)
    is_optional = (value.GetTypeName() or "").startswith("Swift.Optional<")
    if is_optional and _first_field(value).GetName() == "object":
        return ["weak", word, 0]
    value = _first_field(value) if is_optional else value
    if value.GetType().GetTypeFlags() & lldb.eTypeInstanceIsPointer:
        return ["weak" if is_optional and word and shown.GetValueAsUnsigned() != word else "word", word, 0]
    field = _first_field(value).GetName()
    if field == "payload_data_0":
        return ["existential", word, data.GetAddress(error, 3 * data.GetAddressByteSize())]
    is_word = field in ("object", "_rawValue") or (field == "_value" and not is_optional)
    return ["word" if is_word and error.Success() else "value", word, 0]


def _variable(target: lldb.SBTarget, frame: lldb.SBFrame, path: str) -> Fields:
    """The steps of lldb_variables.cpp, which gives the reasons."""
    is_swift = frame.GuessLanguage() == lldb.eLanguageTypeSwift
    root, *steps = path.split(".") if is_swift else [path]
    value = frame.GetValueForVariablePath(root, lldb.eNoDynamicValues)
    if not value.IsValid() and root.startswith("$"):
        value = frame.FindValue(root, lldb.eValueTypeConstResult, lldb.eNoDynamicValues)
    elif not value.IsValid():
        value = target.FindFirstGlobalVariable(root).GetStaticValue()
    for step in steps:
        name, bracket, subscript = step.partition("[")
        value = _property(value, name)
        value = value.GetValueForExpressionPath(bracket + subscript) if bracket else value
    if not value.IsValid():
        found = target.FindSymbols(path, lldb.eSymbolTypeData)
        address = found.GetContextAtIndex(0).GetSymbol().GetStartAddress().GetLoadAddress(target)
        return ["indirect", address, 0] if found.GetSize() == 1 else []
    if is_swift:
        return _swift_variable(value)
    (word,) = _word(value.GetNonSyntheticValue())
    return [] if word == "" else ["word", word, 0]


def should_stop(frame: lldb.SBFrame, identity: int, arguments: Sequence[str], numbers: Sequence[int]) -> bool:
    """ReceiverFilter::admits, which gives the reasons. The tool may be too busy with `step` to ask."""
    selector, ancestor, size, address_mask, class_mask, index_mask, indexed, tagged_mask, *tags = numbers
    process = frame.GetThread().GetProcess()

    def read(address: int) -> int | None:
        error = lldb.SBError()
        word: int = process.ReadUnsignedFromMemory(address, size, error)
        return word if error.Success() else None

    first, second, third = (_word(frame.FindRegister(name))[0] for name in arguments)
    receiver = second if selector and second != selector and third == selector else first
    if process.GetUniqueID() != identity or not isinstance(receiver, int):
        return True
    if receiver & tagged_mask:
        return not any(receiver & tags[at] == tags[at + 1] for at in range(0, len(tags), 2))
    cls = read(receiver & address_mask)
    if cls and index_mask and cls & 1:
        cls = read(indexed + (cls & index_mask) // (index_mask & -index_mask) * size) if indexed else None
    elif cls:
        cls &= class_mask
    for depth in range(128):
        if cls is None or cls & address_mask == ancestor:
            return True
        if not cls & address_mask:
            return depth == 0
        cls = read((cls & address_mask) + size)
    return True


class Process:
    """The questions of runtime-model/process/sources/debugger.h, with every argument as text."""

    def __init__(self, debugger: lldb.SBDebugger, typed: lldb.SBCommandReturnObject | None = None) -> None:
        """`typed` is the result of a command that came from the prompt, as opposed to a script or an IDE."""
        self._debugger, self._typed = debugger, typed
        self._target = debugger.GetSelectedTarget()
        self._process = self._target.GetProcess()
        self._has_resumed = False

    def state(self) -> Fields:
        process, now = self._process, self._process.GetState()
        if now in (lldb.eStateInvalid, lldb.eStateExited, lldb.eStateDetached):
            binary = self._target.GetExecutable().fullpath or ""
            return ["none", self._target.GetTriple() or "", "", "", 0, 0, 0, "", binary]
        threads = [thread.GetThreadID() for thread in process]
        selected = process.GetSelectedThread().GetThreadID()
        is_core = (process.GetPluginName() or "").endswith(("-core", "minidump"))
        return [
            "stopped" if lldb.SBDebugger.StateIsStoppedState(now) else "running",
            self._target.GetTriple() or "",
            process.GetUniqueID(),
            f"{process.GetUniqueID()} {process.GetStopID(True)} {self._target.GetNumModules()}",
            len(threads),
            threads.index(selected) if selected in threads else 0,
            int(is_core),
            (process.GetCoreFile().fullpath or "") if is_core and hasattr(process, "GetCoreFile") else "",
            "",
        ]

    def images(self) -> Fields:
        fields: list[object] = []
        for module in self._target.module_iter():
            header = module.GetObjectFileHeaderAddress().GetLoadAddress(self._target)
            if header != lldb.LLDB_INVALID_ADDRESS:
                paths = (module.GetPlatformFileSpec().fullpath or "", module.GetFileSpec().fullpath or "")
                fields += [*paths, module.GetUUIDString() or "", header]
        return fields

    def place_of(self, address: str) -> Fields:
        resolved = self._target.ResolveLoadAddress(int(address))
        header = resolved.GetModule().GetObjectFileHeaderAddress().GetLoadAddress(self._target)
        if header == lldb.LLDB_INVALID_ADDRESS or resolved.GetSection().GetName() == "__LINKEDIT":
            return []
        symbol = resolved.GetSymbol()
        is_named = symbol.GetType() != lldb.eSymbolTypeTrampoline and not symbol.IsSynthetic()
        if is_named and symbol.GetStartAddress().GetLoadAddress(self._target) == int(address):
            return [header, symbol.GetMangledName() or symbol.GetName() or ""]
        return [header, ""]

    def find_symbol(self, image: str, name: str) -> Fields:
        symbol = self._target.ResolveLoadAddress(int(image)).GetModule().FindSymbol(name)
        start = symbol.GetStartAddress().GetLoadAddress(self._target)
        is_missing = start == lldb.LLDB_INVALID_ADDRESS or symbol.GetType() == lldb.eSymbolTypeTrampoline
        return [] if is_missing else [start]

    def regions(self) -> Fields:
        fields: list[object] = []
        regions, info = self._process.GetMemoryRegions(), lldb.SBMemoryRegionInfo()
        for index in range(regions.GetSize()):
            if regions.GetMemoryRegionAtIndex(index, info) and info.IsReadable():
                start = info.GetRegionBase()
                dirty = (info.GetDirtyPageAddressAtIndex(page) for page in range(info.GetNumDirtyPages()))
                fields += [
                    start,
                    info.GetRegionEnd() - start,
                    int(info.IsWritable()),
                    int(info.IsExecutable()),
                    max(info.GetPageSize(), 0) if info.HasDirtyMemoryPageList() else 0,
                    b"".join(page.to_bytes(8, "little") for page in dirty),
                ]
        return fields

    def extent_at(self, address: str) -> Fields:
        info = lldb.SBMemoryRegionInfo()
        if self._process.GetMemoryRegionInfo(int(address), info).Fail():
            return []
        return [info.GetRegionBase(), info.GetRegionEnd() - info.GetRegionBase(), int(info.IsReadable())]

    def read(self, address: str, size: str) -> Fields:
        error = lldb.SBError()
        data = self._process.ReadMemory(int(address), int(size), error)
        if data:
            return [data]
        is_stopped = lldb.SBDebugger.StateIsStoppedState(self._process.GetState())
        return (
            [b""] if is_stopped and not (error.GetCString() or "").startswith("failed to send packet") else []
        )

    def register_value(self, thread: str, name: str) -> Fields:
        if thread:
            return _word(self._process.GetThreadAtIndex(int(thread)).GetFrameAtIndex(0).FindRegister(name))
        return _word(self._process.GetSelectedThread().GetSelectedFrame().FindRegister(name))

    def variable(self, path: str) -> Fields:
        return _variable(self._target, self._process.GetSelectedThread().GetSelectedFrame(), path)

    def run_to(self, *addresses: str) -> Fields:
        breakpoints = [self._target.BreakpointCreateByAddress(int(address)) for address in addresses]
        identifiers, was_async = [each.GetID() for each in breakpoints], self._debugger.GetAsync()
        try:
            for each in breakpoints:
                each.SetOneShot(True)
                each.SetThreadID(self._process.GetSelectedThread().GetThreadID())
            if not all(each.GetNumResolvedLocations() for each in breakpoints):
                return ["a breakpoint cannot be set there"]
            self._debugger.SetAsync(False)
            error = self._process.Continue()
            self._has_resumed |= error.Success()
            return [error.GetCString() if error.Fail() else ""]
        finally:
            self._debugger.SetAsync(was_async)
            for identifier in identifiers:
                self._target.BreakpointDelete(identifier)

    def break_at(self, address: str, *receivers: str) -> Fields:
        made = self._target.BreakpointCreateByAddress(int(address))
        if not made.GetNumResolvedLocations():
            self._target.BreakpointDelete(made.GetID())
            return [""]
        if receivers:
            given = f"{self._process.GetUniqueID()}, {receivers[:3]}, {[int(each) for each in receivers[3:]]}"
            made.SetScriptCallbackBody(f"return __import__({__name__!r}).should_stop(frame, {given})")
        return [made.GetID()]

    def announce_stop(self) -> None:
        if self._has_resumed and self._debugger.GetAsync():
            event = self._process.GetStopEventForStopID(self._process.GetStopID())
            self._process.GetBroadcaster().BroadcastEvent(event)

    def is_interrupted(self) -> Fields:
        return [int(self._debugger.InterruptRequested())]

    def is_only_printed(self) -> Fields:
        """The steps of lldb_console.cpp, which gives the reasons."""
        debugger, output = self._debugger, self._debugger.GetOutputFile()
        if self._typed is None or debugger.GetSetting("interpreter.save-transcript").GetBooleanValue(True):
            return [0]
        copy = lldb.SBCommandReturnObject(self._typed)
        copy.SetImmediateOutputFile(output)
        output.Flush()
        return [int(copy.GetOutput(True) is None)]

    def show_status(self, text: str) -> Fields:
        self._debugger.GetErrorFile().Write(text.encode())
        self._debugger.GetErrorFile().Flush()
        return []


class Tool:
    """The objc-isa process, started on first use and again after any failure."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def _start(self) -> subprocess.Popen[bytes]:
        beside = [folder / "bin" / "objc-isa" for folder in Path(__file__).resolve().parents][1:3]
        program = next(
            (str(path) for path in beside if path.exists()), shutil.which("objc-isa") or "objc-isa"
        )
        # In a session of its own, so that Ctrl-C reaches only LLDB. Long answers go straight to our output.
        pipe = subprocess.PIPE
        return subprocess.Popen(
            [program, "--serve-debugger"], stdin=pipe, stdout=pipe, stderr=1, start_new_session=True
        )

    def _exchange(self, verb: str, fields: Fields) -> tuple[str, list[str]]:
        child = self._child = self._child or self._start()
        assert child.stdin and child.stdout
        payloads = [f if isinstance(f, bytes) else str(f).encode(errors="surrogateescape") for f in fields]
        head = " ".join([verb, *(str(len(payload)) for payload in payloads)])
        child.stdin.write(b"".join([head.encode(), b"\n", *payloads]))
        child.stdin.flush()
        words = child.stdout.readline().decode().split()
        if not words:
            raise OSError("the objc-isa tool ended")
        return words[0], [child.stdout.read(int(length)).decode(errors="replace") for length in words[1:]]

    def request(self, process: Process, verb: str, fields: Fields = ()) -> list[str]:
        try:
            verb, arguments = self._exchange(verb, fields)
            while verb != "done":
                verb, arguments = self._exchange("answer", getattr(process, verb)(*arguments))
            return arguments
        except BaseException:
            if self._child:
                self._child.terminate()  # Which lets it remove a file that it has half written.
                self._child.wait()
            self._child = None
            raise
        finally:
            process.announce_stop()


TOOL = Tool()


class RawCommand:
    """One subcommand. A subclass for each is made from what the tool says it has."""

    name, summary, usage = "", "", ""
    options: Sequence[Sequence[str]] = ()

    def __init__(self, debugger: lldb.SBDebugger, _: object) -> None:
        self._debugger = debugger

    def get_short_help(self) -> str:
        return self.summary

    def get_long_help(self) -> str:
        return "\n" + self.usage

    def words(self, line: Any) -> list[str]:
        return shlex.split(line)

    def __call__(
        self, debugger: lldb.SBDebugger, line: Any, _: object, result: lldb.SBCommandReturnObject
    ) -> None:
        try:
            screen = debugger.GetOutputFileHandle()
            is_terminal = bool(screen) and os.isatty(screen.fileno())
            console = [int(is_terminal), int(debugger.GetUseColor()), debugger.GetTerminalWidth()]
            # A script that calls is on the stack, and for any other caller LLDB does not lend its input.
            is_typed = sys._getframe().f_back is None and sys.stdin is not sys.__stdin__
            process = Process(debugger, result if is_typed and screen and screen.fileno() == 1 else None)
            output, error = TOOL.request(process, "run", [*console, self.name, *self.words(line)])
        except KeyboardInterrupt:
            output, error = "", "interrupted"
        except (OSError, ValueError) as failure:
            output, error = "", str(failure)
        if output:
            result.PutCString(output)
        result.SetStatus(lldb.eReturnStatusSuccessFinishResult)
        if error:
            result.SetError(error)


class ParsedCommand(RawCommand):
    """From LLDB 19, which completes the options that it is told of, and from 20 asks for operands too."""

    _given: Sequence[str] = ()

    def get_options_definition(self) -> dict[str, object]:
        definitions: dict[str, object] = {}
        for number, (names, value, choices, text) in enumerate(self.options, 1):
            *short, long = (name.lstrip("-") for name in names.split(","))
            # An unprintable letter stands for none.
            definition: dict[str, object] = {"help": text, "short_option": short[0] if short else chr(number)}
            if value == "path":
                definition.update(value_type=lldb.eArgTypeFilename, completion_type=lldb.eDiskFileCompletion)
            elif value:
                definition.update(value_type=lldb.eArgTypeValue)
            if choices:
                definition.update(enum_values=[[choice, ""] for choice in choices.split()])
            definitions[long] = definition
        return definitions

    def get_args_definition(self) -> list[object]:
        return [[{"arg_type": lldb.eArgTypeValue, "repeat": "star"}]]

    def option_parsing_started(self) -> None:
        self._given = []

    def set_option_value(self, _: object, option: str, value: str) -> bool:
        self._given = [*self._given, f"--{option}", *([value] if value else [])]
        return True

    def words(self, line: Any) -> list[str]:
        given, self._given = self._given, []
        return [
            *(line.GetItemAtIndex(index).GetStringValue(1 << 16) for index in range(line.GetSize())),
            *given,
        ]

    def handle_argument_completion(
        self, words: list[str], index: int, cursor: int
    ) -> dict[str, object] | None:
        word = words[index][:cursor] if index < len(words) else ""
        values = TOOL.request(Process(self._debugger), "complete", [self.name, *words[:index], word])
        return {"values": values} if values else None


def __lldb_init_module(debugger: lldb.SBDebugger, _: object) -> None:
    interpreter, ignored = debugger.GetCommandInterpreter(), lldb.SBCommandReturnObject()
    interpreter.HandleCommand("help command script add", ignored)
    can_parse = "--parsed" in ignored.GetOutput()

    summary, long_help, *rest = TOOL.request(Process(debugger), "describe")
    debugger.HandleCommand(
        f'command container add --overwrite --help "{summary}" --long-help "{long_help}" objc-isa'
    )
    while rest:
        name, summary, usage, takes_method, count, *rest = rest
        options = [rest[at : at + 4] for at in range(0, 4 * int(count), 4)]
        del rest[: 4 * int(count)]
        # LLDB's parser would take -[Son for a wrong option, and it crashes completing a command with none.
        is_parsed = can_parse and options and not takes_method
        base, flag = (ParsedCommand, "--parsed") if is_parsed else (RawCommand, "")
        class_name = name.replace("-", "_").capitalize() + "Command"
        globals()[class_name] = type(
            class_name, (base,), dict(name=name, summary=summary, usage=usage, options=options)
        )
        # LLDB would otherwise hide that an IDE is listening, which `step` has to know.
        debugger.HandleCommand(
            f"command script add --overwrite --synchronicity current {flag} "
            f"--class {__name__}.{class_name} objc-isa {name}"
        )
    if not any(
        has("isa")
        for has in (interpreter.CommandExists, interpreter.AliasExists, interpreter.UserCommandExists)
    ):
        debugger.HandleCommand("command alias isa objc-isa")
