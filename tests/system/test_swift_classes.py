"""Swift's classes in a real binary, against what Swift's runtime said of them."""

import re

from support.case import Case
from support.product import ask, ask_all, run, text
from support.swift import APP, SwiftProcess, recorded_classes, words


def declared(name):
    return re.sub(r"<.*>", "", name)


def app_classes():
    return [c for c in recorded_classes().values() if c["plain_name"].startswith("Scenario.")]


class InBinary(Case):
    def test_dump_has_every_class_with_its_types(self):
        dumped = {declared(c["name"]): c for c in ask(APP, "dump")["classes"]}
        placed = 0
        for want in app_classes():
            got = dumped.get(declared(want["plain_name"])) or dumped[want["objc_name"]]
            self.assertEqual([i["name"] for i in got["ivars"]], [f["name"] for f in want["fields"]])
            for ivar, field in zip(got["ivars"], want["fields"], strict=True):
                self.assertIn(ivar["offset"], (None, field["offset"]), (want["plain_name"], ivar))
                placed += ivar["offset"] is not None
                if not want["generic"] and "unknown context" not in field["type"]:
                    self.assertEqual(ivar["type"], field["type"])
        self.assertGreater(placed, 150)

    def test_a_stub_has_its_superclass_methods_and_category(self):
        got = ask(APP, "class", "UnusedView")
        self.assertEqual(
            (got["name"], got["superclass_name"]), ("Scenario.UnusedView", "ScenarioKit.KitView")
        )
        self.assertEqual(
            [(i["name"], i["type"], i["offset"]) for i in got["ivars"]], [("shown", "Swift.Bool", None)]
        )
        self.assertEqual(sorted(m["selector"] for m in got["methods"]), ["flash", "init"])
        self.assertIn("Scenario.UnusedView", [c["class"] for c in ask(APP, "dump")["categories"]])

    def test_an_unbuilt_chain_is_not_called_whole(self):
        self.assertIn("links it to ScenarioKit.KitView", text(APP, "chain", "UnusedView"))

    def test_a_generic_class_has_its_parameters(self):
        self.assertIn("// storage: [A: B]  placed at run time", text(APP, "dump", "Scenario.Cache"))
        self.assertEqual(
            ask(APP, "class", "TimedCache")["superclass_name"], "Scenario.Cache<Swift.String, A>"
        )

    def test_every_form_of_name_finds_the_class(self):
        names = {
            "Cursor": "Scenario.Conversation.Cursor",
            "Conversation.Cursor": "Scenario.Conversation.Cursor",
            "Undo": "Scenario.Undo",
            "Scenario.Secret": "Scenario.Secret",
            "Scenario.SettingsScreen": "SCNSettingsScreen",
            "SettingsScreen": "SCNSettingsScreen",
            "Stage": "Scenario.Pipeline<A>.Stage",
        }
        self.assertEqual(
            [c.get("name") for c in ask_all(APP, [["class", n] for n in names])], [*names.values()]
        )
        self.assertEqual(ask(APP, "class", "SCNSettingsScreen")["swift_name"], "Scenario.SettingsScreen")

    def test_summary_counts_what_dump_lists(self):
        self.assertIn(f"{len(ask(APP, 'dump')['classes'])} classes", text(APP, "summary"))

    def test_classes_sort_as_they_read(self):
        names = [c["name"] for c in ask(APP, "classes", "--limit", "0")["classes"]]
        self.assertEqual(names, sorted(names))


class InProcess(Case):
    def test_generic_classes_are_named_by_their_arguments(self):
        process = SwiftProcess()
        box = process.declared("Box", "CMn")
        number = process.instantiate(box, [process.standard_struct("Int")], 34)
        pair = words(0x301, 2, 0, process.declared("User", "CN"), 0, process.declared("Point", "VN"), 8)
        other = process.instantiate(box, [process.constant(pair)], 50)
        core = process.save(self.folder / "swift.core")
        for name, address in (("Box<Int>", number), ("Scenario.Box<(Scenario.User, Scenario.Point)>", other)):
            got = ask(core, "class", name)
            self.assertEqual((got["address"], got["image"]), (hex(address), "SwiftApp"))
        self.assertIn(
            "any of 2 Swift classes: Scenario.Box<Swift.Int>, ", run("class", "Box", "-t", core).stderr
        )

    def test_dispatch_says_why_a_member_is_not_seen(self):
        core = SwiftProcess().save(self.folder / "swift.core")
        for selector, phrase in (
            ("plain", "Screen.plain() exists in Swift"),
            ("setTitle:", "Screen.title exists in Swift"),
            ("missing", "only its @objc members"),
        ):
            self.assert_noted(ask(core, "dispatch", f"-[Scenario.InboxScreen {selector}]"), phrase)
