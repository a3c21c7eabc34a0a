"""Times `crash` on folders of full-size reports, beside the JSON parser of Python."""

import json
import os
import subprocess
import time

from measure import FOLDER, milliseconds, table

from support.product import CLI
from support.reports import all_recorded, crash_of, fill_out

DISTINCT = 100


def make_folder(form, count):
    """Hard links, so that a large folder costs no disk."""
    folder = FOLDER / f"reports-{form}-{count}"
    if not folder.exists():
        folder.mkdir(parents=True)
        faults = [each for each in all_recorded() if each.truth["crash"]["signal"] == "SIGSEGV"]
        for n in range(count):
            if n >= DISTINCT:
                os.link(folder / str(n % DISTINCT), folder / str(n))
                continue
            threads, images = (28, 320) if form == "ips" else (35, 400)
            crash = fill_out(crash_of(faults[n % len(faults)]), n, threads, images)
            (folder / str(n)).write_text(getattr(crash, form)())
    return folder


def peak_megabytes(folder):
    """Sampled from the running tool, since rusage would count the interpreter that forked it."""
    peak = 0
    with subprocess.Popen([CLI, "crash", "--json", "--jobs=1", folder], stdout=subprocess.DEVNULL) as tool:
        while tool.poll() is None:
            resident = subprocess.run(["ps", "-o", "rss=", "-p", str(tool.pid)], capture_output=True).stdout
            peak = max(peak, int(resident or 0))
    return peak / 1024


def python_rate(folder):
    start = time.process_time()
    for n in range(DISTINCT):
        json.loads((folder / str(n)).read_text().partition("\n")[2])
    return DISTINCT / (time.process_time() - start)


def rows():
    for form in ("ips", "text"):
        for count in (1000, 10_000):
            folder = make_folder(form, count)
            one, every = (
                1000 * count / milliseconds(CLI, "crash", "--json", *jobs, folder, runs=3)
                for jobs in (["--jobs=1"], [])
            )
            size = sum((folder / str(n)).stat().st_size for n in range(DISTINCT)) / DISTINCT / 1000
            peer = f"{one / python_rate(folder):.1f}×" if form == "ips" else ""
            yield (
                f"{count:,} {form}, {size:.0f} KB each",
                f"{one:,.0f}",
                f"{every:,.0f}",
                peer,
                f"{peak_megabytes(folder):.0f} MB",
            )


def main():
    table(
        "`crash`, in reports a second",
        ["Reports", "One core", "Every core", "Against `json.loads` alone", "Resident"],
        rows(),
    )
