"""Recognising the same steps in two logs, and leaving them out of one."""

from array import array
from collections.abc import Sequence

import msgspec
from xxhash import xxh3_64_intdigest

from wakeline.process.readers.base.builder import is_random_id, output_tokens
from wakeline.process.readers.base.clipping import digest
from wakeline.process.trajectory import Agent, Call, Compaction, Event, Message, Status, Turn


def has_work(events: list[Event]) -> bool:
    return any(type(event) is Turn for event in events)


def mark(event: Event) -> int | None:
    """A digest that is equal for a step and its copy, even where one log stops before the step's end."""
    if type(event) is Call:
        if is_random_id(event.id):
            return digest(event.id)
        return xxh3_64_intdigest(msgspec.json.encode((event.id, event.tool, event.time, event.arguments)))
    if type(event) is Turn:
        if is_random_id(event.id):
            return digest(event.id)
        return digest(event.text) if event.time is None else int(abs(event.time) * 1000)
    if type(event) is Message and event.role == "user":
        return digest(event.text)
    return None


def marks(agent: Agent) -> Sequence[int]:
    return array("Q", (found for found in map(mark, agent.events) if found is not None))


def _whole_mark(event: Event) -> int | None:
    """A digest of all that a step holds. Where ids and times are counters, nothing less tells runs apart."""
    if type(event) is Call:
        return digest(f"{mark(event)} {event.result_digest}")
    if type(event) is Turn:
        return digest(f"{event.time} {event.context_tokens} {event.text}")
    return mark(event)


def settled_marks(agent: Agent) -> Sequence[int]:
    """Whole marks, without a last reply that a later capture may hold more of."""
    events = agent.events
    last = next((at for at in reversed(range(len(events))) if type(events[at]) is Turn), len(events))
    calls = [event for event in events[last:] if type(event) is Call]
    is_closing = not calls and any(type(event) is Turn and event.text for event in events[last:])
    is_settled = is_closing or (calls and all(call.status is not Status.UNANSWERED for call in calls))
    return array("Q", filter(None, map(_whole_mark, events if is_settled else events[:last])))


def may_share_history(one: Agent, other: Agent) -> bool:
    """Where ids may be counters: they part at a prompt, or no id or time stands for two different steps."""
    if any(is_random_id(event.id) for event in one.events if isinstance(event, Turn | Call)):
        return True
    pairs = zip(one.events, other.events, strict=False)
    parting = next((ours for ours, theirs in pairs if _whole_mark(ours) != _whole_mark(theirs)), None)
    if type(parting) is Message:
        return True
    ours, theirs = _by_place(one), _by_place(other)
    return ours != theirs and all(theirs.get(place, step) == step for place, step in ours.items())


def _by_place(agent: Agent) -> dict[object, int | None]:
    steps = (event for event in agent.events if isinstance(event, Turn | Call))
    whole = (step for step in steps if not (type(step) is Call and step.status is Status.UNANSWERED))
    return {(type(step), step.id, step.time): _whole_mark(step) for step in whole}


def is_capture_of(one: Agent, other: Agent) -> bool:
    """Whether the steps of one are the first steps of the other, either way round."""
    return all(ours == theirs for ours, theirs in zip(marks(one), marks(other), strict=False))


def copied_length(agent: Agent, known: set[int]) -> int:
    """How many of the agent's opening events are copies. A shared prompt alone is no shared history."""
    length = 0
    for position, event in enumerate(agent.events, 1):
        found = mark(event)
        if found is not None and found not in known:
            break
        if isinstance(event, Turn | Call):
            length = position
    return length


def leave_out(agent: Agent, length: int) -> None:
    """Drop the first events, and number the remaining calls from 1."""
    calls = sum(type(event) is Call for event in agent.events[:length])
    until = max((event.time or 0 for event in agent.events[:length]), default=0)
    del agent.events[:length]
    agent.side_turns = [turn for turn in agent.side_turns if (turn.time or 0) > until]
    for event in agent.events:
        if type(event) is Call:
            event.number -= calls
            event.continues = max((event.continues or 0) - calls, 0) or None
        elif type(event) is Compaction and event.evicted is not None:
            event.evicted = [number - calls for number in event.evicted if number > calls]
    agent.output_tokens = output_tokens(agent)
    agent.inherits_context = True
