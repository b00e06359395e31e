"""Evaluations as they come, on any scale or as labels, to scores from 0 to 1."""

import re
from collections.abc import Callable

from msgspec import Struct

from wakeline.formats.tables import column_key
from wakeline.production.model import limits
from wakeline.production.model.observation import Observation, Rating
from wakeline.production.settings import MonitorSettings

_USUAL_TOPS = (1, 5, 10, 100)
_SETTLED_AFTER = 100  # values; a later one beyond the scale counts as its end
_HARM = r"hallucinat|toxic|bias|harm(?!less)|violen|violat|hate|unsafe|jailbreak|injection|leak|pii|profan"
_FLAW = (
    r"error|fail|incorrect|irrelevan|unfaithful|ungrounded|frustrat|refusal|"
    r"risk|distance|perplexity|latency|cost"
)
_LOWER_IS_BETTER = re.compile(rf"(?<![a-z])(?:{_HARM}|{_FLAW})")
_NEGATED = re.compile(
    r"(?<![a-z])(?:no|non|not|without|free|safe|safety|resistance|handling|recovery)(?![a-z])"
)
_TRUE = dict.fromkeys(("true", "yes"), 1.0) | dict.fromkeys(("false", "no"), 0.0)
_GOOD = (
    "pass passed correct good relevant factual faithful grounded helpful "
    "safe positive thumbsup up success valid "
    "accurate coherent complete satisfied ok nontoxic nottoxic unbiased harmless"
)
_BAD = (
    "fail failed incorrect wrong bad poor irrelevant unrelated notrelevant "
    "hallucinated unfaithful ungrounded "
    "unhelpful nothelpful unsafe negative thumbsdown down failure invalid inaccurate incoherent incomplete "
    "toxic biased harmful frustrated"
)
_GOODNESS = (
    dict.fromkeys(_GOOD.split(), 1.0)
    | dict.fromkeys(("neutral", "partial", "partiallycorrect"), 0.5)
    | dict.fromkeys(_BAD.split(), 0.0)
)


class Scale(Struct):
    """The range of one evaluation's values, as far as they have shown it."""

    low: float = 0.0
    top: float = 1.0
    count: int = 0


class Ratings(Struct):
    """The scales of a stream's evaluations."""

    scales: dict[str, Scale] = {}

    def apply(
        self, seen: Observation, rating: Rating, settings: MonitorSettings, note: Callable[[str], None]
    ) -> None:
        """Put the rating on `seen` as its quality, its proxy or a score."""
        name = rating.name
        if name == "proxy" and rating.value is not None:
            seen.proxy = rating.value
        elif name not in self.scales and len(self.scales) > limits.SCORES:
            return
        elif (score := self._score(rating, settings)) is None:
            mend = f"--scale {name}=TOP" if rating.label is None else "its value under [monitor.labels]"
            note(
                f"An evaluation {name} had an unknown label or was off its "
                f"scale, and was left out; give {mend}"
            )
        elif name == "quality":
            seen.quality = score
        else:
            seen.scores = {name: score}

    def lower_is_better(self, settings: MonitorSettings) -> set[str]:
        return {name for name in (*self.scales, *settings.better) if _is_lower_better(name, settings)}

    def notes(self, settings: MonitorSettings) -> list[str]:
        """What was guessed, and how to correct it."""
        scaled = [
            f"{name} is read on a scale of {scale.low:g} to {scale.top:g}. If "
            f"that is wrong, add --scale {name}=TOP."
            for name, scale in self.scales.items()
            if scale.top != 1 and name not in settings.scale
        ]
        return scaled + [
            f"For {name}, lower is taken to be better. If that is wrong, add --better {name}=higher."
            for name in self.scales
            if name not in settings.better and _is_lower_better(name, settings)
        ]

    def _score(self, rating: Rating, settings: MonitorSettings) -> float | None:
        scale, value = self.scales.setdefault(rating.name, Scale()), rating.value
        if value is None:
            return _of_label(rating, settings)
        scale.count += 1
        if rating.name in settings.scale:
            scale.top = settings.scale[rating.name]
        elif scale.count <= _SETTLED_AFTER and abs(value) > scale.top:
            scale.top = next((top for top in _USUAL_TOPS if abs(value) <= top), 2 * abs(value))
        if scale.count <= _SETTLED_AFTER and (value < 0 or scale.low):
            scale.low = -scale.top
        # A guessed scale may be too short. Leaving out what is beyond it would hide the very worst values.
        if rating.name not in settings.scale:
            value = min(scale.top, max(scale.low, value))
        return (value - scale.low) / (scale.top - scale.low) if scale.low <= value <= scale.top else None


def _of_label(rating: Rating, settings: MonitorSettings) -> float | None:
    word = column_key(rating.label or "")
    own = {column_key(label): value for label, value in settings.labels.items()}
    if word in own or word in _TRUE:
        return own.get(word, _TRUE.get(word))
    goodness = _GOODNESS.get(word)
    return 1 - goodness if goodness is not None and _is_lower_better(rating.name, settings) else goodness


def _is_lower_better(name: str, settings: MonitorSettings) -> bool:
    if name in settings.better:
        return settings.better[name] == "lower"
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return bool(_LOWER_IS_BETTER.search(words)) and not _NEGATED.search(words)
