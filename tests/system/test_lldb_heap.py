"""The heap commands in a real LLDB, attached to a fixture that is served as a device."""

from support.case import Case
from support.core import Core
from support.debugger import answers, attached, phase
from support.heaps import isa_of
from support.product import MAIN, PLUGIN, ask_all, snapshot
from support.stub import Stub

LOAD = f"plugin load {PLUGIN}"


class OnADevice(Case):
    def test_the_answers_are_the_cores_and_nothing_is_written(self):
        for s in map(snapshot, (MAIN, "951.1-arm64_32-watchos")):
            commands = [["heap"], ["cycles"], ["pools"], ["swizzles"], ["refs", s.objects["father"]]]
            commands += [["object", s.objects[label]] for label in ("retained_300", "association_host")]
            stub = Stub(Core(s))
            lines = [f"objc-isa {' '.join(command)} --json --images {s.folder}" for command in commands]
            got = answers(attached(stub, LOAD, *lines))
            for command, answer, want in zip(commands, got, ask_all(s.core, commands), strict=True):
                self.assertEqual(answer | {"notes": []}, want | {"notes": []}, (s.name, command))
            self.assertEqual(stub.intrusions["commands"], [])

    def test_an_object_costs_few_reads_and_diff_opens_its_own_core(self):
        s = snapshot(MAIN)
        core = Core(s)
        core.allocate(isa_of(s, "cycle_b").to_bytes(32, "little"))
        stub = Stub(core)
        shown = f"objc-isa object {s.objects['retained_300']} --json --images {s.folder}"
        many, diff = answers(
            attached(stub, LOAD, shown, phase("diff"), f"objc-isa heap --diff {s.core} --json")
        )
        self.assertEqual(many["retain_count"], 300)
        self.assertLess(stub.packets["commands"], 25)
        self.assertEqual([(row["name"], row["count_change"]) for row in diff["classes"]], [("Node", 1)])
