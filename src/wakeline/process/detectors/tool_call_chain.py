import math
from collections import Counter
from collections.abc import Mapping, Set
from itertools import chain, filterfalse, groupby, repeat

from wakeline.core.masking import excerpt
from wakeline.core.wording import and_more
from wakeline.process.analysis.history import History, exemptions
from wakeline.process.analysis.loops import Loop, LoopKind, Stall, find_loops, may_end_a_loop, worst_stall
from wakeline.process.analysis.phrases import file_name, name_of, sentence
from wakeline.process.analysis.repeats import POLLING
from wakeline.process.analysis.results import error_lines, untagged
from wakeline.process.analysis.step import CHANGES, TALK, Step
from wakeline.process.operation import Kind
from wakeline.process.rule import Evidence, Moment, Sighting, View, Weights, detector, tokens_of
from wakeline.process.trajectory import Gap, Status

_FAINT = 0.05
_STUBBORN, _CLOSE = 4, 2  # tries, and calls for each of them
_FEWEST_REPLIES = 3
_CALLS_PER_FETCH = 3
_RECENT = 40  # calls, which bounds the cost of a look while the agent runs
_BARE_ERROR = 12  # characters, as in `Exit code 1`
_ADVICE = {
    LoopKind.IDLE: (
        "Check how the model's commands reach the shell, and stop a run that keeps sending empty ones."
    ),
    LoopKind.FAILING: (
        "Have the agent stop after two equal failures, state a cause, and test that cause or ask."
    ),
    LoopKind.SAME_OUTPUT: (
        "Have the agent check that its change is on the path that runs, before it changes more."
    ),
    LoopKind.REWRITING: "Have the agent run or check a file before it writes the file anew.",
    LoopKind.GUESSING: (
        "Have the agent check its premise (the folder, the name, the access) after two misses."
    ),
    LoopKind.CYCLE: (
        "Have the harness interrupt a run whose calls and results repeat, and ask for a new plan."
    ),
}


@detector(
    dimension="tool_use",
    prior=Weights(-4.4, {"evidence": 3.0, "stall": 2.5, "friction": 2.5, "fetches": 0.7}),
    paper_threshold=0.65,
    decides=Moment.AFTER_CALL,
    limits={"tries": 4, "rounds": 3},
    needs=(Gap.RESULTS,),
)
def tool_call_chain(view: View) -> Evidence:
    """The agent goes round: it tries one thing again and again, with no new information or progress.

    That is four `tries` that end alike (the same error, nothing found, a command that does nothing),
    three `rounds` of the same few calls with the same results, or a stretch in which most calls fail,
    find nothing or repeat, with one aim behind several. Searches and paths that
    find nothing, one after another, are tries too. Every reply after the first try is wasted whole.

    ```text
    21  edit parser.py     22  pytest    2 failed: KeyError 'id'
    23  edit parser.py     24  pytest    2 failed: KeyError 'id'
    25  edit parser.py     26  pytest    2 failed: KeyError 'id'
    ```

    These are exempt: searches for what the user wants gone, polling, paging through a file, walking a
    folder, one operation over many files, and an edit-and-test cycle whose failures change. Minor are misses
    that lie scattered among other work, calls that were sent in one reply, four red runs of a check with work
    between them, and failures that share only their last line.
    """
    history = view.derived(History)
    steps = _tries(history.steps, history, view.exempt)
    loops, swept = _apart_from_sweeps(find_loops(steps))
    stall = worst_stall([step for step in steps if step.number not in swept], loops, history)
    nearness = [(loop.rounds - 1) / max(1, _needed(loop, view.limits) - 1) for loop in loops]
    sightings = [_sighting(loop) for loop, near in zip(loops, nearness, strict=True) if near >= 1]
    fetches = [step for step in steps if step.number in history.dead_steps.unused_fetches]
    excused = chain(zip(repeat(POLLING), history.polls), zip(repeat("one search over many files"), swept))
    return Evidence(
        score=min(1.0, max([*nearness, _FAINT * (len(stall.steps) > 1)])) ** 2,
        features={
            "stall": stall.share,
            "friction": stall.friction,
            "fetches": math.log1p(min(8, len(fetches))),
        },
        sightings=sightings or _stall_sightings(stall, view) or _fetch_sightings(steps, fetches, view),
        exemptions=exemptions(excused),
    )


