"""`wakeline monitor` in the terminal."""

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from wakeline.core.wording import counted
from wakeline.production.results.monitor import Alarm, MonitorResult, Summary
from wakeline.report.monitor import wording
from wakeline.report.terminal_parts import heading, indented, listed

_STYLES = {"alarm": "bold red", "ok": "green", "learning": "yellow", "unobservable": "dim", "off": "dim"}
_ALARMS_SHOWN = 12
_SKIPPED_SHOWN = 12
_GROUPS_SIDE_BY_SIDE = 4


def render(result: MonitorResult) -> RenderableType:
    return Group(*_parts(result))


def _parts(result: MonitorResult) -> Iterator[RenderableType]:
    yield Text(wording.headline(result), f"bold {_STYLES[result.status]}")
    accepted = any(alarm.state == "accepted" for alarm in result.alarms)
    hint = (
        "They follow the accepted change."
        if accepted
        else "Give --baseline FILE or a smaller --baseline-size."
    )
    more = hint if result.baseline.learning else wording.budget_line(result)
    yield Text(f"{wording.baseline_line(result)} {more}", "dim")
    alarms = sorted(result.alarms, key=lambda alarm: alarm.state != "active")
    for alarm in alarms[:_ALARMS_SHOWN]:
        yield from _alarm(alarm)
    if rest := alarms[_ALARMS_SHOWN:]:
        yield Text(f"\n… and {counted(len(rest), 'more alarm')}, in the JSON and HTML reports", "dim")
    yield heading("Rules")
    yield _modes(result)
    yield heading("Scores, for orientation")
    yield _comparison(wording.periods(result))
    yield from _groups(result)
    yield from listed("Notes", result.notes)
    title = f"Skipped {counted(result.skipped_rows, 'row')}" if result.skipped_rows else "Skipped"
    yield from listed(title, [f"{item.path}: {item.reason}" for item in result.skipped], _SKIPPED_SHOWN)


def _alarm(alarm: Alarm) -> Iterator[RenderableType]:
    active = alarm.state == "active"
    title = f"{'✗' if active else '✓'} {alarm.rule}: {alarm.where}{'' if active else f' ({alarm.state})'}"
    yield Text(f"\n{title}", "bold red" if active else "bold")
    yield indented(alarm.message)
    details = Table.grid(Column(width=13, style="dim"), Column(overflow="fold"))
    rows = {
        "When": wording.when(alarm),
        "Effect": wording.effect_line(alarm),
        "Meanwhile": wording.meanwhile(alarm),
        "Examples": ", ".join(alarm.examples),
        "To do": alarm.advice if active else "",
    }
    for name, text in rows.items():
        if text:
            details.add_row(f"  {name}", Text(text))
    yield details


def _modes(result: MonitorResult) -> Table:
    table = Table.grid(
        Column(no_wrap=True), Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2, 0, 0)
    )
    for rule, mode in result.modes.items():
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
