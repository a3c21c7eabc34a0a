"""`crash` on the forms of other reporters, on abridged stacks, and on several reports at once."""

import json
import os
import re
import shutil
import subprocess
import unittest
from dataclasses import replace
from pathlib import Path

from support import reporters
from support.case import Case
from support.product import CLI, run
from support.reports import APP, CALLER, LIBOBJC, Crash, crash_of, fill_out, recorded

from .test_crash_reports import ABORT, PASTES, RECEIVER, THROW, aborted, brief, explain, send

UNRECOGNIZED = "-[NSNull length]: unrecognized selector sent to instance 0x206db76c0"
FORK = "+[NSDate initialize] may have been in progress in another thread when fork() was called."
WEAK = (
    "Cannot form weak reference to instance (0x600001205d40) of class {}. It is possible that this object was"
)
DUPLICATE = (
    "objc[7]: Class Dog is implemented in both /A.app/Kit.framework/Kit (0x1000) and /A.app/A (0x2000). "
    "One of the two will be used. Which one is undefined.\n"
)
FATAL = [*ABORT, (LIBOBJC, "_objc_fatal(char const*, ...)", 44)]
MARGINS = (
    "CRLF",
    "byte-order mark",
    "UTF-16",
    "no-break spaces",
    "indented",
    "quoted",
    "double-spaced",
    "fenced",
)


def verdict(report):
    answer = explain(report)
    return answer.get("cause"), answer.get("confidence")


def stack(*frames):
    return reporters.lines(Crash(list(frames)), "{n} {image} {symbol} + {offset}")


