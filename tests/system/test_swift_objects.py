"""Swift's objects, built here from the fixture's real classes."""

import struct

from support.case import Case
from support.product import ask, ask_all, text
from support.swift import APP, DEINITED, FRESH, SwiftProcess, recorded_classes, small_string, words


class SwiftCase(Case):
    def setUp(self):
        super().setUp()
        self.process = SwiftProcess()

    def core(self):
        return self.process.save(self.folder / "swift.core")

    def fields(self, address):
        return {ivar["name"]: ivar for ivar in ask(self.core(), "object", hex(address))["ivars"]}


class Values(SwiftCase):
    def test_every_field_comes_to_the_size_that_swift_gave_it(self):
        plain = [c for c in recorded_classes().values() if not c["generic"]]
        names = [c["plain_name"][9:] for c in plain]
        names = [n for n in names if f"_$s8Scenario{len(n)}{n}CN" in self.process.symbols]
        objects = [self.process.new(name) for name in names]
        answers = ask_all(self.core(), [["object", hex(address)] for address in objects])
        ivars = [ivar for answer in answers for ivar in answer.get("ivars", [])]
        self.assertGreater(len(ivars), 200)
        self.assertEqual([i for i in ivars if "does not come to" in i.get("reason", "")], [])

    def test_numbers_strings_and_optionals(self):
        long = "Likes long walks and longer strings"
        storage = self.process.allocate(bytes(32) + long.encode())
        user = self.process.new(
            "User",
            id=-7,
            name=small_string("Zoë"),
            bio=words(0xF << 60 | len(long), storage),
            age=words(31) + b"\0",
            rating=struct.pack("<d", 4.5),
            verified=b"\2",
            presence=b"\2",
        )
        got = self.fields(user)
        self.assertEqual([got[name]["value"] for name in ("id", "age", "rating")], ["-7", "31", 4.5])
        described = [got[name]["description"] for name in ("name", "bio", "nickname", "verified", "presence")]
        self.assertEqual(described, ["Zoë", long, "nil", "nil", "online"])
        self.assertEqual(got["age"]["type"], "Swift.Optional<Swift.Int>")

    def test_a_substring_is_its_part_of_the_string(self):
        texts = self.process.new("Texts", slice=words(2 << 16 | 7, 5 << 16 | 7) + small_string("abcdefg"))
        self.assertEqual(self.fields(texts)["slice"]["description"], "cde")

    def test_enums_with_and_without_recorded_spare_bits(self):
        """The bits are those that Swift stored for these cases."""
        user = self.process.new("User")
        messages = [self.process.new("Message", link=link) for link in (user, user | 1 << 62, 3 << 62 | 1)]
        self.process.set(messages[0], "Message", content=small_string("Lunch?") + bytes(9), reply=1)
        self.process.set(messages[1], "Message", content=struct.pack("<2d", 1.5, -2) + bytes(8) + b"\2")
        self.process.set(messages[2], "Message", content=words(1, 0, 0) + b"\3", reply=messages[0])
        want = [
            ['text("Lunch?")', f"user({user:#x}  Scenario.User)", "pending"],
            ["location(1.5, -2)", f"message({user:#x}  Scenario.User)", "none"],
            ["redacted", "broken", f"to({messages[0]:#x}  Scenario.Message)"],
        ]
        for _ in range(2):
            got = [
                [self.fields(m)[name]["description"] for name in ("content", "link", "reply")]
                for m in messages
            ]
            self.assertEqual(got, want)
            self.process.write(0x1_0000_0000 + APP.read_bytes().index(b"__swift5_mpenum"), b"__hidden")

    def test_weak_and_unowned_references_and_counts(self):
        parent, gone, deinited = (
            self.process.node(),
            self.process.node(),
            self.process.node(counts=DEINITED | 2),
        )
        child = self.process.node(parent=self.process.side_table(parent, 2, 4 << 33 | 6), owner=parent)
        orphan = self.process.node(parent=self.process.side_table(gone, 1, DEINITED), owner=deinited)
        got = self.fields(child)
        self.assertEqual(
            [(got[n]["ownership"], got[n]["value"]) for n in ("parent", "owner")],
            [("weak", hex(parent)), ("unowned", hex(parent))],
        )
        self.assertEqual(self.fields(orphan)["parent"]["value"], "0x0")
        counts = ask(self.core(), "object", hex(parent))
        self.assertEqual([counts[f"{kind}_count"] for kind in ("retain", "unowned", "weak")], [5, 2, 2])
        for address in (gone, deinited):
            self.assertEqual(ask(self.core(), "object", hex(address))["kind"], "freed")

    def test_a_closure_has_its_function_and_captures(self):
        a, b = self.process.node(), self.process.node()
        context = self.process.context(b, 3, a)
        self.process.set(a, "Node", action=self.process.closure(context))
        self.assertIn(
            f"closure #1 in Ticker.start() [{b:#x}  Scenario.Node, 3, {a:#x}  Scenario.Node]",
            text(self.core(), "object", hex(a)),
        )
        got = ask(self.core(), "object", hex(context))
        self.assertEqual(got["kind"], "context")
        self.assertEqual([ivar["value"] for ivar in got["ivars"]], [hex(b), "3", hex(a)])

    def test_an_error_gives_its_value(self):
        node, cls = self.process.node(), self.process.symbols["_OBJC_CLASS_$___SwiftNativeNSError"]
        kind = self.process.declared("Slot", "VN")
        error = self.process.allocate(words(cls, 0, 0, 0, 0, kind, 0, 0, 0, 1, node))
        got = self.fields(error)["value"]
        self.assertEqual((got["type"], got["members"][1]["value"]), ("Scenario.Slot", hex(node)))
        self.assertEqual(self.fields(self.process.node(error=error))["error"]["held_as"], "Slot")
        self.assertIn("{weight = 1, node = ", text(self.core(), "object", hex(error)))

    def test_a_generic_field_has_its_argument(self):
        cls = self.process.instantiate(
            self.process.declared("Box", "CMn"),
            [self.process.declared("Point", "VN")],
            42,
            (16, 24, 40),
            self.process.symbols["__IVARS__TtC8Scenario3Box"],
        )
        box = self.process.allocate(words(cls, FRESH, 1) + struct.pack("<2dH", 1.5, -2, 7))
        shown = text(self.core(), "object", hex(box))
        self.assertRegex(
            shown, r"Scenario.Box<Scenario.Point>(?s:.*)value +Point +\{x = 1.5, y = -2\}\n.*after +UInt16 +7"
        )

    def test_ivars_that_libobjc_has_slid_are_read_where_they_are(self):
        cls = self.process.declared("User", "CN")
        user = self.process.new("User")
        self.process.write(cls + 48, struct.pack("<I", 128))
        self.assertEqual(self.fields(user)["bestFriend"]["value"], "0x0")

    def test_a_type_without_reflection_data_costs_only_its_fields(self):
        self.process.write(self.process.declared("Slot", "VMn") + 16, bytes(4))
        self.process.write(self.process.declared("User", "CMn") + 16, bytes(4))
        got = self.fields(self.process.node(number=9))
        self.assertIn("without reflection data", got["slot"]["reason"])
        self.assertEqual(got["number"]["value"], "9")
        got = self.fields(self.process.new("User", id=4))
        self.assertEqual((got["id"]["value"], got["name"]["offset"], got["name"]["value"]), ("4", 32, None))

    def test_a_wrong_or_endless_type_is_unknown(self):
        slot = self.process.declared("Slot", "VMn")
        first_type = self.process.link(slot + 16) + 20
        for mangling, reason in ((b"SS", "size of its ivar"), (b"\1....", "contains itself")):
            address = self.process.constant(mangling + b"\0")
            if mangling[0] == 1:
                self.process.set_link(address + 1, slot)
            self.process.set_link(first_type, address)
            self.assertIn(reason, self.fields(self.process.node())["slot"]["reason"])


