"""The words and tables that all the reports of `volume` share."""

from typing import NamedTuple

from wakeline.code.volume.result import TOTAL, Correlation, Factor, Growth, Volume
from wakeline.core.wording import counted
from wakeline.report.numbers import decimal

_HEADLINES = {
    "denser": "Smells grow faster than the code",
    "sparser": "Smells grow more slowly than the code",
    "proportional": "Smells grow in step with the code",
    "inconclusive": "The data do not show whether more code has denser smells",
    "too few points": "Too few points to tell whether more code has denser smells",
    "unobservable": "Too few smells, or too little change in size, to show a trend",
}
_NONE = "–"


class Listing(NamedTuple):
    """One table of a report, in words that every format shares."""

    """A table of the volume report, for any format."""

    title: str
    explanation: str
    headers: list[str]
    rows: list[list[str]]


def headline(volume: Volume) -> str:
    """The verdict on all smells, and each level that shows a trend of its own."""
    overall = volume.levels[TOTAL].verdict
    trends = [
        f"{level} smells get {trend.verdict}"
        for level, trend in volume.levels.items()
        if trend.verdict in ("denser", "sparser") and trend.verdict != overall
    ]
    return _HEADLINES[overall] + (f" overall; {', '.join(trends)}" if trends else "")


def what_was_read(volume: Volume) -> str:
    sizes = [sample.code_lines for sample in volume.samples]
    samples = counted(len(sizes), "commit" if volume.mode == "history" else "project")
    return " ".join([f"{samples} of {min(sizes):,} to {max(sizes):,} code lines.", *volume.notes])


def findings(volume: Volume) -> list[Listing]:
    levels = volume.levels.items()
    return [
        Listing(
            "Counts against lines",
            "Spearman's ρ. Counts rise with size anyway: the last column is the ρ of constant density.",
            ["Level", "ρ", "95% interval", "p", "Size alone"],
            [[level, *_cells(trend.count), decimal(trend.null_rho)] for level, trend in levels],
        ),
        Listing(
            "Density against lines",
            "Spearman's ρ for smells per 1,000 lines. It shows order; the verdict goes by the exponent.",
            ["Level", "ρ", "95% interval", "p"],
            [[level, *_cells(trend.density)] for level, trend in levels],
        ),
        Listing(
            "Growth exponent",
            "Smells grow as lines to this power. p tests it against 1, which is constant density.",
            ["Level", "Exponent", "95% interval", "p", "Verdict"],
            [[level, *_cells(trend.growth), trend.verdict] for level, trend in levels],
        ),
        *map(_groups, volume.factors),
    ]


def samples(volume: Volume) -> Listing:
    rows = [
        [
            one.name,
            f"{one.code_lines:,}",
            *(f"{count:,}" for count in one.counts.values()),
            decimal(one.density[TOTAL], 1),
        ]
        for one in volume.samples
    ]
    return Listing(
        "Samples",
        "Smells per level, and per 1,000 lines.",
        ["Name", "Lines", *volume.levels, "Density"],
        rows,
    )


def by_rule(factor: Factor) -> Listing:
    rules = sorted({rule for group in factor.groups for rule in group.by_rule})
    rows = [[rule, *(f"{group.by_rule.get(rule, 0):,}" for group in factor.groups)] for rule in rules]
    return Listing(
        f"Rules by {factor.name}", "Counts.", ["Rule", *(group.name for group in factor.groups)], rows
    )


def _groups(factor: Factor) -> Listing:
    rows = [
        [
            one.name,
            str(one.projects),
            f"{one.code_lines:,}",
            *(decimal(value, 1) for value in one.density.values()),
        ]
        for one in factor.groups
    ]
    return Listing(
        f"By {factor.name}",
        f"Median smells per 1,000 lines. p is from a {factor.test} test for each column by itself.",
        [factor.name, "Projects", "Lines", *factor.p],
        [*rows, ["p", "", "", *map(_p, factor.p.values())]],
    )


def _cells(estimate: Correlation | Growth | None) -> list[str]:
    if estimate is None:
        return [_NONE] * 3
    value = estimate.rho if isinstance(estimate, Correlation) else estimate.exponent
    return [decimal(value), " to ".join(map(decimal, estimate.interval)), _p(estimate.p)]


def _p(p: float | None) -> str:
    return f"< {decimal(0.001, 3)}" if p is not None and p < 0.001 else decimal(p, 3)
