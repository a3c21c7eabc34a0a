"""Foundation's and Swift's layouts are known for 64 bits only, so a watch's objects go by their ivars."""

from support.case import Case
from support.core import Core
from support.product import ask, snapshot

S = snapshot("951.1-arm64_32-watchos")
RO_NAME = 16


class OnAWatch(Case):
    def test_a_class_with_a_known_name_has_only_its_ivars(self):
        want = ask(S.core, "object", S.objects["cycle_a"])
        for name in ("__NSArrayI", "__SwiftNativeNSError"):
            core = Core(S)
            core.write_word(S.address("Node", "ro") + RO_NAME, core.allocate(name.encode() + b"\0"))
            got = ask(self.save(core), "object", S.objects["cycle_a"])
            self.assertEqual(got["class"], name)
            self.assertNotIn("contents", got)
            self.assertEqual([i["name"] for i in got["ivars"]], [i["name"] for i in want["ivars"]])
