"""Makes answers.json: what a reader of the core should find."""

from random import Random

from .model import Plan
from .process import Process, listed_selector, stray_selector

SEND_COUNT = 4000


def make_answers(rng: Random, plan: Plan, process: Process) -> dict[str, object]:
    return {
        "classes": len(plan.loaded_classes),
        "realized_classes": process.runtime.realized_count,
        "images": len(plan.loaded_images),
        "examples": _examples(plan, process),
        "sends": [_send(rng, plan, process) for _ in range(SEND_COUNT)],
    }


def _examples(plan: Plan, process: Process) -> dict[str, str | None]:
    cache_instance = next(instance for instance in reversed(process.instances) if instance.cls.image.in_cache)
    # From the far end, so that a reader that scans for the name gets no head start.
    unrealized = (
        cls.name
        for cls in reversed(plan.loaded_classes)
        if cls.image.in_cache and not process.runtime.is_realized(cls)
    )
    return {
        "app_instance": hex(process.thread.receiver.address),
        "cache_instance": hex(cache_instance.address),
        "realized_cache_class": cache_instance.cls.name,
        "unrealized_cache_class": next(unrealized, None),
        "app_class": process.thread.receiver.cls.name,
    }


def _send(rng: Random, plan: Plan, process: Process) -> dict[str, str | bool | None]:
    """One message, sent from exactly the state in the core."""
    instance = rng.choice(process.instances)
    receiver, cls = instance.address, instance.cls
    if rng.random() < 0.2:
        receiver, cls = cls.address, cls.isa

    roll = rng.random()
    if roll < 0.55 and process.history[cls]:
        selector = rng.choice(process.history[cls])
    elif roll < 0.9:
        selector = listed_selector(rng, cls)
    else:
        selector = stray_selector(rng, plan)

    imp = process.runtime.look_up(cls, selector)
    return {
        "receiver": hex(receiver),
        "selector": selector.name,
        "selector_address": hex(selector.address),
        "imp": None if imp is None else hex(imp),
        "cache_hit": process.runtime.is_cached(cls, selector),
    }
