from collections import defaultdict
from typing import ClassVar

from msgspec import field
from msgspec.structs import replace

from wakeline.production.model import limits
from wakeline.production.model.observation import shown
from wakeline.production.model.trace import Trace
from wakeline.production.monitors.base import Batch, ModeMonitor, admitted, shortfalls
from wakeline.production.sequential.panel import Panel
from wakeline.production.sequential.signal import Check

RULE = "quality_drop"
QUALITY = Check(
    rule=RULE,
    name="quality",
    measure="mean quality",
    message="Quality fell from {baseline} to {current}.",
    advice="Read the example traces, and look for a release or a change in traffic at the onset.",
    weight=8,
    min_effect=0.02,
    mirrored=True,
    share=False,
)
SCORE = Check(
    rule=RULE,
    name="score",
    measure="mean score",
    message="The score {subject} fell from {baseline} to {current}.",
    advice="Read the example traces, and check whether the system or the scorer changed at the onset.",
    weight=3,
    min_effect=0.02,
    mirrored=True,
    share=False,
)


HARM = replace(
    SCORE,
    name="harm",
    message="The score {subject}, where lower is better, rose from {baseline} to {current}.",
    mirrored=False,
)


class QualityDrop(ModeMonitor, tag=RULE):
    """The mean of `quality`, or of one of the team's own `scores`, has fallen.

    This is the plain alarm beside the seven silent failures. An improvement is never an alarm: for a score
    where lower is better, such as an evaluation named hallucination, the alarm is for a rise.

    **Needs** `quality` or `scores`, from 0 to 1, on any share of the traces. They may come later, as an
    event of the kind `outcome`. Scorers named in the settings add scores.

    **Minimum effect:** 0.02.
    """

    name: ClassVar = RULE
    checks: ClassVar = (QUALITY, SCORE, HARM)

    judged: bool = False
    names: list[str] = field(default_factory=list)
    too_many: bool = False

    def observe(self, batch: Batch, panel: Panel) -> None:
        self.judged |= bool(batch.judged)
        panel.feed(QUALITY, "", batch.judged, shortfalls(batch.judged))
        scored: dict[str, dict[int, tuple[Trace, float]]] = defaultdict(dict)
        for position, trace in enumerate(batch.outcomes):
            for name, score in trace.scores.items() if trace.scores else ():
                scored[shown(name)][position] = (trace, score)
        for name, own in scored.items():
            traces, scores = zip(*own.values(), strict=True)
            if not admitted(name, self.names, limits.SCORES):
                self.too_many = True
            elif name in panel.state.lower_is_better:
                panel.feed(HARM, name, traces, scores)
            else:
                panel.feed(SCORE, name, traces, [1 - score for score in scores])

    def missing(self) -> str | None:
        return (
            None if self.judged or self.names else "no quality field: log `quality` or `scores`, from 0 to 1"
        )

    def notes(self, panel: Panel) -> list[str]:
        return [f"Only the first {limits.SCORES} scores are watched."] * self.too_many
