"""One engine for each service and environment in a stream."""

from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from wakeline.core.errors import WakelineError, suggest
from wakeline.production.engine.baseline import Baseline
from wakeline.production.engine.relay import Handover
from wakeline.production.engine.stream import Engine
from wakeline.production.model import limits
from wakeline.production.model.event import Event
from wakeline.production.model.observation import UNNAMED_SERVICE, Observation, observe, service_name
from wakeline.production.results.incidents import together
from wakeline.production.results.monitor import Alarm, MonitorResult
from wakeline.production.settings import MonitorSettings
from wakeline.production.user_code import Scorer

_OTHERS = "(others)"


class Services:
    """An event that names no service, and any outcome, goes where its trace is."""

    def __init__(
        self,
        settings: MonitorSettings,
        baseline: Baseline | None,
        scorers: Mapping[str, Scorer] | None = None,
    ) -> None:
        self.settings, self._baseline, self._scorers = settings, baseline, scorers
        self._relays = False
        self._latest = self._new(UNNAMED_SERVICE)
        self.engines = {UNNAMED_SERVICE: self._latest}

    @property
    def has_scorers(self) -> bool:
        return bool(self._scorers or self.settings.scorers)

    def extend(self, events: Iterable[Event]) -> None:
        engines, keep = self.engines, self.has_scorers
        for event in events:
            seen = observe(event, keep=keep)
            if event.service or event.environment:
                self._route(service_name(event.service, event.environment), seen)
            elif len(engines) > 1:
                self._route(None, seen)
            self._latest.tracer.take(seen)

    def handover(self) -> dict[str, Handover]:
        """From now on this only traces, for a copy in another process that evaluates."""
        self._relays = True
        return {name: engine.handover() for name, engine in self.engines.items()}

    def evaluate(self, handovers: Mapping[str, Handover]) -> None:
        self.engines = {name: self.engines.get(name) or self._new(name) for name in handovers}
        for name, handover in handovers.items():
            self.engines[name].evaluate(handover)

    def take_changes(self) -> list[Alarm]:
        return [
            replace(alarm, service=None if name == UNNAMED_SERVICE else name)
            for name, engine in self.engines.items()
            for alarm in engine.take_changes()
        ]

    def result(self, view: Callable[[Engine], MonitorResult] = Engine.result) -> MonitorResult:
        results = {name: view(engine) for name, engine in self._chosen().items()}
        if len(results) == 1:
            return next(iter(results.values()))
        result = together(results)
        if _OTHERS in results:
            result.notes.append(f"Services beyond the first {limits.SERVICES} are pooled as {_OTHERS}.")
        return result

    def baseline(self) -> Baseline:
        """Of several services, one that holds a baseline for each that has enough traces."""
        engines = self._chosen()
        largest = max(engines.values(), key=lambda engine: engine.traces).baseline()
        if len(engines) > 1:
            largest.services = {name: own.baseline() for name, own in engines.items() if own.has_baseline}
        return largest

    def _chosen(self) -> dict[str, Engine]:
        engines = {
            name: engine for name, engine in self.engines.items() if engine.has_requests
        } or self.engines
        if (wanted := self.settings.service) is None:
            return engines
        if wanted not in engines:
            raise WakelineError(f"No event is from the service '{wanted}'. {suggest(wanted, engines)}")
        return {wanted: engines[wanted]}

    def _new(self, name: str) -> Engine:
        baseline = self._baseline and self._baseline.of_service(name)
        engine = Engine(self.settings, baseline, scorers=self._scorers)
        if self._relays:
            engine.handover()
        return engine

    def _route(self, service: str | None, seen: Observation) -> None:
        follows = service is None or seen.kind == "outcome"
        holders = (engine for engine in self.engines.values() if engine.tracer.knows(seen))
        if follows and (holder := next(holders, None)):
            self._latest = holder
        elif service:
            self._latest = self._engine_of(service)

    def _engine_of(self, name: str) -> Engine:
        engines = self.engines
        name = name if name in engines or len(engines) < limits.SERVICES else _OTHERS
        if name not in engines:
            # The first rows of a trace may not say what its last one does.
            first = list(engines) == [UNNAMED_SERVICE] and not self._latest.traces
            unnamed = engines.pop(UNNAMED_SERVICE) if first else None
            engines[name] = self._new(name)
            if unnamed and unnamed.events:
                engines[name].take_over(unnamed.dump())
        return engines[name]
