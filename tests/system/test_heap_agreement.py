"""`heap`, `instances` and `object` judge an object by different routes, and must not disagree."""

from collections import Counter

from support.case import Case
from support.product import ask_all, snapshots
from support.swift import DEINITED, SwiftProcess
from support.zones import every_recorded


class Agreement(Case):
    def assert_agree(self, core, basis):
        census, listing = ask_all(core, [["heap"], ["instances", "*", "--limit", "0"]])
        self.assertEqual([listing["basis"], census["basis"]], [basis, basis])
        self.assertEqual(listing["count"], census["count"])
        listed = listing["instances"]
        self.assertGreater(len(listed), 5)
        counted = Counter()
        for row in census["classes"]:
            counted[row["name"]] += row["count"]
        self.assertEqual(Counter(each["class"] for each in listed), counted)

        objects = ask_all(core, [["object", each["address"]] for each in listed])
        for each, got in zip(listed, objects, strict=True):
            # The snapshots leave out part of libobjc, so some classes are listed but cannot be read.
            lacks_class = each["class"] is None and "libobjc.A.dylib is missing" in got["reason"]
            kind = "unknown" if lacks_class else "instance"
            self.assertEqual((got["kind"], got["class"]), (kind, each["class"]), got)
        return {int(each["address"], 16) for each in listed}

    def test_on_each_allocator(self):
        for snapshot in every_recorded():
            with self.subTest(snapshot.name):
                self.assert_agree(snapshot.core, "allocator")

    def test_on_each_runtime_without_mallocs_records(self):
        for snapshot in snapshots():
            with self.subTest(snapshot.name):
                self.assert_agree(snapshot.core, "scan")

    def test_on_swifts_objects(self):
        process = SwiftProcess()
        process.one_of_everything()
        live, watched = process.new("User"), process.new("User")
        process.side_table(watched, 1)
        deinited = process.new("User", counts=DEINITED)
        listed = self.assert_agree(process.save(self.folder / "swift.core"), "scan")
        self.assertEqual([each in listed for each in (live, watched, deinited)], [True, True, False])
