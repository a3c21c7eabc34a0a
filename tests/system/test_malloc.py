"""Blocks, freed objects and exact counts, against the answers of Apple's own allocators."""

import random
from collections import Counter

from support.case import Case
from support.product import MAIN, ask, ask_all, run, snapshot, text
from support.zones import GROWERS, NANO, XZONE, ZoneCore, every_recorded, objects, recorded, zone_of

X, N = recorded(XZONE), recorded(NANO)


def address(record):
    return int(record["address"], 16)


def counts(answer):
    return Counter({row["name"]: row["count"] for row in answer["classes"]})


def heaps():
    return [s for s in every_recorded() if "crash" not in s.truth]


class RecordedAnswers(Case):
    def test_every_probe(self):
        for s in every_recorded():
            probes, zones = s.malloc["probes"], {b["address"]: b["zone"] for b in s.malloc["blocks"]}
            for want, got in zip(
                probes, ask_all(s.core, [["object", p["address"]] for p in probes]), strict=True
            ):
                if got["kind"] == "tagged":
                    continue
                block = got["allocation"]
                self.assertEqual(block["state"], want["state"], (s.name, want))
                if want["state"] == "in-use":
                    expected = (want["start"], want["size"], zones[want["start"]])
                    self.assertEqual((block["start"], block["size"], block["zone"]), expected, s.name)

    def test_every_count_is_exact(self):
        for s in every_recorded():
            got, blocks = ask(s.core, "heap"), s.malloc["blocks"]
            expected = ("allocator", len(blocks), sum(b["size"] for b in blocks), [], 0)
            keys = ("basis", "blocks", "block_bytes", "damage", "scanned_bytes")
            self.assertEqual(tuple(got[key] for key in keys), expected, s.name)

    def test_instances_are_the_live_objects_with_their_real_sizes(self):
        for s in heaps():
            got = ask(s.core, "instances", "Root", "--limit", 0)
            listed, live = {i["address"] for i in got["instances"]}, objects(s, freed=False)
            # A large enough buffer that starts with a copy of an isa cannot be told from an instance.
            twins = {d["address"] for d in s.malloc["decoys"] if d["kind"] == "start-of-buffer"}
            twins |= {o["address"] for o in objects(s, reused_by="buffer")}
            self.assertEqual(
                (listed - twins, got["basis"]), ({o["address"] for o in live}, "allocator"), s.name
            )
            sizes = {b["address"]: b["size"] for b in s.malloc["blocks"]}
            self.assertEqual(ask(s.core, "heap")["bytes"], sum(sizes[each] for each in listed), s.name)

    def test_a_freed_object_is_freed_whatever_its_first_word(self):
        for s in heaps():
            freed = objects(s, freed=True, state="free")
            for want, got in zip(
                freed, ask_all(s.core, [["object", o["address"]] for o in freed]), strict=True
            ):
                self.assertEqual((got["kind"], got["class"]), ("freed", None), (s.name, want))
                if want["freed_style"] == "isa_intact":
                    self.assertEqual(got["former_class"], want["class_before_free"], (s.name, want))

    def test_a_copy_of_an_isa_is_no_instance(self):
        kinds = ("inside-buffer", "inside-object", "start-of-smaller-buffer", "inside-freed-buffer")
        for s in heaps():
            decoys = [d for d in s.malloc["decoys"] if d["kind"] in kinds and d["intact"]]
            answers = ask_all(s.core, [["object", d["address"]] for d in decoys])
            self.assertEqual({a["kind"] for a in answers} - {"unknown"}, {"invalid", "freed"}, s.name)

    def test_dispatch_warns_of_a_freed_receiver_that_keeps_its_isa(self):
        freed = objects(X, freed_style="isa_intact", freed_by="object_dispose")[0]
        answer = ask(X.core, "dispatch", freed["address"], "speak")
        self.assertEqual(answer["outcome"], "method")
        for each in (answer, ask(X.core, "chain", freed["address"])):
            self.assert_noted(each, "its block is free")

    def test_a_word_in_a_free_block_is_no_reference(self):
        target, stale = objects(X, freed=False)[0], objects(X, freed_style="isa_intact")[0]
        core = ZoneCore(X)
        core.write_word(address(stale) + 24, address(target))
        slots = [r["slot"] for r in ask(self.save(core), "refs", target["address"])["references"]]
        self.assertNotIn(hex(address(stale) + 24), slots)

    def test_object_and_instances_agree_on_the_raw_isa_of_a_class_that_swift_counts(self):
        stable_swift, uses_swift_counts, fresh = 2, 2, 3
        instance = address(objects(X, **{"class": "Size1024"})[0])
        core, cls = ZoneCore(X), int(ask(X.core, "object", instance)["class_address"], 16)
        core.put(instance, "2Q", cls, fresh)
        self.assertEqual(ask(self.save(core), "object", instance)["kind"], "unknown")
        core.put(cls + 32, "QI", core.word(cls + 32) | stable_swift, uses_swift_counts)
        shown, listed = ask_all(self.save(core), [["object", hex(instance)], ["instances", hex(cls)]])
        self.assertEqual(shown["kind"], "instance")
        self.assertIn(instance, map(address, listed["instances"]))

    def test_doctor_names_the_allocators(self):
        for core, value, standing in (
            (X.core, "xzone", "confirmed"),
            (N.core, "nano, magazine", "confirmed"),
            (snapshot(MAIN).core, "not read", "assumed"),
        ):
            row = next(line for line in text(core, "doctor").splitlines() if line.split()[:1] == ["malloc"])
            self.assertRegex(row, f"{value} +{standing}")


