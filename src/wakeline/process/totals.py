"""The sums of a scorecard: dimensions, CP, PB and fragile success. Imports no detector."""

from collections.abc import Collection, Iterable

from msgspec.structs import replace

from wakeline.process.scorecard import DIMENSIONS, Dimension, Scorecard
from wakeline.process.trajectory import Outcome

QUALITY_WEIGHT = 0.7


def with_totals(card: Scorecard, *, without: Collection[str] = ()) -> Scorecard:
    """`card` summed up from its risks and control terms, less the rules, dimensions or terms in `without`."""
    dimensions: dict[str, float | None] = {
        name: None if name in without else _dimension(card, name, without) for name in DIMENSIONS
    }
    cp = mean_of(term for name, term in card.control.items() if name not in without)
    pb = _pb(mean_of(dimensions.values()), cp) if card.tool_calls else None
    return with_outcome(replace(card, dimensions=dimensions, cp=cp, pb=pb), card.outcome)


def with_outcome(card: Scorecard, outcome: Outcome | None) -> Scorecard:
    """`card` with this outcome, and with `fragile` derived from it."""
    return replace(card, outcome=outcome, fragile=outcome == "pass" and bool(card.doubts))


def mean_of(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(sum(known) / len(known), 4) if known else None


def _dimension(card: Scorecard, dimension: Dimension, without: Collection[str]) -> float | None:
    if dimension == "workflow" and not card.delegated:
        return None
    return mean_of(
        1 - defect.risk
        for name, defect in card.defects.items()
        if defect.dimension == dimension and defect.risk is not None and name not in without
    )


def _pb(quality: float | None, cp: float | None) -> float | None:
    """Where no control term had an occasion, PB is the mean of the dimensions alone."""
    if quality is None or cp is None:
        return quality
    return round(QUALITY_WEIGHT * quality + (1 - QUALITY_WEIGHT) * cp, 4)
