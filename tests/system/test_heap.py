"""The heap and the runtime's tables, against the snapshots' recorded answers and the scenario's source."""

import random
import struct
from collections import Counter

from support.case import Case
from support.core import Core
from support.heaps import NEXT, dense_block, heap_end, isa_of, linked_nodes, save_with_heap
from support.product import MAIN, ask, ask_all, run, snapshot, snapshots, text

S = snapshot(MAIN)


def at(label, s=S):
    return int(s.objects[label], 16)


def whole_snapshots():
    """Those that have every class's name."""
    return [s for s in snapshots() if s.name != "951.1-arm64-ios-sharedcache-modified"]


def counts(answer):
    return Counter({row["name"]: row["count"] for row in answer["classes"]})


class Objects(Case):
    def test_counts_tables_and_ownership_are_the_runtimes(self):
        for s in whole_snapshots():
            objects = [o for o in s.answerable("objects") if not o["freed"]]
            answers = ask_all(s.core, [["object", o["address"]] for o in objects])
            for want, got in zip(objects, answers, strict=True):
                case = (s.name, want["label"])
                self.assertEqual(got["retain_count"], want["retain_count"], case)
                self.assertCountEqual(got["weak_referrers"], want["weak_referrers"], case)
                self.assertCountEqual(
                    [(a["key"], a["value"]) for a in got["associations"]],
                    [(a["key"], a["value"]) for a in want["associations"]],
                    case,
                )
                ivars = {i["name"]: i for i in got["ivars"]}
                for ivar in want["ivars"]:
                    if ivar.get("ownership") in ("strong", "weak", "unretained"):
                        self.assertEqual(ivars[ivar["name"]]["ownership"], ivar["ownership"], case)

    def test_structs_and_bit_fields(self):
        for s in whole_snapshots():
            ivars = {i["name"]: i for i in ask(s.core, "object", s.objects["person"])["ivars"]}
            self.assertEqual((ivars["bitA"]["value"], ivars["bitB"]["value"]), (1, 5))
            self.assertEqual(ivars["bitC"]["value_if_signed"], -300)
            corners = [[m["value"] for m in part["members"]] for part in ivars["rect"]["members"]]
            self.assertEqual(corners, [[10, 20], [300, 400]])
            self.assertEqual([m["value"] for m in ivars["numbers"]["members"]], [11, 22, 33, 44])
            self.assertEqual(ivars["cstr"]["description"], "hello, world")

    def test_without_the_tables_nothing_is_said_to_be_empty(self):
        core = Core(S)
        for name in (b"SideTablesMap", b"side_tables_map", b"AssociationsManager"):
            core.bytes = core.bytes.replace(name, name.swapcase())
        core.bytes = core.bytes.replace(b"ide_tables_map", b"xxxxxxxxxxxxxx")
        labels = ("retained_300", "weak_target_many", "association_host", "root")
        many, weak, host, plain = ask_all(self.save(core), [["object", S.objects[n]] for n in labels])
        self.assertIsNone(many["retain_count"])
        self.assertLessEqual(128, many["retain_count_at_least"])
        self.assertIsNone(weak["weak_referrers"])
        self.assertIsNone(host["associations"])
        self.assert_noted(host, "local symbols")
        self.assertEqual((plain["associations"], plain["weak_referrers"]), ([], []))

    def test_depth_visits_each_object_once(self):
        for depth, labels in (
            (1, ["cycle_b", "weak_target_many"]),
            (9, ["cycle_b", "weak_target_many", "cycle_c"]),
        ):
            answer = ask(S.core, "object", S.objects["cycle_a"], "--depth", depth)
            self.assertEqual([o["address"] for o in answer["referenced"]], [S.objects[n] for n in labels])

    def test_a_kvo_subclass_names_its_class(self):
        self.assertEqual(ask(S.core, "object", S.objects["observed"])["stands_for"], "Observed")

    def test_a_free_list_cookie_marks_a_freed_block(self):
        for xzone_or_nano in (0x9A3C5E71D2B48F06, 0x1A3C5E710000):
            core = Core(S)
            blocks = core.allocate(bytes(64))
            for block in range(blocks, blocks + 64, 16):
                core.write_word(block, block ^ xzone_or_nano)
            self.assertEqual(ask(self.save(core), "object", blocks)["kind"], "freed")


