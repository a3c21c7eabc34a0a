"""The fields, clues and open questions that stand beside a crash's cause."""

import json
from dataclasses import replace

from support import reporters
from support.core import Core
from support.graphs import graph
from support.minidumps import minidump
from support.product import ask
from support.reports import APP, CALLER, LIBOBJC, Crash, all_recorded, crash_of, recorded

from .test_crash_cores import ESR, FAR, arm_core, set_state
from .test_crash_forms import DUPLICATE, FATAL, UNRECOGNIZED, WEAK, stack
from .test_crash_memory import CACHE, MemoryCase, address_of, crash_field
from .test_crash_mistakes import mistakes
from .test_crash_reports import ABORT, RECEIVER, THROW, aborted, explain, send
from .test_report_variants import ReportCase, without
from .test_stopped_send import symbol

FREED = send(32, 0x4010, x0=RECEIVER, x1=0x5000, x16=0x4000)
ZOMBIE = "-[Dog bark]: message sent to deallocated instance 0x281c14140"
BAD_CACHE = "Method cache corrupted.\nreceiver 0x6000, SEL 0x5000, isa 0x7000\nselector 'bark'\nisa 'Dog'"


def saying(message, frames=FATAL):
    return aborted([*frames, CALLER], message=message)


def clues(answer):
    return {clue["subject"]: f"{clue['value']} {clue['meaning']}".strip() for clue in answer["evidence"]}


