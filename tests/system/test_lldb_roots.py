"""What keeps an object alive on a device, where some memory is dear to read and some cannot be."""

from support.case import Case
from support.core import Core
from support.debugger import NATIVE, answers, attached
from support.heaps import isa_of
from support.product import MAIN, snapshot
from support.zones import ZoneCore, ZoneStub
from system.test_lldb_mishaps import PAGE, DeviceStub, FailingStub
from system.test_malloc_records import NANO, NOWHERE, add_zone

S = snapshot("951.1-arm64e-ios-sharedcache")


class OnADevice(Case):
    def test_a_global_of_the_systems_keeps_an_object(self):
        core = Core(S)
        kept, lost = (core.allocate(isa_of(S, "cycle_b").to_bytes(32, "little")) for _ in range(2))
        data = next(s for s in S.truth["runtime"]["libobjc"]["segments"] if s["name"] == "__DATA")
        slot = (int(data["end"], 16) & -8) - 8
        core.write_word(slot, kept)
        commands = ["objc-isa leaks --limit 0 --json", f"objc-isa refs {kept:#x} --json"]
        leaks, refs = answers(attached(DeviceStub(core), NATIVE, *commands))
        self.assertEqual({hex(kept), hex(lost)} & {leak["address"] for leak in leaks["leaks"]}, {hex(lost)})
        self.assertFalse(leaks["certain"])
        self.assert_noted(leaks, "may hold a reference")
        self.assertEqual([(step["kind"], step["slot"]) for step in refs["path"]], [("global", hex(slot))])
        self.assert_noted(refs, "shared cache's globals")

    def test_leaks_are_not_certain_where_a_stack_cannot_be_read(self):
        top = int(snapshot(MAIN).truth["thread"]["sp"], 16)
        stub = FailingStub(lambda address, _: address // PAGE == top // PAGE)
        (leaks,) = answers(attached(stub, NATIVE, "objc-isa leaks --json"))
        self.assertFalse(leaks["certain"])
        self.assert_noted(leaks, "could hold a reference")

    def test_a_zone_that_cannot_be_read_makes_the_count_an_estimate(self):
        core = ZoneCore(NANO)
        add_zone(core, NOWHERE)
        (heap,) = answers(attached(ZoneStub(core), NATIVE, "objc-isa heap --json"))
        self.assertEqual([heap["basis"], heap["blocks_at_least"]], ["scan", len(NANO.malloc["blocks"])])
        self.assert_noted(heap, hex(NOWHERE))
