"""What the server knows, read from the store, so that every receiver gives the same answer."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from wakeline.core.skipped import Skipped
from wakeline.production.results.incidents import together
from wakeline.production.results.monitor import Incident, MonitorResult
from wakeline.server.refusal import Refusal
from wakeline.server.store import checkpoints
from wakeline.server.store.checkpoints import Progress
from wakeline.server.store.database import Database
from wakeline.server.store.records import Rejections, rejections_of

_MONTH_SECONDS = 30 * 86_400
_PATIENCE_SECONDS, _FAR_BEHIND_SECONDS, _POLL_SECONDS = 3, 10, 0.05
_OF_SEVERAL = ("schema", "status", "traces", "events", "open_traces", "modes", "dimensions")
_BRIEF = ("status", "traces", "open_traces", "modes", "dimensions")


class Lag(Struct):
    """How far evaluation is behind the store."""

    records: int
    seconds: float
    caught_up: bool


@dataclass(frozen=True)
class Service:
    """One service's latest result, and how far its evaluation has come."""

    progress: Progress
    result: MonitorResult
    failure: str | None

    @property
    def name(self) -> str:
        return self.progress.name

    @property
    def lag(self) -> Lag:
        return lag_of([self])

    @property
    def active(self) -> list[Incident]:
        return [incident for incident in self.result.incidents if incident.state == "active"]

    @property
    def over_budget(self) -> bool:
        """Whether more traces a month have come than the false-alarm rate was set for."""
        months = max((self.progress.last_seen - self.progress.first_seen) / _MONTH_SECONDS, 1)
        return self.result.traces > self.result.budget.per_traces * months


class Board:
    """The published results of all services."""

    def __init__(self, database: Database, blank: MonitorResult, failures: Mapping[str, str]) -> None:
        self._database = database
        self._blank = blank
        self._failures = failures
        self._results: dict[str, tuple[int, MonitorResult]] = {}

    def services(self) -> list[Service]:
        return [
            Service(progress, self._result(progress), self._failures.get(progress.name))
            for progress in checkpoints.progress(self._database)
        ]

    def service(self, name: str | None) -> Service:
        """The one that is named, or else the only one."""
        services = self.services()
        if name is None and len(services) != 1:
            raise Refusal(400, "Name the service, with ?service=NAME.")
        return services[0] if name is None else find(services, name)

    def _result(self, progress: Progress) -> MonitorResult:
        revision, result = self._results.get(progress.name, (0, self._blank))
        if revision != progress.revision:
            saved = checkpoints.load(self._database, progress.name)
            result = msgspec.json.decode(saved.result, type=MonitorResult) if saved else self._blank
            self._results[progress.name] = progress.revision, result
        return result

    def status(self, name: str | None) -> dict[str, Any]:
        """The JSON of `wakeline monitor` with the store's counts: for one service, or for all together."""
        services = self.services() if name is None else [find(self.services(), name)]
        if len(services) > 1:
            whole = msgspec.to_builtins(
                replace(together({one.name: one.result for one in services}), services={})
            )
            status = {key: whole[key] for key in _OF_SEVERAL}
        else:
            status = msgspec.to_builtins(services[0].result if services else self._blank)
        for key in ("alarms", "incidents"):
            status[key] = [
                replace(item, service=one.name) for one in services for item in getattr(one.result, key)
            ]
        briefs = {service.name: _brief(service) for service in services}
        return (
            status | _skipped(rejections_of(self._database, name)) | _stored(services) | {"services": briefs}
        )

    def await_evaluation(self, name: str | None) -> None:
        """Give the evaluator a moment for what is stored by now, so that a sender sees what it has sent."""
        entries = checkpoints.progress(self._database)
        wanted = {entry.name: entry.last_batch for entry in entries if name in (None, entry.name)}
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline and any(
            _is_due(entry, wanted.get(entry.name, 0)) for entry in entries
        ):
            time.sleep(_POLL_SECONDS)
            entries = checkpoints.progress(self._database)


def _is_due(entry: Progress, batch: int) -> bool:
    """An evaluator that is far behind, or gone, is not waited for."""
    waited = time.time() - (entry.waiting_since or 0)
    return entry.batch < batch and waited < _FAR_BEHIND_SECONDS


def _skipped(rejections: Sequence[Rejections]) -> dict[str, Any]:
    return {
        "skipped": [
            Skipped(
                f"{item.service} ({item.kind})", f"{item.records:,} rejected, most recently {item.reason}"
            )
            for item in rejections
        ],
        "skipped_rows": sum(item.records for item in rejections),
    }


def find(services: Sequence[Service], name: str) -> Service:
    for service in services:
        if service.name == name:
            return service
    raise Refusal(404, "No traffic has come from a service of that name. /api/status lists the services.")


def lag_of(services: Sequence[Service]) -> Lag:
    entries = [service.progress for service in services]
    waiting = [entry.waiting_since for entry in entries if entry.waiting_since is not None]
    seconds = max(time.time() - min(waiting), 0) if waiting else 0
    return Lag(sum(entry.received - entry.evaluated for entry in entries), round(seconds, 1), not waiting)


def _stored(services: Sequence[Service]) -> dict[str, Any]:
    entries = [service.progress for service in services]
    return {
        "spans": sum(entry.spans for entry in entries),
        "log_records": sum(entry.logs for entry in entries),
        "flat_events": sum(entry.events for entry in entries),
        "lag": lag_of(services),
    }


def _brief(service: Service) -> dict[str, Any]:
    active = sum(alarm.state == "active" for alarm in service.result.alarms)
    own = {name: getattr(service.result, name) for name in _BRIEF}
    return {
        **own,
        "active_alarms": active,
        **_stored([service]),
        "over_budget": service.over_budget,
        "failure": service.failure,
    }
