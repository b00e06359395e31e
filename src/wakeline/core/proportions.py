"""Shares and their uncertainty, without NumPy."""

from math import comb

Z_95 = 1.959963984540054  # the normal quantile of a two-sided 95% interval


def wilson(share: float, count: int) -> tuple[float, float]:
    """The 95% interval of a share. It keeps a width where the share is 0 or 1."""
    pull = Z_95**2 / count
    centre = share + pull / 2
    spread = Z_95 * ((share * (1 - share) + pull / 4) / count) ** 0.5
    return max(0.0, (centre - spread) / (1 + pull)), min(1.0, (centre + spread) / (1 + pull))


def fisher_p(hits: int, count: int, other_hits: int, other_count: int) -> float:
    """Fisher's exact test of two shares, two-sided."""
    total = hits + other_hits
    ways = [comb(count, at) * comb(other_count, total - at) for at in range(min(count, total) + 1)]
    return sum(way for way in ways if way <= ways[hits]) / sum(ways)
