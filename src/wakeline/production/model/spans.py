"""What the OpenTelemetry spans of one request show together: its latency, and each call once."""

from msgspec import Struct

from wakeline.production.model import limits
from wakeline.production.model.observation import Details, Observation
from wakeline.production.model.payloads import UNRECORDED, Call


class ModelCall(Struct, array_like=True, gc=False):
    """Enough of a model's span to know another span of the same call."""

    tokens: tuple[float, float]
    start: float
    end: float
    library: str
    response: int | None

    def is_twin(self, other: "ModelCall") -> bool:
        """Of a call with the same tokens."""
        if self.start >= other.end or other.start >= self.end:
            return False
        named_apart = self.response and other.response and self.response != other.response
        return self.library != other.library or not named_apart


class Spans(Struct, gc=False):
    """What the spans of an open trace have shown so far."""

    first: float | None = None
    last: float | None = None
    route: str | None = None  # the root's name
    reached_agent: bool = False
    health_check: bool = False
    agent_ms: float = 0.0
    model_ms: float = 0.0
    timed: bool = False
    prompt_calls: list[Call] = []
    rounds: list[int] = []  # that those came in
    model_calls: list[ModelCall] = []

    def absorb(self, seen: Observation, details: Details) -> None:
        if details.start and seen.time:
            if not self.first or details.start < self.first:
                self.first = details.start
            if seen.time > (self.last or 0):
                self.last = seen.time
        if details.root:
            self.route, self.health_check = seen.name, details.role == "health"
        self.reached_agent |= details.role not in ("plain", "health")
        self.timed |= details.timed
        if details.role == "agent":
            self.agent_ms = max(self.agent_ms, seen.latency_ms or 0)
        elif details.role == "model":
            self.model_ms = max(self.model_ms, seen.latency_ms or 0)
        if details.calls:
            self._absorb_round(details.calls, details.round)

    def _absorb_round(self, calls: list[Call], name: int | None) -> None:
        if name not in self.rounds and (new := calls[: limits.CALLS_PER_TRACE - len(self.prompt_calls)]):
            self.prompt_calls += new
            self.rounds += [name] if name else []

    def repeats(self, call: ModelCall) -> bool:
        """A framework and the client under it may both record one call, and their spans come in any order."""
        for other in self.model_calls:
            if other.tokens == call.tokens and call.is_twin(other):
                return True
        self.model_calls.append(call)
        del self.model_calls[: -limits.CALLS_PER_TRACE]
        return False

    def latency(self, of_root: float | None, *, chained: bool) -> float | None:
        """Of the outermost agent's span, else of a root that waited for the model, else of all the spans."""
        if self.timed:
            return of_root
        if self.agent_ms and self.agent_ms >= self.model_ms:
            return self.agent_ms
        if self.first and self.last and (chained or of_root is None or of_root < self.model_ms):
            return max(0.0, round((self.last - self.first) * 1000, 3))
        return of_root

    def calls(self, of_spans: list[Call]) -> list[Call]:
        """Each call once, from where its result is: its span, a second span of the same call, or a prompt."""
        if not self.prompt_calls and not any(call.marks & UNRECORDED for call in of_spans):
            return of_spans
        recorded = {call.tool for call in of_spans if not call.marks & UNRECORDED}
        failed = {call.tool for call in of_spans if call.status == "error"}
        later = [call for call in self.prompt_calls if call.tool not in recorded | failed]
        known = recorded | {call.tool for call in later}
        kept = [c for c in of_spans if not c.marks & UNRECORDED or c.status == "error" or c.tool not in known]
        return kept + later
