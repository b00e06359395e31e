"""The routes for programs, and the application that holds all routes."""

from dataclasses import dataclass

import msgspec
from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wakeline.server.ingest.receiver import Receiver
from wakeline.server.ingest.writer import Writer
from wakeline.server.refusal import JSON, Refusal
from wakeline.server.store.database import StoreUnavailable
from wakeline.server.store.records import Delivery
from wakeline.server.web.dashboard import Dashboard, plotly
from wakeline.server.web.metrics import Counters
from wakeline.server.web.status import Board, find
from wakeline.server.web.traces import Traces

_ROUTES = "Traffic goes by POST to /v1/traces, /v1/logs and /v1/events."


def _json(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type=JSON)


@dataclass(frozen=True)
class Api:
    """Starlette runs the plain methods in threads, where they may wait for the store."""

    board: Board
    traces: Traces
    writer: Writer
    counters: Counters

    def status(self, request: Request) -> Response:
        name = request.query_params.get("service")
        self.board.await_evaluation(name)
        return _json(self.board.status(name))

    def trace(self, request: Request) -> Response:
        return _json(self.traces.get(request.path_params["trace"]))

    async def accept(self, request: Request) -> Response:
        services = await run_in_threadpool(self.board.services)
        name = request.query_params.get("service")
        if name is None and len(services) != 1:
            raise Refusal(400, "Name the service: /api/accept?service=NAME.")
        service = services[0] if name is None else find(services, name)
        await self.writer.store([Delivery(service.name, "accept")])
        return _json({"service": service.name})

    def metrics(self, request: Request) -> Response:
        encode, content_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(self.counters.registry), headers={"Content-Type": content_type})

    async def health(self, _request: Request) -> Response:
        """It is open to all, so it gives no reason."""
        try:
            await self.writer.check()
        except StoreUnavailable as error:
            raise Refusal(503, "The store is unavailable.") from error
        return _json({"status": "ok"})

    async def refuse(self, request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            refusal = Refusal(error.status_code, f"{error.detail}. {_ROUTES}")
        elif isinstance(error, Refusal):
            refusal = error
        else:
            refusal = Refusal(503, f"The store is unavailable: {error}.")
        self.counters.refusals.labels(refusal.status).inc()
        response = refusal.response(request.headers)
        response.headers.update(getattr(error, "headers", None) or {})
        return response


def application(receiver: Receiver, api: Api, dashboard: Dashboard) -> Starlette:
    routes = [
        Route("/v1/traces", receiver.traces, methods=["POST"]),
        Route("/v1/logs", receiver.logs, methods=["POST"]),
        Route("/v1/events", receiver.events, methods=["POST"]),
        Route("/api/status", api.status),
        Route("/api/traces/{trace:path}", api.trace),
        Route("/api/accept", api.accept, methods=["POST"]),
        Route("/metrics", api.metrics),
        Route("/healthz", api.health),
        Route("/", dashboard.overview),
        Route("/traces/{trace:path}", dashboard.trace),
        Route("/static/plotly.js", plotly),
    ]
    refused = (Refusal, StoreUnavailable, HTTPException)
    return Starlette(routes=routes, exception_handlers=dict.fromkeys(refused, api.refuse))
