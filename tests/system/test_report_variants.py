"""`crash` on what only some reporters write, and on reports that lack a part. Model-labelled."""

import json
from dataclasses import replace

from support import reporters
from support.case import Case
from support.reports import APP, CALLER, LIBOBJC, Crash

from .test_crash_forms import FATAL, UNRECOGNIZED, stack, verdict
from .test_crash_reports import ABORT, RECEIVER, aborted, explain, send

CLASS_WORD = 0x38C6EBEA8
KERNEL = "libsystem_kernel.dylib"


def without(label, report):
    return "".join(line for line in report.splitlines(keepends=True) if not line.startswith(label))


def edited(report, **members):
    return json.dumps(json.loads(report) | members)


class ReportCase(Case):
    def assert_says(self, report, **fields):
        answer = explain(report)
        self.assertEqual({name: answer.get(name) for name in fields}, fields, report[:2000])
        return answer


class Cpus(ReportCase):
    """Without registers, only the CPU tells which of the class's fields objc_msgSend was loading."""

    def test_each_spelling_of_a_cpu(self):
        arm, intel = send(32, CLASS_WORD + 0x10), send(29, CLASS_WORD + 0x18)
        for crash, name, class_word in (
            (arm, "arm64e", hex(CLASS_WORD)),
            (intel, "x86_64h", hex(CLASS_WORD)),
            (arm, "armv7s", None),
        ):
            report = edited(reporters.kscrash(crash), system={"cpu_arch": name, "system_name": "iOS"})
            self.assert_says(report, cause="freed-object", class_word=class_word)
        self.assert_says(replace(arm, cpu="ARM").text(), cause="freed-object", class_word=None)

    def test_the_jvm_names_its_cpu_in_its_version(self):
        for name, offset, field in (("aarch64", 32, 0x10), ("amd64", 29, 0x18)):
            report = reporters.jvm(send(offset, CLASS_WORD + field))
            self.assert_says(report, class_word=None)
            version = f"# Java VM: OpenJDK 64-Bit Server VM (17.0.4, mixed mode, bsd-{name})\n"
            self.assert_says(version + report, class_word=hex(CLASS_WORD))

    def test_halved_registers_still_show_the_cpu(self):
        event = reporters.sentry(send(29, CLASS_WORD + 0x18, rip=0x19000001D, rdi=RECEIVER), bits=32)
        self.assert_says(edited(event, contexts={}), receiver=None, class_word=hex(CLASS_WORD))

    def test_the_registers_of_32_bit_arm(self):
        for fault, cause, load in (
            (0x16D5E0A0, "bad-pointer", "isa"),
            (0xC, "freed-object", "class-or-bucket"),
        ):
            report = replace(send(6, fault, r0=0x16D5E0A0, r1=0x2A7C11F2), cpu="ARM").text()
            for each in (report, without("Code Type", report)):
                self.assert_says(each, cause=cause, load=load, receiver="0x16d5e0a0")

    def test_rosettas_registers_are_not_the_programs(self):
        translator = {"x0": RECEIVER, "far": 0x7000, "esr": 0x92000006}
        self.assert_says(Crash([CALLER], translator).text(), fault_address="0x7000")
        self.assert_says(Crash([CALLER], translator, cpu="X86-64").text(), fault_address=None)


