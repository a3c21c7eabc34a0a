"""Cycles, huge counts and extreme shapes get an answer, under a cap on memory and time."""

import json
import os
import resource
import struct
import subprocess
import sys
from collections import Counter

from support import shapes
from support.case import Case
from support.core import Core, segments
from support.product import BUILD, CLI, MAIN, ask, snapshot

S = snapshot(MAIN)
POINTER = (1 << 47) - 1
MEGABYTES, CPU_SECONDS = 1024, 30
WHOLE_TARGET = ("verify", "classes --tree", "dump", "heap", "instances Root", "cycles", "pools", "swizzles")


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    # ASan reserves terabytes, and has a limit of its own. Darwin refuses one below what is mapped.
    if BUILD.name != "sanitizers" and sys.platform != "darwin":
        resource.setrlimit(resource.RLIMIT_DATA, (MEGABYTES << 20, MEGABYTES << 20))


def capped(*words, stdin=b""):
    env = {**os.environ, "ASAN_OPTIONS": f"hard_rss_limit_mb={MEGABYTES}"}
    done = subprocess.run([CLI, *words, "--json"], input=stdin, capture_output=True, preexec_fn=cap, env=env)
    assert done.returncode in (0, 1, 2), (words, done.returncode, done.stderr)
    return json.loads(done.stdout)


