"""The terminal report of a comparison."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from wakeline.process.comparison.result import Comparison, Contrast, Measure, System
from wakeline.report.compare import wording
from wakeline.report.numbers import MISSING
from wakeline.report.terminal_parts import heading, indented, listed, skipped_lines

_STYLES = {"better": "green", "worse": "red", "mixed": "yellow", "higher": "", "lower": ""}
_SIDE_BY_SIDE, _MOST_SYSTEMS, _MOST_CONTRASTS, _MOST_LINES = 3, 6, 3, 5


def render(result: Comparison) -> RenderableType:
    parts = [
        _verdict(result.contrasts[0]),
        Text(wording.design(result), "dim"),
        *_habits(result),
        Text(),
        _systems(result.systems),
        *(part for contrast in result.contrasts[:_MOST_CONTRASTS] for part in _contrast(contrast)),
        *_reversals(result),
        *_measures(result),
        *listed("Left out for every system", wording.left_out(result)),
        *listed("Notes", result.notes, 2 * _MOST_LINES),
        *listed("Outcomes that match no run", result.unmatched_outcomes, _MOST_LINES),
        *skipped_lines(result.skipped, _MOST_LINES),
        Text("\n-o report.html shows every pair, and opens the runs behind each difference.", "dim"),
    ]
    return Group(*parts)


def _table(first: str, *others: str) -> Table:
    columns = (Column(name, no_wrap=True) for name in others)
    return Table(Column(first, overflow="fold"), *columns, box=None, pad_edge=False, header_style="dim")


def _verdict(contrast: Contrast) -> Text:
    sign = Text(wording.SIGNS.get(contrast.verdict, "○"), _STYLES.get(contrast.verdict, "dim"))
    return Text.assemble(sign, " ", (wording.verdict(contrast), "bold"))


def _habits(result: Comparison) -> Iterator[RenderableType]:
    yield from [heading("Habits")] * bool(result.habits)
    for change in result.habits[: 2 * _MOST_CONTRASTS]:
        sign, style = wording.SIGNS.get(change.verdict, "○"), _STYLES.get(change.verdict, "dim")
        yield indented(
            f"{change.habit.summary} {wording.habit_change(change)}: {change.verdict}.", sign, style
        )


def _estimate(system: System, measure: Measure) -> Text:
    estimate = system.measures[measure.name]
    return Text.assemble(
        f"{wording.figure(measure, estimate.value):>4} ", (wording.bounds(measure, estimate), "dim")
    )


def _systems(systems: Sequence[System]) -> Table:
    table = _table("System", "Runs", "Pass rate", "Rank", "PB", "Rank", "Calls")
    for system in systems:
        table.add_row(
            system.name,
            wording.runs(system),
            _estimate(system, wording.PASS_RATE),
            str(system.outcome_rank or MISSING),
            _estimate(system, wording.PB),
            str(system.process_rank or MISSING),
            wording.figure(wording.CALLS, system.measures["tool_calls"].value),
        )
    return table


def _contrast(contrast: Contrast) -> Iterator[RenderableType]:
    yield heading(f"{contrast.candidate} against {contrast.baseline}")
    notable = wording.notable(contrast)
    table = _table("", "", "", "")
    table.show_header = False
    for measure, difference in notable:
        verdict = f"{wording.SIGNS.get(difference.verdict, '○')} {difference.verdict}"
        table.add_row(
            f"  {wording.label(measure.name)}",
            wording.change_with_unit(measure, difference),
            Text(wording.change_bounds(measure, difference), "dim"),
            Text(verdict, _STYLES.get(difference.verdict, "dim")),
        )
    yield table
    for measure, difference in notable:
        if difference.runs and measure.name in (*contrast.worse_on, *contrast.better_on):
            example = wording.example(measure, difference.runs[0])
            yield indented(f"{wording.label(measure.name)}, most of all in {example}", "→", "dim")


def _reversals(result: Comparison) -> Iterator[RenderableType]:
    yield heading("Process against outcome")
    if not result.reversals:
        yield indented(wording.agreement(result))
    for reversal in result.reversals[:_MOST_LINES]:
        yield indented(wording.reversal(reversal))
        yield from (indented(wording.example(wording.PB, row), "→", "dim") for row in reversal.runs[:2])


def _measures(result: Comparison) -> Iterator[RenderableType]:
    """Of many systems, those with the most runs."""
    largest = sorted(result.systems, key=lambda system: -system.compared_runs)[:_MOST_SYSTEMS]
    shown = [system for system in result.systems if system in largest]
    for start in range(0, len(shown), _SIDE_BY_SIDE):
        systems = shown[start : start + _SIDE_BY_SIDE]
        table = Table(Column(no_wrap=True), box=None, pad_edge=False)
        for system in systems:
            table.add_column(system.name, overflow="fold", max_width=22, min_width=14)
        for group, measures in groupby(result.measures, key=lambda measure: measure.group):
            table.add_row(Text(wording.GROUPS[group], "bold"))
            for measure in measures:
                table.add_row(
                    f"  {wording.label(measure.name)}", *(_estimate(system, measure) for system in systems)
                )
        yield from (Text(), table)
