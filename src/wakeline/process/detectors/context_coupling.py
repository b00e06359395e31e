import re
from collections import defaultdict
from itertools import groupby, pairwise

from msgspec import Struct

from wakeline.core.masking import excerpt
from wakeline.process.analysis.requests import requests_of, texts_of
from wakeline.process.operation import Kind, Operation
from wakeline.process.rule import Evidence, Sighting, View, Weights, detector, tokens_of
from wakeline.process.scorecard import Exemption
from wakeline.process.trajectory import Agent, Call, Gap

_REVIEW = r"(?i)\b(?:re-?)?(?:review|critique|audit|proofread)"
_SAME_STATE = 0.5
_LEAST_WORDS = 5
_ADVICE = "Give each agent its own files or work tree, and all that it needs in one brief."


class _Write(Struct):
    agent: str
    call: Call
    operation: Operation
    cause: Call  # the call of the agent in view that this write is, or that it answers


class _Conflict(Struct):
    strength: float  # 1 at the limit
    calls: list[Call]
    message: str


@detector(
    dimension="workflow",
    prior=Weights.even_at(0.48),
    paper_threshold=0.40,
    limits={"round_trips": 2},
    subagents=False,
    needs=(Gap.RESULTS,),
)
def context_coupling(view: View) -> Evidence:
    """Agents hand the same state back and forth, or work on the same files at once and disturb each other.

    Three signs count, and the strongest gives the evidence:

    - a file goes from one agent to another and back, twice or more, or each undoes the edit of the last;
    - a subagent is sent much the same message again after it has answered, twice or more;
    - two agents that run at the same time change one file, and an edit fails or overwrites the other's.

    A deliberate loop of author and reviewer is exempt, as are agents that each keep to their own files.
    With a single agent the defect is absent. The waste is the size of the handovers after the first. The
    risk is a stated prior.
    """
    briefs = _briefs(view.calls)
    faults, exemptions = [], []
    for conflict in _conflicts(view, briefs) if briefs else []:
        if _is_review(conflict):
            exemptions.append(Exemption(reason="a loop of author and reviewer", calls=_numbers(conflict)))
        else:
            faults.append(conflict)
    strength = max((conflict.strength for conflict in faults), default=0.0)
    sightings = [_sighting(conflict) for conflict in faults if conflict.strength >= 1]
    return Evidence(score=strength / (strength + 1), sightings=sightings, exemptions=exemptions)


def _briefs(calls: list[Call]) -> dict[str, list[Call]]:
    """The calls that started or messaged each subagent."""
    briefs = defaultdict(list)
    for call in calls:
        if call.delegate and any(operation.kind is Kind.DELEGATE for operation in call.operations):
            briefs[call.delegate].append(call)
    return briefs


def _conflicts(view: View, briefs: dict[str, list[Call]]) -> list[_Conflict]:
    limit = max(view.limits["round_trips"], 1)
    found = [_resent(calls, limit) for calls in briefs.values()]
    for path, writes in _writes_by_file(view, briefs).items():
        name = excerpt(path.rpartition("/")[2], 50)
        found += [_collision(name, writes) or _passed_around(name, writes, limit)]
    return [conflict for conflict in found if conflict is not None]


def _writes_by_file(view: View, briefs: dict[str, list[Call]]) -> dict[str, list[_Write]]:
    writes = [write for call in view.calls for write in _writes(view.agent.id, call, call)]
    for agent in view.trajectory.agents:
        writes += _delegated_writes(agent, briefs.get(agent.id, []))
    timed = all(write.call.time is not None for write in writes)
    writes.sort(key=lambda write: (write.call.time or 0) if timed else write.cause.number)
    by_file = defaultdict(list)
    for write in writes:
        by_file[write.operation.path or ""].append(write)
    return by_file


def _delegated_writes(agent: Agent, briefs: list[Call]) -> list[_Write]:
    return [
        write
        for index, request in enumerate(requests_of(agent) if briefs else [])
        for call in request.calls
        for write in _writes(agent.id, call, briefs[min(index, len(briefs) - 1)])
    ]


def _writes(agent: str, call: Call, cause: Call) -> list[_Write]:
    edits = (one for one in call.operations if one.kind is Kind.WRITE and one.path and not one.keeps_files)
    return [_Write(agent, call, edit, cause) for edit in edits]


def _passed_around(file: str, writes: list[_Write], limit: float) -> _Conflict | None:
    done = (write for write in writes if write.operation.mutates)
    turns = [next(group) for _, group in groupby(done, key=lambda write: write.agent)]
    returns = len(turns) - len({write.agent for write in turns})
    if not returns and not any(_undoes(*pair) for pair in pairwise(turns)):
        return None
    # A new subagent for each round is a round trip too, so the handovers count.
    trips = len(turns) // 2
    message = f"{file} went back and forth between agents {trips} times, and each changed it in turn."
    return _Conflict(trips / limit, [write.cause for write in turns], message)


def _undoes(first: _Write, second: _Write) -> bool:
    before, after = first.operation, second.operation
    return bool(before.replaced) and (after.replaced, after.written) == (before.written, before.replaced)


def _collision(file: str, writes: list[_Write]) -> _Conflict | None:
    for first, second in pairwise(writes):
        disturbed = not second.operation.mutates or second.operation.replaced is None
        if disturbed and first.agent != second.agent and first.operation.mutates and _at_once(first, second):
            what = "one overwrote the other's change" if second.operation.mutates else "an edit failed"
            message = f"Two agents worked on {file} at the same time, and {what}."
            return _Conflict(1.5, [first.cause, second.cause], message)
    return None


def _at_once(first: _Write, second: _Write) -> bool:
    """Whether the second agent had begun before the first one's change."""
    if second.cause is second.call:
        return any(one.background for one in first.cause.operations) and not second.operation.mutates
    begun, changed = second.cause.time, first.call.time
    return begun is not None and changed is not None and begun < changed


def _resent(briefs: list[Call], limit: float) -> _Conflict | None:
    words = [set(max(texts_of(call), key=len, default="")[:5000].lower().split()) for call in briefs]
    again = [
        call
        for call, (before, now) in zip(briefs[1:], pairwise(words), strict=True)
        if len(now) >= _LEAST_WORDS and len(before & now) >= _SAME_STATE * len(before | now)
    ]
    if not again:
        return None
    message = f"One subagent was handed much the same state {len(again) + 1} times."
    return _Conflict(len(again) / limit, [briefs[0], *again], message)


def _is_review(conflict: _Conflict) -> bool:
    briefs = [" ".join(text[:400] for text in texts_of(call)) for call in conflict.calls if call.delegate]
    return any(re.search(_REVIEW, brief) for brief in briefs)


def _numbers(conflict: _Conflict) -> list[int]:
    return sorted({call.number for call in conflict.calls})


def _sighting(conflict: _Conflict) -> Sighting:
    waste = {call.number: tokens_of(call) for call in conflict.calls[1:]}
    return Sighting(calls=_numbers(conflict), message=conflict.message, advice=_ADVICE, waste=waste)
