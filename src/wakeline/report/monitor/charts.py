"""Plotly figures over the count of traces. All share one horizontal range, to be read together."""

from collections.abc import Sequence
from typing import Any

from wakeline.production.results.monitor import Alarm, MonitorResult, Series
from wakeline.report.monitor.wording import METRICS, label

Figure = dict[str, Any]
_TICKS = {"accuracy": ".2f", "latency_ms": ",.0f", "error_rate": ".1%"}


def signal_figure(result: MonitorResult, series: Series, alarms: Sequence[Alarm]) -> Figure:
    """A tested signal with its baseline and limit, and the onset and moment of each alarm."""
    ticks = ".0%" if series.unit == "share" else ".2f"
    colour = "var(--bad)" if any(alarm.state == "active" for alarm in alarms) else "var(--series-1)"
    lines = [
        _line("signal", series.traces, series.values, colour, ".1%" if series.unit == "share" else ticks)
    ]
    for name, level, dash in (("baseline", series.baseline, "dash"), ("limit", series.limit, "dot")):
        if level is not None:
            lines.append(_level(name, level, result.traces, dash))
    layout = _layout(result, alarms, labelled=True)
    layout["yaxis"] = {"tickformat": ".1~%" if series.unit == "share" else ticks, "rangemode": "tozero"}
    return {"data": lines, "layout": layout}


def metric_figures(result: MonitorResult, alarms: Sequence[Alarm] = ()) -> dict[str, Figure]:
    """Accuracy, latency and error rate, by their titles."""
    figures, traces = {}, [point.trace for point in result.timeline]
    for name, title in METRICS.items():
        values = [getattr(point.metrics, name) for point in result.timeline]
        if known := [value for value in values if value is not None]:
            top = 1.05 if name == "accuracy" else max(0.1, 1.5 * max(known))
            axis = {"tickformat": _TICKS[name], "nticks": 3, "range": [0, top]}
            figures[f"{title}, ms" if name == "latency_ms" else title] = {
                "data": [_line(title, traces, values, "var(--series-1)", _TICKS[name])],
                "layout": _layout(result, alarms, labelled=False) | {"showlegend": False, "yaxis": axis},
            }
    return figures


def dimension_figure(result: MonitorResult) -> Figure | None:
    """PAEF's dimensions and the team's own scores."""
    traces = [point.trace for point in result.timeline]
    rows = [
        {**{label(name): score for name, score in p.dimensions.items()}, **p.scores} for p in result.timeline
    ]
    names = dict.fromkeys(name for row in rows for name, score in row.items() if score is not None)
    if not names:
        return None
    layout = _layout(result, [], labelled=True) | {"yaxis": {"range": [0, 1.05]}, "showlegend": True}
    return {
        "data": [_line(name, traces, [row.get(name) for row in rows], None, ".2f") for name in names],
        "layout": layout,
    }


def _line(
    name: str, traces: Sequence[int], values: Sequence[float | None], colour: str | None, ticks: str
) -> Figure:
    return {
        "name": name,
        "x": traces,
        "y": values,
        "mode": "lines" if len(traces) > 12 else "lines+markers",
        "line": {"width": 2, **({"color": colour} if colour else {})},
        "connectgaps": True,
        "hovertemplate": f"%{{y:{ticks}}} at trace %{{x:,}}" + ("<extra></extra>" if colour else ""),
    }


def _level(name: str, level: float, end: int, dash: str) -> Figure:
    line = {"width": 1.5, "dash": dash, "color": "var(--muted)"}
    return {
        "name": name,
        "x": [0, end],
        "y": [level, level],
        "mode": "lines",
        "line": line,
        "hoverinfo": "name+y",
    }


def _layout(result: MonitorResult, alarms: Sequence[Alarm], *, labelled: bool) -> Figure:
    shapes, annotations = [], []
    if end := result.baseline.ends_at_trace:
        shapes.append(_band(end - result.baseline.traces, end, "var(--muted)"))
    for alarm in alarms:
        shapes.append(_band(alarm.onset_trace, alarm.ended_trace or result.traces, "var(--bad)"))
        for name, trace, dash, side in (
            ("onset", alarm.onset_trace, "dot", "right"),
            ("alarm", alarm.at_trace, "solid", "left"),
        ):
            line = {"color": "var(--bad)", "width": 1, "dash": dash}
            shapes.append(
                {"type": "line", "x0": trace, "x1": trace, "yref": "paper", "y0": 0, "y1": 1, "line": line}
            )
            if labelled and not (name == "onset" and alarm.from_baseline):
                annotations.append(
                    {"text": name, "x": trace, "yref": "paper", "y": 1, "xanchor": side, "showarrow": False}
                )
    axis = {
        "range": [0, result.traces],
        "tickformat": ",d",
        **({"title": {"text": "trace"}} if labelled else {}),
    }
    return {"xaxis": axis, "shapes": shapes, "annotations": annotations, "margin": {"l": 48}}


def _band(start: int, end: int, colour: str) -> Figure:
    box = {"type": "rect", "x0": start, "x1": end, "yref": "paper", "y0": 0, "y1": 1}
    return box | {"fillcolor": colour, "opacity": 0.08, "line": {"width": 0}, "layer": "below"}
