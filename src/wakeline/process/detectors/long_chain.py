import math

from wakeline.core.wording import counted
from wakeline.process.analysis.effort import ALLOWANCE, Effort, asks_for_help, efforts
from wakeline.process.analysis.failures import CHECKS
from wakeline.process.analysis.history import History, exemptions
from wakeline.process.analysis.polling import is_busy
from wakeline.process.analysis.step import Step
from wakeline.process.detectors.busy_polling import ADVICE as POLLING_ADVICE
from wakeline.process.rule import Evidence, Sighting, View, Weights, detector, tokens_of
from wakeline.process.trajectory import Gap

_WORTH_SHOWING = 1.3
_TWICE = 2.0
_FLOUNDERING = 0.2  # the share of calls that fail or ask for help
_PARTS = 3
_ADVICE = "Say what done looks like and which check proves it, and have the agent ask when it is stuck."
_UNKNOWN_TOOL = (
    "The agent had to learn a tool from its help. Put the command for this job in its instructions."
)
_FAR_TOO_LONG, _MUCH_IN_VAIN = 2.5, 0.35  # times the allowance, and a share of the calls


@detector(
    dimension="tool_use",
    prior=Weights(-4.0, {"excess": 2.5, "length": 1.0, "friction": 4.0}),
    paper_threshold=0.5,
    limits={"calls": 25, "allowance": ALLOWANCE},
    needs=(Gap.RESULTS,),
)
def long_chain(view: View) -> Evidence:
    """One request takes 25 calls or more, and about twice as many as its result calls for.

    A request is allowed ten calls (`allowance`) to find its way. It earns more for each file that it
    changes, each edit and its size, each change to a tracker or a
    pull request, each part that a passing check verifies, and each long result that is
    new; where it asks for a review, an exploration or a plan, for short results too. Scratch scripts earn
    nothing, and waiting, planning and asking are not counted. The risk rises with the excess, and with
    the share of calls that failed or told nothing new. A finding cites the calls beyond the allowance;
    only those that failed, repeated or left no trace count as waste.

    ```text
    88 calls and 18 scratch scripts, for 5 edits to one method
    ```

    Large work that is split into parts, each verified, is exempt. The rule cannot tell how hard a
    question was: raise `allowance` for hard work that changes few files. So a finding is minor unless
    the request took 2.5 times its allowance with a third of its calls in vain and a fifth failing or
    asking for help, or was mostly polling.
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
    polls = {step.number for spell in history.waits if is_busy(spell) for step in spell}
    polled = [step for step in effort.steps if step.number in polls]
    is_wait = 2 * len(polled) > len(effort.steps)
    spent = polled if is_wait else [step for step in effort.working if _got_nowhere(step, history)]
    guesses = sum(map(asks_for_help, effort.working))
    # A hard diagnosis has many searches that find nothing, so those alone prove no fault.
    is_floundering = guesses + sum(step.failed for step in spent) >= _FLOUNDERING * len(effort.working)
    in_vain = (effort.friction + guesses / len(effort.working)) * is_floundering
    first, last = effort.steps[0].number, effort.steps[-1].number
    result = f" for {counted(effort.edits, 'edit')} to {counted(effort.files, 'file')}" * bool(effort.edits)
    talk = len(effort.steps) - len(effort.working)
    aside = f", {talk:,} of them to wait or plan" * (talk > len(effort.steps) / 10)
    aside = f", {len(polled):,} of them to poll" if is_wait else aside
    beyond = [step.number for step in effort.working[int(effort.expected) :]]
    return Sighting(
        calls=beyond,
        message=(
            f"From call {first} to {last}, one request took {counted(len(effort.steps), 'call')}{result}"
            f"{aside}. The allowance for that much work is {int(effort.expected)}."
        ),
        advice=POLLING_ADVICE if is_wait else _UNKNOWN_TOOL if guesses > _PARTS else _ADVICE,
        waste={step.number: tokens_of(step.call) for step in spent},
        minor=not is_wait and (effort.ratio < _FAR_TOO_LONG or in_vain < _MUCH_IN_VAIN),
        pointless=is_wait,
    )


def _got_nowhere(step: Step, history: History) -> bool:
    return step.number in history.dead_steps.plainly_dead or (step.failed and step.kinds.isdisjoint(CHECKS))
