"""Names for words and for stripped code, against recorded answers and the symbols that were stripped."""

import json
import re
import struct
import uuid
from functools import cache

from support import binaries
from support.binaries import tool
from support.case import Case
from support.core import Core, load_commands
from support.llvm import llvm_tool
from support.product import MAIN, ask, ask_all, run, snapshot, snapshots, text
from support.reports import APP, LIBOBJC, Crash, all_recorded
from support.zones import NANO, XZONE, recorded

LC_UUID, LC_FUNCTION_STARTS = 0x1B, 0x26
S = snapshot(MAIN)
SOURCE = """
#import <objc/NSObject.h>
void ring(id) __asm("_objc_msgSend$ring");
void knock(id) __asm("_objc_msgSend$knock");
volatile int sink;
@interface Feed : NSObject
- (void)ring;
@end
void exported(id other) { ring(other); knock(other); }
@implementation Feed
- (void)fire { ring(self); sink = 1; }
+ (void)warmUp { sink = 2; [(id)self ring]; sink = 3; }
@end
__attribute__((used, noinline)) static void after_a_method(id other) { sink = 4; knock(other); ring(other); }
@implementation Feed (Paging)
- (void)fireLater { after_a_method(self); sink = 5; }
@end
@implementation NSObject (Feed)
- (void)misfire { sink = 6; sink = 7; }
@end
"""
FORMS = [("arm64", "relative"), ("arm64", "opcodes"), ("x86_64", "chained")]


class Library:
    def __init__(self, arch, style):
        folder = binaries.FOLDER / f"names-{arch}-{style}"
        folder.mkdir()
        (folder / "feed.m").write_text(SOURCE)
        binaries.clang(arch, "-O1", "-c", folder / "feed.m", "-o", folder / "feed.o")
        words = ["-dylib", folder / "feed.o", "-undefined", "dynamic_lookup"]
        self.whole = binaries.link(arch, style, folder / "whole" / "Feed", *words)
        (folder / "stripped").mkdir()
        self.stripped = folder / "stripped" / "Feed"
        tool(llvm_tool("llvm-strip"), "-x", self.whole, "-o", self.stripped)
        listing = tool(llvm_tool("llvm-nm"), self.whole, "-s", "__TEXT", "__text").splitlines()
        rows = (line.split(" ", 2) for line in listing)
        self.functions = {name.removeprefix("_"): int(address, 16) for address, _, name in rows}


library = cache(Library)


def part(answer, *fields):
    return [answer.get(field) for field in fields]


