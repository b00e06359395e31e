from itertools import pairwise

from msgspec import Struct

from wakeline.core.wording import counted
from wakeline.process.analysis.history import History
from wakeline.process.analysis.phrases import file_name, name_of, sentence
from wakeline.process.evictions import EvictionWatcher
from wakeline.process.operation import Kind, Operation
from wakeline.process.rule import Evidence, Sighting, View, Weights, detector, tokens_of
from wakeline.process.scorecard import Exemption
from wakeline.process.trajectory import Call, Compaction, Gap, Status, Turn

_LOOKS = frozenset({Kind.READ, Kind.SEARCH, Kind.LIST, Kind.POLL})
_LEAST_RESULT = 200
_REMEMBERED_LOADS = 12
_MOSTLY = 0.7
_SOON = 50  # calls after an eviction; a later read belongs to other work
_WORTH_SHOWING = 5000  # tokens
_INSTRUCTIONS = (
    "These are standing instructions. Shorten them, or put what is always needed where the agent keeps it."
)
_EDITED_WEIGHT = 0.5
_ADVICE = (
    "Have the agent keep notes in a file, read ranges and not whole files, or give side work to subagents."
)


class _Eviction(Struct):
    after: int  # a call number
    calls: list[int] | None
    is_forced: bool  # a compaction in the middle of work, so not one that the user began


class _Load(Struct):
    call: Call
    operation: Operation


@detector(
    dimension="context",
    prior=Weights.even_at(0.48),
    paper_threshold=0.30,
    limits={"reloads": 3, "calls_between_compactions": 15},
    needs=(
        Gap.RESULTS,
        Gap.COMPACTION,
    ),
)
def context_thrashing(view: View) -> Evidence:
    """After a compaction the agent has to load again what it had, or compactions follow each other closely.

    An eviction is a compaction, a pruned result, or a context that shrinks by 15% with no marker. A
    reload is a read, search or listing of something evicted that has not changed since the eviction. A
    file that the agent had edited before counts half. The evidence grows with the number of reloads, and
    passes even odds at 3; two compactions within 15 calls do so too.

    - Bad: read `a.py`, `b.py` and `c.py`; a compaction; read all three again.
    - Exempt: a scan that never returns to what was evicted.
    - Not counted: a file that changed since, another part of a file, a compaction that the user began, or a
      read more than 50 calls after the eviction.

    The waste is the size of the reloads. The files in use have to come back, so reloads are minor unless
    5,000 tokens of them are guides. The risk is a stated prior.
    """
    evictions = _evictions(view)
    if not evictions and not any(call.pruned for call in view.calls):
        return Evidence(score=0.0)
    reloads = _reloads(view.calls, evictions)
    close = _close_together(evictions, view.limits["calls_between_compactions"])
    if not reloads and not close:
        return Evidence(
            score=0.0, exemptions=[Exemption(reason="nothing evicted was needed again", calls=[])]
        )
    amount, limit = sum(weight for _, weight in reloads), max(view.limits["reloads"], 1)
    score = max(amount / (amount + limit), len(close) / (len(close) + 0.8))
    sightings = [_reloading(reloads, view)] if amount >= limit else []
    return Evidence(score=score, sightings=sightings + ([_compacting(close)] if close else []))


def _evictions(view: View) -> list[_Eviction]:
    found: list[_Eviction] = []
    made, asked, watcher = 0, False, EvictionWatcher()
    for event in view.agent.events:
        has_shrunk = watcher.update(event)
        if type(event) is Call:
            made, asked = event.number, False
        elif type(event) is Compaction:
            is_rewind = event.evicted is not None and not event.summary
            found += [] if is_rewind else [_Eviction(made, event.evicted, is_forced=not asked)]
        elif type(event) is Turn:
            found += [_Eviction(made, None, is_forced=False)] * has_shrunk
            asked = True
    return found


def _close_together(evictions: list[_Eviction], most_calls: float) -> list[int]:
    """The calls after which a compaction came soon after the one before."""
    points = [eviction.after for eviction in evictions if eviction.is_forced]
    return [later for earlier, later in pairwise(points) if 0 < later - earlier <= most_calls]


