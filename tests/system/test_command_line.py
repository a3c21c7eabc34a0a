"""Parsing, help and completion, which all follow from the commands' parameters."""

import json
import re
import shlex

from support.case import Case
from support.product import MAIN, ask, run, snapshot

S = snapshot(MAIN)
CORE = shlex.quote(str(S.core))


def offered(line):
    return [row.split("\t")[0] for row in run("--complete", f"objc-isa {line}").stdout.splitlines()]


class Parsing(Case):
    def test_a_last_path_is_the_target_whatever_stands_beside_it(self):
        for before, after in (
            (["classes", "--tree"], []),
            (["class", "Son", "--raw"], []),
            (["class", "Son"], ["--raw"]),
            (["dispatch", "-[Son speak]"], []),
            (["dispatch", "-[Son", "speak]"], []),
            (["heap"], ["--limit", "2"]),
            (["heap", "--diff", S.core], []),
        ):
            want = ask(S.core, *before, *after)
            self.assertNotIn("error", want)
            self.assertEqual(json.loads(run(*before, S.core, *after, "--json").stdout), want)

    def test_a_path_that_the_command_takes_is_not_the_target(self):
        for words in (["capture", S.core], ["heap", "--diff", S.core], ["dump", "-o", S.folder]):
            self.assertIn("needs a target", run(*words).stderr)

    def test_a_wrong_value_is_refused_before_the_target_is_opened(self):
        for phrase, *words in (
            ("it is a number", "heap", "--limit", "-1"),
            ("one of bytes, count, name", "heap", "--sort", "size"),
            ("it is a path", "heap", "--diff", ""),
            ("no option --trees", "classes", "--trees"),
            ("two was not expected", "classes", "one", "two"),
        ):
            done = run(*words, "-t", self.folder / "absent")
            self.assertEqual(done.returncode, 2)
            self.assertIn(phrase, done.stderr)

    def test_operands_are_taken_as_typed(self):
        self.assertEqual([each["name"] for each in ask(S.core, "classes", "[s]o[n]")["classes"]], ["Son"])
        self.assertIn("class named -x", run("class", "-t", S.core, "--", "-x").stderr)


class Limits(Case):
    def test_without_one_or_with_0_all_is_listed(self):
        for command, key in (("pools", "entries"), ("swizzles", "methods"), ("classes", "classes")):
            whole, first = ask(S.core, command), ask(S.core, command, "--limit", "2")
            self.assertEqual(ask(S.core, command, "--limit", "0"), whole)
            self.assertEqual(first[key], whole[key][:2])
            self.assert_noted(first, "only the first 2")


class Help(Case):
    def test_every_command_has_a_job_a_page_and_an_example_that_parses(self):
        overview, manual = run("--help").stdout, run("generate", "man").stdout.replace("\\-", "-")
        jobs = re.findall(r"^([A-Z]\w+)$", overview, re.M)
        self.assertEqual(jobs, ["Objects", "Sends", "Classes", "Leaks", "Crashes", "Files", "Setup"])
        names = re.findall(r"^  ([a-z-]+) ", overview, re.M)
        self.assertEqual(sorted(names), offered(""))
        for name in set(names) - {"install-lldb", "batch"}:
            example = run(name, "--help").stdout.splitlines()[-1].strip()
            self.assertIn(example, manual)
            self.assertNotRegex(
                run(*shlex.split(example)[1:]).stderr,
                "--help`|needs a target" if name not in ("break", "step") else "--help`",
                example,
            )

    def test_own_options_come_first_with_their_defaults(self):
        self.assertRegex(
            run("help", "refs").stdout, r"(?s)--limit NUMBER[^\n]*default: 1000.*Shared.*--target"
        )


class Completion(Case):
    def test_by_type(self):
        for line, words in (
            ("heap --so", ["--sort"]),
            ("heap --sort ", ["bytes", "count", "name"]),
            ("generate z", ["zsh"]),
            ("heap --diff ", []),
            (f"{CORE} class Untou", ["Untouched", "UntouchedChild"]),
            (f"dispatch -t {CORE} --super 'Fath", ["Father"]),
            (f"{CORE} dispatch Son fam", ["family"]),
            (f"{CORE} dispatch {S.objects['son']} spe", ["speak"]),
            (f"{CORE} dispatch '-[Fath", ["-[Father"]),
            (f"{CORE} dispatch '-[Son sle", ["-[Son sleep]"]),
            (f"{CORE} dispatch -[Son sle", ["sleep]"]),
            ("class Untou", []),
        ):
            self.assertEqual(offered(line), words, line)
