"""The page of `wakeline monitor`. The server's dashboard is made of the same parts."""

from wakeline.production.results.monitor import MonitorResult
from wakeline.report.monitor import charts, wording
from wakeline.report.page.render import render_page

STYLES = ("monitor/parts.css",)
# What the macros of monitor/parts.html need in their context.
CONTEXT = {"monitor_charts": charts, "monitor_words": wording}


def render(result: MonitorResult) -> str:
    return render_page(
        "monitor/page.html",
        title=wording.headline(result),
        styles=STYLES,
        scripts=(),
        charts=True,
        plotly_url=None,
        result=result,
        **CONTEXT,
    )
