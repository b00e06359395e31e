"""How much of a rise in all traffic a changed mix of cohorts explains."""

import math
from collections import defaultdict
from collections.abc import Mapping

from wakeline.production.sequential.reference import FEWEST_VALUES, Reference

_MOSTLY = 0.5


def mix_effect(whole: Reference, parts: Mapping[str, Reference], mix: Mapping[str, int]) -> float:
    """The level that `mix` would have with every cohort as it was in the baseline, less the baseline's.

    A cohort that the baseline hardly knows may be as bad as can be. If most traffic is of such cohorts, they
    were renamed, and nothing is explained.
    """
    known = {name: part for name, part in parts.items() if part.size >= FEWEST_VALUES}
    total = sum(mix.values())
    shares = {name: count / total for name, count in mix.items()}
    unknown = sum(share for name, share in shares.items() if name and name not in known)
    if not total or unknown > _MOSTLY:
        return 0.0
    weights = [(share, known[name]) for name, share in shares.items() if name in known]
    weights.append((shares.get("", 0.0), whole))
    return unknown + _level(weights, categories=whole.draws > 0) - whole.level


def _level(weights: list[tuple[float, Reference]], *, categories: bool) -> float:
    if not categories:
        return sum(share * part.level for share, part in weights)
    pooled: dict[int, float] = defaultdict(float)
    for share, part in weights:
        for key, count in part.categories.items():
            pooled[key] += share * count / part.draws
    return math.hypot(*pooled.values())
