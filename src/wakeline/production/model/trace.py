"""One request or conversation: the unit that the tests treat as independent."""

from itertools import islice

from msgspec import Struct

from wakeline.core.masking import excerpt
from wakeline.production.model import limits
from wakeline.production.model.event import Event
from wakeline.production.model.observation import Features, Observation
from wakeline.production.model.payloads import Call, Output

DOUBTFUL = 0.5  # PAEF's threshold of confidence


class Step(Struct, array_like=True, gc=False):
    """One step of a trace, with the confidence that it reported."""

    name: str
    confidence: float | None
    degraded: bool
    sequence: float | None = None


class Trace(Struct, array_like=True, gc=False):
    """One request, reduced to what the monitors read. It is stored by position: add fields at the end."""

    id: str | None = None
    number: int = 0  # in the order of closing, from 1
    time: float | None = None
    cohort: str | None = None
    version: str | None = None
    surface: str | None = None
    request: int | None = None
    output: Output | None = None
    quality: float | None = None
    proxy: float | None = None
    scores: dict[str, float] | None = None
    latency_ms: float | None = None
    fallback: bool | None = None
    failed: bool | None = None  # whether any event had the status `error`
    calls: list[Call] | None = None
    steps: list[Step] | None = None
    features: Features | None = None
    attributions: dict[str, float] | None = None
    # What monitors found.
    cascade: str | None = None  # the first doubtful step that confident ones followed
    pairs: int = 0  # with the same request on another surface
    agreeing_pairs: int = 0

    @property
    def label(self) -> str:
        return excerpt(self.id, limits.NAME_LENGTH) if self.id else f"#{self.number}"

    def shed(self) -> None:
        """Drop what a late outcome has no use for."""
        self.calls = self.steps = self.features = self.attributions = None


class OpenTrace(Struct, array_like=True, gc=False):
    """A trace that may still get events."""

    trace: Trace
    last_event: int = 0
    last_time: float | None = None  # the stream's clock at that event
    served: bool = False  # whether it has more than outcomes
    decided: bool = False
    output_sequence: float | None = None
    parts_ms: float | None = None  # the latencies of steps and tools, for when the decision gives none
    events: list[Event] | None = None

    def absorb(self, seen: Observation) -> None:
        """Of several values of one field, the last counts; a decision's output counts before a step's."""
        self._absorb_context(seen)
        self._absorb_judgement(seen)
        if seen.event is not None:
            self._keep(seen.event)
        if seen.kind == "outcome":
            return
        self.served = True
        self._absorb_service(seen)
        if seen.call is not None:
            self._absorb_call(seen.call)
        elif seen.output is not None:
            self._absorb_output(seen)
        if seen.confidence is not None or seen.kind == "step":
            self._absorb_step(seen)

    def closed(self) -> Trace:
        trace = self.trace
        if trace.latency_ms is None:
            trace.latency_ms = self.parts_ms
        steps = trace.steps
        if steps and steps[0].sequence is not None and all(step.sequence is not None for step in steps):
            steps.sort(key=lambda step: step.sequence or 0)
        return trace

    def _absorb_context(self, seen: Observation) -> None:
        trace = self.trace
        if trace.time is None:
            trace.time = seen.time
        if seen.cohort:
            trace.cohort = seen.cohort
        if seen.version and (trace.version is None or seen.kind == "decision"):
            trace.version = seen.version
        if seen.surface:
            trace.surface = seen.surface
        if seen.request is not None:
            trace.request = seen.request

    def _absorb_judgement(self, seen: Observation) -> None:
        trace = self.trace
        if seen.quality is not None:
            trace.quality = seen.quality
        if seen.proxy is not None:
            trace.proxy = seen.proxy
        if seen.scores:
            trace.scores = dict(islice({**(trace.scores or {}), **seen.scores}.items(), limits.SCORES + 1))
        if seen.features:
            trace.features = seen.features
        if seen.attributions:
            trace.attributions = seen.attributions

    def _absorb_service(self, seen: Observation) -> None:
        trace = self.trace
        if seen.latency_ms is not None:
            if seen.kind == "decision":
                trace.latency_ms = seen.latency_ms
            else:
                self.parts_ms = (self.parts_ms or 0.0) + seen.latency_ms
        if seen.fallback is not None and not trace.fallback:
            trace.fallback = seen.fallback
        if seen.status is not None and not trace.failed:
            trace.failed = seen.status == "error"

    def _absorb_call(self, call: Call) -> None:
        if self.trace.calls is None:
            self.trace.calls = [call]
        elif len(self.trace.calls) < limits.CALLS_PER_TRACE:
            self.trace.calls.append(call)

    def _absorb_output(self, seen: Observation) -> None:
        decides = seen.kind == "decision"
        earlier = seen.sequence is not None and seen.sequence < (self.output_sequence or seen.sequence)
        if decides > self.decided or (decides == self.decided and not earlier):
            self.trace.output, self.decided, self.output_sequence = seen.output, decides, seen.sequence

    def _absorb_step(self, seen: Observation) -> None:
        steps = self.trace.steps = self.trace.steps or []
        if len(steps) < limits.STEPS_PER_TRACE:
            degraded = bool(seen.fallback) or seen.status in ("partial", "error")
            steps.append(
                Step(seen.name or f"step {len(steps) + 1}", seen.confidence, degraded, seen.sequence)
            )

    def _keep(self, event: Event) -> None:
        events = self.events = self.events or []
        if len(events) < limits.EVENTS_FOR_SCORERS:
            events.append(event)
