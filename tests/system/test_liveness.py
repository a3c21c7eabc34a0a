"""The commands agree on what is alive, and a broken pool is never taken for an empty one."""

from support.case import Case
from support.core import Core
from support.product import MAIN, ask, ask_all, snapshot, text

S = snapshot(MAIN)
PAGE = int(ask(S.core, "pools")["entries"][0]["slot"], 16) & ~0xFFF
NEXT, CHILD, ENTRIES = 16, 40, 56


class Agreement(Case):
    def verdicts(self, offset, fill):
        """Whether `object`, `instances` and `pools` each take a pooled object for alive."""
        address, core = S.objects["autoreleased"], Core(S)
        core.write(int(address, 16) + offset, fill)
        itself, census, pools = ask_all(
            self.save(core), [["object", address], ["instances", "Node"], ["pools"]]
        )
        return [
            itself["kind"] == "instance",
            address in [each["address"] for each in census["instances"]],
            {e["verdict"] for e in pools["entries"] if e["object"] == address} == {"live"},
        ]

    def test_an_ivar_may_hold_what_looks_like_a_scribble(self):
        self.assertEqual(self.verdicts(8, b"\x55" * 24), [True] * 3)

    def test_a_scribble_over_the_isa_is_a_free(self):
        self.assertEqual(self.verdicts(0, b"\x55" * 32), [False] * 3)


class SmashedPools(Case):
    def smashed(self, offset, fill):
        core = Core(S)
        core.write(PAGE + offset, fill)
        path = self.save(core)
        self.assertNotIn("0 pending", text(path, "pools"))
        return ask(path, "pools"), text(path, "pools")

    def test_a_page_without_its_magic_keeps_its_entries(self):
        for fill in (b"A" * 16, bytes(16), b"A"):
            answer, shown = self.smashed(0, fill)
            self.assertEqual([page["address"] for page in answer["damaged_pages"]], [hex(PAGE)])
            self.assertEqual(answer["entries"], ask(S.core, "pools")["entries"])
            self.assertTrue(shown.startswith("Corrupt pool"), shown)

    def test_a_page_without_its_next_has_unknown_entries(self):
        answer, shown = self.smashed(NEXT, b"A" * 8)
        self.assertEqual((answer["entries"], answer["complete"]), (None, False))
        self.assertIn("unknown", shown)

    def test_a_page_without_any_header_is_not_an_empty_pool(self):
        self.assert_noted(self.smashed(0, b"A" * ENTRIES)[0], "overwritten")

    def test_a_lost_child_is_named(self):
        answer, shown = self.smashed(CHILD, (PAGE - 0x1000).to_bytes(8, "little"))
        self.assertEqual([page["address"] for page in answer["damaged_pages"]], [hex(PAGE - 0x1000)])
        self.assertIn("At least 4 pending", shown)

    def test_a_page_that_the_runtime_freed_is_no_damage(self):
        answer, _ = self.smashed(0, bytes(16) + (PAGE + ENTRIES).to_bytes(8, "little"))
        self.assertEqual(answer["damaged_pages"], [])
