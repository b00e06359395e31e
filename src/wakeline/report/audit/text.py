"""An audit in the terminal: the ten things most worth mending, then the totals."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from wakeline.code.audit import Audit
from wakeline.code.finding import Finding
from wakeline.report.audit.wording import TOP, churn, counts_by_rule, headline, notes, place, what_was_read
from wakeline.report.terminal_parts import heading, indented, listed, skipped_lines

_STYLES = {"error": "bold red", "warning": "yellow", "info": "cyan"}
_MOST_RELATED = 3
_MOST_PER_PLACE = 4
_MOST_LISTED = 5


def render(audit: Audit, *, show_all: bool = False) -> RenderableType:
    return Group(*_parts(audit, show_all))


def _parts(audit: Audit, show_all: bool) -> Iterator[RenderableType]:
    yield Text(headline(audit), "bold" if audit.findings else "bold green")
    yield Text(" ".join([what_was_read(audit), *notes(audit)]), "dim")
    most = None if show_all else _MOST_LISTED
    groups = (
        audit.worst(len(audit.findings))
        if show_all
        else [group[:_MOST_PER_PLACE] for group in audit.worst(TOP)]
    )
    if groups:
        yield from _findings(audit, groups)
    yield from listed("Stale in the baseline", audit.baseline.stale if audit.baseline else [], most)
    yield from skipped_lines(audit.coverage.skipped, most)
    if groups:
        rest = len(audit.findings) - sum(map(len, groups))
        yield Text(f"\n{rest:,} more: add --all, or -o audit.html." if rest else "", "dim")
        yield Text(f"About a rule: wakeline explain {groups[0][0].rule}", "dim")


def _findings(audit: Audit, groups: list[list[Finding]]) -> Iterator[RenderableType]:
    yield heading("Most worth mending")
    yield from (_entry(audit, rank, group) for rank, group in enumerate(groups, 1))
    yield heading("By rule")
    yield indented(", ".join(f"{rule} ({count:,})" for rule, count in counts_by_rule(audit)))


def _entry(audit: Audit, rank: int, group: list[Finding]) -> Table:
    first = group[0]
    grid = Table.grid(
        Column(justify="right", min_width=3, no_wrap=True), Column(overflow="fold"), padding=(0, 1)
    )
    grid.add_row(
        f"{rank}.", Text.assemble((place(audit, first), "bold"), (f"  {churn(first)}".rstrip(), "dim"))
    )
    for finding in group:
        grid.add_row("", Text.assemble((finding.rule, _STYLES[finding.severity]), " ", finding.message))
        others = [
            place(audit, at) for at in finding.related if (at.path, at.line) != (first.path, first.line)
        ]
        if others:
            more = ", …" if len(others) > _MOST_RELATED else ""
            grid.add_row("", indented(f"see {', '.join(others[:_MOST_RELATED])}{more}", style="dim"))
    grid.add_row("", Text(f"→ {first.advice}", "dim"))
    return grid