class Forms(Case):
    def assert_same_when_pasted(self, clean, want):
        for name in MARGINS:
            data = PASTES[name](clean)
            (self.folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        (self.folder / "clean").write_text(clean)
        (self.folder / "no last line feed").write_text(clean.rstrip())
        for line in run("crash", "--json", self.folder).stdout.splitlines():
            answer = json.loads(line)
            self.assertEqual({name: answer.get(name) for name in want}, want, (answer, clean))

    def test_real_registers_in_every_form(self):
        for name in ("951.1-arm64e-macos-crash-freed-freelist", "680-x86_64-macos-crash-freed-freelist"):
            crash = fill_out(crash_of(recorded(name)), 1, 2, 5)
            apple = explain(crash.text())
            want = {
                field: apple[field]
                for field in ("cause", "confidence", "receiver", "class_word", "app_frame")
            }
            self.assertNotIn(None, want.values())
            for write in reporters.WHOLE_FORMS.values():
                self.assert_same_when_pasted(write(crash), want)

    def test_frames_in_any_spelling(self):
        crash = Crash([(LIBOBJC, "objc_msgSend", 32), CALLER, (APP, "main", 20)])
        for form in reporters.FRAME_FORMS:
            for heading in ("", "Thread 3 Crashed:\n"):
                want = {"cause": "freed-object", "confidence": "possible", "receiver": None}
                self.assert_same_when_pasted(heading + reporters.lines(crash, form), want)
            self.assertIn(CALLER[1], explain(reporters.lines(crash, form))["app_frame"], form)

    def test_the_arm_messenger_is_known_by_its_address(self):
        answer = explain(reporters.crashlytics(fill_out(send(16, 0x14957BEB8), 1, 2, 5)))
        self.assertEqual(brief(answer), ["freed-object", None, None, "0x14957bea8"])

    def test_an_exception_in_each_json(self):
        for write in (reporters.sentry, reporters.kscrash, reporters.metrickit):
            crash = aborted([*THROW, CALLER], message=UNRECOGNIZED)
            self.assert_same_when_pasted(
                write(crash), {"cause": "unrecognized-selector", "selector": "length"}
            )
            self.assertEqual(
                explain(write(replace(crash, message="index 3 beyond bounds")))["cause"], "not-objc"
            )

    def test_halved_registers_are_not_believed(self):
        answer = explain(reporters.sentry(send(16, 0x38C6EBEB8, x0=RECEIVER, x16=0x38C6EBEA8), bits=32))
        self.assertEqual(brief(answer), ["freed-object", None, None, "0x38c6ebea8"])

    def test_a_receiver_on_the_stack_was_not_freed(self):
        for receiver, cause in ((0x16FD34FF8, "bad-pointer"), (0x17001C1A0, "freed-object")):
            crash = send(16, 0x38, x0=receiver, x16=0x28, sp=0x16FD34F10)
            low = {"r0": receiver & 0xFFFFFFFF, "sp": 0x6FD34F10}
            old = replace(send(6, 0x36), registers=low, cpu="ARM")
            for report in (crash.text(), reporters.sentry(crash, bits=32), old.text()):
                answer = explain(report)
                self.assertEqual(answer["cause"], cause, report)
                self.assertEqual("stack" in answer["verdict"], cause == "bad-pointer")

    def test_what_kscrash_saw(self):
        notable = {
            "x0": {"type": "unknown", "last_deallocated_obj": "Dog"},
            "x1": {"type": "string", "value": "bark"},
        }
        crash = send(32, 0x4010, x0=RECEIVER, x1=0x5000, x16=0x4000)
        for report in (
            reporters.kscrash(crash, **notable),
            f"{crash.text()}Notable Addresses:\n{json.dumps(notable)}",
        ):
            self.assertEqual([explain(report)[name] for name in ("class", "selector")], ["Dog", "bark"])

    def test_the_deepest_stack_of_metrickit(self):
        frame = '{"subFrames":[' * 512 + '],"binaryName":"Notes","address":4295000000}' * 512
        tree = f'{{"callStacks":[{{"threadAttributed":true,"callStackRootFrames":[{frame}]}}]}}'
        answer = explain(f'{{"callStackTree":{tree},"diagnosticMetaData":{{"signal":11}}}}')
        self.assertIn("overflowed", answer["verdict"])

    def test_other_json_is_refused_as_such(self):
        python = {"event_id": "1", "platform": "python", "exception": {"values": [{"type": "KeyError"}]}}
        for document in ({"log": UNRECOGNIZED}, [{"a": 1}, {"b": 2}], python, {"crashDiagnostics": []}):
            self.assertIn("is JSON", explain(json.dumps(document))["error"])

    def test_prose_and_code_are_refused(self):
        for text in (
            "It crashed in objc_msgSend, in libobjc.A.dylib.\nIs that EXC_BAD_ACCESS or SIGSEGV?\n",
            "It Crashed:\n1. Open Notes\n2. Tap Import\n3. Wait\n",
            "int total_size = a + 4;\nfree_all(list);\n[self doWork];\nreturn 0;\n",
            "Notes:\n\t/usr/lib/libobjc.A.dylib (version 1.0.0)\n\t/usr/lib/libz.dylib (version 1.0.0)\n",
            "objc[12]: garbage collection is OFF\n",
        ):
            self.assertIn("not a crash report", explain(text).get("error", ""), text)

    def test_a_write_to_code_beside_the_stack_is_no_overflow(self):
        crash = Crash([CALLER], {"x0": 0, "sp": 0x101FFF000}, 0x102000100)
        self.assertNotIn("overflow", explain(crash.text())["verdict"])

    def test_no_crash_is_read_into_another_thread_or_a_pause(self):
        crash = replace(Crash([CALLER], fault=0), other_threads=[send(32, 0).frames])
        self.assertEqual(explain(crash.text().split("Thread 1 Crashed")[0])["cause"], "unknown")
        paused = "* thread #1, stop reason = breakpoint 1.1\n"
        paused += "  * frame #0: 0x18c5a4400 libobjc.A.dylib`objc_msgSend\n\n"
        self.assertEqual(explain(paused)["cause"], "unknown")


class Causes(Case):
    def test_fork_safety(self):
        self.assertEqual(verdict(f"web.1 | objc[3]: {FORK}\n"), ("fork-safety", "certain"))
        child = aborted(ABORT, message="crashed on child side of fork pre-exec").text()
        self.assertEqual(
            verdict("Termination Reason: Namespace OBJC, Code 1\n" + child), ("fork-safety", "likely")
        )
        self.assertNotEqual(verdict(child)[0], "fork-safety")
        self.assertEqual(
            verdict(aborted([*FATAL, (LIBOBJC, "performForkChildInitialize", 8)]).ips())[0], "fork-safety"
        )

    def test_a_corrupt_pool_by_its_frames(self):
        frames = [*FATAL, (LIBOBJC, "_ZN19AutoreleasePoolPage6badPopEPv", 8), CALLER]
        self.assertEqual(verdict(aborted(frames).text()), ("corrupt-pool", "likely"))

    def test_a_race(self):
        marker = 0x400000000000BAD0
        for top in ((LIBOBJC, "objc_retain", 8), ("libswiftCore.dylib", "swift_unknownObjectRetain", 8)):
            self.assertEqual(verdict(Crash([top, CALLER], fault=marker).ips()), ("property-race", "likely"))
        self.assertEqual(verdict(send(8, marker + 0x1000).ips())[0], "bad-pointer")

    def test_a_stale_executor(self):
        swift = [
            ("libswiftCore.dylib", "swift_getObjectType", 204),
            ("libswift_Concurrency.dylib", "swift_task_isMainExecutorImpl", 36),
        ]
        frames = [(LIBOBJC, "objc_opt_class", 48), *swift]
        self.assertEqual(verdict(stack(*frames)), ("stale-executor", "possible"))
        crash = Crash(frames, {"x0": 0x16B63D760, "sp": 0x16B63CF00}, 0x1E)
        self.assertEqual(verdict(crash.text()), ("stale-executor", "likely"))
        self.assertEqual(verdict(stack(*frames[:2], CALLER))[0], "freed-object")

    def test_a_watchdog_ends_a_wait_for_initialize(self):
        waits = [("libsystem_kernel.dylib", "__ulock_wait2", 8), (LIBOBJC, "objc_sync_enter", 8)]
        initialize = (LIBOBJC, "initializeNonMetaClass", 8)
        killed = Crash([*waits, initialize, CALLER], exception="EXC_CRASH", signal="SIGKILL")
        self.assertEqual(verdict(killed.ips()), ("initialize-deadlock", "possible"))
        self.assertEqual(verdict(replace(killed, frames=[*waits, CALLER, initialize]).ips())[0], "not-objc")

    def test_a_class_in_two_images(self):
        self.assertEqual(verdict(DUPLICATE), ("duplicate-class", "certain"))
        self.assertEqual(explain(DUPLICATE)["evidence"][0]["meaning"], "is in both Kit and A")
        self.assertEqual(
            verdict(DUPLICATE + UNRECOGNIZED.replace("NSNull", "Dog")), ("duplicate-class", "likely")
        )
        self.assertEqual(verdict(DUPLICATE + UNRECOGNIZED)[0], "unrecognized-selector")
        self.assertEqual(verdict(DUPLICATE + send(8, 8).text())[0], "bad-pointer")

    def test_a_class_that_forbids_weak_references(self):
        self.assertEqual(verdict(WEAK.format("NSFont")), ("weak-unavailable", "possible"))
        self.assertEqual(verdict(WEAK.format("NSWindow"))[0], "freed-object")
        self.assertEqual(verdict("c" + WEAK.format("NSWindow")[1:])[0], "weak-unavailable")
        dying = aborted([*FATAL, (APP, "-[Editor dealloc]", 8)], message=WEAK.format("NSFont"))
        self.assertEqual(verdict(dying.text())[0], "freed-object")

    def test_frames_that_name_their_cause(self):
        kvo = "KVO_IS_RETAINING_ALL_OBSERVERS_OF_THIS_OBJECT_IF_IT_CRASHES_"
        kvo += "AN_OBSERVER_WAS_OVERRELEASED_OR_SMASHED"
        top = (LIBOBJC, "object_isClass", 16)
        self.assertIn("KVO observer", explain(stack(top, ("Foundation", kvo, 68)))["verdict"])
        posted = ("CoreFoundation", "_CFXRegistrationPost", 8)
        self.assertIn("notification center", explain(stack(top, posted))["next"])
        self.assertNotIn("notification center", explain(stack(top, CALLER, posted))["next"])

    def test_fatal_messages_have_verdicts_of_their_own(self):
        messages = [
            "bad weak table at 0x1f0a0. This may be a runtime bug or a memory error somewhere else.",
            "attempt to allocate object of class 'Dog' failed",
            "mutation detected during 'for(... in ...)'  enumeration of object 0x600001205d40.",
            "Hash table corrupted. This is probably a memory error somewhere. (table at 0x1000)",
            "called on instance (0x1000) of class Dog which does not allow associated objects",
        ]
        answers = [explain(aborted([*FATAL, CALLER], message=message).text()) for message in messages]
        self.assertEqual({answer["cause"] for answer in answers}, {"runtime-abort"})
        self.assertEqual(len({answer["verdict"] for answer in answers}), len(messages))


class Several(Case):
    def test_each_report_in_a_file_is_explained(self):
        crashes = [send(8, 8), Crash([CALLER], fault=0), send(32, 0x4010, x0=RECEIVER, x16=0x4000)]
        forms = [Crash.text, Crash.ips, *reporters.WHOLE_FORMS.values(), reporters.crashlytics]
        files = ["".join(map(write, crashes)) for write in forms]
        files += [crashes[0].text() + crashes[1].ips() + crashes[2].text()]
        files += ["[" + ",".join(map(reporters.sentry, crashes)) + "]"]
        for text in files:
            answer = explain(text)
            causes = [each["cause"] for each in [answer, *answer["more_reports"]]]
            self.assertEqual(causes, ["bad-pointer", "not-objc", "freed-object"], text)
        self.assertEqual(len(explain(reporters.metrickit(*crashes))["more_reports"]), 2)
        self.assertIn("Report 3 of 3", run("crash", stdin=files[0].encode()).stdout)
        self.assertIn("over 10000 reports", explain('{"procName":"a"}' * 10001)["error"])

    def write_over_releases(self):
        (self.folder / "reports").mkdir()
        for n in range(10):
            frames = [
                (LIBOBJC, "objc_release", 16),
                ("Vendor", "helper", n),
                (APP, f"-[Job{n % 5} run]", 4 * n),
            ]
            crash = Crash(frames, {"x0": RECEIVER, "x2": 0}, 0x20)
            (self.folder / "reports" / f"report {n}").write_text(reporters.sentry(crash))

    def test_triage_groups_by_the_first_frame_in_the_app(self):
        self.write_over_releases()
        rows = [
            re.split(r"\s\s+", line.strip())[:4] for line in run("crash", self.folder).stdout.splitlines()[2:]
        ]
        self.assertEqual(rows, [["2", "freed-object", "-", f"-[Job{n} run]"] for n in range(5)])

    def test_examples_are_named_from_the_one_folder(self):
        self.write_over_releases()
        for paths, lead in (
            ([self.folder], ""),
            ([f"{self.folder}/"], ""),
            ([self.folder] * 2, f"{self.folder}/"),
        ):
            self.assertIn(f"  {lead}reports/report 0\n", run("crash", *paths).stdout)

    @unittest.skipUnless(shutil.which("parallel") and shutil.which("jq"), "needs GNU parallel and jq")
    def test_the_recipe_for_a_fleet(self):
        self.write_over_releases()
        guide = (Path(__file__).parents[2] / "docs" / "guides" / "many-crashes.md").read_text()
        recipe = re.search(r"```sh\n(find .*?)```", guide, re.DOTALL)[1]
        (self.folder / "machines").write_text(":\n")  # GNU parallel's name for this machine, without ssh.
        environment = {**os.environ, "PATH": f"{CLI.parent}:{os.environ['PATH']}", "HOME": str(self.folder)}
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", recipe],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
        )
        rows = sorted(line.split(None, 2) for line in done.stdout.splitlines())
        self.assertEqual(rows, [["2", "freed-object", f"-[Job{n} run]"] for n in range(5)], done.stderr)
        self.assertEqual(len(list((self.folder / "reports").iterdir())), 10)
