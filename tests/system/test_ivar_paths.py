"""Operands that go through ivars, against what the runtime recorded of them."""

from support.case import Case
from support.core import Core
from support.graphs import graphs
from support.product import MAIN, ask, ask_all, snapshot
from support.swift import SwiftProcess

S = snapshot(MAIN)


class IvarPaths(Case):
    def test_paths_lead_where_the_runtime_said(self):
        for g in graphs():
            links = {
                o["address"]: {i["name"]: i["value"] for i in o.get("ivars", []) if i["type"] == "@"}
                for o in g.truth["objects"]
                if not o["freed"]
            }
            paths = {f"{at}->{name}": to for at in links for name, to in links[at].items() if to}
            paths |= {
                f"{path}.{name}": to
                for path, at in paths.items()
                for name, to in links.get(at, {}).items()
                if to
            }
            self.assertTrue(any("." in path for path in paths))
            got = ask_all(g.core, [["object", path] for path in paths])
            self.assertEqual([answer["address"] for answer in got], list(paths.values()))

    def test_an_error_names_the_step(self):
        g = graphs()[0]
        knot, son, freed = g.objects["knot0"], S.objects["son"], S.objects["freed_scribbled"]
        self.assertEqual(ask(g.core, "object", f"{knot}.next")["kind"], "nil")
        for core, path, phrase in (
            (g.core, f"{knot}.next.peer.next", f"cannot follow {knot}.next.peer: {knot}.next is nil"),
            (
                g.core,
                f"{knot}->nxet",
                "an instance of Knot, which has no ivar named nxet; did you mean next?",
            ),
            (g.core, f"{knot}->serial->next", "serial is not an object: its type is int"),
            (S.core, f"{freed}->next", f"{freed} is a freed object"),
            (S.core, "0x11->next", "0x11 is not an object"),
            (S.core, f"{son}.height", "_height is not an object"),
            (S.core, f"{son}.rank", "no ivar behind its property rank"),
            (S.core, "$nothing->next", "no register $nothing"),
            (S.core, "Son.next", "class named Son.next"),
        ):
            self.assertIn(phrase, ask(core, "object", path)["error"])

    def test_a_register_starts_a_path(self):
        core = Core(S)
        core.set_registers(x0=int(S.objects["son"], 16))
        self.assertEqual(ask(self.save(core), "$x0->isa")["address"], S.classes["Son"]["address"])

    def test_swifts_weak_and_unowned_references_are_followed(self):
        process = SwiftProcess()
        top = process.node()
        middle = process.node(owner=top)
        child = process.node(parent=process.side_table(middle, 1))
        core = process.save(self.folder / "swift.core")
        self.assertEqual(ask(core, "object", f"{child:#x}.parent.owner")["address"], hex(top))
        self.assertIn("number is not an object", ask(core, "object", f"{child:#x}.number")["error"])
