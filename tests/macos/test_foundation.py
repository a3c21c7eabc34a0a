"""On a Mac, the answers for a live Foundation program against the runtime's own API. Not yet run on one."""

import json
import subprocess
from pathlib import Path

from support.case import Case
from support.debugger import answers, lldb
from support.product import PLUGIN

ASK = """import json, lldb
for want in map(json.loads, open('{truth}')):
    for words in ('object {{object}}', 'dispatch {{object}} {{selector}}'):
        lldb.debugger.HandleCommand('objc-isa ' + words.format(**want) + ' --json')
"""


class Foundation(Case):
    def test_objects_sends_and_the_class_graph(self):
        program, truth, script = (self.folder / name for name in ("probe", "truth.json", "ask.py"))
        source = Path(__file__).with_name("probe.m")
        subprocess.run(
            ["xcrun", "clang", "-g", "-framework", "Foundation", source, "-o", program], check=True
        )
        script.write_text(ASK.format(truth=truth))
        output = lldb(
            f"command script import {PLUGIN.with_name('objc_isa_load.py')}",
            "breakpoint set -n stop_here",
            "run",
            f"script exec(open('{script}').read())",
            "objc-isa verify --json",
            "objc-isa doctor --json",
            "process kill",
            arguments=[program, truth],
        )
        *got, verified, doctor = answers(output)
        wanted = [json.loads(line) for line in truth.read_text().splitlines()]
        for want, found, send in zip(wanted, got[::2], got[1::2], strict=True):
            self.assertEqual((found["class"], found["class_address"]), (want["class"], want["class_address"]))
            self.assertEqual((send["outcome"], send["imp"]), ("method", want["imp"]))
        self.assertEqual([found.get("value") for found in got[6:10:2]], ["42", "abc"])
        self.assertEqual((verified["problems"], doctor["contradicted"]), ([], 0), output)
