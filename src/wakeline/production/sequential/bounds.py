"""Bets against a limit on a mean of values from 0 to 1, and upper confidence bounds that hold at any size.

A bet of the fraction f on x multiplies wealth by 1 + f·(x/limit − 1), which is 1 + λ(x − limit). While the
mean is at most the limit, no bet gains on average. See Shin, Ramdas and Rinaldo, arXiv 2203.03532.
`error` is the chance that a bound is too low.
"""

import math
from collections.abc import Callable, Collection
from math import exp, log

from wakeline.production.sequential.moments import Moments

FRACTIONS = (0.015, 0.04, 0.09, 0.18, 0.4, 0.8)
_BETS = [(fraction, 1 - fraction, log(1 - fraction)) for fraction in FRACTIONS]
_LARGEST_LOG = 200.0


def growth(values: Moments, limit: float) -> list[float]:
    """For each fraction, a lower bound on the product of the values' factors.

    The logarithm of a factor has a positive third derivative. So of all values with these moments, those
    that are each 0 or squares/total gain least. The bound is exact for binary and for constant values.
    """
    if values.squares <= 0 or values.total <= 0:
        return [exp(values.count * loss) for _, _, loss in _BETS]
    level = values.squares / values.total
    wins, ratio = values.total / level, level / limit
    losses = values.count - wins
    logs = [losses * loss + wins * log(kept + fraction * ratio) for fraction, kept, loss in _BETS]
    return [exp(value if value < _LARGEST_LOG else _LARGEST_LOG) for value in logs]


_HALVINGS = 20


def mean_ceiling(values: Moments, error: float) -> float:
    """For the mean of independent values from 0 to 1."""
    if values.is_binary:
        return rate_ceiling(round(values.total), values.count, error)
    # Bentkus's inequality suits values near 0 and 1; betting profits from a small variance.
    binomial = rate_ceiling(math.ceil(values.total), values.count, error / 2 / math.e)
    mirrored = values.mirrored()
    betting = _first(lambda mean: sum(growth(mirrored, 1 - mean)) >= len(FRACTIONS) * 2 / error, values.mean)
    return min(binomial, betting)


def rate_ceiling(hits: int, count: int, error: float) -> float:
    """Clopper and Pearson's bound."""
    if hits >= count:
        return 1.0
    return _first(lambda rate: _log_binomial_tail(hits, count, rate) <= math.log(error), hits / count)


def concentration(counts: Collection[int], total: int) -> float:
    """The length of the vector of shares: 1 for one category, 1/√k for k even ones."""
    return math.sqrt(sum(count * count for count in counts)) / total


def concentration_ceiling(counts: Collection[int], total: int, error: float) -> float:
    """For the concentration ‖p‖ of the distribution that `total` draws came from.

    With u = p/‖p‖, the mean of u over the draws has expectation ‖p‖ and is at most the sample's own
    concentration. Its variance is at most max(p) − ‖p‖², so Bernstein's inequality gives the bound.
    Draws that are not in `counts` are taken to be unique.
    """
    seen = math.hypot(concentration(counts, total), math.sqrt(total - sum(counts)) / total)
    variance = max(0.0, rate_ceiling(max(counts), total, error / 2) - seen * seen)
    surprise = math.log(2 / error) / total
    return min(1.0, (seen + math.sqrt(2 * variance * surprise)) / max(1e-9, 1 - 2 * surprise / 3))


def _first(rejects: Callable[[float], bool], low: float) -> float:
    high = 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if middle < 1 and rejects(middle):
            high = middle
        else:
            low = middle
    return high


def _log_binomial_tail(hits: int, count: int, rate: float) -> float:
    """log P(X ≤ hits), for a rate above hits/count, where the terms shrink towards 0."""
    term = tail = 1.0
    for below in range(hits, 0, -1):
        term *= below * (1 - rate) / ((count - below + 1) * rate)
        tail += term
        if term < 1e-9:
            break
    ways = math.lgamma(count + 1) - math.lgamma(hits + 1) - math.lgamma(count - hits + 1)
    return ways + hits * math.log(rate) + (count - hits) * math.log1p(-rate) + math.log(tail)
