"""PAEF's dimension scores (Pandey 2026, arXiv 2605.01604), as its toolkit computes them.

They are for orientation. No alarm depends on them.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from statistics import StatisticsError, correlation, fmean

from wakeline.production.model.trace import DOUBTFUL, Step


def cascade_score(steps: Sequence[Step]) -> tuple[float, float | None] | None:
    """The score of one trace, and its coherence illusion: the mean confidence after a doubtful step."""
    confidences, degraded = [], 0
    for step in steps:
        degraded += step.degraded
        if step.confidence is not None:
            confidences.append(step.confidence)
    if not confidences:
        return None
    score = sum(confidences) / len(confidences) - 0.1 * degraded / len(steps)
    if min(confidences) >= DOUBTFUL:
        return max(0.0, score), None
    doubt = next((at for at, confidence in enumerate(confidences[:-1]) if confidence < DOUBTFUL), None)
    if doubt is None:
        return max(0.0, score), None
    return max(0.0, score - 0.3), fmean(confidences[doubt + 1 :])


def tool_score(calls: int, partial: int, failed: int, *, latency_drifts: bool) -> float:
    return max(0.0, (calls - partial - failed - 0.5 * partial) / calls - 0.1 * latency_drifts)


def distribution_scores(counts: Collection[int], total: int) -> dict[str, float]:
    """Outputs that are not in `counts` are taken to be unique."""
    unique = total - sum(counts)
    entropy = math.log(total) - sum(count * math.log(count) for count in counts) / total
    distinct = len(counts) + unique
    return {
        "normalised_entropy": entropy / math.log(distinct) if distinct > 1 else 0.0,
        "effective_categories": math.exp(entropy),
        "distinct_share": distinct / total,
        "top_share": max(counts) / total,
    }


def explanation_score(claimed: Mapping[str, float], impact: Mapping[str, float]) -> float | None:
    """(The rank correlation of claimed weight and impact + 1)/2; None if either is the same for all."""
    weights = [abs(claimed.get(name, 0.0)) for name in impact]
    try:
        return (correlation(_ranks(weights), _ranks(list(impact.values()))) + 1) / 2
    except StatisticsError:
        return None


def _ranks(values: list[float]) -> list[float]:
    ordered = sorted(values)
    return [ordered.index(value) + (ordered.count(value) - 1) / 2 for value in values]
