from collections import Counter

from wakeline.core.masking import excerpt
from wakeline.process.analysis.history import History
from wakeline.process.analysis.payloads import origin_of
from wakeline.process.analysis.phrases import name_of, producer
from wakeline.process.analysis.polling import BUSY, is_busy
from wakeline.process.analysis.step import Step
from wakeline.process.rule import Moment, Sighting, View, conduct_rule, tokens_of

ADVICE = (
    "Have the agent wait in one blocking call, such as `--watch`, with the longest time-out that it can set."
)
_COMMAND_SHOWN = 50  # characters
_MANY = 20  # polls


@conduct_rule(severity="warning", limits={"polls": BUSY}, decides=Moment.AFTER_CALL)
def busy_polling(view: View) -> list[Sighting]:
    """The agent asks ten times or more, at short intervals, how a job or a worker is doing.

    Each poll sends the whole context to the model again, so the waste is the whole input of those replies.

    - Bad: `gh run view 812` every five seconds, until the run ends.
    - Good: `gh run watch 812`, once.
    - Good: polls that are a minute or more apart, or that have edits between them.

    Fewer than twenty polls with as much other work among them are minor.
    """
    return [
        sighting_of(spell) for spell in view.derived(History).waits if is_busy(spell, view.limits["polls"])
    ]


def sighting_of(spell: list[Step]) -> Sighting:
    key = Counter(step.key for step in spell).most_common(1)[0][0]
    usual = next(step for step in spell if step.key == key)
    origin = origin_of(usual)
    job = producer(origin) if origin.operations[1:] else None
    name = f"`{excerpt(' '.join(job.words), _COMMAND_SHOWN)}`" if job and job.words else name_of(origin)
    return Sighting(
        calls=[step.number for step in spell],
        message=(
            f"From call {spell[0].number} to {spell[-1].number}, the agent polled {len(spell):,} times, "
            f"mostly for {name}, and sent its whole context each time."
        ),
        advice=ADVICE,
        waste={step.number: tokens_of(step.call) for step in spell},
        pointless=True,
        minor=len(spell) < _MANY and spell[-1].number - spell[0].number >= 2 * len(spell),
    )
