"""Sends and stubs in the forms that the snapshots' code lacks, from LLVM's assembler and linker."""

import struct

from support import binaries
from support.case import Case
from support.core import Core, segments
from support.llvm import llvm_tool
from support.product import MAIN, ask, ask_all, snapshot, text

from .test_names import FORMS, library
from .test_stopped_send import assemble, send_to, symbol

S = snapshot(MAIN)
CACHED = snapshot("951.1-arm64e-ios-sharedcache")
NAME = '.section __TEXT,__objc_methname,cstring_literals\n Lname: .asciz "ring"\n'


def section(path, name):
    rows = map(str.split, binaries.tool(llvm_tool("llvm-objdump"), "-h", path).splitlines())
    return next(int(row[3], 16) for row in rows if row[1:2] == [name])


class CodeCase(Case):
    def linked(self, source, arch="arm64", *options):
        (self.folder / "a.s").write_text(source)
        binaries.clang(arch, "-c", self.folder / "a.s", "-o", self.folder / "a.o")
        return binaries.link(arch, "opcodes", self.folder / "a", "-dylib", self.folder / "a.o", *options)


class Senders(CodeCase):
    def test_only_a_write_to_its_register_forgets_a_page(self):
        """Most of those that keep it have 8 in the bits where another instruction names its destination."""
        kept = ["ccmp x0, #0, #8, eq", "fmov d8, x0", "ldr d8, [x0]", "stp x8, x8, [x0]", "ldp x8, x9, [sp]"]
        lost = ["add x8, x0, #1", "ldr x8, [x0]", "ldr x8, .", "ldp x8, x9, [x0]", "blr x0"]
        source = ".p2align 2\n" + "".join(
            f"_f{n}: adrp x8, Lref@PAGE\n {code}\n ldr x1, [x8, Lref@PAGEOFF]\n ret\n"
            for n, code in enumerate(kept + lost)
        )
        source += f"{NAME}.section __DATA,__objc_selrefs\n .p2align 3\n Lref: .quad Lname\n"
        found = ask(self.linked(source), "senders", "ring")["senders"]
        self.assertEqual([(kept + lost)[int(each["symbol"][1:])] for each in found], kept)

    def test_too_many_references_to_one_selector_are_refused(self):
        source = f"ret\n{NAME}.section __DATA,__objc_selrefs\n .p2align 3\n" + ".quad Lname\n" * 2000
        self.assert_noted(ask(self.linked(source), "senders", "ring"), "not searched")

    def test_in_the_shared_cache_code_takes_a_selector_by_its_address(self):
        core, selector = Core(CACHED), int(send_to(CACHED, "son", "speak")["selector_address"], 16)
        code = int(CACHED.imp("-[Father(SameImage) speak]"), 16)
        outside = int(CACHED.truth["shared_cache"]["address"], 16) + 0xA4000

        def loading_it(at, then):
            source = (
                f"adrp x1, #{(selector & -4096) - (at & -4096)}\n add x1, x1, #{selector % 4096}\n {then}"
            )
            core.write(at, assemble("arm64-apple-ios", source))

        # A stub, a function that is called like one, and a function that makes a call of its own.
        stub, helper, caller = outside, code + 12, outside + 16
        loading_it(stub, "b . + 4096")
        loading_it(helper, "b . + 4096")
        loading_it(caller, "bl . + 4096")
        calls = "".join(f"bl . + {to - code - 4 * n}\n" for n, to in enumerate((stub, helper, caller)))
        core.write(code, assemble("arm64-apple-ios", calls))
        senders = ask(self.save(core), "senders", "speak", "--image", "libScenario.dylib")["senders"]
        found = [(int(s["address"], 16) - code, s["through"]) for s in senders]
        self.assertEqual([each for each in found if 0 <= each[0] < 24], [(0, "stub"), (16, "reference")])


