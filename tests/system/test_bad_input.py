"""Wrong operands and wrong files get one clear line; garbage pointers get a verdict."""

import json
import struct
import zipfile

from support.binaries import build, clang, compiled, link, tool
from support.case import Case
from support.llvm import llvm_tool
from support.product import MAIN, ask, run, snapshot

S = snapshot(MAIN)


class BadInput(Case):
    def assert_fails(self, status, phrase, *words):
        done = run(*words)
        self.assertEqual(
            (done.returncode, done.stdout, done.stderr.count("\n")), (status, "", 1), done.stderr
        )
        self.assertIn(phrase, done.stderr)
        self.assertIn(phrase, json.loads(run(*words, "--json").stdout)["error"])

    def test_operands(self):
        for status, phrase, *words in (
            (1, "did you mean Father?", "class", "Fahter"),
            (1, "did you mean Greeter?", "protocol", "greeter"),
            (1, "nothing is mapped there", "class", "0x7000"),
            (1, "0x18c605120 is not in the target", "class", S.classes["NSObject"]["address"]),
            (2, "write 0x6000012058a0", "object", "6000012058a0"),
            (2, "not a number", "object", "0xzz"),
            (2, "no register $rdi", "object", "$rdi"),
            (2, "the core has 1 thread", "object", "--thread", "2"),
            (2, "needs a selector", "dispatch", "Son"),
            (2, "CLASS is required", "class"),
            (2, "did you mean dispatch?", "dispach"),
            (2, "it is one of", "info", "--variant", "ppc"),
            (2, "older than 680", "info", "--objc4", "532"),
            (2, "no such file or folder", "info", "--images", self.folder / "absent"),
        ):
            with self.subTest(words):
                self.assert_fails(status, phrase, *words, "-t", S.core)

    def test_files(self):
        whole = S.core.read_bytes()
        for phrase, contents in (
            ("it is empty", b""),
            ("does not start with a Mach-O header", b"hello, world\n" * 9),
            ("unpack it first", b"\xfd7zXZ\0" + bytes(99)),
            ("truncated: it ends at byte 200", whole[:200]),
        ):
            (self.folder / "file").write_bytes(contents)
            self.assert_fails(2, phrase, "info", "-t", self.folder / "file")
        self.assert_fails(2, "No such file", "info", "-t", self.folder / "absent")
        self.assert_fails(2, "a folder with no binary", "info", "-t", self.folder)
        self.assert_fails(2, "needs a target", "info")

    def test_binaries_that_cannot_be_read(self):
        folder, made = self.folder, build("arm64", "chained")
        tool(llvm_tool("llvm-ar"), "rc", folder / "libZoo.a", compiled("arm64", "Zoo"))
        tool(llvm_tool("dsymutil"), made.library, "-o", folder / "Zoo.dSYM")
        with zipfile.ZipFile(folder / "App.ipa", "w") as archive:
            archive.write(made.executable, "Payload/App.app/App")

        (folder / "plain.c").write_text("int answer(void) { return 42; }")
        clang("arm64", "-c", folder / "plain.c", "-o", folder / "plain.o")
        link("arm64", "chained", folder / "plain.dylib", "-dylib", folder / "plain.o")

        encrypted = bytearray(made.executable.read_bytes())
        struct.pack_into("<I", encrypted, encrypted.index(struct.pack("<2I", 0x2C, 24)) + 16, 1)
        (folder / "encrypted").write_bytes(encrypted)

        # ld64.lld cannot link for i386: a header, and one command for an empty __OBJC segment.
        legacy = struct.pack("<9I16s32x", 0xFEEDFACE, 7, 3, 2, 1, 56, 0, 1, 56, b"__OBJC")
        (folder / "legacy").write_bytes(legacy)

        for phrase, path in (
            ("static archive", folder / "libZoo.a"),
            ("object file", compiled("arm64", "Zoo")),
            ("is a dSYM", folder / "Zoo.dSYM"),
            ("is a dSYM", folder / "Zoo.dSYM/Contents/Resources/DWARF/Zoo"),
            ("unzip it", folder / "App.ipa"),
            ("has no Objective-C", folder / "plain.dylib"),
            ("encrypted by the App Store", folder / "encrypted"),
            ("legacy runtime", folder / "legacy"),
            ("No such file", folder / "Absent.app"),
        ):
            with self.subTest(path.name):
                self.assert_fails(2, phrase, path)
        self.assert_fails(2, "no x86_64 slice", "dump", "-t", made.app, "--arch", "x86_64")
        self.assert_fails(2, "cannot make the folder", "dump", "-t", made.app, "-o", folder / "legacy")

    def test_a_truncated_core_answers_what_it_can(self):
        path = self.folder / "cut.core"
        path.write_bytes(S.core.read_bytes()[:0x9E000])  # All but the heap.
        self.assertEqual(ask(path, "class", "Untouched")["address"], S.classes["Untouched"]["address"])
        answer = ask(path, "dispatch", S.objects["son"], "speak")
        self.assertEqual(answer["outcome"], "unknown")
        self.assert_noted(answer, S.objects["son"])
        self.assert_noted(answer, "truncated")
        self.assertEqual(ask(path, "verify")["problems"], [])

    def test_garbage_pointers(self):
        for word, kind, phrase in (
            ("5", "invalid", "small integer"),
            ("0x6f6c6c6568202020", "invalid", 'the text "   hello"'),
            (hex(int(S.objects["son"], 16) + 1), "invalid", "not aligned"),
            ("0xbadc0de00", "invalid", "nothing is mapped"),
            ("0x8000000000000001", "invalid", "no class is registered"),
            (S.objects["freed_scribbled"], "freed", "0x55"),
            (S.objects["freed_zeroed"], "invalid", "first word is zero"),
            (S.objects["freed_free_list"], "invalid", "leads to no class"),
            (S.objects["nsobject"], "unknown", "0x18c605120"),
        ):
            answer = ask(S.core, "object", word)
            self.assertEqual(answer["kind"], kind, word)
            self.assertIn(phrase, answer["reason"])
            outcome = ask(S.core, "dispatch", word, "speak")["outcome"]
            self.assertEqual(outcome, "unknown" if kind == "unknown" else "crash")

    def test_batch_answers_each_line_however_it_was_saved(self):
        def answers(script):
            return run("batch", "-t", S.core, "--json", stdin=script).stdout.splitlines()

        clean = answers(b"object $x0\nclass 'Son\nbatch\nkind Son Root\n")
        self.assertEqual(["error" in json.loads(line) for line in clean], [False, True, True, False])
        pasted = b"\xef\xbb\xbfobjc-isa object $x0\r\n\r\n# why\r\n class 'Son\r\nbatch\r\nkind\tSon  Root"
        self.assertEqual(answers(pasted), clean)
        self.assertIn("UTF-8", answers("info\n".encode("utf-16"))[0])

    def test_options_go_before_or_after_the_command(self):
        self.assertEqual(
            run("-t", S.core, "--json", "object").stdout, run("object", "--json", f"--target={S.core}").stdout
        )
