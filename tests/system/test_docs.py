"""Each `console` example in the docs prints what it shows. UPDATE_DOCS=1 rewrites them instead."""

import os
import re
import shlex
from pathlib import Path

from support import swift_cycle
from support.case import Case
from support.product import BUILD, MAIN, run, snapshot

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
EXAMPLE = re.compile(r"^```console\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def transcript(line):
    """A path under build/ is in the build under test. With none, the target is the main fixture."""
    words = [BUILD / word[6:] if word.startswith("build/") else word for word in shlex.split(line)[2:]]
    has_target = words[0] == "decode" or any(isinstance(word, Path) for word in words)
    done = run(*words, *([] if has_target else ["-t", snapshot(MAIN).core]))
    return f"{line}\n{done.stdout}{done.stderr}".replace(str(BUILD), "build")


def rerun(example):
    commands = [line for line in example[1].splitlines() if line.startswith("$ objc-isa ")]
    return "```console\n" + "\n".join(map(transcript, commands)) + "```"


class Docs(Case):
    def test_examples(self):
        self.maxDiff = None
        examples = 0
        swift_cycle.write()
        for page in PAGES:
            fresh, count = EXAMPLE.subn(rerun, page.read_text())
            examples += count
            if os.environ.get("UPDATE_DOCS"):
                page.write_text(fresh)
            self.assertEqual(page.read_text(), fresh, page.name)
        self.assertGreater(examples, 10)

    def test_links(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
                linked = page.parent / path if path else page
                self.assertTrue(linked.exists(), (page.name, path))
                if anchor:
                    headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
                    anchors = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
                    self.assertIn(anchor, anchors, page.name)

    def test_the_picture(self):
        picture, fresh = (
            ROOT / "docs/chain.svg",
            run("chain", "$arg1", "--svg", "-t", snapshot(MAIN).core).stdout,
        )
        if os.environ.get("UPDATE_DOCS"):
            picture.write_text(fresh)
        self.assertEqual(picture.read_text(), fresh)