class Crashes(Case):
    def crash(self, ending):
        s = next(s for s in every_recorded() if s.name.endswith(ending))
        return ask(s.core, "crash"), text(s.core, "crash")

    def test_a_free_block_is_certain(self):
        for ending in ("freed-small", "freed-guarded", "freed-quarantined"):
            answer, _ = self.crash(ending)
            self.assertEqual((answer["cause"], answer["confidence"]), ("freed-object", "certain"), ending)

    def test_pages_that_went_back_to_the_kernel_leave_it_open(self):
        self.assertEqual(self.crash("freed-large")[0]["confidence"], "possible")

    def test_reuse_is_named(self):
        for ending, cause, phrase in (
            ("by-buffer", "freed-object", "had been reused"),
            ("by-object", "unrecognized-selector", "fits Size64"),
        ):
            answer, shown = self.crash(ending)
            self.assertEqual(answer["cause"], cause)
            self.assertIn(phrase, shown)


class Pools(Case):
    def test_only_a_page_in_use_counts_and_a_freed_entry_is_dead(self):
        freed, core = objects(N, freed_style="isa_intact", freed_by="object_dispose"), ZoneCore(N)
        live = next(b for b in N.malloc["blocks"] if 4096 <= b["size"] <= 32768 and address(b) % 4096 == 0)
        for page in (address(live), next(address(o) for o in freed[1:] if address(o) % 4096 == 0)):
            core.write(page, b"\xa1\xa1\xa1\xa1AUTORELEASE!")
            core.put(page + 16, "6Q", page + 64, 0x1234000, 0, 0, 0, address(freed[0]))
        entries = [e for e in ask(self.save(core), "pools")["entries"] if e["object"] == freed[0]["address"]]
        self.assertEqual([(e["slot"], e["verdict"]) for e in entries], [(hex(address(live) + 56), "dead")])