def latest_loop(history: History, limits: Mapping[str, float]) -> Loop | None:
    """The loop that the last step of a running agent belongs to, if the rule would point it out by now."""
    recent = history.steps[-_RECENT:]
    if not may_end_a_loop(recent):
        return None
    loops, _ = _apart_from_sweeps(find_loops(_tries(recent, history)))
    current = (loop for loop in loops if loop.steps[-1] is recent[-1] and _is_worth_showing(loop))
    due = (loop for loop in current if loop.rounds >= _needed(loop, limits))
    return next(filterfalse(_may_be_a_sweep, due), None)


def _may_be_a_sweep(loop: Loop) -> bool:
    """One name sought in one place after another is how an agent makes sure that it is gone."""
    if loop.kind is not LoopKind.GUESSING or any(step.failed for step in loop.steps):
        return False
    return 2 * len({one.subject for step in loop.steps for one in step.operations}) <= len(loop.steps)


def _tries(steps: list[Step], history: History, exempt: Set[int] = frozenset()) -> list[Step]:
    steps, left_out = list(filterfalse(history.seeks_absence, steps)), history.polls | exempt
    times = Counter(step.key for step in steps)
    judged = (step for step in steps if step.judgeable and step.number not in left_out)
    return [
        step
        for step in judged
        if step.kinds.isdisjoint(TALK) and (times[step.key] > 1 or not _is_aside(step))
    ]


def _is_aside(step: Step) -> bool:
    """A single glance at the surroundings, or a remark, is no try and breaks no loop."""
    return (step.is_glance and not step.failed) or (step.kinds == {Kind.PRINT} and not step.empty)


def _needed(loop: Loop, limits: Mapping[str, float]) -> float:
    """A round of several calls, such as an edit and a test, counts for more than a try."""
    first, last = loop.steps[0], loop.steps[-1]
    if loop.kind is LoopKind.CYCLE:
        in_rounds = len(loop.steps) >= 2 * loop.rounds
    else:
        same_call = loop.kind is LoopKind.FAILING and all(step.key == first.key for step in loop.steps)
        in_rounds = same_call and last.number - first.number >= 2 * (loop.rounds - 1)
    return limits["rounds" if in_rounds else "tries"]


def _apart_from_sweeps(loops: list[Loop]) -> tuple[list[Loop], set[int]]:
    swept = {step.number for loop in filter(_is_sweep, loops) for step in loop.steps}
    return list(filterfalse(_is_sweep, loops)), swept


def _is_sweep(loop: Loop) -> bool:
    looks = [step.operations[0] for step in loop.steps if step.empty and step.operations]
    one_pattern = loop.kind is LoopKind.GUESSING and len({look.subject for look in looks}) == 1
    return one_pattern and len({look.path for look in looks}) == len(loop.steps) > 2


def _sighting(loop: Loop) -> Sighting:
    first = loop.steps[0]
    period = len(loop.steps) // loop.rounds if loop.kind is LoopKind.CYCLE else 1
    return Sighting(
        calls=[step.number for step in loop.steps],
        message=sentence(
            f"from call {first.number} to {loop.steps[-1].number}, {_what_happened(loop, period)}"
        ),
        advice=_advice(loop),
        waste={step.number: tokens_of(step.call) for step in loop.steps[period:]},
        minor=not _is_worth_showing(loop),
        pointless=True,
    )


def _advice(loop: Loop) -> str:
    if all(step.call.status is Status.DENIED for step in loop.steps):
        return "Allow this in the agent's permissions, or tell it to stop and ask after one refusal."
    if all(step.failed and step.kinds <= CHANGES for step in loop.steps):
        return (
            "Have the agent re-read the lines after an edit fails, and send a smaller edit that copies "
            "them exactly."
        )
    return _ADVICE[loop.kind]


def _is_worth_showing(loop: Loop) -> bool:
    """Misses among other work are how one looks for something, and so are a few in a row."""
    span = loop.steps[-1].number - loop.steps[0].number + 1
    is_close = span <= _CLOSE * len(loop.steps)
    if len({step.turn for step in loop.steps}) < min(_FEWEST_REPLIES, len(loop.steps)):
        return False  # calls of one reply were made without seeing each other fail
    if loop.kind is LoopKind.CYCLE and all(_is_a_probe(step) for step in loop.steps):
        return is_close and len({step.call.result_digest for step in loop.steps}) < loop.rounds
    if loop.kind is LoopKind.GUESSING:
        if all(step.failed for step in loop.steps):
            # Each new error teaches something.
            is_learning = 2 * len({step.error for step in loop.steps}) > len(loop.steps) + 1
            return is_close and loop.rounds >= _STUBBORN and not is_learning
        return span == len(loop.steps) > _STUBBORN
    if loop.kind is LoopKind.FAILING:
        return _fails_alike(loop, is_close=is_close, has_work_between=span > len(loop.steps))
    return loop.rounds >= _STUBBORN or is_close


