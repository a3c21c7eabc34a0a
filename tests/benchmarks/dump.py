"""Times `dump` beside the other dumpers. BINARIES names more files, and OTOOL names cctools' otool."""

import os
import random
import subprocess
from pathlib import Path

from measure import FOLDER, milliseconds, table

from support.binaries import STYLES, build, clang, link
from support.llvm import llvm_tool
from support.product import CLI

CLASSES = 20_000
METHODS = 20
TYPES = ["id", "int", "double", "long", "_Bool", "SEL", "struct Point", "const char *"]
WORDS = ["load", "view", "item", "cell", "data", "with", "from", "text", "range", "index", "update", "find"]


def class_source(number, chance):
    base = f"Class{chance.randrange(number)}" if number and chance.random() < 0.7 else "NSObject"
    yield f"@interface Class{number} : {base} {{ id _a{number}; int _b{number}; }}"
    yield f"@property (readonly) int b{number};\n@end\n@implementation Class{number}\n@dynamic b{number};"
    for index in range(METHODS):
        name = chance.choice(WORDS) + chance.choice(WORDS).title() + f"{chance.randrange(50)}x{index}"
        keywords = [name, *chance.sample(WORDS, 2)][: chance.randrange(4)]
        arguments = " ".join(f"{word}:({chance.choice(TYPES)})a{at}" for at, word in enumerate(keywords))
        yield f"- (void){arguments or name} {{}}"
    yield "@end"


def generated(style):
    output, source = FOLDER / f"libBig-{style}.dylib", FOLDER / "big.m"
    if not source.with_suffix(".o").exists():
        chance = random.Random(1)
        lines = (line for number in range(CLASSES) for line in class_source(number, chance))
        source.write_text("#import <objc/NSObject.h>\nstruct Point { double x, y; };\n" + "\n".join(lines))
        clang("arm64", "-c", source, "-o", source.with_suffix(".o"))
    if not output.exists():
        link("arm64", style, output, "-dylib", source.with_suffix(".o"), build("arm64", style).libobjc)
    return output


def peak_megabytes(*words):
    timed = ["/usr/bin/time", "--format=%M", *words]
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(done.stderr.split()[-1]) / 1024


def rows(path, is_large):
    commands = {
        "`llvm-objdump`": [llvm_tool("llvm-objdump"), "--macho", "--objc-meta-data", path],
        "`dump`": [CLI, "dump", "-t", path],
        "`dump --json`": [CLI, "dump", "--json", "-t", path],
    }
    if is_large:
        commands["`class NAME`"] = [CLI, "class", f"Class{CLASSES // 2}", "-t", path]
    elif "OTOOL" in os.environ:
        commands["`otool -ov`"] = [os.environ["OTOOL"], "-ov", path]
    times = {name: milliseconds(*words, runs=5 if is_large else 30) for name, words in commands.items()}
    for name, time in times.items():
        yield (
            name,
            f"{time:.1f} ms",
            f"{times['`llvm-objdump`'] / time:.1f}×",
            f"{peak_megabytes(*commands[name]):.0f} MB",
        )


def main():
    headings = ["Command", "Time", "Speed over `llvm-objdump`", "Peak memory"]
    for style in STYLES:
        table(f"{CLASSES:,} classes of {METHODS} methods, {style}", headings, rows(generated(style), True))
    for path in map(Path, os.environ.get("BINARIES", "").split()):
        table(path.name, headings, rows(path, False))
    print("\n`llvm-objdump` finds no methods behind chained fixups, so there it does far less work.")
