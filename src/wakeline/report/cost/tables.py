"""Cost as a table, for the terminal, Markdown and spreadsheets."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Column, Table

from wakeline.core.wording import compact
from wakeline.process.scorecard import Tokens
from wakeline.process.spending import LIST_PRICES, Cost, CostRow
from wakeline.report import markdown as md
from wakeline.report.numbers import MISSING, money, percent
from wakeline.report.spreadsheet import csv_lines
from wakeline.report.terminal_parts import listed, skipped_lines

HEADERS = ("Runs", "Input", "Cache read", "Cache write", "Output", "Cost", "Wasted")
_KINDS = Tokens.__struct_fields__
_MOST_SKIPPED = 3
_SHORT_ID = 13


def key_header(result: Cost) -> str:
    return "Week of" if result.by == "week" else result.by.capitalize()


def label(row: CostRow) -> str:
    return f"{row.key[:_SHORT_ID]} {row.title}" if row.title else row.key


def token_counts(row: CostRow) -> list[int | None]:
    """No reply is made from no input, so there the log has only the output."""
    if row.usage and row.usage.total > row.usage.output:
        return [getattr(row.usage, kind) for kind in _KINDS]
    return [None, None, None, row.usage.output if row.usage else None]


def cells(row: CostRow) -> list[str]:
    """A cost that leaves out some tokens or a surcharge is marked with a plus."""
    tokens = [MISSING if count is None else compact(count) for count in token_counts(row)]
    cost = money(row.cost_usd) + "+" * bool(row.is_lower_bound and row.cost_usd)
    return [f"{row.runs:,}", *tokens, cost, percent(row.wasted_share)]


def notes(result: Cost) -> Sequence[str]:
    return [LIST_PRICES, *result.notes] if result.total.cost_usd is not None else result.notes


def text(result: Cost) -> RenderableType:
    first = Column(key_header(result), no_wrap=True, ratio=1)
    columns = (Column(name.replace(" ", "\n"), justify="right", no_wrap=True) for name in HEADERS)
    table = Table(
        first,
        *columns,
        box=None,
        pad_edge=False,
        header_style="dim",
        expand=result.by in ("run", "model", "project"),
    )
    # Rich lays out each cell by itself, which is slow, so a column's rows are the lines of one cell.
    table.add_row(*map("\n".join, zip(*([label(row), *cells(row)] for row in result.rows), strict=True)))
    table.add_row("Total", *cells(result.total), style="bold")
    return Group(
        table, *listed("Notes", notes(result)), *skipped_lines(result.skipped, _MOST_SKIPPED, "--format json")
    )


def markdown(result: Cost) -> str:
    rows = [[md.text(label(row)), *cells(row)] for row in result.rows]
    table = md.table(
        [key_header(result), *HEADERS], [*rows, ["**Total**", *cells(result.total)]], right=range(1, 8)
    )
    skipped = md.folded_list("Skipped", [f"{item.path}: {item.reason}" for item in result.skipped])
    return (
        "\n\n".join(filter(None, ["## Wakeline: cost", table, *map(md.prose, notes(result)), skipped])) + "\n"
    )


def csv(result: Cost) -> str:
    header = ["key", "runs", *_KINDS, "cost_usd", "wasted_usd", "unpriced_tokens", "title"]
    rows = (
        [
            row.key,
            row.runs,
            *token_counts(row),
            row.cost_usd,
            row.wasted_usd,
            row.unpriced_tokens,
            row.title,
        ]
        for row in result.rows
    )
    return csv_lines([header, *rows])
