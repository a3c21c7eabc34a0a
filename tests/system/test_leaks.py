"""`leaks`, `refs` and `cycles`, against what the recorded program kept and what the runtime freed."""

import struct
import xml.etree.ElementTree as xml

from support.case import Case
from support.core import Core
from support.graphs import graph, graphs
from support.heaps import NEXT, heap_end, linked_nodes, save_with_heap
from support.product import MAIN, ask, ask_all, run, snapshot, text

G = graph("arm64-ios-graph")
S = snapshot(MAIN)


def leaked(core):
    return {leak["address"] for leak in ask(core, "leaks", "--limit", "0")["leaks"]}


def lost_knot(g):
    return next(
        o
        for o in g.truth["objects"]
        if o["class"] == "Knot" and not o["reachable"] and not o["looks_reachable"]
    )


class Leaks(Case):
    def test_every_leak_and_nothing_that_is_reachable(self):
        for g in graphs():
            objects, found = g.truth["objects"], leaked(g.core)
            lost = {o["address"] for o in objects if not o["reachable"]}
            self.assertLessEqual(found, lost, g.name)
            self.assertLessEqual(
                {o["address"] for o in objects if o["address"] in lost and not o["looks_reachable"]}, found
            )

    def test_groups_are_owned_by_the_recorded_cycles_and_come_largest_first(self):
        answer = ask(G.core, "leaks", "--limit", "0")
        members = {address for ring in G.truth["cycles"] for address in ring}
        self.assertLessEqual({leak["owner"] for leak in answer["leaks"]}, members)
        sizes = [group["bytes"] for group in answer["groups"]]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        self.assertEqual(sum(sizes), answer["bytes"])
        self.assertEqual(sum(group["count"] for group in answer["groups"]), len(answer["leaks"]))
        self.assertTrue(all(group["cycle"] for group in answer["groups"]))

    def test_any_word_keeps_an_object(self):
        knot = int(lost_knot(G)["address"], 16)
        global_slot = int(G.reference(name="globalOwner")["slot"], 16)
        for case in ("a register", "an interior pointer", "a buffer", "flags in the top byte"):
            core = Core(G)
            if case == "a register":
                core.set_registers(x19=knot)
            elif case == "a buffer":
                core.write_word(global_slot, core.allocate(struct.pack("<4Q", 1, 2, knot, 3)))
            else:
                core.write_word(global_slot, knot + 24 if case == "an interior pointer" else knot | 0x4 << 60)
            self.assertNotIn(hex(knot), leaked(self.save(core)), case)

    def test_an_object_that_nothing_holds_owns_what_it_holds(self):
        core = save_with_heap(S, self.folder / "list.core", [linked_nodes(S, [1, 2, None, 4, 3])])
        first, ring = hex(heap_end(S)), hex(heap_end(S) + 96)
        answer = ask(core, "leaks", "--limit", "0")
        owners = [leak["owner"] for leak in answer["leaks"] if int(leak["address"], 16) >= heap_end(S)]
        self.assertEqual(sorted(owners), [first] * 3 + [ring] * 2)
        self.assertIsNone(next(g for g in answer["groups"] if g["example"] == first)["cycle"])

    def test_a_capture_without_the_heap_is_refused(self):
        saved = self.folder / "saved.core"
        run("capture", saved, "-t", G.core)
        self.assertIn("capture --heap", ask(saved, "leaks")["error"])