class Heap(SwiftCase):
    def cycles(self):
        listed = ask(self.core(), "cycles", "--limit", "0")["cycles"]
        ours = [c["edges"] for c in listed if "Scenario" in str(c)]
        return sorted(sorted(edge["name"] for edge in edges) for edges in ours)

    def test_cycles_run_through_every_kind_of_value(self):
        process, nodes = self.process, [self.process.node() for _ in range(8)]
        captures = process.context(0, 3, nodes[4])
        wide = process.allocate(words(0, FRESH) + small_string("wide") + words(1, 2, nodes[5]))
        process.set(nodes[0], "Node", slot=words(1, nodes[0]))
        process.set(nodes[1], "Node", children=self.process.array(0, nodes[1]))
        process.set(nodes[2], "Node", any=words(nodes[2], 0, 0, process.declared("Node", "CN")))
        process.set(nodes[3], "Node", action=self.process.closure(nodes[3]))
        process.set(nodes[4], "Node", action=self.process.closure(captures))
        process.set(nodes[5], "Node", named=words(wide, 0, 0, process.declared("WideSlot", "VN")))
        process.set(nodes[6], "Node", chain=process.allocate(words(0, FRESH, nodes[6], 0)))
        process.set(nodes[7], "Node", table=process.dictionary("b", nodes[7], 0))
        closure = "action → closure #1 in Ticker.start()"
        self.assertEqual(
            self.cycles(),
            [
                ['["b"]', "table"],
                ["[1]", "children"],
                [closure],
                [f"{closure} → capture 2"],
                ["any"],
                ["chain.link.0"],
                ["named.node"],
                ["slot.node"],
            ],
        )

    def test_cycles_through_different_closures_are_different_shapes(self):
        for shift in (0, 0, 4):
            node = self.process.node()
            code, _ = struct.unpack("<2Q", self.process.closure(node))
            self.process.set(node, "Node", action=words(code + shift, node))
        shown = text(self.core(), "cycles", "Scenario.Node")
        self.assertIn("3 retain cycles of 2 shapes", shown)
        self.assertRegex(shown, r"closure at .* \+ 4 in SwiftApp")
        self.assertIn(self.fields(node)["action"]["description"], shown)

    def test_a_cycle_through_a_closure_leads_to_its_code(self):
        node = self.process.node()
        code, _ = struct.unpack("<2Q", self.process.closure(node))
        self.process.set(node, "Node", action=self.process.closure(node))
        self.assertEqual(
            ask(self.core(), "cycles", hex(node))["cycles"][0]["edges"][0]["code"], hex(code & (1 << 48) - 1)
        )
        self.assertNotIn("back to the first", text(self.core(), "cycles", hex(node)))

    def test_a_generic_class_is_shown_by_a_name_that_finds_it(self):
        node = self.process.node()
        self.process.set(node, "Node", table=self.process.dictionary("key", node, 0))
        core, name = self.core(), "Swift._DictionaryStorage<String, Scenario.Node>"
        for command in (["heap"], ["heap", name], ["cycles"], ["instances", name]):
            self.assertIn(f"  {name}", text(core, *command), command)

    def test_an_object_that_is_laid_out_like_a_block_has_the_size_of_its_class(self):
        self.process.node(children=self.process.allocate(words(0, 64)))
        self.assertEqual(ask(self.core(), "heap", "Scenario.Node")["bytes"], 304)

    def test_an_empty_dictionary_is_no_empty_array(self):
        dictionary = self.process.dictionary("key", 0, 0)
        self.process.write(dictionary + 16, 0)
        node = self.process.node(table=dictionary, children=self.process.array())
        self.assertRegex(
            text(self.core(), "object", hex(node)), r"(?s)children[^\n]* \[\]\n.*table[^\n]* \[:\]\n"
        )

    def test_what_does_not_own_makes_no_cycle(self):
        weak, unowned, number, stale, dead = (self.process.node() for _ in range(5))
        self.process.set(weak, "Node", parent=self.process.side_table(weak, 1))
        self.process.set(unowned, "Node", owner=unowned, unsafeOwner=unowned)
        self.process.set(number, "Node", number=number, edge=words(number, 0, 0))
        self.process.set(
            stale,
            "Node",
            children=self.process.array(stale=[stale]),
            table=self.process.dictionary("a", weak, stale),
        )
        self.process.write(dead + 8, words(DEINITED | 2, dead))
        self.assertEqual(self.cycles(), [])

    def test_heap_counts_only_the_living(self):
        live = [self.process.node() for _ in range(3)]
        self.process.side_table(live[0], 1)
        self.process.node(counts=DEINITED | 2)
        self.process.side_table(self.process.node(), 1, DEINITED | 2)
        cls = self.process.declared("Node", "CN")
        self.process.allocate(words(cls, 0) + bytes(304))
        self.process.allocate(
            words(cls, 8, cls, 16, cls, 24, 4, 1) + bytes(304)
        )  # As in the metadata of a tuple.
        found = ask(self.core(), "instances", "Scenario.Node")["instances"]
        self.assertEqual([int(each["address"], 16) for each in found], live)

    def test_refs_names_weak_holders_and_those_behind_a_closure(self):
        held = self.process.node()
        watcher = self.process.node(parent=self.process.side_table(held, 1))
        owner = self.process.node(action=self.process.closure(self.process.context(0, 3, held)))
        found = ask(self.core(), "refs", hex(held))["references"]
        self.assertEqual(
            [(each["holder"], each["name"], each["ownership"]) for each in found],
            [
                (hex(watcher), "parent", "weak"),
                (hex(owner), "action → closure #1 in Ticker.start() → capture 2", "strong"),
            ],
        )

    def test_leaks_are_what_no_global_holds(self):
        kept, lost = self.process.node(), self.process.node()
        self.process.set(lost, "Node", action=self.process.closure(self.process.context(0, 3, lost)))
        buffer = self.process.array(kept, stale=[lost])
        self.process.write(self.process.symbols["_$s8Scenario10keptCyclesSayyXlGvp"], buffer)
        leaks = ask(self.core(), "leaks", "--limit", "0")["leaks"]
        self.assertEqual([each["address"] for each in leaks if each["class"] == "Scenario.Node"], [hex(lost)])

    def test_a_capture_shows_the_same_object(self):
        node = self.process.one_of_everything()
        saved = self.folder / "saved.core"
        ask(self.process.save(self.folder / "stopped.core", x0=node), "capture", saved)
        self.assertEqual(*(ask(core, "object", hex(node))["ivars"] for core in (saved, self.core())))
