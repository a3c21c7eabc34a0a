"""How a core of the modified pages is found to lack one."""

from support.case import Case
from support.core import Core
from support.product import ask, snapshot

S = snapshot("951.1-arm64e-ios-sharedcache-modified")


class MissedWrites(Case):
    def test_the_apps_classes_show_it_where_the_name_table_cannot(self):
        core, father = Core(S), S.address("Father")
        core.write_word(int(S.truth["runtime"]["debug"]["gdb_objc_realized_classes"], 16) + 16, 0)
        lost = max(start for start, _, _ in core.regions if start <= father)
        core.drop_segments(lambda start, _: start == lost)
        got = ask(self.save(core), "class", "Father", "--images", S.folder)
        self.assertIn("error", got)
        self.assert_noted(ask(self.save(core), "classes", "--images", S.folder), f"first at {lost:#x}")
