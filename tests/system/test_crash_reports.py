"""`crash` on reports. Recorded faults have the runtime's own answers; the rest are model-labelled."""

import bz2
import gzip
import json
import lzma
import os
import random
import shutil
import subprocess
import textwrap
from dataclasses import replace

from support.case import Case
from support.product import CLI, run
from support.reports import APP, CALLER, LIBOBJC, Crash, all_recorded, crash_of, fill_out, recorded

RECEIVER = 0x600001205D40
FIELDS = ("cause", "receiver", "selector", "class_word")
ABORT = [("libsystem_kernel.dylib", "__pthread_kill", 8), ("libsystem_c.dylib", "abort", 180)]
THROW = [("CoreFoundation", "__exceptionPreprocess", 164), (LIBOBJC, "objc_exception_throw", 88)]


def explain(report, *options):
    data = report.encode() if isinstance(report, str) else report
    return json.loads(run("crash", "--json", *options, stdin=data).stdout)


def brief(answer):
    return [answer.get(name) for name in FIELDS]


def send(offset, fault, **registers):
    return Crash([(LIBOBJC, "objc_msgSend", offset), CALLER], registers, fault)


def aborted(frames, **rest):
    return Crash(frames, exception="EXC_CRASH", signal="SIGABRT", **rest)


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def cut_at(width):
    return each_line(lambda line: "\n".join(line[n : n + width] for n in range(0, len(line), width)))


PASTES = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "UTF-16": lambda text: text.encode("utf-16"),
    "no-break spaces": lambda text: text.replace("  ", " \u00a0"),
    "coloured": lambda text: text.replace("libobjc", "\x1b[1;32mlibobjc\x1b[0m"),
    "indented": each_line(lambda line: "    " + line),
    "quoted": each_line(lambda line: "> > " + line),
    "double-spaced": each_line(lambda line: line + "\n"),
    "fenced": lambda text: (
        f'It crashed! An unrecognized selector? Config: {{"a": 1}}\n```\n{text}```\nThanks'
    ),
    "wrapped": each_line(lambda line: textwrap.fill(line, 72)),
    "wrapped and quoted": each_line(lambda line: textwrap.indent(textwrap.fill(line, 60), "> ")),
    "cut at 80": cut_at(80),
    "cut at 61": cut_at(61),
    "on one line": lambda text: " ".join(text.split()),
}


