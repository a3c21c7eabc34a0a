"""The command line."""

import argparse
import gc
import json
from pathlib import Path
from random import Random

from .answers import make_answers
from .core_file import Style, write_core
from .filler import heap_filler
from .plan import make_plan
from .process import launch

GIB = 1 << 30


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python3 -m generator",
        description="Write process.core, answers.json and files/ for a synthetic arm64e macOS process.",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("out_dir", type=Path, metavar="OUT_DIR", help="made if it is missing")
    parser.add_argument("--classes", type=int, default=100_000, metavar="N", help="loaded or not")
    parser.add_argument("--images", type=int, default=1000, metavar="N", help="loaded or not")
    parser.add_argument("--gigabytes", type=float, default=2, metavar="G", help="pad the core to this size")
    parser.add_argument("--style", type=Style, choices=list(Style), default=Style.FULL, help="core layout")
    parser.add_argument("--seed", type=int, default=1, metavar="S", help="equal seeds give equal files")
    arguments = parser.parse_args()

    # The upper limits keep each part of the process inside the addresses set aside for it.
    for name, low, high in (("classes", 100, 1_000_000), ("images", 4, 10_000), ("gigabytes", 0, 1024)):
        if not low <= getattr(arguments, name) <= high:
            parser.error(f"--{name} must be from {low} to {high}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    gc.disable()  # Millions of objects live until the end; collecting only rescans them.
    rng = Random(arguments.seed)

    plan = make_plan(rng, arguments.classes, arguments.images)
    process = launch(rng, plan)
    answers = make_answers(rng, plan, process)
    captured = sum(region.size for region in process.memory.regions)
    filler = heap_filler(rng, int(arguments.gigabytes * GIB) - captured)

    files = arguments.out_dir / "files"
    files.mkdir(parents=True, exist_ok=True)
    for name, contents in process.files.items():
        (files / name).write_bytes(contents)
    write_core(arguments.out_dir / "process.core", arguments.style, process, filler)
    (arguments.out_dir / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    main()
