"""Cores that lack memory, and the files that fill them in."""

import os
import shutil

from support.case import Case
from support.core import Core
from support.product import MAIN, ask, snapshot

MODIFIED = snapshot("951.1-arm64e-ios-sharedcache-modified")
CACHED = snapshot("951.1-arm64e-ios-sharedcache")
CACHE_FILES = sorted(MODIFIED.folder.glob("dyld_shared_cache_*"))


def image_range(s, name):
    image = next(i for i in s.truth["runtime"]["images"] if i["path"].endswith("/" + name))
    return range(int(image["address"], 16), int(image["end"], 16))


class PartialCores(Case):
    def alone(self, s):
        return shutil.copy(s.core, self.folder / "alone.core")

    def test_missing_files_are_named_with_their_uuids(self):
        core = self.alone(MODIFIED)
        missing = " ".join(ask(core, "info")["missing_files"])
        self.assertIn(MODIFIED.truth["shared_cache"]["uuid"], missing)
        self.assertIn(f"Scenario (UUID {MODIFIED.truth['runtime']['images'][0]['uuid']})", missing)
        answer = ask(core, "object", MODIFIED.objects["son"])
        self.assertEqual(
            (answer["kind"], answer["class_address"]), ("unknown", MODIFIED.classes["Son"]["address"])
        )
        self.assert_noted(answer, "supply Scenario")
        self.assertEqual(ask(core, "verify")["problems"], [])

    def test_files_are_found_by_uuid_whatever_their_names(self):
        nested = self.folder / "files" / "deep"
        nested.mkdir(parents=True)
        for number, path in enumerate([*CACHE_FILES, MODIFIED.folder / "Scenario"]):
            shutil.copy(path, nested / str(number))
        self.assert_predicts_every_send(MODIFIED, self.alone(MODIFIED), "--images", nested.parent)

    def test_files_are_found_in_device_support(self):
        for index, (place, is_found) in enumerate(
            (
                ("iOS DeviceSupport/iPhone17,1 26.1/Symbols", True),
                ("watchOS DeviceSupport/Watch7,5 26.1/arm64e/Symbols", True),
                ("DerivedData/App/Symbols", False),
            )
        ):
            home = self.folder / str(index)
            caches = home / "Library/Developer/Xcode" / place / "System/Library/Caches/com.apple.dyld"
            caches.mkdir(parents=True)
            for path in CACHE_FILES:
                shutil.copy(path, caches)
            answer = ask(self.alone(MODIFIED), "class", "Quiet", env=os.environ | {"HOME": str(home)})
            self.assertEqual(answer.get("address") == MODIFIED.classes["Quiet"]["address"], is_found, place)

    def test_a_file_with_another_uuid_is_never_used(self):
        core = self.alone(MODIFIED)
        for path in CACHE_FILES:
            contents = bytearray(path.read_bytes())
            contents[0x58] ^= path.name.endswith("dylddata")
            (self.folder / path.name).write_bytes(contents)
        shutil.copy(snapshot(MAIN).folder / "Scenario", self.folder)
        missing = ask(core, "info")["missing_files"]
        self.assertEqual(len(missing), 2, missing)
        self.assertIn(".03.dylddata", missing[0])
        self.assertIn("error", ask(core, "class", "Quiet"))
        self.assertIn("error", ask(core, "class", "Son"))

    def test_clean_data_pages_get_their_chained_fixups(self):
        for name in (MAIN, "951.1-x86_64-macos", "951.1-arm64_32-watchos", "818.2-arm64-ios"):
            with self.subTest(name):
                s, core = snapshot(name), Core(snapshot(name))
                app = image_range(s, "Scenario")
                dirty = max(start for start, _, _ in core.regions if start <= s.address("Son"))
                core.drop_segments(lambda start, _, app=app, dirty=dirty: start in app and start != dirty)
                self.assertIn("modified", ask(self.save(core), "info")["target"])
                self.assert_predicts_every_send(s, self.save(core), "--images", s.folder)
                self.assertEqual(
                    ask(self.save(core), "classes", "--images", s.folder)["classes"],
                    ask(s.core, "classes")["classes"],
                )

    def test_a_files_stale_data_never_stands_in_for_pages_that_may_have_changed(self):
        core = Core(MODIFIED)
        stack = int(MODIFIED.truth["thread"]["sp"], 16)
        core.drop_segments(lambda start, _: not 0 <= stack - start < 0x10000)
        path, images = self.save(core), ["--images", MODIFIED.folder]
        info = ask(path, "info", *images)
        self.assertEqual((info["target"], info["objc4"]), ("a core of the stacks alone", "951.1"))
        self.assertIn("error", ask(path, "class", "Father", *images))
        self.assertEqual(ask(path, "object", "$x0", *images)["kind"], "unknown")

    def test_without_local_symbols_a_small_methods_imp_is_labelled(self):
        answer = ask(self.alone(CACHED), "dispatch", CACHED.objects["shunned"], "second")
        self.assertEqual(answer["outcome"], "method")
        self.assert_noted(ask(self.alone(CACHED), "class", "Patched"), ".symbols file (UUID")
        forwarded = next(
            s for s in CACHED.answerable("sends") if s["outcome"] == "forward" and s["cache_hit"]
        )
        self.assertEqual(
            ask(self.alone(CACHED), "dispatch", forwarded["receiver"], forwarded["selector"])["outcome"],
            "forward",
        )

    def test_nothing_shows_from_an_image_that_is_not_loaded(self):
        for s in (CACHED, MODIFIED):
            self.assertIn("error", ask(s.core, "class", "AbsentClass"))
            self.assertIn("error", ask(s.core, "protocol", "AbsentProtocol"))
            self.assertNotIn("duplicates", ask(s.core, "class", "Twin"))
            self.assertNotIn("absentOnly", str(ask(s.core, "class", "Widget")))