class Survival(Case):
    def survives(self, path, *commands):
        answers = {each: capped(*each.split(), "-t", path) for each in (*WHOLE_TARGET, *commands)}
        self.assertEqual([(each, got["error"]) for each, got in answers.items() if "error" in got], [])
        return answers

    def test_extreme_shapes(self):
        for make, size in (
            (shapes.deep, 10_000),
            (shapes.wide, 10_000),
            (shapes.categories, 10_000),
            (shapes.big_cache, 65_536),
        ):
            with self.subTest(make.__name__):
                shape = make(size)
                path = shape.save(self.folder / "shape.core")
                self.assertEqual(self.survives(path, f"chain {shape.cls}")["verify"]["problems"], [])
                answer = capped("dispatch", f"-[{shape.cls:#x} {shape.selector}]", "-t", path)
                self.assertEqual((answer["imp"], answer["cache_hit"]), (hex(shape.imp), size == 65_536))

    def test_inheritance_past_its_limit(self):
        shape = shapes.inhabited(300)
        commands = (f"object {shape.last:#x}", f"capture {self.folder}/small.core")
        answers = self.survives(shape.save(self.folder / "shape.core"), *commands)
        self.assertEqual(len(answers[commands[0]]["ivars"]), 128)
        for command in (commands[0], "swizzles"):
            self.assert_noted(answers[command], "limit on the depth of inheritance")

    def test_an_added_method_hides_the_nearest_of_its_name(self):
        shape = shapes.deep(3)
        selectors, imps = shape.selectors(100), []
        for cls in shape.made:
            shape.imp += 4
            imps.append(hex(shape.imp))
            shape.set_lists(cls, [shape.method_list(selectors)])
        found = capped("swizzles", "Made*", "-t", shape.save(self.folder / "shape.core"))["methods"]
        hidden = Counter((each["class"], each.get("original_imp")) for each in found)
        self.assertEqual(hidden, {("Made0", None): 100, ("Made1", imps[0]): 100, ("Made2", imps[1]): 100})

    def test_lists_that_are_all_the_same_one(self):
        shape = shapes.deep(1)
        shape.set_lists(shape.cls, [shape.method_list(shape.selectors(20_000))] * 20_000)
        answer = capped("dispatch", "-[Made0 work]", "-t", shape.save(self.folder / "shape.core"))
        self.assertEqual(answer["outcome"], "unknown")
        self.assertIn("impossibly many members", answer["reason"])

    def test_collections_that_overlap(self):
        shape = shapes.deep(1)
        shape.write_word(shape.ro(shape.cls) + 24, shape.allocate(b"__NSDictionaryM\0"))
        buckets, capacity_index = shape.allocate(bytes(16 * 81919)), 21
        itself = shape.instance(shape.cls, 0, (1 << 26 | 1) << 32, 0)
        shape.write_word(itself + 8, shape.words(itself, 0, 0, itself, 0, 0))
        for _ in range(50_000):
            shape.instance(shape.cls, buckets, (capacity_index << 26 | 1) << 32, 0)
        answer = capped("cycles", "-t", shape.save(self.folder / "shape.core"))
        self.assert_noted(answer, "limit on slots")
        self.assertEqual(len(answer["cycles"]), 2)
        self.assertIn(f"'holder': '{itself:#x}'", str(answer["cycles"]))

    def test_a_stray_bit_in_a_class_list_takes_no_instances(self):
        core, node = Core(S), struct.pack("<Q", S.address("Node"))
        header = next(
            int(i["address"], 16) for i in S.truth["runtime"]["images"] if i["path"].endswith("/Scenario")
        )
        commands = core.read(header, 4096)
        start, size = struct.unpack_from("<2Q", commands, commands.index(b"__objc_classlist") + 32)
        start += header - (1 << 32)
        core.write_word(start + core.read(start, size).index(node), S.address("Node") | 1)
        self.assertEqual(ask(self.save(core), "heap")["classes"], ask(S.core, "heap")["classes"])

    def test_a_capture_of_sizes_that_span_the_address_space(self):
        shape, previous = shapes.deep(1), 0
        header = int(shape.snapshot.truth["runtime"]["libobjc"]["address"], 16)
        data = next(at for at, *_, protection in segments(shape.core.read(header, 4096)) if protection & 2)
        shape.write_word(header + data + 32, 1 << 46)
        shape.write_word(shape.ro(shape.cls) + 8, 0xFFFFFFF0)
        for _ in range(3000):
            previous = shape.instance(shape.cls, previous)
        shape.core.set_registers(rax=previous)
        capped("capture", self.folder / "small.core", "-t", shape.save(self.folder / "shape.core"))
        self.assertEqual(ask(self.folder / "small.core", "object", hex(previous))["class"], "Made0")

    def test_many_segments_and_overlapping_ones(self):
        for stride in (0x8000, 0x10, 0):
            shape = shapes.Segments(100_000, stride)
            answer = capped("dispatch", "$arg1", "speak", "-t", shape.save(self.folder / "shape.core"))
            self.assertEqual(answer["imp"], shape.snapshot.imp("-[Son speak]"))

    def test_cycles_in_the_subclass_tree(self):
        for link, to in ((shapes.FIRST_SUBCLASS, "Root"), (shapes.NEXT_SIBLING, "Son")):
            core = Core(S)
            core.write_word(S.address("Son", "rw") + link, S.address(to))
            names = [cls["name"] for cls in self.survives(self.save(core))["classes --tree"]["classes"]]
            self.assertEqual(names.count("Son"), 1)

    def test_a_cycle_of_superclasses(self):
        core = Core(S)
        core.write_word(S.address("Father") + 8, S.address("Son"))
        answers = self.survives(self.save(core), "object $arg1 --depth 9", "refs $arg1", "instances Father")
        self.assertIn(S.objects["son"], str(answers["instances Father"]))
        self.assertNotIn(S.objects["son"], str(answers["instances Root"]))

    def test_a_cycle_of_fallback_classes(self):
        s = snapshot("951.1-arm64e-ios-sharedcache")
        buckets = int(s.classes["Deep3"]["cache"]["buckets"], 16)
        self.assertEqual(int(s.classes["Deep7"]["cache"]["fallback_class"], 16), s.address("Deep3"))
        without_nsobject = ask(s.core, "verify")["problems"]  # The fixture has no copy of Apple's classes.
        for fallback in ("Deep3", "Deep7"):
            core = Core(s)
            core.write(buckets - 16, struct.pack("<q", s.address(fallback) - s.address("Deep3")))
            answers = self.survives(self.save(core), "cache Deep3", "dispatch -[Deep7 missingOne]")
            self.assertEqual(answers["dispatch -[Deep7 missingOne]"]["outcome"], "unknown")
            added = [each for each in answers["verify"]["problems"] if each not in without_nsobject]
            self.assertEqual([(each["name"], each["rule"]) for each in added], [("Deep3", "cache-fallback")])

    def test_a_protocol_that_inherits_from_itself(self):
        core = Core(S)
        employee = next(int(p["address"], 16) for p in S.truth["protocols"] if p["name"] == "Employee")
        core.write_word((core.word(employee + 16) & POINTER) + 8, employee)
        answers = self.survives(self.save(core), "protocol Employee", "protocol Worker", "class Person")
        self.assertIn("Employee", str(answers["protocol Employee"]["inherits"]))

    def test_a_pool_page_that_is_its_own_parent_and_child(self):
        core, debug = Core(S), S.truth["runtime"]["debug"]
        entries = ask(S.core, "pools")["entries"]
        page = int(entries[0]["slot"], 16) & ~0xFFF
        for link in ("parent", "child"):
            core.write_word(page + int(debug[f"objc_debug_autoreleasepoolpage_{link}_offset"], 16), page)
        self.assertEqual(self.survives(self.save(core))["pools"]["entries"], entries)

    def test_past_each_limit(self):
        def past(damage):
            shape = shapes.categories(2)
            extension = shape.core.word(shape.snapshot.address(shapes.PARENT, "rw") + 8) - 1
            array = shape.word(extension + 8) - 1
            damage(shape, array, shape.word(array + 8))
            return self.survives(shape.save(self.folder / "shape.core"), f"class {shapes.PARENT}")

        for name, damage in {
            "lists": lambda s, array, _: s.write_word(array, 0xFFFFFFFF),
            "methods": lambda s, _, first: s.write_word(first, 0xFFFFFFFF << 32 | 27),
            "name": lambda s, _, first: s.write_word(first + 8, s.allocate(b"x" * (1 << 20))),
        }.items():
            with self.subTest(name):
                answer = past(damage)[f"class {shapes.PARENT}"]
                self.assertTrue(answer["notes"] or None in [m["selector"] for m in answer["methods"]])
                self.assertLess(len(str(answer)), 1 << 16)

        nested = b"v16@0:8" + b"{a=" * 9000 + b"}" * 9000 + b"\0"
        answers = past(lambda s, _, first: s.write_word(first + 16, s.allocate(nested)))
        self.assertEqual(len(answers[f"class {shapes.PARENT}"]["methods"]), 8)
        self.assertIn("16 MB", capped("crash", stdin=b"{" * (17 << 20))["error"])
        self.assertIn("error", capped("crash", stdin=b'{"a":' * (1 << 20)))
        self.assertIn("error", capped("batch", "-t", S.core, stdin=b"x" * (2 << 20)))


