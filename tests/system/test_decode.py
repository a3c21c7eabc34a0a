"""`decode`, with and without a target."""

import json

from support.case import Case
from support.product import MAIN, ask, run, snapshot, snapshots

VARIANTS = {
    "arm64e-macos": "arm64e",
    "x86_64-macos": "x86_64",
    "x86_64-iossim": "x86_64-simulator",
    "arm64-ios": "arm64",
}


def decode(*words):
    return json.loads(run("decode", *words, "--json").stdout)


def without_target(snapshot):
    runtime = snapshot.truth["runtime"]
    variant = VARIANTS.get(f"{runtime['arch']}-{runtime['platform']}")
    return variant and ["--variant", variant, "--objc4", runtime["objc4"]]


class Decode(Case):
    def test_recorded_words_need_no_target(self):
        for s in filter(without_target, snapshots()):
            for want in [o for o in s.answerable("objects") if not o["freed"]][:12]:
                got = decode(want["isa_word"], *without_target(s))
                self.assertEqual(
                    (got["class_address"], got["nonpointer"]), (want["class_address"], want["nonpointer"])
                )
                self.assertEqual(got["retain_count"], want["retain_count"] if want["nonpointer"] else None)
            debug = s.truth["runtime"]["debug"]
            secrets = ["--obfuscator", debug.get("objc_debug_taggedpointer_obfuscator", "0")]
            if order := debug.get("objc_debug_tag60_permutations"):
                secrets += ["--permutation", "".join(map(str, order))]
            for want in s.answerable("tagged"):
                got = decode(want["word"], *without_target(s), *secrets)
                self.assertEqual((got["tag"], int(got["payload"])), (want["tag"], int(want["payload"], 16)))

    def test_a_target_supplies_the_secrets_and_the_names(self):
        for s in map(snapshot, (MAIN, "951.1-x86_64-macos", "951.1-arm64_32-watchos")):
            son = next(o for o in s.truth["objects"] if o["label"] == "son")
            self.assertEqual(ask(s.core, "decode", son["isa_word"])["class"], "Son")
            for want in s.truth["tagged"]:
                self.assertEqual(ask(s.core, "decode", want["word"])["class"], want["class"])

    def test_the_oldest_runtime_has_its_own_field_names(self):
        fields = {
            f["name"]: f["bits"]
            for f in decode("0x001d800100001129", "--variant=x86_64", "--objc4=680")["fields"]
        }
        self.assertEqual((fields["indexed"], fields["deallocating"], fields["shiftcls"]), ("0", "54", "3-46"))

    def test_without_a_variant_each_plausible_reading_is_given(self):
        readings = decode("0x000001a1ae5a3ea3")["readings"]
        self.assertIn("arm64", readings[0]["variants"])
        self.assertEqual(readings[0]["class_address"], "0x1ae5a3ea0")
        self.assertEqual(decode("0x10")["readings"], [])

    def test_an_unknown_obfuscator_makes_the_value_a_labelled_guess(self):
        answer = decode("0x8000000000001513", "--variant", "arm64e")
        self.assertEqual((answer["class"], answer["value"]), (None, None))
        self.assertEqual(answer["if_not_obfuscated"]["value"], "42")
