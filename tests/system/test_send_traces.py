"""The words in which `dispatch` and `cache` explain a look-up."""

from support.case import Case
from support.core import Core
from support.product import MAIN, ask, ask_all, run, snapshot, text
from support.swift import SwiftProcess

S, CACHED = snapshot(MAIN), snapshot("951.1-arm64e-ios-sharedcache")


def said(*words):
    done = run("dispatch", *words, "-t", S.core)
    return done.stdout + done.stderr


class SendTraces(Case):
    def test_a_hit_names_the_selector_in_its_slot(self):
        entry = next(e for e in S.classes["Son"]["cache"]["entries"] if e["selector"] == "work")
        self.assertIn(f"slot {entry['slot']}: work → {entry['imp']}", said(S.objects["son"], "work"))

    def test_a_miss_counts_the_methods_that_it_searched(self):
        count = len(S.classes["Person"]["methods"])
        self.assertIn(
            f"methods of Person: not there ({count} methods in", said(S.objects["person"], "absent")
        )

    def test_a_selector_that_no_class_has_gets_a_hint(self):
        self.assertIn("did you mean speak", said(S.objects["son"], "speek"))
        self.assertIn("the receiver is a class, but there is -[Son", said("Son", "speak"))
        self.assertIn("the receiver is an instance, but there is +[", said(S.objects["son"], "greeting"))

    def test_an_entry_that_cannot_be_judged_is_shown_by_its_code(self):
        core, cache = Core(CACHED), CACHED.classes["Son"]["cache"]
        slot = next(entry["slot"] for entry in cache["entries"] if entry["selector"] == "work")
        core.write_word(int(cache["buckets"], 16) + 16 * slot, int(CACHED.imp("-[Son speak]"), 16))
        self.assertRegex(text(self.save(core), "cache", "Son"), r" work +0x\w+ +-\[Son speak\]")

    def test_a_send_to_nil_gives_only_a_sel_that_needs_no_search(self):
        """So that its answer does not depend on what was asked before."""
        for s, selector, is_prebuilt in ((S, "work", False), (CACHED, "class", True)):
            sent, to_nil = ask_all(s.core, [["dispatch", to, selector] for to in (s.objects["son"], "nil")])
            self.assertIsNotNone(sent["selector_address"])
            self.assertEqual(to_nil["selector_address"], sent["selector_address"] if is_prebuilt else None)

    def test_a_swift_accessor_is_no_member_of_its_own(self):
        core = SwiftProcess().save(self.folder / "swift.core")
        self.assert_noted(ask(core, "dispatch", "-[Scenario.Screen setter]"), "only its @objc members")

    def test_doctor_compares_a_hundred_caches_with_their_lists(self):
        self.assertGreater(sum(bool((c.get("cache") or {}).get("entries")) for c in S.truth["classes"]), 100)
        self.assertIn("100 of 100 caches agree with the lists", text(S.core, "doctor"))
