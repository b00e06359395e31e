"""Volume against quality as one offline page, with plots."""

from collections import defaultdict
from typing import Any

from wakeline.code.volume.result import Sample, Volume
from wakeline.report.page.render import render_page
from wakeline.report.volume import tables

Json = dict[str, Any]
_TICKS = 4
_CURVE_POINTS = 24


def render(volume: Volume) -> str:
    levels = sorted(volume.levels, key=lambda level: level != "all")
    return render_page(
        "volume/page.html",
        title="Volume against quality",
        charts=True,
        volume=volume,
        headline=tables.headline(volume),
        read=tables.what_was_read(volume),
        findings=tables.findings(volume),
        details=[*map(tables.by_rule, volume.factors), tables.samples(volume)],
        plots={level: (_counts(volume, level), _density(volume, level)) for level in levels},
    )


def _lines_axis(volume: Volume) -> Json:
    """A few round ticks: those of a logarithmic axis overlap on a phone."""
    least, most = (pick(sample.code_lines for sample in volume.samples) for pick in (min, max))
    digits = 2 if most > 2 * least else 4
    spaced = (least * (most / least) ** (step / (_TICKS - 1)) for step in range(_TICKS))
    ticks = sorted({round(float(f"{value:.{digits}g}")) for value in spaced})
    labels = [f"{tick:,}" for tick in ticks]
    return {"title": {"text": "Code lines"}, "type": "log", "tickvals": ticks, "ticktext": labels}


def _counts(volume: Volume, level: str) -> Json:
    sizes = [sample.code_lines for sample in volume.samples]
    lines = [
        min(sizes) * (max(sizes) / min(sizes)) ** (step / _CURVE_POINTS) for step in range(_CURVE_POINTS + 1)
    ]
    rate = sum(sample.counts[level] for sample in volume.samples) / sum(sizes)
    traces = [_curve("Constant density", lines, [rate * size for size in lines], "dash")]
    if fit := volume.levels[level].growth:
        traces.append(_curve("Fit", lines, [fit.scale * size**fit.exponent for size in lines], "solid"))
    # A logarithmic axis would hide the samples without a smell.
    scale = "log" if all(sample.counts[level] for sample in volume.samples) else "linear"
    layout = {
        "xaxis": _lines_axis(volume),
        "yaxis": {"title": {"text": "Smells"}, "type": scale, "minorloglabels": "complete"},
    }
    return {"data": [*_points(volume, level, "counts"), *traces], "layout": layout}


def _density(volume: Volume, level: str) -> Json:
    layout = {
        "xaxis": _lines_axis(volume),
        "yaxis": {"title": {"text": "Smells per 1,000 lines"}, "rangemode": "tozero"},
    }
    return {"data": _points(volume, level, "density"), "layout": layout | {"showlegend": True}}


def _curve(name: str, x: list[float], y: list[float], dash: str) -> Json:
    line = {"color": "var(--muted)", "dash": dash, "width": 1.5}
    return {"x": x, "y": y, "name": name, "mode": "lines", "line": line, "hoverinfo": "skip"}


def _points(volume: Volume, level: str, measure: str) -> list[Json]:
    """One trace per group of the first factor."""
    groups: dict[str, list[Sample]] = defaultdict(list)
    for sample in volume.samples:
        groups[sample.groups.get(volume.factors[0].name, "No group") if volume.factors else "Samples"].append(
            sample
        )
    return [
        {
            "x": [sample.code_lines for sample in samples],
            "y": [getattr(sample, measure)[level] for sample in samples],
            "hovertext": [sample.name for sample in samples],
            "name": name,
            "mode": "lines+markers" if volume.mode == "history" else "markers",
            "marker": {"size": 9, "symbol": index},
        }
        for index, (name, samples) in enumerate(groups.items())
    ]
