"""One engine for each service and environment in a stream."""

from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from wakeline.core.errors import WakelineError, suggest
from wakeline.production.engine.baseline import Baseline
from wakeline.production.engine.stream import Engine
from wakeline.production.model import limits
from wakeline.production.model.event import Event
from wakeline.production.model.observation import UNNAMED_SERVICE, observe, service_name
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
        self._latest = self._new(UNNAMED_SERVICE)
        self.engines = {UNNAMED_SERVICE: self._latest}

    def extend(self, events: Iterable[Event]) -> None:
        engines = self.engines
        for event in events:
            if event.service or event.environment or len(engines) > 1:
                self._route(event)
            self._latest.add(event)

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
        return Engine(self.settings, baseline, scorers=self._scorers)

    def _route(self, event: Event) -> None:
        named = bool(event.service or event.environment)
        if not named or event.kind == "outcome":
            seen = observe(event)
            if holder := next((engine for engine in self.engines.values() if engine.knows(seen)), None):
                self._latest = holder
                return
        if named:
            self._latest = self._engine_of(service_name(event.service, event.environment))

    def _engine_of(self, name: str) -> Engine:
        engines = self.engines
        name = name if name in engines or len(engines) < limits.SERVICES else _OTHERS
        if name not in engines:
            # The first rows of a trace may not say what its last one does.
            first = list(engines) == [UNNAMED_SERVICE] and not self._latest.traces
            unnamed = engines.pop(UNNAMED_SERVICE) if first else None
            engines[name] = unnamed if unnamed and unnamed.events else self._new(name)
        return engines[name]
