"""The first half of an engine: from observations to the closed traces of requests, and late outcomes."""

from collections.abc import Mapping
from typing import Protocol

from wakeline.production.engine.assembler import Assembler
from wakeline.production.engine.state import EngineState
from wakeline.production.model import limits
from wakeline.production.model.observation import Details, Observation
from wakeline.production.model.spans import Spans
from wakeline.production.model.trace import OpenTrace, Trace
from wakeline.production.monitors.base import admitted
from wakeline.production.settings import MonitorSettings
from wakeline.production.user_code import Scorer, scores_of


class Sink(Protocol):
    """What takes the closed traces."""

    @property
    def closed(self) -> int: ...

    def holds(self, trace: str | None) -> bool:
        """Whether this trace has closed, and an outcome can still be joined to it."""

    def add(self, trace: Trace) -> None: ...

    def join(self, outcome: Trace) -> None: ...

    def add_unjoined(self, outcome: Trace) -> None: ...


class Tracer:
    """Links and assembles one service's observations. It needs nothing that the monitors know."""

    def __init__(
        self, state: EngineState, settings: MonitorSettings, scorers: Mapping[str, Scorer], sink: Sink
    ) -> None:
        self._state, self._settings, self._scorers, self.sink = state, settings, scorers, sink
        self.assembler = Assembler(state.assembler, settings, self._close)

    def knows(self, seen: Observation) -> bool:
        """Whether the trace or the response that `seen` names is one of this service's."""
        linked = seen.details and seen.details.response in self._state.links.traces
        return bool(linked or seen.trace in self.assembler.open or self.sink.holds(seen.trace))

    def take(self, seen: Observation) -> None:
        if seen.details is not None:
            self._take_linked(seen, seen.details)
        elif seen.kind == "step" or seen.kind == "tool":
            self.assembler.add(seen)
        else:
            self._place(seen)

    def finish(self) -> None:
        for seen in self._state.links.release():
            self._place(seen)
        self.assembler.end_all()

    def _take_linked(self, seen: Observation, details: Details) -> None:
        self._take_details(seen, details)
        if details.root and details.response and details.role == "model":
            self._drop_bare_twin(details.response, details.start or 0, seen.trace)
        if details.response or details.chain or details.rating:
            for ready in self._state.links.resolve(seen, details):
                self._place(ready)
        else:
            self._place(seen)
        if details.alias and details.alias != seen.trace:
            # What came under this model call, such as the client's own span, is no request by itself.
            self.assembler.open.pop(details.alias, None)

    def _take_details(self, seen: Observation, details: Details) -> None:
        if details.note:
            self._note(details.note)
        if details.rating:
            self._state.ratings.apply(seen, details.rating, self._settings, self._note)
        elif details.role in ("model", "tool"):
            self._state.library = details.library
            self._state.routes = self._state.routes or [""]
        elif details.role and self._state.library is None:
            self._state.library = details.library

    def _drop_bare_twin(self, response: int, start: float, trace: str | None) -> None:
        """A client may record a call as a trace of its own, just before its instrumentation does."""
        twin = self.assembler.open.get(self._state.links.traces.get(response))
        if twin is None or twin.trace.id == trace or twin.trace.asked is not None:
            return
        if twin.spans and twin.spans.route and start <= (twin.spans.first or 0):
            del self.assembler.open[twin.trace.id]

    def _place(self, seen: Observation) -> None:
        if _is_outcome(seen) and seen.trace not in self.assembler.open and self.sink.holds(seen.trace):
            self.assembler.skip()
            self.sink.join(Trace(seen.trace, quality=seen.quality, proxy=seen.proxy, scores=seen.scores))
        else:
            self.assembler.add(seen)

    def _close(self, held: OpenTrace) -> None:
        trace = held.closed()
        if held.spans and not self._is_request(trace, held.spans):
            self._note(limits.NO_REQUEST_NOTE)
            return
        if trace.cohort is not None and trace.cohort not in self._state.panel.cohorts:
            self._admit_cohort(trace, trace.cohort)
        if held.served:
            self._state.served = True
            if self.sink.holds(trace.id):
                self._note(limits.REOPENED_NOTE)
        elif trace.id and self._state.served:
            self._note(limits.UNJOINED_NOTE)
            self.sink.add_unjoined(trace)
            return
        if held.events:
            trace.scores = {**(trace.scores or {}), **scores_of(held.events, self._scorers, self._note)}
        self.sink.add(trace)

    def _is_request(self, trace: Trace, spans: Spans) -> bool:
        """Once the agent has run, a trace without it counts only if it failed on the way there."""
        routes = self._state.routes
        if spans.reached_agent or trace.output or trace.calls:
            admitted(spans.route or "", routes, limits.ROUTES)
            return True
        return not spans.health_check and (not routes or bool(trace.failed and spans.route in routes))

    def _admit_cohort(self, trace: Trace, cohort: str) -> None:
        if len(cohorts := self._state.panel.cohorts) < limits.COHORTS:
            cohorts.append(cohort)
        else:
            trace.cohort = None
            self._note(limits.COHORTS_NOTE)

    def _note(self, what: str) -> None:
        self._state.counts[what] = self._state.counts.get(what, 0) + 1


def _is_outcome(seen: Observation) -> bool:
    """A row that only judges a trace is an outcome even if its kind is left out."""
    if seen.kind != "decision":
        return seen.kind == "outcome"
    return seen.output is None and seen.latency_ms is None and seen.call is None and seen.confidence is None
