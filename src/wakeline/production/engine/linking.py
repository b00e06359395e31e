"""Finding the trace that a record belongs to, and the visit that a trace belongs to."""

from msgspec import Struct

from wakeline.production.model import limits
from wakeline.production.model.observation import Details, Observation
from wakeline.production.model.payloads import digest
from wakeline.production.model.trace import Facts, Trace

# A long visit counts again, so that a busy caller is still heard. So that it does not drown the others,
# each further count takes twice as long, unless several other visits have begun meanwhile.
_VISIT_TRACES = 20
_OTHER_VISITS = 8
_LONGEST_VISIT = 640
_FEWEST_OF_DEFAULT, _DEFAULT_SHARE = 200, 0.8
_VISIT_PAUSE_SECONDS = 1800
_BURST_TRACES = 5  # a user's sessions that follow each other this closely are one visit
# Until there are this many values, a field is taken for a constant that tells no callers apart.
_FEWEST_VALUES = {"session": 5, "user": 5, "input": 100}


class Links(Struct):
    """Joins model calls to their request, and evaluations to the response that they name."""

    traces: dict[int, str] = {}  # by the digest of a response's id, a first tool call or another trace's id
    waiting: dict[int, list[Observation]] = {}  # evaluations that came before their response

    def resolve(self, seen: Observation, details: Details) -> list[Observation]:
        """Give `seen` its trace, and return what is ready: itself, nothing, or more that had waited."""
        if details.rating is not None:
            return self._place_evaluation(seen, details.response)
        if details.chain and seen.trace:
            details.alias, first = seen.trace, self.traces.setdefault(details.chain, seen.trace)
            seen.trace = self.traces[digest(details.alias)] = first
        if not (details.response and seen.trace):
            return [seen]
        self.traces[details.response] = seen.trace
        self.traces = limits.trimmed(self.traces, limits.LINKS)
        early = self.waiting.pop(details.response, [])
        for evaluation in early:
            evaluation.trace = seen.trace
        return [seen, *early]

    def release(self) -> list[Observation]:
        """Give up waiting."""
        waiting, self.waiting = self.waiting, {}
        return [seen for own in waiting.values() for seen in own]

    def _place_evaluation(self, seen: Observation, response: int | None) -> list[Observation]:
        known = self.traces.get(response or 0) or (seen.trace and self.traces.get(digest(seen.trace)))
        if known or seen.trace or not response:
            seen.trace = known or seen.trace
            return [seen]
        seen.trace = f"{response:x}"  # of no trace, so that it is counted as unjoined if none comes
        own = self.waiting.setdefault(response, [])
        own.append(seen)
        if len(own) > limits.SCORES:
            return self.waiting.pop(response)
        return self.waiting.pop(next(iter(self.waiting))) if len(self.waiting) > limits.EARLY_OUTCOMES else []


class Visit(Struct, array_like=True, gc=False):
    """A run of traces of one session, user or input."""

    unit: int  # the number of its first trace
    traces: int
    last_trace: int
    last_time: float | None
    position: int = 0  # among the visits of its field
    length: int = _VISIT_TRACES  # at which it ends even if no others came
    resumed: bool = False
    earlier: int = 0  # the traces of its key's earlier visits


class Visits(Struct):
    """Marks the traces that depend on each other with one `unit`, which then counts once in each test."""

    latest: dict[int, Visit] = {}  # by the digest of a session, user or input; the stalest first
    values: dict[str, int] = {}  # how many different ones each field has had
    begun: dict[str, int] = {}  # and how many visits

    def mark(self, trace: Trace, facts: Facts, *, too_soon: bool) -> None:
        """`too_soon` to call a session or user a constant: the first conversations may only be long."""
        session = facts.session or facts.thread
        if session and (facts.opens if facts.session else facts.first_turn):
            self.latest.pop(session, None)
        caller = self._visit("session", session, trace, trusted=too_soon)
        trace.resumed, burst = (caller.resumed, _BURST_TRACES) if caller else (False, None)
        user = self._visit("user", facts.user and facts.user + 1, trace, burst, trusted=too_soon)
        if user and (caller is None or caller.traces == 1):
            if caller:
                caller.unit = user.unit
            caller = user
        if caller:
            trace.unit, trace.turn = caller.unit, caller.traces - 1
        # A probe or a retry asks the same again, often under a new session each time.
        same = self._visit("input", facts.input, trace)
        if same and same.traces > 1 and not trace.turn:
            trace.unit = -same.unit
        self.latest = limits.trimmed(self.latest, limits.VISITS)

    def _visit(
        self, field: str, key: int | None, trace: Trace, within: int | None = None, *, trusted: bool = False
    ) -> Visit | None:
        if not key:
            return None
        visit = self.latest.pop(key, None)
        self.values[field] = self.values.get(field, 0) + (visit is None)
        constant = not trusted and self.values[field] < _FEWEST_VALUES[field]
        had = visit.earlier + visit.traces if visit else 0
        # A user who makes nearly all requests is a default, such as `anonymous`.
        constant |= field == "user" and had > max(
            _FEWEST_OF_DEFAULT, _DEFAULT_SHARE * trace.number, self.values[field]
        )
        if visit is None or constant:
            visit = self._begin(field, trace, _VISIT_TRACES, resumed=False)
        elif _has_paused(visit, trace, within) and not (field == "input" and _is_near(visit, trace)):
            visit = self._begin(field, trace, _VISIT_TRACES, resumed=True)
        elif visit.traces >= _VISIT_TRACES:
            visit = self._go_on(field, visit, trace)
        visit.earlier = had - visit.traces
        visit.traces, visit.last_trace, visit.last_time = visit.traces + 1, trace.number, trace.time
        self.latest[key] = visit
        return visit

    def _go_on(self, field: str, visit: Visit, trace: Trace) -> Visit:
        others = self.begun.get(field, 0) - visit.position
        if visit.traces < visit.length and others < min(_OTHER_VISITS, self.values[field] // 2):
            return visit
        return self._begin(field, trace, min(2 * visit.traces, _LONGEST_VISIT), resumed=True)

    def _begin(self, field: str, trace: Trace, length: int, *, resumed: bool) -> Visit:
        position = self.begun[field] = self.begun.get(field, 0) + 1
        return Visit(trace.number, 0, 0, None, position, length, resumed)


def _is_near(visit: Visit, trace: Trace) -> bool:
    """In light traffic, a storm of the same request has long gaps too."""
    return trace.number - visit.last_trace <= _VISIT_TRACES


def _has_paused(visit: Visit, trace: Trace, within: int | None) -> bool:
    paused = trace.time and visit.last_time and trace.time - visit.last_time > _VISIT_PAUSE_SECONDS
    return bool(paused or (within and trace.number - visit.last_trace > within))
