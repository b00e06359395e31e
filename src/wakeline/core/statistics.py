"""Intervals and tests by resampling, seeded so that the same table gives the same figures.

A table has one row per independent unit and one column per measure. NaN is a missing value.
"""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from wakeline.core.proportions import Z_95

Table = NDArray[np.float64]
_RESAMPLES = 4000
_CELLS_AT_ONCE = 1_000_000
_NORMAL = NormalDist()
_TIE = 1e-9


def counts(table: Table) -> NDArray[np.int64]:
    known: NDArray[np.int64] = np.count_nonzero(~np.isnan(table), axis=0)
    return known


def means(table: Table) -> Table:
    return _weighted_means(np.ones(len(table)), table)


def bootstrap_means(table: Table, *, seed: int = 0) -> Table:
    """Each column's mean in each resample of the rows."""
    generator, rows = np.random.default_rng(seed), len(table)

    def times_drawn(resamples: int) -> NDArray[np.int64]:
        drawn = generator.integers(rows, size=(resamples, rows)) + rows * np.arange(resamples)[:, None]
        return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)

    return np.vstack([_weighted_means(times_drawn(size), table) for size in _batches(rows)])


def interval(resampled: Table, count: int) -> tuple[float, float]:
    """The 95% interval from one column of resampled means over `count` units.

    Plain percentiles are too narrow in small samples, so they are widened as Student's t is
    (the expanded percentile interval).
    """
    freedom = count - 1
    student = (
        Z_95 + (Z_95**3 + Z_95) / (4 * freedom) + (5 * Z_95**5 + 16 * Z_95**3 + 3 * Z_95) / (96 * freedom**2)
    )
    tail = _NORMAL.cdf(-student * (count / freedom) ** 0.5)
    low, high = np.nanquantile(resampled, [tail, 1 - tail])
    return float(low), float(high)


def paired_p_values(differences: Table) -> Table:
    """Two-sided, by flipping the signs of rows, and corrected for testing all the columns."""
    generator, rows = np.random.default_rng(0), len(differences)
    known = np.nan_to_num(differences)
    scaled = known / np.maximum(np.sqrt((known**2).sum(axis=0)), _TIE)
    chance = np.vstack([generator.choice([-1.0, 1.0], (size, rows)) @ scaled for size in _batches(rows)])
    return _corrected(np.abs(scaled.sum(axis=0)), np.abs(chance))


def unpaired_p_values(first: Table, second: Table) -> Table:
    """Two-sided, by dealing the rows out anew, and corrected for testing all the columns."""
    generator, pooled = np.random.default_rng(0), np.vstack([first, second])
    pooled = pooled - means(pooled)
    in_first = (np.arange(len(pooled)) < len(first)).astype(float)
    chance = [
        _separation(generator.permuted(np.tile(in_first, (size, 1)), axis=1), pooled)
        for size in _batches(len(pooled))
    ]
    return _corrected(_separation(in_first, pooled), np.vstack(chance))


def _separation(in_first: Table, centred: Table) -> Table:
    """The gap between two groups' means, in standard errors.

    Welch's error is right where the spreads differ. It collapses where a small group happens to hold
    none of a rare defect, so the pooled error is its floor.
    """
    squares, known = centred**2, ~np.isnan(centred)
    groups = (in_first, 1 - in_first)
    sizes = [np.maximum(group @ known, 1) for group in groups]
    centres = [_weighted_means(group, centred) for group in groups]
    welch = sum(
        (_weighted_means(group, squares) - centre**2) / np.maximum(size - 1, 1)
        for group, centre, size in zip(groups, centres, sizes, strict=True)
    )
    variance = np.maximum(welch, means(squares) * (1 / sizes[0] + 1 / sizes[1]))
    return np.nan_to_num(np.abs(centres[0] - centres[1]) / np.maximum(np.sqrt(variance), _TIE))


def _corrected(observed: Table, chance: Table) -> Table:
    """Westfall and Young's step-down: each column is held against chance's best among those not above it."""
    order = np.argsort(observed, kind="stable")
    best = np.maximum.accumulate(chance[:, order], axis=1)
    raw = (1 + (best >= observed[order] - _TIE).sum(axis=0)) / (1 + len(chance))
    corrected = np.empty_like(observed)
    corrected[order] = np.maximum.accumulate(raw[::-1])[::-1]
    return corrected


def _weighted_means(weights: Table | NDArray[np.int64], table: Table) -> Table:
    weights = np.asarray(weights, float)
    with np.errstate(invalid="ignore"):
        result: Table = (weights @ np.nan_to_num(table)) / (weights @ ~np.isnan(table))
    return result


def _batches(rows: int) -> Iterator[int]:
    size = max(1, _CELLS_AT_ONCE // rows)
    return (min(size, _RESAMPLES - start) for start in range(0, _RESAMPLES, size))