class Reports(Case):
    def assert_both_forms(self, crash, cause, **fields):
        for report in (crash.text(), crash.ips()):
            answer = explain(report)
            self.assertEqual(
                {name: answer[name] for name in ["cause", *fields]}, {"cause": cause, **fields}, report
            )
        return answer

    def test_registers_of_real_faults(self):
        causes = {
            "freed": {"freed-object"},
            "garbage": {"bad-pointer"},
            "corrupt": {"corrupt-cache", "freed-object"},
        }
        for snapshot in all_recorded():
            truth = snapshot.truth["crash"]
            if truth["signal"] != "SIGSEGV":
                continue
            crash = crash_of(snapshot)
            for report in (
                crash.text(),
                crash.ips(),
                crash.ips(indent=2, sort_keys=True),
                crash.text() + crash.ips(),
            ):
                answer = explain(report)
                self.assertIn(answer["cause"], causes[truth["cause"].split("-")[0]], snapshot.name)
                self.assertEqual(
                    [answer["receiver"], answer["selector"]], [truth["receiver"], truth["selector"]]
                )
                if truth["cause"] == "corrupt-cache":
                    self.assertEqual([answer["load"], answer["confidence"]], ["bucket", "possible"])

    def test_pastes(self):
        unrecognized = aborted(
            ABORT, message="-[NSNull length]: unrecognized selector sent to instance 0x206db76c0"
        )
        for crash in (crash_of(recorded("951.1-arm64e-macos-crash-freed-scribbled")), unrecognized):
            for clean in (crash.text().expandtabs(), crash.ips()):
                want = brief(explain(clean))
                self.assertNotIn(None, want[:3])
                for name, paste in PASTES.items():
                    with self.subTest(paste=name, form=clean[:5], cause=want[0]):
                        self.assertEqual(brief(explain(paste(clean))), want)

    def test_a_cut_report_is_never_wrong(self):
        crash = crash_of(recorded("951.1-arm64e-macos-crash-freed-freelist"))
        for form, clean in enumerate((crash.text(), crash.ips())):
            want = brief(explain(clean))
            for size in range(1, len(clean)):
                (self.folder / f"{form}-{size}").write_text(clean[:size])
            for line in run("crash", "--json", *self.folder.glob(f"{form}-*")).stdout.splitlines():
                answer = json.loads(line)
                for got, right in zip(brief(answer), want, strict=True):
                    self.assertIn(got, (None, "unknown", right), answer)

    def test_damaged_reports_get_one_line_each(self):
        chance = random.Random(6)
        crash = crash_of(recorded("680-x86_64-macos-crash-freed-freelist"))
        for n in range(600):
            data = bytearray((crash.text() if n % 2 else crash.ips()).encode())
            for _ in range(chance.randrange(1, 12)):
                at = chance.randrange(len(data))
                data[at : at + chance.randrange(12)] = chance.choice(
                    [b"", b"[", b"}", b"0x", b'"', b"\xff", b"\n", b" 1 "]
                )
            (self.folder / str(n)).write_bytes(data)
        lines = run("crash", "--json", self.folder).stdout.splitlines()
        self.assertEqual(len({json.loads(line)["file"] for line in lines}), 600)

    def test_marks_of_each_allocator(self):
        marks = {
            0: "zero",
            0x5555555555555555: "MallocScribble",
            0xBADD8A65710BBEAD: "nano",
            0x35834D695D40: "nano",
        }
        for word, mark in (marks | {0x9000060000120600: "tiny"}).items():
            cls = word & 0x7FFFFFFFFFF8
            crash = send(32, cls + 0x10, x0=RECEIVER, x14=word, x16=cls)
            answer = self.assert_both_forms(crash, "freed-object", isa_word=hex(word), class_word=hex(cls))
            self.assertIn(mark, json.dumps(answer["evidence"]))

    def test_pointers_that_never_were_objects(self):
        for word, why in {
            42: "integer 42",
            0x6F77206F6C6C6568: "hello wo",
            0x1234567: "aligned",
            1 << 40: "memory",
        }.items():
            answer = self.assert_both_forms(
                send(8, word, x0=word), "bad-pointer", receiver=hex(word), load="isa"
            )
            self.assertIn(why, answer["verdict"])

    def test_the_instruction_names_the_register(self):
        # The bytes are llvm-mc's, for `ldr x10, [x7, #16]` and `testb $4, 32(%r14)`.
        arm = replace(send(99, 0x4010, x0=RECEIVER, x7=0x4000), instruction=bytes.fromhex("ea0840f9"))
        intel = Crash([(LIBOBJC, "objc_release", 31)], {"rdi": RECEIVER, "r14": 0x4000}, 0x4020, cpu="X86-64")
        for crash in (arm, replace(intel, instruction=bytes.fromhex("41f6462004"))):
            self.assertEqual(brief(explain(crash.ips())), ["freed-object", hex(RECEIVER), None, "0x4000"])
            self.assertIsNone(explain(crash.text())["class_word"])

    def test_failed_authentication(self):
        crash = replace(send(24, None, x0=RECEIVER, x16=0x4000), subtype="EXC_ARM_PAC_FAIL")
        self.assert_both_forms(crash, "freed-object", class_word="0x4000")
        self.assert_both_forms(replace(crash, frames=[CALLER]), "not-objc")

    def test_messages(self):
        for message, cause in {
            "Attempt to use unknown class 0x101038400.": "unknown-class",
            "Method cache corrupted. This may be a message to an invalid object": "corrupt-cache",
            "+[Dog bark]: unrecognized selector sent to class 0x1000": "unrecognized-selector",
            "Cannot form weak reference to instance (0x1000) of class Dog. It is possible": "freed-object",
        }.items():
            self.assert_both_forms(aborted(ABORT, message=message), cause)
        redacted = aborted(ABORT, message="-[%s %s]: unrecognized selector sent to instance %p")
        self.assert_both_forms(redacted, "unrecognized-selector", selector=None, receiver=None)

    def test_other_crashes_blame_no_object(self):
        looks_freed = {"x0": RECEIVER, "x16": 0, "sp": 0x16D000000}
        survived = "-[Dog bark]: unrecognized selector sent to instance 0x1000"
        forwarded = [
            *THROW,
            ("CoreFoundation", "-[NSArray objectAtIndex:]", 8),
            ("CoreFoundation", "__invoking___", 8),
        ]
        for crash in (
            Crash([CALLER], looks_freed, 0x10),
            Crash([CALLER], looks_freed, 0x10, message=survived),
            Crash(
                [("libsystem_platform.dylib", "_platform_strlen", 4), (LIBOBJC, "objc_release", 16)],
                looks_freed,
                0,
            ),
            Crash([(APP, "objc_release_helper", 16)], looks_freed, 0x20),
            Crash(
                [(LIBOBJC, "lookUpImpOrForward", 4), (LIBOBJC, "_objc_msgSend_uncached", 68)],
                looks_freed,
                0x16CFFFFF0,
            ),
            Crash([CALLER], looks_freed, exception="EXC_BREAKPOINT", signal="SIGTRAP"),
            replace(send(32, None, **looks_freed), exception="EXC_CRASH", signal="SIGKILL"),
            aborted([*ABORT, ("libsystem_c.dylib", "__assert_rtn", 284), CALLER]),
            aborted([*ABORT, ("libsystem_malloc.dylib", "malloc_vreport", 896), CALLER]),
            aborted(ABORT, thrown=[*forwarded, ("CoreFoundation", "___forwarding___", 8), CALLER]),
            aborted(
                [*ABORT, (LIBOBJC, "_objc_terminate()", 8)],
                message="uncaught exception of type std::bad_alloc",
            ),
        ):
            self.assert_both_forms(crash, "not-objc", receiver=None)

    def test_thin_evidence_is_unknown(self):
        for crash in (
            Crash([(LIBOBJC, "", 9332)], fault=0x10),
            aborted([*ABORT, CALLER, ("libsystem_platform.dylib", "_sigtramp", 56)]),
            aborted([*ABORT, (APP, "", 64), (LIBOBJC, "", 9332), ("libc++abi.dylib", "", 64)]),
            aborted([*ABORT, (LIBOBJC, "_objc_terminate()", 144), CALLER]),
        ):
            self.assertTrue(self.assert_both_forms(crash, "unknown")["notes"])

    def test_a_symbol_alone_gives_the_likeliest_cause(self):
        answer = self.assert_both_forms(send(200, 0x12345678), "freed-object", confidence="possible")
        self.assert_noted(answer, "would settle it")
        self.assert_both_forms(send(200, 7), "bad-pointer", confidence="possible")

    def test_without_symbols(self):
        crash = Crash([(LIBOBJC, "", 9332)], {"x0": RECEIVER, "x16": 0x4000}, 0x4010)
        self.assert_both_forms(crash, "freed-object", class_word="0x4000")
        named = replace(crash, fault=0x1C, selector="bark").text()
        self.assertEqual(brief(explain(named)), ["freed-object", hex(RECEIVER), "bark", None])

    def test_lldb_transcript(self):
        answer = explain(
            "* thread #1, stop reason = EXC_BAD_ACCESS (code=1, address=0x10)\n"
            "  * frame #0: 0x000000018c5a4420 libobjc.A.dylib`objc_msgSend + 32\n"
            "    frame #1: 0x0000000102a45f10 Notes`main + 8 at main.m:3\n"
            "General Purpose Registers:\n  x0 = 0x0000600001205d40\n  x16 = 0x0000000000000000\n"
        )
        self.assertEqual(brief(answer), ["freed-object", hex(RECEIVER), None, "0x0"])

    def test_what_is_no_report(self):
        for data in (
            b"",
            b"Is EXC_BAD_ACCESS bad?\n",
            b'{"name": "x"}',
            bytes(range(256)),
            b"[" * 99999,
            b"a" * (17 << 20),
        ):
            (self.folder / "input").write_bytes(data)
            done = run("crash", self.folder / "input")
            self.assertEqual((done.returncode, done.stdout, done.stderr.count("\n")), (2, "", 1))

    def test_a_failed_tag_check_is_no_bad_pointer(self):
        tagged = 0x0E00000C42C1C6E0
        fault = {
            "fault": None,
            "signal": "SIGKILL",
            "subtype": f"EXC_ARM_MTE_TAGCHECK_FAIL at {tagged:#018x}",
        }
        for image in (LIBOBJC, "libobjcMsgSend12.dylib"):
            crash = Crash([(image, "objc_msgSend", 8), CALLER], {"x0": tagged}, **fault)
            self.assert_both_forms(crash, "freed-object", receiver=hex(tagged), confidence="likely")
        self.assert_both_forms(Crash([(LIBOBJC, "weak_clear_no_lock", 8)], **fault), "freed-object")
        self.assertIn(
            "freed or overrun", self.assert_both_forms(Crash([CALLER], **fault), "not-objc")["verdict"]
        )

    def test_a_second_report_lends_nothing_to_the_first(self):
        first = aborted([*ABORT, CALLER])
        second = aborted(
            ABORT, message="-[NSNull length]: unrecognized selector sent to instance 0x206db76c0"
        )
        for one in (first.ips(), first.text(), first.text().split("Binary Images")[0]):
            self.assertEqual(explain(one)["more_reports"], [])
            answer = explain(one + (second.ips() if one[0] == "{" else second.text()))
            self.assertEqual(answer["cause"], "not-objc")
            self.assertEqual(answer["more_reports"][0]["selector"], "length")

    def test_a_compressed_report_is_said_to_be(self):
        for module, tool in ((gzip, "gunzip"), (bz2, "bunzip2"), (lzma, "unxz")):
            self.assertIn(f"`{tool}`", explain(module.compress(send(8, 8).ips().encode()))["error"])

    def test_an_unreadable_subfolder_is_named(self):
        for name in "abc":
            (self.folder / name).mkdir()
            (self.folder / name / "report").write_text(send(8, 8).text())
        self.folder.chmod(0o755)
        (self.folder / "b").chmod(0)
        self.addCleanup((self.folder / "b").chmod, 0o700)
        # Root can list anything, and another user may not be able to reach the build.
        program = shutil.copy(CLI, self.folder / ".objc-isa")
        user = "nobody" if os.geteuid() == 0 else None
        done = subprocess.run([program, "crash", self.folder], capture_output=True, text=True, user=user)
        self.assertIn("2 crashes", done.stdout)
        self.assertIn(f"cannot list {self.folder / 'b'}: Permission denied", done.stdout + done.stderr)

    def test_images_add_names(self):
        snapshot = recorded("951.1-arm64e-macos-crash-corrupt-cache")
        son = next(cls for cls in snapshot.truth["classes"] if cls["name"] == "Son")
        method = next(method for method in son["methods"] if method.get("imp_symbol"))
        app = snapshot.truth["runtime"]["images"][0]
        base = int(app["address"], 16)
        crash = crash_of(snapshot)
        crash.frames[1] = (APP, "", int(method["imp"], 16) - base + 4)
        crash.images, crash.selector = {APP: (base, app["uuid"])}, ""
        shutil.copy(snapshot.folder / "Scenario", self.folder / "renamed")
        self.assertIsNone(explain(crash.text())["selector"])
        answer = explain(crash.text(), "--images", self.folder)
        self.assertEqual([answer["selector"], answer["class"]], ["speak", "Son"])
        self.assertIn(f"{method['imp_symbol']} + 4", json.dumps(answer["evidence"]))

    def test_many(self):
        freed = fill_out(replace(send(32, 0x10, x0=RECEIVER, x16=0), selector="bark"), 1, 3, 10)
        for n in range(300):
            (self.folder / f"{n:03}.ips").write_text(
                freed.ips() if n % 3 else Crash([CALLER], fault=0).text()
            )
        (self.folder / "notes.txt").write_text("no report")
        words = [
            "crash",
            self.folder,
            self.folder / "missing",
            recorded("951.1-arm64e-macos-crash-freed-zeroed").core,
        ]
        one, four = (run(*words, "--json", "--jobs", jobs).stdout for jobs in (1, 4))
        self.assertEqual(one, four)
        answers = [json.loads(line) for line in one.splitlines()]
        self.assertEqual((len(answers), sum("error" in answer for answer in answers)), (303, 2))
        table = [line.split()[:3] for line in run(*words).stdout.splitlines()[2:5]]
        self.assertEqual(
            table, [["200", "freed-object", "bark"], ["100", "not-objc", "-"], ["1", "freed-object", "speak"]]
        )
