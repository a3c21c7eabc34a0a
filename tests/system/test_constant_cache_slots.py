"""A constant cache has a perfect hash of its own, and is never probed past one slot."""

from support.case import Case
from support.core import Core
from support.product import ask, snapshot

S = snapshot("951.1-arm64e-ios-sharedcache")


class ConstantCacheSlots(Case):
    def rules_broken(self, core):
        return [each["rule"] for each in ask(core, "verify", "Deep0")["problems"] if each["name"] == "Deep0"]

    def test_an_entry_is_reachable_only_in_the_slot_that_the_builder_chose(self):
        cache = ask(S.core, "cache", "Deep0")
        self.assertTrue(cache["constant"])
        self.assertEqual(self.rules_broken(S.core), [])

        core = Core(S)
        first, second = (int(cache["buckets"], 16) + 8 * each["slot"] for each in cache["entries"][:2])
        one, other = core.word(first), core.word(second)
        core.write_word(first, other)
        core.write_word(second, one)
        self.assertEqual(self.rules_broken(self.save(core)), ["cache-entry-reachable"])
