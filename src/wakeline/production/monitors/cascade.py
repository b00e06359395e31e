from collections import defaultdict
from collections.abc import Sequence
from typing import ClassVar, Self

from msgspec import field

from wakeline.production.model import limits
from wakeline.production.model.trace import DOUBTFUL, Step, Trace
from wakeline.production.monitors.base import Batch, ModeMonitor, fell_alone, shortfalls
from wakeline.production.sequential.moments import Moments
from wakeline.production.sequential.panel import Panel
from wakeline.production.sequential.signal import Check, Signal

RULE = "cascading_error"
_ADVICE = "Pass the step's doubt on to later steps, or stop and check when it is doubtful."
_MEASURE = "traces where confident steps follow this one's doubt"
SHARE = Check(
    rule=RULE,
    name="share",
    measure=_MEASURE,
    message="Confident steps follow a doubtful {subject} in {current} of traces, up from {baseline}.",
    advice=_ADVICE,
    weight=2,
    min_effect=0.01,
)
QUALITY = Check(
    rule=RULE,
    name="quality",
    measure="quality of traces that build on this step's doubt",
    message="Traces that build on a doubtful {subject} end worse: quality {current}, from {baseline}.",
    advice=_ADVICE,
    min_effect=0.03,
    mirrored=True,
    share=False,
    cohorts=False,
)
HARM = Check(
    rule=RULE,
    name="harm",
    measure="harm of building on this step's doubt (0.5 is none)",
    message="Many traces build confidently on a doubtful {subject}, and end worse than others: "
    "harm {current}, where 0.5 is none.",
    advice=_ADVICE,
    min_effect=0.04,
    standing=True,
    share=False,
    cohorts=False,
)
COMMON = Check(
    rule=RULE,
    name="common",
    measure=_MEASURE,
    message="Confident steps follow a doubtful or degraded {subject} in {current} of traces.",
    advice=f"{_ADVICE} Log `quality` to see what it costs.",
    min_effect=0.0,
    standing=True,
    cohorts=False,
)
_CONFIDENT = 0.7
_MATERIAL_SHARE = 0.08
_COMMON_SHARE = 0.2
_SHARE_MEMORY = 500
_SPARE_OUTCOMES = 50


class CascadingError(ModeMonitor, tag=RULE):
    """An early step is doubtful or degraded, and later steps build on it with confidence.

    A step is doubtful below a confidence of 0.5, and degraded if it has `fallback` or the status `partial`
    or `error`. It starts a cascade if the mean confidence after it is at least 0.7. Doubt that later steps
    pass on is no cascade. The alarm names the step, and is raised when

    - more traces have such a cascade than in the baseline;
    - those traces lose quality, and the others do not;
    - from the first trace on: over 8% of traces have one, and end at least 0.08 worse than the others. In a
      stream without `quality`: over 20% have one.

    **Needs** `trace`, and `confidence` on events of the kind `step`.
    """

    name: ClassVar = RULE
    dimension: ClassVar = "cascade_uncertainty"
    checks: ClassVar = (SHARE, QUALITY, HARM, COMMON)

    shares: dict[str, Moments] = field(default_factory=dict)  # of recent traces, by step
    plain_before: Moments = field(default_factory=Moments)  # the baseline's shortfall without a cascade
    spare: list[float] = field(default_factory=list)  # recent such shortfalls, each to be compared once
    has_quality: bool = False
    settled: bool = False
    too_many: bool = False

    def observe(self, batch: Batch, panel: Panel) -> None:
        found: dict[str, tuple[list[Trace], list[float]]] = defaultdict(lambda: ([], []))
        for trace in batch.traces:
            for name, cascades in _early_steps(trace).items() if trace.steps else ():
                traces, values = found[name]
                traces.append(trace)
                values.append(cascades)
        if self.shares or found:
            self._observe_outcomes(batch.judged, panel)
        for name, (traces, values) in found.items():
            if name in self.shares or len(self.shares) < limits.STEPS:
                self._observe_step(name, traces, values, panel)
            else:
                self.too_many = True

    def missing(self) -> str | None:
        if self.shares:
            return None
        return "no confidence field on successive steps: log `trace`, and `confidence` on each `step`"

    def settle(self, traces: Sequence[Trace], panel: Panel) -> None:
        self.settled = True

    def learned(self) -> Self:
        return type(self)(plain_before=self.plain_before, settled=True)

    def confirms(self, signal: Signal, since_onset: Sequence[Trace]) -> bool:
        if signal.check == QUALITY.id:
            own = [trace for trace in since_onset if trace.cascade in (None, signal.subject)]
            return fell_alone(signal, self.plain_before, own, lambda trace: trace.cascade is not None)
        # Outcomes may be on their way until the baseline ends.
        return signal.check != COMMON.id or (self.settled and not self.has_quality)

    def notes(self, panel: Panel) -> list[str]:
        return [f"Only the first {limits.STEPS} steps are watched."] * self.too_many

    def _observe_step(self, name: str, traces: list[Trace], values: list[float], panel: Panel) -> None:
        panel.feed(SHARE, name, traces, values)
        recent = self.shares.setdefault(name, Moments())
        if recent.count > _SHARE_MEMORY:
            recent.count, recent.total = recent.count // 2, recent.mean * (recent.count // 2)
        recent.count += len(values)
        recent.total += sum(values)
        if not self.has_quality and recent.mean > 0:
            panel.hold_to(COMMON, name, None, _COMMON_SHARE)
            panel.feed(COMMON, name, traces, values)

    def _observe_outcomes(self, judged: Sequence[Trace], panel: Panel) -> None:
        self.has_quality |= bool(judged)
        plain = shortfalls([trace for trace in judged if trace.cascade is None])
        if panel.state.learning or self.plain_before.count < _SPARE_OUTCOMES:
            self.plain_before.add(Moments.of(plain))
        self.spare = (self.spare + plain)[-_SPARE_OUTCOMES:]
        for name in dict.fromkeys(trace.cascade for trace in judged if trace.cascade in self.shares):
            own = [trace for trace in judged if trace.cascade == name]
            self._observe_harm(name or "", own, panel)

    def _observe_harm(self, name: str, traces: list[Trace], panel: Panel) -> None:
        own = shortfalls(traces)
        panel.feed(QUALITY, name, traces, own)
        if self.shares[name].mean >= _MATERIAL_SHARE:
            harms = [(1 + shortfall - self.spare.pop()) / 2 for shortfall in own[: len(self.spare)]]
            panel.hold_to(HARM, name, None, 0.5)
            panel.feed(HARM, name, traces[: len(harms)], harms)


def _early_steps(trace: Trace) -> dict[str, float]:
    """For each step that has a confidence after it, whether it starts a cascade. Also marks the trace."""
    found: dict[str, float] = {}
    total, count = 0.0, 0
    for step in reversed(trace.steps or ()):
        if count and _is_doubtful(step) and total >= _CONFIDENT * count:
            found[step.name], trace.cascade = 1.0, step.name
        elif count and step.name not in found:
            found[step.name] = 0.0
        if step.confidence is not None:
            total, count = total + step.confidence, count + 1
    return found


def _is_doubtful(step: Step) -> bool:
    return step.degraded or (step.confidence is not None and step.confidence < DOUBTFUL)
