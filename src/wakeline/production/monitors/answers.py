"""Rules on how a request ends: with a refusal, or with an answer that is blank, cut off or much shorter."""

from collections import Counter
from collections.abc import Sequence
from typing import ClassVar

from wakeline.production.model.trace import Trace
from wakeline.production.monitors.amounts import Amount, AmountMonitor, amount_check
from wakeline.production.monitors.base import Batch, ModeMonitor
from wakeline.production.sequential.panel import Panel
from wakeline.production.sequential.signal import Check, Signal

REFUSED = Check(
    rule="refusal",
    name="refused",
    measure="requests that are refused",
    message="The model refuses {current} of requests, up from {baseline}.",
    advice="Read what was asked in the bad trace, and check for a new model, prompt or content filter.",
    weight=2,
    min_effect=0.02,
)
BLANK = Check(
    rule="incomplete_answer",
    name="blank",
    measure="answers that are blank",
    message="{current} of answers are blank, up from {baseline}.",
    advice="See how the last model call of the bad trace ends, and whether reasoning uses up its tokens.",
    min_effect=0.02,
)
CUT = Check(
    rule="incomplete_answer",
    name="cut",
    measure="answers that are cut off",
    message="{current} of answers are cut off at the token limit, up from {baseline}.",
    advice="Raise the limit on output tokens, or find out why the answers grew.",
    min_effect=0.02,
)
SHORT = amount_check(
    "incomplete_answer",
    "short",
    "shortness of answers",
    "Answers are shorter: typically {current} characters, down from {baseline}.",
    "Compare the two traces, and check for a new model or prompt.",
)
_CHARACTERS_PER_TOKEN = 4
_SHORTEST_PROSE = 60  # characters; shorter answers are categories


class Refusal(ModeMonitor, tag="refusal"):
    """The model refuses more requests.

    A refusal is the API's `refusal` field, a finish reason such as `content_filter`, or an answer that opens
    as refusals do in English, German, French or Spanish.

    **Needs** model spans with their messages, or `output`.

    **Minimum effect:** 2 points.
    """

    name: ClassVar = "refusal"
    checks: ClassVar = (REFUSED,)
    patience: ClassVar = 1000

    has_output: bool = False

    def observe(self, batch: Batch, panel: Panel) -> None:
        ended = batch.ended
        seen = any(trace.output and trace.ending != "blank" for trace in ended)
        self.has_output |= seen
        self.note_sight(len(batch.traces), seen=seen)
        panel.feed(REFUSED, "", ended, [1.0 if trace.ending == "refused" else 0.0 for trace in ended])

    def missing(self) -> str | None:
        return None if self.has_output else "no output field: log `output`, the answer"

    def remark(self, signal: Signal, since_onset: Sequence[Trace]) -> str:
        quotes = Counter(t.output.label for t in since_onset if t.ending == "refused" and t.output)
        return f"For example: “{quote}”" if quotes and (quote := quotes.most_common(1)[0][0]) else ""


def _answer_length(trace: Trace) -> float | None:
    if trace.ending != "answered" or trace.failed:
        return None
    if trace.output:
        return trace.output.length
    return _CHARACTERS_PER_TOKEN * trace.facts.answer_tokens if trace.facts else None


class IncompleteAnswer(AmountMonitor, tag="incomplete_answer"):
    """More answers are blank or cut off at the token limit, or answers are less than half as long.

    Length is watched where a typical answer has at least 60 characters. Its geometric mean must be at most
    half the baseline's in each of three runs of 25 answers. Without the text, a token counts as four
    characters.

    **Needs** model spans, or `output` or `finish_reason`.

    **Minimum effect:** 2 points.
    """

    name: ClassVar = "incomplete_answer"
    amounts: ClassVar = (Amount(SHORT, "characters", _answer_length, 2.0, sign=-1, smallest=_SHORTEST_PROSE),)
    checks: ClassVar = (BLANK, CUT, SHORT)
    patience: ClassVar = 1000

    has_endings: bool = False

    def observe(self, batch: Batch, panel: Panel) -> None:
        unseen, ended = self.unseen, batch.ended
        super().observe(batch, panel)
        self.unseen = 0 if ended else unseen + len(batch.traces)  # an ending needs no length
        self.has_endings |= bool(ended)
        for check in (BLANK, CUT):
            panel.feed(check, "", ended, [1.0 if trace.ending == check.name else 0.0 for trace in ended])

    def missing(self) -> str | None:
        return None if self.has_endings else "no output field: log `output` or `finish_reason`"
