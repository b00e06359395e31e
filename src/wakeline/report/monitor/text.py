"""`wakeline monitor` in the terminal."""

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from wakeline.core.wording import and_more, counted
from wakeline.production.results.monitor import Alarm, Incident, MonitorResult, Summary
from wakeline.report.monitor import wording
from wakeline.report.terminal_parts import heading, indented, listed

_STYLES = {"alarm": "bold red", "ok": "green", "learning": "yellow", "unobservable": "dim", "off": "dim"}
_INCIDENTS_SHOWN = 12
_SKIPPED_SHOWN = 12
_GROUPS_SIDE_BY_SIDE = 4


def render(result: MonitorResult) -> RenderableType:
    return Group(*_parts(result))


def _parts(result: MonitorResult) -> Iterator[RenderableType]:
    yield Text(wording.headline(result), f"bold {_STYLES[result.status]}")
    for name, own in result.services.items():
        yield Text(f"\n━━ {name}: {wording.headline(own)}", f"bold {_STYLES[own.status]}")
        yield from _service(own)
    yield from listed("Notes", result.notes) if result.services else _service(result)
    title = f"Skipped {counted(result.skipped_rows, 'row')}" if result.skipped_rows else "Skipped"
    yield from listed(title, [f"{item.path}: {item.reason}" for item in result.skipped], _SKIPPED_SHOWN)


def _service(result: MonitorResult) -> Iterator[RenderableType]:
    accepted = any(alarm.state == "accepted" for alarm in result.alarms)
    hint = (
        "They follow the accepted change."
        if accepted
        else "Give --baseline FILE or a smaller --baseline-size."
    )
    more = hint if result.baseline.learning else wording.budget_line(result)
    yield Text(f"{wording.baseline_line(result)} {more}", "dim")
    incidents = wording.in_order(result.incidents)
    for incident in incidents[:_INCIDENTS_SHOWN]:
        yield from _incident(incident, wording.alarms_of(result, incident))
    if rest := incidents[_INCIDENTS_SHOWN:]:
        yield Text(f"\n… {and_more(len(rest))}, in the JSON and HTML reports", "dim")
    yield heading("Rules")
    yield _modes(result)
    blind = [f"{', '.join(rules)}: {why}" for why, rules in wording.not_watching(result).items()]
    yield from listed("Not watching (unobservable or off)", blind)
    yield heading("Scores, for orientation")
    yield _comparison(wording.periods(result))
    yield from _groups(result)
    yield from listed("Notes", result.notes)


def _incident(incident: Incident, alarms: list[Alarm]) -> Iterator[RenderableType]:
    active, lead = incident.state == "active", alarms[0]
    title = (
        f"{'✗' if active else '✓'} {incident.rule}: "
        f"{incident.where}{'' if active else f' ({incident.state})'}"
    )
    yield Text(f"\n{title}", "bold red" if active else "bold")
    yield indented(wording.message(incident))
    details = Table.grid(Column(width=13, style="dim"), Column(overflow="fold"))
    examples = [("Bad trace", lead.bad), ("Good trace", lead.good if lead.bad else None)]
    rows = [
        *wording.incident_rows(incident, alarms),
        *((name, f"{own.trace}: {'; '.join(own.lines)}") for name, own in examples if own),
        *([("Examples", ", ".join(lead.examples))] * bool(lead.examples)),
    ]
    for name, text in rows:
        details.add_row(f"  {name}", Text(text))
    yield details


def _modes(result: MonitorResult) -> Table:
    table = Table.grid(
        Column(no_wrap=True), Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2, 0, 0)
    )
    for rule, mode in result.modes.items():
        if mode.status in ("unobservable", "off"):
            continue
        why = "" if mode.status == "learning" and result.baseline.learning else mode.why or ""
        table.add_row(f"  {rule}", Text(mode.status, _STYLES[mode.status]), Text(why, "dim"))
    return table


def _groups(result: MonitorResult) -> Iterator[RenderableType]:
    if result.by is None:
        return
    yield heading(f"By {result.by}")
    if not result.groups:
        yield indented(f"No trace has a {result.by}. Log it, or add --map {result.by}=COLUMN.", style="dim")
        return
    for start in range(0, len(result.groups), _GROUPS_SIDE_BY_SIDE):
        yield _comparison(
            {group.name: group for group in result.groups[start : start + _GROUPS_SIDE_BY_SIDE]}
        )
    if result.groups[1:]:
        yield indented(
            f"↑ ↓ marks a mean that differs from {result.groups[0].name}, by a 95% interval: no alarm.",
            style="dim",
        )


def _comparison(columns: Mapping[str, Summary]) -> Table:
    table = Table(box=None, header_style="dim", padding=(0, 0, 0, 2))
    table.add_column("", overflow="fold")
    for name in columns:
        table.add_column(Text(name), justify="right", overflow="fold")
    for title, cells in wording.comparison(list(columns.values())):
        table.add_row(Text(title), *(Text(f"{cell.sign} {cell.text}".strip()) for cell in cells))
    return table
