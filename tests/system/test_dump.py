"""Dumped headers say what the source said, compile, and stay in their folder."""

import resource
import signal
import subprocess

from support.binaries import FORMS, build, clang
from support.case import Case
from support.product import CLI, MAIN, ask, run, snapshot, text


class Dump(Case):
    def assert_compiles(self, arch, *headers):
        clang(arch, "-fsyntax-only", "-fobjc-weak", "-x", "objective-c", *headers)

    def test_types_are_decoded(self):
        headers = text(build("arm64", "relative").framework, "dump")
        for line in (
            "struct Point { double x; double y; };",
            "struct Pen { struct Point corners[4]; unsigned int locked : 1; "
            "unsigned int gates : 3; struct Pen *next; };",
            "union Tag { int number; char letters[4]; };",
            "@protocol Feeder <Named>",
            "- (void)feed:(Keeper *)arg1 then:(void (^)(int, id<Named>))arg2;",
            "@optional\n+ (oneway void)ring:",
            "@interface Animal : NSObject <Feeder> {",
            "    unsigned int _tame : 1;",
            "    Keeper<Named> *_keeper;",
            "@property (class, readonly) int count;",
            "@property (nonatomic, getter=where) struct Point place;",
            "- (const char *)name;",
            "@interface NSObject (Zoo)",
        ):
            self.assertIn(line, headers)

    def test_headers_compile(self):
        for arch, style in FORMS:
            with self.subTest(arch=arch, style=style):
                whole = self.folder / "whole.h"
                for path in (build(arch, style).framework, build(arch, style).executable):
                    whole.write_text(text(path, "dump"))
                    self.assert_compiles(arch, whole)
        whole.write_text(text(snapshot(MAIN).core, "dump", "son"))
        self.assert_compiles("arm64", whole)
        files = ask(build("arm64", "relative").app, "dump", "-o", self.folder / "out")["files"]
        self.assertLessEqual(
            {"Cub.h", "Twin.h", "Twin~2.h", "Animal+Night.h", "Feeder-Protocol.h"}, set(files)
        )
        self.assert_compiles("arm64", *(self.folder / "out" / name for name in files))

    def test_filters(self):
        app = build("arm64", "chained").app

        def dumped(*words):
            answer = ask(app, "dump", *words)
            return [each["name"] for key in ("protocols", "classes", "categories") for each in answer[key]]

        self.assertEqual(dumped("anim"), ["Animal", "Night"])
        self.assertEqual(dumped("--image", "App"), ["Lion", "Cub", "Loner", "Twin", "Night", "App"])
        self.assertEqual(run("dump", "Absent", "-t", app).returncode, 1)
        self.assertIn("did you mean Zoo?", ask(app, "dump", "--image", "Zou")["error"])

    def test_a_core_gives_each_method_that_its_runtime_listed(self):
        core = snapshot(MAIN)
        dump = ask(core.core, "dump")
        for name in ("Son", "Father", "Untouched"):
            owners = [
                each
                for each in dump["classes"] + dump["categories"]
                if each.get("class", each["name"]) == name
            ]
            self.assertEqual(
                sorted(method["selector"] for owner in owners for method in owner["methods"]),
                sorted(method["selector"] for method in core.classes[name]["methods"]),
            )

    def test_a_name_cannot_lead_out_of_the_folder(self):
        path, out = self.folder / "Zoo", self.folder / "inner" / "out"
        path.write_bytes(build("arm64", "chained").library.read_bytes().replace(b"\0Twin\0", b"\0../x\0"))
        out.mkdir(parents=True)
        self.assertIn("_._x.h", ask(path, "dump", "-o", out)["files"])
        self.assertEqual(list(out.parent.iterdir()), [out])

    def test_a_full_disk_leaves_no_part_of_a_file(self):
        def fill_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        words = ["dump", "Animal", "-t", build("arm64", "chained").library, "-o", self.folder, "--force"]
        (self.folder / "Animal.h").write_text("earlier")
        done = subprocess.run([CLI, *words], capture_output=True, text=True, preexec_fn=fill_disk)
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot write", done.stderr)
        self.assertEqual(
            {path.name: path.read_text() for path in self.folder.iterdir()}, {"Animal.h": "earlier"}
        )
