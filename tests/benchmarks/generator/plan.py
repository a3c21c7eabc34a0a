"""Decides which images, classes, methods and categories there are."""

from collections import Counter
from random import Random

from .model import CLASS_SIZE, WORD_SIZE, Category, Class, FileType, Image, Ivar, MethodList, Plan, Selector
from .names import NOUNS, Names, SelectorPool

OBJC4_VERSION = 951 << 40 | 1 << 30  # LC_SOURCE_VERSION packs 24.10.10.10.10 bits
MAX_DEPTH = 8
APP_CLASSES = 300
APP_CATEGORIES = 6
UNLOADED_SHARE = 0.03
IVAR_TYPES = ["@", "@", "q", "Q", "d"]

OVERRIDABLE = ["init", "dealloc", "description", "isEqual:", "hash", "copy", "debugDescription"]
# Nothing overrides these, so every class keeps the runtime's default RR, AWZ and core flags.
ROOT_METHODS = ["class", "self", "retain", "release", "autorelease", "isKindOfClass:", "respondsToSelector:"]
ROOT_CLASS_METHODS = [
    *ROOT_METHODS,
    *("alloc", "allocWithZone:", "new", "initialize", "resolveInstanceMethod:", "resolveClassMethod:"),
]


def make_plan(rng: Random, class_count: int, image_count: int) -> Plan:
    """The counts include the app, dyld, libobjc and whatever is in the cache but not loaded."""
    planner = _Planner(rng)
    app_classes = min(APP_CLASSES, class_count // 4)
    sizes = _image_sizes(rng, class_count - app_classes - 1, image_count - 3)
    unloaded = set(rng.sample(range(len(sizes)), round(len(sizes) * UNLOADED_SHARE)))
    frameworks = [planner.framework(size, loaded=index not in unloaded) for index, size in enumerate(sizes)]

    pooled_in_cache = len(planner.pool.selectors)
    app = planner.app(app_classes)
    return Plan(
        app=app,
        dyld=Image("/usr/lib/dyld", rng.randbytes(16), FileType.DYLINKER),
        libobjc=planner.libobjc,
        frameworks=frameworks,
        cache_selectors=[*planner.reserved.values(), *planner.pool.selectors[:pooled_in_cache]],
        app_selectors=planner.pool.selectors[pooled_in_cache:],
    )


def _image_sizes(rng: Random, class_count: int, image_count: int) -> list[int]:
    """A power law: a few images have thousands of classes and most have a handful."""
    weights = [(rank + 4) ** -1.25 for rank in range(image_count)]
    rng.shuffle(weights)
    counts = Counter(rng.choices(range(image_count), weights, k=class_count))
    return [counts[index] for index in range(image_count)]


class _Planner:
    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._names = Names(rng)
        self.reserved = {name: Selector(name) for name in ROOT_CLASS_METHODS}
        self.pool = SelectorPool(rng, self._names, [Selector(name) for name in OVERRIDABLE])
        self.libobjc = Image("/usr/lib/libobjc.A.dylib", rng.randbytes(16), source_version=OBJC4_VERSION)
        self._root = self._root_class()
        self.libobjc.classes.append(self._root)
        # Later images link only against loaded ones, or loading them would pull the others in.
        self._linkable = [self._root]

    def framework(self, class_count: int, *, loaded: bool) -> Image:
        name = self._names.framework()
        path = f"/System/Library/Frameworks/{name}.framework/Versions/A/{name}"
        image = Image(path, self._rng.randbytes(16), loaded=loaded)
        self._add_classes(image, self._names.class_prefix(), class_count)

        targets = self._rng.sample(self._linkable, min(class_count // 25, len(self._linkable)))
        if self._rng.random() < 0.15:
            targets.append(self._root)
        for cls in dict.fromkeys(targets):
            category = self._add_category(image, name, cls, self._rng.choice([0, 0, 1, 3]))
            cls.preattached.append(category.instance_methods)
            if category.class_methods.selectors:
                cls.isa.preattached.append(category.class_methods)

        if loaded:
            self._linkable += image.classes
        return image

    def app(self, class_count: int) -> Image:
        path = "/Applications/Benchmark.app/Contents/MacOS/Benchmark"
        image = Image(path, self._rng.randbytes(16), FileType.EXECUTE)
        self._add_classes(image, "App", class_count)
        # NSObject is spared: a category from the app would turn its list of lists into an array.
        targets = [cls for cls in self._linkable if cls.superclass and cls.base_methods.selectors]
        for cls in self._rng.sample(targets, min(APP_CATEGORIES, len(targets))):
            cls.attached.append(self._add_category(image, "AppAdditions", cls, 0).instance_methods)
        return image

    def _root_class(self) -> Class:
        methods = [*(self.reserved[name] for name in ROOT_METHODS), *self.pool.selectors]
        methods += (self.pool.fresh() for _ in range(250))
        class_methods = [*self.reserved.values(), *(self.pool.fresh() for _ in range(60))]

        root = Class("NSObject", None, MethodList(self.libobjc, methods), WORD_SIZE)
        root.ivars.append(Ivar("isa", "#", 0))
        root.isa = Class("NSObject", root, MethodList(self.libobjc, class_methods), CLASS_SIZE, is_meta=True)
        root.isa.isa = root.isa
        return root

    def _add_classes(self, image: Image, prefix: str, count: int) -> None:
        rng = self._rng
        for _ in range(count):
            name = self._names.class_name(prefix)
            superclass = self._superclass(image)
            method_count = rng.randint(100, 600) if rng.random() < 0.003 else int(rng.expovariate(1 / 8.5))
            methods = self._methods(image, method_count, superclass)
            class_methods = self._methods(image, rng.choice([0, 0, 0, 1, 1, 3]), superclass.isa)

            cls = Class(name, superclass, methods, superclass.instance_size)
            cls.isa = Class(name, superclass.isa, class_methods, CLASS_SIZE, is_meta=True)
            cls.isa.isa = self._root.isa
            if rng.random() < 0.4:
                self._add_ivars(cls)
            image.classes.append(cls)

    def _superclass(self, image: Image) -> Class:
        roll = self._rng.random()
        if roll < 0.35:
            return self._root
        cls = self._rng.choice(image.classes if roll < 0.8 and image.classes else self._linkable)
        return list(cls.ancestry())[-MAX_DEPTH:][0]

    def _methods(self, image: Image, count: int, overridden: Class) -> MethodList:
        selectors = self.pool.draw(count)
        inherited = overridden.base_methods.selectors
        if selectors and inherited:
            override = self._rng.choice(inherited)
            if override not in selectors and override.name not in self.reserved:
                selectors.append(override)
        return MethodList(image, selectors)

    def _add_ivars(self, cls: Class) -> None:
        for noun in self._rng.sample(NOUNS, self._rng.randint(1, 6)):
            ivar_type = self._rng.choice(IVAR_TYPES)
            cls.ivars.append(Ivar(f"_{noun.lower()}", ivar_type, cls.instance_size, self._rng.random() < 0.6))
            cls.instance_size += WORD_SIZE

    def _add_category(self, image: Image, name: str, cls: Class, class_method_count: int) -> Category:
        methods = self._methods(image, self._rng.randint(1, 8), cls)
        category = Category(name, cls, methods, self._methods(image, class_method_count, cls.isa))
        image.categories.append(category)
        return category
