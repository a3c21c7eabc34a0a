"""Under the sanitizers, every fuzz target replays its seeds and the inputs that once broke it."""

import os
import subprocess
import unittest
from pathlib import Path

from fuzz.seeds import SEEDS, write_seeds
from support.case import Case
from support.product import BUILD

FUZZER = BUILD / "bin" / "fuzzer"
FINDINGS = Path(__file__).parents[1] / "fuzz" / "findings"


@unittest.skipUnless(FUZZER.exists(), "only the sanitizers' build has the fuzzer")
class FuzzSeeds(Case):
    def test_replay(self):
        write_seeds(self.folder)
        for target in SEEDS:
            with self.subTest(target):
                inputs = [*(self.folder / target).iterdir(), *FINDINGS.glob(f"{target}-*")]
                environment = {**os.environ, "OBJC_ISA_FUZZ": target}
                done = subprocess.run(
                    [FUZZER, "-timeout=60", *inputs],
                    env=environment,
                    capture_output=True,
                    text=True,
                    cwd=self.folder,
                )
                self.assertEqual(
                    (done.returncode, done.stderr.count("Executed ")), (0, len(inputs)), done.stderr[-3000:]
                )
