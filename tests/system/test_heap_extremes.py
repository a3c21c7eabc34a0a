"""`refs`, `cycles`, `leaks` and `pools` on heaps that are empty, vast or incomplete."""

import struct

from support.case import Case
from support.core import Core
from support.graphs import graphs
from support.heaps import NEXT, heap_end, isa_of, linked_nodes, save_with_heap
from support.product import MAIN, ask, ask_all, snapshot
from support.shapes import deep
from support.zones import ZoneCore, objects, recorded

from .test_malloc import address

S = snapshot(MAIN)
M = recorded("x86_64-macos-malloc-nano-792-crash-reused-by-buffer")


class Holders(Case):
    def holder_of(self, core, block, target):
        core.write_word(block + 24, address(target))
        references = ask(self.save(core), "refs", target["address"])["references"]
        return next(r for r in references if r["slot"] == hex(block + 24))

    def test_mallocs_records_name_the_block_that_holds_a_word(self):
        target, holder = objects(M, freed=False)[0], objects(M, freed=False, **{"class": "Size1024"})[0]
        core = ZoneCore(M)
        link = self.holder_of(core, address(holder), target)
        self.assertEqual(
            [link["kind"], link["holder"], link["class"]], ["ivar", holder["address"], "Size1024"]
        )
        core.write(address(holder) + 7, b"\0")  # extra_rc, so that it is deallocating.
        self.assertIn("Size1024", self.holder_of(core, address(holder), target)["label"])
        core.write_word(address(holder), 0)
        link = self.holder_of(core, address(holder), target)
        self.assertEqual([link["kind"], link["holder"]], ["buffer", holder["address"]])

    def test_an_objects_pointer_into_itself_holds_nothing(self):
        core, tail = Core(S), int(S.objects["weak_loop_tail"], 16)
        for word, count in ((tail + 16, 0), (tail, 1)):
            core.write_word(tail + 8 * NEXT, word)
            slots = [r["slot"] for r in ask(self.save(core), "refs", tail)["references"]]
            self.assertEqual(slots.count(hex(tail + 8 * NEXT)), count)

    def test_each_step_of_a_path_or_cycle_names_a_word_that_leads_there(self):
        for g in graphs():
            core = Core(g)
            commands = [
                ["cycles", "--limit", "0"],
                *(["refs", o["address"]] for o in g.truth["objects"][::4]),
            ]
            cycles, *refs = ask_all(g.core, commands)
            steps = [e for c in cycles["cycles"] for e in c["edges"]] + [s for r in refs for s in r["path"]]
            ivars = [step for step in steps if step["kind"] == "ivar"]
            self.assertGreater(len(ivars), 10)
            for step in ivars:
                self.assertEqual(
                    hex(core.word(int(step["slot"], 16)) - step.get("offset", 0)), step["target"]
                )

    def test_any_word_of_a_buffer_keeps_an_object(self):
        core = ZoneCore(M)
        holder, (lost, *_) = (
            objects(M, freed=False, **{"class": "Size1024"})[0],
            ask(M.core, "leaks")["leaks"],
        )
        core.write_word(address(holder), 0)
        core.write_word(address(holder) + 512, address(lost))
        core.set_registers(rbx=address(holder))
        leaks = ask(self.save(core), "leaks", "--limit", "0")["leaks"]
        self.assertNotIn(lost["address"], [leak["address"] for leak in leaks])

    def test_an_instance_outside_the_heap_is_on_no_cycle(self):
        core, tail = Core(S), int(S.objects["weak_loop_tail"], 16)
        constant = int(S.truth["thread"]["sp"], 16) + 64 & -16
        core.write(constant, struct.pack("<4Q", isa_of(S, "cycle_b"), tail, 0, 0))
        core.write_word(tail + 8 * NEXT, constant)
        answer = ask(self.save(core), "refs", constant)
        self.assertIn(hex(tail), [r.get("holder") for r in answer["references"]])
        self.assertIsNone(answer["cycle"])


class Sizes(Case):
    def test_a_heap_without_objects(self):
        core = Core(S)
        for each in ask(S.core, "heap", "--limit", "0")["classes"]:
            for instance in ask(S.core, "instances", each["address"], "--exact", "--limit", "0")["instances"]:
                core.write_word(address(instance), 0)
        cycles, leaks = ask_all(self.save(core), [["cycles"], ["leaks"]])
        self.assertEqual([cycles["objects"], cycles["count"], leaks["count"]], [0, 0, 0])

    def test_a_leaked_ring_of_any_length_is_one_group(self):
        count = 150_000
        core = save_with_heap(S, self.folder / "ring.core", [linked_nodes(S, [*range(1, count), 0])])
        group = ask(core, "leaks")["groups"][0]
        self.assertEqual([group["owners"], group["count"], group["cycle"]["length"]], [1, count, count])

    def test_the_list_of_references_stops_at_its_limit_and_says_so(self):
        words = struct.pack("<Q", int(S.objects["son"], 16)) * ((1 << 20) + 2048)
        answer = ask(save_with_heap(S, self.folder / "many.core", [words]), "refs", S.objects["son"])
        self.assert_noted(answer, "stopped after")


class Gaps(Case):
    def test_a_pools_page_that_was_not_saved_is_missing_and_not_damaged(self):
        core, page = Core(S), int(ask(S.core, "pools")["entries"][0]["slot"], 16) & -4096
        core.write_word(page + 40, heap_end(S) + (1 << 20))  # child
        core.drop_segments(lambda start, _: start == address(S.truth["runtime"]["images"][0]))
        answer = ask(self.save(core), "pools", "--images", S.folder)
        self.assertEqual([answer["complete"], answer["damaged_pages"]], [False, []])
        self.assert_noted(answer, "missing")


class Swizzles(Case):
    def test_an_added_method_overrides_the_one_in_the_list_below_it(self):
        shape = deep(1)
        (selector,) = shape.selectors(1)
        earlier, first_imp = shape.method_list([selector]), shape.imp
        shape.imp += 4
        shape.set_lists(shape.cls, [shape.method_list([selector]), earlier])
        methods = ask(shape.save(self.folder / "added.core"), "swizzles", "Made0")["methods"]
        added = {m["imp"]: m.get("original_imp") for m in methods if m["kind"] == "added"}
        self.assertEqual(added, {hex(first_imp): None, hex(shape.imp): hex(first_imp)})
