"""What malloc's records cost over a cable."""

from support.case import Case
from support.debugger import NATIVE, answers, attached, phase
from support.product import ask_all
from support.zones import NANO, PAGE, XZONE, ZoneCore, ZoneStub, objects, recorded


class Cable(Case):
    def test_heap_is_exact_and_reads_no_page_inside_a_block_or_in_free_space(self):
        for s in (recorded(XZONE), recorded(NANO)):
            stub = ZoneStub(ZoneCore(s))
            (heap,) = answers(attached(stub, NATIVE, "objc-isa heap --json"))
            self.assertEqual(heap["blocks"], len(s.malloc["blocks"]), s.name)
            read = {
                page
                for start, size in stub.reads["commands"]
                for page in range(start & -PAGE, start + size, PAGE)
            }
            inside = {
                page
                for block in s.malloc["blocks"]
                for page in range(
                    (int(block["address"], 16) & -PAGE) + PAGE,
                    int(block["address"], 16) + block["size"] - PAGE + 1,
                    PAGE,
                )
            }
            idle = [
                o
                for place in ("nano-madvised", "isolated-chunk", "large-cache")
                for o in objects(s, place=place)
            ]
            self.assertGreater(min(len(inside), len(idle)), 50)
            self.assertEqual(read & (inside | {int(o["address"], 16) & -PAGE for o in idle}), set(), s.name)

    def test_a_further_verdict_takes_at_most_three_round_trips(self):
        for s in (recorded(XZONE), recorded(NANO)):
            freed = objects(s, freed_style="zeroed", state="free")[::20]
            blocks = [a["allocation"] for a in ask_all(s.core, [["object", o["address"]] for o in freed])]
            freed = [o for o, block in zip(freed, blocks, strict=True) if block["zone"] != "SecondZone"]
            script = [
                line
                for n, o in enumerate(freed)
                for line in (phase(n), f"objc-isa object {o['address']} --json")
            ]
            stub = ZoneStub(ZoneCore(s))
            self.assertEqual({a["kind"] for a in answers(attached(stub, NATIVE, *script))}, {"freed"})
            # One more is for the object's own first word, and one for the first sight of the helper zone.
            self.assertLessEqual(max(stub.packets[str(n)] for n in range(1, len(freed))), 3 + 2, s.name)
