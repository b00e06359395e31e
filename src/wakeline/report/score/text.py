"""The terminal report: one run in full, or what to change first and the worst runs."""

import shlex
from collections.abc import Iterator

from msgspec.structs import replace
from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from wakeline.core.wording import and_more, compact, counted
from wakeline.process.habits.grouping import to_mend_first
from wakeline.process.scorecard import Scorecard
from wakeline.process.summary import Overview, Scores, overview, rule_totals
from wakeline.report.habits import habit_lines
from wakeline.report.numbers import decimal, money
from wakeline.report.score import wording
from wakeline.report.score.text_run import OUTCOME_STYLES, run_report, signed
from wakeline.report.terminal_parts import heading, indented, listed, skipped_lines

_MOST_RUNS = {"screen": 4, "runs": 12}
_MOST_HABITS, _MOST_GAPS = 3, 3


def render(result: Scores, view: str = "runs", where: str = "") -> RenderableType:
    """`view` is `screen`, which fits one; `runs`; `all`, which lifts every limit; or `trend`.

    `where` is the logs' paths, as the next commands need them.
    """
    summary = overview(result.runs)
    if view == "trend":
        totals = _totals(replace(result, total=result.trend_total), summary)
        return Group(totals, *_trend(result), *listed("Notes", result.notes))
    if len(result.runs) == 1:
        return Group(*run_report(result.runs[0], view == "all"), *_gaps(result, summary, view))
    gaps = _gaps_in_a_line(result, summary) if view == "screen" else _gaps(result, summary, view)
    return Group(
        _totals(result, summary), *_advice(result, summary, view), *_runs(summary, view, where), *gaps
    )


def _totals(result: Scores, summary: Overview) -> Text:
    totals = " · ".join(wording.totals_of(result, summary))
    runs = result.total.runs if result.total else len(result.runs)
    return Text.assemble((counted(runs, "run"), "bold"), " · ", totals)


def _advice(result: Scores, summary: Overview, view: str) -> Iterator[RenderableType]:
    """Habits take three runs of a project. Until there are some, the findings say what to change."""
    most = None if view == "all" else _MOST_HABITS
    if habits := to_mend_first(result.habits, most or len(result.habits)):
        yield heading("Change these first")
        yield from habit_lines(habits)
    elif summary.rule_totals:
        yield heading("The findings that cost most")
        for total in summary.rule_totals[:most]:
            cost = f"{compact(total.wasted_tokens)} tokens in " if total.wasted_tokens else "in "
            yield Text.assemble(
                signed(total.band, total.rule, "bold"), f"  {cost}{counted(total.runs, 'run')}"
            )
            yield indented(total.example.advice, "→", "cyan")
    else:
        yield Text("\nNothing worth changing in what these logs can show.", "green")


def _runs(summary: Overview, view: str, where: str) -> Iterator[RenderableType]:
    shown = summary.ranked[: _MOST_RUNS.get(view)]
    if not shown:
        return
    yield Text()
    yield _ranking(shown, outcomes=bool(summary.with_outcome))
    if view == "runs" and (rest := len(summary.ranked) - len(shown)):
        yield Text(f"… {and_more(rest)}, with less waste. --all lists them.", "dim")
    steps = (
        f"wakeline show {shlex.quote(wording.short_id(shown[0]))}{where}",
        f"wakeline habits{where}",
        "-o report.html",
    )
    yield Text.assemble("\nNext: ", Text(" · ").join(Text(step, "cyan") for step in steps))


def _ranking(runs: list[Scorecard], *, outcomes: bool) -> Table:
    priced = any(run.cost_usd is not None for run in runs)
    table = Table(
        *(
            Column(name, justify="right", no_wrap=True)
            for name in ("Wasted", "Cost" if priced else "PB", "Calls")
        ),
        *([Column("Result", no_wrap=True)] if outcomes else []),
        Column("Main finding", no_wrap=True, max_width=20),
        Column("Worst runs first", no_wrap=True, ratio=1),
        box=None,
        pad_edge=False,
        expand=True,
        header_style="dim",
    )
    for run in runs:
        outcome = wording.outcome_of(run)
        table.add_row(
            Text(
                compact(run.wasted_tokens) if run.wasted_usd is None else money(run.wasted_usd),
                "bold" if run.notable else "dim",
            ),
            money(run.cost_usd) if priced else decimal(run.pb),
            f"{run.tool_calls:,}",
            *([Text(outcome, OUTCOME_STYLES.get(outcome, ""))] if outcomes else []),
            _main_finding(run),
            Text(wording.name_of(run))
            if run.task
            else Text.assemble((wording.short_id(run), "dim"), " ", run.title),
        )
    return table


def _main_finding(run: Scorecard) -> Text:
    totals = sorted(rule_totals([run]), key=lambda total: not total.example.is_misconduct)
    if totals:
        return signed(totals[0].band, totals[0].rule)
    return Text(f"{len(run.findings):,} minor" if run.findings else "none", "dim")


def _trend(result: Scores) -> Iterator[RenderableType]:
    headers, rows = wording.trend_table(result)
    columns = (Column(name.replace("_", "\n", 1).replace("_", " "), justify="right") for name in headers[1:])
    table = Table(Column(headers[0], no_wrap=True), *columns, box=None, pad_edge=False, header_style="dim")
    for row in rows:
        table.add_row(*row)
    yield from (Text(), table, Text("Defects are findings per 100 calls, minor ones included.", "dim"))
    if moving := [habit for habit in result.habits if habit.trend != "steady"]:
        yield heading("Habits that changed")
        yield from habit_lines(moving[: 2 * _MOST_HABITS])


def _gaps(result: Scores, summary: Overview, view: str) -> Iterator[RenderableType]:
    runs, most = result.runs, None if view == "all" else _MOST_GAPS
    yield from listed("Unobservable", wording.blind_spot_lines(summary), most if len(runs) > 1 else None)
    yield from listed(
        "Noted while reading",
        [*result.notes, *wording.reading_notes(runs)],
        most and most + len(result.notes),
    )
    yield from listed("Outcomes that match no run", result.unmatched_outcomes, most)
    yield from skipped_lines(result.skipped, most)


def _gaps_in_a_line(result: Scores, summary: Overview) -> Iterator[RenderableType]:
    notes = len(result.notes) + len(wording.reading_notes(result.runs)) + len(summary.blind_spots)
    counts = {"file": len(result.skipped), "note": notes, "unmatched outcome": len(result.unmatched_outcomes)}
    if gaps := [
        counted(count, noun) + " skipped" * (noun == "file") for noun, count in counts.items() if count
    ]:
        yield Text(f"{', '.join(gaps)}: see --all.", "dim")
