"""Times `crash` on folders of full-size reports, beside the JSON parser of Python.

OBJC_ISA_BASELINE may name another build of the tool, to time on Apple's forms in the same run.
"""

import json
import os
import subprocess
import time

from measure import FOLDER, milliseconds, table

from support import reporters
from support.minidumps import minidump
from support.product import CLI
from support.reports import Crash, all_recorded, crash_of, fill_out

DISTINCT = 100
OTHER_FORMS = ("sentry", "kscrash", "metrickit", "stackwalk", "crashlytics", "jvm", "minidump")


def contents(form, fault, seed):
    if form == "minidump":
        return minidump(fault)
    crash = fill_out(crash_of(fault), seed, *((28, 320) if form == "ips" else (35, 400)))
    crash.fault = crash.fault or 0
    return getattr(reporters if form in OTHER_FORMS else Crash, form)(crash).encode()


def make_folder(form, count):
    """Hard links, so that a large folder costs no disk."""
    folder = FOLDER / f"reports-{form}-{count}"
    if not folder.exists():
        folder.mkdir(parents=True)
        faults = [each for each in all_recorded() if each.truth["crash"]["signal"] == "SIGSEGV"]
        faults = [each for each in faults if "arm64_32" not in each.name]
        for n in range(count):
            if n >= DISTINCT:
                os.link(folder / str(n % DISTINCT), folder / str(n))
                continue
            (folder / str(n)).write_bytes(contents(form, faults[n % len(faults)], n))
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


def form_rows():
    """Microseconds a kilobyte, on one core."""
    costs, baseline = {}, os.environ.get("OBJC_ISA_BASELINE")
    for form in ("ips", "text", *OTHER_FORMS):
        folder = make_folder(form, 1000)
        size = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
        words = ["crash", "--json", "--jobs=1", folder]
        costs[form] = milliseconds(CLI, *words, runs=7) / size
        before = (
            milliseconds(baseline, *words, runs=7) / size if baseline and form not in OTHER_FORMS else None
        )
        yield (
            f"{form}, {size:.0f} KB each",
            f"{costs[form]:.2f}",
            f"{costs[form] / costs['ips']:.2f}×",
            f"{costs[form] / before:.2f}×" if before else "",
        )


def main():
    table(
        "`crash`, by form",
        ["Form", "µs a KB", "Time against `.ips`", "Time against the baseline"],
        form_rows(),
    )
    table(
        "`crash`, in reports a second",
        ["Reports", "One core", "Every core", "Against `json.loads` alone", "Resident"],
        rows(),
    )
