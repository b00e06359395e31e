"""The page of `wakeline cost`."""

from collections.abc import Sequence

from wakeline.process.spending import Cost, CostRow
from wakeline.report.cost import tables
from wakeline.report.page.render import render_page


def render(result: Cost) -> str:
    return render_page(
        "cost/page.html", title="Cost", charts=True, result=result, tables=tables, bars=bars(result.rows)
    )


def bars(rows: Sequence[CostRow]) -> dict[str, object]:
    """Each row's cost, with its waste on top."""
    keys = [row.key for row in rows]
    parts = {
        "Used": [(row.cost_usd or 0) - (row.wasted_usd or 0) for row in rows],
        "Wasted": [row.wasted_usd for row in rows],
    }
    traces = [{"type": "bar", "name": name, "x": keys, "y": values} for name, values in parts.items()]
    return {"data": traces, "layout": {"barmode": "stack", "yaxis": {"tickprefix": "$"}}}
