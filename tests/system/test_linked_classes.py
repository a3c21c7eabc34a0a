"""A binary whose superclasses and categories' classes are in libraries that may not be supplied."""

import struct
from functools import cache

from support import binaries
from support.case import Case
from support.product import ask, run, text
from support.swift import APP

SOURCE = """
#import "Zoo.h"
@interface Pet : NSObject
@end
@implementation Pet
+ (void)breed {}
- (void)groom {}
@end
@implementation Pet (Farm)
+ (void)breed {}
@end

@interface Twin : NSObject
@end
@implementation Twin
@end

@interface NSObject (Care) <Named>
@property(readonly) int age;
@end
@implementation NSObject (Care)
+ (void)load {}
+ (void)adopt {}
- (const char *)name { return 0; }
- (int)age { return 0; }
- (void)wash {}
- (void)wish {}
@end
@implementation Animal (Care)
- (void)stroke {}
@end
"""


@cache
def pets(with_zoo=True):
    """It links libobjc, libSystem and perhaps Zoo."""
    zoo, folder = binaries.build("arm64", "chained"), binaries.FOLDER / f"pets-{with_zoo}"
    folder.mkdir(exist_ok=True)
    (folder / "Pets.m").write_text(SOURCE if with_zoo else SOURCE.split("@implementation Animal")[0])
    binaries.clang("arm64", "-I", binaries.SOURCES, "-c", folder / "Pets.m", "-o", folder / "Pets.o")
    name = ["-install_name", "/usr/lib/libSystem.B.dylib"]
    system = binaries.link("arm64", "chained", folder / "system" / "libSystem.B.dylib", "-dylib", *name)
    libraries = [zoo.libobjc, system, *[zoo.library] * with_zoo]
    return binaries.link("arm64", "chained", folder / "Pets", "-dylib", folder / "Pets.o", *libraries)


class LinkedClasses(Case):
    def setUp(self):
        super().setUp()
        self.zoo = binaries.build("arm64", "chained")

    def test_a_missing_library_other_than_libsystem_may_add_to_nsobject(self):
        send = ["dispatch", "-[Pet absent]", "--images", self.zoo.system]
        self.assertIn("a category in Zoo may have one", ask(pets(), *send)["reason"])
        self.assertEqual(ask(pets(with_zoo=False), *send)["outcome"], "forward")

    def test_a_send_that_leaves_the_files_names_the_categories_that_it_may_meet(self):
        self.assert_noted(
            ask(pets(), "dispatch", "-[Pet wash]"), "-[NSObject(Care) wash] in Pets is attached"
        )
        self.assertNotIn("is attached", str(ask(pets(), "dispatch", "+[Pet load]")["notes"]))
        answer = ask(pets(), "dispatch", "nil", "wash", "--super", "Pet")
        self.assertEqual(
            (answer["outcome"], answer["reason"]), ("unknown", "continues in NSObject (libobjc)")
        )

    def test_hints_come_from_the_categories_on_that_side_of_the_missing_superclass(self):
        for send, hint in (
            ("-[Pet washh]", "wash"),
            ("+[Pet adapt]", "adopt"),
            ("-[Pet grom]", "groom"),
            ("-[Pet adapt]", None),
            ("-[Pet strike]", None),
            ("-[Pet wash]", None),
        ):
            done = run("dispatch", send, "-t", pets())
            hints = (done.stdout + done.stderr).split("did you mean ")[1:]
            self.assertEqual([each.split("?")[0] for each in hints], [hint] if hint else [], send)

    def test_a_missing_class_has_what_categories_add(self):
        answer = ask(pets(), "class", "NSObject")
        self.assertEqual(answer["protocols"], ["Named"])
        self.assertEqual([each["name"] for each in answer["properties"]], ["age"])
        self.assertEqual([each["selector"] for each in answer["class_methods"]], ["load", "adopt"])
        lineup = ask(self.zoo.executable, "class", "Loner", "--inherited")
        self.assertEqual(lineup["inherited"], [])

    def test_a_dump_needs_no_more_of_a_missing_class_than_its_name(self):
        answer = ask(pets(), "dump")
        self.assertEqual(answer["classes"][0]["superclass_library"], "/usr/lib/libobjc.A.dylib")
        self.assertEqual(answer["notes"], [])
        self.assertIn("#import <objc/NSObject.h>", text(pets(), "dump", "Pet"))

    def test_a_class_that_swift_links_later_is_counted_and_dumped_with_its_superclass(self):
        dumped = {each["name"]: each["superclass_name"] for each in ask(APP, "dump")["classes"]}
        self.assertEqual(dumped["Scenario.AvatarView"], "ScenarioKit.KitView")
        self.assertEqual(dumped["Scenario.Screen"], "NSObject")
        self.assertIn(f"{len(dumped)} classes and", text(APP, "summary"))

    def test_a_picture_links_the_metaclasses_that_are_here_and_names_what_is_not(self):
        cub, lion = (ask(self.zoo.executable, "class", name)["metaclass"] for name in ("Cub", "Lion"))
        picture = text(self.zoo.executable, "chain", "Cub", "--dot")
        self.assertIn(f'"{cub}" -> "{lion}"', picture)
        self.assertIn('label="Animal\\nZoo"', picture)

    def test_a_supplied_library_is_not_counted_but_can_clash(self):
        supplied = ["--images", self.zoo.framework]
        self.assertIn("2 classes and 3 categories", run("summary", "-t", pets(), *supplied).stdout)
        warnings = {each["rule"]: each["message"] for each in ask(pets(), "verify", *supplied)["warnings"]}
        self.assertEqual(sorted(warnings), ["category-hides-method", "class-defined-twice"])
        self.assertIn("+[Pet(Farm) breed]", warnings["category-hides-method"])

    def test_two_classes_whose_names_cannot_be_read_are_no_twins(self):
        made = binaries.build("arm64", "opcodes")
        for path in (made.executable, made.library):
            contents = bytearray(path.read_bytes())
            offset = int(ask(path, "class", "Twin")["address"], 16) & 0xFFFFFFFF
            struct.pack_into("<Q", contents, offset + 32, 0xDEAD0000)
            (self.folder / path.name).write_bytes(contents)
        answer = ask(self.folder / "App", "verify", "--images", self.folder / "Zoo")
        self.assertEqual([each["rule"] for each in answer["problems"]], ["bits-sane"] * 2)
        self.assertNotIn("class-defined-twice", str(answer["warnings"]))
