"""The snapshots with real blocks, cycles, roots and threads."""

import json
from functools import cache

from .product import BUILD

GRAPHS = ("arm64-ios-graph", "x86_64-macos-graph")


class GraphSnapshot:
    def __init__(self, name):
        self.name = name
        folder = BUILD / "fixtures" / "graphs" / f"objc4-951.1-{name}"
        self.core = folder / "process.core"
        self.truth = json.loads((folder / "truth.json").read_text())
        self.objects = {o["label"]: o["address"] for o in self.truth["objects"]}

    def reference(self, **fields):
        return next(r for r in self.truth["references"] if fields.items() <= r.items())

    def thread(self, role):
        return next(t for t in self.truth["threads"] if role in t)


graph = cache(GraphSnapshot)


def graphs():
    return [graph(name) for name in GRAPHS]
