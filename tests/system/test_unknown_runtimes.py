"""A libobjc that states a version we do not know, or none: the self-test settles the layout."""

import random

from support.case import Case
from support.core import Core
from support.product import MAIN, ask, ask_all, dispatch_command, snapshot, snapshots


def relabelled(name, release):
    core = Core(snapshot(name))
    core.set_version(release)
    return core


def findings(info):
    return {finding["subject"]: finding for finding in info["evidence"]}


class UnknownRuntimes(Case):
    def test_no_version_at_all(self):
        for s in snapshots():
            if not s.name.endswith("modified"):
                with self.subTest(s.name):
                    path = self.save(relabelled(s.name, 0))
                    answers = self.assert_predicts_every_send(s, path, "--images", s.folder)
                    self.assert_noted(answers[0], "layout is a guess")
                    self.assertIsNone(ask(path, "info")["objc4"])

    def test_a_newer_runtime_is_tested_and_labelled(self):
        # The second has another hash than the newest that we know.
        for name, hashed in ((MAIN, "sel ^ sel >> 7"), ("940.4-arm64e-macos", "sel")):
            path = self.save(relabelled(name, 1200))
            answers = self.assert_predicts_every_send(snapshot(name), path)
            self.assert_noted(answers[0], "objc4-1200 is newer")
            found = findings(ask(path, "info"))
            self.assertEqual(
                (found["cache hash"]["value"], found["cache hash"]["standing"]),
                (f"{hashed}, probing down", "confirmed"),
            )
            self.assertEqual(
                (found["isa"]["standing"], found["cache growth"]["standing"]), ("read", "assumed")
            )

    def test_a_version_between_two_releases_may_have_the_later_ones_changes(self):
        self.assert_predicts_every_send(snapshot(MAIN), self.save(relabelled(MAIN, 945)))

    def test_an_unknown_hash_makes_the_cache_unknown_but_not_the_method(self):
        s, core = snapshot(MAIN), relabelled(MAIN, 1200)
        rng = random.Random(1)
        for cache in (c.get(part) for c in s.truth["classes"] for part in ("cache", "metaclass_cache")):
            if cache and cache["entries"]:
                start = int(cache["buckets"], 16)
                buckets = [core.read(start + 16 * slot, 16) for slot in range(cache["capacity"])]
                core.write(start, b"".join(rng.sample(buckets, len(buckets))))
        path = self.save(core)
        self.assertEqual(findings(ask(path, "info"))["cache hash"]["standing"], "contradicted")
        self.assertEqual(ask(path, "verify")["problems"], [])
        sends = [send for send in s.answerable("sends") if send["outcome"] == "method"]
        for send, got in zip(sends, ask_all(path, [dispatch_command(send) for send in sends]), strict=True):
            self.assertEqual((got["imp"], got["slot"]), (send["imp"], None))
            self.assertIsNot(got["cache_hit"], not send["cache_hit"])

    def test_without_libobjc_the_variant_is_tested_too(self):
        for name, variant in ((MAIN, "arm64e"), ("818.2-arm64-ios", "arm64"), ("680-x86_64-macos", "x86_64")):
            s, core = snapshot(name), Core(snapshot(name))
            header = int(s.truth["runtime"]["libobjc"]["address"], 16)
            core.drop_segments(lambda start, _, header=header: start == header)
            path = self.save(core)
            self.assertEqual(ask(path, "info")["variant"], variant)
            self.assertEqual(ask(path, "dispatch", s.objects["son"], "speak")["imp"], s.imp("-[Son speak]"))

    def test_an_arm64_process_uses_the_layouts_of_its_arm64e_libobjc(self):
        s, core = snapshot(MAIN), Core(snapshot(MAIN))
        core.bytes[8:12] = bytes(4)
        core.write(int(s.truth["runtime"]["images"][0]["address"], 16) + 8, bytes(4))
        self.assert_predicts_every_send(s, self.save(core))

    def test_the_user_can_override_what_was_detected(self):
        found = findings(ask(snapshot(MAIN).core, "info", "--objc4", "940.4"))
        self.assertEqual(
            (found["layouts"]["standing"], found["cache hash"]["standing"]), ("given", "contradicted")
        )