class Census(Case):
    def test_every_instance_is_counted_and_none_invented(self):
        for s in whole_snapshots():
            want, got = Counter(s.truth["heap"]), counts(ask(s.core, "heap"))
            del want["NSObject"], got["NSObject"], got[None]  # Its class is left out of the snapshots.
            # A raw isa leaves no mark on the Son that was freed, and NSObject's class_rw_t cannot be found.
            allowed = 2 if s.name.endswith("x86_64-iossim") else 0
            self.assertEqual(want - got, Counter(), s.name)
            self.assertLessEqual((got - want).total(), allowed, s.name)

    def test_a_heap_of_several_pieces(self):
        block, classes = dense_block(S, 1 << 18, seed=7)
        core = save_with_heap(S, self.folder / "dense.core", [block] * 40)
        changes = {r["name"]: r["count_change"] for r in ask(core, "heap", "--diff", S.core)["classes"]}
        self.assertEqual(changes, Counter(classes * 40))
        shrunk = ask(S.core, "heap", "--diff", core, "--sort", "count")
        self.assertEqual(shrunk["count_change"], -40 * len(classes))

    def test_filters(self):
        self.assertEqual(counts(ask(S.core, "heap", "person")), {"Person": 2})
        self.assertEqual(list(counts(ask(S.core, "heap", "--min-count", 17))), ["Node"])
        for words in (["--sort", "size"], ["--limit", "x"], ["--diff", self.folder / "absent"]):
            self.assertEqual(run("heap", *words, "-t", S.core).returncode, 2)

    def test_instances(self):
        for words, labels in (
            (["Son"], ["son", "dynamic_son"]),
            (["Son", "--exact"], ["son"]),
            (["Observed", "--exact"], ["unobserved", "observed"]),
        ):
            found = {i["address"] for i in ask(S.core, "instances", *words)["instances"]}
            self.assertEqual(found, {S.objects[label] for label in labels})


class Graph(Case):
    def cycles(self, core, *words):
        return [{e["holder"] for e in c["edges"]} for c in ask(core, "cycles", *words)["cycles"]]

    def test_the_one_cycle_and_none_through_a_weak_reference(self):
        for s in snapshots():
            self.assertEqual(self.cycles(s.core), [{s.objects[f"cycle_{n}"] for n in "abc"}], s.name)

    def test_a_cycle_through_an_association(self):
        core = Core(S)
        core.write_word(at("association_value") + 8 * NEXT, at("association_host"))
        names = [sorted(e["name"] for e in c["edges"]) for c in ask(self.save(core), "cycles")["cycles"]]
        self.assertIn(["association keyOne", "next"], names)

    def test_a_long_chain(self):
        count = 300_000
        core = save_with_heap(S, self.folder / "ring.core", [linked_nodes(S, [*range(1, count), 0])])
        self.assertEqual([c["length"] for c in ask(core, "cycles")["cycles"]], [3, count])

    def test_each_kind_of_referrer(self):
        for s in whole_snapshots():
            expected = [
                ("son", ("global", "globalStrong in Scenario", "unknown")),
                ("father", ("ivar", "unowned", "unretained")),
                ("father", ("ivar", "_delegate", "weak")),
                ("weak_target_many", ("global", "globalWeak+8 in Scenario", "weak")),
                ("autoreleased", ("pool", "thread 1", "strong")),
            ]
            if not s.name.startswith("680"):
                expected.append(("association_value", ("association", "association keyOne", "strong")))
            answers = ask_all(s.core, [["refs", s.objects[label]] for label, _ in expected])
            for (_, link), got in zip(expected, answers, strict=True):
                links = [(r["kind"], r.get("name"), r["ownership"]) for r in got["references"]]
                self.assertIn(link, links, s.name)

    def test_the_path_from_a_root_is_strong(self):
        core = Core(S)
        core.write_word(at("autoreleased") + 8 * NEXT, at("cycle_a"))
        path = ask(self.save(core), "refs", S.objects["cycle_c"])["path"]
        self.assertEqual([step["kind"] for step in path], ["pool", "ivar", "ivar", "ivar"])
        labels = ["autoreleased", "cycle_a", "cycle_b", "cycle_c"]
        self.assertEqual([step["target"] for step in path], [S.objects[n] for n in labels])
        weakly_held = ask(S.core, "refs", S.objects["weak_target_many"])["path"]
        self.assertEqual([step for step in weakly_held if step["kind"] != "stack"], [])