class Refs(Case):
    def test_a_path_exists_just_where_a_root_does(self):
        for g in graphs():
            objects = [o for o in g.truth["objects"] if o["reachable"] or not o["looks_reachable"]]
            for want, got in zip(
                objects, ask_all(g.core, [["refs", o["address"]] for o in objects]), strict=True
            ):
                self.assertEqual(bool(got["path"]), want["reachable"], (g.name, want["label"]))

    def test_thread_local_variables_and_imps_are_named_roots(self):
        for g in graphs():
            local, imp = (g.reference(kind=kind) for kind in ("thread_local", "imp"))
            root = ask(g.core, "refs", local["target"])["path"][0]
            self.assertEqual((root["kind"], root["slot"]), ("thread-local", local["slot"]))
            self.assertEqual(root["name"], "threadOwner in Scenario, of thread 1")
            self.assertEqual(ask(g.core, "refs", imp["target"])["path"][0]["kind"], "imp")

    def test_a_path_through_a_buffer_is_labelled(self):
        core, knot = Core(G), int(lost_knot(G)["address"], 16)
        buffer = core.allocate(struct.pack("<4Q", 1, 2, knot + 8, 3))
        core.write_word(int(G.reference(name="globalOwner")["slot"], 16), buffer)
        answer = ask(self.save(core), "refs", hex(knot))
        self.assertEqual(
            [(s["kind"], s["target"]) for s in answer["path"]],
            [("global", hex(buffer)), ("buffer", hex(knot))],
        )
        self.assertEqual((answer["path"][1]["offset"], answer["path_is_strong"]), (8, False))

    def test_registers_are_listed(self):
        rows = ask(S.core, "refs", S.objects["son"])["references"]
        self.assertIn(("register", "x0 of thread 1"), [(r["kind"], r.get("name")) for r in rows])

    def test_the_cycle_through_an_object_is_shown(self):
        ring = ask(S.core, "refs", S.objects["cycle_b"])["cycle"]["edges"]
        self.assertEqual([e["holder"] for e in ring], [S.objects[f"cycle_{n}"] for n in "bca"])
        self.assertIsNone(ask(S.core, "refs", S.objects["son"])["cycle"])

    def test_pictures_are_well_formed_whatever_a_class_is_called(self):
        core = Core(S)
        core.rename("Node", b"<a&b>")
        for words in (["refs", S.objects["cycle_a"]], ["cycles"]):
            picture = xml.fromstring(text(self.save(core), *words, "--svg"))
            self.assertEqual([e.text for e in picture.iter() if e.tag.endswith("text")].count("<a&b>"), 3)


class Cycles(Case):
    def test_every_recorded_cycle_is_found_once(self):
        for g in graphs():
            rings = [
                {e["holder"] for e in c["edges"]} for c in ask(g.core, "cycles", "--limit", "0")["cycles"]
            ]
            homes = [
                next(n for n, group in enumerate(g.truth["cycles"]) if ring <= set(group)) for ring in rings
            ]
            self.assertEqual(sorted(homes), list(range(len(g.truth["cycles"]))))

    def test_cycles_of_one_shape_are_folded_in_text_alone(self):
        core = save_with_heap(S, self.folder / "pairs.core", [linked_nodes(S, [n ^ 1 for n in range(60)])])
        shown = text(core, "cycles")
        self.assertIn("31 retain cycles of 2 shapes", shown)
        self.assertLess(shown.index("30 × Node → Node\n"), shown.index("1 × Node → Node → Node"))
        self.assertEqual(len(ask(core, "cycles")["cycles"]), 31)

    def test_a_class_or_an_object_narrows_the_search(self):
        core = Core(S)
        tail = int(S.objects["weak_loop_tail"], 16)
        core.write_word(tail + 8 * NEXT, tail)
        commands = [["cycles", word] for word in ("Node", "Root", "Son", S.objects["cycle_c"])]
        node, root, son, one = ask_all(self.save(core), commands)
        self.assertEqual([a["count"] for a in (node, root, son, one)], [2, 2, 0, 1])
        self.assertEqual(one["cycles"][0]["edges"][0]["holder"], S.objects["cycle_c"])


