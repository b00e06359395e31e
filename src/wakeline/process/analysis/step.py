"""A call with its place in the run, and what it did to the work."""

import re
from collections.abc import Hashable
from functools import cache

from msgspec import Struct
from xxhash import xxh3_64_digest

from wakeline.process.analysis import results
from wakeline.process.analysis.failures import CHECKS, has_failed
from wakeline.process.evictions import EvictionWatcher
from wakeline.process.operation import Kind, Operation
from wakeline.process.operations.file_tools import settings
from wakeline.process.operations.scripts import script_operations
from wakeline.process.trajectory import Call, Compaction, Event, Message, Status, Turn

LOOKS = frozenset({Kind.READ, Kind.SEARCH, Kind.LIST})
CHANGES = frozenset({Kind.WRITE, Kind.DELETE})
TALK = frozenset({Kind.PLAN, Kind.ASK, Kind.FINISH})
_RUNS = frozenset({Kind.RUN, Kind.TEST})
_GLANCES = frozenset({Kind.INSPECT, Kind.LIST, Kind.VERSION_CONTROL})
_TOLD_BY_ARGUMENTS = CHANGES | TALK | {Kind.DELEGATE}
_NOT_JUDGED = (Status.UNANSWERED, Status.CANCELLED)
_WAITING = re.compile(r"(?:a?wait|watch|poll)(?:$|[-_][\w-]+$)")
_JITTER = 30  # characters by which timings make two equal results differ
_INSPECTABLE = (".py", ".js", ".mjs", ".ts")


class Step(Struct, kw_only=True, gc=False, eq=False):
    """A tool call with derived facts that detectors share. It copies no text, so long runs stay small."""

    call: Call
    number: int
    operations: list[Operation]
    kinds: frozenset[Kind]
    key: int  # equal for calls that ask the same, through whichever tool and filter
    turn: int  # calls of one reply were made without seeing each other's results
    request: int  # how many times the user has spoken
    compaction_count: int  # how many compactions there have been
    failed: bool
    empty: bool
    waits: bool
    judgeable: bool  # the log holds its result
    comparable: bool  # the log holds all its arguments
    viewed: tuple[str, ...]  # the files and folders that it looked at
    changed: tuple[str, ...] = ()  # the files that it is known to have changed
    may_change_files: bool = False  # others, which the log does not name
    has_effect: bool = False  # on anything: files, a commit, a process, a booking
    scripts: tuple[str, ...] = ()  # the code that it ran, where the agent wrote that itself
    started_by: "Step | None" = None  # of a poll: the call that started the process

    @property
    def text(self) -> str:
        """The values of its arguments."""
        values = self.call.arguments.values()
        return " ".join([one if isinstance(one, str) else str(one).replace("\\n", " ") for one in values])

    @property
    def lines(self) -> frozenset[str]:
        return results.lines_of(self.call.result)

    def answered_as(self, other: "Step") -> bool:
        """Whether both results say the same."""
        if self.call.result_digest == other.call.result_digest or (self.empty and other.empty):
            return True
        mine, theirs = self.call.result, other.call.result
        if self.kinds <= LOOKS or abs(len(mine) - len(theirs)) > _JITTER + len(mine) / 20:
            return False
        return results.steady(mine) == results.steady(theirs)

    @property
    def is_glance(self) -> bool:
        """A look at the surroundings. More of these must never make a run seem better."""
        return self.kinds <= _GLANCES and not self.has_effect

    @property
    def rewritten(self) -> str | None:
        """The file, if all that the call did was to write one whole."""
        whole = self.changed and len(self.operations) == 1 and self.operations[0].replaced is None
        return self.changed[0] if whole and self.operations[0].written else None

    @property
    def programs(self) -> list[str]:
        """The files that it ran."""
        return [one.path for one in self.operations if one.kind in _RUNS and one.path]

    @property
    def is_suite(self) -> bool:
        """Whether it ran the project's tests or build, as opposed to a script of the agent's own."""
        return not self.scripts and not self.kinds.isdisjoint(CHECKS)

    @property
    def error(self) -> str:
        """What a failure says: of a suite all its error lines, and of anything else the last."""
        errors = results.error_lines(self.call.result)
        return "\n".join(errors if self.is_suite else errors[-1:])


