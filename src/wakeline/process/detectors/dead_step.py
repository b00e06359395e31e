import math

from wakeline.process.analysis.dead_steps import DeadStep, Reason
from wakeline.process.analysis.history import History, exemptions
from wakeline.process.analysis.phrases import calls_in_words, name_of, sentence
from wakeline.process.rule import Evidence, Sighting, View, Weights, detector, tokens_of
from wakeline.process.trajectory import Gap

_OVERLAP_WEIGHT = 0.25
_MOST_COUNTED = 15
_HABITUAL, _WORTH_SHOWING = 10, 1000  # calls, and tokens
_INFERRED = (Reason.UNUSED, Reason.ABANDONED, Reason.REPEATED)
_PLAINNESS = {Reason.REPEATED: 0.0, Reason.ABANDONED: 0.5}  # a failure may have taught something
_WORDING = {
    Reason.IDLE: (
        "did nothing, or only printed the agent's own words",
        "Have the agent put its thoughts in its reply, and check that its commands reach the shell whole.",
    ),
    Reason.NARRATION: (
        "served mostly to print the agent's own text",
        "Tell the agent to reason and sum up in its reply, and to verify with the project's tests.",
    ),
    Reason.ABANDONED: (
        "led only to a failure that was never mended",
        "Tell the agent up front what works here: the interpreter, the test command, the network.",
    ),
    Reason.OVERWRITTEN: (
        "wrote text that was overwritten before anything ran",
        "Have the agent settle on the content first, and mend a file by small edits.",
    ),
    Reason.ORPHANED: (
        "wrote scratch text that nothing ever ran or read",
        "Have the agent write a scratch file only when its next step is to use it.",
    ),
    Reason.REPEATED: (
        "only went over the same ground again",
        "Have the agent reuse earlier results until it has changed something.",
    ),
    Reason.UNUSED: (
        "brought text of which nothing comes up in a later call or reply",
        "Have the agent search for what it needs, and open only the files that the search points to.",
    ),
}
_MIXED = (
    "changed nothing that stayed, and shaped no later step",
    "Have the agent say what a call is for before it makes it.",
)


@detector(
    dimension="tool_use",
    prior=Weights(-4.5, {"count": 1.3, "share": 1.5, "plain": 1.5}),
    paper_threshold=0.35,
    limits={"calls": 3, "share": 0.1},
    needs=(Gap.RESULTS,),
)
def dead_step(view: View) -> Evidence:
    """Several calls leave no trace: they change nothing that matters, and shape no later step.

    The rule looks for at least three such `calls` that make up about a tenth (`share`) of the run:
    commands that do nothing, scripts that print the agent's own reasoning to nobody, attempts that fail
    and are dropped, text that is overwritten unused, repeats, and looks of which nothing comes up again.
    The waste is those calls' tokens. A log shows words and not thoughts, so "unused" is an inference.

    ```text
    40  write summary.py         print("The fix is complete ...")
    41  python summary.py        The fix is complete ...
    42  rm summary.py
    ```

    These are exempt: an opening look around, a check that comes back clean, a search that rules
    something out, waiting, and the final submission. Findings that rest on that inference are minor.
    """
    history = view.derived(History)
    dead_steps = history.dead_steps
    dead = [one for number, one in sorted(dead_steps.dead.items()) if number not in view.exempt]
    count = sum(one.certainty for one in dead) + _OVERLAP_WEIGHT * _other_overlap(history, view)
    acts = max(1, sum(not step.is_glance or step.number in dead_steps.dead for step in history.steps))
    sure = [one for one in dead if one.is_plain]
    plain = sum(_PLAINNESS.get(one.reason, 1.0) for one in sure)
    enough = len(sure) >= view.limits["calls"] and len(dead) >= view.limits["share"] * acts / 2
    return Evidence(
        score=min(1.0, count / acts),
        features={
            "count": math.log1p(min(count, _MOST_COUNTED)),
            "share": min(count / acts / view.limits["share"], 3) / 2,
            "plain": min(1.0, plain / view.limits["calls"], plain / acts / view.limits["share"]) ** 2,
        },
        sightings=_sightings(sure, view) if enough else [],
        exemptions=exemptions(dead_steps.excused),
    )


def _other_overlap(history: History, view: View) -> float:
    counted = history.dead_steps.dead.keys() | view.exempt
    return sum(share for number, share in enumerate(history.unexplained_overlap) if number not in counted)


def _sightings(dead: list[DeadStep], view: View) -> list[Sighting]:
    """Repeats have a rule of their own, so they are named only where they complete the case."""
    others = [one for one in dead if one.reason is not Reason.REPEATED]
    if not others:
        return []
    shown = others if len(others) >= view.limits["calls"] else dead
    groups = [[one for one in shown if one.reason is reason] for reason in _WORDING]
    # One stray call is no habit, and is the likeliest to be misjudged.
    return [_sighting(group) for group in groups if len(group) > 1] or [_sighting(shown)]


def _sighting(group: list[DeadStep]) -> Sighting:
    what, advice = _WORDING[group[0].reason] if len({one.reason for one in group}) == 1 else _MIXED
    numbers = [one.step.number for one in group]
    example = max(group, key=lambda one: (not one.step.changed, tokens_of(one.step.call))).step
    waste = {one.step.number: tokens_of(one.step.call) for one in group}
    return Sighting(
        calls=numbers,
        message=sentence(f"{calls_in_words(numbers)} {what}, such as {name_of(example)}"),
        advice=advice,
        waste=waste,
        minor=not _is_worth_showing(group, sum(waste.values())),
    )


def _is_worth_showing(group: list[DeadStep], tokens: int) -> bool:
    reasons = {one.reason for one in group}
    if reasons <= {Reason.IDLE, Reason.NARRATION} and len(group) >= _HABITUAL:
        return True
    return reasons.isdisjoint(_INFERRED) and tokens >= _WORTH_SHOWING
