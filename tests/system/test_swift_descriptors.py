"""From one of Swift's records to the next: a descriptor, a superclass, a stub or the standard library."""

import struct

from support.product import ask
from support.swift import APP, linked, words
from support.swift_shapes import ShapesCase


class Descriptors(ShapesCase):
    def type_at(self, metadata):
        """As a variable that holds the type is shown."""
        value = self.fields(self.process.capturing(["ypXp"], words(metadata)))[""]
        return value.get("reason") or value["description"]

    def test_what_follows_an_objective_c_class_is_no_descriptor(self):
        process = self.process
        header = process.read(process.symbols["_OBJC_CLASS_$_NSObject"], 40)
        cls = process.constant(header + words(0, 0, 0, process.shape("Item", "CMn")))
        self.assertEqual(self.type_at(cls), "NSObject.self")

    def test_metadata_that_is_made_of_itself(self):
        metatype = self.process.constant(words(0x304, 0))
        self.process.write(metatype + 8, metatype)
        self.assertIn("is defined by itself", self.type_at(metatype))

    def test_a_type_in_an_extension_of_nothing(self):
        extension = self.process.constant(struct.pack("<I8x", 1))
        inner = self.process.descriptor(17, extension, "Inner")
        self.assertIn("is not read", self.type_at(self.process.constant(words(0x200, inner))))

    def test_a_generic_types_field_may_have_no_recorded_type(self):
        self.process.write(self.process.link(self.process.shape("Kind", "VMn") + 16) + 20, bytes(4))
        self.assertEqual(
            self.fields(self.process.new_shape("Kinds"))["kind"]["reason"], "its type is not recorded"
        )

    def test_an_abbreviated_type_is_found_among_the_standard_librarys_exports(self):
        process = self.process
        context = process.capturing(["Si18IntegerLiteralTypeQa"], words(7))
        self.assert_noted(self.ask("object", hex(context)), "a library that cannot be read")
        # The fixture has a small standard library of its own.
        process.images[-1] = ("/usr/lib/swift/libswiftCore.dylib", *process.images[-1][1:])
        self.assertEqual(self.fields(context)[""]["value"], "7")


class LateClasses(ShapesCase):
    def test_every_stub_that_the_compiler_made_is_a_class(self):
        stubs = {hex(address) for name, address in linked(APP)[0].items() if name.endswith("CMs")}
        self.assertGreater(len(stubs), 2)
        self.assertLessEqual(stubs, {each["address"] for each in ask(APP, "dump")["classes"]})

    def test_a_superclass_in_another_library_keeps_its_generic_arguments(self):
        process = self.process
        superclass = process.mangling(process.declared("Box", "CMn"), "ySiG")
        process.set_link(process.declared("UnusedView", "CMn") + 20, superclass)
        self.assertEqual(self.ask("class", "UnusedView")["superclass_name"], "Scenario.Box<Swift.Int>")

    def test_a_misaligned_word_in_a_caches_key_is_no_instantiation(self):
        process = self.process
        cls = process.instantiate(process.declared("Box", "CMn"), [process.shape("Item", "CN")], 34)
        process.write(process.generics[-1][1], process.allocate(bytes(4) + process.read(cls, 72)) + 4)
        self.assertEqual(self.ask("class", "Box<Item>")["address"], hex(cls))