class Containers(Case):
    """No snapshot has Foundation or blocks, so a class is renamed and its instances are laid out by hand."""

    def setUp(self):
        super().setUp()
        self.core = Core(S)

    def make(self, name, body):
        self.core.rename("Leaf", name)
        return self.core.allocate(struct.pack("<Q", isa_of(S, "leaf")) + body)

    def test_values(self):
        wide = "né😀".encode("utf-16-le")
        for name, body, description in (
            (b"__NSCFString", struct.pack("<Q", 0x78C) + b"\x05hello\0", '"hello"'),
            (b"__NSCFString", struct.pack("<QQ", 0x790, 4) + wide, '"né😀"'),
            (b"__NSCFConstantString", struct.pack("<3Q", 0x7C8, self.core.allocate(b"abc\0"), 3), '"abc"'),
            (b"__NSCFNumber", struct.pack("<Qd", 0x1685, 2.5), "(double) 2.5"),
            (b"__NSDate", struct.pack("<d", 86400), "2001-01-02 00:00:00 UTC"),
        ):
            address = self.make(name, body)
            self.assertEqual(ask(self.save(self.core), "object", address)["description"], description)

    def test_each_container_holds_and_closes_a_cycle(self):
        node, key = at("weak_loop_tail"), at("root")
        ring = self.core.allocate(struct.pack("<4Q", node, 0, 0, key))
        table = self.core.allocate(struct.pack("<6Q", 0, key, 0, 0, node, 0))
        descriptor = self.core.allocate(struct.pack("<6Q", 0, 48, 0, 0, 0, 0x200))
        boxed = self.core.allocate(struct.pack("<6Q", 0, 48, 0, 0, 0, 0x110))
        box = self.core.allocate(struct.pack("<QQII3Q", 0, 0, 0x33000004, 48, 0, 0, node))
        self.core.write_word(box + 8, box)
        code = int(S.imp("-[Leaf work]"), 16)
        for name, body, edge in (
            (b"__NSArrayI", struct.pack("<3Q", 2, key, node), "[1]"),
            (b"__NSArrayM", struct.pack("<QQ4I", 0, ring, 3, 4, 9, 2), "[1]"),
            (b"__NSDictionaryI", struct.pack("<7Q", 1 << 58 | 1, 0, 0, key, node, 0, 0), "value 0"),
            (b"__NSDictionaryM", struct.pack("<QII", table, 9, 1 << 26 | 1), "value 0"),
            (
                b"__NSMallocBlock__",
                struct.pack("<5Q", 0xC3000002, code, descriptor, key, node),
                "capture at +40",
            ),
            (
                b"__NSMallocBlock__",
                struct.pack("<5Q", 0xC3000002, code, boxed, key, box),
                "__block variable at +40",
            ),
        ):
            address = self.make(name, body)
            self.core.write_word(node + 8 * NEXT, address)
            shown, cycles, refs = ask_all(
                self.save(self.core), [["object", hex(address)], ["cycles"], ["refs", hex(node)]]
            )
            self.assertEqual([item["value"] for item in shown["contents"]], [hex(key), hex(node)], name)
            self.assertIn({"next", edge}, [{e["name"] for e in c["edges"]} for c in cycles["cycles"]])
            self.assertIn(
                (hex(address), edge), [(r.get("holder"), r.get("name")) for r in refs["references"]]
            )
        self.assertEqual((shown["symbol"], shown["retain_count"]), ("-[Leaf work]", 1))

    def test_a_layout_that_does_not_fit_is_not_shown(self):
        address = self.make(b"__NSArrayI", struct.pack("<Q", 1 << 60))
        answer = ask(self.save(self.core), "object", address)
        self.assertIsNone(answer["contents"])
        self.assert_noted(answer, "not laid out as expected")


