"""Who sent the message, in an exception's backtrace."""

import json

from support.case import Case
from support.product import run

FRAMES = (
    ("CoreFoundation", "__exceptionPreprocess"),
    ("libobjc.A.dylib", "objc_exception_throw"),
    ("UIKitCore", "-[UIResponder doesNotRecognizeSelector:]"),
    ("CoreFoundation", "___forwarding___"),
    ("CoreFoundation", "_CF_forwarding_prep_0"),
    ("UIKitCore", "-[UIApplication sendAction:to:from:forEvent:]"),
    ("Notes", "main"),
)
UNRECOGNIZED = "-[Feed save:]: unrecognized selector sent to instance 0x7fd1c9d0a2b0"


def caller(reason, frames):
    lines = [
        f"*** Terminating app due to uncaught exception 'NSInvalidArgumentException', reason: '{reason}'"
    ]
    lines += ["*** First throw call stack:", "("]
    lines += [
        f"\t{n}   {image}   0x{0x10A8F1000 + n:016x} {name} + 8" for n, (image, name) in enumerate(frames)
    ]
    answer = json.loads(run("crash", "--json", stdin="\n".join([*lines, ")"]).encode()).stdout)
    return next(row["meaning"] for row in answer["evidence"] if row["subject"] == "called from")


class Senders(Case):
    def test_it_is_below_the_forwarding(self):
        self.assertIn("sendAction:", caller(UNRECOGNIZED, FRAMES))
        self.assertIn("sendAction:", caller(UNRECOGNIZED, FRAMES[:2] + FRAMES[5:]))

    def test_another_exception_is_its_throwers(self):
        frames = [
            *FRAMES[:2],
            ("Notes", "-[Feed load]"),
            ("Notes", "-[Proxy forwardInvocation:]"),
            *FRAMES[3:],
        ]
        self.assertIn("-[Feed load]", caller("the page is nil", frames))
