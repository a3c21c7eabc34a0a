"""`break`, and paths through ivars, in a real LLDB on a process that runs."""

import re
import unittest

from support.case import Case
from support.debugger import answers, both_ways, lldb
from support.product import ask
from system import test_lldb_native as native

S = native.S
WALK = next(s for s in S.truth["sends"] if s["receiver_name"] == "son" and s["selector"] == "walk")
PC = "register read rip"


def tagged(name):
    return next(t["word"] for t in S.truth["tagged"] if t["class"] == name)


@unittest.skipUnless(native.HOST.exists(), "fixture-host runs on x86_64 Linux")
class Breaking(Case):
    host_arguments, debug = native.OnAProcess.host_arguments, native.OnAProcess.debug

    def stops(self):
        return [hex(int(pc, 16)) for pc in re.findall(r"rip = (0x\w+)", self.output)]

    def stops_for(self, method, imp, *calls, first=()):
        """Has the process call `imp` with each set of registers, and says which calls stopped in it."""
        commands = ["breakpoint set -n callSite", "run", "breakpoint delete 1", "register write r12 `$pc`"]
        commands += ["breakpoint set -a `$pc + 2`", f"memory write {imp} 0xc3", *first, f":break {method}"]
        for registers in calls:
            values = {"pc": "`$r12`", "rdx": imp, "rsi": WALK["selector_address"], **registers}
            commands += [
                *(f"register write {name} {value}" for name, value in values.items()),
                "continue",
                PC,
            ]
        (self.answer,) = self.debug(*commands, "breakpoint list")
        self.assertEqual(self.answer["imp"], imp)
        self.assertNotIn("Condition", self.output)
        return [pc == imp for pc in self.stops()]

    def test_an_inherited_method_stops_for_the_class_and_its_subclasses(self):
        labels = ("son", "father", "dynamic_son", "uninitialized")
        calls = [{"rdi": S.objects[label]} for label in labels]
        stopped = self.stops_for("-[Son walk]", WALK["imp"], *calls, {"rdi": "0x10"})
        self.assertEqual(stopped, [True, False, True, False, True])
        self.assertEqual((self.answer["breakpoint"], self.answer["only_for"]), (3, "Son"))

    def test_a_method_of_the_class_itself_stops_for_all(self):
        calls = [{"rdi": S.objects[label]} for label in ("father", "son", "person")]
        self.assertEqual(self.stops_for("'-[Father walk]'", WALK["imp"], *calls), [True] * 3)
        self.assertIsNone(self.answer["only_for"])

    def test_a_class_method_stops_for_the_class_object(self):
        imp = ask(S.core, "dispatch", "+[Son greeting]")["imp"]
        calls = [{"rdi": word} for word in (S.address("Son"), S.address("Father"), S.objects["son"])]
        self.assertEqual(self.stops_for("+[Son greeting]", imp, *calls), [True, False, False])

    def test_tagged_receivers_are_told_apart(self):
        imp = ask(S.core, "dispatch", "-[Root rootOnly]")["imp"]
        names = ("TaggedNumber", "TaggedString", "TaggedColor", "TaggedPath")
        calls = [{"rdi": word} for word in (*map(tagged, names), S.objects["son"])]
        for name in ("TaggedNumber", "TaggedColor"):
            stopped = self.stops_for(f"-[{name} rootOnly]", imp, *calls)
            self.assertEqual(stopped, [each == name for each in (*names, "Son")])

    def test_the_receiver_follows_the_address_of_a_large_result(self):
        # The call is through rdx, so the selector gets there on the way: mov %rcx, %rdx; jmp *%rax
        through = hex(int(native.MESSENGER, 16) + 16)
        first = [f"memory write {through} 0x48 0x89 0xca 0xff 0xe0"]
        shifted = {"rdx": through, "rax": WALK["imp"], "rcx": WALK["selector_address"]}
        son, father = S.objects["son"], S.objects["father"]
        calls = [{**shifted, "rdi": father, "rsi": son}, {**shifted, "rdi": son, "rsi": father}]
        self.assertEqual(self.stops_for("-[Son walk]", WALK["imp"], *calls, first=first), [True, False])

    def test_a_receiver_is_judged_as_it_is_then_and_a_relaunch_stops_for_all(self):
        """By the time that the host reaches the method, its Son has become a Father."""
        self.debug(
            *("breakpoint set -n method", "run", f"memory write {WALK['imp']} 0xc3", ":break -[Son walk]"),
            *("continue", "run", "breakpoint disable 2", "breakpoint enable 2", "continue", PC),
        )
        self.assertIn("exited with status = 0", self.output)
        self.assertEqual(self.stops(), [WALK["imp"]])

    def test_what_has_no_method_sets_no_breakpoint(self):
        early, missing, no_class, malformed = self.debug(
            ":break -[Son walk]",
            "breakpoint set -n method",
            "run",
            ":break -[Son missingTwo]",
            ":break -[Sun walk]",
            ":break walk",
            "breakpoint list",
        )
        self.assertIn("needs a live process", early["error"])
        self.assertIn("no breakpoint is set", missing["error"])
        self.assertIn("did you mean Son", no_class["error"])
        self.assertIn("-[Class selector]", malformed["error"])
        self.assertNotIn("\n2: ", self.output.split("Current breakpoints:")[1])

    def test_a_core_is_refused(self):
        command = "objc-isa break -[Son walk] --json"
        (refused,) = answers(lldb(self.load, command, arguments=["--core", S.core]))
        self.assertIn("needs a live process", refused["error"])
        self.assertIn("needs a live process", ask(S.core, "break", "-[Son walk]")["error"])

    def test_a_path_goes_on_where_debug_information_ends(self):
        paths = ("self->view->isa", "mainView.isa", "undescribedView->isa", "$0.isa", "$rdi->isa")
        *found, wrong = self.debug(
            "breakpoint set -n method",
            "run",
            "expression self->view",
            *(f":object {path}" for path in paths[:-1]),
            f"register write rdi {S.objects['son']}",
            f":object {paths[-1]}",
            f":object <Son: {S.objects['son']}>->isa",
            ":object mainView.height",
        )
        self.assertEqual([answer.get("address") for answer in found], [S.classes["Son"]["address"]] * 6)
        self.assertIn("_height is not an object", wrong["error"])


Breaking, BreakingInPython = both_ways(Breaking)
