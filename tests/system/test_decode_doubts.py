"""What `decode` says of a word that it cannot settle alone."""

import json

from support.case import Case
from support.core import Core
from support.product import ask, run, snapshot


def decode(line):
    return json.loads(run("decode", *line.split(), "--json").stdout)


class DecodeDoubts(Case):
    def test_a_second_meaning_is_noted_until_an_option_settles_it(self):
        for line, phrase, settling in (
            # A signed isa with a count of 128 has the tag's bit.
            ("0x8000000100008001 --variant arm64e", "could also be a tagged pointer", "--obfuscator 0"),
            # extra_rc counted from 0 before objc4-818.2.
            ("0x001d800100001129 --variant x86_64", "retain count 1", "--objc4 818.2"),
            (
                "0x8000000000001513 --variant arm64e --obfuscator 0x80",
                "--permutation",
                "--permutation 01234567",
            ),
        ):
            self.assert_noted(decode(line), phrase)
            self.assertNotIn(phrase, str(decode(f"{line} {settling}")["notes"]))

    def test_a_word_that_cannot_be_what_the_options_say(self):
        self.assertIn("32 bits", decode("0x100000001 --variant arm64_32")["error"])
        self.assertIn("not a tagged pointer", decode("0x100008000 --variant x86_64 --obfuscator 0")["error"])

    def test_a_version_between_the_two_ways_of_counting(self):
        s = snapshot("951.1-x86_64-macos")
        core = Core(s)
        core.set_version(800)
        fields = ask(self.save(core), "decode", s.truth["objects"][0]["isa_word"])["fields"]
        self.assertIn("one less", next(field["meaning"] for field in fields if field["name"] == "extra_rc"))

    def test_each_defect_of_an_isa_is_named(self):
        for word, variant, phrase in (
            ("0x0", "x86_64-simulator", "class is nil"),
            ("0x100008002", "x86_64", "aligned"),
            ("0x1000000100008000", "x86_64", "outside the class mask"),
            ("0x0100000100008001", "arm64", "magic"),
            ("0x0100000000000001", "arm64e", "class is nil"),
            ("0x000029a100008001", "arm64", "never sets"),
        ):
            self.assertIn(phrase, run("decode", word, "--variant", variant).stdout)

    def test_the_fields_are_those_of_isa_h(self):
        for line, present, absent in (
            ("0x100008000 --variant x86_64-simulator", "cls", "nonpointer"),
            ("0x100008000 --variant x86_64", "nonpointer", "extra_rc"),
            ("0x021c0005 --variant arm64_32", "indexcls", "shiftcls"),
            ("0x0200000100008001 --variant arm64e", "shiftcls", "magic"),
            ("0x2a0f --variant x86_64 --obfuscator 0", "extended tag", "shiftcls"),
            ("0x2a27 --variant x86_64 --obfuscator 0", "tag", "extended tag"),
        ):
            names = [field["name"] for field in decode(line)["fields"]]
            self.assertEqual((present in names, absent in names), (True, False), (line, names))

    def test_extra_rc_means_what_its_runtime_meant(self):
        for line, phrase in (
            ("0x021d800100001129 --objc4 781", "retain count 3"),
            ("0x021d800100001129 --objc4 818.2", "retain count 2"),
            ("0x029d800100001129", "side table"),
        ):
            fields = {field["name"]: field for field in decode(f"{line} --variant x86_64")["fields"]}
            self.assertIn(phrase, fields["extra_rc"]["meaning"])

    def test_readings_that_say_the_same_are_one(self):
        def readings(word):
            answer = decode(word)
            return [(each["variants"], each["objc4"]) for each in answer.get("readings", [answer])]

        # The count changed its meaning on Intel, and Apple silicon came with the change.
        self.assertEqual(
            readings("0x021d800100001129")[:2],
            [(["x86_64"], "818.2 and later"), (["x86_64"], "before 818.2")],
        )
        self.assertNotIn((["arm64e"], "before 818.2"), readings("0x000021a100008001"))
        ((variants, versions), *_) = readings("0x100008000")
        self.assertEqual((versions, len(variants)), ("of any version", len(set(variants))))
        self.assertLessEqual({"arm64", "arm64e", "x86_64"}, set(variants))

    def test_a_device_has_fewer_bits_of_class(self):
        self.assert_noted(decode("0x0100070100008001 --variant arm64e"), "0x100008000")
        self.assertEqual(decode("0x0100000100008001 --variant arm64e")["notes"], [])
        self.assertIn("older than 680", decode("0x1 --objc4 532")["error"])
