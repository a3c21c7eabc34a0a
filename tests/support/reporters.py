"""Writes a crash as the other reporters do, and as people abridge it."""

import json

from .reports import path_of

EXCEPTIONS = {"EXC_BAD_ACCESS": 1, "EXC_BREAKPOINT": 6, "EXC_CRASH": 10}
SIGNALS = {"SIGTRAP": 5, "SIGABRT": 6, "SIGKILL": 9, "SIGSEGV": 11}


def placed(crash, frames=None):
    """Each frame's image, the image's address, the symbol and the offset."""
    images = crash.all_images()
    return [(image, images[image][0], symbol, offset) for image, symbol, offset in frames or crash.frames]


def lines(crash, form, frames=None):
    return "".join(
        form.format(
            n=n, image=image, path=path_of(image), base=base, pc=base + offset, symbol=symbol, offset=offset
        )
        + "\n"
        for n, (image, base, symbol, offset) in enumerate(placed(crash, frames))
    )


def arch(crash):
    return "x86_64" if crash.cpu == "X86-64" else "arm64"


def stackwalk(crash):
    cells = [f"{name:>6} = {value:#018x}" for name, value in crash.registers.items()]
    registers = "".join(" ".join(cells[n : n + 2]) + "\n" for n in range(0, len(cells), 2))
    form = "{n:2}  {image}!{symbol} + {offset:#x}\n    Found by: call frame info"
    top, rest = lines(crash, form).split("\n", 1)
    others = "".join(
        f"\nThread {n + 1}\n{lines(crash, form, each)}" for n, each in enumerate(crash.other_threads)
    )
    return (
        f"Operating system: Mac OS X\n\nCrash reason:  {crash.exception} / KERN_INVALID_ADDRESS\n"
        f"Crash address: {crash.fault:#x}\n\nThread 0 (crashed)\n{top}\n{registers}{rest}{others}"
    )


def jvm(crash):
    stack = lines(crash, "C  [{image}+{offset:#x}]  {symbol}+{offset:#x}")
    cells = [
        f"{name.upper() if name[0] == 'r' else name:>3}={value:#018x}"
        for name, value in crash.registers.items()
    ]
    libraries = "".join(f"{base:#018x} \t{path_of(name)}\n" for name, (base, _) in crash.all_images().items())
    return (
        f"# A fatal error has been detected by the Java Runtime Environment:\n#\n#  {crash.signal} (0xb) at "
        f"pc=0x000000018dd25820, pid=1, tid=2\n#\n# Problematic frame:\n# {stack.splitlines()[0]}\n#\n\n"
        f"Native frames: (J=compiled Java code, j=interpreted, Vv=VM code, C=native code)\n{stack}\n"
        f"siginfo: si_signo: 11 (SIGSEGV), si_code: 2 (SEGV_ACCERR), si_addr: {crash.fault:#018x}\n\n"
        f"Registers:\n{', '.join(cells)}\n\nDynamic libraries:\n{libraries}"
    )


def crashlytics(crash):
    form, heading = "{n:<3}{image:<31}{pc:#x} {symbol} + {offset}", "Crashed: com.apple.main-thread\n"
    others = "".join(f"\nworker\n{lines(crash, form, each)}" for each in crash.other_threads)
    stated = f"{crash.exception} KERN_INVALID_ADDRESS {crash.fault:#018x}"
    return f"{heading}{stated}\n\n{heading}{lines(crash, form)}{others}"


def sentry(crash, bits=64):
    def cut(value):
        return hex(value & ((1 << bits) - 1))

    def stack(frames):
        return [
            {
                "package": path_of(image),
                "function": symbol,
                "instruction_addr": cut(base + offset),
                "symbol_addr": cut(base),
            }
            for image, base, symbol, offset in reversed(placed(crash, frames))
        ]

    meta = {
        "mach_exception": {"exception": EXCEPTIONS[crash.exception]},
        "signal": {"number": SIGNALS[crash.signal]},
    }
    registers = {name: cut(value) for name, value in crash.registers.items()}
    exception = {
        "type": "NSInvalidArgumentException" if crash.message else crash.exception,
        "value": crash.message or f"Attempted to dereference garbage pointer {crash.fault or 0:#x}.",
        "mechanism": {"type": "mach", "meta": meta},
        "stacktrace": {"frames": stack(crash.frames), "registers": registers},
    }
    images = [
        {
            "code_file": path_of(name),
            "image_addr": cut(base),
            "image_size": 0x10000,
            "debug_id": str(identity),
        }
        for name, (base, identity) in crash.all_images().items()
    ]
    event = {
        "event_id": "0" * 32,
        "platform": "cocoa",
        "contexts": {"device": {"arch": arch(crash)}},
        "exception": {"values": [exception]},
        "threads": {"values": [{"stacktrace": {"frames": stack(each)}} for each in crash.other_threads]},
        "debug_meta": {"images": images},
    }
    return json.dumps(event) + "\n"


