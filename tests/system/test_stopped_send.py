"""`dispatch` with no operands, with the thread put at the compiler's and the linker's real instructions."""

import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

from support.case import Case
from support.core import Core, segments
from support.product import LLDB, MAIN, ask, snapshot

S = snapshot(MAIN)


def llvm_tool(name):
    return shutil.which(f"{name}-19") or Path(LLDB).with_name(name)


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
            walk = next(
                send
                for send in s.truth["sends"]
                if send["receiver_name"] == "son" and send["selector"] == "walk"
            )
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
