"""`dispatch` with no operands, with the thread put at the compiler's and the linker's real instructions."""

import struct
import subprocess
import tempfile
from pathlib import Path

from support import binaries
from support.case import Case
from support.core import Core, segments
from support.llvm import llvm_tool
from support.product import MAIN, ask, snapshot

S = snapshot(MAIN)


def calls_to(s, function):
    """Where the app calls it, and the stub that the call goes to."""
    binary = s.folder / "Scenario"
    listing = subprocess.check_output(
        [llvm_tool("llvm-objdump"), "-d", "--macho", "--no-show-raw-insn", binary], text=True
    )
    linked = next(start for _, name, start, *_ in segments(binary.read_bytes()) if name == "__TEXT")
    slide = int(s.truth["runtime"]["images"][0]["address"], 16) - linked
    lines = [line.split() for line in listing.splitlines() if line.endswith(f"stub for: {function}")]
    return [(int(words[0].rstrip(":"), 16) + slide, int(words[2], 16) + slide) for words in lines]


def assemble(triple, source):
    with tempfile.NamedTemporaryFile() as output:
        command = [llvm_tool("llvm-mc"), f"--triple={triple}", "--filetype=obj", "-o", output.name]
        subprocess.run(command, input=source, text=True, check=True)
        image = Path(output.name).read_bytes()
    _, _, _, size, offset, *_ = next(segments(image))
    return image[offset : offset + size]


def symbol(s, name):
    return int(s.truth["runtime"]["libobjc"]["symbols"][name], 16)


def send_to(s, receiver, selector):
    return next(x for x in s.truth["sends"] if (x["receiver_name"], x["selector"]) == (receiver, selector))


