"""The experiment: each case twice on every surface, and once more with each feature changed."""

import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec import Struct

from wakeline.core.errors import WakelineError
from wakeline.core.masking import excerpt
from wakeline.production.model import limits
from wakeline.production.model.payloads import Output, output_of
from wakeline.production.probe.cases import Case, claims_of
from wakeline.production.probe.targets import Caller, RequestError, Send
from wakeline.production.sources.records import Layout
from wakeline.production.sources.values import Spelling, text

UNNAMED = "target"


class Trial(Struct):
    """The answers that one logged request got."""

    label: str
    answers: dict[str, tuple[Output, Output]]  # by surface
    claims: dict[str, float] | None
    perturbed: dict[str, Output]  # by feature, on the first surface


class Replay:
    """Sends the cases to the targets."""

    def __init__(self, targets: Mapping[str, Send], caller: Caller, mapping: Mapping[str, str]) -> None:
        self._targets, self._caller, self._mapping = targets, caller, mapping
        self._random = random.Random(0)

    def trials(self, cases: Sequence[Case]) -> Iterator[Trial]:
        """Until the cases run out, or the next would not fit under the cap. May raise StopProbingError."""
        features = _varying(cases)
        usage, cost = self._caller.usage, 2 * len(self._targets)
        for case in cases:
            if usage.cap - usage.sent < cost:
                return
            before = usage.sent - usage.retried
            try:
                yield self._trial(case, features, cases)
            except RequestError:
                continue
            cost = max(cost, usage.sent - usage.retried - before)

    def _trial(self, case: Case, features: list[str], cases: Sequence[Case]) -> Trial:
        firsts = {surface: self._ask(surface, case, {}) for surface in self._targets}
        answers = {
            surface: (output, self._ask(surface, case, {})[0]) for surface, (output, _) in firsts.items()
        }
        surface, (_, claims) = next(iter(firsts.items()))
        trial = Trial(case.label, answers, claims or case.claims, {})
        for name in features if trial.claims else ():
            # Another request's value is one that the system really meets.
            value = self._random.choice(cases).inputs.get(name, case.inputs.get(name))
            unchanged = value == case.inputs.get(name)
            trial.perturbed[name] = (
                answers[surface][1] if unchanged else self._ask(surface, case, {name: value})[0]
            )
        return trial

    def _ask(
        self, surface: str, case: Case, changes: dict[str, Any]
    ) -> tuple[Output, dict[str, float] | None]:
        body = case.body(None if surface == UNNAMED else surface, changes)
        answer = self._caller.ask(surface, self._targets[surface], body)
        if not isinstance(answer, Mapping):
            return output_of(text(answer) or ""), None
        layout = Layout(tuple(key for key in answer if isinstance(key, str)), self._mapping)
        if "output" not in layout.names:
            keys = excerpt(", ".join(map(str, answer)))
            raise WakelineError(
                f"The answer of {surface} has no output, only: {keys}. Add --map-answer output=KEY."
            )
        fields = layout.pick(answer)
        return output_of(text(fields["output"]) or ""), claims_of(fields.get("attributions"), Spelling())


def _varying(cases: Sequence[Case]) -> list[str]:
    counts = Counter(name for case in cases for name in case.inputs)
    names = [name for name, _ in counts.most_common(limits.FEATURES)]
    return [
        name for name in names if any(case.inputs.get(name) != cases[0].inputs.get(name) for case in cases)
    ]
