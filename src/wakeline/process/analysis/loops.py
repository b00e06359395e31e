"""Finding where an agent went round: fruitless tries at one thing, and cycles of the same calls."""

import re
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from enum import Enum
from itertools import accumulate, combinations, groupby

from msgspec import Struct

from wakeline.process.analysis import results
from wakeline.process.analysis.failures import CHECKS
from wakeline.process.analysis.history import History
from wakeline.process.analysis.step import CHANGES, LOOKS, Step, similarity
from wakeline.process.operation import Kind

_REACH = 8
_REACH_OF_AN_ERROR = 100
# Characters. `Exit code 1` says too little to link two calls, and a short error too little for distant ones.
_SOME_ERROR, _TELLING_ERROR = 15, 40
_LONGEST_CYCLE = 6
_ALL_WELL = re.compile(r"(?i)\b(?:ok|pass|passed|success|successfully|identical|done)\b|[✓✅]")
_JOINT = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_PROBES = LOOKS | {Kind.NETWORK, Kind.VERSION_CONTROL}
_TRIALS = frozenset({Kind.RUN, Kind.TEST, Kind.BUILD})
_COMMON_TERMS = frozenset(b"class func function import from self type const return test".split())
_WINDOW = 8


class LoopKind(Enum):
    """What stayed the same from one try to the next."""

    IDLE = "idle"  # commands that do nothing
    FAILING = "failing"  # the same failure
    SAME_OUTPUT = "unmoved"  # a script of its own that keeps giving the same output
    REWRITING = "rewriting"  # one file written whole, and not tried in between
    GUESSING = "groping"  # one thing in other words, with no luck
    CYCLE = "cycle"  # the same calls with the same results


class Loop(Struct, gc=False):
    """Tries at one thing that made no progress."""

    kind: LoopKind
    steps: list[Step]
    rounds: int
    last_place: int = 0

    def reaches(self, place: int, step: Step, reach: int) -> bool:
        return step.request == self.steps[-1].request and place - self.last_place <= reach

    def add(self, place: int, step: Step) -> None:
        """Different calls in one reply are one try: none of them saw the others fail."""
        self.rounds += not self.steps or self.steps[-1].turn != step.turn or self.steps[-1].key == step.key
        self.steps.append(step)
        self.last_place = place


def find_loops(steps: list[Step]) -> list[Loop]:
    """`steps` holds no polling and no talk. Of two accounts of a call, the one with more rounds stays."""
    found = [loop for loop in (*_same_outcomes(steps), *_guesses(steps), *_cycles(steps)) if loop.rounds > 1]
    kept: list[Loop] = []
    taken: set[int] = set()
    for loop in sorted(found, key=lambda loop: (-loop.rounds, -len(loop.steps))):
        numbers = {step.number for step in loop.steps}
        if taken.isdisjoint(numbers):
            kept.append(loop)
            taken |= numbers
    return sorted(kept, key=lambda loop: loop.steps[0].number)


def may_end_a_loop(steps: list[Step]) -> bool:
    """Whether the last step can be part of any loop. This is quick, and most steps cannot."""
    *earlier, last = steps[-_REACH - _LONGEST_CYCLE :]
    return is_fruitless(last) or _outcome(last) is not None or any(one.key == last.key for one in earlier)


def is_fruitless(step: Step) -> bool:
    """It failed, or it looked for something and found nothing."""
    is_answer = Kind.NETWORK in step.kinds and step.call.result.strip() in ("[]", "{}", "null")
    return step.failed or (
        step.empty and not (step.has_effect or is_answer or step.kinds.isdisjoint(_PROBES))
    )


def aims_of(step: Step) -> set[Hashable]:
    """What a fruitless call has in common with another try at the same thing: its error, or a name in it."""
    aims: set[Hashable] = {step.key}
    if step.failed and len(step.error) >= _SOME_ERROR and not step.kinds <= CHANGES | LOOKS:
        aims.add(step.error)
    if step.kinds == {Kind.PRINT}:
        aims.add(LoopKind.IDLE)
    named = (" ".join(one.words[2:]) for one in step.operations if one.kind not in _TRIALS | LOOKS)
    names = " ".join([*named, *(path.rpartition("/")[2] for path in _files(step))])
    return aims | _terms(step) | _telling(names)


