"""A binary has no running runtime: no SELs, no tables and no version to guess at."""

import shutil

from support.binaries import clang, link
from support.case import Case
from support.product import ask, snapshot

CACHE_FILES = sorted(snapshot("951.1-arm64e-ios-sharedcache-modified").folder.glob("dyld_shared_cache_*"))
CATEGORY = """
__attribute__((objc_root_class)) @interface Elsewhere
@end
@implementation Elsewhere (Extra)
- (void)work {}
@end
SEL referenced(void) { return @selector(work); }
"""
CLASS = """
__attribute__((objc_root_class)) @interface Lone
@end
@implementation Lone
@end
SEL referenced(void) { return @selector(work); }
"""


class UnrunRuntime(Case):
    def library(self, source):
        path, compiled = self.folder / "source.m", self.folder / "source.o"
        path.write_text(source)
        clang("arm64", "-c", path, "-o", compiled)
        output = self.folder / "libobjc.A.dylib"
        return link("arm64", "chained", output, "-dylib", "-undefined", "dynamic_lookup", compiled)

    def test_a_class_that_only_a_category_names_is_found(self):
        got = ask(self.library(CATEGORY), "class", "Elsewhere")
        self.assertEqual([each["selector"] for each in got["methods"]], ["work"])

    def test_a_lone_libobjc_is_read_as_it_was_compiled(self):
        got = ask(self.library(CLASS), "dispatch", "-[Lone work]")
        self.assertIsNone(got["selector_address"])
        self.assertNotIn("guess", str(got["notes"]))

    def test_an_export_finds_a_class_without_the_class_list(self):
        path = self.library(CLASS)
        path.write_bytes(path.read_bytes().replace(b"__objc_classlist", b"__objc_otherlist"))
        self.assertEqual(ask(path, "class", "Lone")["name"], "Lone")

    def test_a_shared_cache_without_symbols_lacks_no_record_of_swizzles(self):
        main, *_ = [shutil.copy(path, self.folder) for path in CACHE_FILES if path.suffix != ".symbols"]
        self.assertNotIn("swizzled", str(ask(main, "info")["lacks"]))
