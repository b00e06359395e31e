"""A signal by what is asked for, so that like can be compared with like.

A class on one worksheet, or a town in a storm, asks about one thing for hours. Where a signal follows the
topic, its mean moves with such crowds although every topic is served as it always was.
"""

from collections.abc import Sequence
from math import sqrt

from msgspec import Struct

from wakeline.production.model import limits
from wakeline.production.sequential.moments import Moments

_LEAST_CORRELATION = 0.1  # between two values of one topic ...
_SIGMAS = 4  # ... which must also be beyond chance
_UNEXPLAINED = 10.0  # the sum of excesses that shows a change of the topics themselves
# A fault can send every request to one topic, so each explains only so many values in so many.
_MOST_EXPLAINED, _PERIOD = 50, 500


class Topics(Struct, omit_defaults=True):
    """One signal's values for each of the latest topics, and a CUSUM of what those fail to predict."""

    sums: dict[int, tuple[int, float]] = {}  # count and total; the stalest first
    matter: bool = False  # whether the signal followed the topic in the baseline
    excess: float = 0.0
    recent: dict[int, int] = {}  # the values of this period, by topic

    @property
    def explain_rise(self) -> bool:
        """Whether the signal would be within its limit, if the topics were mixed as in the baseline."""
        return self.matter and self.excess < _UNEXPLAINED

    def learn(self, topics: Sequence[int], values: Sequence[float]) -> None:
        for topic, value in zip(topics, values, strict=True):
            if topic:
                self._add(topic, value)

    def weigh(self, baseline: Moments) -> None:
        """Decide whether topics matter, by the correlation within the pairs of values that share one."""
        mean, variance = baseline.mean, baseline.variance
        shared = [(count, total) for count, total in self.sums.values() if count > 1]
        pairs = sum(count * (count - 1) for count, _ in shared) / 2
        products = sum((total - count * mean) ** 2 - count * variance for count, total in shared) / 2
        self.matter |= products > variance * max(_LEAST_CORRELATION * pairs, _SIGMAS * sqrt(pairs)) > 0

    def compare(self, topics: Sequence[int], values: Sequence[float], level: float, limit: float) -> None:
        """Hold each value to its topic's mean, or to `level`, with half the room that `limit` leaves."""
        if sum(self.recent.values()) >= _PERIOD:
            self.recent = {}
        for topic, value in zip(topics, values, strict=True):
            count, total = self.sums.get(topic, (0, 0.0))
            lately = self.recent[topic] = self.recent.get(topic, 0) + 1
            expected = total / count if count and lately <= _MOST_EXPLAINED else level
            surprise = value - expected
            if count == 1 and lately == 2:  # a new topic that others share: its first value was no surprise
                surprise -= max(0.0, total - level)
            # What may be a fault must not become a known topic's usual value.
            if topic and not (count and self.excess):
                self._add(topic, value)
            if self.excess < _UNEXPLAINED:
                self.excess = max(0.0, self.excess + surprise - (limit - level) / 2)

    def end_rise(self) -> None:
        """A change that has shown stands until then, since topics that begin later know nothing else."""
        if self.excess >= _UNEXPLAINED:
            self.excess = 0.0

    def _add(self, topic: int, value: float) -> None:
        count, total = self.sums.pop(topic, (0, 0.0))
        self.sums[topic] = (count + 1, total + value)
        if len(self.sums) > limits.TOPICS:
            self.sums = limits.trimmed(self.sums, limits.TOPICS)
