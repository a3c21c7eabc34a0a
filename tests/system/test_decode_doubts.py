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
