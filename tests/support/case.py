import tempfile
import unittest
from pathlib import Path

from .product import ask_all, dispatch_command, expected_outcome


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def save(self, core):
        return core.save(self.folder / "patched.core")

    def assert_noted(self, answer, phrase):
        self.assertTrue(any(phrase in note for note in answer["notes"]), answer["notes"])

    def assert_predicts(self, send, got):
        outcome = expected_outcome(send)
        self.assertEqual(got["outcome"], outcome, send)
        self.assertEqual(got["cache_hit"], send["cache_hit"], send)
        if outcome == "method":
            self.assertEqual(got["imp"], send["imp"], send)
        if got["slot"] is not None:
            self.assertEqual(got["slot"], send["slot"], send)

    def assert_predicts_every_send(self, snapshot, core, *options):
        sends = snapshot.answerable("sends")
        answers = ask_all(core, [dispatch_command(send) for send in sends], *options)
        for send, got in zip(sends, answers, strict=True):
            self.assert_predicts(send, got)
        self.assertGreater(sum(got["slot"] is not None for got in answers), len(sends) // 2)
        return answers