class FromReports(ReportCase):
    def test_a_message_gives_what_it_names(self):
        fields = ("receiver", "class", "selector", "class_word")
        for message, *values in (
            (UNRECOGNIZED, "0x206db76c0", "NSNull", "length", None),
            (ZOMBIE, "0x281c14140", "Dog", "bark", None),
            (BAD_CACHE, "0x6000", "Dog", "bark", "0x7000"),
            (WEAK.format("Dog"), hex(RECEIVER), "Dog", None, None),
            ("Attempt to use unknown class 0x7000.", None, None, None, "0x7000"),
        ):
            want = dict(zip(fields, values, strict=True))
            for report in (saying(message).text(), saying(message).ips(), f"Log:\n{message}\n"):
                shown = clues(self.assert_says(report, **want))
                for field in ("receiver", "selector", "class_word"):
                    self.assertEqual(field.replace("_", " ") in shown, want[field] is not None, shown)

    def test_the_clues_of_each_kind_of_crash(self):
        line = "objc[7]: bad weak table at 0x1f0a0."
        logged = "Oct 1 Notes: starting\nOct 1 Notes: " + line + "\n"
        for report, want in (
            (FREED.ips(), {"stopped in": "objc_msgSend + 32", "called from": CALLER[1], "message": None}),
            (
                FREED.ips(),
                {"receiver": hex(RECEIVER), "class word": "0x4000", "fault": "+ 0x10", "isa word": None},
            ),
            (replace(FREED, selector="bark").text(), {"selector": "bark", "message": None}),
            (
                Crash([CALLER], fault=0x18).text(),
                {"stopped in": CALLER[1], "called from": None, "fault": "0x18"},
            ),
            (saying("out of disk space", ABORT).text(), {"message": "out of disk space", "fault": None}),
            (aborted(ABORT, thrown=[*THROW, (APP, "parse", 8)]).ips(), {"called from": "parse + 8"}),
            (logged, {"message": line, "stopped in": None}),
            (Crash([(APP, "", 0x40)], fault=0).ips(), {"stopped in": APP}),
            (DUPLICATE + DUPLICATE.replace("Dog", "Cat"), {"duplicate": "2 classes"}),
        ):
            shown = clues(explain(report))
            for subject, words in want.items():
                self.assertTrue(
                    words in shown.get(subject, "") if words else subject not in shown, (want, shown)
                )

    def test_a_question_is_left_open_only_where_it_is(self):
        """Each row has a word of the note, a report that must have it, and one that must not."""
        dying = [*FATAL, (APP, "-[Dog dealloc]", 8)]
        marked = send(32, 0x10, x0=RECEIVER, x16=0)
        whole = replace(FREED, registers=FREED.registers | {"x14": 0x4005})
        for word, has, lacks in (
            ("registers", send(32, 0x4010).ips(), FREED.ips()),
            ("selector's name", FREED.ips(), replace(FREED, selector="bark").ips()),
            ("object's class", FREED.ips(), saying(ZOMBIE).ips()),
            ("who released", saying(ZOMBIE).ips(), send(8, 8, x0=8).ips()),
            ("overwritten", FREED.ips(), marked.ips()),
            ("only in part", FREED.ips(), whole.ips()),
            ("no mark of free", whole.ips(), FREED.ips()),
            ("cut short", FREED.ips().split('"usedImages"')[0], FREED.ips()),
            ("upper half", reporters.sentry(FREED, bits=32), reporters.sentry(FREED)),
            ("type is missing", stack(*FREED.frames), FREED.text()),
            ("deallocating instead", WEAK.format("NSFont"), WEAK.format("Dog")),
            ("forbids weak", WEAK.format("Dog"), saying(WEAK.format("Dog"), dying).text()),
            ("wrong object", UNRECOGNIZED.replace("NSNull", "Dog"), UNRECOGNIZED),
            ("warning", DUPLICATE, DUPLICATE + UNRECOGNIZED.replace("NSNull", "Dog")),
        ):
            noted = [word in " ".join(explain(report + "\n")["notes"]) for report in (has, lacks)]
            self.assertEqual(noted, [True, False], word)

    def test_the_apps_frame_is_known_by_its_images_path(self):
        frames = [(LIBOBJC, "objc_msgSend", 32), ("Vendor", "helper", 8), CALLER]
        crash = Crash(frames, fault=0x10, images={"Vendor": (0x105000000, "1" * 32)})
        for report in (crash.text(), crash.ips()):
            for folder, app_frame in (
                ("/usr/lib", CALLER[1]),
                ("/Xcode.app/RuntimeRoot/System/Library", CALLER[1]),
                ("/Applications/Notes.app", "helper"),
            ):
                self.assert_says(report.replace("/usr/lib/Vendor", f"{folder}/Vendor"), app_frame=app_frame)

    def test_the_cpu_gives_the_fields_of_a_class(self):
        images = {LIBOBJC: (0x104000000, "1" * 32)}  # Outside the shared region, which would show the CPU.
        for cpu in ("ARM-64", "ARM64"):
            self.assert_says(replace(send(32, 0x4010), cpu=cpu, images=images).text(), class_word="0x4000")
        for cpu in ("ARM64_32", "ARM-64_32"):
            watch = replace(send(32, 0x4008, x0=0x14E5D0A0, x16=0x4000), cpu=cpu)
            self.assert_says(watch.text(), class_word="0x4000")

    def test_an_exception_needs_no_label(self):
        for line, cause, fault in (
            ("Fatal signal: SIGKILL", "not-objc", None),
            ("EXC_BAD_ACCESS (code=1, address=0x4010)", "freed-object", "0x4010"),
            ("SIGSEGV at 0x4010", "freed-object", "0x4010"),
            ("SEGV on unknown address 0x4010", "freed-object", "0x4010"),
            ("Attempted to dereference null pointer.", "freed-object", "0x0"),
            ("Exception Type: EXC_BAD_ACCESS\nException Codes: 0x1, 0x4010", "freed-object", "0x4010"),
        ):
            self.assert_says(f"{line}\n\n{stack(*FREED.frames)}", cause=cause, fault_address=fault)

    def test_registers_need_no_heading(self):
        prose = "It reads x0 first, and rax 0x1 on Intel.\n" + "Nothing else.\n" * 700
        self.assert_says(prose + without("Thread 0 crashed with", FREED.text()), receiver=hex(RECEIVER))

    def test_text_beside_a_json_report_fills_it_in_unless_it_has_a_stack(self):
        answer = self.assert_says(aborted(ABORT).ips() + UNRECOGNIZED + "\n", selector="length")
        self.assertEqual(answer["more_reports"], [])

    def test_any_one_part_of_kscrashs_error_makes_a_report(self):
        for error in ({"signal": {"signal": 9}}, {"mach": {"exception": 11}}, {"type": "deadlock"}):
            self.assert_says(json.dumps({"crash": {"error": error}}), cause="not-objc")

    def test_the_stack_overflows_only_at_its_guard(self):
        for top, fault, overflowed in (
            (CALLER, 0x16CFFFFF0, True),
            (CALLER, 0x16C000000, False),
            ((LIBOBJC, "objc_retain", 8), 0x16CFFFFF0, False),
        ):
            answer = explain(Crash([top], {"x0": 0, "sp": 0x16D000000}, fault).ips())
            self.assertEqual("overflowed" in answer["verdict"], overflowed, answer)

    def test_only_a_register_that_points_into_the_selectors_names_is_one(self):
        snapshot = recorded("951.1-arm64e-macos-crash-corrupt-cache")
        app, crash = snapshot.truth["runtime"]["images"][0], crash_of(snapshot)
        crash.images, crash.selector = {APP: (int(app["address"], 16), app["uuid"])}, ""
        crash.registers["x1"] = int(app["address"], 16) + 40  # The name of its first segment.
        self.assertIsNone(explain(crash.ips(), "--images", snapshot.folder)["selector"])


