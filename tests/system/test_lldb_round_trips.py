"""What a device is spared where the shared cache's files are at hand, and that no answer changes."""

from support.case import Case
from support.core import Core
from support.debugger import answers, attached, both_ways
from support.product import ask_all, snapshot
from support.stub import Stub

S = snapshot("951.1-arm64e-ios-sharedcache")
FILES = ["--images", str(snapshot(f"{S.name}-modified").folder)]
NODE, NEXT_OFFSET = S.objects["retained_3"], 8


class WatchedStub(Stub):
    def __init__(self, core):
        super().__init__(core)
        self.reads = []

    def answer(self, packet):
        if packet.startswith("m") and self.phase == "commands":
            start, size = (int(part, 16) for part in packet[1:].split(","))
            self.reads.append(range(start, start + size))
        return super().answer(packet)

    def has_read(self, address):
        return any(address in read for read in self.reads)


class WithTheCachesFiles(Case):
    def served(self, core, *commands):
        stub, commands = WatchedStub(core), [[*command, *FILES] for command in commands]
        got = answers(attached(stub, self.load, *(f"objc-isa {' '.join(c)} --json" for c in commands)))
        for command, live, saved in zip(commands, got, ask_all(self.save(core), commands), strict=True):
            self.assertEqual(live, saved, command)
        return stub

    def test_a_class_ro_and_its_ivars_come_from_the_file(self):
        stub = self.served(Core(S), ["object", S.objects["deep_11"]])
        self.assertTrue(stub.has_read(S.address("Deep11")))
        self.assertFalse(stub.has_read(S.address("Deep11", "ro")))

    def test_the_class_of_what_an_ivar_holds_is_named_from_the_file(self):
        """Only the file can name this one."""
        core = Core(S)
        core.write_word(int(NODE, 16) + NEXT_OFFSET, int(S.objects["deep_11"], 16))
        core.write(S.address("Deep11"), bytes(40))
        command = " ".join(["objc-isa object", NODE, *FILES])
        self.assertRegex(attached(Stub(core), self.load, command), r"next .*Deep11")

    def test_a_held_object_is_still_shown_whole(self):
        for label in ("deep_11", "nsobject_retained_1000", "father", "freed_isa_intact"):
            core = Core(S)
            core.write_word(int(NODE, 16) + NEXT_OFFSET, int(S.objects[label], 16))
            self.served(core, ["object", NODE, "--depth", "1"])

    def test_what_the_runtime_changed_is_read_from_the_process(self):
        names = ("LibSwizzled", "Patched", "Widget", "Extended", "Twin", "NSObject")
        commands = [[verb, name] for name in names for verb in ("class", "cache")]
        self.served(Core(S), *commands, ["swizzles"], ["verify"], ["classes"])


WithTheCachesFiles, WithTheCachesFilesInPython = both_ways(WithTheCachesFiles)
