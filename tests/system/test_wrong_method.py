"""Every command that shows a method says what the recorded program did to it."""

import struct

from support.case import Case
from support.core import Core
from support.graphs import GRAPHS, graph
from support.product import MAIN, ask, run, snapshot, text

G = graph(GRAPHS[0])
S = snapshot(MAIN)


def recorded(*kinds):
    return [each for each in G.truth["swizzles"] if each["kind"] in kinds]


def name_of(swizzle):
    return f"{'-+'[swizzle['meta']]}[{swizzle['class']} {swizzle['selector']}]"


def row_of(output, word):
    return next(line for line in output.splitlines() if word in line)


class WrongMethod(Case):
    def test_dispatch_leads_with_the_code_that_runs(self):
        lines = text(G.core, "dispatch", "-[Lamp on]").splitlines()
        self.assertRegex(lines[0], r"^Runs -\[Lamp dim\] at .*, in place of -\[Lamp on\]$")
        self.assertRegex(lines[3], r"swizzled +it used to run 0x\w+ -\[Lamp on\]")

    def test_dispatch_says_that_a_method_was_added(self):
        for swizzle in recorded("added", "replaced", "shadowed"):
            output = text(G.core, "dispatch", name_of(swizzle))
            self.assertEqual("class_addMethod" in output, swizzle["kind"] == "added", output)

    def test_dispatch_explains_an_observed_object(self):
        self.assertIn("key-value observing", text(S.core, "dispatch", "-[NSKVONotifying_Observed work]"))
        self.assertNotIn("key-value observing", text(S.core, "dispatch", "-[Observed work]"))

    def test_methods_and_class_name_the_same_code(self):
        for swizzle in recorded("replaced", "exchanged"):
            listed = row_of(text(G.core, "methods", name_of(swizzle)), swizzle["imp"])
            remark = listed[listed.index("swizzled: runs " + (swizzle["block_symbol"] or "")) :]
            self.assertIn(remark, row_of(text(G.core, "class", swizzle["class"]), swizzle["imp"]))
        self.assertNotIn("swizzled", text(G.core, "methods", "+[Lamp volts]"))

    def test_cache_marks_a_swizzled_entry(self):
        output = text(G.core, "cache", "Lamp")
        self.assertIn("swizzled: runs -[Lamp off]", row_of(output, " spy "))
        self.assertNotIn("swizzled", row_of(output, " retain "))

    def test_methods_marks_the_loser_and_puts_a_whole_match_first(self):
        (hum,) = recorded("shadowed")
        output = text(G.core, "methods", "hum")
        self.assertNotIn("overridden", row_of(output, hum["imp"]))
        self.assertIn("overridden", row_of(output, hum["original_imp"]))
        selectors = [method["selector"] for method in ask(G.core, "methods", "on")["methods"]]
        self.assertEqual(selectors, ["on", "on", "on", "copyWithZone:"])

    def test_swizzles_takes_one_method(self):
        for swizzle in recorded("replaced", "exchanged", "added"):
            found = ask(G.core, "swizzles", name_of(swizzle))["methods"]
            self.assertIn(swizzle["imp"], [each["imp"] for each in found])
            self.assertEqual({each["selector"] for each in found}, {swizzle["selector"]})
        (inherited,) = ask(G.core, "swizzles", "-[Desk on]")["methods"]
        self.assertEqual(inherited["method"], "-[Lamp on]")
        self.assertEqual(ask(G.core, "swizzles", "+[Lamp on]")["methods"], [])
        self.assertIn("did you mean Lamp?", run("swizzles", "-[Lmap on]", G.core).stderr)

    def test_a_pattern_that_fits_no_class_is_no_all_clear(self):
        self.assertRegex(text(G.core, "swizzles", "glow"), "^No class in use matches glow; .*--selector")

    def test_a_method_that_hides_two_counts_once(self):
        methods = ask(S.core, "swizzles", "Father")["methods"]
        names = {each["method"] for each in methods}
        self.assertLess(len(names), len(methods))
        self.assertRegex(text(S.core, "swizzles", "Father"), f"^{len(names)} changed methods")

    def test_the_imp_of_a_block_is_code(self):
        for swizzle in (each for each in G.truth["swizzles"] if each["block"]):
            answer = ask(G.core, "object", swizzle["imp"])
            self.assertEqual(answer["what"], "code")
            self.assertIn(f"{swizzle['block']}, {swizzle['block_symbol']}", answer["meaning"])

    def test_any_other_word_above_a_pointer_to_a_block_is_not(self):
        core = Core(G)
        block = next(int(each["block"], 16) for each in G.truth["swizzles"] if each["block"])
        slot = core.allocate(struct.pack("<Q", block))
        self.assertNotIn("what", ask(self.save(core), "object", hex(slot + 2 * 16384)))
