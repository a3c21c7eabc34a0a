"""Makes up names about as long and as repetitive as Cocoa's."""

from collections.abc import Callable
from random import Random
from string import ascii_uppercase

from .model import Selector


def _words(text: str) -> list[str]:
    return text.split()


VERBS = _words("""
    add apply begin cancel close copy decode did draw encode end fetch find handle insert load make
    open prepare remove reset set should update validate will _commit _flush _notify _perform
""")
ADJECTIVES = _words("""
    Active Cached Current Default Dirty Empty First Hidden Inner Last Local Main Mutable Next Outer
    Pending Preferred Primary Private Remote Secure Selected Shared Visible
""")
NOUNS = _words("""
    Account Action Anchor Asset Buffer Cell Channel Color Column Context Cursor Device Document Event
    Field File Filter Font Frame Graph Group Image Index Item Key Label Layer Layout Menu Message Node
    Page Path Policy Query Queue Range Record Request Route Scene Stream Style Table Task Token Value View
""")
ROLES = _words("Builder Cache Controller Coordinator Descriptor Manager Observer Provider Proxy Store")
ARGUMENTS = ["", "", "", ":", ":", ":", ":error:", ":animated:", ":options:completionHandler:"]


class Names:
    """Never gives the same name twice."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._taken: set[str] = set()

    def selector(self) -> str:
        return self._unique(lambda: self._join(VERBS, ADJECTIVES, NOUNS, NOUNS, ARGUMENTS))

    def class_prefix(self) -> str:
        return self._unique(lambda: "".join(self._rng.choices(ascii_uppercase, k=3)))

    def class_name(self, prefix: str) -> str:
        return self._unique(lambda: prefix + self._join(ADJECTIVES, NOUNS, NOUNS, ROLES))

    def framework(self) -> str:
        return self._unique(lambda: self._join(ADJECTIVES, NOUNS, NOUNS) + "Kit")

    def _join(self, *parts: list[str]) -> str:
        return "".join(map(self._rng.choice, parts))

    def _unique(self, make: Callable[[], str]) -> str:
        while (name := make()) in self._taken:
            pass
        self._taken.add(name)
        return name


class SelectorPool:
    """Hands out selectors so that a few are implemented everywhere and most only once or twice."""

    FRESH_SHARE = 0.35

    def __init__(self, rng: Random, names: Names, popular: list[Selector]) -> None:
        self._rng = rng
        self._names = names
        self.selectors = list(popular)

    def fresh(self) -> Selector:
        self.selectors.append(Selector(self._names.selector()))
        return self.selectors[-1]

    def draw(self, count: int) -> list[Selector]:
        """Up to `count` different selectors."""
        random, known = self._rng.random, self.selectors
        drawn = (
            self.fresh() if random() < self.FRESH_SHARE else known[int(len(known) * random() ** 6)]
            for _ in range(count)
        )
        return list(dict.fromkeys(drawn))
