"""Broken processes: each fault is named, and blamed on the class that has it."""

import random

from support.case import Case
from support.core import Core
from support.product import MAIN, ask, ask_all, run, snapshot, text

ISA, SUPERCLASS, CACHE, BITS = 0, 1, 2, 4
WHOLE = (MAIN, "951.1-x86_64-macos", "951.1-arm64_32-watchos", "680-x86_64-macos", "779.1-arm64-ios")
S = snapshot(MAIN)


class Damage(Case):
    def problems(self, core):
        return {(p["rule"], int(p["address"], 16)) for p in ask(self.save(core), "verify")["problems"]}

    def test_a_healthy_process_has_no_problems(self):
        for name in WHOLE:
            self.assertEqual(run("verify", "-t", snapshot(name).core).returncode, 0, name)

    def test_each_broken_link_is_one_problem(self):
        for s in map(snapshot, WHOLE):
            (leaf, leaf_meta), (father, father_meta), (root, root_meta) = (
                (s.address(name), s.address(name, "metaclass"))
                for name in ("Uninitialized", "Father", "Root")
            )
            cases = [
                ("isa-is-metaclass", leaf, ISA, father),
                ("isa-is-metaclass", leaf, ISA, father_meta),
                ("metaclass-isa-is-root-metaclass", leaf_meta, ISA, father_meta),
                ("root-metaclass-isa-is-itself", root_meta, ISA, father_meta),
                ("metaclass-superclass-is-parallel", leaf_meta, SUPERCLASS, root_meta),
                ("root-metaclass-superclass-is-root-class", root_meta, SUPERCLASS, 0),
                ("root-superclass-is-nil", leaf, SUPERCLASS, 0),
                ("root-superclass-is-nil", root, SUPERCLASS, s.address("OtherRoot")),
                ("superclass-is-class", leaf, SUPERCLASS, 0x5550),
                ("superclass-is-class", leaf, SUPERCLASS, father_meta),
                ("bits-sane", father, BITS, 0x55555554),
                ("cache-readable", father, CACHE, 0x55555554 if s is not S else 0x3000055555550),
            ]
            for rule, address, field, value in cases:
                with self.subTest(s.name, rule=rule, value=value):
                    core = Core(s)
                    core.write_word(address + field * core.word_size, value)
                    self.assertEqual(self.problems(core), {(rule, address)})

    def test_a_cycle_ends_every_command(self):
        core = Core(S)
        core.write_word(S.address("Father") + 8, S.address("Son"))
        self.assertIn("no-superclass-cycle", {rule for rule, _ in self.problems(core)})
        path = self.save(core)
        self.assertEqual(ask(path, "dispatch", S.objects["son"], "rootOnly")["outcome"], "crash")
        self.assertIsNone(ask(path, "kind", S.objects["son"], "Root")["is_kind_of"])
        self.assertEqual(len(ask(path, "classes", "--tree")["classes"]), len(ask(path, "classes")["classes"]))
        self.assertIn("leads back to it", text(path, "chain", "Son"))

    def test_the_diagram_marks_the_broken_link(self):
        core = Core(S)
        core.write_word(S.address("Son", "metaclass"), S.address("Father", "metaclass"))
        lines = text(self.save(core), "chain", "Son").splitlines()
        self.assertIn("Son (meta) ╌✗", next(line for line in lines if line.startswith("Son ")))
        self.assertNotIn("✗", next(line for line in lines if line.startswith("Father")))

    def test_the_cause_comes_first_with_its_bytes(self):
        core = Core(S)
        core.write_word(S.address("Son") + 16, 0x3000055555550)
        core.write(S.address("Father") + 32, b"overflow")
        first, *_, last = ask(self.save(core), "verify")["problems"]
        self.assertEqual((first["rule"], last["rule"]), ("bits-sane", "cache-readable"))
        self.assertEqual(bytes.fromhex(first["bytes"]), core.read(S.address("Father"), 40))
        self.assertRegex(text(self.save(core), "verify"), r"> 0x\w+  bits +0x\w+  overflow")

    def bucket(self, name, selector):
        cache = S.classes[name]["cache"]
        slot = next(e["slot"] for e in cache["entries"] if e["selector"] == selector)
        return int(cache["buckets"], 16), slot

    def test_a_misplaced_cache_entry(self):
        core = Core(S)
        buckets, slot = self.bucket("Son", "work")
        core.write(buckets + 16 * 9, core.read(buckets + 16 * slot, 16))
        core.write(buckets + 16 * slot, bytes(16))
        self.assertEqual(self.problems(core), {("cache-entry-reachable", S.address("Son"))})
        self.assertFalse(ask(self.save(core), "dispatch", S.objects["son"], "work")["cache_hit"])

    def test_a_cache_that_disagrees_with_the_lists_wins_and_is_called_out(self):
        core = Core(S)
        buckets, slot = self.bucket("Son", "work")
        core.write_word(buckets + 16 * slot, int(S.imp("-[Son speak]"), 16))
        answer = ask(self.save(core), "dispatch", S.objects["son"], "work")
        self.assertEqual(
            (answer["symbol"], answer["lists_say"]["method"]), ("-[Son speak]", "-[Father work]")
        )
        self.assertIn("disagrees", text(self.save(core), "cache", "Son"))

        core.write_word(buckets + 16 * slot, 0xDEAD0000)
        self.assertEqual(ask(self.save(core), "dispatch", S.objects["son"], "work")["outcome"], "crash")

    def test_one_bad_list_costs_only_itself(self):
        core = Core(S)
        base_methods = core.word(S.address("Son", "ro") + 32) & (1 << 47) - 1
        core.write(base_methods + 4, b"\xff\xff\xff\x7f")
        answer = ask(self.save(core), "class", "Son")
        self.assertEqual([m["selector"] for m in answer["methods"]], ["greet", "play"])
        self.assertFalse(answer["complete"])
        self.assertEqual(ask(self.save(core), "dispatch", S.objects["son"], "speak")["outcome"], "unknown")

    def test_hostile_names_stay_text(self):
        core = Core(S)
        core.rename("Son", b'\x1b[2J"\n\xff\xc2\x9b')
        path, address = self.save(core), S.classes["Son"]["address"]
        for command in (["classes"], ["class", address], ["chain", address], ["dispatch", address, "new"]):
            shown = text(path, *command)
            self.assertIn(r'\x1b[2J"\n\xff\x9b', shown)
            self.assertNotIn("\x1b", shown)
        self.assertEqual(ask(path, "class", address)["name"], '\x1b[2J"\n\\xff\\x9b')

    def test_random_damage_always_gets_an_answer(self):
        commands = [
            c.split()
            for c in (
                "info",
                "classes --tree",
                "verify",
                "chain Son",
                "cache Father",
                "class Person",
                "class Son --raw",
                "dispatch $arg1 missing",
                "dispatch LibLazy work",
                "protocol Worker",
            )
        ]
        rng = random.Random(1)
        for name in (*WHOLE, "951.1-arm64e-ios-sharedcache"):
            core = Core(snapshot(name))
            whole = bytes(core.bytes)
            used = [at for at in range(4096, len(whole) - 8, 8) if any(whole[at : at + 8])]
            for _ in range(8):
                core.bytes[:] = whole
                for at, other in zip(rng.sample(used, 600), rng.sample(used, 600), strict=True):
                    core.bytes[at : at + 8] = rng.choice(
                        (b"\xff" * 8, rng.randbytes(8), whole[other : other + 8])
                    )
                path = self.save(core)
                if "error" not in ask(path, "info"):
                    self.assertTrue(all("error" in a or "notes" in a for a in ask_all(path, commands)))
