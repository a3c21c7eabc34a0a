"""Binaries and bundles from a real compiler and linker, as targets."""

import json
import random
import re
import shutil
import struct

from support.binaries import FORMS, build, compiled, link, tool, universal
from support.case import Case
from support.llvm import llvm_tool
from support.product import MAIN, ask, run, snapshot, text


def names(answer, key="classes"):
    return sorted(each["name"] for each in answer[key])


class Files(Case):
    def test_methods_are_where_the_symbol_table_has_them(self):
        for form in FORMS:
            for path in (build(*form).executable, build(*form).library):
                with self.subTest(form=form, file=path.name):
                    symbols = re.findall(
                        r"^(\w+) t ([-+]\[.*\])$", tool(llvm_tool("llvm-nm"), path), re.MULTILINE
                    )
                    dump, found = ask(path, "dump", "--image", path.name), {}
                    for owner in dump["classes"] + dump["categories"]:
                        name = f"{owner['class']}({owner['name']})" if "class" in owner else owner["name"]
                        for sign, key in (("-", "methods"), ("+", "class_methods")):
                            found |= {
                                f"{sign}[{name} {m['selector']}]": int(m["imp"], 16) for m in owner[key]
                            }
                    self.assertEqual(found, {name: int(address, 16) for address, name in symbols})
                    self.assertGreater(len(found), 5)

    def test_every_command_answers_or_says_why_not(self):
        made, cached = build(*FORMS[0]), snapshot("951.1-arm64e-ios-sharedcache-modified")
        for target, name in (
            (made.library, "Animal"),
            (made.app, "Cub"),
            (cached.folder / "dyld_shared_cache_arm64e", "Widget"),
        ):
            commands = ["info", "summary", "classes", "verify", "doctor", "dump", "swizzles", "decode 0x1"]
            commands += [f"{verb} {name}" for verb in ("object", "class", "chain", "cache")]
            commands += [f"dispatch {name} class", f"kind {name} {name}"]
            for command in commands:
                self.assertNotIn("error", ask(target, *command.split()), (target, command))
            for command in ("heap", "cycles", "pools", f"instances {name}", f"refs {name}"):
                self.assertIn("never run", ask(target, *command.split())["error"])
        self.assertEqual(ask(made.library, "info"), ask(made.library, "summary"))

    def test_sends_cross_the_images_of_an_app(self):
        for form in FORMS:
            made = build(*form)
            with self.subTest(form):
                for send, verdict in (
                    ("-[Cub speak]", "Runs -[Lion speak]"),
                    ("-[Cub meals]", "Runs -[Animal meals]"),
                    ("-[Cub sleep]", "Runs -[Animal(Night) sleep]"),
                    ("+[Cub count]", "Runs +[Animal count]"),
                    ("-[Cub init]", "Unknown: continues in NSObject (libobjc)"),
                    ("+[Cub alloc]", "Unknown: continues in NSObject (libobjc)"),
                    ("-[Loner absent]", "No method"),
                ):
                    self.assertIn(verdict, text(made.app, "dispatch", send))
                supplied = ["--images", made.system]
                self.assertIn(
                    "Runs -[NSObject(App) inspect]", text(made.app, "dispatch", "-[Cub inspect]", *supplied)
                )
                self.assertEqual(ask(made.app, "dispatch", "-[Cub absent]", *supplied)["outcome"], "forward")

    def test_a_superclass_in_another_image_is_named_and_then_followed(self):
        made = build("arm64", "relative")
        alone = ask(made.executable, "class", "Lion")
        self.assertEqual((alone["superclass"], alone["superclass_name"]), (None, "Animal"))
        self.assertEqual(alone["superclass_library"], "@rpath/Zoo.framework/Zoo")
        self.assertIsNone(alone["ivars"][0]["offset"])
        self.assertIn("whole as far as Animal (Zoo)", text(made.executable, "chain", "Cub"))
        self.assertIn("own members are in Zoo", ask(made.executable, "class", "Animal")["notes"][0])
        followed = ask(made.executable, "class", "Lion", "--images", made.framework)
        # Animal's implementation adds an ivar that its header does not show, so Lion's will slide.
        self.assertEqual(
            followed["ivars"][0]["offset"], ask(made.framework, "class", "Animal")["instance_size"]
        )
        self.assertEqual(followed["ivars"][0]["offset"], alone["ivars"][0]["compiled_offset"] + 16)
        self.assertIn("The chain is whole.", text(made.app, "chain", "Cub", "--images", made.libobjc))

    def test_verify_warns_of_what_is_defined_twice(self):
        answer = ask(build("arm64", "chained").app, "verify")
        self.assertEqual((answer["problems"], answer["incomplete"]), ([], 0))
        warnings = {(each["rule"], each["name"]): each["message"] for each in answer["warnings"]}
        self.assertEqual(
            sorted(warnings),
            [
                ("categories-clash", "NSObject"),
                ("category-hides-method", "Animal"),
                ("class-defined-twice", "Twin"),
            ],
        )
        self.assertEqual(len(answer["warnings"]), 3)
        self.assertIn("in App wins over -[NSObject(Zoo) inspect]", warnings["categories-clash", "NSObject"])
        self.assertEqual(len(ask(build("arm64", "chained").app, "verify", "Cub")["warnings"]), 2)
        self.assertEqual(ask(build("arm64", "chained").framework, "verify")["warnings"], [])

    def test_slices(self):
        path = self.folder / "Zoo"
        path.write_bytes(
            universal(*(build(arch, "opcodes").library for arch in ("x86_64", "arm64_32", "arm64")))
        )
        self.assertEqual(ask(path, "summary")["arch"], "arm64")
        self.assert_noted(ask(path, "classes"), "this is the arm64 slice")
        self.assertEqual(ask(path, "class", "Twin", "--arch", "arm64_32")["instance_size"], 4)
        self.assertIn(
            "--arch can be x86_64, arm64_32, arm64", ask(path, "classes", "--arch", "armv7")["error"]
        )

    def test_bundles_of_each_shape(self):
        phone, mac = build("arm64", "chained"), build("x86_64", "chained")
        for name, made in (("macos-x86_64", mac), ("ios-arm64", phone)):
            shutil.copytree(made.framework, self.folder / "Zoo.xcframework" / name / "Zoo.framework")
        self.assert_noted(ask(self.folder / "Zoo.xcframework", "classes"), "the ios-arm64 build")
        self.assertEqual(
            ask(self.folder / "Zoo.xcframework", "summary", "--arch", "x86_64")["arch"], "x86_64"
        )

        contents = self.folder / "Renamed copy.app" / "Contents"
        shutil.copytree(mac.framework, contents / "Frameworks/Zoo.framework/Versions/A")
        (contents / "MacOS").mkdir()
        shutil.copy(mac.executable, contents / "MacOS")
        self.assertEqual(
            names(ask(f"{contents.parent}/", "classes")), ["Animal", "Cub", "Lion", "Loner", "Twin", "Twin"]
        )

        plugin = link(
            "arm64", "chained", self.folder / "Zoo.so", "-bundle", compiled("arm64", "Zoo"), phone.libobjc
        )
        self.assertEqual(names(ask(plugin, "classes")), ["Animal", "Twin"])

    def test_a_file_alone_is_summarized(self):
        app = build("arm64", "chained").app
        self.assertIn("6 classes and 3 categories in an arm64 executable for iOS", run(app).stdout)
        self.assertEqual(
            json.loads(run(app, "--json").stdout)["missing_libraries"], ["/usr/lib/libobjc.A.dylib"]
        )
        self.assertTrue(json.loads(run(snapshot(MAIN).core, "--json").stdout)["has_run"])

    def test_a_shared_cache_foretells_what_its_runtime_listed(self):
        for arch in ("arm64", "arm64e"):
            process = snapshot(f"951.1-{arch}-ios-sharedcache-modified")
            cache = process.folder / f"dyld_shared_cache_{arch}"
            self.assertIn("AbsentClass", names(ask(cache, "dump", "--image", "libScenarioAbsent.dylib")))
            self.assertIn("give the main file", ask(f"{cache}.01", "classes")["error"])
            # The process loaded one library more, with dlopen.
            late = {
                m["imp"]
                for c in ask(process.core, "dump", "--image", "Late")["categories"]
                for m in c["methods"]
            }
            for name in ("Widget", "Gadget"):
                foretold = ask(process.folder / "Scenario", "class", name, "--images", cache)["methods"]
                listed = [m for m in process.classes[name]["methods"] if m["imp"] not in late]
                self.assertEqual([m["selector"] for m in foretold], [m["selector"] for m in listed])

    def test_a_damaged_class_costs_that_class_alone(self):
        library = build("arm64", "opcodes").library
        contents = bytearray(library.read_bytes())
        struct.pack_into("<Q", contents, int(ask(library, "class", "Twin")["address"], 16) + 32, 0xDEAD0000)
        path = self.folder / "Zoo"
        path.write_bytes(contents)
        animal, twin = ask(path, "dump")["classes"]
        self.assertEqual(animal, ask(library, "dump")["classes"][0])
        self.assertIn("outside the file", twin["incomplete"])
        self.assertEqual([each["rule"] for each in ask(path, "verify")["problems"]], ["bits-sane"])

    def test_random_damage_always_gets_an_answer(self):
        chance = random.Random(5)
        for form in (("arm64", "relative"), ("arm64_32", "opcodes")):
            whole = build(*form).library.read_bytes()
            used = [at for at, byte in enumerate(whole) if byte]
            for round_number in range(60):
                contents = bytearray(whole[: chance.choice(used)] if round_number % 6 == 0 else whole)
                for at in chance.sample(used, 12):
                    contents[at : at + 1] = chance.randbytes(1)
                (self.folder / "Zoo").write_bytes(contents)
                script = b"dump\ndump --json\nverify\nclass Animal\nchain Twin\nsummary\n"
                done = run("batch", "-t", self.folder / "Zoo", stdin=script)
                self.assertTrue(done.stdout or done.stderr)
