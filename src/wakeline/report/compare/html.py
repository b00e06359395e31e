"""The page of `wakeline compare`."""

from itertools import cycle, groupby

from msgspec import Struct

from wakeline.core.masking import excerpt
from wakeline.process.comparison.result import Comparison, Contrast, Difference, Estimate, Measure
from wakeline.report.compare import wording
from wakeline.report.page.render import render_page
from wakeline.report.score.run_view import SCRIPTS, STYLES, finding_link, keyed, run_views

_TONES = {"better": "good", "worse": "bad", "mixed": "warn", "higher": "info", "lower": "info"}
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross", "star", "pentagon")
_NARROWEST_SCALE = 0.1


class _Row(Struct):
    """A difference, with its interval's ends and its point in percent of the plot's width."""

    measure: Measure
    difference: Difference
    positions: tuple[float, ...]


def render(result: Comparison) -> str:
    named = [(system, run) for system, runs in (result.scorecards or {}).items() for run in runs]
    runs = keyed(run for _, run in named)
    with_outcomes = any(system.pass_rate is not None for system in result.systems)
    return render_page(
        "compare/page.html",
        title=" · ".join(system.name for system in result.systems),
        styles=[*STYLES, "compare/page.css"],
        scripts=SCRIPTS,
        charts=True,
        result=result,
        with_outcomes=with_outcomes,
        scatter=_scatter(result, "pass_rate" if with_outcomes else "tool_calls"),
        forests=[(contrast, _forest(contrast)) for contrast in result.contrasts],
        keys={(system, run.id, run.path): key for key, (system, run) in zip(runs, named, strict=True)},
        scorecards=runs,
        finding_link=finding_link,
        views=run_views(runs, back="The comparison"),
        tones=_TONES,
        wording=wording,
    )


def _scatter(result: Comparison, across: str) -> dict[str, object]:
    traces = [
        {
            "name": excerpt(system.name, 40),
            "mode": "markers",
            "x": [system.measures[across].value],
            "y": [system.pb],
            "error_x": _whiskers(system.measures[across]),
            "error_y": _whiskers(system.measures["pb"]),
            "marker": {"symbol": symbol, "size": 13},
            "hoverinfo": "name+x+y",
            "cliponaxis": False,
        }
        for system, symbol in zip(result.systems, cycle(_SYMBOLS))
    ]
    axis = {"title": {"text": "Mean calls"}, "rangemode": "tozero"}
    shares = {"title": {"text": "Pass rate"}, "tickformat": ".0%", "range": [0, 1.01]}
    layout = {"xaxis": shares if across == "pass_rate" else axis, "yaxis": {"title": {"text": "PB"}}}
    return {"data": traces, "layout": layout}


def _whiskers(estimate: Estimate) -> dict[str, object]:
    if estimate.value is None or estimate.interval is None:
        return {"visible": False}
    low, high = estimate.interval
    return {
        "array": [high - estimate.value],
        "arrayminus": [estimate.value - low],
        "thickness": 1.5,
        "width": 4,
    }


def _forest(contrast: Contrast) -> dict[str, list[_Row]]:
    """The rows by group. Scores share a scale within their group; shares and sizes are in other units."""
    groups = {}
    for group, members in groupby(contrast.measures, key=lambda measure: measure.group):
        pairs = [(measure, contrast.differences[measure.name]) for measure in members]
        shared = max(_reach(difference) for _, difference in pairs)
        groups[wording.GROUPS[group]] = [
            _row(measure, difference, _reach(difference) if group in ("summary", "size") else shared)
            for measure, difference in pairs
        ]
    return groups


def _reach(difference: Difference) -> float:
    return max(_NARROWEST_SCALE, *map(abs, difference.interval or [difference.change or 0]))


def _row(measure: Measure, difference: Difference, reach: float) -> _Row:
    if difference.change is None:
        return _Row(measure, difference, ())
    low, high = difference.interval or (difference.change, difference.change)
    return _Row(
        measure, difference, tuple(round(50 + 46 * x / reach, 1) for x in (low, difference.change, high))
    )
