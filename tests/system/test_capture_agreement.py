"""A capture answers as its process did, and its notes say to LLDB where each image's segments lie."""

import struct

from support.core import Core, segments
from support.product import MAIN, ask, ask_all, snapshot
from support.zones import NANO, ZoneCore, recorded

from .test_capture import SECRET, Capturing
from .test_stopped_send import assemble, symbol

S = snapshot(MAIN)
CACHED = snapshot("951.1-arm64e-ios-sharedcache")


def idle_classes():
    cache = int(CACHED.truth["shared_cache"]["address"], 16)
    return [c for c in CACHED.truth["classes"] if not c["realized"] and int(c["address"], 16) >= cache]


class Agreement(Capturing):
    def both(self, core, commands):
        return [ask_all(path, commands) for path in (self.capture(core), core)]

    def test_the_doctors_evidence_but_for_tables_that_span_the_heap(self):
        spanning = {"side tables", "weak tables", "associations", "pool pages"}
        for s in (S, CACHED):
            got, want = (
                [row for row in answer["evidence"] if row["subject"] not in spanning]
                for (answer,) in self.both(s.core, [["doctor"]])
            )
            self.assertEqual(got, want)

    def test_a_send_that_a_thread_is_about_to_make_through_a_stub(self):
        s = snapshot("951.1-x86_64-macos")
        code = f"jmp Lstub\n .fill 200\n Lstub: jmpq *Lsend(%rip)\n Lsend: .quad {symbol(s, 'objc_msgSend')}"
        core = Core(s)
        core.set_registers(pc=core.allocate(assemble("x86_64-apple-macos", code)))
        answer = ask(self.capture(self.save(core)), "dispatch")
        self.assertEqual(
            [answer["stopped"], answer["imp"]], ["on the way to objc_msgSend", s.imp("-[Son speak]")]
        )

    def test_the_name_of_an_imp_that_swizzling_has_left_in_no_list(self):
        methods = ask(S.core, "class", "Swizzled")["methods"]
        (lost,) = {m["original_imp"] for m in methods if "original_imp" in m} - {m["imp"] for m in methods}
        answer = ask(self.capture(S.core), "object", lost)
        self.assertEqual([answer["symbol"], answer["symbol_origin"]], ["-[Swizzled third]", "capture"])

    def test_the_block_that_a_register_points_into(self):
        s = recorded(NANO)
        core, probes = ZoneCore(s), [p for p in s.malloc["probes"] if p["kind"] == "live-interior"][-8:]
        words = [int(p["address"], 16) & -8 for p in probes]
        core.set_registers(**{f"x{19 + n}": word for n, word in enumerate(words)})
        answers = ask_all(self.capture(self.save(core)), [["object", hex(word)] for word in words])
        blocks = [(answer["allocation"].get("start"), answer["allocation"].get("size")) for answer in answers]
        self.assertEqual(blocks, [(p["start"], p["size"]) for p in probes])

    def test_the_names_of_methods_of_the_shared_caches_idle_classes(self):
        names = [c["address"] for c in idle_classes()[:10]]
        methods = [m for cls in ask_all(CACHED.core, [["class", n] for n in names]) for m in cls["methods"]]
        answers = ask_all(self.capture(CACHED.core), [["object", m["imp"]] for m in methods])
        self.assertIn("capture", {answer.get("symbol_origin") for answer in answers})

    def test_an_idle_classs_structures_are_found_by_its_image(self):
        cls = idle_classes()[0]
        answer = ask(CACHED.core, "object", cls["ro"])
        self.assertEqual([answer["name"], answer["class"]], ["class_ro_t", cls["name"]])


class Contents(Capturing):
    def test_of_the_systems_globals_only_libobjcs_are_followed(self):
        slide, son = int(CACHED.truth["shared_cache"]["slide"], 16), int(CACHED.objects["son"], 16)
        for name, is_kept in (("libobjc.A.dylib", True), ("libScenarioKit.dylib", False)):
            core = Core(CACHED)
            image = next(i for i in CACHED.truth["runtime"]["images"] if i["path"].endswith(name))
            header = core.read(int(image["address"], 16), 8192)
            start, size = next(s[2:4] for s in segments(header) if s[1] == "__DATA")
            words = range(start + slide, start + slide + size - 8, 8)
            spare = next(at for at in reversed(words) if not core.word(at))
            core.write_word(spare, core.allocate(core.read(son, 16) + SECRET))
            self.assertEqual(SECRET in self.capture(self.save(core)).read_bytes(), is_kept, name)

    def test_the_apps_segments_are_listed_without_page_zero(self):
        """LLDB's "all image infos": an entry has its segments' offset at 32 and their count at 40."""
        data = self.capture(S.core).read_bytes()
        (note,) = struct.unpack_from("<Q", data, data.index(b"all image infos") + 16)
        (entry,) = struct.unpack_from("<Q", data, note + 8)
        first, count = struct.unpack_from("<QI", data, entry + 32)
        names = [data[at : at + 16].rstrip(b"\0").decode() for at in range(first, first + 32 * count, 32)]
        linked = [s[1] for s in segments((S.folder / "Scenario").read_bytes())]
        self.assertEqual(["__PAGEZERO", *names], linked)
