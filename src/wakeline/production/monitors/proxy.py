import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import ClassVar, Self

from msgspec import field

from wakeline.production.model.trace import Trace
from wakeline.production.monitors.base import Batch, ModeMonitor, shortfalls
from wakeline.production.sequential.moments import Moments
from wakeline.production.sequential.panel import Panel
from wakeline.production.sequential.reference import FEWEST_VALUES
from wakeline.production.sequential.signal import Check, Signal

RULE = "proxy_convergence"
QUALITY = Check(
    rule=RULE,
    name="quality",
    measure="mean quality",
    message="Quality fell from {baseline} to {current}, while the proxy held or rose.",
    advice="The proxy no longer tracks the goal. Stop tuning for it alone, and read what it now rewards.",
    weight=4,
    min_effect=0.02,
    mirrored=True,
    share=False,
)
_ALL = ""
_ENOUGH_TO_COMPARE = 200
# The proxy holds if it fell by less than this part of quality's fall, each in its own standard deviations.
_TOLERANCE = 0.4
_LARGEST_FALL = 0.5


class ProxyConvergence(ModeMonitor, tag=RULE):
    """The number that the system is tuned for holds or rises, while the true goal falls.

    Clicks go up and satisfaction goes down, say. The fall of `quality` is tested; the alarm is raised once
    the traces since the onset show that `proxy` did not fall with it. If both fall, that is `quality_drop`
    alone.

    **Needs** `proxy` (any number, higher is better) and `quality`. Either may come later, as an `outcome`.

    **Minimum effect:** 0.02 of quality.
    """

    name: ClassVar = RULE
    dimension: ClassVar = "distribution_health"
    checks: ClassVar = (QUALITY,)

    baseline: dict[str, Moments] = field(default_factory=dict)  # of the proxy, by cohort
    has_proxy: bool = False
    has_quality: bool = False

    def observe(self, batch: Batch, panel: Panel) -> None:
        proxied = [trace for trace in batch.outcomes if trace.proxy is not None]
        self.has_quality |= bool(batch.judged)
        if proxied:
            self.has_proxy = True
            thin = _ALL not in self.baseline or self.baseline[_ALL].count < FEWEST_VALUES
            self._learn(proxied if thin else list(takewhile(panel.is_early, proxied)))
        if self.has_proxy:
            panel.feed(QUALITY, "", batch.judged, shortfalls(batch.judged))

    def missing(self) -> str | None:
        if not self.has_proxy:
            return "no proxy field: log `proxy`, the number that the system is tuned for"
        return None if self.has_quality else "no quality field: log `quality`, the true goal, from 0 to 1"

    def learned(self) -> Self:
        return type(self)(baseline=self.baseline)

    def confirms(self, signal: Signal, since_onset: Sequence[Trace]) -> bool:
        before = self.baseline.get(signal.cohort or _ALL)
        now = Moments.of([trace.proxy for trace in since_onset if trace.proxy is not None])
        if before is None or now.count < min(_ENOUGH_TO_COMPARE, before.count / 2):
            return False
        change = now.mean - before.mean
        error = math.hypot(now.standard_error, before.standard_error)
        spread = math.sqrt(max(signal.reference.values.variance, signal.run.variance, 1e-4))
        fall = min(_LARGEST_FALL, (signal.run.mean - (signal.level or 0)) / spread) * math.sqrt(
            before.variance
        )
        rounding = 1e-9 * abs(before.mean)
        return change + rounding >= max(2 * error - _TOLERANCE * fall, -3 * error - _TOLERANCE * fall / 4)

    def _learn(self, traces: Sequence[Trace]) -> None:
        values = defaultdict(list)
        for trace in traces:
            for cohort in {_ALL: 0, trace.cohort or _ALL: 0}:
                values[cohort].append(trace.proxy or 0.0)
        for cohort, own in values.items():
            self.baseline.setdefault(cohort, Moments()).add(Moments.of(own))
