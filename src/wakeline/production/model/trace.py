"""One request, put together from its events."""

from itertools import islice
from typing import Literal

from msgspec import Struct

from wakeline.core.masking import excerpt
from wakeline.production.model import limits
from wakeline.production.model.event import Event
from wakeline.production.model.observation import Details, Features, Finish, Observation
from wakeline.production.model.payloads import Call, Output, output_of
from wakeline.production.model.spans import ModelCall, Spans

Ending = Literal["answered", "refused", "blank", "cut"]

_MODELS_NAMED = 3
_BLANK = output_of(" ").key
DOUBTFUL = 0.5  # PAEF's threshold of confidence


class Step(Struct, array_like=True, gc=False):
    """One step of a trace, with the confidence that it reported."""

    name: str
    confidence: float | None
    degraded: bool
    sequence: float | None = None


class Facts(Struct, array_like=True, gc=False):
    """Who asked, and what serving it took. It is stored by position: add fields at the end."""

    session: int | None = None
    user: int | None = None
    input: int | None = None
    opens: bool = False
    model: str | None = None
    prompt: str | None = None
    input_tokens: float = 0.0
    output_tokens: float = 0.0
    answer_tokens: float = 0.0  # the output of the last model call
    cost: float = 0.0
    failed_step: str | None = None
    alias: str | None = None  # the trace to open: of a request in several, the last, whose prompt holds all
    thread: int | None = None
    first_turn: bool = False

    def absorb_caller(self, details: Details) -> None:
        """The first value of each counts."""
        self.session, self.user = self.session or details.session, self.user or details.user
        self.input, self.opens = self.input or details.input, self.opens or details.opens
        if details.thread and not self.thread:
            self.thread, self.first_turn = details.thread, details.first_turn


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
    ending: Ending | None = None
    facts: Facts | None = None
    unit: int = 0  # shared by the traces of one visit; 0 where it stands alone
    turn: int = 0  # how many of them came before it
    resumed: bool = False  # its session has had an earlier visit
    topic: int = 0  # the digest of the first arguments that it gave a tool; 0 if none are known

    @property
    def label(self) -> str:
        name = (self.facts and self.facts.alias) or self.id
        return excerpt(name, limits.NAME_LENGTH) if name else f"#{self.number}"

    def topic_of(self, tool: str) -> int:
        """What it asked of that tool, or else of its first."""
        for call in self.calls or ():
            if call.tool == tool:
                return call.arguments or self.topic
        return self.topic

    def outline(self, tool: str) -> "Trace":
        """A small stand-in, which a test of that tool counts as it would this trace."""
        return Trace(
            self.id,
            self.number,
            cohort=self.cohort,
            request=self.asked,
            unit=self.unit,
            turn=self.turn,
            resumed=self.resumed,
            topic=self.topic_of(tool),
        )

    @property
    def asked(self) -> int | None:
        """Equal for the same request."""
        return self.request or (self.facts.input if self.facts else None)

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
    spans: Spans | None = None
    finish: Finish | None = None
    usage: tuple[float, float, float] = (0.0, 0.0, 0.0)  # the end, input and output of the last model call
    waits: int = 0  # how many lateness windows it has been kept open for its root span

    def absorb(self, seen: Observation) -> None:
        """Of several values of one field, the last counts; a decision's output counts before a step's."""
        self._absorb_context(seen)
        self._absorb_judgement(seen)
        if seen.event is not None:
            self._keep(seen.event)
        if seen.kind == "outcome":
            return
        if seen.details is not None:
            self._absorb_details(seen, seen.details)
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
        if spans := self.spans:
            trace.latency_ms = spans.latency(
                trace.latency_ms, chained=bool(trace.facts and trace.facts.alias)
            )
            trace.calls = spans.calls(trace.calls or []) or None
            trace.failed = trace.failed or any(call.status == "error" for call in spans.prompt_calls)
        if trace.latency_ms is None:
            trace.latency_ms = self.parts_ms
        trace.ending = self._ending()
        steps = trace.steps
        if steps and steps[0].sequence is not None and all(step.sequence is not None for step in steps):
            steps.sort(key=lambda step: step.sequence or 0)
        return trace

    def _ending(self) -> Ending | None:
        output, finish = self.trace.output, self.finish
        if finish == "refused" or finish == "cut":
            return finish
        if output is None:
            return "answered" if finish == "stop" else None
        return "refused" if output.refuses else "blank" if output.key == _BLANK else "answered"

    def _absorb_details(self, seen: Observation, details: Details) -> None:
        facts = self.trace.facts = self.trace.facts or Facts()
        if details.input or details.session or details.user or details.thread or details.opens:
            facts.absorb_caller(details)
        if not seen.trace:
            facts.alias = details.alias
        if details.role:
            self.spans = self.spans or Spans()
            self.spans.absorb(seen, details)
        if seen.status == "error" and seen.call is None:
            named = f"{seen.name} ({details.error})" if seen.name and details.error else seen.name
            facts.failed_step = facts.failed_step or named
        if (
            details.model
            or details.prompt
            or details.finish
            or details.input_tokens
            or details.output_tokens
            or details.cost
        ):
            self._absorb_model_call(seen, details, facts)

    def _absorb_model_call(self, seen: Observation, details: Details, facts: Facts) -> None:
        usage = (seen.sequence or 0.0, float(details.input_tokens or 0), float(details.output_tokens or 0))
        facts.prompt = facts.prompt or details.prompt
        if self._absorb_twin(usage, details, facts):
            return
        facts.input_tokens += usage[1]
        facts.output_tokens += usage[2]
        facts.cost += details.cost or 0
        if details.model and details.model != facts.model:
            facts.model = " + ".join(
                sorted({details.model, *(facts.model or details.model).split(" + ")})[:_MODELS_NAMED]
            )
        if usage[0] >= self.usage[0]:
            self.usage, self.finish = usage, details.finish
            facts.answer_tokens, facts.alias = usage[2], details.alias

    def _absorb_twin(self, usage: tuple[float, float, float], details: Details, facts: Facts) -> bool:
        """Whether the call is counted already. A second span of the last one may still tell how it ended."""
        if not (self.spans and details.start and usage[1]):
            return False
        call = ModelCall(usage[1:], details.start, usage[0], details.library, details.response)
        if not self.spans.repeats(call):
            return False
        if call.tokens == self.usage[1:] and call.start < self.usage[0]:
            self.finish, facts.alias = details.finish or self.finish, details.alias or facts.alias
        return True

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
