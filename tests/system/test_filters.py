"""Filters and patterns against the recorded answers, and what files say of the libraries that they lack."""

import json
import shutil
import uuid

from support.binaries import build, compiled, link
from support.case import Case
from support.core import load_commands
from support.product import MAIN, ask, run, snapshot, text
from support.reports import APP, LIBOBJC, Crash

LC_UUID = 0x1B
S = snapshot(MAIN)


def names(rows, key="name"):
    return [row[key] for row in rows]


def uuid_at(image):
    return next(at for kind, at in load_commands(image) if kind == LC_UUID) + 8


class Filters(Case):
    def test_subclasses_are_those_that_the_tree_puts_below(self):
        parents = {row["address"]: row["superclass"] for row in ask(S.core, "classes")["classes"]}

        def is_below(address, ancestor):
            parent = parents.get(address)
            return parent is not None and (parent == ancestor or is_below(parent, ancestor))

        for name in ("Root", "Father", "Son"):
            found = ask(S.core, "classes", "--subclasses-of", name)["classes"]
            expected = {each for each in parents if is_below(each, S.classes[name]["address"])}
            self.assertIn("DynamicSon", names(found))
            self.assertEqual(set(names(found, "address")), expected)

    def test_filters_combine_and_work_below_a_missing_class(self):
        app = build("arm64", "chained").app

        def listed(*words):
            return names(ask(app, "classes", *words)["classes"])

        self.assertEqual(listed("--image", "Zoo"), ["Animal", "Twin"])
        self.assertEqual(listed("--subclasses-of", "NSObject", "--image", "a*"), ["Cub", "Lion", "Twin"])
        self.assertEqual(listed("cu", "--subclasses-of", "Animal", "--tree"), ["Animal", "Lion", "Cub"])
        self.assertEqual(ask(app, "classes", "--subclasses-of", "Animal")["notes"], [])
        self.assertEqual(run("classes", "--subclasses-of", "Cub", "-t", app).returncode, 1)
        self.assertIn("did you mean Zoo?", ask(app, "classes", "--image", "Zou")["error"])

    def test_inherited_members(self):
        app = build("arm64", "chained").app
        self.assertNotIn("inherited", ask(app, "class", "Cub"))
        lion, animal, root = ask(app, "class", "Cub", "--inherited")["inherited"]
        self.assertEqual(names((lion, animal, root)), ["Lion", "Animal", "NSObject"])
        overridden = {each["selector"] for each in animal["methods"] if each.get("overridden")}
        self.assertEqual(overridden, {"speak", "sleep"})
        self.assertIn("Inherited from Animal : NSObject", text(app, "class", "Cub", "--inherited"))
        self.assertEqual(names(ask(S.core, "class", "Son", "--inherited")["inherited"]), ["Father", "Root"])

    def test_instances_of_a_pattern(self):
        def found(*words):
            return set(names(ask(S.core, "instances", *words)["instances"], "address"))

        self.assertTrue(found("Son"))
        self.assertEqual(found("fath?r"), found("Father"))
        self.assertEqual(found("*son"), found("Son") | found("Person"))
        self.assertEqual(found("s?n", "--exact"), found("Son", "--exact"))
        self.assertIn("no class matches", ask(S.core, "instances", "Absent*Absent")["error"])

    def test_protocols_of_a_pattern(self):
        app = build("arm64", "chained").app
        self.assertEqual(names(ask(app, "protocol", "*ED*")["protocols"]), ["Feeder", "Named"])
        (greeter,) = ask(S.core, "protocol", "greete?")["protocols"]
        self.assertEqual(greeter["address"], ask(S.core, "protocol", "Greeter")["address"])
        self.assertEqual(run("protocol", "Absent*", "-t", app).returncode, 1)

    def test_swizzles_of_a_selector(self):
        answer = ask(S.core, "swizzles", "LibSwizzled", "--selector", "f*t")
        rows = [(each["selector"], each["kind"], each["exchanged_with"]) for each in answer["methods"]]
        self.assertEqual(rows, [("first", "exchanged", "second")])
        self.assertNotIn("objects", answer)


class MissingLibraries(Case):
    def test_categories_on_a_class_of_another_library(self):
        app = build("arm64", "chained").app
        root = ask(app, "class", "NSObject")
        self.assertEqual((root["address"], root["complete"]), (None, False))
        rows = [(each["selector"], each["category"], "overridden" in each) for each in root["methods"]]
        self.assertEqual(rows, [("inspect", "App", False), ("inspect", "Zoo", True)])
        send = ask(app, "dispatch", "-[NSObject inspect]")
        self.assertEqual((send["outcome"], send["receiver"]), ("unknown", None))
        self.assertIn("-[NSObject(App) inspect] in App is attached to that class", send["notes"])
        self.assertIn("supply that", ask(app, "dispatch", "+[NSObject inspect]")["error"])

    def test_a_misspelt_selector(self):
        app = build("arm64", "chained").app
        self.assertIn("did you mean speak?", text(app, "dispatch", "-[Cub speek]"))
        self.assertIn("did you mean inspect?", text(app, "dispatch", "-[Cub inspekt]"))
        self.assertNotIn("did you mean", text(app, "dispatch", "-[Cub inspect]"))

    def test_libraries_linked_by_a_relative_path(self):
        libobjc = build("arm64", "chained").libobjc
        for anchor in ("executable_path", "loader_path"):
            folder = self.folder / anchor
            words = ["-dylib", "-install_name", f"@{anchor}/../lib/libZoo.dylib", compiled("arm64", "Zoo")]
            library = link("arm64", "chained", folder / "lib/libZoo.dylib", *words, libobjc)
            tool = link("arm64", "chained", folder / "bin/App", compiled("arm64", "App"), library, libobjc)
            self.assertIn("Runs -[Animal name]", text(tool, "dispatch", "-[Cub name]"))

    def test_another_build_for_a_report(self):
        path = self.folder / APP.rsplit("/", 1)[-1]
        shutil.copy(build("arm64", "chained").executable, path)
        image = path.read_bytes()
        its = uuid.UUID(bytes=image[uuid_at(image) :][:16])
        for loaded, complaints in ((its, 0), (uuid.UUID(int=7), 1)):
            crash = Crash([(LIBOBJC, "objc_msgSend", 8), (APP, "", 0x4000)], fault=8)
            crash.images = {APP: (0x104000000, loaded)}
            done = run("crash", "--json", "--images", self.folder, stdin=crash.ips().encode())
            notes = [note for note in json.loads(done.stdout)["notes"] if "does not match" in note]
            self.assertEqual(len(notes), complaints)
        self.assertIn(str(its), notes[0].lower())

    def test_another_build_for_a_core(self):
        core = shutil.copy(S.core, self.folder)
        given = self.folder / "given"
        given.mkdir()
        shutil.copy(build("arm64", "chained").executable, given / "Scenario")
        self.assertIn(f"{given}/Scenario does not match", text(core, "swizzles", "--images", given))
        self.assertNotIn("does not match", text(core, "swizzles"))
