"""The terminal report: one run in full, or many ranked."""

import shlex
from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from wakeline.core.wording import compact, counted
from wakeline.process.scorecard import Scorecard, Scores
from wakeline.process.summary import Habit, Overview, habits, overview
from wakeline.report.numbers import decimal
from wakeline.report.score import wording
from wakeline.report.score.text_run import OUTCOME_STYLES, run_report, signed
from wakeline.report.terminal_parts import heading, indented, listed, skipped_lines

_MOST_RUNS, _MOST_HABITS, _MOST_GAPS = 12, 3, 3


def render(result: Scores, all: bool = False) -> RenderableType:
    """`all` lifts the limits on the length of each list."""
    summary = overview(result.runs)
    body = run_report(result.runs[0], all) if len(result.runs) == 1 else _many(summary, all)
    return Group(*body, *_gaps(result, summary, None if all else _MOST_GAPS))


def _many(summary: Overview, all: bool) -> Iterator[RenderableType]:
    runs = summary.ranked
    shown = runs if all else runs[:_MOST_RUNS]
    yield Text.assemble((counted(len(runs), "run"), "bold"), " · ", " · ".join(wording.totals_of(summary)))
    if not runs:
        return
    yield Text()
    yield _ranking(shown, outcomes=bool(summary.with_outcome))
    if len(shown) < len(runs):
        yield Text(f"… and {len(runs) - len(shown):,} more, with less waste. --all lists them.", "dim")
    yield from _habits(summary.habits, all)
    yield Text()
    handle = shlex.quote(wording.short_id(runs[0]))
    yield Text.assemble(
        "See one run with ", (f"--run {handle}", "cyan"), ", or all with ", ("-o report.html", "cyan")
    )


def _ranking(runs: list[Scorecard], *, outcomes: bool) -> Table:
    table = Table(
        *(Column(name, justify="right", no_wrap=True) for name in ("Wasted", "PB", "Calls")),
        *([Column("Result", no_wrap=True)] if outcomes else []),
        Column("Main finding", no_wrap=True, max_width=20),
        Column("Run", no_wrap=True, ratio=1),
        box=None,
        pad_edge=False,
        expand=True,
        header_style="dim",
    )
    for run in runs:
        outcome, first = wording.outcome_of(run), next(iter(habits([run])), None)
        table.add_row(
            Text(compact(run.wasted_tokens), "bold" if run.wasted_tokens else "dim"),
            decimal(run.pb),
            f"{run.tool_calls:,}",
            *([Text(outcome, OUTCOME_STYLES.get(outcome, ""))] if outcomes else []),
            signed(first.band, first.rule) if first else Text("none", "dim"),
            _label(run),
        )
    return table


def _label(run: Scorecard) -> Text:
    """Starts with something that `--run` accepts."""
    if run.task:
        return Text(wording.name_of(run))
    return Text.assemble((wording.short_id(run), "dim"), " ", run.title)


def _habits(found: list[Habit], all: bool) -> Iterator[RenderableType]:
    if not found:
        yield Text("\nNo findings.", "green")
        return
    yield heading("The habits that cost most")
    shown = found if all else found[:_MOST_HABITS]
    for habit in shown:
        cost = f"{compact(habit.wasted_tokens)} tokens in " if habit.wasted_tokens else "in "
        yield Text.assemble(signed(habit.band, habit.rule, "bold"), f"  {cost}{counted(habit.runs, 'run')}")
        yield indented(habit.example.advice)
    if rest := found[len(shown) :]:
        names = ", ".join(f"{habit.rule} ({counted(habit.runs, 'run')})" for habit in rest)
        yield Text(f"Also: {names}.", "dim")


def _gaps(result: Scores, summary: Overview, most: int | None) -> Iterator[RenderableType]:
    runs = result.runs
    spots = wording.blind_spot_lines(summary)
    yield from listed("Unobservable", spots, most if len(runs) > 1 else None)
    yield from listed("Noted while reading", wording.reading_notes(runs), most)
    yield from listed("Outcomes that match no run", result.unmatched_outcomes, most)
    yield from skipped_lines(result.skipped, most)
