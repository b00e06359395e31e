"""The routes by which the person on call handles an incident."""

import time
import uuid
from dataclasses import dataclass
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response

from wakeline.core.masking import excerpt
from wakeline.production.results.monitor import Incident
from wakeline.server.alerts.incidents import Action, stored_book
from wakeline.server.ingest.writer import Writer
from wakeline.server.refusal import Refusal, json_response
from wakeline.server.store import checkpoints
from wakeline.server.store.database import Database
from wakeline.server.store.records import Delivery
from wakeline.server.web.status import Board, Service

_NEEDED_STATE = {"acknowledge": "active", "silence": None, "accept": "active", "undo": "accepted"}
_OPTIONS = ("service", "by", "minutes", "signal")
_USUAL_MINUTES, _MOST_MINUTES = 60, 30 * 24 * 60
_PATIENCE_SECONDS, _POLL_SECONDS = 10, 0.05


@dataclass(frozen=True)
class Incidents:
    """An action is stored like a record, so it has one place in the stream and survives a restart."""

    database: Database
    board: Board
    writer: Writer

    def listed(self, request: Request) -> Response:
        name = request.query_params.get("service")
        self.board.await_evaluation(name)
        return json_response({"incidents": self.board.status(name)["incidents"]})

    async def act(self, request: Request) -> Response:
        await _refuse_unknown_options(request)
        service = await run_in_threadpool(self.board.service, request.query_params.get("service"))
        incident = _find(service, request.path_params["incident"])
        action = _action(request.path_params["action"], incident, request.query_params)
        if not await self._carry_out(service.name, action):
            return json_response(
                {"service": service.name, "message": "It is stored, and waits for evaluation."}, 202
            )
        incident = _find(await run_in_threadpool(self.board.service, service.name), incident.id)
        return json_response({"service": service.name, "incident": incident})

    async def accept_all(self, request: Request) -> Response:
        service = await run_in_threadpool(self.board.service, request.query_params.get("service"))
        signals = [alarm.signal for alarm in service.result.alarms if alarm.state == "active"]
        if signals:
            await self._carry_out(service.name, Action(do="accept", id=uuid.uuid4().hex, signals=signals))
        return json_response({"service": service.name, "signals": signals})

    async def _carry_out(self, service: str, action: Action) -> bool:
        """Whether it has been done. It is refused if the incident changed in the meantime."""
        await self.writer.store([Delivery(service, "action", action=msgspec.json.encode(action))])
        outcome = await run_in_threadpool(self._outcome, service, action.id)
        if outcome:
            raise Refusal(409, outcome)
        return outcome is not None

    def _outcome(self, service: str, action: str) -> str | None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            saved = checkpoints.load(self.database, service)
            if saved and action in (outcomes := stored_book(saved.announced).outcomes):
                return outcomes[action]
        return None


async def _refuse_unknown_options(request: Request) -> None:
    """An option that was ignored would give another silence than the caller believes."""
    has_body = (await anext(request.stream(), b"")).strip() not in (b"", b"{}")
    if has_body or request.query_params.keys() - set(_OPTIONS):
        raise Refusal(400, f"The options are {', '.join(_OPTIONS)}. They go in the URL, as in ?minutes=120.")


def _find(service: Service, number: int) -> Incident:
    for incident in service.result.incidents:
        if incident.id == number:
            return incident
    raise Refusal(404, f"{service.name} has no incident {number}. /api/incidents lists them.")


def _action(name: Any, incident: Incident, given: QueryParams) -> Action:
    if name not in _NEEDED_STATE:
        raise Refusal(404, f"The actions are {', '.join(_NEEDED_STATE)}.")
    if _NEEDED_STATE[name] not in (None, incident.state):
        raise Refusal(409, f"The incident is {incident.state}.")
    seen = given.getlist("signal") or incident.signals
    return Action(
        do=name,
        id=uuid.uuid4().hex,
        incident=incident.id,
        signals=[signal for signal in incident.signals if signal in seen],
        by=excerpt(given.get("by", "")) or None,
        seconds=60 * _minutes(given.get("minutes", str(_USUAL_MINUTES))),
    )


def _minutes(text: str) -> float:
    try:
        if 0 <= float(text) <= _MOST_MINUTES:
            return float(text)
    except ValueError:
        pass
    raise Refusal(400, f"minutes is a number from 0, which ends a silence, to {_MOST_MINUTES:,}.")
