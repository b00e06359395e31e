"""The pages: every service at a glance, one service's monitor, and one trace."""

import gzip
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import msgspec
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from wakeline.core.version import VERSION
from wakeline.formats.otlp import Span
from wakeline.report.monitor import html as monitor_page
from wakeline.report.page.render import plotly_source, render_page
from wakeline.report.score import run_view
from wakeline.server.refusal import Refusal
from wakeline.server.store import outbox
from wakeline.server.store.database import Database
from wakeline.server.store.records import rejections_of
from wakeline.server.web.status import Board, find, lag_of
from wakeline.server.web.traces import Traces

_PLOTLY_URL = f"/static/plotly.js?v={VERSION}"
_STYLE = "server/web/templates/dashboard.css"
_RECENT_TRACES = 8
_MOST_ROWS = 500
_LONGEST_PAYLOAD = 20_000


class _Row(NamedTuple):
    """A span in the waterfall. `left` and `width` are percentages of the trace's duration."""

    span: Span
    depth: int
    milliseconds: float | None
    left: float
    width: float


@dataclass(frozen=True)
class Dashboard:
    """The routes that answer with HTML."""

    database: Database
    board: Board
    traces: Traces
    guarded: bool

    def overview(self, request: Request) -> Response:
        services, name = self.board.services(), request.query_params.get("service")
        only = services[0] if len(services) == 1 else None
        try:
            service = only if name is None else find(services, name)
        except Refusal:
            return _missing("No traffic has come from a service of that name.")
        page = render_page(
            "server/web/templates/dashboard.html",
            title=service.name if service else "Services",
            styles=[*monitor_page.STYLES, _STYLE],
            scripts=["server/web/templates/dashboard.js"],
            charts=True,
            plotly_url=_PLOTLY_URL,
            services=services,
            service=service,
            lag=lag_of([service] if service else services),
            recent=self.traces.recent(service.name, _RECENT_TRACES) if service else [],
            alerts_waiting=outbox.waiting(self.database),
            rejections=rejections_of(self.database, name),
            guarded=self.guarded,
            address=str(request.base_url).rstrip("/"),
            ago=_ago,
            now=time.time(),
            **monitor_page.CONTEXT,
        )
        return HTMLResponse(page)

    def trace(self, request: Request) -> Response:
        try:
            trace = self.traces.get(request.path_params["trace"])
        except Refusal as refusal:
            return _missing(str(refusal))
        page = render_page(
            "server/web/templates/trace.html",
            title=f"Trace {trace.id}",
            styles=[*run_view.STYLES, _STYLE],
            scripts=run_view.SCRIPTS if trace.scorecard else [],
            plotly_url=_PLOTLY_URL,
            trace=trace,
            run=trace.scorecard and run_view.run_views({"run": trace.scorecard}, back=None),
            rows=_waterfall(trace.spans),
            most=_MOST_ROWS,
            pretty=_pretty,
        )
        return HTMLResponse(page)


def plotly(request: Request) -> Response:
    headers = {"Cache-Control": "private, max-age=86400", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(_packed_plotly(), 200, {**headers, "Content-Encoding": "gzip"}, "text/javascript")
    return Response(plotly_source(), 200, headers, "text/javascript")


@cache
def _packed_plotly() -> bytes:
    return gzip.compress(plotly_source().encode(), 3)


def _missing(why: str) -> Response:
    return HTMLResponse(render_page("server/web/templates/missing.html", title="Not found", why=why), 404)


def _ago(moment: float) -> str:
    seconds = max(time.time() - moment, 0)
    for unit, name in ((86_400, "d"), (3600, "h"), (60, "min")):
        if seconds >= unit:
            return f"{seconds // unit:.0f} {name} ago"
    return f"{seconds:.0f} s ago"


def _pretty(value: object) -> str:
    text = msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
    return text if len(text) <= _LONGEST_PAYLOAD else f"{text[:_LONGEST_PAYLOAD]}…"


def _waterfall(spans: list[Span]) -> list[_Row]:
    times = [moment for span in spans for moment in (span.start, span.end) if moment] or [0]
    first, length = min(times), (max(times) - min(times)) or 1
    return [_row(span, depth, first, length) for span, depth in _in_tree_order(spans)[:_MOST_ROWS]]


def _row(span: Span, depth: int, first: float, length: float) -> _Row:
    if not span.start or not span.end:
        return _Row(span, depth, None, 0, 0)
    seconds = max(span.end - span.start, 0)
    return _Row(span, depth, seconds * 1000, 100 * (span.start - first) / length, 100 * seconds / length)


def _in_tree_order(spans: list[Span]) -> list[tuple[Span, int]]:
    """Each span after its parent, with its depth. Spans in a loop of parents come last."""
    children, known = defaultdict(list), {span.span_id for span in spans}
    for span in reversed(spans):
        children[span.parent_id if span.parent_id in known else None].append(span)
    ordered, stack = [], [(span, 0) for span in children.pop(None, [])]
    while stack:
        span, depth = stack.pop()
        ordered.append((span, depth))
        stack += [(child, depth + 1) for child in children.pop(span.span_id, [])]
    return ordered + [(span, 0) for rest in children.values() for span in rest]