class StoppedOnIntel(Case):
    def test_a_tail_call_and_a_call_through_a_pointer(self):
        s = snapshot("951.1-x86_64-macos")
        rest = f"ud2\n .fill 200\n Lstub: jmpq *Lsend(%rip)\n Lsend: .quad {symbol(s, 'objc_msgSend')}"
        for branch, where in (("jmp Lstub", "on the way to"), ("callq *Lsend(%rip)", "at a call to")):
            core = Core(s)
            core.set_registers(pc=core.allocate(assemble("x86_64-apple-macos", f"{branch}\n{rest}")))
            answer = ask(self.save(core), "dispatch")
            self.assertEqual(
                [answer.get("stopped"), answer.get("imp")], [f"{where} objc_msgSend", s.imp("-[Son speak]")]
            )


class Words(Case):
    def test_a_stub_is_named_by_the_selector_that_it_sends(self):
        for form in FORMS:
            path = library(*form).stripped
            self.assertRegex(
                text(path, "object", section(path, "__objc_stubs")), "stub that sends (knock|ring)"
            )

    def test_an_images_first_byte_is_its_header(self):
        self.assertIn("Mach-O header", text(S.core, "object", S.truth["runtime"]["images"][0]["address"]))

    def test_each_structure_of_a_class(self):
        core, person = Core(S), S.classes["Person"]
        ro, rw = int(person["ro"], 16), int(person["rw"], 16)
        places = {
            "objc_class": int(person["address"], 16) + 24,
            "class_ro_t": ro + 8,
            "class_rw_t": rw + 8,
            "method list": (core.word(ro + 32) & 0x7FFFFFFFFFFF) + 8,
            "ivar list": core.word(ro + 48) + 8,
        }
        for name, answer in zip(
            places, ask_all(S.core, [["object", hex(at)] for at in places.values()]), strict=True
        ):
            self.assertEqual([answer.get("name"), answer.get("class")], [name, "Person"])

    def test_the_middle_of_a_selector_is_only_text(self):
        for s in (S, CACHED):
            answer = ask(s.core, "object", int(send_to(s, "son", "speak")["selector_address"], 16) + 2)
            self.assertNotEqual(answer.get("what"), "selector", s.name)

    def test_a_word_above_the_last_frame_is_in_no_frame(self):
        core = Core(S)
        core.set_registers(fp=0)
        self.assertNotIn("what", ask(self.save(core), "object", S.truth["thread"]["fp"]))

    def test_methods_says_when_the_list_of_classes_has_a_gap(self):
        core, app = Core(S), S.truth["runtime"]["images"][0]
        linked = next(s[2] for s in segments((S.folder / "Scenario").read_bytes()) if s[1] == "__TEXT")
        classes = section(S.folder / "Scenario", "__objc_classlist") - linked + int(app["address"], 16)
        core.drop_segments(lambda start, _: start <= classes < start + 0x4000)
        self.assert_noted(ask(self.save(core), "methods", "-[Nothing *]"), "may be more")


class UnreadInstructions(CodeCase):
    """No linker here makes armv7k, which has arm64_32's layouts, so that is relabelled."""

    def as_armv7k(self, contents):
        for subtype in (0, 1):
            header = struct.pack("<3I", 0xFEEDFACE, 0x200000C, subtype)
            contents = contents.replace(header, struct.pack("<3I", 0xFEEDFACE, 12, 12))
        (self.folder / "armv7k").write_bytes(contents)
        return self.folder / "armv7k"

    def test_a_core(self):
        core = self.as_armv7k(snapshot("951.1-arm64_32-watchos").core.read_bytes())
        crash, missing = ask_all(core, [["crash", "--thread", "1"], ["class", "x0"]])
        self.assertEqual(crash["cause"], "unknown")
        self.assertNotIn("register", missing["error"])

    def test_a_library(self):
        path = self.linked(
            ".section __TEXT,__objc_stubs,regular,pure_instructions\n .p2align 2\n nop", "arm64_32"
        )
        stubs, path = section(path, "__objc_stubs"), self.as_armv7k(path.read_bytes())
        self.assertEqual(ask(path, "object", stubs)["what"], "code")
        self.assertIn("armv7k", ask(path, "senders", "ring")["error"])