class FromMemory(MemoryCase):
    def test_the_receivers_first_word_and_its_class(self):
        for snapshot in all_recorded():
            truth, core = snapshot.truth["crash"], Core(snapshot)
            if truth["cause"].startswith(("freed", "corrupt")):
                self.assert_says(core, isa_word=hex(core.word(crash_field(core, "receiver"))))
            if truth["cause"].startswith(("corrupt", "unrecognized")):
                name = "Son" if truth["cause"] == "corrupt-cache" else "Person"
                self.assert_says(core, class_word=hex(address_of(core, name)), **{"class": name})

    def test_the_apps_forwarding_handler_is_not_the_sender(self):
        core = arm_core("unrecognized-selector")
        shown = self.assert_says(core, app_frame="crash_site")
        self.assertEqual(
            [shown[row].split()[0] for row in ("forwarded to", "called from")],
            ["forwardHandler", "crash_site"],
        )
        core.set_registers(fp=0, lr=0)
        self.assertNotIn("forwarded to", self.assert_says(core, selector="neverImplemented"))

    def test_memory_gives_the_class_word_that_no_register_has(self):
        core = arm_core("freed-scribbled")
        core.set_registers(**{f"x{n}": 8 for n in range(2, 29)})
        self.assert_says(core, isa_word="0x5555555555555555", class_word="0x555555555550")

    def test_a_fault_far_from_a_freed_objects_class_is_not_its_doing(self):
        (recording,) = mistakes("ios-crash-weak-to-freed")
        for distance in (-32, 64):  # It was at the class's bits, 32 bytes in.
            core = Core(recording)
            set_state(core, FAR, crash_field(core, "fault_address") + distance)
            self.assert_says(core, receiver=None)

    def test_a_strong_ivar_to_a_freed_object_shows_an_over_release(self):
        g = graph("arm64-ios-graph")
        core, link = Core(g), g.reference(kind="ivar", ownership="strong")
        core.write_word(int(link["target"], 16), 0)
        core.set_registers(pc=symbol(g, "objc_msgSend") + 32, x0=int(link["target"], 16), x16=0)
        set_state(core, FAR, CACHE)
        set_state(core, ESR, 0x92000006)
        answer = ask(self.save(core), "crash")
        self.assertIn("over-released", clues(answer)["held by"])
        self.assertNotIn("weak", answer["next"])

    def test_the_exception_is_not_put_down_to_another_thread(self):
        path, snapshot = self.folder / "crash.dmp", recorded("951.1-arm64e-macos-crash-freed-scribbled")
        path.write_bytes(minidump(snapshot))
        faults = [ask(path, "crash", "--thread", thread).get("fault_address") for thread in (1, 2)]
        self.assertEqual(faults, [None, snapshot.truth["crash"]["fault_address"]])
