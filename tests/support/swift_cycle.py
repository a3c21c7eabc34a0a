"""Writes the core of the README's Swift example: a Node that has used its `lazy var render` closure."""

from .product import BUILD
from .swift import SwiftProcess, words


def write():
    process = SwiftProcess()
    node = process.node()
    process.set(
        node,
        "Node",
        **{"$__lazy_storage_$_render": words(process.declared("Node", "C6renderSiycvgSiycfU_TA"), node)},
    )
    process.save(BUILD / "fixtures" / "swift-cycle.core")


if __name__ == "__main__":
    write()
