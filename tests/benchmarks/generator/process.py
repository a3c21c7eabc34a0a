"""Loads the planned images, runs the program for a while, and stops it on entry to objc_msgSend."""

from dataclasses import dataclass
from random import Random

from .dyld import publish_images
from .executable import write_executable
from .memory import Memory, Protection, file_of
from .model import Class, Image, Plan, Selector
from .runtime import Runtime
from .shared_cache import write_shared_cache

HEAP_ADDRESS = 0x600000000000
STACK_ADDRESS = 0x16F000000
STACK_SIZE = 0x10000
REALIZED_SHARE = 0.1
INSTANCE_COUNT = 4000


@dataclass(frozen=True, slots=True)
class Instance:
    address: int
    cls: Class


@dataclass(frozen=True, slots=True)
class Thread:
    receiver: Instance
    selector: Selector
    pc: int
    lr: int
    sp: int


@dataclass(frozen=True, slots=True)
class Process:
    memory: Memory
    images: list[Image]
    runtime: Runtime
    instances: list[Instance]
    history: dict[Class, list[Selector]]  # what was sent, by the class whose cache it went to
    thread: Thread
    files: dict[str, bytes]


def launch(rng: Random, plan: Plan) -> Process:
    memory = Memory()
    cache = write_shared_cache(rng, plan, memory)
    cache_regions = len(memory.regions)
    app_class_names = write_executable(rng, plan, memory, cache)
    # Before anything runs, so that no class in them is realized.
    mapped = {**cache.files, "Benchmark": memory.regions[cache_regions:]}
    files = {name: file_of(regions) for name, regions in mapped.items()}

    heap = memory.map(HEAP_ADDRESS, Protection.READ_WRITE)
    stack = memory.map(STACK_ADDRESS, Protection.READ_WRITE)
    stack.reserve(STACK_SIZE)
    sp = stack.end - STACK_SIZE // 8
    publish_images(
        memory, heap, cache.all_image_infos, {plan.app: stack.string(plan.app.path), **cache.paths}
    )

    runtime = Runtime(memory, heap, cache.libobjc, plan.cache_selectors)
    runtime.add_named_classes(plan.app.classes, app_class_names)
    realized = _realize_classes(rng, plan, runtime)
    instances = _create_instances(rng, runtime, realized)
    history = {half: _send_messages(rng, plan, runtime, half) for cls in realized for half in (cls, cls.isa)}
    runtime.stop()

    receiver = next(instance for instance in instances if instance.cls.image is plan.app)
    caller = next(cls.base_methods for cls in plan.app.classes if cls.base_methods.selectors)
    selector = listed_selector(rng, receiver.cls)
    thread = Thread(receiver, selector, pc=cache.libobjc.msg_send, lr=caller.first_imp + 8, sp=sp)
    return Process(memory, plan.loaded_images, runtime, instances, history, thread, files)


def listed_selector(rng: Random, cls: Class) -> Selector:
    """From a list of the class or a superclass. The list may be of a category that is not loaded."""
    owners = [owner for owner in cls.ancestry() if owner.base_methods.selectors or owner.preattached]
    owner = owners[0] if rng.random() < 0.4 else rng.choice(owners)
    lists = [methods for methods in owner.method_lists() if methods.selectors]
    return rng.choice(rng.choice([lists[-1], rng.choice(lists)]).selectors)


def stray_selector(rng: Random, plan: Plan) -> Selector:
    """Any selector, which the receiver is then unlikely to know."""
    return rng.choice(plan.cache_selectors)


def _realize_classes(rng: Random, plan: Plan, runtime: Runtime) -> list[Class]:
    # Classes with a category from the app are all realized, so that no category is left pending.
    for cls in [*(category.cls for category in plan.app.categories), *plan.app.classes[::3]]:
        runtime.realize(cls)
    classes = plan.loaded_classes
    while runtime.realized_count < len(classes) * REALIZED_SHARE:
        runtime.realize(rng.choice(classes))
    return [cls for cls in classes if runtime.is_realized(cls)]


def _create_instances(rng: Random, runtime: Runtime, realized: list[Class]) -> list[Instance]:
    in_app = [cls for cls in realized if not cls.image.in_cache]
    in_cache = [cls for cls in realized if cls.image.in_cache]
    instances: list[Instance] = []
    for index in range(INSTANCE_COUNT):
        cls = rng.choice(in_cache if index % 5 else in_app)
        # From the root class down, which is the order of the offsets; the first is the isa.
        ivars = [ivar for owner in reversed(list(cls.ancestry())) for ivar in owner.ivars][1:]
        values = [_ivar_value(rng, ivar.type, instances) for ivar in ivars]
        instances.append(Instance(runtime.create_instance(cls, values), cls))
    return instances


def _ivar_value(rng: Random, ivar_type: str, instances: list[Instance]) -> int:
    if ivar_type == "@" and instances:
        return rng.choice(instances).address
    return rng.randrange(1000) if ivar_type in ("q", "Q") else 0


def _send_messages(rng: Random, plan: Plan, runtime: Runtime, cls: Class) -> list[Selector]:
    count = int(rng.lognormvariate(0.7 if cls.is_meta else 2.2, 1.1))
    sent = [
        stray_selector(rng, plan) if rng.random() < 0.03 else listed_selector(rng, cls) for _ in range(count)
    ]
    for selector in sent:
        runtime.send(cls, selector)
    return sent
