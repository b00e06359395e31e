import math
from collections.abc import Iterable

from wakeline.process.analysis.file_kinds import is_code
from wakeline.process.analysis.history import History, exemptions
from wakeline.process.analysis.phrases import calls_in_words, name_of, sentence
from wakeline.process.analysis.repeats import POLLING, Repeat
from wakeline.process.analysis.step import CHANGES, Step
from wakeline.process.operation import Kind
from wakeline.process.rule import Evidence, Sighting, View, Weights, detector, tokens_of
from wakeline.process.trajectory import Gap

_FAINT = 0.05
_WORTH_SHOWING, _ARGUABLE, _DOUBTFUL = 2000, 2500, 5000  # tokens
_MISSED_EDIT = (
    "Have the agent copy the old text exactly, with its tabs, and re-read only those lines after a miss."
)
_STUBBORN = 3  # repeats of one failure or idle command
_NEAR_AN_EDIT, _LONG_AGO = 3, 25  # calls


@detector(
    dimension="tool_use",
    prior=Weights(-2.4, {"evidence": 2.0, "repeats": 1.5, "overlap": 0.9}),
    paper_threshold=0.8,
    limits={"tokens": 1},
    needs=(Gap.RESULTS,),
)
def duplicate_step(view: View) -> Evidence:
    """A call repeats an earlier one and brings nothing new, with no relevant change in between.

    The words need not be the same: `cat a.py` repeats a read of `a.py`, and so does a read of lines
    that are still in the context. So do a passed check that is run again on unchanged code, and a search
    that an earlier one covered. A failed edit changes nothing, so a repeat after one counts. A
    finding cites the original first, then every repeat. The waste is the repeats' tokens.

    ```text
    12  read src/cart.py
    13  search for "discount"
    14  cat src/cart.py          <- the same text again
    ```

    These are exempt: a re-run or re-read after a change, polling, one retry of a transient fault, a
    re-read that the tool demands or that follows a compaction, and a command run again after the user
    spoke. Raise the limit `tokens` to let repeats pass that cost less than that.

    A finding is minor under 2,000 tokens, unless one failure comes back three times; under 2,500 if it was
    asked another way or for a new request; and under 5,000 if it is of closer looks at parts of a file, or
    one re-read of source code much later. A look at a part of a file around an edit of it, and one
    re-read just before an edit, are minor at any size.
    """
    history = view.derived(History)
    found = [repeat for repeat in history.repeats if repeat.step.number not in view.exempt]
    repeats = [one for one in found if not one.excuse and tokens_of(one.step.call) >= view.limits["tokens"]]
    overlap = sum(
        share for number, share in enumerate(history.unexplained_overlap) if number not in view.exempt
    )
    overlap += sum(
        one.excuse not in (None, POLLING) and one.step.kinds == {Kind.VERSION_CONTROL} for one in found
    )
    return Evidence(
        score=max((repeat.strength for repeat in repeats), default=_FAINT if overlap >= 2 else 0.0),
        features={
            "repeats": math.log1p(min(8, sum(repeat.strength for repeat in repeats))),
            "overlap": math.log1p(min(10, overlap)),
        },
        sightings=[
            _sighting(group, history) for group in _by_original(one for one in repeats if one.is_plain)
        ],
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


def _sighting(group: list[Repeat], history: History) -> Sighting:
    later = [repeat.step.number for repeat in group]
    missed_edit = any(_edits_near(repeat.step, history, -_NEAR_AN_EDIT, failed=True) for repeat in group)
    what, advice = _wording(group[0].original, group[0].step)
    return Sighting(
        calls=[group[0].original.number, *later],
        message=sentence(
            f"{calls_in_words(later)} {what}" + ", after an edit had failed to match" * missed_edit
        ),
        advice=_MISSED_EDIT if missed_edit else advice,
        waste={repeat.step.number: tokens_of(repeat.step.call) for repeat in group},
        minor=not _is_worth_showing(group, history),
    )


def _is_worth_showing(group: list[Repeat], history: History) -> bool:
    first = group[0]
    if len(group) >= _STUBBORN and (first.step.failed or first.step.kinds == {Kind.PRINT}):
        return True
    if Kind.NETWORK in first.step.kinds or (
        first.original.has_effect and first.original.key != first.step.key
    ):
        return False  # what lies elsewhere may have changed, and to look at what a command did is to check it
    if all(one.step.turn == one.original.turn and one.step.key != one.original.key for one in group):
        return False  # different questions of one reply, which could not see each other's answers
    costly = [repeat for repeat in group if not _prepares_an_edit(repeat.step, history, only=len(group) == 1)]
    is_plain = any(
        one.step.request == first.original.request and one.step.key == one.original.key for one in costly
    )
    is_doubtful = all(_is_a_closer_look(one, history) or _is_a_refresher(one, group) for one in costly)
    return sum(tokens_of(repeat.step.call) for repeat in costly) >= (
        _DOUBTFUL if is_doubtful else _WORTH_SHOWING if is_plain else _ARGUABLE
    )


def _is_a_refresher(repeat: Repeat, group: list[Repeat]) -> bool:
    """One more look at source code after the user spoke, who may have edited it, or after much other work."""
    step, original = repeat.step, repeat.original
    is_later = step.request != original.request or step.number - original.number > _LONG_AGO
    return is_later and len(group) == 1 and step.kinds == {Kind.READ} and all(map(is_code, step.viewed))


def _is_a_closer_look(repeat: Repeat, history: History) -> bool:
    step = repeat.step
    is_part = step.key != repeat.original.key and all(one.lines for one in step.operations)
    return is_part and not _edits_near(step, history, -_NEAR_AN_EDIT, failed=True)


def _prepares_an_edit(step: Step, history: History, *, only: bool) -> bool:
    """A part of a file around an edit of it, or the `only` re-read of a file that is edited next."""
    after_a_miss = _edits_near(step, history, -_NEAR_AN_EDIT, failed=True)
    before_an_edit = _edits_near(step, history, _NEAR_AN_EDIT, failed=False)
    if all(one.lines for one in step.operations):
        return (before_an_edit or after_a_miss) and tokens_of(step.call) < _WORTH_SHOWING
    return only and before_an_edit and not after_a_miss


def _edits_near(step: Step, history: History, reach: int, *, failed: bool) -> bool:
    """Whether one of the next `reach` calls, or the last, is an edit of a file that `step` looked at."""
    start = step.number if reach > 0 else max(0, step.number - 1 + reach)
    near = (other for other in history.steps[start : start + abs(reach)] if other.failed == failed)
    return any(
        one.kind is Kind.WRITE and one.path in step.viewed for other in near for one in other.operations
    )


def _wording(original: Step, step: Step) -> tuple[str, str]:
    name = name_of(step)
    if step.failed:
        what = f"tried {name} again after call {original.number}, and failed in the same way"
        return what, "Have the agent read the error and change the call, or the cause, before it tries again."
    if step.kinds == {Kind.PRINT}:
        what = f"repeated {name} of call {original.number}, which does nothing"
        return what, "Check how the model's commands reach the shell: these ran and did nothing."
    if step.changed and step.kinds <= CHANGES:
        what = f"repeated {name} of call {original.number}, with the same text"
        return what, "Tell the agent that a write which reports success need not be sent again."
    if step.is_suite:
        what = (
            f"ran {name} again after call {original.number}, with no change to the code and the same result"
        )
        return what, "Tell the agent that a check which has passed need not run again until the code changes."
    if step.key != original.key:
        what = f"showed again what call {original.number} had shown, with no change since: {name}"
        return (
            what,
            "Tell the agent that earlier output is still in its context: look again only after a change.",
        )
    what = f"repeated {name} of call {original.number}, and learnt nothing new"
    return what, "Have the agent reuse the earlier result until it has changed something."
