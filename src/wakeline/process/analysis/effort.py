"""What one request took, beside what its result calls for."""

from collections.abc import Iterable
from itertools import groupby, pairwise

from msgspec import Struct

from wakeline.process.analysis.failures import CHECKS
from wakeline.process.analysis.history import History
from wakeline.process.analysis.loops import is_fruitless
from wakeline.process.analysis.step import LOOKS, TALK, Step
from wakeline.process.operation import Kind

ALLOWANCE = 10
# The calls that each thing earns.
_PER_FILE, _PER_EDIT, _PER_VERIFIED_PART, _PER_LONG_READ = 1.5, 0.5, 1.0, 0.7
_FAIR_TRIES = 2
_SETTING_UP = frozenset({Kind.INSTALL, Kind.BUILD, Kind.VERSION_CONTROL, Kind.DELEGATE})
_SERVICES = (Kind.UNKNOWN, Kind.NETWORK)
_RECORDING = frozenset(
    {"create", "update", "close", "comment", "edit", "merge", "dep", "label", "reopen", "review"}
)
_CHARACTERS_PER_CALL = 1500
_LONG_TEXT, _SOME_TEXT = 4000, 400  # characters


class Effort(Struct):
    """The calls of one request, and how many its result calls for."""

    steps: list[Step]
    working: list[Step]  # without waiting, planning and asking
    files: int
    edits: int
    verified_parts: int
    expected: float
    friction: float  # the share of the working calls that failed, found nothing, or told nothing new

    @property
    def ratio(self) -> float:
        return len(self.working) / self.expected


def efforts(steps: Iterable[Step], history: History, allowance: float = ALLOWANCE) -> list[Effort]:
    """One for each request."""
    return [
        _effort(list(taken), history, allowance) for _, taken in groupby(steps, lambda step: step.request)
    ]


def _effort(steps: list[Step], history: History, allowance: float) -> Effort:
    working = [step for step in steps if step.kinds.isdisjoint(TALK) and not _is_waiting(step, history)]
    edits = {step.number: paths for step in working if (paths := history.work.kept_changes(step))}
    files = len({path for paths in edits.values() for path in paths})
    parts, trials = _checked(working, edits)
    lasting = [step for step in working if step.number not in trials]
    is_study = files <= 1 and steps[0].request in history.studies
    earned = _PER_FILE * files + _PER_VERIFIED_PART * parts + _PER_LONG_READ * _batched_lookups(working)
    earned += sum(_earned(step, history, _SOME_TEXT if is_study else _LONG_TEXT) for step in lasting)
    frictions = [(_friction(step, history), step) for step in working]
    friction = sum(share for share, _ in frictions) / max(
        1, sum(share if step.is_glance else 1 for share, step in frictions)
    )
    return Effort(steps, working, files, len(edits), parts, allowance + earned, friction)


def _is_waiting(step: Step, history: History) -> bool:
    """To start a job in the background is work."""
    starts = Kind.POLL not in step.kinds and any(one.background for one in step.operations)
    return step.number in history.polls and not starts


def _batched_lookups(working: list[Step]) -> int:
    """Questions to a service, put in one reply. Unlike files, its records cannot be had in one command."""
    asking = (step for step in working if _asks_a_service(step))
    return sum((one.turn, one.call.tool) == (other.turn, other.call.tool) for one, other in pairwise(asking))


def _asks_a_service(step: Step) -> bool:
    return step.kinds <= LOOKS and not any(one.path or one.via_shell for one in step.operations)


def _earned(step: Step, history: History, much: int) -> float:
    """By what it wrote or set up, or by bringing much that is new."""
    if kept := history.work.kept_changes(step):
        written = sum(len(one.written or "") for one in step.operations if one.path in kept)
        return _PER_EDIT + min(_LONG_TEXT, written) / _CHARACTERS_PER_CALL
    if _keeps_records(step):
        return _PER_FILE
    if _sets_up(step):
        return _PER_EDIT
    if step.call.cut_by_log:  # so it was long, though perhaps not very
        return _PER_LONG_READ / 2
    return _PER_LONG_READ * (step.call.result_size > much and history.staleness[step.number] < 0.5)


def _sets_up(step: Step) -> bool:
    """An install, a build, a commit, a delegation, or a script that writes files."""
    worked = step.has_effect and not step.changed and not step.failed
    return worked and (bool(step.scripts) or not step.kinds.isdisjoint(_SETTING_UP))


def _keeps_records(step: Step) -> bool:
    """A change to a tracker, a pull request or the like, which is work though it edits no file."""
    names = (
        one.words[1:3] if one.via_shell else step.call.tool.split("_")
        for one in step.operations
        if one.kind in _SERVICES
    )
    return (
        not step.failed
        and not asks_for_help(step)
        and any(not _RECORDING.isdisjoint(words) for words in names)
    )


def asks_for_help(step: Step) -> bool:
    return any("--help" in one.words or one.words[1:2] == ("help",) for one in step.operations)


def _checked(working: list[Step], edits: dict[int, list[str]]) -> tuple[int, set[int]]:
    """How many parts a passing check verified, and the edits that were mere trials in a row of failures."""
    parts = failures = 0
    trials: set[int] = set()
    unchecked: list[int] = []
    for step in working:
        if step.number in edits:
            unchecked.append(step.number)
        if unchecked and not step.kinds.isdisjoint(CHECKS | {Kind.RUN}):
            failures = failures + 1 if step.failed else 0
            trials.update(unchecked if failures > _FAIR_TRIES else ())
            parts += step.is_suite and not step.failed
            unchecked = []
    return parts, trials


def _friction(step: Step, history: History) -> float:
    return (
        1.0
        if step.number in history.dead_steps.dead or is_fruitless(step)
        else history.staleness[step.number]
    )
