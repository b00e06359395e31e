"""A signal's past: its history, what it was in the baseline, and the limit that follows."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise
from statistics import fmean, median_low

from msgspec import Struct, field

from wakeline.production.model import limits
from wakeline.production.sequential.bounds import concentration, concentration_ceiling, mean_ceiling
from wakeline.production.sequential.moments import Moments
from wakeline.production.sequential.topics import Topics

_MOST_BUCKETS = 160
_BLOCKS = 8
_FEWEST_PER_BLOCK = 15
_CHI_SQUARE = 20.3  # exceeded with probability 0.005 at 7 degrees of freedom
_CHANCE_DIPS = 10  # over the root of the number of blocks: about four standard errors of their variance


class History(Struct, array_like=True):
    """Buckets of at least `width` values. When they are too many, neighbours merge and the width doubles."""

    width: int = 25
    ends: list[int] = []  # the last trace in each
    counts: list[int] = []
    totals: list[float] = []

    def add(self, trace: int, count: int, total: float) -> None:
        if self.counts and self.counts[-1] < self.width:
            self.ends[-1] = max(trace, self.ends[-1])
            self.counts[-1] += count
            self.totals[-1] += total
            return
        if len(self.counts) == _MOST_BUCKETS:
            self.width *= 2
            self.ends = self.ends[1::2]
            self.counts = [a + b for a, b in zip(self.counts[::2], self.counts[1::2], strict=True)]
            self.totals = [a + b for a, b in zip(self.totals[::2], self.totals[1::2], strict=True)]
        self.ends.append(max(trace, self.ends[-1]) if self.ends else trace)
        self.counts.append(count)
        self.totals.append(total)

    def blocks(self, most: int, start: int = 0, stop: int | None = None) -> list[tuple[int, int, float]]:
        """The last trace, count and mean of up to `most` even runs of the buckets from `start` to `stop`."""
        size = (len(self.counts) if stop is None else stop) - start
        parts = min(most, size)
        edges = [start + size * part // parts for part in range(parts + 1)] if parts > 0 else []
        return [
            (self.ends[end - 1], count := sum(self.counts[begin:end]), sum(self.totals[begin:end]) / count)
            for begin, end in pairwise(edges)
        ]

    def swing(self, variance: float, start: int = 0) -> float:
        """The standard deviation of the mean's wandering, beyond all that chance could explain."""
        blocks = self.blocks(_BLOCKS, start)
        count = sum(size for _, size, _ in blocks)
        if len(blocks) < _BLOCKS // 2 or count < _BLOCKS * _FEWEST_PER_BLOCK:
            return 0.0
        mean = sum(size * level for _, size, level in blocks) / count
        between = sum(size * (level - mean) ** 2 for _, size, level in blocks)
        return math.sqrt(max(0.0, between - _CHI_SQUARE * variance) / count)

    def unrest(self, baseline: Moments, inflation: float, before: int) -> float:
        """The standard deviation of the mean's ups and downs before a trace, beyond chance.

        Only dips below the median that have ended count, since no outage, release or drift makes those.
        Blocks of each length are tried.
        """
        parts = stop = bisect_left(self.ends, before)
        largest = 0.0
        while parts >= _BLOCKS:
            _, sizes, levels = zip(*self.blocks(parts, 0, stop), strict=True)
            usual = median_low(levels)
            highs = [at for at, level in enumerate(levels) if level >= usual]
            dips = sum((usual - level) ** 2 for level in levels[highs[0] : highs[-1]] if level < usual)
            # A rate that has risen a little also varies more by chance.
            chance = (inflation * baseline.variance + max(0.0, usual - baseline.mean)) / fmean(sizes)
            largest = max(largest, 2 * dips / parts - chance * (1 + _CHANCE_DIPS / math.sqrt(parts)))
            parts //= 2
        return math.sqrt(largest)


FEWEST_VALUES = 20
THIN = 150  # a baseline with fewer values goes on learning ...
_TOPPED_UP = 400  # ... until it has this many
# A baseline that grows is looked at again when it has doubled. These divide its chance of error.
_LOOKS = (0.7, 0.06, 0.06, 0.06, 0.06, 0.06)
# The default minimum effect: at least, the share of the level, and at most.
_MEAN_EFFECT = (0.006, 0.15, 0.035)
_CONCENTRATION_EFFECT = (0.015, 0.12, 0.05)
_SWINGS = 2.5
_WIDEST_SWING = 0.15
_UNRESTS = 4
_WARM_UP_BUCKETS = 6


class Reference(Struct, omit_defaults=True):
    """The values that a signal had in the baseline."""

    values: Moments = field(default_factory=Moments)
    # For a signal whose mean is at most the concentration of some categories: their counts.
    categories: dict[int, int] = {}
    draws: int = 0
    swing: float = 0.0
    unrest: float = 0.0
    topics: Topics | None = None  # dropped once they are known not to matter
    mix: dict[str, int] = {}  # the values by cohort, where "" is none

    @property
    def size(self) -> int:
        return self.draws or self.values.count

    @property
    def level(self) -> float:
        return concentration(self.categories.values(), self.draws) if self.draws else self.values.mean

    @property
    def room(self) -> float:
        """For wandering. A swing may have been one outage, so it is capped."""
        return max(min(_WIDEST_SWING, _SWINGS * self.swing), _UNRESTS * self.unrest)

    @property
    def _inflation(self) -> int:
        """Matches with recent outputs are not independent: neighbours are held to the same outputs."""
        return 2 if self.draws else 1

    def measure_swing(self, history: History) -> None:
        start = _WARM_UP_BUCKETS if self.draws else 0  # matches start low
        self.swing = history.swing(self._inflation * self.values.variance, start)

    def measure_unrest(self, history: History, before: int) -> None:
        """What topics explain is compared like with like, and needs no room."""
        if not (self.topics and self.topics.matter):
            self.unrest = max(self.unrest, history.unrest(self.values, self._inflation, before))

    def count(self, keys: Iterable[int]) -> None:
        counts = self.categories
        for key in keys:
            self.draws += 1
            if key in counts or len(counts) < limits.CATEGORIES:
                counts[key] = counts.get(key, 0) + 1

    def effect(self, min_effect: float | None) -> float:
        """The smallest rise that matters."""
        if min_effect is not None:
            return min_effect
        least, share, most = _CONCENTRATION_EFFECT if self.draws else _MEAN_EFFECT
        return min(most, max(least, share * self.level))

    def limit(self, error: float, min_effect: float | None) -> float:
        """A confidence bound, plus the smallest effect that matters, plus any wandering in the baseline."""
        if self.draws:
            ceiling = concentration_ceiling(self.categories.values(), self.draws, error)
        else:
            ceiling = mean_ceiling(self.values, error)
        effect = self.effect(min_effect)
        # A very tight bound would leave no room for the slow drift that all real traffic has.
        ceiling = max(ceiling, self.level + effect)
        return min(1.0, ceiling + effect + self.room)


class Looks(Struct, array_like=True):
    """When a reference's limit is computed, and with what chance of error."""

    error: float = 0.0
    next_size: int = FEWEST_VALUES
    taken: int = 0
    thin: bool = False  # live values still go into the reference ...
    wanted: int = _TOPPED_UP  # ... until it has this many

    def due(self, size: int) -> float | None:
        """The chance of error for a look at `size` values, if it is time for one."""
        if size < self.next_size or self.taken == len(_LOOKS):
            return None
        self.thin = self.thin and size < self.wanted
        self.next_size = min(2 * size, self.wanted) if self.thin else 2 * size
        self.taken += 1
        return self.error * _LOOKS[self.taken - 1]