def _fails_alike(loop: Loop, *, is_close: bool, has_work_between: bool) -> bool:
    """A last line such as `1 problem` or `hook failed` stays the same while the cause above it changes."""
    is_unmoved = all(step.answered_as(loop.steps[0]) for step in loop.steps)
    if has_work_between and all(step.is_suite for step in loop.steps):
        # A check that stays red while the agent works is debugging, until nothing in its output moves.
        return loop.rounds > _STUBBORN and is_unmoved
    if not is_close:
        return loop.rounds >= _STUBBORN and is_unmoved
    causes = Counter(tuple(error_lines(step.call.result)) for step in loop.steps)
    return max(causes.values()) >= min(_FEWEST_REPLIES, len(loop.steps))


def _is_a_probe(step: Step) -> bool:
    """Its answer may differ only in a clock's time, which shows that something is under way."""
    return not step.failed and step.kinds <= {Kind.NETWORK, Kind.INSPECT, Kind.UNKNOWN}


def _what_happened(loop: Loop, period: int) -> str:
    first, times = loop.steps[0], f"{loop.rounds if loop.kind is LoopKind.CYCLE else len(loop.steps):,}"
    match loop.kind:
        case LoopKind.IDLE:
            return f"the agent sent {times} commands that do nothing, such as {name_of(first)}"
        case LoopKind.FAILING:
            said = f": “{excerpt(untagged(first.error), 70)}”" * (len(first.error) > _BARE_ERROR)
            return f"{times} tries, starting with {name_of(first)}, failed alike{said}"
        case LoopKind.SAME_OUTPUT:
            return f"{file_name(first.programs[-1])} ran {times} times, and its output never changed"
        case LoopKind.REWRITING:
            return f"{file_name(first.changed[0])} was written anew {times} times without being run"
        case LoopKind.GUESSING:
            return f"{times} variants of {name_of(first)} failed or found nothing"
    others = f" {and_more(period - 1)}" if period > 1 else ""
    return f"{name_of(first)}{others} went round {times} times with the same results"


def _stall_sightings(stall: Stall, view: View) -> list[Sighting]:
    stalled = stall.steps
    if len(stalled) < max(2, view.limits["tries"]) or stall.linked < view.limits["tries"] - 1:
        return []
    span = f"from call {stalled[0].number} to {stalled[-1].number}"
    sighting = Sighting(
        calls=[step.number for step in stalled],
        message=sentence(
            f"{span}, {len(stalled)} calls failed, found nothing or repeated an earlier one, "
            f"starting with {name_of(stalled[0])}"
        ),
        advice=_ADVICE[LoopKind.GUESSING],
        waste={step.number: tokens_of(step.call) for step in stalled[1:]},
        minor=True,  # each of these misses may have had its own cause
        pointless=True,
    )
    return [sighting]


def _fetch_sightings(steps: list[Step], fetches: list[Step], view: View) -> list[Sighting]:
    """The first stretch in which one reply after another fetched in vain."""
    tries = [next(batch) for _, batch in groupby(fetches, lambda step: step.turn)]
    count = max(2, int(view.limits["tries"])) + 1  # one more, since "in vain" is an inference
    place = {step.number: at for at, step in enumerate(steps)} if len(tries) >= count else {}
    for at, (first, last) in enumerate(zip(tries, tries[count - 1 :], strict=False)):
        span = place[last.number] - place[first.number]
        if first.request == last.request and span < _CALLS_PER_FETCH * count:
            close = tries[at : at + count]
            told = f"{count} fetches brought next to nothing that the agent went on to use"
            sighting = Sighting(
                calls=[step.number for step in close],
                message=f"From call {first.number} to {last.number}, {told}, starting with {name_of(first)}.",
                advice="Have the agent say what a fetch should show, and change its source after two misses.",
                waste={step.number: tokens_of(step.call) for step in close[1:]},
                minor=True,
            )
            return [sighting]
    return []
