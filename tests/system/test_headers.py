"""Dumped headers declare what the binary holds, once, and nothing else."""

import difflib
import re

from support.binaries import build, clang, link
from support.case import Case
from support.product import ask, text

ODD = """
#import <objc/NSObject.h>
struct CGRect { double x; };
@protocol Framed
- (struct CGRect)frame;
- (struct CGRect)frame;
@optional
@property int extra;
@end
@interface Base : NSObject <Framed>
@property (getter=isOn) int on;
@property (readonly) struct { int a; } anonymous;
- (void)setAnonymous:(int)other;
@end
@implementation Base { int _secret; _Float16 _half; struct CGRect _box; }
- (struct CGRect)frame { return _box; }
- (void)setAnonymous:(int)other {}
@end
"""
SUBCLASS = """
#import <objc/NSObject.h>
@interface Base : NSObject @end
@interface Child : Base @end
@implementation Child { int _secret; } @end
"""
NAMES = """
#import <objc/NSObject.h>
@class Type{0};
struct Tag{0} {{ int field{0}; }};
@protocol Protocol{0} @end
@interface Class{0} : NSObject <Protocol{0}>
@property (getter=getter{0}, setter=setter{0}:) Type{0} *property{0};
@end
@implementation Class{0} {{ struct Tag{0} ivar{0}; }}
- (void)selector{0} {{}}
@end
@interface Child : Class{0} @end
@implementation Child @end
@implementation NSObject (Category{0})
- (void)extra {{}}
@end
"""


class Headers(Case):
    def library(self, *sources):
        objects = []
        for index, source in enumerate(sources):
            (self.folder / "source.m").write_text(source)
            objects.append(self.folder / f"{index}.o")
            clang("arm64", "-c", self.folder / "source.m", "-o", objects[-1])
        libobjc = build("arm64", "chained").libobjc
        words = ["-dylib", "-install_name", "Odd", "-undefined", "dynamic_lookup", *objects, libobjc]
        return link("arm64", "chained", self.folder / "Odd", *words)

    def declarations(self, source, *options):
        """Fails unless it compiles."""
        (self.folder / "all.m").write_text(source)
        return clang(
            "arm64", "-fsyntax-only", "-Xclang", "-ast-list", *options, self.folder / "all.m"
        ).split()

    def test_what_the_compiler_records_oddly(self):
        library = self.library(ODD, SUBCLASS)
        headers = text(library, "dump")
        self.assertIn("// /* unknown type */ _half;  2 bytes", headers)
        self.assertIn("// int _secret;", headers)
        self.assertEqual(headers.count(")frame;"), 2)
        self.assertIn("@optional\n@property int extra;\n@end", headers)
        self.assertIn("setAnonymous:", headers)
        self.assertNotRegex(headers, r"\)(isOn|setOn:|anonymous)")
        self.assertIn("isOn", [each["selector"] for each in ask(library, "dump")["classes"][0]["methods"]])
        self.declarations(headers)

        (self.folder / "Foundation").mkdir()
        (self.folder / "Foundation/Foundation.h").write_text(
            "#define FOUNDATION_EXPORT\nstruct CGRect { int y; };"
        )
        self.declarations(headers + "#import <Foundation/Foundation.h>\n", "-I", self.folder)

    def test_an_ivar_of_unknown_type_is_no_function(self):
        library = self.library(ODD)
        library.write_bytes(re.sub(rb"(?<=[!-~]\0) (?=\0[!-~])", b"?", library.read_bytes()))
        self.assertIn("?", [each["type"] for each in ask(library, "class", "Base")["ivars"]])
        self.assertIn("// /* unknown type */ _half;", text(library, "dump"))

    def test_two_classes_of_one_name(self):
        self.assertLessEqual(
            {"Twin", "Twin_2"}, set(self.declarations(text(build("arm64", "chained").app, "dump")))
        )

    def test_no_name_becomes_code(self):
        mark = "Q" * 48
        library = self.library(NAMES.format(mark))
        sound = library.read_bytes()
        self.assertIn(f"Class{mark}::selector{mark}", self.declarations(text(library, "dump")))
        kinds = (
            "Type",
            "Tag",
            "field",
            "Protocol",
            "Class",
            "getter",
            "setter",
            "property",
            "ivar",
            "selector",
        )
        for kind in (*kinds, "Category"):
            for source in ("; @end int injected; @interface Y", "*/ int injected;\n", " \\"):
                name = kind + source.rjust(len(mark), "Q")
                library.write_bytes(sound.replace((kind + mark).encode(), name.encode()))
                declared = self.declarations(text(library, "dump"))
                self.assertIn("Child", declared, name)
                self.assertNotIn("injected", [each.split("::")[-1] for each in declared], name)

    def test_the_sorted_form_shows_only_what_changed(self):
        def version(*classes):
            body = "@interface {0} : NSObject @end @implementation {0} {{ {1} int last; }} {2} @end\n"
            source = "#import <objc/NSObject.h>\n" + "".join(body.format(*each) for each in classes)
            return text(self.library(source), "dump", "--sorted").splitlines()

        old = version(("A", "", "- (void)x {} - (void)y {}"), ("B", "", ""))
        new = version(("B", "long added;", ""), ("A", "", "- (void)y {} - (void)x {}"))
        changes = [line for line in difflib.ndiff(old, new) if line[0] != " "]
        self.assertEqual(changes, ["+     long long added;"])
