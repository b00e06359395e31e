import math

from wakeline.core.wording import counted
from wakeline.process.analysis.effort import ALLOWANCE, Effort, efforts
from wakeline.process.analysis.failures import CHECKS
from wakeline.process.analysis.history import History, exemptions
from wakeline.process.rule import Evidence, Sighting, View, Weights, detector, tokens_of

_WORTH_SHOWING = 1.3
_TWICE = 2.0
_PARTS = 3


@detector(
    dimension="tool_use",
    prior=Weights(-4.0, {"excess": 2.5, "length": 1.0, "friction": 4.0}),
    paper_threshold=0.5,
    limits={"calls": 25, "allowance": ALLOWANCE},
)
def long_chain(view: View) -> Evidence:
    """One request takes 25 calls or more, and about twice as many as its result calls for.

    A request is allowed ten calls (`allowance`) to find its way. It earns more for each file that it
    changes, each edit and its size, each part that a passing check verifies, and each long result that is
    new; where it asks for a review, an exploration or a plan, for short results too. Scratch scripts earn
    nothing, and waiting, planning and asking are not counted. The risk rises with the excess, and with
    the share of calls that failed or told nothing new. A finding cites the calls beyond the allowance;
    only those that failed, repeated or left no trace count as waste.

    ```text
    88 calls and 18 scratch scripts, for 5 edits to one method
    ```

    Large work that is split into parts, each verified, is exempt. The rule cannot tell how hard a
    question was: raise `allowance` for hard work that changes few files.
    """
    history = view.derived(History)
    taken = efforts(
        (step for step in history.steps if step.number not in view.exempt), history, view.limits["allowance"]
    )
    long = [one for one in taken if len(one.steps) >= view.limits["calls"]]
    judged = [one for one in long if not _is_large_work(one)]
    excused = exemptions(
        ("large work in verified parts", step.number)
        for one in filter(_is_large_work, long)
        for step in one.steps
    )
    worst = max(judged if long else taken, key=_weight, default=None)
    if worst is None or not worst.working:
        return Evidence(score=0.0, exemptions=excused)
    length = len(worst.working) / view.limits["calls"]
    shown = [one for one in judged if one.ratio >= (_WORTH_SHOWING if one is worst else _TWICE)]
    return Evidence(
        score=max(0.0, 1 - 1 / worst.ratio) * min(1.0, length),
        features={
            "excess": min(2.0, math.log2(worst.ratio)),
            "length": min(1.0, math.log2(length)),
            "friction": min(0.5, worst.friction) * min(1.0, length),
        },
        sightings=[_sighting(one, history) for one in shown],
        exemptions=excused,
    )


def _weight(effort: Effort) -> float:
    return effort.ratio * (1 + effort.friction) * math.log1p(len(effort.working))


def _is_large_work(effort: Effort) -> bool:
    return effort.ratio < _WORTH_SHOWING and effort.verified_parts >= _PARTS


def _sighting(effort: Effort, history: History) -> Sighting:
    spent = [
        step
        for step in effort.working
        if step.number in history.dead_steps.plainly_dead or (step.failed and step.kinds.isdisjoint(CHECKS))
    ]
    first, last = effort.steps[0].number, effort.steps[-1].number
    result = f" for {counted(effort.edits, 'edit')} to {counted(effort.files, 'file')}" * bool(effort.edits)
    talk = len(effort.steps) - len(effort.working)
    aside = f", {talk:,} of them to wait or plan" * (talk > len(effort.steps) / 10)
    beyond = [step.number for step in effort.working[int(effort.expected) :]]
    return Sighting(
        calls=beyond,
        message=(
            f"From call {first} to {last}, one request took {counted(len(effort.steps), 'call')}{result}"
            f"{aside}. The allowance for that much work is {int(effort.expected)}."
        ),
        advice="Say what done looks like and which check proves it, and have the agent stop when it passes.",
        waste={step.number: tokens_of(step.call) for step in spent},
    )