class ExceptionStates(ReportCase):
    """Arm's ESR has the exception's class in bits 26 to 31, and a brk's operand in the low 16."""

    def test_a_failed_authentication(self):
        crash = send(24, None, x0=RECEIVER, x16=0x4000)
        fpac, brk = (
            replace(crash, registers=crash.registers | {"esr": esr}) for esr in (0x72000002, 0xF200C472)
        )
        error = {"type": "mach", "mach": {"exception": 1, "code": 0x105}}  # EXC_ARM_PAC_FAIL
        kscrash = json.loads(reporters.kscrash(crash))
        kscrash["crash"]["error"] = error
        for report in (
            fpac.ips(),
            replace(brk, exception="EXC_BREAKPOINT", signal="SIGTRAP").ips(),
            json.dumps(kscrash),
        ):
            answer = self.assert_says(report, cause="freed-object", class_word="0x4000")
            self.assertIn("authentication", str(answer["evidence"]))

    def test_an_abort_outranks_the_state_of_an_earlier_exception(self):
        for cpu, state in (
            ("ARM-64", {"x0": 0, "esr": 0x72000002}),
            ("ARM-64", {"x0": 0, "esr": 0x92000006, "far": 0x7000}),
            ("X86-64", {"rdi": 0, "trap": 14, "cr2": 0x7000}),
        ):
            crash = aborted([*ABORT, CALLER], registers=state, cpu=cpu)
            self.assertIn("abort", self.assert_says(crash.ips(), fault_address=None)["verdict"])

    def test_the_state_stands_in_for_the_exceptions_lines(self):
        for cpu, state, is_trap, fault in (
            ("ARM-64", {"x0": 0, "esr": 0xF2000001}, True, None),
            ("ARM-64", {"x0": 0, "esr": 0xF2000000}, False, None),  # A debugger's breakpoint.
            ("X86-64", {"rdi": 0, "trap": 6}, True, None),
            ("X86-64", {"rdi": 0, "trap": 14, "cr2": 0x7000}, False, "0x7000"),
        ):
            report = without("Exception", Crash([CALLER], state, cpu=cpu).text())
            answer = self.assert_says(report, cause="not-objc", fault_address=fault)
            self.assertEqual("trapped" in answer["verdict"], is_trap, state)

    def test_the_instruction_shows_a_load_of_the_isa_without_a_fault_address(self):
        ldr_x14_x0 = bytes.fromhex("0e0040f9")  # From llvm-mc.
        crash = replace(send(8, None, x0=RECEIVER), instruction=ldr_x14_x0)
        self.assert_says(crash.ips(), cause="bad-pointer", load="isa")

    def test_signs_that_mislead_are_called_harmless(self):
        crash = send(32, 0x4010, x0=RECEIVER, x16=0x4000, far=0x4010)
        self.assert_says(crash.text(), harmless=[])
        note = "KERN_INVALID_ADDRESS at 0x0020000000004010 -> 0x0000000000004010 "
        note += "(possible pointer authentication failure)"
        for changed, word in (
            (replace(crash, fault=None, subtype=note), "authentication"),
            (replace(crash, registers=crash.registers | {"far": 0x104000000}), "far"),
        ):
            (sign,) = self.assert_says(changed.text(), cause="freed-object")["harmless"]
            self.assertIn(word, sign)


class Reporters(ReportCase):
    def test_a_hang_is_not_put_down_to_the_frame_that_it_was_sampled_in(self):
        crash = send(32, 0)
        event, report = json.loads(reporters.sentry(crash)), json.loads(reporters.kscrash(crash))
        for kind in ("App Hanging", "Fatal App Hang Fully Blocked", "WatchdogTermination", "OutOfMemory"):
            event["exception"]["values"][0] |= {"type": kind, "value": "", "mechanism": {"type": "AppHang"}}
            self.assert_says(json.dumps(event), cause="not-objc", confidence="certain")
        for kind in ("deadlock", "memory_termination"):
            report["crash"]["error"] = {"type": kind}
            self.assert_says(json.dumps(report), cause="not-objc", confidence="certain")

    def test_a_native_event_from_another_system_is_refused(self):
        for system in ("Windows", "Linux", "Android", "macOS"):
            event = edited(reporters.sentry(send(8, 8)), platform="native", contexts={"os": {"name": system}})
            self.assertEqual("error" in explain(event), system != "macOS", system)

    def test_an_ips_gives_an_exceptions_reason_apart(self):
        body = aborted(ABORT, message="abort() called").ips().splitlines()[1]
        report = edited(body, exceptionReason={"composed_message": UNRECOGNIZED})
        answer = self.assert_says(report, cause="unrecognized-selector", selector="length")
        self.assertIn(UNRECOGNIZED, [clue["meaning"] for clue in answer["evidence"]])

    def test_a_placeholder_is_no_symbol(self):
        for name in ("<redacted>", "<unknown>", "_mh_execute_header"):
            for write in (reporters.sentry, reporters.kscrash):
                self.assert_says(write(Crash([(APP, name, 0x6E9C)], fault=0)), app_frame="Notes + 0x6e9c")
        frames = "0 Notes 0x102006e9c Notes + 28316 (Importer.m:12)\n1 dyld 0x180004000 start + 8\n"
        self.assert_says("Thread 0 Crashed:\n" + frames, app_frame="Notes + 0x6e9c")

    def test_only_a_register_gives_the_selector(self):
        crash = send(32, 0x4010, x0=RECEIVER, x1=0x5000, x16=0x4000)
        on_stack = {"stack@0x16d3c3f40": {"type": "string", "value": "a string too long to be kept in place"}}
        self.assert_says(reporters.kscrash(crash, **on_stack), selector=None, receiver=hex(RECEIVER))
        annotated = crash.text().replace(
            "0x0000000000005000", '0x0000000000005000   objc-selector "isEqual:"\n'
        )
        self.assert_says(annotated, selector="isEqual:", class_word="0x4000")

    def test_recursion_is_known_by_the_top_of_a_deep_stack(self):
        frames = [CALLER, (APP, "-[Importer step]", 40)] * 100 + [(APP, "main", 20)]
        for write in (Crash.text, Crash.ips, reporters.sentry, reporters.kscrash):
            self.assertIn("overflowed", explain(write(Crash(frames, fault=0x16CFFFFF0)))["verdict"], write)

    def test_images_past_the_limit_are_left_out(self):
        for count, app_frame in ((4095, "Notes + 0x40"), (4096, None)):
            others = [{"name": "Kit", "base": 1 << 40, "image_addr": 1 << 40}] * count
            app = {"name": APP, "base": 1 << 32, "size": 0x1000, "image_addr": 1 << 32, "image_size": 0x1000}
            ips = {"faultingThread": 0, "threads": [{"frames": [{"imageIndex": count, "imageOffset": 0x40}]}]}
            self.assert_says(json.dumps(ips | {"usedImages": [*others, app]}), app_frame=app_frame)
            kscrash = reporters.kscrash(Crash([(APP, "", 0x40)], fault=0, images={APP: (1 << 32, "")}))
            self.assert_says(edited(kscrash, binary_images=[*others, app]), app_frame=app_frame or APP)


