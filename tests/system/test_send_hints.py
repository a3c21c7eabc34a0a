"""What `dispatch` adds to an answer that would puzzle."""

import shutil

from support.case import Case
from support.core import Core
from support.product import MAIN, ask, run, snapshot
from support.swift import SwiftProcess, words


class SendHints(Case):
    def test_a_cache_that_disagrees_with_a_small_method_is_probably_right(self):
        s = snapshot("951.1-arm64e-ios-sharedcache")
        core, cache = Core(s), s.classes["Son"]["cache"]
        slot = next(entry["slot"] for entry in cache["entries"] if entry["selector"] == "work")
        core.write_word(int(cache["buckets"], 16) + 16 * slot, int(s.imp("-[Son speak]"), 16))
        answer = ask(self.save(core), "dispatch", s.objects["son"], "work")
        self.assertEqual(answer["imp"], s.imp("-[Son speak]"))
        self.assert_noted(answer, "probably swizzled")
        # With the cache's symbols, the table of replaced IMPs can be read, and says that it was not.
        shutil.copy(s.folder / "dyld_shared_cache_arm64e.symbols", self.folder)
        self.assertNotIn("probably swizzled", str(ask(self.save(core), "dispatch", s.objects["son"], "work")))

    def test_a_super_send_to_nil_has_no_class_to_suggest_from(self):
        done = run("dispatch", "nil", "speek", "--super", "Son", "-t", snapshot(MAIN).core)
        self.assertEqual(done.returncode, 0)
        self.assertNotIn("did you mean", done.stdout + done.stderr)

    def test_a_category_on_a_swift_stub_goes_to_the_class_once_that_is_built(self):
        """The descriptor's singleton initialization leads to its cache at 48, and to its pattern at 52."""
        process = SwiftProcess()
        descriptor = process.declared("UnusedView", "CMn")
        pattern, root = process.link(descriptor + 52), process.symbols["_OBJC_CLASS_$_NSObject"]
        ro, metaclass = process.link(pattern + 16), process.link(pattern + 20)
        built = process.allocate(words(metaclass, root, process.empty_cache, 0, ro | 2, 0, 16, 0, descriptor))
        process.write(process.link(descriptor + 48), built)
        answer = ask(process.save(self.folder / "swift.core"), "class", hex(built))
        self.assertIn("flash", [method["selector"] for method in answer["methods"]])