class Damage(Case):
    def assert_estimate(self, s, core, phrase, least=0.9):
        """Nothing is missed, the cause is named, and at least this share of the blocks is still known."""
        answer = ask(self.save(core), "heap")
        self.assertEqual((answer["basis"], answer["blocks"]), ("scan", None))
        # In a scan, a stale isa can hide a raw one that lies within its class's size.
        missed = Counter(s.truth["heap"]) - counts(answer)
        self.assertEqual([name for name in missed if not name.startswith("Raw")], [])
        self.assertGreaterEqual(answer.get("blocks_at_least", 0), least * len(s.malloc["blocks"]))
        self.assert_noted(answer, "estimate")
        self.assert_noted(answer, phrase)
        return answer

    def test_a_broken_free_list_costs_its_chunk(self):
        for s, place, link_to in (
            (X, "free-list", lambda block, _: block % 16384 // 16),
            (N, "nano-free-list", lambda block, size: block % 16384 // size + 1),
        ):
            victim = objects(s, place=place)[0]
            size = ask(s.core, "object", victim["address"])["allocation"]["size"]
            for link, phrase in ((link_to(address(victim), size), "cycle"), (0x7F1, "leads to no block")):
                core = ZoneCore(s)
                core.write_word(address(victim) + 8, link)
                answer = self.assert_estimate(s, core, phrase)
                self.assertEqual([each["address"] for each in answer["damage"]], [victim["address"]])
                block = ask(self.save(core), "object", victim["address"])["allocation"]
                self.assertEqual(block["state"], "unknown")
                self.assertIn(phrase, block["reason"])

    def test_a_write_after_free_is_named_and_costs_nothing(self):
        for s, place in ((X, "free-list"), (N, "nano-free-list")):
            victim, core = objects(s, place=place)[0], ZoneCore(s)
            core.write_word(address(victim), int(objects(s, freed=False)[0]["isa_word"], 16))
            heap, itself = ask_all(self.save(core), [["heap"], ["object", victim["address"]]])
            self.assertEqual((heap["basis"], itself["kind"]), ("allocator", "freed"))
            self.assertEqual([each["address"] for each in heap["damage"]], [victim["address"]])

    def segment_record(self, core, block):
        return (core.u32(core.word(zone_of(X, "xzone") + 488) + 4 * (block >> 22)) & 0x7FFFFFFF) << 14

    def test_xzone_records_that_do_not_add_up(self):
        block = address(objects(X, place="free-list")[0])
        record = self.segment_record(ZoneCore(X), block)
        chunk = record + 2104 + 48 * (block % (4 << 20) // 16384)
        for field, layout, value, phrase, least in (
            (chunk, "I", 0x7FF << 11 | 0x400, "impossible count", 0.9),
            (chunk + 33, "B", 255, "no size of block", 0.9),
            (record + 8, "I", 999, "does not add up", 0.3),
            (record + 40, "Q", 1 << 32, "is not of the memory", 0.3),
            (ZoneCore(X).word(zone_of(X, "xzone") + 416) + 24, "Q", 1, "early arena", 0.7),
        ):
            core = ZoneCore(X)
            core.put(field, layout, value)
            self.assert_estimate(X, core, phrase, least)

    def test_magazine_records_that_do_not_add_up(self):
        rack = zone_of(N, "magazine") + 16512
        tiny = address(objects(N, place="tiny-last-free")[0]) & -(1 << 20)
        small = address(objects(N, place="small-last-free")[0]) & -(8 << 20)
        magazine = ZoneCore(N).word(rack + 624) + 2560 * ZoneCore(N).u32(tiny + 24)
        for field, value, phrase in (
            (tiny + 16, 16, "does not add up"),
            (tiny + 24, 500, "no magazine"),
            (small + 16, 512, "does not add up"),
            (magazine, 0x103, "locked"),
            (rack + 8, 77, "does not bear out"),
            (rack + 3 * 768 + 4, 99, "large blocks"),
        ):
            core = ZoneCore(N)
            core.put(field, "I", value)
            self.assert_estimate(N, core, phrase, 0.7)

    def test_a_quarantine_with_a_cycle_vouches_for_nothing(self):
        s = next(s for s in every_recorded() if "quarantine" in s.name)
        core = ZoneCore(s)
        first = core.word(zone_of(s, "quarantine") + 16648)
        core.write_word(first, first)
        block = ask(self.save(core), "object", s.truth["crash"]["receiver"])["allocation"]
        self.assertEqual(block["state"], "unknown")

    def test_another_layout_of_xzone_is_scanned_and_not_called_damaged(self):
        zone = zone_of(X, "xzone")
        core = ZoneCore(X)
        core.write_word(zone + 216, zone + 592)
        self.assert_estimate(X, core, "no kind that we know", 0)
        core = ZoneCore(X)
        for record in {self.segment_record(core, address(b)) for b in X.malloc["blocks"]} - {0}:
            core.write(record + 8, core.read(record, 16376))
        self.assertEqual(self.assert_estimate(X, core, "not laid out as we know", 0)["damage"], [])

    def test_a_foreign_zone_costs_only_what_no_other_holds(self):
        core, freed = ZoneCore(N), objects(N, freed_style="isa_intact")[0]
        core.put(address(N.malloc["zones"][2]) + 16516, "I", 0)
        self.assert_estimate(N, core, "no kind that we know")
        itself, elsewhere = ask_all(
            self.save(core), [["object", freed["address"]], ["object", "0x50000000000"]]
        )
        self.assertEqual((itself["kind"], elsewhere["allocation"]["state"]), ("freed", "unknown"))

    def test_a_thread_inside_malloc(self):
        for register in ("pc", "lr"):
            core = ZoneCore(X)
            core.set_registers(**{register: address(X.malloc["image"]) + 0x2000})
            self.assert_estimate(X, core, "inside malloc", 1)

    def test_a_truncated_core_is_an_estimate(self):
        path = self.folder / "short.core"
        path.write_bytes(X.core.read_bytes()[:-200_000])
        self.assertEqual(ask(path, "heap")["basis"], "scan")

    def test_scrambled_records_still_get_answers(self):
        for seed, s in enumerate([X, N] * 4):
            rng, core = random.Random(seed), ZoneCore(s)
            spots = [
                address(z) + offset for z in s.malloc["zones"] for offset in (200, 480, 16512, 18800, 28680)
            ]
            spots += [address(b) & -(1 << 20) for b in s.malloc["blocks"][::50]]
            for spot in rng.choices(spots, k=12):
                if core.segment_at(at := spot + 8 * rng.randrange(12)):
                    core.write_word(
                        at, rng.choice([rng.getrandbits(64), rng.getrandbits(12), spot, 2**64 - 1])
                    )
            commands = [["heap"], ["pools"], *(["object", p["address"]] for p in s.malloc["probes"][::20])]
            for answer in ask_all(self.save(core), commands):
                self.assertIn("notes", answer, seed)


class LargerHeaps(Case):
    def test_further_segments_regions_and_arenas(self):
        for allocator, (name, grow) in GROWERS.items():
            core = ZoneCore(recorded(name))
            added = grow(core, 20, 4)
            path, before = self.save(core), ask(recorded(name).core, "heap")
            after, listed = ask_all(path, [["heap"], ["instances", "Root", "--limit", "9000"]])
            self.assertEqual(after["blocks"], before["blocks"] + added, allocator)
            self.assertEqual(after["count"], before["count"] + added - 4, allocator)
            addresses = [address(each) for each in listed["instances"]]
            self.assertEqual(addresses, sorted(addresses), allocator)


class Captures(Case):
    def capture(self, s, *options):
        path = self.folder / f"{s.name}.core"
        self.assertEqual(run("capture", path, *options, "-t", s.core).returncode, 0)
        return path

    def test_the_whole_heap_stays_exact(self):
        for s in (X, N):
            got, want = ask(self.capture(s, "--heap"), "heap"), ask(s.core, "heap")
            self.assertEqual(
                (got["basis"], got["blocks"], counts(got)), ("allocator", want["blocks"], counts(want))
            )

    def test_a_small_capture_keeps_the_verdict_on_its_receiver(self):
        for s in every_recorded():
            if "crash" in s.truth:
                commands = [["object", s.truth["crash"]["receiver"]], ["crash"]]
                path = self.capture(s)
                got, want = ask_all(path, commands), ask_all(s.core, commands)
                if want[0]["allocation"]["state"] != "not-heap":
                    # The built-in names lie in fragments of pages that only these cores have.
                    blocks = [{**each[0]["allocation"], "zone": None} for each in (got, want)]
                    self.assertEqual(*blocks, s.name)
                self.assertEqual(got[1]["confidence"], want[1]["confidence"], s.name)
                self.assertNotEqual(ask(path, "heap").get("basis"), "allocator", s.name)