class Pastes(ReportCase):
    def test_a_question_that_quotes_the_phrase_does_not_hide_the_message(self):
        asked = "Why is an unrecognized selector sent to my [weak self] object?\n"
        for question in (asked, asked.replace("an", "[this] one")):
            self.assert_says(question + UNRECOGNIZED, selector="length", receiver="0x206db76c0")

    def test_a_stack_that_lacks_its_top_blames_nothing(self):
        frames = f"3 {LIBOBJC} 0x18c5a4420 objc_msgSend + 32\n4 Notes 0x102006e9c main + 20\n"
        self.assertIn("top of the stack", self.assert_says(frames, cause="unknown")["verdict"])

    def test_of_several_stops_the_first_crash_counts(self):
        def stop(reason, frame):
            return f"* thread #1, stop reason = {reason}\n  * frame #0: {frame}\n\n"

        in_send, in_app = f"0x18c5a4420 {LIBOBJC}`objc_msgSend + 32", "0x102006e9c Notes`main + 20"
        crash, pause = stop("EXC_BAD_ACCESS (code=1, address=0x10)", in_send), stop("breakpoint 1.1", in_app)
        for transcript in (crash + pause, pause + crash, crash + stop("signal SIGSEGV", in_app)):
            self.assert_says(transcript, cause="freed-object")
        listed = "  thread #2: tid = 0x51c3, stop reason = signal SIGCHLD\n"
        self.assert_says(stop("breakpoint 1.1", in_send) + listed, cause="unknown")

    def test_a_bare_stack_that_ends_in_the_kernel(self):
        for frames, cause, words in (
            ([*ABORT, ("libsystem_malloc.dylib", "malloc_vreport", 896)], "not-objc", "heap damaged"),
            ([("CoreFoundation", "___forwarding___", 8)], "freed-object", "zombie"),
            ([(KERNEL, "mach_msg2_trap", 8)], "unknown", "waiting"),
        ):
            self.assertIn(words, self.assert_says(stack(*frames, CALLER), cause=cause)["verdict"])


class TellingFrames(ReportCase):
    def test_a_pool_page_that_is_busted(self):
        frames = [*FATAL, (LIBOBJC, "AutoreleasePoolPage::busted_die() const", 16), CALLER]
        self.assertEqual(verdict(aborted(frames).ips()), ("corrupt-pool", "likely"))

    def test_an_older_runtime_waits_for_initialize_by_name(self):
        for name in (
            "WAITING_FOR_ANOTHER_THREAD_TO_FINISH_CALLING_+initialize",
            "waitForInitializeToComplete(objc_class*)",
        ):
            frames = [(KERNEL, "__psynch_cvwait", 8), (LIBOBJC, name, 88), CALLER]
            killed = Crash(frames, exception="EXC_CRASH", signal="SIGKILL")
            self.assertEqual(verdict(killed.ips()), ("initialize-deadlock", "possible"))

    def test_a_fault_in_a_forked_child_may_not_be_the_forks_doing(self):
        note = "crashed on child side of fork pre-exec"
        crash = Crash([("libsystem_trace.dylib", "_os_log_preferences_refresh", 36), CALLER], {}, 0x110)
        answer = self.assert_says(
            replace(crash, message=note).text(), cause="fork-safety", confidence="possible"
        )
        self.assert_noted(answer, "parent")

    def test_a_swallowed_exception_explains_a_stale_executor(self):
        frames = [
            (LIBOBJC, "objc_opt_class", 48),
            ("libswiftCore.dylib", "swift_getObjectType", 204),
            ("libswift_Concurrency.dylib", "swift_task_isMainExecutorImpl", 36),
        ]
        witness = [("HIServices", "SOME_OTHER_THREAD_SWALLOWED_AT_LEAST_ONE_EXCEPTION", 20)]
        crash = Crash(frames, fault=0x1E, other_threads=[witness])
        answer = self.assert_says(crash.text(), cause="stale-executor", confidence="likely")
        self.assertIn("swallowed", str(answer["evidence"]))