class Words(Case):
    def test_on_every_runtime(self):
        for s in snapshots():
            son = next(o for o in s.truth["objects"] if o["label"] == "son")
            send = next(
                x for x in s.truth["sends"] if (x["receiver"], x["selector"]) == (son["address"], "speak")
            )
            cls = s.classes["Son"]
            cases = [
                (send["selector_address"], {"what": "selector", "name": "speak"}),
                (int(send["imp"], 16) + 5, {"what": "code", "symbol": send["imp_symbol"], "offset": 5}),
                (int(son["address"], 16) + 12, {"what": "interior", "start": son["address"], "offset": 12}),
                (cls["cache"]["buckets"], {"what": "cache", "class": "Son"}),
                (cls["ro"], {"what": "structure", "name": "class_ro_t", "class": "Son"}),
                (son["address"], {"what": None, "kind": "instance"}),
                (0x7654320, {"what": None}),
            ]
            answers = ask_all(s.core, [["object", str(word)] for word, _ in cases])
            for (word, want), got in zip(cases, answers, strict=True):
                self.assertEqual({field: got.get(field) for field in want}, want, (s.name, word))

    def test_other_words(self):
        core, son = Core(S), next(o for o in S.truth["objects"] if o["label"] == "son")
        pool = ask(S.core, "pools")["entries"][0]["slot"]
        table = int(S.truth["runtime"]["libobjc"]["symbols"]["_ZN4objcL17smallMethodIMPMapE"], 16)
        cases = [
            (son["isa_word"], {"what": "isa", "class": "Son"}),
            (core.allocate(b"a line of text\0"), {"what": "c-string", "name": "a line of text"}),
            (core.word(S.address("Son", "ro") + 24), {"what": "c-string", "name": "Son"}),
            (table, {"what": "global", "symbol": "_ZN4objcL17smallMethodIMPMapE", "offset": 0}),
            (S.truth["thread"]["fp"], {"what": "stack", "thread": 1}),
            (pool, {"what": "pool-page"}),
            (int(S.imp("-[Son speak]"), 16) | 0x3A << 48, {"what": "code", "symbol": "-[Son speak]"}),
            (int(son["address"], 16) + 16, {"what": "interior", "name": "score"}),
            (0x600001208170, {"what": None, "kind": "freed"}),
            (core.allocate(b"\x55" * 31 + b"\0") + 1, {"what": None}),
        ]
        answers = ask_all(self.save(core), [["object", str(word)] for word, _ in cases])
        for (word, want), got in zip(cases, answers, strict=True):
            self.assertEqual({field: got.get(field) for field in want}, want, word)

    def test_an_object_of_an_unreadable_class_is_not_inside_its_stale_neighbour(self):
        s = snapshot("680-x86_64-macos")
        cut, whole = self.folder / "cut.core", s.core.read_bytes()
        objects = [o for o in s.truth["objects"] if "isa_word" in o]
        for step in range(28, 36):
            cut.write_bytes(whole[: len(whole) * step // 41])
            answers = ask_all(cut, [["object", o["address"]] for o in objects])
            self.assertEqual([a["address"] for a in answers if a.get("what") == "interior"], [], step)

    def test_mallocs_blocks(self):
        for s in map(recorded, (XZONE, NANO)):
            probes = [p for p in s.malloc["probes"] if p["state"] in ("in-use", "free")]
            answers = ask_all(s.core, [["object", p["address"]] for p in probes])
            for want, got in zip(probes, answers, strict=True):
                if want["state"] == "free":
                    self.assertNotIn("what", got, want)
                elif got.get("what") in ("buffer", "interior"):
                    self.assertEqual(got["start"], want["start"])
                    self.assertEqual(got.get("size", want["size"]), want["size"])
            self.assertLessEqual({"buffer", "interior"}, {got.get("what") for got in answers})

    def test_an_address_alone_means_object(self):
        for word in (S.objects["son"], "$x1"):
            self.assertEqual(text(S.core, word), text(S.core, "object", word))

    def test_registers(self):
        rows = {row["register"]: row for row in ask(S.core, "registers")["registers"]}
        self.assertEqual({name: row["value"] for name, row in rows.items()}, S.truth["thread"])
        self.assertEqual(part(rows["x0"], "kind", "class"), ["instance", "Son"])
        self.assertEqual(part(rows["x1"], "what", "name"), ["selector", "speak"])
        self.assertEqual([rows["lr"]["what"], rows["sp"]["what"]], ["code", "stack"])


class Stacks(Case):
    def test_the_messengers_caller_is_not_skipped(self):
        for s in all_recorded():
            if s.truth["crash"]["cause"] != "unrecognized-selector":
                frames = ask(s.core, "bt")["frames"]
                self.assertEqual([f["symbol"] for f in frames[:2]], ["objc_msgSend", "crash_site"], s.name)

    def stack(self, returns, **registers):
        core, record = Core(S), 0
        for address in reversed(returns):
            record = core.allocate(struct.pack("<QQ", record, address))
        core.set_registers(fp=record, **registers)
        return [frame["symbol"] for frame in ask(self.save(core), "bt")["frames"]]

    def test_the_link_register_counts_only_while_it_holds_the_caller(self):
        son, father = (int(S.imp(name), 16) for name in ("-[Son speak]", "-[Father(SameImage) speak]"))
        both = ["-[Son speak]", "-[Father(SameImage) speak]"]
        self.assertEqual(self.stack([], pc=son, lr=father + 8), both)
        self.assertEqual(self.stack([father + 8], pc=son + 8, lr=father + 8), both)
        self.assertEqual(self.stack([father + 8], pc=son + 8, lr=son + 4), both)
        self.assertEqual(self.stack([father + 8], pc=son + 8, lr=0x1234), both)
        self.assertEqual(self.stack([son + 8] * 3, pc=son + 8, lr=son + 4), both[:1] * 4)

    def test_a_chain_that_loops_ends(self):
        core = Core(S)
        record = core.allocate(bytes(16))
        core.write(record, struct.pack("<QQ", record, int(S.imp("-[Son speak]"), 16) + 4))
        core.set_registers(fp=record)
        self.assertLessEqual(len(ask(self.save(core), "bt", "--limit", "0")["frames"]), 3)
        self.assertIn("1 thread", ask(S.core, "bt", "--thread", "2")["error"])


class StrippedCode(Case):
    def names(self, path, functions, offset):
        answers = ask_all(path, [["object", hex(start + offset)] for start in functions.values()])
        return {name: answer["symbol"] for name, answer in zip(functions, answers, strict=True)}

    def test_methods_are_named_and_their_neighbours_are_not(self):
        for form in FORMS:
            built = library(*form)
            want = {name: None if name == "after_a_method" else name for name in built.functions}
            self.assertEqual(len(want), 6)
            # Three times, to pass from scanning to the index.
            for offset in (0, 1, 4):
                self.assertEqual(self.names(built.stripped, built.functions, offset), want, form)
            answer = ask(built.stripped, "object", hex(built.functions["-[Feed fire]"] + 4))
            self.assertEqual(part(answer, "offset", "symbol_origin"), [4, "method-list"])

    def test_without_function_starts_only_a_whole_table_gives_offsets(self):
        built = library(*FORMS[0])
        for source, is_whole in ((built.whole, True), (built.stripped, False)):
            image = bytearray(source.read_bytes())
            at = next(at for kind, at in load_commands(image) if kind == LC_FUNCTION_STARTS)
            struct.pack_into("<I", image, at + 12, 0)
            (self.folder / "Feed").write_bytes(image)
            want = {name: name if is_whole else None for name in built.functions}
            self.assertEqual(self.names(self.folder / "Feed", built.functions, 4), want)

    def test_a_report_with_a_stripped_binary(self):
        built = library(*FORMS[0])
        image = built.stripped.read_bytes()
        at = next(at for kind, at in load_commands(image) if kind == LC_UUID)
        for name, shown in (
            ("-[Feed(Paging) fireLater]", "-[Feed(Paging) fireLater] + 8"),
            ("after_a_method", "0x"),
        ):
            crash = Crash([(LIBOBJC, "objc_msgSend", 8), (APP, "", built.functions[name] + 8)], fault=8)
            crash.images = {APP: (0x104000000, uuid.UUID(bytes=image[at + 8 : at + 24]))}
            done = run("crash", "--json", "--images", built.stripped.parent, stdin=crash.ips().encode())
            caller = next(
                clue for clue in json.loads(done.stdout)["evidence"] if clue["subject"] == "called from"
            )
            self.assertTrue(caller["meaning"].startswith(shown), caller)

    def test_a_swizzled_method_keeps_its_compiled_name(self):
        core = Core(S)
        for image in S.truth["runtime"]["images"]:
            header = int(image["address"], 16)
            at = next(at for kind, at in load_commands(core.read(header, 16384)) if kind == 0x2)  # LC_SYMTAB
            core.write(header + at + 12, bytes(4))
        methods = [
            m
            for name in ("Son", "Father", "Person")
            for m in S.classes[name]["methods"]
            if m.get("imp_symbol")
        ]
        answers = ask_all(self.save(core), [["object", m["imp"]] for m in methods])
        named = [
            (got["symbol"], m["imp_symbol"]) for m, got in zip(methods, answers, strict=True) if got["symbol"]
        ]
        self.assertGreater(len(named), 10)
        self.assertEqual([got for got, _ in named], [want for _, want in named])


class Searches(Case):
    def found(self, target, pattern):
        methods = ask(target, "methods", pattern, "--limit", "0")["methods"]
        return [("+" if m["meta"] else "-", m["class"], m["category"], m["selector"]) for m in methods]

    def test_methods_in_a_file(self):
        fire, later = ("-", "Feed", None, "fire"), ("-", "Feed", "Paging", "fireLater")
        misfire, warm = ("-", "NSObject", "Feed", "misfire"), ("+", "Feed", None, "warmUp")
        for pattern, want in {
            "FIRE": [fire, later, misfire],
            "fire*": [fire, later],
            "f?re": [fire],
            "[fw]*[pr]": [later, warm],
            "-[Feed fire]": [fire],
            "-[F* *]": [fire, later],
            "+[* *]": [warm],
            "[Feed *]": [fire, later, warm],
            "-[*(*) *]": [later, misfire],
            "-[Fee fire]": [],
        }.items():
            self.assertEqual(self.found(library(*FORMS[0]).stripped, pattern), want, pattern)
        self.assertEqual(run("methods", "-[Feed]", "-t", S.core).returncode, 2)

    def test_methods_in_a_process(self):
        for s in map(snapshot, (MAIN, "680-x86_64-macos", "951.1-arm64e-ios-sharedcache")):
            found = ask(s.core, "methods", "-[* speak]", "--limit", "0")["methods"]
            recorded = [(c["name"], m) for c in s.truth["classes"] for m in c.get("methods", [])]
            want = {(name, m["imp"]) for name, m in recorded if m["selector"] == "speak"}
            self.assertGreater(len(want), 1)
            self.assertLessEqual(want, {(m["class"], m["imp"]) for m in found})
        answer = ask(S.core, "methods", "speak", "--limit", "1")
        self.assertEqual([len(answer["methods"]), answer["count"] > 1], [1, True])

    def test_senders(self):
        for form in FORMS:
            built = library(*form)
            listing = tool(llvm_tool("llvm-objdump"), "-d", "--no-show-raw-insn", built.whole)
            for selector in ("ring", "knock"):
                calls = re.findall(
                    rf"^ *(\w+):\s+(?:bl?|callq|jmp)\s.*<_objc_msgSend\${selector}>", listing, re.M
                )
                senders = ask(built.stripped, "senders", selector)["senders"]
                self.assertGreater(len(calls), 1)
                stubs = [int(s["address"], 16) for s in senders if s["through"] == "stub"]
                self.assertEqual(stubs, [int(call, 16) for call in calls], form)
                direct = [s["symbol"] for s in senders if s["through"] == "reference"]
                self.assertEqual(direct, ["+[Feed warmUp]"] if selector == "ring" else [], form)
            self.assertEqual(run("senders", "rin", "-t", built.stripped).returncode, 1)

    def test_a_page_is_forgotten_when_its_register_is_reused(self):
        load = "ldr x1, [x8, Lref@PAGEOFF]"
        between = {
            "_kept": "str x8, [sp]\n cmp x8, #0\n ldr q8, [sp]\n b.eq 1f\n 1:",
            "_moved": "mov x8, x0",
            "_loaded": "ldp x9, x8, [x0]",
            "_called": "bl _kept",
            "_next": "ret\n _other:",
        }
        source = ".p2align 2\n" + "".join(
            f"{name}: adrp x8, Lref@PAGE\n {code}\n {load}\n ret\n" for name, code in between.items()
        )
        source += '.section __TEXT,__objc_methname,cstring_literals\n Lname: .asciz "ring"\n'
        source += (
            ".section __DATA,__objc_selrefs,literal_pointers,no_dead_strip\n .p2align 3\n Lref: .quad Lname\n"
        )
        (self.folder / "a.s").write_text(source + ".subsections_via_symbols\n")
        binaries.clang("arm64", "-c", self.folder / "a.s", "-o", self.folder / "a.o")
        linked = binaries.link("arm64", "chained", self.folder / "a", "-dylib", self.folder / "a.o")
        self.assertEqual([s["symbol"] for s in ask(linked, "senders", "ring")["senders"]], ["kept"])