class Pools(Case):
    def test_entries_are_the_scenarios(self):
        for s in whole_snapshots():
            entries = ask(s.core, "pools")["entries"]
            want = [
                e["object"] for e in s.truth["autorelease_pool"] if "object" in e and e.get("on_page", True)
            ]
            got = [e["object"] for e in entries if e["verdict"] == "live" for _ in range(e["count"])]
            self.assertEqual(got, want, s.name)

    def test_an_over_release_is_marked(self):
        slot = next(int(e["slot"], 16) for e in ask(S.core, "pools")["entries"] if e["verdict"] == "live")
        cases = [
            (at(f"freed_{style}"), "dead") for style in ("scribbled", "zeroed", "free_list", "isa_intact")
        ]
        for word, verdict in [
            *cases,
            (at("app_view") | 2 << 48, "over-released"),
            (at("app_view") | 1 << 48, "live"),
        ]:
            core = Core(S)
            core.write_word(slot, word)
            path = self.save(core)
            self.assertEqual(ask(path, "pools")["entries"][1]["verdict"], verdict, hex(word))
            self.assertEqual(text(path, "pools").startswith("Over-release"), verdict != "live")


class Swizzles(Case):
    def of_kind(self, answer, *kinds):
        return {m["method"]: m for m in answer["methods"] if m["kind"] in kinds}

    def test_each_replacement_and_no_other(self):
        for s in whole_snapshots():
            answer = ask(s.core, "swizzles")
            classes = ("Swizzled", "LibSwizzled")
            replaced = {f"-[{c} third]" for c in classes} | (
                {"-[Patched first]"} if "cache" in s.name else set()
            )
            exchanged = {f"-[{c} {name}]" for c in classes for name in ("first", "second")}
            self.assertEqual(set(self.of_kind(answer, "replaced")), replaced, s.name)
            self.assertEqual(set(self.of_kind(answer, "exchanged")), exchanged, s.name)
            for name, method in self.of_kind(answer, "replaced", "exchanged").items():
                self.assertEqual(method["original_symbol"], name, s.name)
            self.assertEqual([o["address"] for o in answer["objects"]], [s.objects["observed"]], s.name)

    def test_added_and_shadowed_methods(self):
        for s in whole_snapshots():
            answer = ask(s.core, "swizzles")
            recorded = [
                (c["name"], key == "class_methods", m)
                for c in s.answerable("classes")
                for key in ("methods", "class_methods")
                for m in c.get(key, [])
            ]
            functions = {
                (name, meta, m["selector"])
                for name, meta, m in recorded
                if m["imp_symbol"].endswith("Imp") and m["selector"] not in ("first", "third")
            }
            added = {
                (m["class"], m["meta"], m["selector"]) for m in answer["methods"] if m["kind"] == "added"
            }
            self.assertEqual(added, functions, s.name)
            repeats = Counter((name, meta, m["selector"]) for name, meta, m in recorded)
            shadowed = {
                (m["class"], m["meta"], m["selector"]) for m in answer["methods"] if m["kind"] == "shadowed"
            }
            self.assertLessEqual(shadowed, {key for key, count in repeats.items() if count > 1}, s.name)
            self.assertIn(("Father", False, "walk"), shadowed)

    def test_symbols_stand_in_for_a_missing_file(self):
        alone = ask(self.save(Core(S)), "swizzles", "LibSwizzled")["methods"]
        self.assertEqual({m["basis"] for m in alone}, {"its symbol"})
        beside = ask(S.core, "swizzles", "LibSwizzled")["methods"]
        self.assertEqual([m["original_imp"] for m in alone], [m["original_imp"] for m in beside])


class Damage(Case):
    def test_a_core_without_its_heap_is_refused(self):
        core = Core(S)
        core.drop_segments(lambda start, _: start == int(S.truth["runtime"]["heap"]["address"], 16))
        for answer in ask_all(self.save(core), [["heap"], ["instances", "Son"], ["cycles"], ["pools"]]):
            self.assertIn("no heap", answer["error"])

    def test_a_scrambled_heap_still_gets_answers(self):
        start = int(S.truth["runtime"]["heap"]["address"], 16)
        commands = [["heap"], ["cycles"], ["pools"], ["swizzles"], ["refs", S.objects["father"]]]
        commands += [["object", o["address"], "--depth", "2"] for o in S.truth["objects"][::8]]
        for seed in range(12):
            rng, core = random.Random(seed), Core(S)
            for _ in range(1500):
                word = rng.choice([rng.getrandbits(64), rng.randrange(start, heap_end(S), 16), 2**64 - 1, 7])
                core.write_word(rng.randrange(start, heap_end(S), 8), word)
            for answer in ask_all(self.save(core), commands):
                self.assertIn("notes", answer, seed)
