import math
from collections.abc import Iterable

from wakeline.process.analysis.history import History, exemptions
from wakeline.process.analysis.phrases import calls_in_words, name_of, sentence
from wakeline.process.analysis.repeats import POLLING, Repeat
from wakeline.process.analysis.step import CHANGES
from wakeline.process.operation import Kind
from wakeline.process.rule import Evidence, Sighting, View, Weights, detector, tokens_of

_FAINT = 0.05


@detector(
    dimension="tool_use",
    prior=Weights(-2.4, {"evidence": 2.0, "repeats": 1.5, "overlap": 0.9}),
    paper_threshold=0.8,
    limits={"tokens": 1},
)
def duplicate_step(view: View) -> Evidence:
    """A call repeats an earlier one and brings nothing new, with no relevant change in between.

    The words need not be the same: `cat a.py` repeats a read of `a.py`, and so does a read of lines
    that are still in the context. A failed edit changes nothing, so a repeat after one counts. A
    finding cites the original first, then every repeat. The waste is the repeats' tokens.

    ```text
    12  read src/cart.py
    13  search for "discount"
    14  cat src/cart.py          <- the same text again
    ```

    These are exempt: a re-run or re-read after a change, polling, one retry of a transient fault, a
    re-read that the tool demands or that follows a compaction, and a command run again after the user
    spoke. Raise the limit `tokens` to let repeats pass that cost less than that.
    """
    history = view.derived(History)
    found = [repeat for repeat in history.repeats if repeat.step.number not in view.exempt]
    repeats = [one for one in found if not one.excuse and tokens_of(one.step.call) >= view.limits["tokens"]]
    overlap = sum(share for number, share in history.unexplained_overlap.items() if number not in view.exempt)
    overlap += sum(
        one.excuse not in (None, POLLING) and one.step.kinds == {Kind.VERSION_CONTROL} for one in found
    )
    return Evidence(
        score=max((repeat.strength for repeat in repeats), default=_FAINT if overlap >= 2 else 0.0),
        features={
            "repeats": math.log1p(min(8, sum(repeat.strength for repeat in repeats))),
            "overlap": math.log1p(min(10, overlap)),
        },
        sightings=[_sighting(group) for group in _by_original(one for one in repeats if one.is_plain)],
        exemptions=exemptions((one.excuse, one.step.number) for one in found if one.excuse),
    )


def _by_original(repeats: Iterable[Repeat]) -> Iterable[list[Repeat]]:
    """A repeat of a repeat belongs to the first original."""
    first: dict[int, int] = {}
    groups: dict[int, list[Repeat]] = {}
    for repeat in repeats:
        first[repeat.step.number] = first.get(repeat.original.number, repeat.original.number)
        groups.setdefault(first[repeat.step.number], []).append(repeat)
    return groups.values()


def _sighting(group: list[Repeat]) -> Sighting:
    original, step = group[0].original, group[0].step
    later = [repeat.step.number for repeat in group]
    if step.failed:
        what = f"tried {name_of(step)} again after call {original.number}, and failed in the same way"
        advice = "Have the agent read the error and change the call, or the cause, before it tries again."
    elif step.kinds == {Kind.PRINT}:
        what = f"repeated {name_of(step)} of call {original.number}, which does nothing"
        advice = "Check how the model's commands reach the shell: these ran and did nothing."
    elif step.changed and step.kinds <= CHANGES:
        what = f"repeated {name_of(step)} of call {original.number}, with the same text"
        advice = "Tell the agent that a write which reports success need not be sent again."
    elif step.key != original.key and Kind.READ in step.kinds:
        what = f"showed again what call {original.number} had shown, with no change since: {name_of(step)}"
        advice = "Tell the agent that earlier output is still in its context: look again only after a change."
    else:
        what = f"repeated {name_of(step)} of call {original.number}, and learnt nothing new"
        advice = "Have the agent reuse the earlier result until it has changed something."
    return Sighting(
        calls=[original.number, *later],
        message=sentence(f"{calls_in_words(later)} {what}"),
        advice=advice,
        waste={repeat.step.number: tokens_of(repeat.step.call) for repeat in group},
    )
