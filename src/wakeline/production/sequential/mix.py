"""How much of a rise in all traffic a changed mix of cohorts explains."""

import math
from collections import defaultdict
from collections.abc import Mapping

from wakeline.production.sequential.reference import FEWEST_VALUES, Reference

_MOSTLY = 0.5


def mix_effect(whole: Reference, parts: Mapping[str, Reference], mix: Mapping[str, int]) -> float:
    """How much higher the cohorts' own levels add up under `mix` than under the baseline's mix.

    A cohort that the baseline hardly knows may be as bad as can be. If most traffic is of such cohorts, they
    were renamed, and nothing is explained.
    """
    known = {name: part for name, part in parts.items() if part.size >= FEWEST_VALUES}
    if not mix or _unknown_share(mix, known) > _MOSTLY:
        return 0.0
    # A small cohort goes on learning, also from a fault. With its level on both sides, that cancels out.
    before = _expected(whole, known, whole.mix) if whole.mix else whole.level
    return _expected(whole, known, mix) - before


def _unknown_share(mix: Mapping[str, int], known: Mapping[str, Reference]) -> float:
    return sum(count for name, count in mix.items() if name and name not in known) / sum(mix.values())


def _expected(whole: Reference, known: Mapping[str, Reference], mix: Mapping[str, int]) -> float:
    total = sum(mix.values())
    weights = [(count / total, known[name]) for name, count in mix.items() if name in known]
    weights.append((mix.get("", 0) / total, whole))
    return _unknown_share(mix, known) + _level(weights, categories=whole.draws > 0)


def _level(weights: list[tuple[float, Reference]], *, categories: bool) -> float:
    if not categories:
        return sum(share * part.level for share, part in weights)
    pooled: dict[int, float] = defaultdict(float)
    for share, part in weights:
        for key, count in part.categories.items():
            pooled[key] += share * count / part.draws
    return math.hypot(*pooled.values())
