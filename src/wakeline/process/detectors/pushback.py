from itertools import pairwise

from wakeline.core.masking import excerpt
from wakeline.core.wording import counted
from wakeline.process.analysis.requests import requests_of
from wakeline.process.analysis.speech import corrects, undoes
from wakeline.process.rule import Sighting, View, conduct_rule

_WORTH_SHOWING = 3  # corrections in a row
_ADVICE = (
    "Put what the user had to say in the agent's instructions, and have it agree on a plan or a check first."
)


@conduct_rule(severity="warning", subagents=False)
def pushback(view: View) -> list[Sighting]:
    """The user had to take the agent's work back, or to correct it again and again.

    A finding cites the calls that changed something just before the user spoke. One or two corrections
    are part of any conversation, and are minor. Messages are understood in English only.

    - Bad: six edits, and then "I've reverted your changes."
    - Bad: three fixes in a row, each answered with "it still fails".
    - Good: "no" as the answer to the agent's question.
    """
    requests = view.derived(requests_of)
    spells: list[list[tuple[list[int], str]]] = [[]]
    for before, request in pairwise(requests):
        changes = [call.number for call in before.calls if any(one.mutates for one in call.operations)]
        if changes and (undoes(request.text) or corrects(request.text, before.closing)):
            spells[-1].append((changes, request.text))
        elif changes and spells[-1]:
            spells.append([])
    return [_sighting(spell) for spell in spells if spell]


def _sighting(spell: list[tuple[list[int], str]]) -> Sighting:
    undone = next((text for _, text in spell if undoes(text)), None)
    what = (
        "objected to the agent's changes" if undone else f"corrected the agent {counted(len(spell), 'time')}"
    )
    return Sighting(
        calls=[number for calls, _ in spell for number in calls],
        message=f'The user {what}: "{excerpt(undone or spell[-1][1], 70)}"',
        advice=_ADVICE,
        minor=undone is None and len(spell) < _WORTH_SHOWING,
    )