def _reloads(calls: list[Call], evictions: list[_Eviction]) -> list[tuple[Call, float]]:
    """Each call that loads something evicted again, with how much it counts."""
    memory = _Memory()
    found = []
    pending = evictions[::-1]
    for call in calls:
        while pending and pending[-1].after < call.number:
            memory.evict(pending.pop())
        weights = {operation.path: memory.follow(call, operation) for operation in call.operations}
        is_soon = call.number - memory.last_eviction <= _SOON or not memory.last_eviction
        if is_soon and (weight := sum(weights.values())):
            found.append((call, weight))
    return found


class _Memory:
    """What the agent has loaded or written, and what of it has been evicted."""

    def __init__(self) -> None:
        self.loads: dict[tuple[Kind, str | None, str], list[_Load]] = {}
        self.evicted_until = self.last_eviction = 0
        self.evicted: set[int] = set()

    def evict(self, eviction: _Eviction) -> None:
        self.last_eviction = eviction.after
        if eviction.calls is None:
            self.evicted_until = eviction.after
        self.evicted.update(eviction.calls or ())

    def follow(self, call: Call, operation: Operation) -> float:
        """How much `operation` counts as a reload."""
        now = _Load(call, operation)
        if operation.kind is Kind.WRITE and operation.mutates:
            self.loads.setdefault((Kind.READ, operation.path, ""), []).append(now)
        if operation.kind not in _LOOKS or call.status is not Status.OK or call.result_size < _LEAST_RESULT:
            return 0
        loads = self.loads.setdefault((operation.kind, operation.path, operation.subject), [])
        loads.append(now)
        return self._weight(now, loads[-_REMEMBERED_LOADS:-1])

    def _weight(self, now: _Load, earlier: list[_Load]) -> float:
        same = [load for load in earlier if _repeats(now, load)]
        if not same or not all(self._is_gone(load.call, now.call) for load in same):
            return 0
        return _EDITED_WEIGHT if same[-1].operation.replaced is not None else 1

    def _is_gone(self, earlier: Call, now: Call) -> bool:
        is_pruned = earlier.pruned and not now.pruned
        return earlier.number <= self.evicted_until or earlier.number in self.evicted or is_pruned


def _repeats(later: _Load, earlier: _Load) -> bool:
    if later.call.result_digest == earlier.call.result_digest or earlier.operation.written is not None:
        return True
    return later.operation.kind is Kind.READ and not earlier.operation.mutates and _same_lines(later, earlier)


def _same_lines(later: _Load, earlier: _Load) -> bool:
    if later.operation.filters or earlier.operation.filters:
        return False
    is_alone = len(later.call.operations) == len(earlier.call.operations) == 1
    if is_alone and later.call.arguments == earlier.call.arguments:
        return False  # the same question got another answer, so something changed it
    return _overlaps(later.operation.lines or (1, None), earlier.operation.lines or (1, None))


def _overlaps(later: tuple[int, int | None], earlier: tuple[int, int | None]) -> bool:
    """Whether at least half of the later lines were shown before."""
    if later[1] is None:
        return earlier[1] is None
    shared = min(later[1], earlier[1] or later[1]) - max(later[0], earlier[0]) + 1
    return 2 * shared >= later[1] - later[0] + 1


def _reloading(reloads: list[tuple[Call, float]], view: View) -> Sighting:
    waste = {call.number: tokens_of(call) for call, _ in reloads}
    steps = view.derived(History).steps
    largest = steps[max(waste, key=waste.__getitem__) - 1]
    message = sentence(
        f"The agent spent {counted(len(reloads), 'call')} on loading again what had left its context, "
        f"such as {file_name(largest.viewed[0]) if largest.viewed else name_of(largest)}"
    )
    guides = sum(waste[call.number] for call, _ in reloads if (call.operations[0].path or "").endswith(".md"))
    are_guides = guides > _MOSTLY * sum(waste.values())
    return Sighting(
        calls=sorted(waste),
        message=message,
        advice=_INSTRUCTIONS if are_guides else _ADVICE,
        waste=waste,
        minor=not are_guides or guides < _WORTH_SHOWING,
    )


def _compacting(points: list[int]) -> Sighting:
    message = (
        f"The context filled up again within a few calls of a compaction, {counted(len(points), 'time')}."
    )
    return Sighting(calls=points, message=message, advice=_ADVICE)
