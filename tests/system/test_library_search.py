"""Which libraries are loaded with a binary, and what is said of those that are not."""

import shutil

from support.binaries import build, clang, compiled, link, universal
from support.case import Case
from support.product import ask, ask_all, snapshot

MADE, INTEL = build("arm64", "chained"), build("x86_64", "chained")
CACHED = snapshot("951.1-arm64e-ios-sharedcache-modified")
CACHE = CACHED.folder / "dyld_shared_cache_arm64e"
NSOBJECT = "#import <objc/NSObject.h>\n"
PLAIN = NSOBJECT + "@interface Plain : NSObject @end @implementation Plain @end"


class LibrarySearch(Case):
    def library(self, name, *words, source=PLAIN, install_name=None):
        path = self.folder / ("source.m" if "@" in source else "source.c")
        path.write_text(source)
        clang("arm64", "-c", path, "-o", self.folder / "source.o")
        return self.linked(name, self.folder / "source.o", *words, install_name=install_name)

    def linked(self, name, *words, install_name=None):
        identity = ["-dylib", "-install_name", install_name or f"@loader_path/{name}"]
        return link("arm64", "chained", self.folder / name, *identity, *words, MADE.libobjc)

    def copy(self, source, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(source, self.folder / name)

    def loaded(self, *words):
        """The names of the images, and the notes as one text."""
        answer = ask(words[0], "summary", *words[1:])
        return [image["path"].split("/")[-1] for image in answer["images"]], " ".join(answer["notes"])

    def test_a_library_for_another_cpu_is_passed_over(self):
        app = self.copy(MADE.executable, "App")
        wrong = self.copy(INTEL.library, "a/Zoo")
        for given in (wrong, wrong.parent):
            names, notes = self.loaded(app, "--images", given)
            self.assertEqual(names, ["App"])
            self.assertRegex(notes, "not loaded: .*a/Zoo has no arm64 slice")
        right = self.copy(MADE.library, "b/Zoo")
        self.assertEqual(
            self.loaded(app, "--images", wrong.parent, "--images", right.parent), (["App", "Zoo"], "")
        )

    def test_a_core_is_no_library(self):
        self.assertIn("is a core, not a binary", self.loaded(MADE.library, "--images", CACHED.core)[1])

    def test_a_copy_of_the_target_is_not_loaded_twice(self):
        plugin = link(
            "arm64", "chained", self.folder / "Zoo.so", "-bundle", compiled("arm64", "Zoo"), MADE.libobjc
        )
        self.assertEqual(self.loaded(plugin, "--images", self.copy(plugin, "Copy.so"))[0], ["Zoo.so"])

    def test_an_app_brings_its_loose_libraries_though_nothing_links_them(self):
        self.copy(MADE.executable, "App.app/App")
        self.library("App.app/App.debug.dylib")
        self.library("App.app/Frameworks/libPlain.dylib")
        self.library("App.app/Frameworks/libC.dylib", source="int answer = 42;")
        names, notes = self.loaded(self.folder / "App.app")
        self.assertEqual(names, ["App", "libC.dylib", "libPlain.dylib", "App.debug.dylib"])
        self.assertIn("nothing links libPlain.dylib, App.debug.dylib", notes)

    def test_an_xcframeworks_signature_and_symbols_are_no_builds(self):
        self.copy(MADE.library, "Zoo.xcframework/ios-arm64/Zoo.framework/Zoo")
        self.copy(MADE.library, "Zoo.xcframework/ios-arm64/dSYMs/Zoo")
        self.copy(MADE.library, "Zoo.xcframework/_CodeSignature/CodeResources")
        self.assertEqual(self.loaded(self.folder / "Zoo.xcframework"), (["Zoo"], ""))

    def test_an_install_name_need_have_no_folder(self):
        bare = self.linked("libZoo.dylib", compiled("arm64", "Zoo"), install_name="libZoo.dylib")
        user = self.linked("libUser.dylib", compiled("arm64", "App"), bare)
        self.assertEqual(self.loaded(user)[0], ["libUser.dylib", "libZoo.dylib"])

    def test_an_umbrella_leads_to_the_library_that_it_reexports(self):
        real, decoy = (self.linked(name, compiled("arm64", "Zoo")) for name in ("Real", "Decoy"))
        umbrella = self.library("Umbrella", "-reexport_library", real)
        user = self.linked("User", compiled("arm64", "App"), umbrella, decoy)
        self.assertEqual(self.loaded(user)[0], ["User", "Umbrella", "Decoy", "Real"])
        self.assertEqual(ask(user, "class", "Lion", "--inherited")["inherited"][0]["image"], "Real")

    def test_a_missing_system_library_may_have_a_category_on_nsobject(self):
        for name, outcome in (("libSystem.B.dylib", "forward"), ("Foundation", "unknown")):
            system = self.library("sdk/stub", source="int answer = 42;", install_name=f"/usr/lib/{name}")
            user = self.library("User", system)
            answer = ask(user, "dispatch", "-[Plain absent]", "--images", MADE.libobjc)
            self.assertEqual(answer["outcome"], outcome)
        self.assertIn("a category in Foundation", answer["reason"])

    def test_clashes_among_other_peoples_libraries_are_not_warned_of(self):
        source = NSOBJECT + "@implementation NSObject (Other) - (void)inspect {} @end"
        user = self.library("User", self.copy(MADE.library, "Zoo"), self.library("Other", source=source))
        self.assertEqual(self.loaded(user)[0], ["User", "Zoo", "Other"])
        self.assertEqual(ask(user, "verify")["warnings"], [])

    def test_a_class_in_a_missing_library_is_shown_only_if_a_category_adds_to_it(self):
        plain = self.library("Plain")
        shown, inherited = ask_all(plain, [["class", "NSObject"], ["class", "Plain", "--inherited"]])
        self.assertIn("libobjc", shown["error"])
        self.assertEqual(inherited["inherited"], [])

    def test_a_shared_cache_is_found_in_a_folder_if_its_cpu_fits(self):
        app, other = CACHED.folder / "Scenario", snapshot("951.1-arm64-ios-sharedcache-modified").folder
        alone = self.copy(app, "Scenario")
        self.assertEqual(self.loaded(alone, "--images", other)[0], ["Scenario"])
        names, _ = self.loaded(alone, "--images", other, "--images", CACHED.folder)
        self.assertIn("libScenarioKit.dylib", names)

    def test_only_the_main_file_of_the_first_shared_cache_counts(self):
        alone = self.copy(CACHED.folder / "Scenario", "Scenario")
        slide = int(CACHED.truth["shared_cache"]["slide"], 16)
        answer = ask(alone, "class", "Father", "--images", f"{CACHE}.01", "--images", CACHE)
        self.assertEqual(answer.get("address"), hex(CACHED.address("Father") - slide), answer)

    def test_a_universal_file_with_wide_offsets(self):
        (self.folder / "Zoo").write_bytes(universal(INTEL.library, MADE.library, wide=True))
        for arch in ("arm64", "x86_64"):
            self.assertEqual(ask(self.folder / "Zoo", "summary", "--arch", arch)["arch"], arch)