def similarity(one: Step, other: Step) -> float:
    """The share of their arguments' words that two calls have in common."""
    first, second = (results.words_of(spelled(step.call)[len(step.call.tool) :]) for step in (one, other))
    return len(first & second) / (len(first | second) or 1)


def spelled(call: Call) -> str:
    """The tool with the arguments that bear on its answer."""
    return " ".join((call.tool, *settings(call.arguments)))


class StepBuilder:
    """Turns an agent's events, in order, into steps."""

    def __init__(self) -> None:
        self._turn = self._request = self._compaction_count = 0
        self._evictions = EvictionWatcher()
        self._keys: dict[Hashable, int] = {}
        self._own_files: dict[str, str] = {}

    def update(self, event: Event) -> Step | None:
        if type(event) is not Call:
            if type(event) is Turn:
                self._turn += 1
            elif type(event) is Message and event.role == "user":
                self._request += 1
            if self._evictions.update(event) or type(event) is Compaction:
                self._compaction_count += 1
            return None
        step = _step(event, self._turn, self._request, self._compaction_count)
        step.key = self._keys.setdefault(_question(step), len(self._keys))
        for operation in event.operations:
            _note(step, operation, self._own_files)
        return step


def _step(call: Call, turn: int, request: int, compaction_count: int) -> Step:
    kinds = _shared(frozenset([one.kind for one in call.operations]))
    return Step(
        call=call,
        number=call.number,
        operations=call.operations,
        kinds=kinds,
        key=0,
        turn=turn,
        request=request,
        compaction_count=compaction_count,
        failed=_has_failed(call),
        empty=results.is_empty(call),
        waits=Kind.POLL in kinds or any(map(_waits, call.operations)),
        judgeable=call.status not in _NOT_JUDGED and not (call.cut_by_log and not call.result),
        comparable=not (call.cut_by_log and any(str(one).endswith("…") for one in call.arguments.values())),
        viewed=tuple([one.path for one in call.operations if one.path and one.kind in LOOKS]),
    )


def _waits(operation: Operation) -> bool:
    """A program that we do not know may say so in a subcommand, as in `kubectl wait`."""
    if operation.kind is Kind.UNKNOWN and any(map(_WAITING.match, operation.words[:4])):
        return True
    return operation.background


@cache
def _shared(kinds: frozenset[Kind]) -> frozenset[Kind]:
    """One object for each of the few combinations."""
    return kinds


def _has_failed(call: Call) -> bool:
    """Only in a shell does an error status also stand for "nothing found"."""
    if call.status is Status.ERROR and not any(one.via_shell for one in call.operations):
        return True
    return call.status is Status.DENIED or has_failed(call)


def _question(step: Step) -> Hashable:
    if not step.comparable:
        return step.number
    parsed = step.operations and (Kind.UNKNOWN not in step.kinds or all(one.words for one in step.operations))
    if not parsed or not step.kinds.isdisjoint(_TOLD_BY_ARGUMENTS):
        return xxh3_64_digest(spelled(step.call).encode(errors="replace"))
    return tuple([(one.kind, one.path, one.lines, one.subject, one.environment) for one in step.operations])


def _note(step: Step, operation: Operation, own_files: dict[str, str]) -> None:
    mutates = _note_run(step, operation, own_files) if operation.kind in _RUNS else operation.mutates
    if not mutates:
        return
    step.has_effect = True
    if operation.kind not in CHANGES or operation.path is None:
        step.may_change_files |= not operation.keeps_files
        return
    step.changed += (operation.path,)
    if operation.written is not None and operation.replaced is None:
        own_files[operation.path] = operation.written


def is_inline(operation: Operation) -> bool:
    """Whether it ran code that the call holds. Then its subject is that code, and not the command."""
    return (
        operation.kind is Kind.RUN and not operation.path and operation.subject != " ".join(operation.words)
    )


def _note_run(step: Step, operation: Operation, own_files: dict[str, str]) -> bool:
    """Whether the run may have changed something. The agent's own script shows that in its text."""
    if operation.path is None or operation.path not in own_files:
        if is_inline(operation):
            step.scripts += (operation.subject,)
        return operation.mutates
    step.scripts += (code := own_files[operation.path],)
    if operation.mutates and operation.path.endswith(_INSPECTABLE):
        return script_operations("", code, None)[0].mutates
    return operation.mutates
