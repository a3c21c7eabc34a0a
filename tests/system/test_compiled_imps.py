"""What a swizzled method was compiled with."""

from support.case import Case
from support.product import ask, snapshot


class FromTheFile(Case):
    def test_rebase_opcodes_hide_no_compiled_imp(self):
        for name in ("680-x86_64-macos", "779.1-arm64-ios", "951.1-arm64_32-watchos"):
            methods = ask(snapshot(name).core, "swizzles", "LibSwizzled")["methods"]
            self.assertEqual({m["basis"] for m in methods}, {"its file"}, name)
