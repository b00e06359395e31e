"""The routes for programs, and the application that holds all routes."""

from dataclasses import dataclass

from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wakeline.server.ingest.receiver import Receiver
from wakeline.server.ingest.writer import Writer
from wakeline.server.refusal import Refusal, json_response
from wakeline.server.store.database import Database, StoreUnavailable
from wakeline.server.web.dashboard import Dashboard, plotly
from wakeline.server.web.incidents import Incidents
from wakeline.server.web.metrics import Counters
from wakeline.server.web.search import query_of, search
from wakeline.server.web.status import Board
from wakeline.server.web.traces import Traces

_ROUTES = "Traffic goes by POST to /v1/traces, /v1/logs and /v1/events."


@dataclass(frozen=True)
class Api:
    """Starlette runs the plain methods in threads, where they may wait for the store."""

    database: Database
    board: Board
    traces: Traces
    writer: Writer
    counters: Counters

    def status(self, request: Request) -> Response:
        name = request.query_params.get("service")
        self.board.await_evaluation(name)
        return json_response(self.board.status(name))

    def trace(self, request: Request) -> Response:
        return json_response(
            self.traces.get(request.path_params["trace"], request.query_params.get("service"))
        )

    def search(self, request: Request) -> Response:
        service = self.board.service(request.query_params.get("service"))
        return json_response(search(self.database, query_of(service.name, request.query_params)))

    def metrics(self, request: Request) -> Response:
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(self.counters.registry), headers={"Content-Type": content_type})

    async def health(self, _request: Request) -> Response:
        """It is open to all, so it gives no reason."""
        try:
            await self.writer.check()
        except StoreUnavailable as error:
            raise Refusal(503, "The store is unavailable.") from error
        return json_response({"status": "ok"})


def application(receiver: Receiver, api: Api, dashboard: Dashboard) -> Starlette:
    incidents = Incidents(api.database, api.board, api.writer)

    async def refuse(request: Request, error: Exception) -> Response:
        unrouted = isinstance(error, HTTPException) and Refusal(
            error.status_code, f"{error.detail}. {_ROUTES}"
        )
        response = receiver.refusal_of(unrouted or error).response(request.headers)
        response.headers.update(getattr(error, "headers", None) or {})
        return response

    routes = [
        Route("/v1/traces", receiver.traces, methods=["POST"]),
        Route("/v1/logs", receiver.logs, methods=["POST"]),
        Route("/v1/events", receiver.events, methods=["POST"]),
        Route("/api/status", api.status),
        Route("/api/traces/{trace:path}", api.trace),
        Route("/api/traces", api.search),
        Route("/api/incidents", incidents.listed),
        Route("/api/incidents/{incident:int}/{action}", incidents.act, methods=["POST"]),
        Route("/api/accept", incidents.accept_all, methods=["POST"]),
        Route("/metrics", api.metrics),
        Route("/healthz", api.health),
        Route("/", dashboard.overview),
        Route("/search", dashboard.search),
        Route("/traces/{trace:path}", dashboard.trace),
        Route("/static/plotly.js", plotly),
    ]
    refused = (Refusal, StoreUnavailable, HTTPException)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(refused, refuse))