class MidChange(Case):
    """The states that objc4 passes through, in the order of its own stores."""

    def test_a_class_that_is_being_realized(self):
        core = Core(S)
        for part, is_meta in (("address", 0), ("metaclass", 1)):
            bits = S.address("LibLazy", part) + 32
            rw = struct.pack("<4Q", 0x80080000 | is_meta, core.word(bits), 0, 0)
            core.write_word(bits, core.allocate(rw) | core.word(S.address("Son") + 32) & 1 << 63)
            self.assertEqual(ask(self.save(core), "verify")["problems"], [], part)

    def test_a_cache_that_is_growing(self):
        s = snapshot(shapes.BASE)
        core, son, cache = Core(s), s.address("Son"), s.classes["Son"]["cache"]
        capacity = 2 * cache["capacity"]
        buckets = core.allocate(bytes(16 * (capacity - 1)) + struct.pack("<2Q", 1, 0))
        core.write_word(buckets + 16 * capacity - 8, buckets)
        for offset, data in (
            (16, struct.pack("<Q", buckets)),
            (24, struct.pack("<I", capacity - 1)),
            (28, struct.pack("<H", 0)),
            (28, struct.pack("<H", 1)),
        ):
            core.write(son + offset, data)
            self.assertEqual(ask(self.save(core), "verify")["problems"], [], (offset, data))
