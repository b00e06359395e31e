"""A review in the terminal: the verdict, the signature, the findings, and the runs behind them."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from wakeline.code.review.result import ChangedFinding
from wakeline.joins.review_result import Review
from wakeline.process.scorecard import Scorecard
from wakeline.report.review import wording
from wakeline.report.score.wording import name_of, place_of, short_id
from wakeline.report.terminal_parts import heading, indented, skipped_lines

_STYLES = {"fail": "red", "error": "bold red", "warn": "yellow", "warning": "yellow", "info": "cyan"}
_MOST = 10
_MOST_EVIDENCE = 6


def render(review: Review, *, show_all: bool = False) -> RenderableType:
    return Group(*_parts(review, None if show_all else _MOST))


def _parts(review: Review, most: int | None) -> Iterator[RenderableType]:
    style = f"bold {_STYLES.get(review.verdict, 'green')}"
    yield Text.assemble((review.verdict.upper(), style), (f": {wording.why(review)}", "bold"))
    yield Text(wording.what_was_compared(review), "dim")
    yield heading("Coupling signature")
    yield from _signature(review, most and _MOST_EVIDENCE)
    quoted: set[str] = set()
    for effect, findings in wording.by_effect(review).items():
        yield heading(f"{effect.capitalize()} ({len(findings):,})")
        yield from (part for finding in findings[:most] for part in _finding(review, finding, quoted))
        if rest := len(findings) - len(findings[:most]):
            yield indented(f"… and {rest:,} more: add --all, or -o review.html.", style="dim")
    for run in review.runs[:most]:
        yield from _run(run)
    yield from skipped_lines([*review.coverage.skipped, *(review.logs.skipped if review.logs else ())], most)


def _signature(review: Review, most: int | None) -> Iterator[RenderableType]:
    evidence = wording.evidence(review, most)
    for name, measure in review.signature.measures.items():
        sign, style = ("✕", "bold red") if measure.breached else ("✓", "green")
        value = (f"{measure.value:>4}", style if measure.breached else "bold")
        yield Text.assemble((f"  {sign} ", style), f"{name:<21}", value, (f"  limit {measure.limit}", "dim"))
        yield from (indented(line, " ", "" if measure.breached else "dim") for line in evidence[name])


def _finding(review: Review, finding: ChangedFinding, quoted: set[str]) -> Iterator[RenderableType]:
    is_fixed = finding.change == "fixed"
    yield indented(wording.place(review, finding), style="" if is_fixed else "bold")
    grid = Table.grid(Column(width=4), Column(overflow="fold"))
    rule = (finding.rule, "green" if is_fixed else _STYLES[finding.severity])
    grid.add_row("", Text.assemble(rule, " ", wording.message(finding)))
    if not is_fixed:
        grid.add_row("", Text(f"→ {finding.advice}", "dim"))
    if writer := finding.written_by:
        grid.add_row("", Text(f"Written by {wording.writer_line(review, writer)}", "cyan"))
        if writer.said and writer.said not in quoted:
            quoted.add(writer.said)
            grid.add_row("", Text(f"“{writer.said}”", "italic"))
    yield grid


def _run(run: Scorecard) -> Iterator[RenderableType]:
    yield heading(f"Run {short_id(run)}: {name_of(run)}")
    yield indented(wording.run_line(run))
    yield indented(wording.defects_line(run))
    for finding in wording.conduct(run):
        yield indented(f"{finding.rule} ({place_of(finding)}): {finding.message}", "▲", "yellow")
    yield indented(run.path, style="dim")
