"""`capture` over a cable, and its file in LLDB."""

from support.case import Case
from support.core import Core
from support.debugger import NATIVE, answers, attached, lldb
from support.product import MAIN, ask, snapshot
from support.stub import Stub

S = snapshot(MAIN)
SON = int(S.objects["son"], 16)


class Holed(Core):
    hole = range(0)

    def read(self, address, size):
        if address < self.hole.stop:
            size = max(0, min(size, self.hole.start - address))
        return super().read(address, size)


class OverACable(Case):
    def test_words_that_lead_nowhere_cost_no_trip_and_lldb_reads_just_what_was_saved(self):
        core, path = Core(S), self.folder / "saved.core"
        unreached, stub = core.allocate(core.read(SON, 32)), Stub(core)
        attached(stub, NATIVE, f"objc-isa capture {path}")
        self.assertLess(stub.packets["commands"], 150)
        reads = (f"memory read -s8 -c1 -fx {address:#x}" for address in (SON, unreached))
        output = lldb(*reads, arguments=["--core", path])
        self.assertIn(f"{SON:#x}: {core.word(SON):#018x}", output)
        self.assertIn(f"core file does not contain {unreached:#x}", output)

    def test_an_unreadable_page_is_passed_and_owned_up_to(self):
        core, path = Holed(S), self.folder / "saved.core"
        beyond = core.allocate(core.read(SON, 32))
        page = (beyond & ~4095) - 8192
        core.hole = range(page, page + 4096)
        (answer,) = answers(attached(Stub(core), NATIVE, f"objc-isa capture {path} --heap --json"))
        self.assertEqual(answer["unreadable_bytes"], 4096)
        self.assert_noted(answer, "could not be read")
        kinds = [ask(path, "object", hex(address))["kind"] for address in (page, beyond)]
        self.assertEqual(kinds, ["unknown", "instance"])
        self.assert_noted(ask(path, "heap"), "may lack parts of the heap")
