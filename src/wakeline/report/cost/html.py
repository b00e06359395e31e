"""The page of `wakeline cost`."""

from collections.abc import Sequence
from typing import get_args

from wakeline.core.masking import excerpt
from wakeline.process.spending import Cost, CostRow, Period
from wakeline.report.cost import tables
from wakeline.report.page.render import render_page

_MOST_BARS, _LONGEST_LABEL, _MOST_DATES = 20, 28, 4


def render(result: Cost) -> str:
    over_time = result.by in get_args(Period)
    return render_page(
        "cost/page.html",
        title="Cost",
        charts=True,
        result=result,
        tables=tables,
        figures=_figures,
        bars=bars(result.rows if over_time else result.rows[:_MOST_BARS], over_time=over_time),
    )


def bars(rows: Sequence[CostRow], *, over_time: bool = True) -> dict[str, object]:
    """Each row's cost, with its waste on top."""
    parts = {
        "Used": ("var(--series-1)", [(row.cost_usd or 0) - (row.wasted_usd or 0) for row in rows]),
        "Wasted": ("var(--series-2)", [row.wasted_usd for row in rows]),
    }
    keys = [row.key for row in rows]
    traces = [
        {"type": "bar", "name": name, "x": keys, "y": values, "marker": {"color": colour}}
        for name, (colour, values) in parts.items()
    ]
    layout = {
        "barmode": "stack",
        "xaxis": key_axis(rows, over_time=over_time),
        "yaxis": {"tickprefix": "$", "hoverformat": ",.2f"},
    }
    return {"data": traces, "layout": layout}


def key_axis(rows: Sequence[CostRow], *, over_time: bool = True) -> dict[str, object]:
    """Keys are labels: as dates, months without a run would take most of the room."""
    if over_time:
        return {"type": "category", "nticks": _MOST_DATES, "tickangle": 0}
    labels = {row.key: excerpt(tables.label(row), _LONGEST_LABEL) for row in rows}
    return {"type": "category", "labelalias": labels}


def _figures(row: CostRow) -> list[float | None]:
    """What the cells of `tables.cells` sort by."""
    return [row.runs, *tables.token_counts(row), row.cost_usd, row.wasted_share]
