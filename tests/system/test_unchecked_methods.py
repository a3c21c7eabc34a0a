"""What `swizzles` says of the small methods that it cannot check."""

from support import libobjc
from support.case import Case
from support.core import Core
from support.product import ask, snapshot


class SmallMethods(Case):
    def test_without_the_runtimes_map_a_note_counts_them(self):
        s = snapshot("951.1-x86_64-macos")
        core, cls = Core(s), s.classes["Swizzled"]
        libobjc.replace_symbol(core, libobjc.REPLACED_IMPS, "gone")
        count = len(cls["methods"]) + len(cls.get("class_methods", []))
        self.assert_noted(ask(self.save(core), "swizzles", "Swizzle[d]"), f"whether {count} small methods")
