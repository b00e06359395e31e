"""The team's own functions from a trace's events to a score."""

from collections.abc import Callable, Mapping, Sequence

from wakeline.core.masking import excerpt
from wakeline.production.model.event import Event

Scorer = Callable[[Sequence[Event]], float | None]


def scores_of(
    events: Sequence[Event], scorers: Mapping[str, Scorer], note: Callable[[str], None]
) -> dict[str, float]:
    """A scorer that fails, or gives no number from 0 to 1, costs that one score and is noted."""
    scores = {}
    for name, scorer in scorers.items():
        try:
            value = scorer(events)
            score = None if value is None else float(value)
        except Exception as error:
            note(f"The scorer {excerpt(name)} raised {type(error).__name__}, and gave no score")
            continue
        if score is not None and 0 <= score <= 1:
            scores[name] = score
        elif score is not None:
            note(f"The scorer {excerpt(name)} gave a number that is not between 0 and 1, which was left out")
    return scores