def _files(step: Step) -> list[str]:
    """Searches for different things have nothing in common but the folder."""
    return [one.path for one in step.operations if one.path and one.kind not in (Kind.SEARCH, Kind.LIST)]


def _cycles(steps: list[Step]) -> Iterator[Loop]:
    keys = [step.key for step in steps]
    for period in range(1, _LONGEST_CYCLE + 1):
        again = (
            (at, steps[at], steps[at - period])
            for at in range(period, len(keys))
            if keys[at] == keys[at - period]
        )
        same = (
            at for at, step, earlier in again if step.request == earlier.request and step.answered_as(earlier)
        )
        for _, request in groupby(enumerate(same), lambda pair: pair[1] - pair[0]):
            places = [at for _, at in request]
            yield Loop(LoopKind.CYCLE, steps[places[0] - period : places[-1] + 1], 1 + len(places) // period)


def _same_outcomes(steps: list[Step]) -> list[Loop]:
    loops: list[Loop] = []
    by_outcome: dict[Hashable, Loop] = {}
    failing: dict[int, Hashable] = {}
    last_trial = -1
    for place, step in enumerate(steps):
        if not step.failed:
            by_outcome.pop(failing.pop(step.key, None), None)
        if not step.kinds.isdisjoint(_TRIALS):
            last_trial = place
        if outcome := _outcome(step):
            failing[step.key] = outcome if step.failed else None
            loop = by_outcome.get(outcome)
            if loop is None or not loop.reaches(place, step, _reach(outcome, step, place - last_trial)):
                loops.append(loop := Loop(outcome[0], [], 0))
                by_outcome[outcome] = loop
            loop.add(place, step)
    return loops


def _reach(outcome: tuple[LoopKind, str], step: Step, since_trial: int) -> int:
    kind, gist = outcome
    if kind is LoopKind.REWRITING:
        return min(_REACH, since_trial)
    telling = kind is LoopKind.FAILING and len(gist) >= _TELLING_ERROR and not step.kinds <= CHANGES
    return _REACH_OF_AN_ERROR if telling else _REACH


def _outcome(step: Step) -> tuple[LoopKind, str] | None:
    """What must stay the same for a further try to be no progress."""
    if step.kinds == {Kind.PRINT} and step.empty:
        return LoopKind.IDLE, ""
    if step.failed:
        return LoopKind.FAILING, _failure(step)
    if step.scripts and step.programs:
        well = step.empty or _ALL_WELL.search(step.call.result[-300:])
        return (
            None
            if well
            else (LoopKind.SAME_OUTPUT, f"{step.programs[-1]} {results.steady(step.call.result)}")
        )
    return (LoopKind.REWRITING, step.rewritten) if step.rewritten else None


def _failure(step: Step) -> str:
    """Every failed edit is answered alike, and so is every missing file: there the aim must match too."""
    if len(step.error) >= _SOME_ERROR and not step.kinds <= CHANGES | LOOKS:
        return step.error
    return f"{step.error}{[one.path or one.subject[:_TELLING_ERROR] for one in step.operations]}"


def _guesses(steps: list[Step]) -> list[Loop]:
    loops: list[Loop] = []
    recent: deque[Loop] = deque(maxlen=_REACH)
    for place, step in enumerate(steps):
        if step.changed or (step.has_effect and not step.failed):
            recent.clear()
        elif is_fruitless(step):
            loop = next((loop for loop in reversed(recent) if _continues(loop, place, step)), None)
            if loop is None:
                loops.append(loop := Loop(LoopKind.GUESSING, [], 0))
                recent.append(loop)
            loop.add(place, step)
    return loops


def _continues(loop: Loop, place: int, step: Step) -> bool:
    if loop.reaches(place, step, 1) and _is_guess(step) and _is_guess(loop.steps[-1]):
        return True
    return loop.reaches(place, step, _REACH) and any(_same_aim(one, step) for one in loop.steps[-3:])


def _is_guess(step: Step) -> bool:
    """A search or a path that came to nothing. One right after another is a loop, whatever their words."""
    return step.kinds <= LOOKS


def _same_aim(earlier: Step, step: Step) -> bool:
    if Kind.SEARCH in earlier.kinds and Kind.SEARCH in step.kinds:
        return not _terms(earlier).isdisjoint(_terms(step)) or len(_stems(earlier) & _stems(step)) > 1
    if earlier.kinds != step.kinds or step.kinds <= LOOKS:
        return False
    if step.kinds <= CHANGES:
        return [one.path for one in earlier.operations] == [one.path for one in step.operations]
    # Code that fails in a new way has taught something.
    return similarity(earlier, step) >= 0.5 and (
        step.kinds.isdisjoint(_TRIALS) or earlier.error == step.error
    )


def _terms(step: Step) -> set[bytes]:
    return _telling(" ".join(one.subject for one in step.operations if one.kind is Kind.SEARCH))


def _stems(step: Step) -> set[bytes]:
    """The parts of the names that it searched for: `load_user` is a guess like `loadUserById`."""
    patterns = " ".join(one.subject for one in step.operations if one.kind is Kind.SEARCH)
    return _telling(_JOINT.sub(" ", patterns))


def _telling(text: str) -> set[bytes]:
    return {word for word in results.words_of(text.lower()) if len(word) > 3} - _COMMON_TERMS


class Stall(Struct):
    """The few calls in a row in which the agent got least far."""

    steps: list[Step]  # those in the worst window that failed, found nothing or repeated
    linked: int  # in how many replies they went for the same thing as in another
    share: float
    friction: float  # as `share`, but dead steps and stale results count too


def worst_stall(steps: list[Step], loops: list[Loop], history: History) -> Stall:
    again = {step.number for loop in loops for step in loop.steps}
    again.update(repeat.step.number for repeat in history.repeats if repeat.is_plain)
    # A glance that got somewhere must not thin out the window.
    steps = [step for step in steps if not step.is_glance or step.number in again or _got_nowhere(step)]
    stuck = [step.number in again or _got_nowhere(step) for step in steps]
    frictions = [
        1.0
        if is_stuck or step.number in history.dead_steps.plainly_dead
        else history.unexplained_overlap[step.number]
        for step, is_stuck in zip(steps, stuck, strict=True)
    ]
    window, count = _densest(stuck, steps)
    stalled = [steps[at] for at in window if stuck[at]]
    return Stall(stalled, _count_linked(stalled), count / _WINDOW, _densest(frictions, steps)[1] / _WINDOW)


def _count_linked(stalled: list[Step]) -> int:
    """Unrelated mishaps are no loop, and the calls of one reply are one try."""
    pairs = combinations([(step.turn, aims_of(step)) for step in stalled], 2)
    linked = [(one, other) for (one, aims), (other, others) in pairs if one != other and aims & others]
    return len({turn for pair in linked for turn in pair})


def _densest(values: Sequence[float], steps: list[Step]) -> tuple[range, float]:
    """No window reaches back past a message from the user."""
    totals = [0.0, *accumulate(values)]
    best, most, start = range(0), 0.0, 0
    for at, step in enumerate(steps):
        start = max(start, at + 1 - _WINDOW) if step.request == steps[start].request else at
        if (total := totals[at + 1] - totals[start]) > most:
            best, most = range(start, at + 1), total
    return best, most


def _got_nowhere(step: Step) -> bool:
    """A failing check, an empty folder or an empty diff is news."""
    if step.kinds == {Kind.PRINT}:
        return True
    return (step.failed or not step.is_glance) and step.kinds.isdisjoint(CHECKS) and is_fruitless(step)