def kscrash(crash, **notable):
    def stack(frames):
        contents = [
            {
                "object_name": image,
                "symbol_name": symbol,
                "instruction_addr": base + offset,
                "symbol_addr": base,
            }
            for image, base, symbol, offset in placed(crash, frames)
        ]
        return {"backtrace": {"contents": contents}}

    error = {"address": crash.fault, "mach": {"exception": EXCEPTIONS[crash.exception]}, "type": "mach"}
    if crash.message:
        error |= {
            "type": "nsexception",
            "nsexception": {"name": "NSInvalidArgumentException"},
            "reason": crash.message,
        }
    crashed = {"crashed": True, "registers": {"basic": crash.registers}, "notable_addresses": notable}
    images = [
        {"name": path_of(name), "image_addr": base, "image_size": 0x10000, "uuid": str(identity)}
        for name, (base, identity) in crash.all_images().items()
    ]
    threads = [*map(stack, crash.other_threads), stack(crash.frames) | crashed]
    report = {
        "system": {"cpu_arch": arch(crash)},
        "crash": {"error": error, "threads": threads},
        "binary_images": images,
    }
    return json.dumps(report, indent=1) + "\n"


def metrickit(*crashes):
    def tree(crash, frames):
        callers = []
        for image, base, _, offset in reversed(placed(crash, frames)):
            frame = {"subFrames": callers, "binaryName": image, "address": base + offset}
            callers = [frame | {"offsetIntoBinaryTextSegment": offset, "binaryUUID": "1" * 32}]
        return {"threadAttributed": frames is crash.frames, "callStackRootFrames": callers}

    def diagnostic(crash):
        about = {"exceptionType": EXCEPTIONS[crash.exception], "signal": SIGNALS[crash.signal]}
        if crash.fault is not None:
            about["virtualMemoryRegionInfo"] = f"{crash.fault:#x} is not in any region."
        if crash.message:
            about["objectiveCexceptionReason"] = {
                "exceptionName": "NSException",
                "composedMessage": crash.message,
            }
        stacks = [tree(crash, frames) for frames in [*crash.other_threads, crash.frames]]
        return {"callStackTree": {"callStacks": stacks}, "diagnosticMetaData": about}

    return json.dumps({"crashDiagnostics": [diagnostic(crash) for crash in crashes]}) + "\n"


# Those that keep the registers.
WHOLE_FORMS = {"stackwalk": stackwalk, "jvm": jvm, "sentry": sentry, "kscrash": kscrash}

FRAME_FORMS = (
    "{symbol} + {offset}",
    "{image}  {symbol}",
    "{path} {symbol}",
    "{path}:0 - _{symbol}",
    "{n} {image} {symbol}",
    "{n}   {image}  \t{pc:#018x} {symbol} + {offset} (Importer.m:12)",
    "{n} {image} {pc:#x} {base:#x} + {offset} ({symbol} + {offset})",
    "{n} {image} +{offset:#x} {symbol}",
    "{image} {pc:#x} {symbol}",
    "frame #{n}: {pc:#018x} {image}`{symbol} + {offset} at Importer.m:12:3",
    "#{n}\t{pc:#018x} in {symbol} ()",
    "#{n} {pc:#x} in {symbol}+{offset:#x} ({image}:arm64e+0x9420)",
    "{symbol} (in {image}) + {offset}",
    "{n}  {image}!{symbol} [Importer.m : 1 + 0x0]",
    "C  [{image}+0x9820]  {symbol}+{offset:#x}",
    "| {n} | {image} | {symbol} |",
)