class StoppedSend(Case):
    def at(self, core, *words, **registers):
        core.set_registers(**registers)
        return ask(self.save(core), *(words or ["dispatch"]))

    def test_at_a_call_in_its_stub_and_inside_the_messenger(self):
        for s in map(snapshot, (MAIN, "951.1-x86_64-macos", "818.2-arm64-ios", "951.1-arm64_32-watchos")):
            call, stub = calls_to(s, "_objc_msgSend")[0]
            inside = symbol(s, "objc_msgSend") + 16
            for pc, where in ((call, "at a call to"), (stub, "on the way to"), (inside, "inside")):
                answer = self.at(Core(s), pc=pc)
                self.assertEqual(answer.get("stopped"), f"{where} objc_msgSend", (s.name, answer))
                self.assertEqual(answer["imp"], s.imp("-[Son speak]"))

    def test_any_other_call_is_not_a_send(self):
        for pc in calls_to(S, "_orc_note")[0]:
            self.assertIn("not at a call to objc_msgSend", self.at(Core(S), pc=pc)["error"])

    def test_a_selector_stub_supplies_the_selector(self):
        """The snapshots' linker made none, so these are Apple's two forms, assembled."""
        for s, triple in ((S, "arm64e-apple-macos"), (snapshot("951.1-x86_64-macos"), "x86_64-apple-macos")):
            walk = send_to(s, "son", "walk")
            core = Core(s)
            start = (core.spare - 4096) & ~4095
            core.write(
                start + 64, struct.pack("<QQ", int(walk["selector_address"], 16), symbol(s, "objc_msgSend"))
            )
            if s is S:
                # adrp x1 and adrp x17, of this same page.
                source = ".long 0x90000001\n ldr x1, [x1, #64]\n .long 0x90000011\n"
                source += "add x17, x17, #72\n ldr x16, [x17]\n braa x16, x17"
            else:
                source = "movq 57(%rip), %rsi\n jmpq *59(%rip)"
            core.write(start, assemble(triple, source))
            answer = self.at(core, pc=start)
            self.assertEqual((answer["selector"], answer["imp"]), ("walk", walk["imp"]))

    def link_over(self, core, source, *options):
        """Links `source` as a numbered copy of the messengers, over a library that nothing needs."""
        old, new = b"/usr/lib/system/libsystem_platform.dylib", b"/usr/lib/objc/libobjcMsgSend7.dylib"
        base = int(next(i["address"] for i in S.truth["runtime"]["images"] if i["path"] == old.decode()), 16)
        (self.folder / "copy.s").write_text(source)
        binaries.clang("arm64", "-c", self.folder / "copy.s", "-o", self.folder / "copy.o")
        words = ["-dylib", self.folder / "copy.o", *options]
        library = binaries.link("arm64", "opcodes", self.folder / "copy", *words)
        for _, _, start, _, offset, size, _ in segments(library.read_bytes()):
            core.write(base + start, library.read_bytes()[offset : offset + size])
        core.bytes[:] = core.bytes.replace(old, new.ljust(len(old), b"\0"))
        listing = binaries.tool(llvm_tool("llvm-nm"), library)
        return {words[2]: base + int(words[0], 16) for words in map(str.split, listing.splitlines())}

    def test_shared_far_and_class_stubs_lead_to_a_numbered_copy(self):
        walk, foo = send_to(S, "son", "walk"), send_to(S, "Root", "foo")
        source = f"""
            .globl _objc_msgSend
            .p2align 2
            _call_shared: bl _shared
            _call_class: bl _class
            _call_backward: bl _backward
            _shared: adrp x1, _walk@PAGE
                add x1, x1, _walk@PAGEOFF
                b _far
            _class: adrp x0, _words@PAGE
                ldr x0, [x0, _words@PAGEOFF]
                ldr x1, Lfoo
            _far: adr x16, . - 0x100000 + 16
                mov x17, #1
                add x16, x16, x17, lsl #20
                br x16
            _island: b _objc_msgSend
            _backward: adr x16, . + 0x80000 + 16
                mov x17, #-1
                add x16, x16, x17, lsl #19
                br x16
                b _shared
            .p2align 3
            Lfoo: .quad {foo["selector_address"]}
            _words: .quad {foo["receiver"]}
            _walk: .asciz "walk"
            .p2align 2
            _objc_msgSend: .fill 8, 4, 0xd4200020
        """
        for options in ([], ["-no_exported_symbols"]):
            core = Core(S)
            at = self.link_over(core, source, *options)
            for call, send in (("_call_shared", walk), ("_call_backward", walk), ("_call_class", foo)):
                answer = self.at(core, pc=at[call])
                found = [answer.get(field) for field in ("stopped", "selector", "imp")]
                self.assertEqual(found, ["at a call to objc_msgSend", send["selector"], send["imp"]], answer)
            self.assertEqual(self.at(core, pc=at["_objc_msgSend"] + 8)["stopped"], "inside objc_msgSend")

    def test_crash_goes_by_the_load_that_a_paused_copy_is_at(self):
        core = Core(S)
        source = ".p2align 2\n _objc_msgSend: cmp x0, #0\n"
        source += "ldr x14, [x0]\n ldr x11, [x16, #16]\n ldp x17, x9, [x13]"
        entry = self.link_over(core, source)["_objc_msgSend"]
        core.set_registers(x16=S.address("Son"), x13=int(S.classes["Son"]["cache"]["buckets"], 16))
        for offset in range(0, 16, 4):
            self.assertEqual(self.at(core, "crash", pc=entry + offset)["cause"], "unknown", offset)
        answer = self.at(core, "crash", pc=entry + 8, x0=core.allocate(bytes(32)), x14=0, x16=0)
        self.assertEqual([answer["cause"], answer["selector"]], ["freed-object", "speak"])

    def test_a_class_stub_on_intel(self):
        s = snapshot("951.1-x86_64-macos")
        core, foo = Core(s), send_to(s, "Root", "foo")
        source = f"""
            movq Lclass(%rip), %rdi
            leaq Lname(%rip), %rsi
            jmpq *Lsend(%rip)
            Lclass: .quad {foo["receiver"]}
            Lsend: .quad {symbol(s, "objc_msgSend")}
            Lname: .asciz "foo"
        """
        self.assertEqual(
            self.at(core, pc=core.allocate(assemble("x86_64-apple-macos", source)))["imp"], foo["imp"]
        )

    def test_a_super_send_before_and_after_the_messenger_unpacks_it(self):
        core, entry, son = Core(S), symbol(S, "objc_msgSendSuper2"), int(S.objects["son"], 16)
        pair = core.allocate(struct.pack("<QQ", son, S.address("Son")))
        for registers in (
            {"pc": entry, "x0": pair},
            {"pc": entry + 4, "x0": son, "x17": S.address("Son")},
            {"pc": entry + 40, "x0": son, "x16": S.address("Father")},
        ):
            self.assertEqual(
                self.at(core, **registers)["imp"], S.imp("-[Father(SameImage) speak]"), registers
            )
        self.assertIn("cannot be told", self.at(core, x16=S.address("Person"))["error"])
