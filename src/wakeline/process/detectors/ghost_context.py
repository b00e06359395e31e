import math
from bisect import bisect_left

from msgspec import Struct

from wakeline.core.wording import compact, counted
from wakeline.process.analysis import results
from wakeline.process.analysis.history import History, exemptions
from wakeline.process.analysis.payloads import Payload, judge_payload, size_of
from wakeline.process.analysis.phrases import name_of, sentence
from wakeline.process.analysis.step import Step
from wakeline.process.operation import Kind
from wakeline.process.rule import CHARACTERS_PER_TOKEN, Evidence, Sighting, View, Weights, detector
from wakeline.process.trajectory import Agent, Call, Compaction

_ABOUT = 0.88  # of the token limit: the count is an estimate
_DOUBTFUL, _SURE = 0.35, 0.66
_LONG_STAY = 40
_WORDING = {
    Payload.NOISE: (
        "install or build output",
        "Run it quietly, or send it to a file and show the last lines.",
    ),
    Payload.JOB: ("a running job's output", "Send the job's output to a file, and show its last lines."),
    Payload.OUTPUT: (
        "raw output",
        "Have the agent ask for a summary, or filter the output with `tail` or `grep`.",
    ),
    Payload.LISTING: ("file names", "Have the agent list one folder at a time, or search by name."),
    Payload.MATCHES: (
        "search matches",
        "Have the agent narrow the search, or list the matching files first.",
    ),
    Payload.CUT: ("overlong, truncated output", "Have the agent ask for the part that it needs."),
    Payload.MACHINE_MADE: (
        "log, lock-file or minified text",
        "Have the agent search such files, not read them.",
    ),
    Payload.GENERATED: (
        "generated or vendored code",
        "Have the agent search such code for the one definition that it needs.",
    ),
    Payload.PAGE: ("fetched text", "Have the agent save a page to a file, and extract what it needs."),
    Payload.UNUSED: (
        "text that hardly comes up again",
        "Have the agent search first, and read only those lines.",
    ),
    Payload.REFUSED: (
        "arguments that were refused",
        "Have the agent check a path or a command before it sends much text.",
    ),
    Payload.SUPERSEDED: (
        "file again",
        "Have the agent re-read only the lines that changed.",
    ),
}


class _StalePayload(Struct):
    step: Step
    payload: Payload
    certainty: float
    stay: int  # further calls
    replaced_at: int = 0


@detector(
    dimension="context",
    prior=Weights(-3.7, {"evidence": 4.5, "amount": 1.0}),
    paper_threshold=0.45,
    limits={"tokens": 2000, "calls": 10},
)
def ghost_context(view: View) -> Evidence:
    """A large result that is of no use stays in the context for many further calls.

    Large is about 2,000 `tokens`, and many is ten `calls` before a compaction. Of no use are install
    and build noise, raw dumps, long listings and floods of matches, logs, minified or binary files, a file
    that never comes up again, and a copy of a file that a later full copy replaced. The waste is the
    payload, counted once, though the model is sent it again with every further turn.

    ```text
     3  find . -type f           9,000 tokens of paths
        ... 47 more calls, each with those paths in the context
    ```

    Files that are still being worked on are exempt, as are the prompt, plans, summaries and the
    reports of subagents.
    """
    ghosts, in_use = _sort_out(view)
    carried = sum(ghost.certainty * _tokens(ghost.step) * min(ghost.stay, _LONG_STAY) for ghost in ghosts)
    surest = max((ghost.certainty for ghost in ghosts), default=0.0)
    # A doubtful payload is named only where the case rests on it.
    bar = max(_DOUBTFUL, min(_SURE, surest))
    return Evidence(
        score=surest,
        features={"amount": math.log1p(min(carried / view.limits["tokens"] / view.limits["calls"], 20))},
        sightings=[_sighting(ghost) for ghost in ghosts if ghost.certainty >= bar],
        exemptions=exemptions(("material that is being worked with", number) for number in in_use),
    )


def _sort_out(view: View) -> tuple[list[_StalePayload], list[int]]:
    """Of the large payloads that stay: those that may be useless, and the calls of the others."""
    history = view.derived(History)
    smallest = view.limits["tokens"] * _ABOUT
    large = [step for step in history.steps if _tokens(step) >= smallest and step.number not in view.exempt]
    ends, replaced = _last_calls_before_compactions(view.agent), _replaced_at(large)
    ghosts, in_use = [], []
    for step in large:
        end = ends[bisect_left(ends, step.number)]
        if step.call.pruned or end - step.number < view.limits["calls"]:
            continue
        if end - (since := replaced.get(step.number, end)) >= view.limits["calls"]:
            ghosts.append(_StalePayload(step, Payload.SUPERSEDED, 0.85, end - since, since))
        elif judged := judge_payload(step, history):
            ghosts.append(
                _StalePayload(step, judged[0], _with_size(judged[1], step, view), end - step.number)
            )
        else:
            in_use.append(step.number)
    return ghosts, in_use


def _tokens(step: Step) -> int:
    return size_of(step) // CHARACTERS_PER_TOKEN


def _with_size(certainty: float, step: Step, view: View) -> float:
    """The larger a dump, the less of it can have been wanted."""
    return float(1 - (1 - certainty) ** min(2.0, math.sqrt(_tokens(step) / view.limits["tokens"])))


def _last_calls_before_compactions(agent: Agent) -> list[int]:
    """The last call before each compaction that dropped everything, and the last call of all."""
    ends, last = [], 0
    for event in agent.events:
        if isinstance(event, Call):
            last = event.number
        elif isinstance(event, Compaction) and event.evicted is None:
            ends.append(last)
    return [*ends, last]


def _replaced_at(large: list[Step]) -> dict[int, int]:
    """For a read, the later call that showed nearly all of that file's text again."""
    latest: dict[str | None, Step] = {}
    replaced = {}
    for step in large:
        if len(step.operations) == 1 and step.kinds == {Kind.READ}:
            earlier = latest.get(step.operations[0].path)
            if earlier and _is_full_copy(earlier, step):
                replaced[earlier.number] = step.number
            latest[step.operations[0].path] = step
    return replaced


def _is_full_copy(earlier: Step, later: Step) -> bool:
    whole = later.operations[0].path and later.operations[0].lines is None and not later.operations[0].filters
    return (
        bool(whole and not results.is_cut(later.call))
        or results.share_within(earlier.lines, later.lines) >= 0.8
    )


def _sighting(ghost: _StalePayload) -> Sighting:
    what, advice = _WORDING[ghost.payload]
    step = ghost.step
    size, stay = compact(_tokens(step)), counted(ghost.stay, "more call")
    if ghost.replaced_at:
        told = f"{size} tokens, which stayed for {stay} after call {ghost.replaced_at} had read the {what}"
    else:
        told = f"{size} tokens of {what}, which stayed in the context for {stay}"
    return Sighting(
        calls=[step.number],
        message=sentence(f"call {step.number}, {name_of(step)}, brought {told}"),
        advice=advice,
        waste={step.number: _tokens(step)},
    )