class Blocks(Case):
    def captures(self, core, block):
        return {(c["value"], c["ownership"]) for c in ask(core, "object", block)["contents"]}

    def test_captures_are_those_that_each_block_reported(self):
        for g in graphs():
            blocks = g.truth["blocks"]
            for want, got in zip(
                blocks, ask_all(g.core, [["object", b["address"]] for b in blocks]), strict=True
            ):
                held = [r for r in g.truth["references"] if r["holder"] == want["address"]]
                captures = {(c["value"], c["ownership"]) for c in got["contents"]}
                self.assertLessEqual({(r["target"], r["ownership"]) for r in held}, captures, want["shape"])
                self.assertEqual(got["symbol"], want["symbol"])

    def test_a_block_is_named_by_the_function_that_it_is_in(self):
        self.assertIn("block in makeBlock", text(G.core, "cycles"))

    def test_a_cycle_through_a_block_leads_to_its_code(self):
        block = next(e for c in ask(G.core, "cycles")["cycles"] for e in c["edges"] if e["kind"] == "block")
        self.assertEqual(block["code"], ask(G.core, "object", block["holder"])["code"])
        for words in (["cycles"], ["leaks"], ["refs", block["holder"]]):
            shown = text(G.core, *words)
            self.assertIn(f"code at {block['code']}", shown)
            self.assertEqual(shown.count("Next: `image lookup -a 0x"), 1)

    def test_a_scan_gives_a_block_the_size_in_its_descriptor(self):
        core = Core(G)
        blocks = [
            int(each["address"], 16) for each in ask(G.core, "instances", "__NSMallocBlock__")["instances"]
        ]
        sizes = [-(-core.word(core.word(block + 24) + 8) // 16) * 16 for block in blocks]
        self.assertEqual(ask(G.core, "heap", "__NSMallocBlock__")["bytes"], sum(sizes))
        for case, flags, size, counted in (
            ("only a header", 0, 32, 32),
            ("less than a header", 0, 31, 16),
            ("larger than any", 0, 1 << 21, 16),
            ("a small descriptor", 1 << 22, 64, 16),
        ):
            core = Core(G)
            core.write_word(blocks[0] + 8, core.word(blocks[0] + 8) | flags)
            core.write_word(blocks[0] + 24, core.allocate(struct.pack("<2Q", 0, size)))
            got = ask(self.save(core), "heap", "__NSMallocBlock__")["bytes"]
            self.assertEqual(got, sum(sizes[1:]) + counted, case)

    def test_the_imp_that_holds_a_block_is_named(self):
        block = G.reference(kind="imp")["target"]
        got = ask(G.core, "refs", block)
        self.assertEqual([got["references"][0]["method"], got["path"][0]["method"]], ["-[Desk wobble]"] * 2)
        self.assertIn("of -[Desk wobble]", text(G.core, "refs", block))

    def test_a_descriptor_with_generic_helpers_still_owns_its_captures(self):
        block = next(b["address"] for b in G.truth["blocks"] if b["shape"] == "strong and weak")
        recorded, at = self.captures(G.core, block), int(block, 16)
        core = Core(G)
        _, size, _, _, signature, layout = struct.unpack("<6Q", core.read(core.word(at + 24), 48))
        flags = core.word(at + 8) & ~(1 << 25)
        string = core.allocate(b"\0\x30\x60\0")
        for info, kind, has_layout in (
            (0, 1, True),
            (1 << 8 | 1 << 20, 2, False),
            (string, 3, False),
            (0, 0, True),
        ):
            descriptor = core.allocate(
                struct.pack("<5Q", info, kind << 14, size, signature, layout if has_layout else 0)
            )
            core.write_word(at + 8, flags)
            core.write_word(at + 24, descriptor + 8)
            unretained = {(value, "unretained") for value, _ in recorded}
            self.assertEqual(self.captures(self.save(core), block), recorded if kind else unretained, kind)

    def test_an_imp_leads_to_its_blocks_code(self):
        for g in graphs():
            want = {s["imp"]: s["block_symbol"] for s in g.truth["swizzles"] if s["block"]}
            methods = [m for m in ask(g.core, "swizzles")["methods"] if m["imp"] in want]
            self.assertEqual({m["imp"]: m["symbol"] for m in methods}, want)
            self.assertEqual({m["image"].rsplit("/")[-1] for m in methods}, {"Scenario"})
            send = ask(g.core, "dispatch", g.objects["desk"], "wobble")
            self.assertEqual(send["symbol"], want[send["imp"]])
