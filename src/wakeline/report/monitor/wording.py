"""The words that the terminal and the page share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wakeline.core.wording import counted, first_few
from wakeline.production.engine.alarms import spelled
from wakeline.production.results.monitor import Alarm, Group, Incident, Metrics, MonitorResult, Summary
from wakeline.report.numbers import decimal, percent

METRICS = {"accuracy": "accuracy", "latency_ms": "latency", "error_rate": "error rate"}
_DIFFERENCES = {"accuracy": "quality"}
_USAGE = {"input_tokens": "{:,.0f}", "output_tokens": "{:,.0f}", "cost": "${:.4f}"}
_NAMED = 3
_DETAILS = ("proxy", "fallback_share", "partial_share", "effective_categories")


class Cell(NamedTuple):
    """A value in a table of scores."""

    text: str
    sign: str = ""  # an arrow where the 95% interval of the difference from the first group leaves out 0


def label(name: str) -> str:
    return name.replace("cross_surface", "cross-surface").replace("_", " ")


def headline(result: MonitorResult) -> str:
    active = sum(incident.state == "active" for incident in result.incidents)
    traces = counted(result.traces, "trace") + (
        f" of {len(result.services)} services" if result.services else ""
    )
    if active:
        return f"{counted(active, 'incident')} in {traces}"
    if result.status == "ok":
        watched = sum(mode.status == "ok" for mode in result.modes.values())
        opening = "No standing alarm" if result.alarms else "No alarm"
        return f"{opening} in {traces}, with {watched} of {len(result.modes)} rules watching"
    if learning := [name for name, own in result.services.items() if own.status == "learning"]:
        return f"No alarm in {traces}. Still learning: {first_few(learning, _NAMED)}"
    if result.status == "learning":
        return f"Still learning, after {traces}: nothing can be called healthy yet"
    return f"Nothing can be watched in these {traces}"


def baseline_line(result: MonitorResult) -> str:
    baseline = result.baseline
    if baseline.learning:
        return f"The baseline has {baseline.traces:,} of {baseline.wanted:,} traces."
    if baseline.source is not None:
        return f"Baseline: {counted(baseline.traces, 'trace')} from {baseline.source}."
    last = baseline.ends_at_trace or 0
    return f"Baseline: traces {last - baseline.traces + 1:,} to {last:,}."


def budget_line(result: MonitorResult) -> str:
    budget = result.budget
    return (
        f"{counted(budget.tests, 'test')} share a false-alarm budget of {budget.false_alarm_rate * 100:g}% "
        f"per {budget.per_traces:,} traces."
    )


def sources(result: MonitorResult) -> str:
    return first_few(result.sources, _NAMED)


def in_order(incidents: Sequence[Incident]) -> list[Incident]:
    """The active ones, then the others from the latest back."""
    return sorted(incidents, key=lambda incident: (incident.state != "active", -incident.id))


def alarms_of(result: MonitorResult, incident: Incident) -> list[Alarm]:
    by_id = {alarm.id: alarm for alarm in result.alarms}
    return [by_id[number] for number in incident.alarms]


def not_watching(result: MonitorResult) -> dict[str, list[str]]:
    """The rules that cannot see or are off, by their reason."""
    rules = defaultdict(list)
    for rule, mode in result.modes.items():
        if mode.status in ("unobservable", "off"):
            rules[mode.why or ""].append(rule)
    return rules


def message(incident: Incident) -> str:
    return incident.message if incident.state == "active" else f"It said at the time: “{incident.message}”"


def incident_rows(incident: Incident, alarms: Sequence[Alarm]) -> list[tuple[str, str]]:
    lead = alarms[0]
    rows = [
        ("When", when(incident, from_baseline=lead.from_baseline)),
        ("Handled", _handling(incident)),
        ("Effect", effect_line(lead) if lead.effect.traces else ""),
        *(("Also", f"{other.rule}: {other.message.partition(' At the onset')[0]}") for other in alarms[1:]),
        ("Meanwhile", meanwhile(lead)),
        ("To do", lead.advice if incident.state == "active" else ""),
    ]
    return [(name, text) for name, text in rows if text]


def when(incident: Incident, *, from_baseline: bool) -> str:
    onset = (
        "There from the start"
        if from_baseline
        else f"Began near {_moment(incident.onset_time, incident.onset_trace)}"
    )
    ended = (
        f"; {incident.state} at {_moment(incident.ended_time, incident.ended_trace)}"
        if incident.ended_trace
        else ""
    )
    return f"{onset}; raised at {_moment(incident.time, incident.at_trace)}{ended}."


def _moment(time: str | None, trace: int) -> str:
    return f"{_clock(time)} (trace {trace:,})" if time else f"trace {trace:,}"


def _clock(time: str) -> str:
    return f"{time[:16].replace('T', ' ')} UTC"


def _handling(incident: Incident) -> str:
    by = f" by {incident.acknowledged_by}" if incident.acknowledged_by else ""
    acknowledged = incident.acknowledged_at and f"Acknowledged{by} at {_clock(incident.acknowledged_at)}."
    silenced = incident.silenced_until and f"Silenced until {_clock(incident.silenced_until)}."
    return " ".join(filter(None, (acknowledged, silenced)))


def effect_line(alarm: Alarm) -> str:
    effect = alarm.effect
    low, high = (spelled(end, effect.unit) for end in effect.interval)
    return (
        f"{spelled(effect.current, effect.unit)} since the onset "
        f"(95% interval {low} to {high}, {counted(effect.traces, 'trace')})"
    )


def meanwhile(alarm: Alarm) -> str:
    """What an ordinary dashboard showed in the baseline, and from the onset to the alarm."""
    changes = [
        f"{title} {'' if getattr(alarm.before, name) is None else metric(alarm.before, name) + ' → '}"
        + metric(alarm.meanwhile, name)
        for name, title in METRICS.items()
        if getattr(alarm.meanwhile, name) is not None
    ]
    return ", ".join(changes)


def metric(metrics: Metrics, name: str) -> str:
    value = getattr(metrics, name)
    if name == "latency_ms" and value is not None:
        return f"{value:,.0f} ms" if value >= 10 else f"{value:.2g} ms"
    return percent(value, 1) if name == "error_rate" else decimal(value)


def comparison(columns: list[Summary]) -> list[tuple[str, list[Cell]]]:
    """A row for each measure that any of the summaries has."""
    tables = [{key: (title, text) for key, title, text in _measures(summary)} for summary in columns]
    titles = {
        key: title for table in sorted(tables, key=len, reverse=True) for key, (title, _) in table.items()
    }
    return [
        (title, [_cell(summary, key, table) for summary, table in zip(columns, tables, strict=True)])
        for key, title in titles.items()
    ]


def _cell(summary: Summary, key: str, table: dict[str, tuple[str, str]]) -> Cell:
    text = table[key][1] if key in table else decimal(None)
    difference = summary.differences.get(key) if isinstance(summary, Group) else None
    if difference is None or difference.interval[0] <= 0 <= difference.interval[1]:
        return Cell(text)
    return Cell(text, "↑" if difference.change > 0 else "↓")


def _measures(summary: Summary) -> Iterator[tuple[str, str, str]]:
    yield "traces", "traces", f"{summary.traces:,}"
    for name, score in summary.dimensions.items():
        if score is not None:
            yield name, label(name), decimal(score)
    for name, title in METRICS.items():
        if getattr(summary.metrics, name) is not None:
            yield _DIFFERENCES.get(name, name), title, metric(summary.metrics, name)
    for name, score in summary.scores.items():
        yield f"scores.{name}", name, decimal(score)
    for name, form in _USAGE.items():
        if (value := summary.details.get(name)) is not None:
            yield name, f"{label(name)} a request", form.format(value)
    yield from _details(summary)


def _details(summary: Summary) -> Iterator[tuple[str, str, str]]:
    # Of free text, the effective number of categories only tells the size of the sample.
    is_text = (summary.details.get("distinct_share") or 0) > 0.5
    for name in _DETAILS[:-1] if is_text else _DETAILS:
        if (value := summary.details.get(name)) is not None:
            yield name, label(name), percent(value, 1) if name.endswith("share") else decimal(value)


def periods(result: MonitorResult) -> dict[str, Summary]:
    return (
        {"latest": result.recent}
        if result.baseline.learning
        else {"baseline": result.baseline, "latest": result.recent}
    )
