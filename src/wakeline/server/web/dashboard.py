"""The pages: every service at a glance, one service's monitor, and one trace."""

import gzip
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple
from urllib.parse import quote, urlencode

import msgspec
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from wakeline.core.version import VERSION
from wakeline.core.wording import counted
from wakeline.formats.otlp import Span
from wakeline.report.monitor import html as monitor_page
from wakeline.report.page.render import plotly_source, render_page
from wakeline.report.score import run_view
from wakeline.server.ingest.identity import digest
from wakeline.server.refusal import Refusal
from wakeline.server.store import outbox
from wakeline.server.store.database import Database
from wakeline.server.store.records import rejections_of
from wakeline.server.web.marks import Marks
from wakeline.server.web.search import Found, Page, Query, query_of, search
from wakeline.server.web.status import Board, Service, find, lag_of
from wakeline.server.web.traces import Traces

_PLOTLY_URL = f"/static/plotly.js?v={VERSION}"
_STYLE = "server/web/templates/dashboard.css"
_RECENT_TRACES = 8
_MOST_ROWS = 500
_RECENT_RECORDS = 3000
_BEHIND_SECONDS = 30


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
            title=_title(service, services),
            styles=[*monitor_page.STYLES, _STYLE],
            scripts=["server/web/templates/dashboard.js"],
            charts=True,
            plotly_url=_PLOTLY_URL,
            services=services,
            service=service,
            lag=lag_of([service] if service else services),
            recent=self._recent(service.name) if service else [],
            status_stamp=_status_stamp([service] if service else services),
            trace_url=_trace_url,
            alerts_waiting=outbox.waiting(self.database),
            rejections=rejections_of(self.database, name),
            guarded=self.guarded,
            address=str(request.base_url).rstrip("/"),
            behind_seconds=_BEHIND_SECONDS,
            ago=_ago,
            now=time.time(),
            **monitor_page.CONTEXT,
        )
        return HTMLResponse(page)

    def _recent(self, service: str) -> list[Found]:
        query = Query(service=service, limit=_RECENT_TRACES)
        return search(self.database, query, _RECENT_RECORDS).traces[:_RECENT_TRACES]

    def search(self, request: Request) -> Response:
        given, found, problem = dict(request.query_params), Page([], None), None
        try:
            service = self.board.service(given.get("service")).name
        except Refusal as refusal:
            return _missing(str(refusal))
        try:
            found = search(self.database, query_of(service, given))
        except Refusal as refusal:
            problem = str(refusal)
        page = render_page(
            "server/web/templates/search.html",
            title=f"Traces of {service}",
            styles=[_STYLE],
            plotly_url=_PLOTLY_URL,
            service=service,
            given=given,
            found=found,
            problem=problem,
            older=found.next and f"/search?{urlencode({**given, 'before': found.next})}",
            trace_url=_trace_url,
        )
        return HTMLResponse(page)

    def trace(self, request: Request) -> Response:
        given = request.query_params
        try:
            trace = self.traces.get(request.path_params["trace"], given.get("service"))
        except Refusal as refusal:
            return _missing(str(refusal))
        service = given.get("service") or (None if trace.services[1:] else trace.services[0])
        alarms = self.board.service(service).result.alarms if service and "alarm" in given else []
        alarm = next((alarm for alarm in alarms if str(alarm.id) == given["alarm"]), None)
        page = render_page(
            "server/web/templates/trace.html",
            title=f"Trace {trace.id}",
            styles=[*run_view.STYLES, _STYLE],
            scripts=run_view.SCRIPTS if trace.scorecard and not alarm else [],
            plotly_url=_PLOTLY_URL,
            trace=trace,
            run=trace.scorecard and run_view.run_views({"run": trace.scorecard}, back=None),
            rows=_waterfall(trace.spans),
            most=_MOST_ROWS,
            service=service,
            alarm=alarm,
            marks=Marks(alarm),
            trace_url=_trace_url,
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


def _trace_url(service: str, trace: str, alarm: int | None = None) -> str:
    query = urlencode({"service": service, **({"alarm": alarm} if alarm else {})})
    return f"/traces/{quote(trace, safe='')}?{query}"


def _title(service: Service | None, services: list[Service]) -> str:
    active = sum(len(one.active) for one in ([service] if service else services))
    name = service.name if service else "Services"
    return f"⚠ {counted(active, 'incident')} · {name}" if active else name


def _status_stamp(services: list[Service]) -> str:
    """Changes with anything that the page must show at once, whatever the reader is doing."""
    statuses = [
        (one.name, one.result.status, one.failure, one.lag.seconds > _BEHIND_SECONDS) for one in services
    ]
    incidents = [
        (item.id, item.state, item.signals, item.acknowledged_at, item.silenced_until)
        for one in services
        for item in one.result.incidents
    ]
    return digest(msgspec.json.encode((statuses, incidents)))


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
