"""A run cut down to what a reader needs to see it: short, masked excerpts of each call, in order."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct, field

from wakeline.core.masking import excerpt, mask_secrets, masked_fields, printable
from wakeline.process.billing import CHARACTERS_PER_TOKEN
from wakeline.process.operation import Kind, Operation
from wakeline.process.trajectory import (
    Agent,
    Call,
    Compaction,
    Event,
    Interrupt,
    Message,
    Status,
    Trajectory,
    Turn,
)

_SUMMARY, _BRIEF, _FULL = 140, 220, 700  # characters
_CITED_BUDGET = 8000  # characters a run; a finding may cite every call
_MOST_ARGUMENTS = 60
_COMMAND_KEYS = ("command", "cmd", "keystrokes")
_INCIDENTAL = (Kind.PRINT, Kind.INSPECT)


class Row(Struct, omit_defaults=True, kw_only=True):
    """One call, as short and masked excerpts."""

    number: int
    tool: str
    kind: Kind
    summary: str
    arguments: str = ""  # empty where the summary says it all
    result: str = ""
    said: str = ""  # the model's words just before the call
    failure: str = ""  # such as "exit 1" or "denied"
    context: int = 0  # tokens held when the call was made
    delegate: str | None = None


class Mark(Struct, omit_defaults=True):
    """Something that happened between two calls."""

    after: int  # a call's number; 0 is the start
    kind: Literal["user", "compaction", "interrupt", "answer", "search"]
    text: str = ""


class Lane(Struct, omit_defaults=True):
    """One agent's part of the run."""

    agent: str
    steps: list[Row] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    estimated: bool = False  # the log has no token counts, so `context` comes from the length of the text


class Timeline(Struct):
    """A run's calls, by agent."""

    lanes: list[Lane]  # the main agent first


def timeline(trajectory: Trajectory, cited: Collection[tuple[str, int]] = ()) -> Timeline:
    """Calls in `cited`, as (agent, number), get longer excerpts."""
    return Timeline([_lane(agent, cited) for agent in trajectory.agents])


def _lane(agent: Agent, cited: Collection[tuple[str, int]]) -> Lane:
    counted = any(type(event) is Turn and event.context_tokens for event in agent.events)
    lane = Lane(agent.id, estimated=not counted)
    last, said, context, characters = 0, "", 0, 0
    for event in agent.events:
        if type(event) is Turn:
            said = event.text or event.reasoning
            lane.marks += [Mark(last, "search", excerpt(query, _BRIEF)) for query in event.searches]
            context = (event.context_tokens or context) if counted else characters // CHARACTERS_PER_TOKEN
        elif type(event) is Call:
            lane.steps.append(_row(event, said, context, _limit((agent.id, event.number), cited)))
            last, said = event.number, ""
        elif mark := _mark(event, last):
            lane.marks += [*_answer(said, last), mark]
            said = ""
        characters = _held_after(event, characters)
    lane.marks += _answer(said, last)
    return lane


def _limit(call: tuple[str, int], cited: Collection[tuple[str, int]]) -> int:
    return max(_BRIEF, min(_FULL, _CITED_BUDGET // len(cited))) if call in cited else _BRIEF


def _held_after(event: Event, characters: int) -> int:
    match event:
        case Message():
            return characters + (event.size or len(event.text))
        case Turn():
            return characters + len(event.text)
        case Call():
            return characters + event.result_size + len(str(event.arguments))
        case Compaction(evicted=None):
            return len(event.summary)
    return characters


def _mark(event: Event, after: int) -> Mark | None:
    match event:
        case Message(role="user") if event.text.strip():
            return Mark(after, "user", excerpt(event.text, 2 * _BRIEF))
        case Compaction():
            return Mark(after, "compaction", excerpt(event.summary, _BRIEF))
        case Interrupt():
            return Mark(after, "interrupt")
    return None


def _answer(said: str, after: int) -> list[Mark]:
    return [Mark(after, "answer", excerpt(said, _BRIEF))] if said.strip() else []


def _row(call: Call, said: str, context: int, limit: int) -> Row:
    command, failure = _command(call), _failure(call)
    arguments = excerpt(command or _spelled(call.arguments), limit, lines=True)
    summary = excerpt(arguments if command else _target(call) or f"{call.tool} {arguments}", _SUMMARY)
    return Row(
        number=call.number,
        tool=excerpt(call.tool, 60),
        kind=_kind(call),
        summary=summary,
        arguments="" if arguments == summary else arguments,
        result=_both_ends(call.result, limit)
        if failure or limit > _BRIEF
        else excerpt(call.result, limit, lines=True),
        said=excerpt(said, limit // 2),
        failure=failure,
        context=context,
        delegate=call.delegate,
    )


def _kind(call: Call) -> Kind:
    """Of a shell line's several operations, the one that a reader would name it by."""
    kinds = [operation.kind for operation in call.operations]
    for telling in (Kind.DELEGATE, Kind.TEST, Kind.WRITE, Kind.BUILD, Kind.INSTALL):
        if telling in kinds:
            return telling
    return min(kinds, key=lambda kind: kind in _INCIDENTAL, default=Kind.UNKNOWN)


def _failure(call: Call) -> str:
    if call.exit_code and call.status in (Status.OK, Status.ERROR):
        return f"exit {call.exit_code}"
    return "" if call.status is Status.OK else call.status.value


def _command(call: Call) -> str:
    if not any(operation.via_shell for operation in call.operations):
        return ""
    given = next((call.arguments[key] for key in _COMMAND_KEYS if call.arguments.get(key)), "")
    return " ".join(map(str, given)) if isinstance(given, list) else str(given)


def _target(call: Call) -> str:
    """The files that a tool worked on, or the commands that a piece of code ran."""
    named = (_named(operation, call.cwd) for operation in call.operations)
    return "; ".join(dict.fromkeys(filter(None, named)))


def _named(operation: Operation, cwd: str | None) -> str:
    if operation.path is None:
        return operation.subject if operation.via_shell else ""
    path = operation.path.removeprefix(f"{cwd}/")
    if operation.kind is Kind.SEARCH:
        return f"{operation.subject} in {path}"
    return f"{path}:{operation.lines[0]}-{operation.lines[1] or ''}" if operation.lines else path


def _spelled(arguments: dict[str, object]) -> str:
    """Values stay unescaped and quoted, because that is how masking knows a secret within them."""
    lines: list[str] = []
    pending = list(masked_fields(arguments).items())[::-1]
    while pending and len(lines) < _MOST_ARGUMENTS:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += list(value.items())[::-1]
        elif isinstance(value, list):
            pending += [(name, item) for item in value[::-1]]
        else:
            lines.append(f'{name}: "{value}"' if isinstance(value, str) else f"{name}: {value}")
    return "\n".join(lines)


def _both_ends(result: str, limit: int) -> str:
    """A failure's cause is usually at the end. The whole is masked first, so no cut splits a secret."""
    safe = mask_secrets(printable(result)).strip("\n")
    return safe if len(safe) <= limit else f"{safe[: limit // 2]}\n…\n{safe[-limit // 2 :]}"
