"""Which thing of one version is which of the other. Swapping the versions gives the same pairs."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import product
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)
# A feature that suggests more pairs than this says nothing about which belong together.
_MOST_PAIRS = 150


def likeness(one: set[object], other: set[object]) -> float:
    """The share of their features that both have."""
    return len(one & other) / max(1, len(one | other))


class Pairing(Generic[Item]):
    """Each step pairs some of what the steps before it left over."""

    def __init__(self, old: Iterable[Item], new: Iterable[Item], order: Callable[[Item], str]) -> None:
        self._sides = sorted(old, key=order), sorted(new, key=order)
        self._order = order
        self.partner: dict[Item, Item] = {}  # both ways
        self.pairs: list[tuple[Item, Item]] = []

    def label(self, item: Item) -> frozenset[Item]:
        """The same for partners."""
        return frozenset((item, self.partner.get(item, item)))

    def by_key(
        self, key: Callable[[Item], Hashable], fits: Callable[[Item, Item], bool] | None = None
    ) -> None:
        """Pair those with equal keys, unless the key is empty."""
        old, new = self._grouped(lambda item: filter(None, [key(item)]))
        for shared in old.keys() & new.keys():
            for one, other in zip(old[shared], new[shared], strict=False):
                if fits is None or fits(one, other):
                    self._join(one, other)

    def by_likeness(
        self, features: Callable[[Item], set[object]], least: Callable[[Item, Item], float]
    ) -> None:
        """Pair the most alike first, where their likeness is at least `least`."""
        if not all(self._left()):
            return
        known = {item: features(item) for side in self._left() for item in side}
        old, new = self._grouped(known.__getitem__)
        rare = (one for one in old.keys() & new.keys() if len(old[one]) * len(new[one]) <= _MOST_PAIRS)
        ranked = []
        for one, other in {pair for feature in rare for pair in product(old[feature], new[feature])}:
            if (share := likeness(known[one], known[other])) >= least(one, other):
                ranked.append((-share, sorted(map(self._order, (one, other))), one, other))
        for *_, one, other in sorted(ranked, key=lambda entry: entry[:2]):
            if one not in self.partner and other not in self.partner:
                self._join(one, other)

    def _left(self) -> list[list[Item]]:
        return [[item for item in side if item not in self.partner] for side in self._sides]

    def _grouped(self, keys: Callable[[Item], Iterable[object]]) -> list[dict[object, list[Item]]]:
        groups: list[dict[object, list[Item]]] = [defaultdict(list), defaultdict(list)]
        for group, side in zip(groups, left := self._left(), strict=True):
            for item in side if all(left) else ():
                for key in keys(item):
                    group[key].append(item)
        return groups

    def _join(self, old: Item, new: Item) -> None:
        self.partner[old], self.partner[new] = new, old
        self.pairs.append((old, new))
