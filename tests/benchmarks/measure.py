"""What the benchmarks share: timing, tables and generated cores."""

import json
import shlex
import subprocess
import sys
import tempfile
from statistics import median

from support.product import BUILD

FOLDER = BUILD / "benchmarks"


def milliseconds(*words, runs=40, stdin=None):
    with tempfile.NamedTemporaryFile() as report:
        command = shlex.join(map(str, words))
        how = [f"{command} < {stdin}"] if stdin else ["--shell=none", command]
        options = ["--warmup=1", "--ignore-failure", f"--runs={runs}", f"--export-json={report.name}"]
        subprocess.run(["hyperfine", *options, *how], check=True, capture_output=True)
        result = json.load(report)["results"][0]
        assert set(result["exit_codes"]) <= {0, 1}, command
        return 1000 * result["median"]


def in_turns(first, second, runs, stdin=None):
    """Since a shared machine's speed drifts."""
    turns = [[milliseconds(*words, runs=runs, stdin=stdin) for words in (first, second)] for _ in range(7)]
    return map(median, zip(*turns, strict=True))


def table(title, headings, rows):
    print(f"\n## {title}\n\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


class Generated:
    def __init__(self, name, *options):
        self.folder = FOLDER / name
        if not all((self.folder / part).exists() for part in ("answers.json", "files")):
            subprocess.run(
                [sys.executable, "-B", "-m", "generator", self.folder, *options],
                check=True,
                stdout=subprocess.DEVNULL,
            )
        self.core = self.folder / "process.core"
        self.answers = json.loads((self.folder / "answers.json").read_text())
        self.examples = self.answers["examples"]


def usual_process():
    return Generated("usual", "--seed=3", "--classes=10000", "--images=100", "--gigabytes=0.2")


def large_process():
    return Generated("large", "--seed=2")


def stamp(path):
    """An LLDB command that appends the time to a file."""
    return f"script with open({str(path)!r}, 'a') as f: print(__import__('time').perf_counter(), file=f)"


def laps(path):
    """The milliseconds between the stamps, which it then removes."""
    times = [1000 * float(line) for line in path.read_text().split()]
    path.unlink()
    return [end - start for start, end in zip(times, times[1:], strict=False)]
